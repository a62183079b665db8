// The card under the picture: the typeset formula, its editable text, warnings and copying.

import { copy, counted, element, note, onAction, say, showBlob, toast } from "../dom.js";
import { Editor, doubtsIn } from "./editor.js";

const NOTATIONS = { typst: "Typst", latex: "LaTeX", mathml: "MathML" };
const TYPING_PAUSE = 120; // milliseconds
const ENLARGEMENT = 1.5;

export class Result {
  #root;
  #backend;
  #editor;
  #changed;
  #reading = null;
  #typeset = { text: null, done: null }; // the latest request, and the promise of its outcome
  #problem = null;
  #timer;

  constructor(root, backend, edited) {
    this.#root = root;
    this.#backend = backend;
    this.#changed = (text) => {
      this.#reading.text = text;
      this.#describe();
      edited(this.#reading);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#preview(), TYPING_PAUSE);
    };
    this.#editor = new Editor(root.querySelector(".editor"), this.#changed);
    onAction(root, "revert", () => this.#changed(this.#reading.row.typst));
    onAction(root, "doubt", () => this.#editor.selectNextDoubt());
    for (const button of root.querySelectorAll("[data-copy]")) {
      button.addEventListener("click", () => this.#copy(button.dataset.copy));
    }
    root.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#copy("typst");
    });
    const preview = root.querySelector(".preview img");
    preview.addEventListener("load", () => (preview.width = preview.naturalWidth * ENLARGEMENT));
  }

  show(reading) {
    this.#reading = reading;
    this.#root.hidden = !reading;
    this.#typeset = { text: null, done: null };
    this.#problem = null;
    if (!reading) return;
    this.#root.querySelector(".piece").hidden = !reading.box;
    showBlob(this.#root.querySelector(".piece img"), reading.box && reading.thumbnail);
    showBlob(this.#root.querySelector(".preview img"), null);
    this.#root.querySelector(".preview").classList.remove("stale", "faulty");
    this.#describe();
    this.#preview();
  }

  /** What the reader said of its own text no longer holds once that is edited. */
  #describe() {
    const { row, text } = this.#reading;
    const [isAsRead, doubts] = [text === row.typst, doubtsIn(text, row)];
    this.#editor.show(text, doubts);
    this.#root.querySelector("[data-action=revert]").hidden = isAsRead;
    const confidence = `${Math.round(100 * row.confidence)}% confidence`;
    say(this.#root.querySelector(".confidence"), isAsRead ? confidence : "Edited");
    say(
      this.#root.querySelector(".doubts"),
      doubts.length ? counted(doubts.length, "doubtful symbol") : null,
    );
    say(this.#root.querySelector(".number"), row.number ? `Numbered (${row.number})` : null);
    const others = row.alternatives ?? [];
    this.#root
      .querySelector(".alternatives")
      .replaceChildren(
        ...others.filter((other) => other !== text).map((other) => this.#offer(other)),
      );
    const warnings = new Set([...(isAsRead ? row.warnings : []), this.#problem].filter(Boolean));
    this.#root
      .querySelector(".notes")
      .replaceChildren(...[...warnings].map((warning) => note(warning)));
  }

  #offer(text) {
    const onclick = () => this.#changed(text);
    return element("button", { onclick }, "Or ", element("code", {}, text));
  }

  /** Gives the notations of the text as it is now, or `{problem, isOutage}`. */
  async #preview() {
    if (!this.#reading) return {};
    const { text } = this.#reading;
    if (text === this.#typeset.text) return this.#typeset.done;
    const done = this.#backend
      .typeset(text)
      .catch((error) => ({ problem: error.message, isOutage: error.isOutage }));
    const request = (this.#typeset = { text, done });
    const outcome = await done;
    if (request !== this.#typeset) return outcome;
    if (outcome.problem) request.text = null; // the cause may pass, as a stopped server does
    this.#problem = outcome.problem;
    const figure = this.#root.querySelector(".preview");
    figure.classList.toggle("stale", !outcome.svg);
    figure.classList.toggle("faulty", !outcome.svg && !outcome.isOutage);
    if (outcome.svg)
      showBlob(figure.querySelector("img"), new Blob([outcome.svg], { type: "image/svg+xml" }));
    this.#describe();
    return outcome;
  }

  async #copy(notation) {
    const name = NOTATIONS[notation];
    const forms = notation === "typst" ? { typst: this.#reading.text } : await this.#preview();
    if (forms.isOutage) toast(forms.problem);
    else if (forms.problem) toast(`Only a formula that compiles can be copied as ${name}.`);
    else if (forms[notation] == null) toast(`This formula has no ${name} form.`);
    else
      toast((await copy(forms[notation])) ? `Copied as ${name}` : "The browser refused to copy.");
  }
}
