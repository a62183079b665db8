// The questions about one receipt, each with its answer and its rationale.

import { element, note, say } from "../dom.js";

const READERS = { ocr: "the record", vqa: "TinyReceiptVQA" };

export class Questions {
  #root;
  #answer;
  #asked = new WeakMap(); // by entry, each {question, item}; the latest first
  #entry = null;

  /** `answer` is given an entry, a question, and a way to tell of its progress. */
  constructor(root, answer) {
    this.#root = root;
    this.#answer = answer;
    root.querySelector("form").addEventListener("submit", (event) => {
      event.preventDefault();
      const question = event.target.question.value.trim();
      event.target.reset();
      if (!question) return;
      const earlier = this.#asked.get(this.#entry) ?? [];
      this.#asked.set(this.#entry, [this.#ask(this.#entry, question), ...earlier]);
      this.show(this.#entry);
      root.querySelector("ol").scrollTop = 0;
    });
  }

  show(entry) {
    this.#entry = entry;
    this.#root.hidden = entry.state !== "read";
    const asked = this.#asked.get(entry) ?? [];
    this.#root.querySelector("ol").replaceChildren(...asked.map(({ item }) => item));
  }

  /** After a correction or a crop, which may have changed any answer. */
  askAgain(entry) {
    const asked = this.#asked.get(entry) ?? [];
    this.#asked.set(
      entry,
      asked.map(({ question }) => this.#ask(entry, question, false)),
    );
    if (entry === this.#entry) this.show(entry);
  }

  #ask(entry, question, isNew = true) {
    const progress = element("p", { class: "progress" }, "Answering…");
    this.#answer(entry, question, (text) => say(progress, text), isNew).then(
      (row) => progress.replaceWith(...describe(row)),
      (error) => progress.replaceWith(note(error.message, "error")),
    );
    return {
      question,
      item: element("li", {}, element("p", { class: "asked" }, question), progress),
    };
  }
}

function describe(row) {
  const isFound = row.answer !== null;
  const reasons = {
    Field: row.field,
    Operation: row.op,
    Value: row.value,
    Confidence: isFound ? `${Math.round(100 * row.confidence)}%` : null,
    From: READERS[row.reader],
  };
  const terms = Object.entries(reasons)
    .filter(([, value]) => value)
    .map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  return [
    element("p", { class: isFound ? "answer" : "answer absent" }, row.answer ?? "Not found"),
    element("dl", { class: "rationale" }, ...terms),
    ...row.warnings.map((warning) => note(warning)),
  ];
}
