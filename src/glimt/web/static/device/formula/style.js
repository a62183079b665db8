// Respells a reading as a person would type it: a port of glimt/formula/style.py.

import { style } from "../constants.js";

const { PATTERN, SPELLINGS } = style;

export function restyled(reading) {
  for (const found of [...reading.typst.matchAll(new RegExp(PATTERN, "g"))].reverse()) {
    if (!found.slice(1).some(Boolean)) continue;
    const text = found[1] ? `${found[1]}/${found[2]}` : SPELLINGS[found[0]];
    const start = [...reading.typst.slice(0, found.index)].length;
    reading = edited(reading, start, start + found[0].length, text);
  }
  return reading;
}

/** With `text` in place of these code points. A doubt in that stretch covers all of it. */
function edited(reading, start, end, text) {
  const shift = text.length - (end - start);
  const lowest = new Map();
  for (const [from, to, probability] of reading.doubts) {
    const first = from >= end ? from + shift : Math.min(from, start);
    const last = to > start ? Math.max(to, end) + shift : to;
    const key = `${first} ${last}`;
    lowest.set(key, [first, last, Math.min(probability, lowest.get(key)?.[2] ?? 1)]);
  }
  const typst = [...reading.typst].toSpliced(start, end - start, text).join("");
  return { ...reading, typst, doubts: [...lowest.values()] };
}
