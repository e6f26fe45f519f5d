// Pass rates, and how far reviewers agree with each other and with the gate.
import { get } from "./api.js";
import { bars, figure, ranked } from "./charts.js";
import { card, h, table } from "./dom.js";
import { SENSE_CHOICES, count, percent } from "./format.js";

const share = (rate) => (rate.of ? percent(rate.count / rate.of) : "–");
const basis = (rate) =>
  rate.of
    ? `${count(rate.count)} of ${count(rate.of)} · 95% interval ${rate.interval.map(percent).join("–")}`
    : "none yet";
const both = (rate) =>
  h("span", { title: basis(rate) }, share(rate), h("span.muted", ` of ${count(rate.of)}`));

export async function agreementPage() {
  const [rounds, accuracy, choices] = await Promise.all(
    ["agreement", "accuracy", "choices"].map((path) => get(path)),
  );
  const none = h(
    ".empty",
    h("h1", "Nothing has been reviewed yet"),
    h("a.button.primary", { href: "#/queue" }, "Start reviewing"),
  );
  const shown = [
    accuracy.length > 0 && humanAccuracy(accuracy),
    rounds.reverse().map((each) => round(each, choices.reasons)),
  ];
  return { element: rounds.length || accuracy.length ? h(".page", shown) : none };
}

function humanAccuracy(rows) {
  const row = ({ senses, format, people, human, judge, self_graded }) => [
    SENSE_CHOICES[senses],
    format === "mcq" ? "Multiple choice" : "Open",
    count(people),
    both(human),
    human.interval.map(percent).join("–"),
    both(judge),
    count(self_graded),
  ];
  const headings = [
    "Given",
    "Format",
    "People",
    "People were right",
    "95% interval",
    "The judge was right",
    "Self-graded",
  ];
  const caveat =
    "The gate passed these questions because its judge failed with one sense and succeeded with both, so the judge's figures are selected for. The people's are not.";
  return [
    h("h1", "Answers before seeing the key"),
    h(".card.accuracy", table(headings, rows.map(row)), h("p.muted", caveat)),
  ];
}

function round(
  { number, reviewers, pairs, passed, gate_agreed, gate_right_to_reject, reasons, open_disputes },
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
    h(
      ".row.spread",
      h("h1", `Round ${number}`),
      open_disputes > 0 &&
        h("a.button", { href: "#/queue?pool=disputed" }, `Open disputes: ${count(open_disputes)}`),
    ),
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
