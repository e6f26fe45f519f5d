// Rejecting with several reasons, or with a note.
import { ask, h } from "./dom.js";

export async function askReasons(reasons) {
  const boxes = Object.keys(reasons).map((value) => h("input", { type: "checkbox", name: "reason", value }));
  const require = () =>
    boxes[0].setCustomValidity(boxes.some((box) => box.checked) ? "" : "Choose a reason.");
  const note = h("input", { name: "note", maxLength: 2000, dir: "auto", autocomplete: "off" });
  const onkeydown = (event) => {
    if (event.target === note) return;
    if (event.key === "n") note.focus();
    else if (event.key === "Enter") note.form.requestSubmit();
    else if (boxes[event.key - 1]) boxes[event.key - 1].click();
    else return;
    event.preventDefault();
  };
  const rows = boxes.map((box, index) => h("label.row", box, reasons[box.value], h("kbd", index + 1)));
  require();
  const fields = h(
    ".fields",
    { onkeydown, onchange: require },
    rows,
    h("label", h("span", "Note ", h("kbd", "N")), note),
  );
  const given = await ask("Why reject it?", fields, "Reject");
  return given && { reasons: given.getAll("reason"), note: given.get("note") };
}
