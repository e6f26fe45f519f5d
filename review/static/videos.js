// The list of videos, and the page of one.
import { get, query, videoPath } from "./api.js";
import { card, chip, h, prose, select, table } from "./dom.js";
import { GATE, clock, count, words, writtenIn } from "./format.js";
import { Viewer } from "./viewer.js";

const STATES = { done: "good", rejected: "bad", failed: "warn", pending: "" };
const stateChip = (video) => chip(words(video.state), STATES[video.state]);
const queueLink = (values) => `#/queue?${query(values)}`;
export const videoLink = (id) => `#/video?${query({ id })}`;

export async function videosPage({ state = "", search = "", page = 0 }) {
  const list = await get("videos", { state, search, page });
  const link = (changes) => `#/videos?${query({ state, search, ...changes })}`;
  const go = (name) => (event) => (location.hash = link({ [name]: event.target.value }));
  const states = [["", "Every state"], ...Object.keys(STATES).map((name) => [name, words(name)])];
  const turn = (label, to) =>
    to >= 0 && to < list.pages && h("a.button", { href: link({ page: to }) }, label);
  const row = (video) => [
    h("a", { href: videoLink(video.id) }, video.title),
    stateChip(video),
    video.split,
    video.duration_s && clock(video.duration_s),
    video.state === "done" && count(video.questions),
    video.rejections.map((verdict) => words(verdict.check)).join(", ") || video.message,
  ];
  const finder = {
    type: "search",
    value: search,
    placeholder: "Title, id or reason",
    onchange: go("search"),
  };
  const element = h(
    ".page",
    h(
      ".row.spread",
      h("h1", `Videos: ${count(list.total)}`),
      h(".row", h("input", finder), select("State", states, state, go("state"))),
    ),
    state === "rejected"
      ? h(".gallery", list.videos.map(rejectedCard))
      : h(".card", table(["Title", "State", "Split", "Length", "Questions", "Reason"], list.videos.map(row))),
    h(".row.end", turn("Previous", Number(page) - 1), turn("Next", Number(page) + 1)),
  );
  return { element };
}

export function rejectedCard(video) {
  return h(
    "a.card.rejected",
    { href: videoLink(video.id) },
    proof(video) || h(".blank", "No frame"),
    prose("b", video.title),
    reasons(video),
  );
}

function proof(video) {
  const src = `media/${encodeURIComponent(video.id)}/proof`;
  return video.has_proof && h("img.proof", { src, alt: "The frame that shows why", loading: "lazy" });
}

function reasons(video) {
  const limits = ({ value, threshold }) =>
    value !== null && threshold !== null && ` (${value}; limit ${threshold})`;
  return video.rejections.map((v) =>
    h("p", chip(words(v.check), "bad"), " ", v.reason, h("span.muted", limits(v))),
  );
}

export async function videoPage({ id = "" }) {
  const video = await get(videoPath(id));
  const viewer = new Viewer();
  viewer.show(video);
  const done = video.state === "done";
  const write = () =>
    done && (location.hash = queueLink({ video: id, write_at: viewer.player.time.toFixed(2) }));
  const entity = ({ id, name, kind, description }) => {
    const appear = () =>
      viewer.player.playSpans(video.events.filter((e) => e.speaker_id === id || e.entity_ids?.includes(id)));
    return h(
      "li",
      h("button.link", { onclick: appear, title: "Play where it appears" }, name),
      " ",
      chip(kind),
      prose("p.muted", description),
    );
  };
  const question = (item) => {
    const href = queueLink({
      video: id,
      pool: item.state === "accepted" ? "passed" : "judged",
      of: id,
      item: item.lineage,
    });
    const asked = item.query_s !== null && chip(`at ${clock(item.query_s)}`);
    return h(
      "li",
      h("a", { href, ...writtenIn(item.language) }, item.question),
      h(".row", chip(words(item.task)), asked, chip(...GATE[item.state]), item.votes > 0 && chip("Reviewed")),
    );
  };
  const actions = done && [
    h("button", { onclick: write }, "New item", h("kbd", "N")),
    h("a.button.primary", { href: queueLink({ video: id }) }, "Review this video"),
  ];
  const side = h(
    ".side",
    (video.rejections.length > 0 || video.message) &&
      card("Why it stopped", proof(video), reasons(video), video.message),
    (video.summary || video.notes.length > 0) &&
      card(
        "Summary",
        prose("p", video.summary),
        video.notes.map((note) => h("p.muted", note)),
      ),
    video.entities.length > 0 && card("Entities", h("ul.entities", video.entities.map(entity))),
    video.items.length > 0 && card(`Questions: ${video.items.length}`, h("ul", video.items.map(question))),
  );
  const bar = h(
    ".bar",
    prose("h1", video.title),
    stateChip(video),
    video.split && chip(video.split),
    h(".grow"),
    actions,
  );
  return {
    element: h(".review-layout", bar, viewer.element, side),
    keys: () => ({ ...viewer.player.keys, n: write }),
    leave: () => viewer.player.close(),
  };
}
