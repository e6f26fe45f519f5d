// The player with its timeline and script, which follow it and show no more than it does.
import { fill, h, prose } from "./dom.js";
import { clock, stretch } from "./format.js";
import { Player } from "./player.js";

const LANES = { speech: "Speech", sound: "Sounds", shot: "Shots" };

export class Viewer {
  oncite = null; // Set while editing: a line of the script can then be added as evidence.
  onlimit = null; // Told when the senses or the stop change what may be shown.
  #rows = [];
  #marked = {};
  #limits = "";
  #drawn = "";
  #length = 1;

  constructor() {
    this.player = new Player(() => this.#follow());
    this.playhead = h(".playhead");
    this.unseen = h(".unseen");
    this.lanes = h("");
    this.marks = h(".lane.marks");
    this.tracks = h(".tracks", this.marks, this.lanes, this.unseen, this.playhead);
    this.tracks.onpointerdown = this.tracks.onpointermove = (event) => this.#scrub(event);
    const names = h(
      ".names",
      ["Evidence", ...Object.values(LANES)].map((name) => h("span", name)),
    );
    this.timeline = h(".timeline", names, this.tracks);
    this.script = h("ol.script");
    new ResizeObserver(() => this.#scrollToNow("instant")).observe(this.script);
    this.element = h(".viewer.card", this.player.element, this.timeline, this.script);
  }

  show(video) {
    this.video = video;
    this.player.load(video);
    this.#length = video.events.reduce((most, event) => Math.max(most, event.end_s), video.duration_s || 1);
    this.#limits = "";
    this.#marked = {};
    this.player.stopAt([]);
  }

  mark({ evidence = [], query_s = null, response_s = null }) {
    this.#marked = { evidence, query_s, response_s };
    const flag = (label, at) =>
      at !== null && h(".flag", { title: `${label} at ${clock(at, 1)}`, style: { left: this.#at(at) } });
    const spans = evidence
      .filter((proof) => this.#perceives(proof))
      .map((proof) => this.#block(proof, proof.modality));
    fill(this.marks, spans, flag("Asked", query_s), flag("Answer due", response_s));
    const cited = new Set(evidence.map((proof) => proof.text));
    for (const { event, row } of this.#rows) row.classList.toggle("cited", cited.has(event.text));
  }

  #perceives({ modality }) {
    return [null, modality].includes(this.player.only);
  }

  // Like the judge's view, it holds nothing of the other sense, nor of an event that is not over at the stop.
  #drawEvents() {
    const { limit, only, episode } = this.player;
    const inside = (event) => !episode || (event.end_s > episode.start_s && event.start_s < episode.end_s);
    const events = this.video.events.filter((e) => e.end_s <= limit && inside(e) && this.#perceives(e));
    // Names describe looks, so a listener gets numbers.
    const voices = [
      ...new Set(events.map((event) => event.speaker).filter((name) => name && name !== "Unknown")),
    ];
    const named = (name) => (only && voices.includes(name) ? `Speaker ${voices.indexOf(name) + 1}` : name);
    this.#rows = events.map((event) => ({ event, row: this.#row(event, named(event.speaker)) }));
    const blocks = (lane) =>
      events.filter((event) => event.lane === lane).map((event) => this.#block(event, lane));
    fill(
      this.lanes,
      Object.keys(LANES).map((lane) => h(".lane", blocks(lane))),
    );
    fill(
      this.script,
      this.#rows.map(({ row }) => row),
    );
    this.#drawn = null;
    this.mark(this.#marked);
  }

  // What the timeline spans.
  get #shown() {
    return this.player.episode ?? { start_s: 0, end_s: this.#length };
  }

  #share(seconds) {
    const { start_s, end_s } = this.#shown;
    return Math.max(0, Math.min(100, (100 * (seconds - start_s)) / (end_s - start_s)));
  }

  #at(seconds) {
    return `${this.#share(seconds)}%`;
  }

  #place({ start_s, end_s }) {
    return { left: this.#at(start_s), width: `${this.#share(end_s) - this.#share(start_s)}%` };
  }

  #block(span, kind) {
    return h(`i.${kind}`, { style: this.#place(span), title: `${stretch(span)} ${span.text}` });
  }

  #row(event, speaker) {
    const cite = (click) => (click.stopPropagation(), this.oncite?.(event));
    return h(
      `li.${event.lane}`,
      { onclick: () => this.player.playSpans([event]) },
      h("time", clock(event.start_s)),
      prose("span", speaker && [h("bdi", h("b", speaker)), ": "], event.text),
      h("button.cite", { onclick: cite }, "Cite"),
    );
  }

  #scrub(event) {
    if (event.buttons !== 1) return;
    if (event.type === "pointerdown") this.tracks.setPointerCapture(event.pointerId);
    const box = this.tracks.getBoundingClientRect();
    const { start_s, end_s } = this.#shown;
    this.player.seek(start_s + ((event.clientX - box.left) / box.width) * (end_s - start_s));
  }

  #follow() {
    const { time, limit, only, episode } = this.player;
    this.playhead.style.left = this.#at(time);
    this.unseen.style.left = this.#at(limit);
    const limits = JSON.stringify([limit, only, episode]);
    if (this.video && limits !== this.#limits) {
      this.#limits = limits;
      this.#drawEvents();
      this.onlimit?.();
    }
    const now = this.#rows.filter(
      ({ event }) => event.start_s <= time && time < Math.max(event.end_s, event.start_s + 1),
    );
    const drawn = now.map(({ event }) => event.id).join();
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    for (const entry of this.#rows) entry.row.classList.toggle("now", now.includes(entry));
    this.#scrollToNow("smooth");
  }

  #scrollToNow(behavior) {
    const latest = this.#rows.findLast(({ event }) => event.start_s <= this.player.time);
    this.script.scrollTo({ top: (latest?.row.offsetTop ?? 0) - this.script.clientHeight / 4, behavior });
  }
}
