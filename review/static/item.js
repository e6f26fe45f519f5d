// One item as a reviewer reads it: question, answer, evidence, and what the gate and others said.
import { chip, h, prose } from "./dom.js";
import { GATE, checkName, clock, stretch, words, writtenIn } from "./format.js";

export const LETTERS = "ABCDEFGHIJ";
export const SENSES = { audio: "Heard", visual: "Seen" };
const VERDICTS = { accept: "accepted", reject: "rejected", edit: "edited", write: "wrote" };
const SIGNS = { pass: ["✓", "good"], reject: ["✕", "bad"], error: ["!", "warn"] };

export function itemView(page, player) {
  const { item, mine, votes } = page;
  const own = writtenIn(item.language);
  // The arrows of an order point from left to right.
  const answers = item.events ? { dir: "ltr" } : own;
  const option = (text, index) =>
    h(
      `li.${index === item.answer_index ? "right" : ""}`,
      h("b", { dir: "ltr" }, LETTERS[index]),
      h("span", text),
    );
  const turn = ({ question, answer }) => h("p.muted.turn", own, question, h("br"), `→ ${answer}`);
  const outcome = item.details.outcome ?? [];
  const playOutcome = (spans) => (player.lift(true), player.playSpans(spans));
  return [
    h(".row", labels(page)),
    mine && vote({ ...mine, reviewer: "You" }, page.reasons),
    item.details.history?.map(turn),
    h("p.question", own, item.question),
    item.options
      ? h("ol.options", answers, item.options.map(option))
      : h("ol.options", answers, h("li.right", h("span", page.conclusion))),
    item.reasoning && h("p.muted.reasoning", own, item.reasoning),
    item.details.needs_times &&
      h("p.notice", "It has no times yet. Find the answer in the video, and press E to mark it."),
    item.evidence.length > 0 && [
      h("h3", "Evidence ", h("kbd", "V")),
      evidence(item.evidence, (spans) => player.playSpans(spans)),
    ],
    outcome.length > 0 && [h("h3", "What followed"), evidence(outcome, playOutcome)],
    h("h3", "Judges"),
    judges(page),
    votes.length > 0 && [h("h3", "Other reviewers"), votes.map((each) => vote(each, page.reasons))],
  ];
}

function labels({ item, revised, checking }) {
  return [
    chip(words(item.task), "strong"),
    item.recipe && chip(item.recipe),
    item.episode && chip(`Episode ${item.episode.number}: ${stretch(item.episode)}`, "time"),
    item.query_s !== null && chip(`Asked at ${clock(item.query_s, 1)}`, "time"),
    item.response_s !== null && chip(`Answer due at ${clock(item.response_s, 1)}`, "time"),
    item.details.prediction && chip("Prediction"),
    revised && chip(item.origin === "reviewer" ? "Written in review" : "Edited"),
    h(".grow"),
    checking ? chip("Checking…", "gate.busy") : chip(GATE[item.state][0], `gate.${GATE[item.state][1]}`),
  ];
}

function evidence(spans, play) {
  const row = (proof) =>
    h(
      `button.proof-row.${proof.modality}`,
      { onclick: () => play([proof]), title: proof.text },
      h("b", `▶ ${SENSES[proof.modality]}`, h("time", stretch(proof))),
      prose("span", proof.text),
    );
  return h(".evidence", spans.map(row));
}

function judges({ item, revised, checking }) {
  if (checking) return h("p.muted", "The gate is at work. You can go on; its verdict will pop up.");
  const telling = item.checks.filter((verdict) => verdict.reason || verdict.outcome !== "pass");
  const quiet = item.checks
    .filter((verdict) => !telling.includes(verdict))
    .map((verdict) => checkName(verdict.check));
  const line = (outcome, name, ...text) =>
    h("li", h(`b.${SIGNS[outcome][1]}`, SIGNS[outcome][0]), h("b", name), h("span", text));
  // The judge sees the options rotated, so its answer is given by its text.
  const said = ({ proof }) =>
    proof.guess ? "Could only guess. " : proof.answer ? ["Said “", h("bdi", proof.answer), "”. "] : "";
  const failedFirst = telling.sort((a, b) => (a.outcome === "pass") - (b.outcome === "pass"));
  const advice = {
    rejected: "edit it again, or undo",
    error: "press G to check it again",
    draft: "press G to check it",
  };
  return [
    revised &&
      advice[item.state] &&
      h("p.notice", `No export holds this item until the gate passes it: ${advice[item.state]}.`),
    !revised &&
      item.state === "rejected" &&
      h(
        "p.notice",
        "Your verdict measures the gate. To get this item into an export, edit it until it passes.",
      ),
    h(
      "ul.judges",
      failedFirst.map((v) =>
        line(v.outcome, checkName(v.check), v.outcome === "pass" && said(v), h("span.muted", v.reason)),
      ),
      quiet.length > 0 && line("pass", "Also passed", h("span.muted", quiet.join(", ").toLowerCase())),
    ),
    !item.checks.length && h("p.muted", "No check has run on it."),
  ];
}

function vote({ reviewer, verdict, round, reasons, note }, names) {
  const why = reasons.map((reason) => (names[reason] ?? reason).toLowerCase()).join(", ");
  const text = `${reviewer} ${VERDICTS[verdict]} this version in round ${round}${why && `: ${why}`}.`;
  return h(`p.vote.${verdict === "reject" ? "bad" : "good"}`, text, note && ` “${note}”`);
}
