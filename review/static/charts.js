// Bar charts of plain elements. Rows are [label, value] or [label, value, colour class].
import { h } from "./dom.js";
import { count, words } from "./format.js";

const nothing = () => h("p.muted", "Nothing yet.");
const largest = (rows) => Math.max(0, ...rows.map(([, value]) => value));

export function bars(rows, format = count) {
  const most = largest(rows);
  const bar = ([label, value, kind = ""]) => [
    h("span", { title: label }, label),
    h("span", h(`i.${kind}`, { style: { width: `${(100 * value) / most}%` } })),
    h("b", format(value)),
  ];
  return most ? h(".bars", rows.map(bar)) : nothing();
}

export function ranked(counts, kind = "", name = words) {
  const rows = Object.entries(counts).map(([key, value]) => [name(key), value, kind]);
  return rows.sort((first, second) => second[1] - first[1]);
}

// `bins` counts by the index of the first edge that is not exceeded.
export function histogram(bins, edges, kind) {
  const short = (seconds) => (seconds < 60 ? `${seconds} s` : `${seconds / 60} m`);
  const labels = [...edges.map((edge) => `≤${short(edge)}`), "more"];
  const rows = labels.map((label, index) => [label, bins[index] ?? 0]);
  const most = largest(rows);
  const column = ([label, value]) =>
    h(
      "",
      h("b", value > 0 && count(value)),
      h(`i.${kind}`, { style: { height: `${(120 * value) / most}px` } }),
      label,
    );
  return most ? h(".histogram", rows.map(column)) : nothing();
}

export function figure(value, label, detail) {
  return h(".card.figure", h("b", value), h("span", label), detail && h("small", detail));
}
