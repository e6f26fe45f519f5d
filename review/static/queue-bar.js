// Above the queue: which items it offers, and how far the reviewer has got.
import { query } from "./api.js";
import { chip, fill, h, menu, prose } from "./dom.js";
import { count, words } from "./format.js";
import { videoLink } from "./videos.js";

const POOLS = [
  ["passed", "Passed the gate"],
  ["failed", "Failed the gate"],
  ["judged", "Passed or failed"],
  ["waiting", "Need times or a check"],
  ["reviewed", "Reviewed by others"],
  ["disputed", "Disputed"],
];
const KINDS = [
  ["", "Every kind"],
  ["questions", "Whole video"],
  ["streaming", "Streaming"],
];
export const SPLITS = [
  ["", "Both splits"],
  ["test", "Test"],
  ["train", "Train"],
];
const DOTS = { accept: "good", write: "own", edit: "own", reject: "bad" };

export class QueueBar {
  constructor(filters, tasks) {
    const link = (changes) => `#/queue?${query({ ...filters, ...changes })}`;
    const filter = (name, choices) =>
      menu(words(name), choices, filters[name] ?? "", (value) => link({ [name]: value }));
    this.place = h(".row.place");
    this.tally = h("span.tally");
    this.element = h(
      ".bar",
      this.place,
      this.tally,
      filters.video && h("a.button", { href: link({ video: "" }) }, "Every video"),
      filter("pool", POOLS),
      filter("kind", KINDS),
      filter("split", SPLITS),
      filter("task", [["", "Every task"], ...tasks.map((task) => [task, words(task)])]),
    );
  }

  show(page, video, open) {
    const dot = ({ lineage, mine }, index) =>
      h(`button.dot.${DOTS[mine] ?? ""}`, {
        onclick: () => open(lineage),
        ariaLabel: `Item ${index + 1}`,
        ariaCurrent: lineage === page.lineage,
      });
    fill(
      this.place,
      video && [
        h("a", { href: videoLink(video.id) }, prose("h1", video.title)),
        video.split && chip(video.split),
        h(".dots", page.siblings?.map(dot)),
      ],
    );
    fill(this.tally, h("b", count(page.decided)), " decided");
  }
}
