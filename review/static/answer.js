// Answering a video's questions from one sense or both, before any key is shown.
import { post, query } from "./api.js";
import { button, fill, h, menu } from "./dom.js";
import { SENSE_CHOICES, answerDirection, writtenIn } from "./format.js";
import { Player } from "./player.js";
import { SPLITS } from "./queue-bar.js";
import { identity, isIdentified } from "./reviewer.js";

const link = (values) => `#/answer?${query(values)}`;

export async function answerPage({ senses, split }) {
  if (!Object.hasOwn(SENSE_CHOICES, senses)) return { element: introduction() };
  if (!(await isIdentified())) throw new Error("Answers are kept by name. Give yours, at the top right.");
  const sheet = new Sheet(senses, split);
  await sheet.advance();
  return sheet;
}

function introduction() {
  const choice = ([senses, label]) => h("a.button.primary", { href: link({ senses }) }, label);
  return h(
    ".empty",
    h("h1", "Answer before you see the key"),
    h(
      "p.muted",
      "This measures what a person gets from each sense. You are given videos that you have not reviewed, and each only once.",
    ),
    h(".row", Object.entries(SENSE_CHOICES).map(choice)),
  );
}

class Sheet {
  unsaved = false;

  constructor(senses, split) {
    Object.assign(this, {
      senses,
      split,
      player: new Player(() => (this.slider.value = this.player.time)),
      body: h(".body"),
      actions: h(".actions"),
    });
    const oninput = ({ target }) => this.player.seek(target.valueAsNumber);
    this.slider = h("input.slider", { type: "range", step: "any", ariaLabel: "Position", oninput });
    this.player.fixSenses(senses === "both" ? null : senses);
    const splits = menu("Split", SPLITS, split ?? "", (value) => link({ senses, split: value }));
    this.element = h(
      ".review-layout.sheet",
      h(
        ".bar",
        h("h1", SENSE_CHOICES[senses]),
        h(".grow"),
        splits,
        h("a.button", { href: link({}) }, "Other senses"),
      ),
      h(".viewer.card", this.player.element, this.slider),
      h(".card.panel", this.body, this.actions),
    );
  }

  keys() {
    return this.player.keys;
  }

  leave() {
    this.player.close();
  }

  async advance() {
    const sheet = await post("sheet/next", { ...identity, senses: this.senses, split: this.split });
    this.player.close();
    if (sheet.keys) return this.#showKeys(sheet);
    if (!sheet.video_id) {
      const agreement = h("a.button.primary", { href: "#/agreement" }, "See the accuracy");
      return this.#fill("finished", h(".empty", h("h1", "No video is left that is new to you"), agreement));
    }
    this.player.load({ id: sheet.video_id, duration_s: sheet.duration_s }, this.player.only);
    const { start_s: min = 0, end_s: max = sheet.duration_s } = sheet.episode ?? {};
    Object.assign(this.slider, { min, max });
    this.player.stopAt([], sheet.episode);
    this.#showQuestions(sheet);
  }

  #showQuestions({ video_id, questions }) {
    const field = ({ content: name, question, options, language, is_order }) => {
      const direction = answerDirection(language, is_order);
      const option = (value) =>
        h("label.row", direction, h("input", { type: "radio", name, value, required: true }), value);
      const placeholder = is_order
        ? "The numbers in order, such as 2 1 4 3"
        : "Your best guess, if you cannot tell";
      return h(
        "fieldset",
        h("legend.question", writtenIn(language), question),
        options
          ? options.map(option)
          : h("input", { name, required: true, placeholder, autocomplete: "off", dir: "auto" }),
      );
    };
    const onsubmit = async (event) => {
      event.preventDefault();
      const answers = Object.fromEntries(new FormData(form));
      this.#showKeys(await post("sheet/answers", { ...identity, senses: this.senses, video_id, answers }));
    };
    const form = h("form.editor", { onsubmit, oninput: () => (this.unsaved = true) }, questions.map(field));
    this.#fill(
      "answering",
      form,
      button("Hand in, and see the keys", "", () => form.requestSubmit(), "primary"),
    );
  }

  #showKeys({ video_id, keys }) {
    const row = ({ content, question, language, is_order, answer, key, correct, self_graded }) => {
      const grade = (label, value) => {
        const send = async () =>
          this.#showKeys(await post("sheet/grade", { ...identity, video_id, content, correct: value }));
        return Object.assign(button(label, "", send, "quiet"), { ariaPressed: correct === value });
      };
      return h(
        ".marked",
        h("p.question", writtenIn(language), question),
        h(`p.vote.${{ true: "good", false: "bad" }[correct] ?? "warn"}`, "You: ", h("bdi", answer)),
        h("p", "Key: ", h("bdi", answerDirection(language, is_order), key)),
        self_graded && h(".row", "Did you give its main point?", grade("Yes", true), grade("No", false)),
      );
    };
    const next = button("Next video", "", () => this.advance(), "primary");
    next.disabled = keys.some(({ correct }) => correct === null);
    this.unsaved = false;
    this.player.close();
    this.#fill("finished", keys.map(row), next);
  }

  #fill(mode, body, actions) {
    this.element.dataset.mode = mode;
    fill(this.body, body);
    fill(this.actions, h(".row.end", [actions]));
  }
}
