// Any capture of a formula becomes one dark ink on even, unframed paper: a port of glimt/formula/cleaning.py.

import { cleaning } from "../constants.js";
import { BILINEAR, Gray } from "../gray.js";
import { flattened, onPaper, reduced } from "../images.js";
import { evenlyInked } from "./colours.js";
import { luminance, paperLevel, rim, widened } from "./preprocessing.js";

const { BLACK, EVEN_PAPER, FOREGROUND_DELTA, FRAME_FILL, MAX_AREA, WHITE } = cleaning;

export function clean(image) {
  image = isWhiteAndColoured(image) ? flattened(image, 0) : onPaper(image);
  const factor = Math.ceil(Math.sqrt((image.width * image.height) / MAX_AREA));
  if (factor > 1) image = reduced(image, Math.min(factor, image.width, image.height));
  let [gray, ...chroma] = withoutEdgeLines(withoutFrames(planesOf(image)));
  let paper = paperLevel(gray);
  const commonest = median(gray);
  if (Math.abs(paper - commonest) > 64) {
    // A tight crop, with ink along its edges.
    const box = { left: -1, top: -1, right: gray.width + 1, bottom: gray.height + 1 };
    [gray, ...chroma] = [gray, ...chroma].map((plane) => plane.cropped(box, median(plane)));
    paper = commonest;
  }
  const ranked = gray.ranked();
  const isLightInk = ranked(-1) - paper > paper - ranked(0);
  return evenlyInked(evenlyLit(isLightInk ? gray.mapped((level) => 255 - level) : gray), chroma);
}

/** Whether nothing stands out from the paper's own noise. */
export function isBlank(gray) {
  const ranked = gray.ranked();
  const [low, middle, high] = [0.25, 0.5, 0.75].map((part) =>
    ranked(Math.ceil(part * gray.data.length) - 1),
  );
  const contrast = Math.max(ranked(-1) - middle, middle - ranked(0));
  return contrast < FOREGROUND_DELTA || contrast < Math.min(60, 5 * (high - low));
}

/** Whether it is a cutout for a dark page. Its red or blue terms would pass for dark ink. */
function isWhiteAndColoured({ width, height, data }) {
  let [opaque, white, black] = [0, 0, 0];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] < 128) continue;
    opaque++;
    if (Math.min(data[at], data[at + 1], data[at + 2]) >= WHITE) white++;
    if (Math.max(data[at], data[at + 1], data[at + 2]) <= BLACK) black++;
  }
  return 2 * opaque < width * height && 4 * white > opaque && opaque >= 500 * black;
}

/** Luminance, and then two planes of chroma unless the picture is gray. */
function planesOf(image) {
  const { width, height, data } = image;
  const gray = luminance(image);
  const isGray = (_, index) =>
    data[4 * index] === data[4 * index + 1] && data[4 * index] === data[4 * index + 2];
  if (gray.data.every(isGray)) return [gray];
  const chroma = (channel) =>
    Gray.from(
      width,
      height,
      (x, y) => (data[4 * (y * width + x) + channel] - gray.at(x, y) + 256) >> 1,
    );
  return [gray, chroma(0), chroma(2)];
}

function median(gray) {
  return gray.ranked()(Math.ceil(gray.data.length / 2) - 1);
}

/** The share of a list of 0 and 1 that is 1. */
function share(flags) {
  return flags.reduce((sum, flag) => sum + flag, 0) / flags.length;
}

function differing(gray, paper, least) {
  return gray.mapped((level) => Math.abs(level - paper) > least);
}

