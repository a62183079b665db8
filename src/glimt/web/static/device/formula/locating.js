// Which ink is the formula, and which is its number: a port of glimt/formula/locating.py.

import { locating } from "../constants.js";
import { area, bounds, rowsOf, share } from "../layout/pieces.js";
import { Kind } from "../layout/reader.js";

const { ACCENT_GAP, BESIDE, FAINT, FEW, PARAGRAPH, POSSIBLE, PUNCTUATION, RIVAL } = locating;
const { FIGURE, HANDWRITING, RECEIPT, ROW_GAP, SEVERAL, SURE_PROSE, TEXT } = locating;
const { EDGE, LIKELY, SCRAP } = locating;

const largestOf = (groups) =>
  groups.reduce((best, each) => (area(each) > area(best) ? each : best));
const fromTheLeft = (pieces) => pieces.toSorted((one, other) => one.left - other.left);
const isText = (piece) => piece.kinds[Kind.CLUTTER] < (piece.peak >= FAINT ? 0.5 : POSSIBLE);
const areWords = (pieces) => pieces.length > 1 && share(pieces, Kind.PROSE) > SURE_PROSE;
const isCut = (piece, { width, height }) =>
  !(piece.top && piece.left && piece.bottom < height && piece.right < width);

/** The fields of Python's `Located`. Throws, unless the picture has one formula. */
export function locate(pieces, em, shape) {
  const text = pieces.some(isText) ? pieces.filter(isText) : pieces;
  const refusal = otherPicture(text, 1);
  if (refusal) throw new Error(refusal);
  const suspicion = otherPicture(text, 1 / 3);
  const prose = text.filter((piece) => piece.kinds[Kind.PROSE] >= 0.5);
  const lines = rowsOf(prose, -ROW_GAP * em).filter((row) => row.length > FEW).length;
  const numbers = numbersIn(text, em);
  const numbered = new Set(numbers.flat());
  const math = text.filter((piece) => piece.math > 0.5 && !numbered.has(piece));
  const [displays, inlines] = [[], []];
  for (const row of rowsOf(math, ROW_GAP * em)) {
    const { top, bottom } = bounds(row);
    const words = prose.filter(({ y }) => top <= y && y <= bottom);
    const isInline = share(row, Kind.INLINE) > share(row, Kind.DISPLAY) && areWords(words);
    if (isInline) inlines.push({ row, words });
    else displays.push(row);
  }
  const rival = Math.max(0, ...inlines.map(({ row }) => area(row)));
  let seeds;
  if (displays.length && area(largestOf(displays)) >= RIVAL * rival)
    seeds = oneDisplay(displays, prose, shape);
  else if (inlines.length && lines < PARAGRAPH - 1) seeds = oneInline(inlines, prose);
  else if (text.length <= FEW)
    return {
      formula: text,
      withWords: [],
      withRules: [],
      withoutScraps: [],
      numbers: [],
      suspicion,
    };
  else throw new Error(TEXT);
  const others = pieces.filter((piece) => !numbered.has(piece));
  let [formula, words] = completed(seeds, others, em, shape);
  if (JSON.stringify(bounds(formula)) !== JSON.stringify(bounds(seeds)))
    [formula, words] = completed(formula, others, em, shape);
  if (lines > PARAGRAPH || (lines > 1 && share(formula, Kind.PROSE) > POSSIBLE))
    throw new Error(TEXT);
  const { top, bottom } = bounds(seeds);
  const rules = rulesBeside(formula, others, em);
  const whole = formula
    .filter(({ left, right }) => right > SCRAP * em || left)
    .filter(({ left, right }) => left < shape.width - SCRAP * em || right < shape.width);
  return {
    formula,
    withWords: words.length ? [...formula, ...words] : [],
    withRules: rules.length ? [...formula, ...rules] : [],
    withoutScraps: whole.length < formula.length ? whole : [],
    numbers: numbers.filter(([{ y }]) => top - em / 2 < y && y < bottom + em / 2),
    suspicion,
  };
}

function otherPicture(text, strictness) {
  return [
    [Kind.RECEIPT, 3 * FEW, 0.5, RECEIPT],
    [Kind.HANDWRITING, 3, 0.8, HANDWRITING],
    [Kind.FIGURE, FEW, 0.8, FIGURE],
  ].find(
    ([kind, fewest, least]) => text.length >= fewest && share(text, kind) > strictness * least,
  )?.[3];
}

function rulesBeside(formula, pieces, em) {
  const { left, top, right, bottom } = bounds(formula);
  const isBeside = (p) =>
    (left - em / 2 < p.right && p.right <= left) || (right <= p.left && p.left < right + em / 2);
  const middle = (top + bottom) / 2;
  return pieces.filter((p) => isBeside(p) && p.top < middle && middle < p.bottom && !isText(p));
}

