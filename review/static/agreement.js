// Pass rates, and how far reviewers agree with each other and with the gate.
import { get } from "./api.js";
import { bars, figure, ranked } from "./charts.js";
import { card, h, table } from "./dom.js";
import { count, percent } from "./format.js";

const share = (rate) => (rate.of ? percent(rate.count / rate.of) : "–");
const basis = (rate) =>
  rate.of
    ? `${count(rate.count)} of ${count(rate.of)} · 95% interval ${rate.interval.map(percent).join("–")}`
    : "none yet";
const both = (rate) =>
  h("span", { title: basis(rate) }, share(rate), h("span.muted", ` of ${count(rate.of)}`));

export async function agreementPage() {
  const [rounds, choices] = await Promise.all([get("agreement"), get("choices")]);
  const none = h(
    ".empty",
    h("h1", "Nothing has been reviewed yet"),
    h("a.button.primary", { href: "#/queue" }, "Start reviewing"),
  );
  return {
    element: rounds.length
      ? h(
          ".page",
          rounds.reverse().map((each) => round(each, choices.reasons)),
        )
      : none,
  };
}

function round(
  { number, reviewers, pairs, passed, gate_agreed, gate_right_to_reject, reasons },
  reasonNames,
) {
  const person = ({ name, actions, passed }) => [
    name,
    ...["accept", "reject", "edit", "write"].map((action) => count(actions[action] ?? 0)),
    both(passed),
  ];
  const pair = ({ reviewers, agreed, kappa }) => [
    reviewers.join(" and "),
    both(agreed),
    kappa?.toFixed(2) ?? "undefined",
  ];
  const alone = h(
    "p.muted",
    "No item has two verdicts yet. The queue's “Reviewed by others” offers those that have one.",
  );
  return [
    h("h1", `Round ${number}`),
    h(
      ".figures",
      figure(share(passed), "of what the gate passed was accepted unchanged", basis(passed)),
      figure(
        share(gate_right_to_reject),
        "of what the gate failed was rejected or edited",
        basis(gate_right_to_reject),
      ),
      figure(share(gate_agreed), "the gate agreed with the reviewers", basis(gate_agreed)),
    ),
    h(
      ".charts",
      card(
        "Reviewers",
        table(["Name", "Accepted", "Rejected", "Edited", "Wrote", "Pass rate"], reviewers.map(person)),
      ),
      card(
        "Between reviewers",
        pairs.length ? table(["Pair", "Same verdict", "Cohen's κ"], pairs.map(pair)) : alone,
      ),
      card("Reasons for rejection", bars(ranked(reasons, "bad", (reason) => reasonNames[reason] ?? reason))),
    ),
  ];
}
