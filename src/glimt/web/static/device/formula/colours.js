// Ink of any colour becomes equally dark, and a highlight behind it becomes paper: a port of
// glimt/formula/colours.py, which gives the reasons. A mask is a Gray of 0 and 1.

import { colours } from "../constants.js";
import { Gray } from "../gray.js";
import { findShapes } from "../shapes.js";
import { paperLevel } from "./preprocessing.js";

const { BLURRED, BROAD, CLEAR, COLOUR_NOISE, FAINTEST, FILL_CONTRAST } = colours;
const { FOREGROUND_DELTA, PALE_PERCENT, SMALLEST_FILL } = colours;
const { abs, floor, max, min, sqrt } = Math;

/** `gray` is dark on light, and is given back as it is if it has one ink and one paper. */
export function evenlyInked(gray, chroma) {
  const paper = paperLevel(gray);
  const isPaper = gray.mapped((level) => abs(level - paper) < FOREGROUND_DELTA);
  const lighter = gray.mapped((level) => max(level - paper, 0) >> 1);
  const ink = {
    depth: gray.mapped((level) => max(paper - level, 0)),
    tint: tintOf(chroma, isPaper, lighter),
  };
  if (!chroma.length && isAllDarkStrokes(ink)) return gray;
  let found = inkShapes(maskOf(ink, FOREGROUND_DELTA), ink);
  const hasFills = removeFills(ink, found, [gray, ...chroma], paper);
  if (hasFills) found = inkShapes(maskOf(ink, FOREGROUND_DELTA), ink);
  const even = count(gray.mapped((level) => level === paper));
  const hasPale = darkenPaleShapes(ink, found, 5 * even >= 2 * count(inverted(found.mask)));
  return hasPale || hasFills ? ink.depth.mapped((level) => 255 - level) : gray;
}

function isAllDarkStrokes(ink) {
  const mask = maskOf(ink, FOREGROUND_DELTA);
  const rest = awayFromDark(mask, ink, (ink.depth.ranked()(-1) >> 1) + 1);
  return count(rest) < 3 && !count(shrunk(mask, 3));
}

function inkShapes(mask, ink) {
  const { labels, shapes } = findShapes(mask);
  for (const shape of shapes) {
    const peakOf = ({ data }) => shape.places.reduce((peak, at) => max(peak, data[at]), 0);
    const [depth, tint] = [peakOf(ink.depth), peakOf(ink.tint)];
    shape.side = min(shape.width, shape.height);
    shape.isColoured = tint >= CLEAR;
    shape.isUnseen = shape.isColoured && depth < CLEAR && 2 * depth < tint;
    shape.peak = shape.isUnseen ? tint : depth;
    [shape.tint, shape.distance] = [tint, max(depth, tint)];
    shape.box = {
      left: max(shape.left - 1, 0),
      top: max(shape.top - 1, 0),
      right: min(shape.right + 1, mask.width),
      bottom: min(shape.bottom + 1, mask.height),
    };
  }
  /** Where in a box the pixels have this label. */
  const labelled = ({ left, top, right, bottom }, label) =>
    Gray.from(right - left, bottom - top, (x, y) => {
      return labels[(top + y) * mask.width + left + x] === label;
    });
  return { mask, shapes, labelled };
}

function removeFills(ink, { mask, shapes, labelled }, planes, paper) {
  const cores = shrunk(mask, 2).data;
  const darkest = shapes.reduce((most, { peak }) => max(most, peak), FILL_CONTRAST);
  let hasFills = false;
  for (const shape of [...shapes].sort((one, other) => other.area - one.area)) {
    const { area, box, height, label, places, side, width } = shape;
    if (side < SMALLEST_FILL || 5 * area < 2 * width * height) continue;
    if (5 * places.reduce((sum, at) => sum + cores[at], 0) < area) continue;
    const noise = shape.isColoured ? COLOUR_NOISE : FOREGROUND_DELTA;
    const crops = planes.map((plane) => plane.cropped(box));
    const writing = writingOnFill(labelled(box, label), crops, paper, noise);
    if (!writing) continue;
    const { depth, peak, reach } = writing;
    paint(ink.depth, box, reach, (at) => scaled(depth.data[at], darkest, peak));
    paint(ink.tint, box, grown(reach, 3), () => 0);
    hasFills = true;
  }
  return hasFills;
}

