// The list of videos, and the page of one.
import { get, query, videoPath } from "./api.js";
import { card, chip, fill, h, menu, prose, table } from "./dom.js";
import { GATE, clock, count, words, writtenIn } from "./format.js";
import { Viewer } from "./viewer.js";

const STATES = { done: "good", rejected: "bad", failed: "warn", pending: "" };
const stateChip = (video) => chip(words(video.state), STATES[video.state]);
const queueLink = (values) => `#/queue?${query(values)}`;
export const videoLink = (id) => `#/video?${query({ id })}`;

const TYPING_MS = 200;

export async function videosPage({ state = "", search = "", page = 0 }) {
  const link = (changes) => `#/videos?${query({ state, search, ...changes })}`;
  const [heading, results] = [h("h1"), h(".results")];
  let [latest, typing, renewing] = [0, 0, false];

  // A large workspace is listed as it was last read, and then as it is.
  async function list(renewed = false) {
    const asked = ++latest;
    const found = await get("videos", { state, search, page });
    if (asked !== latest) return;
    fill(heading, `Videos: ${count(found.total)}`);
    const turn = (label, to) =>
      to >= 0 && to < found.pages && h("a.button", { href: link({ page: to }) }, label);
    const shown = JSON.stringify([found.videos, found.pages, search]);
    // Drawing the same again would take a link from under the pointer.
    if (shown !== results.shown)
      fill(
        results,
        state === "rejected" ? h(".gallery", found.videos.map(rejectedCard)) : videoTable(found.videos),
        h(".row.end", turn("Previous", Number(page) - 1), turn("Next", Number(page) + 1)),
      );
    results.shown = shown;
    if (found.stale && !renewed && !renewing) renew();
  }

  // One at a time, since each holds a connection for as long as the reading takes.
  async function renew() {
    renewing = true;
    await get("videos", { wait: true }).finally(() => (renewing = false));
    await list(true);
  }

  const oninput = ({ target }) => {
    [search, page] = [target.value, 0];
    history.replaceState(null, "", link());
    clearTimeout(typing);
    typing = setTimeout(list, TYPING_MS);
  };
  const finder = h("input", {
    type: "search",
    value: search,
    placeholder: "Title, file, id or reason",
    oninput,
  });
  const states = [["", "Every state"], ...Object.keys(STATES).map((name) => [name, words(name)])];
  const filter = menu("State", states, state, (value) => link({ state: value }));
  await list();
  return { element: h(".page", h(".row.spread", heading, h(".row", finder, filter)), results) };
}

function videoTable(videos) {
  const row = (video) => [
    h("a", { href: videoLink(video.id) }, video.title),
    stateChip(video),
    video.split,
    video.duration_s && clock(video.duration_s),
    video.state === "done" && count(video.questions),
    video.rejections.map((verdict) => words(verdict.check)).join(", ") || video.message,
  ];
  return h(
    ".card.video-list",
    table(["Title", "State", "Split", "Length", "Questions", "Reason"], videos.map(row)),
  );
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
  if (!id) return videosPage({});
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
  const told = [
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
  ];
  // All of this was written with both senses.
  const side = h(".side", told);
  viewer.onlimit = () =>
    fill(side, viewer.player.only ? h("p.muted", "The summary, entities and questions are hidden.") : told);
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
