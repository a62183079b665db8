// A whole receipt as overlapping windows: a port of glimt/receipt/vqa/windows.py.

import { straightening, vqaPreprocessing, windows } from "../constants.js";
import { BILINEAR, Gray, roundHalfEven } from "../gray.js";
import { onPaper, toGray } from "../images.js";
import { levelling, turning } from "../layout/straightening.js";
import { extremes, inverse, movedBox, product, translation, warped } from "../layout/warping.js";

const { WIDTH, HEIGHT } = vqaPreprocessing;
const { STRAY, STROKE } = windows;

/** The windows from top to bottom, for each way up. There are none if the model can take it whole. */
export function* cutWindows(image) {
  if (image.width >= windows.WINDOW_SHAPED * image.height) return yield [];
  let gray = atMost(toGray(onPaper(image)), windows.LARGEST);
  let ink = findInk(gray);
  const [left, right] = extent(sums(ink, 0), STRAY);
  const isCompact =
    ink.width >= windows.COMPACT * ink.height && right - left >= windows.LEAST_FILLED * ink.width;
  const tilt = findTilt(ink);
  if (Math.abs(tilt) > straightening.LEAST_TILT) {
    const negative = (each) => each.mapped((level) => 255 - level);
    [ink, gray] = [turned(ink, tilt), negative(turned(negative(gray), tilt))];
  }
  yield isCompact ? [] : atEachZoom(gray, ink);
  for (const quarters of [1, 3, 2])
    yield atEachZoom(quartered(gray, quarters), quartered(ink, quarters));
}

function atMost(gray, area) {
  const scale = Math.min(1, Math.sqrt(area / gray.data.length));
  const side = (length) => Math.max(1, Math.trunc(length * scale));
  return gray.resized(side(gray.width), side(gray.height), BILINEAR);
}

function quantile(levels, share) {
  return new Gray(levels.length, 1, levels).ranked()(Math.floor(share * (levels.length - 1)));
}

function findInk(gray) {
  const small = atMost(gray, windows.SKETCH);
  const paper = extremes(extremes(small, STROKE, Math.max), STROKE, Math.min);
  const contrast = paper.data.map((level, at) => level - small.data[at]);
  const darkest = quantile(contrast, 1 - windows.DARKEST);
  const level = quantile(
    paper.data.filter((_, at) => contrast[at] >= darkest),
    0.5,
  );
  const around = extremes(paper, 2 * STROKE, Math.min).data;
  const isInk = (at) =>
    contrast[at] > windows.FAINTEST * darkest && around[at] > windows.DIMMEST * level;
  return new Gray(
    small.width,
    small.height,
    contrast.map((_, at) => 255 * isInk(at)),
  );
}

function findTilt(ink) {
  const turn = levelling(ink);
  const degrees = turn ? (Math.atan2(turn[1], turn[0]) * 180) / Math.PI : 0;
  return ((degrees + 405) % 90) - 45;
}

function turned(gray, degrees) {
  const turn = turning(degrees);
  const box = movedBox(turn, { left: 0, top: 0, right: gray.width, bottom: gray.height });
  const back = inverse(product(translation(-box.left, -box.top), turn));
  return warped(
    gray,
    back,
    roundHalfEven(box.right - box.left),
    roundHalfEven(box.bottom - box.top),
  );
}

/** Anticlockwise. */
function quartered(gray, quarters) {
  if (!quarters) return gray;
  const once = Gray.from(gray.height, gray.width, (x, y) => gray.at(gray.width - 1 - y, x));
  return quartered(once, quarters - 1);
}

/** Of each column for axis 0, and of each row for 1. */
function sums({ width, height, data }, axis) {
  const totals = new Float64Array(axis ? height : width);
  data.forEach((level, at) => (totals[axis ? Math.floor(at / width) : at % width] += level));
  return totals;
}

function extent(totals, stray) {
  for (let at = 1; at < totals.length; at++) totals[at] += totals[at - 1];
  const whole = totals.at(-1);
  return [
    totals.filter((total) => total <= stray * whole).length,
    totals.filter((total) => total < (1 - stray) * whole).length + 1,
  ];
}

function atEachZoom(gray, ink) {
  if (!ink.bounds()) return [];
  const [left, right] = extent(sums(ink, 0), STRAY);
  const print = ink.cropped({ left, top: 0, right, bottom: ink.height });
  const [top, bottom] = extent(sums(print, 1), STRAY / 10);
  const zoomed = (fill) => slid(gray, { left, top, right, bottom }, gray.height / ink.height, fill);
  const widest = zoomed(windows.FILLS[0]);
  if (widest.length === 1) return widest;
  const zooms = [widest, ...windows.FILLS.slice(1).map(zoomed)];
  const placed = zooms.flatMap((own) => own.map((window, at) => [at / own.length, window]));
  return placed.sort(([one], [other]) => one - other).map(([, window]) => window);
}

/** The box is the print's in the sketch, and `gray` is `scale` times as large as that. */
function slid(gray, { left, top, right, bottom }, scale, fill) {
  const half = Math.max((right - left) / fill, (bottom - top) / windows.LONGEST) / 2;
  const [middle, margin] = [(left + right) / 2, half * windows.MARGIN];
  const within = (side, most) => Math.min(most, Math.max(0, Math.trunc(scale * side)));
  const crop = gray.cropped({
    left: within(middle - half, gray.width),
    right: within(middle + half + 1, gray.width),
    top: within(top - margin, gray.height),
    bottom: within(bottom + margin + 1, gray.height),
  });
  const natural = Math.max(1, Math.floor((crop.height * WIDTH) / crop.width));
  const length = Math.min(natural, windows.LONGEST * WIDTH);
  const strip = crop.resized(WIDTH, length, BILINEAR);
  const [spare, paper] = [Math.max(0, length - HEIGHT), strip.ranked()(-1)];
  const steps = Math.ceil((spare * windows.LOOKS) / HEIGHT);
  return Array.from({ length: steps + 1 }, (_, step) => {
    const start = Math.floor((spare * step) / Math.max(steps, 1));
    return strip.cropped({ left: 0, top: start, right: WIDTH, bottom: start + HEIGHT }, paper);
  });
}
