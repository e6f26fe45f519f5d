// Builds the page. Strings only ever become text nodes, so no title or transcript can be markup.

// h("a.big", { href, onclick, style }, ...children). Children that are false, empty or null are left out.
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (content[0]?.constructor === Object) {
    const { style = {}, dataset = {}, ...properties } = content.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
    Object.assign(element.dataset, dataset);
  }
  return fill(element, ...content);
}

// Text from a video, a model or a reviewer, which may run from right to left.
export function prose(selector, ...content) {
  return Object.assign(h(selector, ...content), { dir: "auto" });
}

export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function button(label, key, onclick, kind = "") {
  return h(`button.${kind}`, { type: "button", onclick }, label, key && h("kbd", key));
}

// `choices` are [value, label] pairs.
export function select(name, choices, value, onchange = null) {
  const options = choices.map(([own, label]) => h("option", { value: own, selected: own === value }, label));
  return h("select", { ariaLabel: name, onchange }, options);
}

// A menu that leads to another address. It keeps its value, since the reviewer may decline to leave.
export function menu(name, choices, value, addressOf) {
  return select(name, choices, value, ({ target }) => {
    location.hash = addressOf(target.value);
    target.value = value;
  });
}

export function chip(text, kind = "") {
  return h(`span.chip.${kind}`, text);
}

export function card(title, ...content) {
  return h("section.card", h("h2", title), content);
}

export function table(headings, rows) {
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, n) => h("td", { dataset: { label: headings[n] } }, prose("span", [cell]))),
    ),
  );
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        headings.map((text) => h("th", text)),
      ),
    ),
    h("tbody", body),
  );
}

export function toast(content, kind = "") {
  const shelf = document.querySelector("#toasts");
  const note = shelf.appendChild(h(`.toast.${kind}`, [content]));
  if (shelf.children.length > 3) shelf.firstChild.remove();
  setTimeout(() => note.remove(), kind === "bad" ? 12000 : 2500);
}

export function mayLeave(page) {
  return !page.unsaved || confirm("Discard your changes?");
}

// Resolves to the form's data, or to null if it is closed.
export function ask(title, content, action) {
  const cancel = button(action ? "Cancel" : "Close", "Esc", () => dialog.close());
  const buttons = h(".row.end", cancel, action && h("button.primary", action, h("kbd", "Enter")));
  const form = h("form", { method: "dialog" }, h("h2", title), content, buttons);
  const dialog = document.body.appendChild(h("dialog", form));
  dialog.showModal();
  return new Promise((resolve) => {
    form.addEventListener("submit", () => resolve(new FormData(form)));
    dialog.addEventListener("close", () => (dialog.remove(), resolve(null)));
  });
}
