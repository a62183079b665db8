// From a picture to a network's input: a port of glimt/formula/preprocessing.py.

import { preprocessing } from "../constants.js";
import { BICUBIC, Gray, roundHalfEven } from "../gray.js";
import { findShapes } from "../shapes.js";

const { BORDER, FOREGROUND_DELTA, INK_THRESHOLD, MAX_AREA, MAX_HEIGHT, MAX_WIDTH } = preprocessing;
const { SIDE, TYPICAL_HEIGHT } = preprocessing;

/** Of a picture without transparency, by TypLens's weights. */
export function luminance({ width, height, data }) {
  return Gray.from(width, height, (x, y) => {
    const at = 4 * (y * width + x);
    return (77 * data[at] + 150 * data[at + 1] + 29 * data[at + 2] + 128) >> 8;
  });
}

/** The perimeter's pixels, each once, sorted. */
export function rim(gray) {
  const { width, height } = gray;
  const levels = [];
  for (let y = 0; y < height; y++) {
    const step = y === 0 || y === height - 1 ? 1 : Math.max(width - 1, 1);
    for (let x = 0; x < width; x += step) levels.push(gray.at(x, y));
  }
  return Uint8Array.from(levels).sort();
}

/** The lower median of the perimeter. */
export function paperLevel(gray) {
  const border = rim(gray);
  return border[(border.length - 1) >> 1];
}

export function widened({ left, top, right, bottom }, margin) {
  return { left: left - margin, top: top - margin, right: right + margin, bottom: bottom + margin };
}

/** TypLens's input: dark on light, cropped to the ink with a margin, and squeezed into a square. */
export function contentBox(gray) {
  let paper = paperLevel(gray);
  if (paper < 128) [gray, paper] = [gray.mapped((level) => 255 - level), 255 - paper];
  const box = gray.mapped((level) => level <= paper - FOREGROUND_DELTA).bounds();
  if (box) {
    const margin = Math.max(1, Math.floor((2 * (box.bottom - box.top) + 50) / 100));
    gray = gray.cropped(widened(box, margin), paper);
  }
  return gray.resized(SIDE, SIDE, BICUBIC);
}

/** Dark ink on light paper to ink alone: paper is 0 and the darkest pixel 255. */
export function toInk(gray) {
  const paper = paperLevel(gray);
  const depth = Math.max(paper - gray.ranked()(0), FOREGROUND_DELTA);
  return gray.mapped((level) =>
    Math.min(Math.max(Math.floor(((paper - level) * 255) / depth), 0), 255),
  );
}

/** Crop to the ink and resize type of size `em` so that its typical glyph has this height. Null if blank. */
export function scaleGlyphs(ink, glyphHeight, em) {
  const solid = ink.mapped((level) => level >= INK_THRESHOLD);
  const box = solid.bounds();
  if (!box) return null;
  const size = TYPICAL_HEIGHT * em;
  const crop = ink.cropped({
    left: Math.max(box.left - 1, 0),
    top: Math.max(box.top - 1, 0),
    right: Math.min(box.right + 1, ink.width),
    bottom: Math.min(box.bottom + 1, ink.height),
  });
  const { width, height } = crop;
  const scale = Math.min(
    glyphHeight / size,
    MAX_HEIGHT / height,
    MAX_WIDTH / width,
    Math.sqrt(MAX_AREA / (width * height)),
  );
  const scaled = (length) => Math.max(1, roundHalfEven(length * scale));
  return crop.resized(scaled(width), scaled(height), BICUBIC);
}

/** The size of the type in pixels, roughly. */
export function guessEm(ink) {
  return (typicalHeight(ink.mapped((level) => level >= INK_THRESHOLD)) ?? 12) / TYPICAL_HEIGHT;
}

/** A weighted quantile of the heights of connected shapes, leaving out dots and rules. */
function typicalHeight(solid) {
  const { shapes } = findShapes(solid);
  const glyphs = shapes.filter(({ width, height }) => height >= 3 && width <= 6 * height);
  glyphs.sort((one, other) => one.height - other.height);
  let sum = 0;
  const weights = glyphs.map(({ area }) => (sum += Math.sqrt(area)));
  return glyphs[weights.findIndex((weight) => weight >= 0.45 * sum)]?.height;
}

/** Paper above and to the left, and at least as much more up to a multiple of 16. */
export function pad(ink) {
  const end = (length) => 16 * Math.ceil((length + 2 * BORDER) / 16) - BORDER;
  return ink.cropped({
    left: -BORDER,
    top: -BORDER,
    right: end(ink.width),
    bottom: end(ink.height),
  });
}
