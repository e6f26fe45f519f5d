// The queue: one item beside its video, decided by keyboard.
import { get, post, query, videoPath } from "./api.js";
import { button, fill, h, mayLeave, toast } from "./dom.js";
import { Editor, blankPage } from "./editor.js";
import { GATE } from "./format.js";
import { itemView } from "./item.js";
import { QueueBar } from "./queue-bar.js";
import { askReasons } from "./reject.js";
import { chooseReviewer, identity } from "./reviewer.js";
import { Viewer } from "./viewer.js";

export async function queuePage({ pool, kind, split, task, video, of, item, write_at }) {
  if (!identity.reviewer && !(await chooseReviewer()))
    throw new Error("Decisions are kept by name. Give yours, at the top right.");
  const queue = new Queue({ pool, kind, split, task, video }, await get("choices"));
  await (of && item ? queue.open(of, item).catch(() => queue.advance()) : queue.advance());
  if (video && write_at) await queue.writeAt(video, Number(write_at) || 0);
  return queue;
}

const LEAD_IN_S = 3;

// Where the model must wait, the reviewer too starts before the question is asked.
function startOf({ evidence, query_s }) {
  return Math.min(evidence[0]?.start_s ?? 0, (query_s ?? Infinity) - LEAD_IN_S);
}

class Queue {
  page = { item: null };
  editor = null;
  #behind = [];
  #busy = false;
  #showing = false;

  constructor(filters, choices) {
    Object.assign(this, {
      filters,
      tasks: choices.tasks,
      viewer: new Viewer(),
      body: h(".body"),
      actions: h(".actions"),
    });
    this.bar = new QueueBar(filters, choices.tasks_held);
    this.element = h(
      ".review-layout",
      this.bar.element,
      this.viewer.element,
      h(".card.panel", this.body, this.actions),
    );
  }

  shown() {
    this.#showing = true;
    this.editor?.question.focus();
  }

  get unsaved() {
    return this.editor?.changed;
  }

  leave() {
    this.#showing = false;
    this.viewer.player.close();
  }

