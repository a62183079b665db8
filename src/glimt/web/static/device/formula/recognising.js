// Reads the ink of one formula: a port of glimt/formula/recognising.py, less the words that need OCR.

import { recognising, words } from "../constants.js";
import { greedy } from "../decoding.js";
import { toFloats } from "../images.js";
import { start } from "./graphs.js";
import { pad, scaleGlyphs } from "./preprocessing.js";
import { restyled } from "./style.js";
import { isLooping, spell, toFormula } from "./text.js";

const { BLANK, MAX_TOKENS, MOST_KEYPOINTS, PLAUSIBLE, SURE, TOO_LARGE } = recognising;
const { AGREED, GIBBERISH, HALTING, HOPELESS, RIDDLED, UNREAD, UNREAD_INK, ZOOMS } = recognising;
const { PLACEHOLDER } = words;
const NO_OCR = `This site can't read Chinese, Japanese or Korean: type each ${PLACEHOLDER}, or use glimt formula.`;

/** The text with the most probability over the zooms; only one if its confidence is below `least`. */
export async function recognise(files, glyphHeight, ink, em, least = 0) {
  const readings = [];
  const errors = [];
  const votes = new Map();
  for (const zoom of ZOOMS) {
    const scaled = scaleGlyphs(ink, zoom * glyphHeight, em);
    if (!scaled) throw new Error(BLANK);
    const decoding = await start(files, toFloats(pad(scaled), { centred: false }));
    if (decoding.keypoints >= MOST_KEYPOINTS) throw new Error(TOO_LARGE);
    const floor = HOPELESS * Math.max(least, ...votes.values());
    const lowest = (count) => Math.max(floor, GIBBERISH * HALTING ** count);
    const generation = await greedy(decoding.step, MAX_TOKENS, isLooping, lowest);
    try {
      readings.push(checked(generation, spell(generation, files.tokens), decoding));
    } catch (error) {
      errors.push(error);
      continue;
    }
    const { typst, confidence } = readings.at(-1);
    votes.set(typst, (votes.get(typst) ?? 0) + confidence);
    if (isSettled(readings) || readings[0].confidence < least) break;
  }
  if (!readings.length) throw errors[0];
  const [best, ...others] = readings.sort(
    (one, other) =>
      votes.get(other.typst) - votes.get(one.typst) ||
      other.confidence - one.confidence ||
      other.complete - one.complete,
  );
  const plausible = others.filter((one) => one.confidence > PLAUSIBLE && one.typst !== best.typst);
  return {
    ...best,
    confidence: votes.get(best.typst) / (readings.length + errors.length),
    alternatives: [...new Set(plausible.map(({ typst }) => typst))],
  };
}

/** Whether another zoom could hardly change the outcome, for the better or the worse. */
function isSettled(readings) {
  const [last, earlier] = [readings.at(-1), readings.slice(0, -1)];
  if (last.confidence >= SURE) return true;
  if (!earlier.length) return last.doubts.length >= RIDDLED;
  const isConfirmed = earlier.some(
    (one) => one.typst === last.typst && one.confidence + last.confidence > AGREED,
  );
  return isConfirmed || readings.every(isIllegible);
}

/** One that only fails to compile may be a bracket away from being right. */
function isIllegible({ compiles, complete, confidence }) {
  return compiles === false ? !complete : confidence < PLAUSIBLE;
}

/** A glyph that no token pointed at makes the nearest token less probable. */
function checked(generation, texts, decoding) {
  const shown = [...texts.keys()].filter((at) => texts[at].trim());
  const unread = shown.length ? decoding.unread() : [];
  for (const [x, y, needed] of unread) {
    const distance = (at) => Math.hypot(decoding.places[at][0] - x, decoding.places[at][1] - y);
    const nearest = shown.reduce((best, at) => (distance(at) < distance(best) ? at : best));
    generation.probabilities[nearest] *= 1 - needed;
  }
  const reading = toFormula(generation, texts);
  if (reading.compiles === false) return reading;
  if (unread.some(([, , needed]) => needed > UNREAD)) reading.warnings.push(UNREAD_INK);
  if (reading.typst.includes(PLACEHOLDER)) reading.warnings.push(NO_OCR);
  return restyled(reading);
}