function writingOnFill(shape, [gray, ...chroma], paper, leastNoise) {
  const fill = median(within(gray, shape));
  const light = gray.mapped((level) => abs(level - fill));
  const tint = tintOf(chroma, shape, new Gray(gray.width, gray.height));
  const beyond = gray.mapped((level) => max(min(fill, paper) - level, level - max(fill, paper), 0));
  const noise = max(leastNoise, largest(within(beyond, shape)) >> 3);
  let isFill = zip(shape, light, (flag, level, at) => {
    return flag && level < noise && tint.data[at] < 3 * noise;
  });
  isFill = zip(isFill, boxAround(grown(shrunk(isFill, 1), 3)), min2);
  const extent = isFill.bounds();
  if (!extent) return null;
  const [width, height] = [extent.right - extent.left, extent.bottom - extent.top];
  const solid = count(isFill);
  if (min(width, height) < SMALLEST_FILL || 10 * solid < 3 * width * height) return null;
  const [across, down] = between(isFill);
  let [inside, writing] = [zip(across, down, min2), beyond];
  if (100 * count(zip(inside, shape, min2)) < 55 * width * height) return null;
  const isSolid = 100 * solid >= (3 * width > 4 * height ? 55 : 72) * width * height;
  if (isSolid && 4 * count(inside) >= 3 * width * height) {
    [inside, writing] = [zip(across, down, max2), zip(light, tint, max2)];
  }
  inside = shrunk(inside, 1);
  if (within(writing, inside).filter((level) => level >= FILL_CONTRAST).length < 4) return null;
  let depth = zip(inside, light, (flag, level, at) => (flag ? level : beyond.data[at]));
  let peak = largest(within(light, inside));
  if (peak < FILL_CONTRAST) [depth, peak] = [only(tint, inside), largest(within(tint, inside))];
  const strokes = depth.mapped((level) => level > peak >> 2);
  const reach = zip(grown(boxAround(isFill), 1), grown(shape, 1), min2);
  return { depth: only(depth, grown(strokes, 1)), peak, reach };
}

function darkenPaleShapes(ink, found, isFlat) {
  let [least, faintest] = [FOREGROUND_DELTA, FAINTEST];
  const isSpeck = ({ area }) => area <= 2;
  const specks = Uint8Array.from(found.shapes.filter(isSpeck), (shape) => shape.distance).sort();
  const isNoisy = specks.length >= max(8, floor((found.shapes.length + 1) / 3));
  if (isNoisy) {
    least = specks[(specks.length * 3) >> 2] + 1;
    [found, faintest] = [inkShapes(maskOf(ink, least), ink), (least * 3) >> 1];
  }
  const peaks = (shapes) => Uint8Array.from(shapes, ({ peak }) => peak);
  const darkest = largest(peaks(found.shapes));
  const strong = found.shapes.filter(({ peak }) => 2 * peak > darkest);
  if (!strong.length) return false;
  const usual = strong.filter(({ peak }) => 4 * peak > 3 * darkest);
  const [full, fullTint] = [peaks(usual), Uint8Array.from(usual, ({ tint }) => tint)].map(median);
  const area = floor(strong.reduce((sum, shape) => sum + shape.area, 0) / strong.length);
  const [paleLevel, smallest] = [floor((PALE_PERCENT * full) / 100), max(8, area >> 2)];

  const hasOwnColour = ({ isUnseen, peak, tint }) =>
    isUnseen ||
    (tint >= (isNoisy ? BLURRED : CLEAR) &&
      tint * full > 2 * fullTint * peak &&
      peak >= FOREGROUND_DELTA);
  const isGlyph = (shape) => isFlat && shape.side >= BROAD && shape.area >= smallest;
  const glyphs = peaks(found.shapes.filter(isGlyph))
    .filter((peak) => peak >= faintest && peak < paleLevel)
    .sort();
  const palest = glyphs[0] ?? 0;
  if (palest > 0 && palest < 4 * FOREGROUND_DELTA && !isNoisy) {
    [least, faintest] = [FOREGROUND_DELTA >> 1, FAINTEST >> 1];
    found = inkShapes(maskOf(ink, least), ink);
  }
  const isPale = (shape) => {
    const { distance, height, isUnseen, peak, width } = shape;
    const isShort = max(width, height) <= 6 * floor(sqrt(area));
    const isLone = isFlat && isShort && (shape.area >= 2 * smallest || specks.length < 4);
    const limit = max((full >> 2) * isLone, min((largest(glyphs) * 9) >> 3, paleLevel));
    const isPaleColour =
      hasOwnColour(shape) &&
      distance >= Math.min(faintest, FAINTEST) &&
      (isUnseen || 100 * peak < 85 * full);
    return (
      ((peak >= faintest && peak <= limit) || isPaleColour) &&
      shape.area >= max(3, floor(area / 24))
    );
  };
  const hasPale = darken(ink, found, isPale, full, area, palest);

  const rest = awayFromDark(maskOf(ink, least), ink, paleLevel);
  if (count(rest) < 2 * smallest) return hasPale;
  const isPalePart = (shape) =>
    shape.peak >= max(faintest, FAINTEST) &&
    shape.area >= 2 * smallest &&
    shape.side >= BROAD &&
    ((isFlat && 3 * shape.peak < full) || hasOwnColour(shape));
  return darken(ink, inkShapes(rest, ink), isPalePart, full, area, palest) || hasPale;
}

