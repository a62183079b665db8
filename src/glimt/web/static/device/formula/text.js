// From generated tokens to a row: a port of glimt/formula/text.py, less the compile, which needs Typst.

import { text as constants } from "../constants.js";
import { confidenceOf } from "../decoding.js";

const { DOUBTFUL_TOKEN, LONGEST_LOOP, LOOP_ROUNDS, LOOP_TOKENS, RESERVED } = constants;
const { NUMBER, NUMBER_MARKUP, NUMBER_SIGNS } = constants;

/** Each token's text. A character that is cut in two goes with the token that ends it. */
export function spell({ tokens, complete }, pieces) {
  if (complete && tokens.some((token) => token < RESERVED))
    throw new Error("The model wrote a reserved token.");
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  try {
    const texts = tokens.map((token) =>
      decoder.decode(Uint8Array.from(token < RESERVED ? [] : pieces[token]), { stream: true }),
    );
    if (complete) decoder.decode();
    return texts;
  } catch {
    throw new Error("The model wrote invalid UTF-8.");
  }
}

/** `compiles` is null for "not tried". */
export function toFormula(generation, texts) {
  const { probabilities, complete } = generation;
  const characters = [];
  const doubts = [];
  texts.forEach((piece, index) => {
    const start = characters.length + piece.startsWith(" ");
    characters.push(...piece);
    if (probabilities[index] < DOUBTFUL_TOKEN && piece.trim())
      doubts.push([start, characters.length, probabilities[index]]);
  });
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

/** What stands between the brackets of an equation number, as plain text. */
export function toNumber(typst) {
  let plain = typst.replace(new RegExp(NUMBER_MARKUP, "g"), (_, letters) => letters ?? "");
  for (const [name, sign] of Object.entries(NUMBER_SIGNS)) plain = plain.replaceAll(name, sign);
  return plain.match(new RegExp(NUMBER))?.[1] ?? null;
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