/** Step into boxes and panels. An empty one may be a glyph, unless it is large and wide. */
function withoutFrames(planes) {
  let [best, radius] = [planes, 0];
  for (let depth = 0; depth < 6; depth++) {
    const [gray] = planes;
    const differs = differing(gray, paperLevel(gray), FOREGROUND_DELTA >> 1);
    const box = differs.bounds();
    const corner = box && cornerOfBox(differs.cropped(box));
    if (corner === null) break;
    // Where the rim is ink that does not go all round, this is a tight crop, as of |x|.
    const isEnclosed =
      Math.min(box.left, box.top, gray.width - box.right, gray.height - box.bottom) > 0;
    if (!isEnclosed && !radius && share(differs.data) >= 0.5) break;
    planes = planes.map((plane) => plane.cropped(widened(box, -1)));
    radius = Math.max(radius, corner);
    const inside = planes.map((plane) => withoutCorners(plane, radius));
    const [{ width, height }] = inside;
    if (!inside.every(isBlank) || (48 <= 2 * height && 2 * height <= width)) best = inside;
  }
  return best;
}

/** How far its corners are rounded, if the shape's outline is a rectangle; else null. */
export function cornerOfBox(shape) {
  const { width, height } = shape;
  if (Math.min(width, height) < 12) return null;
  const rows = (y) => Array.from({ length: width }, (_, x) => shape.at(x, y) | shape.at(x, y + 1));
  const columns = (x) =>
    Array.from({ length: height }, (_, y) => shape.at(x, y) | shape.at(x + 1, y));
  const sides = [rows(0), rows(height - 2), columns(0), columns(width - 2)];
  const corner = Math.max(
    ...sides.flatMap((side) => [side.indexOf(1), side.length - 1 - side.lastIndexOf(1)]),
  );
  const isDrawn = (side) => share(side.slice(corner, side.length - corner)) >= FRAME_FILL;
  return corner <= Math.min(width, height) >> 3 && sides.every(isDrawn) ? corner : null;
}

/** Paper over what a rounded frame leaves behind. */
function withoutCorners(gray, radius) {
  if (!radius) return gray;
  const { width, height } = gray;
  const paper = paperLevel(gray);
  return Gray.from(width, height, (x, y) =>
    Math.min(x, width - 1 - x) + Math.min(y, height - 1 - y) <= 2 * radius + 2
      ? paper
      : gray.at(x, y),
  );
}

/** Cut off a window's or table's edge: a line along a whole side, well apart from the ink. */
function withoutEdgeLines(planes) {
  const [gray] = planes;
  const { width, height } = gray;
  const differs = differing(gray, median(gray), FOREGROUND_DELTA);
  const within = differs.mapped((flag) => !flag).bounds();
  const ink = within && differs.cropped(within).bounds();
  if (!ink) return planes;
  const gap = Math.max(8, Math.floor(Math.min(ink.bottom - ink.top, ink.right - ink.left) / 3));
  const box = {
    left: ink.left >= gap ? within.left : 0,
    top: ink.top >= gap ? within.top : 0,
    right: within.right - within.left - ink.right >= gap ? within.right : width,
    bottom: within.bottom - within.top - ink.bottom >= gap ? within.bottom : height,
  };
  return planes.map((plane) => plane.cropped(box));
}

/** Take out the paper's own level, block by block, where it varies as it does in a photo. */
function evenlyLit(gray) {
  const { width, height } = gray;
  const border = rim(gray);
  const [low, high] = [1, 4].map((fifths) => border[Math.floor((border.length * fifths) / 5)]);
  const side = Math.max(16, Math.min(width, height) >> 2);
  const [columns, rows] = [Math.floor(width / side), Math.floor(height / side)];
  if (high - low < FOREGROUND_DELTA >> 1 || !(rows * columns)) return gray;
  const levels = Gray.from(columns, rows, (x, y) => {
    const block = gray.cropped({
      left: x * side,
      top: y * side,
      right: (x + 1) * side,
      bottom: (y + 1) * side,
    });
    return block.ranked()(Math.floor((side * side * 3) / 4));
  });
  const paper = levels.resized(width, height, BILINEAR);
  return Gray.from(width, height, (x, y) =>
    Math.min(Math.max(gray.at(x, y) - paper.at(x, y) + EVEN_PAPER, 0), 255),
  );
}