function darken(ink, { shapes, labelled }, isChosen, full, area, palest) {
  const darker = shapes.filter(isChosen).flatMap((shape) => {
    let { box, peak } = shape;
    const own = labelled(box, shape.label);
    const plane = (shape.isUnseen ? ink.tint : ink.depth).cropped(box);
    const core = zip(own, plane, (flag, level) => flag && level >= peak >> 1);
    if (isDecoration(shape, core, full, area)) return [];
    if (shape.side < BROAD && !shape.isColoured) {
      peak = max(peak, palest, shape.side <= 2 ? (3 * peak) >> 1 : 0);
    }
    const reach = zip(grown(own, 1), zip(own, labelled(box, 0), max2), min2);
    return [{ box, reach, depth: plane.mapped((level) => scaled(level, full, peak)) }];
  });
  for (const { box, reach, depth } of darker) {
    paint(ink.depth, box, reach, (at, before) => max(before, depth.data[at]));
  }
  return darker.length > 0;
}

function isDecoration({ width, height, isUnseen, peak }, core, full, area) {
  const size = floor(sqrt(area));
  const runsOut = core.width !== width + 2 || core.height !== height + 2;
  const middle = { left: 4, top: 4, right: core.width - 4, bottom: core.height - 4 };
  return (
    (runsOut && max(width, height) > 6 * size) ||
    (min(width, height) > max(16, 3 * size) && 5 * count(core.cropped(middle)) < count(core)) ||
    ((isUnseen || 3 * peak < full) && count(shrunk(core, max(3, size >> 1))) > 0)
  );
}

const [min2, max2] = [min, max].map((pick) => (one, other) => pick(one, other));
const scaled = (level, full, peak) => min(floor((level * full) / peak), full);
const count = ({ data }) => data.reduce((sum, flag) => sum + flag, 0);
const largest = (levels) => levels.reduce(max2, 0);
const median = (levels) => levels.slice().sort()[levels.length >> 1];
const within = (plane, mask) => plane.data.filter((_, at) => mask.data[at]);
const only = (plane, mask) => zip(plane, mask, (level, flag) => level * flag);
const inverted = (mask) => mask.mapped((flag) => !flag);
const shrunk = (mask, pixels) => inverted(grown(inverted(mask), pixels));
const maskOf = (ink, least) => zip(ink.depth, ink.tint, (one, other) => max(one, other) >= least);

function zip(one, other, combine) {
  const data = one.data.map((level, at) => combine(level, other.data[at], at));
  return new Gray(one.width, one.height, data);
}

/** The largest of `start` and of each plane's distance from its median under the mask. */
function tintOf(chroma, mask, start) {
  return chroma.reduce((tint, plane) => {
    const usual = median(within(plane, mask));
    return zip(tint, plane, (most, level) => max(most, abs(level - usual)));
  }, start);
}

function awayFromDark(mask, { depth }, darkLevel) {
  const dark = depth.mapped((level) => level >= darkLevel);
  return zip(mask, grown(dark, 2), (flag, isNear) => flag && !isNear);
}

/** Sets the pixels of a box that the mask marks, from their place in the mask and their level. */
function paint(plane, { left, top }, mask, levelAt) {
  mask.data.forEach((flag, at) => {
    const place = (top + floor(at / mask.width)) * plane.width + left + (at % mask.width);
    if (flag) plane.data[place] = levelAt(at, plane.data[place]);
  });
}

/** Calls `visit` with the first place, the step and the length of each row, or of each column. */
function eachLine({ width, height }, isAcross, visit) {
  if (isAcross) for (let y = 0; y < height; y++) visit(y * width, 1, width);
  else for (let x = 0; x < width; x++) visit(x, width, height);
}

function grown(mask, pixels) {
  return [true, false].reduce((from, isAcross) => {
    const to = new Gray(mask.width, mask.height);
    eachLine(mask, isAcross, (start, step, length) => {
      for (let at = 0, next = 0; at < length; at++) {
        if (!from.data[start + at * step]) continue;
        const end = min(at + pixels + 1, length);
        for (next = max(next, at - pixels); next < end; next++) to.data[start + next * step] = 1;
      }
    });
    return to;
  }, mask);
}

function boxAround(mask) {
  const { left = 0, top = 0, right = 0, bottom = 0 } = mask.bounds() ?? {};
  const isInBox = (x, y) => x >= left && x < right && y >= top && y < bottom;
  return Gray.from(mask.width, mask.height, isInBox);
}

/** The pixels with some of the mask to their left and right, and those above and below. */
function between(mask) {
  return [true, false].map((isAcross) => {
    const spans = new Gray(mask.width, mask.height);
    eachLine(mask, isAcross, (start, step, length) => {
      let [first, last] = [0, length - 1];
      while (first <= last && !mask.data[start + first * step]) first++;
      while (first <= last && !mask.data[start + last * step]) last--;
      for (let at = first; at <= last; at++) spans.data[start + at * step] = 1;
    });
    return spans;
  });
}