/** Rows with no line of prose between them are one formula. */
function oneDisplay(rows, prose, shape) {
  const blocks = [rows[0]];
  rows.slice(1).forEach((row, above) => {
    const [start, end] = [bounds(rows[above]).bottom, bounds(row).top];
    const isParted = areWords(prose.filter(({ top, bottom }) => start <= top && bottom <= end));
    blocks.push([...(isParted ? [] : blocks.pop()), ...row]);
  });
  const largest = largestOf(blocks);
  const whole = blocks.filter((block) => block !== largest && !block.some((p) => isCut(p, shape)));
  if (whole.some((block) => area(block) > RIVAL * area(largest))) throw new Error(SEVERAL);
  return largest;
}

/** The formula that outweighs all others in the text; or a line's, with the words between. */
function oneInline(lines, prose) {
  const runs = [];
  for (const { row, words } of lines) {
    let end = null;
    for (const piece of fromTheLeft(row)) {
      if (end === null || areWords(words.filter(({ x }) => end <= x && x <= piece.left)))
        runs.push([]);
      runs.at(-1).push(piece);
      end = Math.max(end ?? 0, piece.right);
    }
  }
  let largest = largestOf(runs);
  const { row, words } = lines.find((line) => line.row.includes(largest[0]));
  const { left, right } = bounds(row);
  const isMostlyMath = area(row) > area(words.filter(({ x }) => left < x && x < right));
  if (isMostlyMath && area(largest) <= (1 - RIVAL / 2) * area(row)) largest = row;
  if (area(runs.flat()) > 2 * area(largest) || area(prose) > 12 * area(largest))
    throw new Error(TEXT);
  return largest;
}

/** With the doubtful ink round it; and the words left out. */
function completed(seeds, pieces, em, shape) {
  const { left, top, right, bottom } = bounds(seeds);
  const [known, formula, sides, leftOut] = [new Set(seeds), [...seeds], [[], []], []];
  for (const piece of pieces) {
    const { x, y } = piece;
    if (known.has(piece) || y <= top - em / 2 || y >= bottom + em / 2) continue;
    const isBeside = x <= left || x >= right;
    const isNear = left - BESIDE * em < x && x < right + BESIDE * em;
    if (isText(piece) && isBeside && top < y && y < bottom + ROW_GAP * em)
      sides[Number(x > left)].push(piece);
    else if (isNear && belongs(piece, seeds, em, shape, !isBeside && top < y && y < bottom))
      formula.push(piece);
  }
  const isHalfLetter = (p) => isCut(p, shape) && p.math < POSSIBLE && p.size > PUNCTUATION * em;
  for (const side of sides)
    (areWords(side) || side.every(isHalfLetter) ? leftOut : formula).push(...side);
  return [formula, leftOut];
}

function belongs(piece, seeds, em, shape, isWithin) {
  const isSliver = !piece.top || piece.bottom === shape.height;
  if (isWithin && isText(piece)) return true;
  if (piece.math > (isSliver ? 0.5 : piece.peak >= FAINT ? POSSIBLE : LIKELY)) return true;
  if (piece.peak < FAINT || piece.kinds[Kind.PROSE] > SURE_PROSE) return false;
  const isAbove = (seed) =>
    seed.left < piece.x &&
    piece.x < seed.right + ACCENT_GAP * em &&
    piece.bottom <= seed.top &&
    seed.top - piece.bottom < ACCENT_GAP * em;
  const isAccent = piece.height < PUNCTUATION * em && piece.size < em && seeds.some(isAbove);
  const isClear = EDGE * em < piece.left && piece.right < shape.width - EDGE * em;
  const isMark =
    (isClear && 0.07 * em < piece.size && piece.size < 1.5 * PUNCTUATION * em) || isWithin;
  return isAccent || (isMark && !isCut(piece, shape));
}

/** From the top down: runs of pieces that are mostly a number, and stand apart. */
function numbersIn(text, em) {
  const runs = [];
  for (const row of rowsOf(
    text.filter(({ kinds }) => kinds[Kind.NUMBER] > POSSIBLE),
    0,
  )) {
    fromTheLeft(row).forEach((piece, at) => {
      if (!at || piece.left - runs.at(-1).at(-1).right > em) runs.push([]);
      runs.at(-1).push(piece);
    });
  }
  return runs.filter(
    (run) => run.length > 2 && share(run, Kind.NUMBER) > 0.4 && !adjoinsMath(run, text, em),
  );
}

/** As a last argument does, such as (M). */
function adjoinsMath(run, text, em) {
  const [{ left, top, right, bottom }, reach] = [bounds(run), PUNCTUATION * em];
  return text
    .filter((p) => p.kinds[Kind.NUMBER] <= POSSIBLE && p.math > 0.5)
    .some(
      (p) => left - reach < p.right && p.left < right + reach && p.top < bottom && top < p.bottom,
    );
}
