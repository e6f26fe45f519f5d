// An editable list of evidence, whose times can be taken from the playhead.
import { button, h, select } from "./dom.js";
import { SENSES } from "./item.js";

const NEW_SPAN_S = 3;
export const playhead = (player) => Number(player.time.toFixed(2));

export function timeField(name, value, player, key) {
  const input = h("input", { type: "number", min: 0, step: "any", value: value ?? "", ariaLabel: name });
  const mark = () => {
    input.value = playhead(player);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const marker = h(
    "button.quiet",
    { type: "button", onclick: mark, title: `Take the playhead's time (${key})`, tabIndex: -1 },
    "Here",
  );
  return {
    element: h("span.time-field", input, marker),
    mark,
    read: () => (input.value === "" ? null : input.valueAsNumber),
  };
}

export class SpanList {
  #rows = [];

  // `onpick` is told of the row that marking keys should now apply to.
  constructor(spans, player, onpick) {
    Object.assign(this, { player, onpick, list: h(".spans") });
    this.element = h(
      "",
      this.list,
      button("Add at the playhead", "", () => this.addHere(), "quiet"),
    );
    for (const span of spans) this.add(span);
  }

  addHere() {
    const start_s = playhead(this.player);
    const end_s = Number(Math.min(start_s + NEW_SPAN_S, this.player.duration || Infinity).toFixed(2));
    this.add({ start_s, end_s, modality: this.player.only ?? "visual", text: "" }).text.focus();
  }

  add(span) {
    const sense = select("Sense", Object.entries(SENSES), span.modality);
    const start = timeField("Start, in seconds", span.start_s, this.player, "Alt+I");
    const end = timeField("End, in seconds", span.end_s, this.player, "Alt+O");
    const text = h("textarea", {
      value: span.text,
      rows: 1,
      dir: "auto",
      ariaLabel: "What happens",
      placeholder: "What happens",
    });
    const read = () => ({
      start_s: start.read(),
      end_s: end.read(),
      modality: sense.value,
      text: text.value,
    });
    const remove = () => {
      this.#rows = this.#rows.filter((other) => other !== row);
      row.element.remove();
      this.#changed();
    };
    const play = button("Play", "", () => this.player.playSpans([read()]), "quiet");
    const top = h(
      ".row",
      sense,
      start.element,
      "to",
      end.element,
      h(".grow"),
      play,
      button("Remove", "", remove, "quiet"),
    );
    const row = { start, end, text, read, element: h(".span", top, text) };
    row.element.addEventListener("focusin", () => this.onpick(row));
    this.#rows.push(row);
    this.list.append(row.element);
    this.onpick(row);
    this.#changed();
    return row;
  }

  read() {
    return this.#rows.map((row) => row.read());
  }

  #changed() {
    this.list.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
