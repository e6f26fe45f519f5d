// Who is reviewing in this browser, and in which round.
import { ask, h } from "./dom.js";

const STORED = "cluereel-seat";
export const seat = { reviewer: "", round: 1, ...JSON.parse(localStorage.getItem(STORED)) };

export function showSeat() {
  const label = seat.reviewer ? `${seat.reviewer} · round ${seat.round}` : "Who is reviewing?";
  document.querySelector("#seat").textContent = label;
}

export async function chooseSeat() {
  const name = { name: "reviewer", value: seat.reviewer, required: true, maxLength: 60, pattern: ".*\\S.*" };
  const round = { name: "round", type: "number", value: seat.round, required: true, min: 1, max: 99 };
  const fields = [
    h("label", "Your name", h("input", name)),
    h("label", "Round", h("input", round)),
    h("p.muted", "Everyone in a round judges alone. A later round overrides an earlier one."),
  ];
  const given = await ask("Who is reviewing?", fields, "Start");
  if (!given) return false;
  Object.assign(seat, { reviewer: given.get("reviewer").trim(), round: Number(given.get("round")) });
  localStorage.setItem(STORED, JSON.stringify(seat));
  showSeat();
  return true;
}
