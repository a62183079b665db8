// From a picture to a network's input: a port of glimt/formula/preprocessing.py.

import { preprocessing } from "../constants.js";
import { BICUBIC, Gray } from "../gray.js";

const { BORDER, FOREGROUND_DELTA, INK_THRESHOLD, MAX_AREA, MAX_HEIGHT, MAX_WIDTH, SIDE } =
  preprocessing;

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

/** Crop to the ink and resize so that the typical glyph has this height. Null if blank. */
export function scaleGlyphs(ink, glyphHeight) {
  const solid = ink.mapped((level) => level >= INK_THRESHOLD);
  const box = solid.bounds();
  if (!box) return null;
  const size = typicalHeight(solid.cropped(box)) ?? glyphHeight;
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

/** Python's round. */
function roundHalfEven(value) {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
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

/** A mask's connected shapes, with diagonal neighbours joined. Labels count from 1. */
export function findShapes({ width, height, data }) {
  const labels = new Int32Array(data.length);
  const shapes = [];
  for (let seed = data.indexOf(1); seed >= 0; seed = data.indexOf(1, seed + 1)) {
    if (labels[seed]) continue;
    const [label, top, places] = [shapes.length + 1, Math.floor(seed / width), [seed]];
    let [left, right, bottom] = [width, 0, 0];
    labels[seed] = label;
    for (const place of places) {
      const [x, y] = [place % width, Math.floor(place / width)];
      [left, right, bottom] = [Math.min(left, x), Math.max(right, x + 1), Math.max(bottom, y + 1)];
      for (let row = Math.max(y - 1, 0); row < Math.min(y + 2, height); row++) {
        for (let column = Math.max(x - 1, 0); column < Math.min(x + 2, width); column++) {
          const next = row * width + column;
          if (!data[next] || labels[next]) continue;
          labels[next] = label;
          places.push(next);
        }
      }
    }
    const size = { width: right - left, height: bottom - top, area: places.length };
    shapes.push({ label, places, left, top, right, bottom, ...size });
  }
  return { labels, shapes };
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
