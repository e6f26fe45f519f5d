// One item as a reviewer reads it: question, answer, evidence, and what the gate and others said.
import { chip, h, prose } from "./dom.js";
import { familyView } from "./family.js";
import { GATE, answerDirection, checkName, clock, percent, stretch, words, writtenIn } from "./format.js";

export const LETTERS = "ABCDEFGHIJ";
export const SENSES = { audio: "Heard", visual: "Seen" };
const VERDICTS = { accept: "accepted", reject: "rejected", edit: "edited", write: "wrote" };
const OLD_GATE = ["Passed the old gate only", "warn"];
const GRADES = { correct: "right", partial: "partly right", wrong: "wrong" };
const SIGNS = { pass: ["✓", "good"], reject: ["✕", "bad"], error: ["!", "warn"] };

// What was written with both senses, or after the stop, is left out while the player withholds that.
export function itemView(page, player, actions) {
  const { item, mine, votes } = page;
  const own = writtenIn(item.language);
  const answers = answerDirection(item.language, item.events);
  const option = (text, index) =>
    h(
      `li.${index === item.answer_index ? "right" : ""}`,
      h("b", { dir: "ltr" }, LETTERS[index]),
      h("span", text),
    );
  const turn = ({ question, answer }) => h("p.muted.turn", own, question, h("br"), `→ ${answer}`);
  const { outcome = [], prediction, unknowable, needs_times } = item.details;
  const stopped = player.limit < Infinity && (prediction || unknowable);
  const perceived = (spans) => spans.filter((span) => [null, span.modality].includes(player.only));
  const rows = (spans) => evidence(perceived(spans), (some) => player.playSpans(some));
  const withheld = player.only
    ? "The other sense, the reasoning and the judges' words are hidden."
    : stopped && "What follows the stop, and the judges' words on it, are hidden. Press C to see them.";
  return [
    h(".row", labels(page)),
    mine && vote({ ...mine, reviewer: "You" }, page.reasons),
    votes.map((each) => vote(each, page.reasons)),
    notices(page, actions),
    page.history.map(turn),
    h("p.question", own, item.question),
    item.options
      ? h("ol.options", answers, item.options.map(option))
      : h("ol.options", answers, h("li.right", h("span", page.conclusion))),
    item.reasoning && !player.only && h("p.muted.reasoning", own, item.reasoning),
    needs_times &&
      h("p.notice", "It has no times yet. Find the answer in the video, and press E to mark it."),
    page.family.length > 0 && familyView(page, player, actions),
    item.evidence.length > 0 && [h("h3", "Evidence ", h("kbd", "V")), rows(item.evidence)],
    outcome.length > 0 && !stopped && [h("h3", "What followed"), rows(outcome)],
    h("h3", "Judges"),
    withheld ? h("p.muted", withheld) : judges(page),
  ];
}

function notices({ item, revised, checking, twin, lacks_opener, open_dispute, passed_old_gate }, actions) {
  const advice = {
    rejected: "edit it again, or undo",
    error: "press G to check it again",
    draft: "press G to check it",
  };
  const texts = [
    open_dispute &&
      `Reviewers differ in round ${open_dispute}. It is settled when they agree, or by a verdict in a later round.`,
    lacks_opener &&
      "It refers to an earlier turn that was rejected or has not passed, so no export holds it.",
    twin && [
      "It repeats ",
      h("button.link", { onclick: () => actions.open(twin.lineage) }, h("bdi", twin.question)),
    ],
    passed_old_gate &&
      item.state === "accepted" &&
      "Only the gate of release 0.1 has passed it, which let through answers that the judge guessed. `cluereel recheck` tries it again.",
    revised &&
      !checking &&
      advice[item.state] &&
      `No export holds this item until the gate passes it: ${advice[item.state]}.`,
    !revised &&
      item.state === "rejected" &&
      "Your verdict measures the gate. To get this item into an export, edit it until it passes.",
  ];
  return texts.map((text) => text && h("p.notice", text));
}

function labels({ item, revised, checking, passed_old_gate }) {
  const [verdict, tone] = passed_old_gate && item.state === "accepted" ? OLD_GATE : GATE[item.state];
  return [
    chip(words(item.task), "strong"),
    item.recipe && chip(item.recipe),
    item.episode && chip(`Episode ${item.episode.number}: ${stretch(item.episode)}`, "time"),
    item.query_s !== null && chip(`Asked at ${clock(item.query_s, 1)}`, "time"),
    item.response_s !== null && chip(`Answer due at ${clock(item.response_s, 1)}`, "time"),
    item.details.prediction && chip("Prediction"),
    revised && chip(item.origin === "reviewer" ? "Written in review" : "Edited"),
    h(".grow"),
    checking ? chip("Checking…", "gate.busy") : chip(verdict, `gate.${tone}`),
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

function judges({ item, checking }) {
  if (checking) return h("p.muted", "The gate is at work. You can go on; its verdict will pop up.");
  const telling = item.checks.filter(
    (verdict) => verdict.reason || verdict.proof.judge || verdict.outcome !== "pass",
  );
  const quiet = item.checks
    .filter((verdict) => !telling.includes(verdict))
    .map((verdict) => checkName(verdict.check));
  const line = (outcome, name, ...text) =>
    h("li", h(`b.${SIGNS[outcome][1]}`, SIGNS[outcome][0]), h("b", name), h("span", text));
  const failedFirst = telling.sort((a, b) => (a.outcome === "pass") - (b.outcome === "pass"));
  return [
    h(
      "ul.judges",
      failedFirst.map((v) => line(v.outcome, checkName(v.check), result(v), h("span.muted", v.reason))),
      quiet.length > 0 && line("pass", "Also passed", h("span.muted", quiet.join(", ").toLowerCase())),
    ),
    !item.checks.length && h("p.muted", "No check has run on it."),
  ];
}

// What the judge got: its odds on the key, or its answer and the grade.
function result({ proof, value, threshold }) {
  const quoted = ["“", h("bdi", proof.answer), "”"];
  if (proof.odds) {
    const ahead = proof.odds[proof.answer] > value && [", and chose ", quoted];
    return [`Gave the key ${percent(value)} (limit ${percent(threshold)})`, ahead, ". "];
  }
  if (GRADES[value]) return proof.answer ? ["Said ", quoted, `: ${GRADES[value]}. `] : "Gave no answer. ";
  // The old gate kept only its judge's last answer, and whether it called that a guess.
  return proof.answer && [proof.guess ? "Guessed " : "Said ", quoted, ". "];
}

function vote({ reviewer, verdict, round, reasons, note, on_earlier_version }, names) {
  const why = reasons.map((reason) => (names[reason] ?? reason).toLowerCase()).join(", ");
  const text = `${reviewer} ${VERDICTS[verdict]} ${on_earlier_version ? "an earlier" : "this"} version in round ${round}${why && `: ${why}`}.`;
  return h(`p.vote.${verdict === "reject" ? "bad" : "good"}`, text, note && ` “${note}”`);
}