  keys() {
    const { item, reasons = {} } = this.page;
    if (this.editor) return { ...this.viewer.player.keys, ...this.editor.keys };
    const always = { u: this.#alone(() => this.undo()), arrowleft: this.#alone(() => this.back()) };
    if (!item) return always;
    const rejections = Object.keys(reasons).map((reason, n) => [
      n + 1,
      this.#alone(() => this.judge("reject", { reasons: [reason] })),
    ]);
    return {
      ...this.viewer.player.keys,
      ...always,
      ...Object.fromEntries(rejections),
      a: this.#alone(() => this.judge("accept")),
      r: this.#alone(() => askReasons(reasons).then((why) => why && this.judge("reject", why))),
      e: this.#alone(() => this.edit(this.page)),
      n: this.#alone(() => this.edit(blankPage(this.viewer, item, this.tasks))),
      g: () => this.check({ video_id: item.video_id, ...this.page }),
      v: () => this.viewer.player.playSpans(item.evidence),
      arrowright: this.#alone(() => this.advance()),
    };
  }

  // A key pressed before the next item has appeared must not decide it unseen.
  #alone(work) {
    return async () => {
      if (this.#busy) return;
      this.element.ariaBusy = this.#busy = true;
      try {
        await work();
      } finally {
        this.element.ariaBusy = this.#busy = false;
      }
    };
  }

  async advance() {
    const { item, lineage } = this.page;
    const next = await get("next", {
      ...identity,
      ...this.filters,
      after_video: item?.video_id,
      after: lineage,
    });
    if (item) this.#behind.push([item.video_id, lineage]);
    const arriving = next.item?.video_id !== item?.video_id;
    await this.#show(next);
    // Whatever goes wrong with it is said when its turn comes.
    if (arriving && next.upcoming) get(videoPath(next.upcoming, "playback")).catch(() => {});
  }

  async back() {
    if (this.#behind.length) await this.open(...this.#behind.pop());
  }

  async open(videoId, lineage) {
    await this.#show(await this.#fetch(videoId, lineage));
  }

  async judge(action, why = {}) {
    const { item, content, lineage } = this.page;
    try {
      await post("judge", { ...identity, video_id: item.video_id, content, action, ...why });
    } catch (error) {
      if (error.status === 409) await this.open(item.video_id, lineage).catch(() => this.advance());
      throw error;
    }
    await this.advance();
  }

  async undo() {
    const undone = await post("undo", identity);
    toast(`Undone: ${undone.action}.`);
    if (undone.action !== "write") return this.open(undone.video_id, undone.lineage);
    const gone = ([, lineage]) => lineage === undone.lineage;
    if (this.page.lineage === undone.lineage) this.page = { item: null };
    this.#behind = this.#behind.filter((place) => !gone(place));
    await (this.page.item ? this.open(this.page.item.video_id, this.page.lineage) : this.advance());
  }

  async writeAt(videoId, seconds) {
    await this.#watch(videoId);
    this.bar.show(this.page, this.viewer.video);
    this.viewer.player.stopAt([]);
    this.viewer.player.seek(seconds);
    this.edit(blankPage(this.viewer, null, this.tasks));
  }

  edit(page) {
    const cancel = () => mayLeave(this) && this.#show(this.page);
    this.editor = new Editor(page, this.viewer, this.tasks, { save: this.#alone(() => this.save()), cancel });
    this.viewer.player.lift(true);
    this.viewer.oncite = (event) => this.editor.evidence.add(event);
    this.#fill("editing", this.editor.element, this.editor.actions);
    this.editor.question.focus();
  }

  async save() {
    const saved = await post("revise", {
      ...identity,
      video_id: this.viewer.video.id,
      ...this.editor.read(),
    }).catch((error) => {
      this.editor.fault.textContent = error.message;
    });
    if (!saved) return;
    await this.open(saved.video_id, saved.lineage);
    this.check(saved);
  }

  // The reviewer may move on meanwhile, so the verdict comes with a way back.
  async check({ video_id, lineage, content }) {
    const here = () => this.#showing && !this.editor && this.page.content === content;
    const asking = post("gate", { ...identity, video_id, content });
    if (here() && this.page.revised && !this.page.checking) this.#draw({ ...this.page, checking: true });
    const verdict = await asking.catch((error) => (error.status === 409 ? null : Promise.reject(error)));
    if (!verdict) return;
    const renewed = here() && (await this.#fetch(video_id, lineage));
    if (renewed && here()) return this.#draw(renewed);
    const href = `#/queue?${query({ ...this.filters, of: video_id, item: lineage })}`;
    const text = [`Your version: ${GATE[verdict.state][0].toLowerCase()}. `, h("a", { href }, "Show it")];
    toast(text, verdict.state === "accepted" ? "good" : "bad");
  }

  #fetch(videoId, lineage) {
    return get(videoPath(videoId, "items", lineage), { ...identity, ...this.filters });
  }

  async #watch(videoId) {
    if (this.viewer.video?.id !== videoId) this.viewer.show(await get(videoPath(videoId)));
  }

  async #show(page) {
    const { item } = page;
    if (item) await this.#watch(item.video_id);
    this.editor = null;
    this.viewer.player.video.pause();
    const stops = [item?.query_s, item?.response_s].filter((at) => typeof at === "number");
    this.viewer.player.stopAt(stops, item?.episode);
    this.viewer.player.seek(item ? startOf(item) : 0);
    this.#draw(page);
    if (this.#showing)
      history.replaceState(
        null,
        "",
        `#/queue?${query({ ...this.filters, of: item?.video_id, item: page.lineage })}`,
      );
  }

  #draw(page) {
    const { item, reasons } = (this.page = page);
    const act = (label, key, name, kind) => button(label, key, () => this.keys()[name]?.(), kind);
    this.bar.show(
      page,
      item && this.viewer.video,
      (lineage) => this.editor || this.#alone(() => this.open(item.video_id, lineage))(),
    );
    if (!item) {
      const done = h(
        ".empty",
        h("h1", "Nothing left here"),
        h("p.muted", "Choose other items above, or see how the round went."),
      );
      return this.#fill(
        "finished",
        done,
        h(".row.end", act("Undo", "U", "u"), h("a.button.primary", { href: "#/agreement" }, "Agreement")),
      );
    }
    this.viewer.mark(item);
    const rejections = Object.values(reasons).map((label, n) => act(label, n + 1, n + 1, "reject"));
    const others = [
      ["Reject with a note", "R", "r"],
      ["Edit", "E", "e"],
      ["New", "N", "n"],
      ["Undo", "U", "u"],
      ["Back", "←", "arrowleft"],
      ["Skip", "→", "arrowright"],
    ];
    this.#fill("judging", itemView(page, this.viewer.player), [
      h(".row.verdicts", act("Accept", "A", "a", "accept"), rejections),
      h(
        ".row.spread",
        others.map((other) => act(...other, "quiet")),
      ),
    ]);
  }

  #fill(mode, body, actions) {
    this.element.dataset.mode = mode;
    fill(this.body, body).scrollTop = 0;
    fill(this.actions, actions);
  }
}
