// A text area with the doubtful stretches marked. A mark follows its text, and goes when that is edited.

import { element } from "../dom.js";

/** A row's doubts, which count code points, as `{start, end}` in a string's own units. */
export function doubtsOf(row) {
  const characters = [...row.typst];
  const offset = (index) => characters.slice(0, index).join("").length;
  return row.doubts.map(([start, end]) => ({ start: offset(start), end: offset(end) }));
}

export class Editor {
  #area;
  #marks;
  #text = "";
  #doubts = [];

  constructor(root, edited) {
    this.#area = root.querySelector("textarea");
    this.#marks = root.querySelector(".marks");
    this.#area.addEventListener("input", () => {
      const text = this.#area.value;
      this.show(text, surviving(this.#doubts, this.#text, text));
      edited(text, this.#doubts);
    });
  }

  show(text, doubts) {
    this.#text = text;
    this.#doubts = doubts;
    if (this.#area.value !== text) this.#area.value = text;
    const parts = [];
    let reached = 0;
    for (const { start, end } of doubts) {
      parts.push(text.slice(reached, start), element("mark", {}, text.slice(start, end)));
      reached = end;
    }
    this.#marks.replaceChildren(...parts, `${text.slice(reached)}\n`);
  }

  selectNextDoubt() {
    const next =
      this.#doubts.find(({ start }) => start >= this.#area.selectionEnd) ?? this.#doubts[0];
    this.#area.focus();
    this.#area.setSelectionRange(next.start, next.end);
  }
}

function surviving(doubts, before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const shift = after.length - before.length;
  return doubts.flatMap(({ start, end }) => {
    if (end <= head) return [{ start, end }];
    return start >= before.length - tail ? [{ start: start + shift, end: end + shift }] : [];
  });
}
