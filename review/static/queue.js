// The queue: one item beside its video, decided by keyboard.
import { get, post, query, videoPath } from "./api.js";
import { button, fill, h, mayLeave, toast } from "./dom.js";
import { Editor, blankPage } from "./editor.js";
import { GATE } from "./format.js";
import { itemView } from "./item.js";
import { QueueBar } from "./queue-bar.js";
import { askReasons } from "./reject.js";
import { identity, isIdentified } from "./reviewer.js";
import { Viewer } from "./viewer.js";

export async function queuePage({ pool, kind, split, task, video, of, item, write_at }) {
  // A link to one item is for looking at it, which needs no name.
  if (!item && !(await isIdentified()))
    throw new Error("Decisions are kept by name. Give yours, at the top right.");
  const choices = await get("choices");
  const queue = new Queue({ pool: pool ?? choices.first_pool, kind, split, task, video }, choices);
  await (of && item ? queue.open(of, item).catch(() => queue.advance()) : queue.advance());
  if (video && write_at) await queue.writeAt(video, Number(write_at) || 0);
  return queue;
}

const NO_QUESTIONS =
  "The workspace has no questions. `cluereel run` makes them, and for imported labels `cluereel stream`.";
const LEAD_IN_S = 3;
// Nobody reads an item this quickly, so a verdict that comes sooner is a key pressed twice.
const READING_MS = 350;

// Where the model must wait, the reviewer too starts before the question is asked.
function startOf({ evidence, query_s }) {
  return Math.min(evidence[0]?.start_s ?? 0, (query_s ?? Infinity) - LEAD_IN_S);
}

// The item's page once the gate is done with it, or null if the item is gone.
async function checked(fetchPage) {
  for (let pause_ms = 200; ; pause_ms = Math.min(1.5 * pause_ms, 2000)) {
    await new Promise((resolve) => setTimeout(resolve, pause_ms));
    const page = await fetchPage().catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (!page?.checking) return page;
  }
}

class Queue {
  page = { item: null };
  editor = null;
  #behind = [];
  #busy = false;
  #showing = false;
  #unread = false;
  #followed = new Set();

