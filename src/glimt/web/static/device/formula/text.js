// From generated tokens to a row: a port of glimt/formula/text.py, less the compile, which needs Typst.

import { text as constants } from "../constants.js";
import { confidenceOf } from "../decoding.js";

const { DOUBTFUL_TOKEN, LONGEST_LOOP, LOOP_ROUNDS, LOOP_TOKENS, RESERVED } = constants;

/** `compiles` is null for "not tried". An unfinished text only loses a character that was cut in two. */
export function toFormula(generation, pieces) {
  const { tokens, probabilities, complete } = generation;
  if (complete && tokens.some((token) => token < RESERVED))
    throw new Error("The model wrote a reserved token.");
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  const characters = [];
  const doubts = [];
  try {
    tokens.forEach((token, index) => {
      const piece = decoder.decode(Uint8Array.from(token < RESERVED ? [] : pieces[token]), {
        stream: true,
      });
      const start = characters.length + piece.startsWith(" ");
      characters.push(...piece);
      if (probabilities[index] < DOUBTFUL_TOKEN && piece.trim())
        doubts.push([start, characters.length, probabilities[index]]);
    });
    if (complete) decoder.decode();
  } catch {
    throw new Error("The model wrote invalid UTF-8.");
  }
  const typst = characters.join("");
  if (!typst.trim()) throw new Error("The model found no formula in the picture.");
  const broken = (warning) => ({
    typst,
    complete,
    compiles: false,
    confidence: 0,
    doubts,
    warnings: [warning],
  });
  if (!complete)
    return broken("The reading is incomplete: crop the picture to one formula, or to a part.");
  if (hasUnclosedCall(typst)) return broken("The formula does not compile: unclosed delimiter.");
  return {
    typst,
    complete,
    compiles: null,
    confidence: confidenceOf(generation),
    doubts,
    warnings: [],
  };
}

/** The usual reason why a reading does not compile. Outside a call's own, any brackets pair up or stand alone. */
export function hasUnclosedCall(typst) {
  const math = typst.replace(/"(?:[^"\\]|\\.)*"|\\./gs, " ");
  const open = []; // for each bracket, whether it is a call's
  for (const [bracket, name] of math.matchAll(/([A-Za-z]{2})?\(|[\p{Ps}\p{Pe}]/gu)) {
    if (!/\p{Pe}/u.test(bracket)) open.push(Boolean(name));
    else if (bracket === ")" || !open.at(-1)) open.pop();
  }
  return open.includes(true);
}

/** Whether the tokens end in more repetition than a row of zeros or a matrix has. */
export function isLooping(tokens) {
  if (tokens.length < LOOP_TOKENS || tokens.length % 8) return false;
  for (let period = 1; period <= LONGEST_LOOP; period++) {
    const span = Math.max(LOOP_TOKENS, period * LOOP_ROUNDS) * (period > 6 ? 2 : 1);
    const end = tokens.slice(-span);
    if (span <= tokens.length && end.slice(period).every((token, index) => token === end[index]))
      return true;
  }
  return false;
}
