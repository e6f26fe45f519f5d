// The video and its controls. It also keeps a playhead where there is no video to play.
import { get, videoPath } from "./api.js";
import { button, fill, h } from "./dom.js";
import { clock } from "./format.js";

const SPEEDS = [1, 1.5, 2];
const STEP_S = 3;
// The frame that begins at a stop may be the next shot's first, so the picture rests this much earlier.
const REST_BEFORE_S = 0.02;
// A video runs on for a few frames after it is told to pause.
const BRAKING_S = 0.12;

export class Player {
  only = null; // "audio" or "visual".
  episode = null; // Of the item on show. A trainer is given nothing else, so nothing else plays.
  #stops = []; // A streaming item's query time, and its response time if the answer must wait.
  #lifted = false;
  #pauseAt = Infinity;
  #spans = [];
  #parkedAt = 0;
  #playOnceLoaded = false;
  #frame = 0;
  #onchange;

  constructor(onchange = () => {}) {
    this.#onchange = onchange;
    this.keys = {
      " ": () => this.toggle(),
      k: () => this.toggle(),
      j: () => this.seek(this.time - STEP_S),
      l: () => this.seek(this.time + STEP_S),
      ",": () => this.seek(this.time - 0.1),
      ".": () => this.seek(this.time + 0.1),
      s: () => this.#limitTo("audio"),
      p: () => this.#limitTo("visual"),
      f: () => this.#speedUp(),
      c: () => this.lift(!this.#lifted),
    };
    this.video = h("video", { playsInline: true, preload: "auto", onclick: this.keys.k });
    this.video.onloadedmetadata = () => {
      this.#place(this.#parkedAt);
      if (this.#playOnceLoaded) this.#play();
    };
    this.video.onended = () => this.playSpans(this.#spans.slice(1));
    this.video.onerror = () => this.#say("This browser cannot play the video.");
    // Frames stop coming in a hidden tab, and these do not.
    for (const name of ["timeupdate", "seeking", "play", "pause"])
      this.video.addEventListener(name, () => this.#tick());
    this.buttons = {
      play: button("", "", this.keys.k, "play"),
      speed: button("1×", "F", this.keys.f, "quiet"),
      audio: button("Sound only", "S", this.keys.s, "quiet"),
      visual: button("Picture only", "P", this.keys.p, "quiet"),
      lift: button("See past the stop", "C", this.keys.c, "quiet"),
    };
    const { play, speed, audio, visual, lift } = this.buttons;
    this.readout = h("span.readout");
    this.note = h(".note");
    this.screen = h(".screen", this.video, h(".curtain", "Sound only"), this.note);
    this.element = [this.screen, h(".controls", play, this.readout, h(".grow"), lift, audio, visual, speed)];
  }

  get #ready() {
    return this.video.readyState > 0;
  }

  get time() {
    if (!this.#ready) return this.#parkedAt;
    const now = this.video.currentTime;
    return this.#edges.find((at) => Math.abs(at - REST_BEFORE_S - now) < 0.002) ?? now;
  }

  // Nothing of what follows these may show while the player is at them.
  get #edges() {
    return this.episode ? [...this.#stops, this.episode.end_s] : this.#stops;
  }

  // Nothing later than this may be seen or heard.
  get limit() {
    return this.#lifted ? Infinity : (this.#stops.at(-1) ?? Infinity);
  }

  get #end() {
    return Math.min(this.limit, this.episode?.end_s ?? Infinity);
  }

  get duration() {
    return this.#ready && Number.isFinite(this.video.duration) ? this.video.duration : this.toldDuration;
  }

  // With a `sense`, the server sends only that track.
  async load({ id, duration_s }, sense = null) {
    this.close();
    Object.assign(this, { id, toldDuration: duration_s || 0 });
    this.#parkedAt = 0;
    const slow = setTimeout(() => this.id === id && this.#say("Preparing the video for the browser…"), 400);
    const found = await get(videoPath(id, "playback"), { sense }).catch((error) => ({ note: error.message }));
    clearTimeout(slow);
    if (this.id !== id) return;
    this.#say(found.note);
    if (found.available) this.video.src = `media/${encodeURIComponent(id)}${sense ? `?sense=${sense}` : ""}`;
  }

  close() {
    this.id = null;
    cancelAnimationFrame(this.#frame);
    this.#say("");
    this.video.removeAttribute("src");
    this.video.load();
  }

  // For a player whose senses are not the viewer's to change.
  fixSenses(only) {
    this.only = only;
    this.buttons.audio.hidden = this.buttons.visual.hidden = true;
    for (const key of "sp") delete this.keys[key];
  }

  stopAt(stops, episode = null) {
    this.#stops = stops;
    this.episode = episode;
    this.lift(false);
  }

  lift(lifted) {
    this.#lifted = lifted;
    this.seek(this.time);
  }

  seek(seconds) {
    this.#playOnceLoaded = false;
    this.#spans = [];
    this.#moveTo(seconds);
  }

  toggle() {
    if (!this.video.paused) return this.video.pause();
    if (this.time >= Math.min(this.#end, this.duration) - 0.001) this.seek(0);
    else if (!this.#spans.length) this.seek(this.time);
    this.#play();
  }

  // One after another. Each waits at the query time, like any other playing.
  playSpans(spans) {
    this.#spans = spans.filter((span) => span.start_s < this.limit);
    if (!this.#spans.length) return;
    this.#moveTo(this.#spans[0].start_s);
    this.#play();
  }

  #moveTo(seconds) {
    const time = Math.max(
      this.episode?.start_s ?? 0,
      Math.min(seconds, this.#end, this.duration || Infinity),
    );
    const stop = this.#lifted ? undefined : this.#stops.find((at) => at > time + 0.001);
    // A narration is an instant, which cannot be watched.
    const span = this.#spans[0];
    const spanEnd = span && (span.end_s > span.start_s ? span.end_s : span.end_s + STEP_S);
    this.#pauseAt = Math.min(stop ?? this.#end, spanEnd ?? Infinity);
    this.#parkedAt = time;
    if (this.#ready) this.#place(time);
    this.#tick();
  }

  #place(time) {
    const at = this.#edges.includes(time) ? Math.max(0, time - REST_BEFORE_S) : time;
    if (Math.abs(this.video.currentTime - at) > 0.001) this.video.currentTime = at;
  }

  #play() {
    // It is refused when another video is loaded meanwhile.
    if (this.#ready) this.video.play().catch(() => {});
    else this.#playOnceLoaded = true;
  }

  #tick() {
    cancelAnimationFrame(this.#frame);
    if (this.time > this.#end + 0.001 && this.video.paused) return this.#moveTo(this.#end);
    const early = this.#edges.includes(this.#pauseAt) ? BRAKING_S * Math.max(1, this.video.playbackRate) : 0;
    if (!this.video.paused && this.time >= this.#pauseAt - early) return this.#arrive();
    if (!this.video.paused) this.#frame = requestAnimationFrame(() => this.#tick());
    this.#draw();
    this.#onchange();
  }

  #arrive() {
    const [span, ...rest] = this.#spans;
    if (span && rest.length && this.#pauseAt >= span.end_s) return this.playSpans(rest);
    this.video.pause();
    this.seek(this.#pauseAt);
  }

  #limitTo(sense) {
    this.only = this.only === sense ? null : sense;
    this.video.muted = this.only === "visual";
    this.#tick();
  }

  #speedUp() {
    const speed = SPEEDS[(SPEEDS.indexOf(this.video.playbackRate) + 1) % SPEEDS.length];
    this.video.playbackRate = this.video.defaultPlaybackRate = speed;
    this.buttons.speed.firstChild.data = `${speed}×`;
  }

  #say(text) {
    fill(this.note, text);
  }

  #draw() {
    const { play, audio, visual, lift } = this.buttons;
    play.ariaLabel = this.video.paused ? "Play" : "Pause";
    audio.ariaPressed = this.only === "audio";
    visual.ariaPressed = this.only === "visual";
    lift.ariaPressed = this.#lifted;
    lift.hidden = !this.#stops.length;
    this.screen.classList.toggle("covered", this.only === "audio");
    this.readout.textContent = `${clock(this.time, 1)} / ${clock(this.duration || 0)}`;
  }
}