  constructor(filters, choices) {
    Object.assign(this, {
      filters,
      tasks: choices.tasks,
      isEmpty: !choices.tasks_held.length && choices.first_pool === "passed",
      viewer: new Viewer(),
      body: h(".body"),
      actions: h(".actions"),
    });
    this.viewer.onlimit = () => this.page.item && !this.editor && this.#drawItem();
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
    const { item, reasons = {}, family = [] } = this.page;
    if (this.editor) return { ...this.viewer.player.keys, ...this.editor.keys };
    const always = { u: this.#named(() => this.undo()), arrowleft: this.#alone(() => this.back()) };
    if (!item) return always;
    const rejections = Object.keys(reasons).map((reason, n) => [
      n + 1,
      this.#verdict(() => this.judge([this.page], "reject", { reasons: [reason] })),
    ]);
    const undecided = family.filter((member) => !member.mine);
    const rejectWithReasons = (targets) =>
      askReasons(reasons).then((why) => why && this.judge(targets, "reject", why));
    return {
      ...this.viewer.player.keys,
      ...always,
      ...Object.fromEntries(rejections),
      a: this.#verdict(() => this.judge([this.page], "accept")),
      r: this.#verdict(() => rejectWithReasons([this.page])),
      ...(family.length > 0 && {
        y: this.#verdict(() => this.judge(undecided, "accept")),
        x: this.#verdict(() => rejectWithReasons(undecided)),
        w: () => this.viewer.player.playSpans(family.flatMap((member) => member.moment)),
      }),
      e: this.#named(() => this.edit(this.page)),
      n: this.#named(() => this.edit(blankPage(this.viewer, item, this.tasks))),
      g: this.#named(() => this.checkAgain()),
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

  #named(work) {
    return this.#alone(async () => (await isIdentified()) && work());
  }

  #verdict(work) {
    return () => this.#unread || this.#named(work)();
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

  // `targets` are the item on show, or members of its family.
  async judge(targets, action, why = {}) {
    const { item, lineage } = this.page;
    try {
      for (const { content } of targets)
        await post("judge", { ...identity, video_id: item.video_id, content, action, ...why });
    } catch (error) {
      if (error.status === 409) await this.open(item.video_id, lineage).catch(() => this.advance());
      throw error;
    }
    await this.advance();
    this.actions.ariaBusy = this.#unread = true;
    setTimeout(() => (this.actions.ariaBusy = this.#unread = false), READING_MS);
  }

  async undo() {
    const undone = await post("undo", identity);
    if (undone.action !== "write") {
      await this.open(undone.video_id, undone.lineage);
      const standing = this.page.mine ? ` Your earlier “${this.page.mine.verdict}” stands.` : "";
      return toast(`Undone: ${undone.action}.${standing}`);
    }
    toast("Undone: write.");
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
    const { editor } = this;
    const video_id = this.viewer.video.id;
    try {
      const saved = await post("revise", { ...identity, video_id, ...editor.read() });
      await this.open(video_id, saved.lineage);
    } catch (error) {
      editor.fault.textContent = error.message;
      // Somebody else was quicker. What was typed stays, and can now be saved over their version.
      const theirs =
        error.status === 409 && (await this.#fetch(video_id, this.page.lineage).catch(() => null));
      if (theirs) editor.rebase((this.page = theirs));
    }
  }

  async checkAgain() {
    const { item, content, lineage } = this.page;
    await post("gate", { ...identity, video_id: item.video_id, content });
    this.#draw(await this.#fetch(item.video_id, lineage));
  }

  // The reviewer may move on meanwhile, so the verdict comes with a way back.
  async #follow({ item, lineage, content }) {
    if (this.#followed.has(content)) return;
    this.#followed.add(content);
    const page = await checked(() => this.#fetch(item.video_id, lineage)).finally(() =>
      this.#followed.delete(content),
    );
    if (!page) return;
    if (this.#showing && !this.editor && this.page.lineage === lineage) return this.#draw(page);
    if (page.content !== content || page.mine?.verdict !== "write") return;
    const href = `#/queue?${query({ ...this.filters, of: item.video_id, item: lineage })}`;
    const text = [`Your version: ${GATE[page.item.state][0].toLowerCase()}. `, h("a", { href }, "Show it")];
    toast(text, page.item.state === "accepted" ? "good" : "bad");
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
    this.page = page;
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
        h("p.muted", this.isEmpty ? NO_QUESTIONS : "Choose other items above, or see how the round went."),
      );
      return this.#fill(
        "finished",
        done,
        h(".row.end", act("Undo", "U", "u"), h("a.button.primary", { href: "#/agreement" }, "Agreement")),
      );
    }
    this.viewer.mark(item);
    if (page.checking) this.#follow(page);
    const rejections = Object.values(reasons).map((label, n) => act(label, n + 1, n + 1, "reject"));
    const others = [
      ["Reject with a note", "R", "r"],
      ["Edit", "E", "e"],
      ["New", "N", "n"],
      ["Undo", "U", "u"],
      ["Back", "←", "arrowleft"],
      ["Skip", "→", "arrowright"],
    ];
    this.#fill("judging", this.#itemView(), [
      h(".row.verdicts", act("Accept", "A", "a", "accept"), rejections),
      h(
        ".row.spread",
        others.map((other) => act(...other, "quiet")),
      ),
    ]);
  }

  #drawItem() {
    fill(this.body, this.#itemView());
  }

  #itemView() {
    const press = (key) => () => this.keys()[key]?.();
    return itemView(this.page, this.viewer.player, {
      open: (lineage) => this.#alone(() => this.open(this.page.item.video_id, lineage))(),
      playFamily: press("w"),
      acceptFamily: press("y"),
      rejectFamily: press("x"),
    });
  }

  #fill(mode, body, actions) {
    this.element.dataset.mode = mode;
    fill(this.body, body).scrollTop = 0;
    fill(this.actions, actions);
  }
}
