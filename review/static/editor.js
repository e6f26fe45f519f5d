// The form for editing an item or writing one.
import { button, fill, h, select } from "./dom.js";
import { words } from "./format.js";
import { LETTERS } from "./item.js";
import { SpanList, playhead, timeField } from "./spans.js";

const area = (name, value) => h("textarea", { value, rows: 1, dir: "auto", ariaLabel: name });

// A page for an item that does not exist yet, citing what is heard and seen at the playhead.
export function blankPage(viewer, like, tasks) {
  const { video, player } = viewer;
  const now = playhead(player);
  const recipe = like?.recipe ?? (video.has_script ? "" : "ovo-bench");
  const latest = (sense) => video.events.findLast((e) => e.modality === sense && e.start_s <= now);
  const nearest = (sense) => latest(sense) ?? video.events.find((event) => event.modality === sense);
  const soFar = (event) => event && { ...event, end_s: Math.min(event.end_s, now) };
  const evidence = (recipe ? [soFar(latest("visual"))] : [nearest("audio"), nearest("visual")]).filter(
    Boolean,
  );
  const task = like?.task in tasks[recipe] ? like.task : Object.keys(tasks[recipe])[0];
  const options = like?.format === "open" ? null : ["", "", "", ""];
  const times = { query_s: recipe ? now : null, response_s: null };
  const item = {
    recipe,
    task,
    question: "",
    reasoning: "",
    options,
    answer_index: 0,
    evidence,
    details: {},
    ...times,
  };
  return { item, conclusion: "", content: null };
}

export class Editor {
  #picked = null;

  constructor({ item, conclusion, content }, viewer, tasks, { save, cancel }) {
    Object.assign(this, { item, content, viewer, tasks });
    const { player } = viewer;
    const recipes = Object.keys(tasks).filter((name) => name || viewer.video.has_script);
    this.recipe = select(
      "Kind",
      recipes.map((name) => [name, name || "Whole video"]),
      item.recipe ?? "",
      () => this.#listTasks(),
    );
    this.recipe.disabled = content !== null;
    this.task = h("select", { ariaLabel: "Task" });
    this.format = select(
      "Format",
      [
        ["mcq", "Multiple choice"],
        ["open", "Open"],
      ],
      item.options ? "mcq" : "open",
    );
    this.question = area("Question", item.question);
    this.answer = area("Answer", conclusion);
    this.reasoning = area("Reasoning", item.reasoning);
    this.options = (item.options ?? [conclusion, "", "", ""]).map((text, index) => ({
      text: area(`Option ${LETTERS[index]}`, text),
      right: h("input", {
        type: "radio",
        name: "right",
        checked: index === (item.answer_index ?? 0),
        ariaLabel: `${LETTERS[index]} is right`,
      }),
    }));
    this.asked = timeField("Asked at, in seconds", item.query_s, player, "Alt+Q");
    this.due = timeField("Answer due at, in seconds", item.response_s, player, "Alt+R");
    const untimed = [
      { start_s: playhead(player), end_s: playhead(player), modality: "visual", text: conclusion },
    ];
    this.outcome = new SpanList(item.details.outcome ?? [], player, (row) => this.#pick(row));
    this.evidence = new SpanList(item.details.needs_times ? untimed : item.evidence, player, (row) =>
      this.#pick(row),
    );
    this.parts = {
      mcq: h(
        ".edit-options",
        this.options.map(({ text, right }, index) => h(".row", right, h("b", LETTERS[index]), text)),
      ),
      open: h("label", "Answer", this.answer),
      asked: h("label", "Asked at, in seconds", this.asked.element),
      due: h("label", "Answer due at", this.due.element),
      outcome: h("", h("h3", "What followed"), this.outcome.element),
    };
    const { mcq, open, asked, due, outcome } = this.parts;
    this.element = h(
      "form.editor",
      {
        onsubmit: (event) => event.preventDefault(),
        oninput: () => this.#adapt(),
        onchange: () => this.#adapt(),
      },
      h(".row", h("h2", content ? "Edit" : "New item"), h(".grow"), this.recipe, this.task, this.format),
      h("label", "Question", this.question),
      [mcq, open, h("label", "Reasoning, if any", this.reasoning), h(".row", asked, due)],
      h("h3", "Evidence", h("span.hint", "Alt+I and Alt+O take its start and end from the playhead")),
      [this.evidence.element, outcome],
    );
    this.fault = h("p.fault", { role: "alert" });
    this.actions = [
      this.fault,
      h(".row.end", button("Cancel", "Esc", cancel), button("Save and check", "Ctrl+Enter", save, "primary")),
    ];
    this.keys = {
      "ctrl+enter": save,
      escape: cancel,
      i: () => this.#picked?.start.mark(),
      o: () => this.#picked?.end.mark(),
      m: () => this.evidence.addHere(),
      q: this.asked.mark,
      r: this.due.mark,
    };
    this.#listTasks();
    this.#adapt();
    this.untouched = JSON.stringify(this.read());
  }

  // The item has been edited by another meanwhile, and this is its page now.
  rebase({ content, item, conclusion }) {
    this.content = content;
    const theirs = ["“", h("bdi", item.question), "” with the answer “", h("bdi", conclusion), "”"];
    fill(
      this.fault,
      "Somebody has just changed this item to ",
      theirs,
      ". Save again to replace their version, or cancel to keep it.",
    );
  }

  get changed() {
    return JSON.stringify(this.read()) !== this.untouched;
  }

  read() {
    const { mcq, asked, due, outcome } = this.parts;
    // An option that is left empty is no option.
    const options = this.options.filter(({ text }) => text.value.trim());
    const choice = {
      options: options.map(({ text }) => text.value),
      answer_index: options.findIndex(({ right }) => right.checked),
    };
    return {
      content: this.content,
      recipe: this.recipe.value,
      task: this.task.value,
      question: this.question.value,
      reasoning: this.reasoning.value,
      ...(mcq.hidden ? { answer: this.answer.value } : choice),
      evidence: this.evidence.read(),
      outcome: outcome.hidden ? [] : this.outcome.read(),
      query_s: asked.hidden ? null : this.asked.read(),
      response_s: due.hidden ? null : this.due.read(),
    };
  }

  #listTasks() {
    const names = new Set([
      ...Object.keys(this.tasks[this.recipe.value] ?? {}),
      ...(this.content ? [this.item.task] : []),
    ]);
    fill(
      this.task,
      [...names].map((name) => h("option", { value: name, selected: name === this.item.task }, words(name))),
    );
  }

  #adapt() {
    const { mcq, open, asked, due, outcome } = this.parts;
    const timing = "label" in this.item.details ? null : this.tasks[this.recipe.value]?.[this.task.value];
    mcq.hidden = !(open.hidden = this.format.value === "mcq");
    asked.hidden = !this.recipe.value;
    due.hidden = timing !== "forward";
    outcome.hidden = timing !== "prediction";
    this.viewer.mark(this.read());
  }

  #pick(row) {
    this.#picked?.element.classList.remove("picked");
    (this.#picked = row).element.classList.add("picked");
  }
}
