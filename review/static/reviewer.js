// Who is reviewing in this browser, and in which round.
import { ask, h } from "./dom.js";

const STORED = "cluereel-reviewer";
export const identity = { reviewer: "", round: 1, ...JSON.parse(localStorage.getItem(STORED)) };

export function showReviewer() {
  const label = identity.reviewer ? `${identity.reviewer} · round ${identity.round}` : "Who is reviewing?";
  document.querySelector("#reviewer").textContent = label;
}

// Looking needs no name, and deciding does.
export async function isIdentified() {
  return Boolean(identity.reviewer) || chooseReviewer();
}

export async function chooseReviewer() {
  const name = {
    name: "reviewer",
    value: identity.reviewer,
    required: true,
    maxLength: 60,
    pattern: ".*\\S.*",
  };
  const round = { name: "round", type: "number", value: identity.round, required: true, min: 1, max: 99 };
  const fields = [
    h("label", "Your name", h("input", name)),
    h("label", "Round", h("input", round)),
    h("p.muted", "Everyone in a round judges alone. A later round overrides an earlier one."),
  ];
  const given = await ask("Who is reviewing?", fields, "Start");
  if (!given) return false;
  // Invisible characters come along when a name is pasted. Some scripts need the two joiners.
  const reviewer = given
    .get("reviewer")
    .replace(/[^\P{C}\u200c\u200d]/gu, "")
    .trim();
  Object.assign(identity, { reviewer, round: Number(given.get("round")) });
  localStorage.setItem(STORED, JSON.stringify(identity));
  showReviewer();
  return true;
}
