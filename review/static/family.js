// The questions that differ only in their cue, side by side. Each cue plays its own moment.
import { button, h } from "./dom.js";
import { answerDirection, stretch, writtenIn } from "./format.js";

const MARKS = { accept: ["✓", "good"], reject: ["✕", "bad"], write: ["✎", "own"], edit: ["✎", "own"] };

export function familyView({ family, lineage, item }, player, actions) {
  const cues = differingParts(family.map((member) => member.question));
  const row = (member, index) => {
    const [first] = member.moment;
    const [mark, tone] = MARKS[member.mine] ?? ["", ""];
    const play = { onclick: () => player.playSpans(member.moment), ariaLabel: `Play cue ${index + 1}` };
    const open = { onclick: () => actions.open(member.lineage), title: member.question };
    return h(
      "li",
      { ariaCurrent: member.lineage === lineage },
      h(`button.cue.${first.modality}`, play, "▶", h("time", stretch(first))),
      h("button.link", { ...open, ...writtenIn(item.language) }, cues[index]),
      h("span", answerDirection(item.language, item.events), member.conclusion),
      h(`b.${tone}`, mark),
    );
  };
  return [
    h(
      ".row",
      h("h3.grow", `Family of ${family.length}`),
      button("Play each cue", "W", actions.playFamily, "quiet"),
      button("Accept the rest", "Y", actions.acceptFamily, "quiet"),
      button("Reject the rest", "X", actions.rejectFamily, "quiet"),
    ),
    h("ul.family", family.map(row)),
  ];
}

// Each text without the words that all of them begin and end with.
function differingParts(texts) {
  const lists = texts.map((text) =>
    text.match(/[“«「„"][^”»」“"]*[”»」“"]|[\p{sc=Latn}\p{sc=Cyrl}\p{sc=Arab}\p{M}\d]+|[^]/gu),
  );
  const shared = (at) => lists.every((list) => list.length > 1 && list.at(at) === lists[0].at(at));
  while (shared(0)) lists.forEach((list) => list.shift());
  while (shared(-1)) lists.forEach((list) => list.pop());
  return lists.map((list) => list.join(""));
}
