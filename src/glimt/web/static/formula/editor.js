// A text area with the doubtful stretches marked. A mark follows its text, and goes when that is edited.

import { element } from "../dom.js";

const MOST_COMPARED = 4e6; // pairs of characters

/** The doubts of a row that stand untouched in this text, as `{start, end}` in a string's units. */
export function doubtsIn(text, row) {
  const characters = [...row.typst]; // a row counts code points
  const offset = (index) => characters.slice(0, index).join("").length;
  const places = placesIn(text, row.typst);
  return row.doubts.flatMap(([first, last]) => {
    const own = places.slice(offset(first), offset(last));
    const isWhole = own.length && own.every((place, at) => place === own[0] + at && place >= 0);
    return isWhole ? [{ start: own[0], end: own[0] + own.length }] : [];
  });
}

export class Editor {
  #area;
  #marks;
  #doubts = [];

  constructor(root, edited) {
    this.#area = root.querySelector("textarea");
    this.#marks = root.querySelector(".marks");
    this.#area.addEventListener("input", () => edited(this.#area.value));
  }

  show(text, doubts) {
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

/** Where each character of `before` now is, or -1: by their longest common subsequence. */
function placesIn(after, before) {
  const places = Array(before.length).fill(-1);
  let [head, end, last] = [0, before.length, after.length];
  for (; head < Math.min(end, last) && before[head] === after[head]; head++) places[head] = head;
  while (Math.min(end, last) > head && before[end - 1] === after[last - 1]) places[--end] = --last;
  const [rows, columns] = [end - head, last - head];
  if (rows * columns > MOST_COMPARED) return places;
  const lengths = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  const isSame = (i, j) => before[head + i] === after[head + j];
  for (let i = rows - 1; i >= 0; i--)
    for (let j = columns - 1; j >= 0; j--)
      lengths[i][j] = isSame(i, j)
        ? lengths[i + 1][j + 1] + 1
        : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
  for (let i = 0, j = 0; i < rows && j < columns;)
    if (isSame(i, j)) places[head + i++] = head + j++;
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  return places;
}
