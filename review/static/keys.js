// One table of keys for the page that is showing. While typing, only Alt, Ctrl+Enter and Escape reach it.
import { ask, h } from "./dom.js";

const HELP = {
  Decide: [
    ["A", "Accept"],
    ["1–4", "Reject for that reason"],
    ["R", "Reject with several reasons or a note"],
    ["Y X", "Accept, reject the rest of the family"],
    ["E", "Edit text or times"],
    ["N", "Write a new item at the playhead"],
    ["U", "Undo your last decision"],
    ["→ ←", "Skip, go back"],
    ["G", "Check an edited item again"],
  ],
  Watch: [
    ["Space K", "Play or pause"],
    ["V", "Play the evidence"],
    ["W", "Play each cue of the family"],
    ["J L", "Back or on 3 seconds"],
    [", .", "Back or on a tenth"],
    ["S", "Sound only"],
    ["P", "Picture only"],
    ["F", "Faster"],
    ["C", "See past the query time"],
  ],
  "While editing": [
    ["Ctrl+Enter", "Save, and send to the gate"],
    ["Esc", "Cancel"],
    ["Alt+I Alt+O", "Evidence starts, ends here"],
    ["Alt+M", "Add evidence here"],
    ["Alt+Q Alt+R", "Asked here, answer due here"],
    ["Alt+K", "Play or pause; so too J L , ."],
  ],
};
const REPEATING = ["j", "l", ",", "."];
let bound = () => ({});

export function bindKeys(keys) {
  bound = keys;
}

export function showKeys() {
  const row = ([keys, what]) => [
    h(
      "dt",
      keys.split(" ").map((key) => h("kbd", key)),
    ),
    h("dd", what),
  ];
  const groups = Object.entries(HELP).map(([title, rows]) => h("", h("h3", title), h("dl", rows.map(row))));
  ask("Keys", h(".keys", groups));
}

function nameOf(event) {
  if (event.ctrlKey || event.metaKey) return event.key === "Enter" ? "ctrl+enter" : "";
  if (!event.altKey) return event.key.toLowerCase();
  // On a Mac, Alt changes the letter.
  return { Comma: ",", Period: "." }[event.code] ?? (/^Key(.)$/.exec(event.code)?.[1] ?? "").toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]") || event.isComposing || !event.key) return;
  const name = nameOf(event);
  const typing = event.target.matches("input:not([type=range]), textarea, select");
  if (typing && !(event.altKey || ["ctrl+enter", "escape"].includes(name))) return;
  if (name === " " && event.target.matches("form button")) return;
  const act = { "?": showKeys, ...bound() }[name];
  if (!act) return;
  event.preventDefault();
  // A key that is held down must not decide item after item.
  if (!event.repeat || REPEATING.includes(name)) act();
});
