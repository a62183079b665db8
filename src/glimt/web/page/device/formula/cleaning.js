// Any capture of a formula becomes dark ink on even, unframed paper: a port of glimt/formula/cleaning.py.

import { cleaning } from "../constants.js";
import { BILINEAR, Gray } from "../gray.js";
import { onPaper, reduced } from "../images.js";
import { luminance, paperLevel, rim, widened } from "./preprocessing.js";

const { FOREGROUND_DELTA, FRAME_FILL, MAX_AREA } = cleaning;

const range = (start, stop) => Array.from({ length: stop - start }, (_, index) => start + index);

export function clean(image) {
  image = onPaper(image);
  const factor = Math.floor(Math.sqrt((image.width * image.height) / MAX_AREA));
  if (factor > 1) image = reduced(image, Math.min(factor, image.width, image.height));
  const gray = withoutEdgeLines(withoutFrames(luminance(image)));
  const [paper, ranked] = [paperLevel(gray), gray.ranked()];
  const isLightInk = ranked(-1) - paper > paper - ranked(0);
  return evenlyLit(isLightInk ? gray.mapped((level) => 255 - level) : gray);
}

/** Whether nothing stands out from the paper's own noise. */
export function isBlank(gray) {
  const ranked = gray.ranked();
  const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => ranked(Math.ceil(share * gray.data.length) - 1));
  const contrast = Math.max(ranked(-1) - middle, middle - ranked(0));
  return contrast < FOREGROUND_DELTA || contrast < Math.min(60, 5 * (high - low));
}

function differing(gray, paper, least) {
  return gray.mapped((level) => Math.abs(level - paper) > least);
}

/** Step into boxes and panels for as long as something is left inside. */
function withoutFrames(gray) {
  let [best, corner] = [gray, 0];
  for (let depth = 0; depth < 6; depth++) {
    const differs = differing(gray, paperLevel(gray), FOREGROUND_DELTA >> 1);
    const box = differs.bounds();
    if (!box) break;
    const inside = differs.cropped(box);
    const { width, height } = inside;
    if (Math.min(width, height) < 12) break;
    const inRows = (y) => (x) => inside.at(x, y) || inside.at(x, y + 1);
    const inColumns = (x) => (y) => inside.at(x, y) || inside.at(x + 1, y);
    const isDrawn = (length, hasInk) => {
      const middle = range(length >> 2, length - (length >> 2));
      return middle.filter(hasInk).length / middle.length >= FRAME_FILL;
    };
    const isFrame =
      [0, height - 2].every((y) => isDrawn(width, inRows(y))) &&
      [0, width - 2].every((x) => isDrawn(height, inColumns(x)));
    if (!isFrame) break;
    corner = Math.max(corner, range(0, width).findIndex(inRows(0)));
    gray = gray.cropped(widened(box, -1));
    const cut = withoutCorners(gray, corner);
    if (!isBlank(cut)) best = cut;
  }
  return best;
}

/** Paper over what a rounded frame leaves behind. */
function withoutCorners(gray, radius) {
  if (!radius) return gray;
  const { width, height } = gray;
  const paper = paperLevel(gray);
  return Gray.from(width, height, (x, y) =>
    Math.min(x, width - 1 - x) + Math.min(y, height - 1 - y) <= radius + 2 ? paper : gray.at(x, y),
  );
}

/** Cut off a window's or table's edge: a line along a whole side, well apart from the ink. */
function withoutEdgeLines(gray) {
  const { width, height } = gray;
  const sample = Gray.from(Math.ceil(width / 3), Math.ceil(height / 3), (x, y) => gray.at(3 * x, 3 * y));
  const [ranked, count] = [sample.ranked(), sample.data.length];
  const differs = differing(gray, (ranked((count - 1) >> 1) + ranked(count >> 1)) >> 1, FOREGROUND_DELTA);
  const within = differs.mapped((flag) => !flag).bounds();
  const ink = within && differs.cropped(within).bounds();
  if (!ink) return gray;
  const gap = Math.max(4, Math.min(ink.bottom - ink.top, ink.right - ink.left) >> 2);
  return gray.cropped({
    left: ink.left >= gap ? within.left : 0,
    top: ink.top >= gap ? within.top : 0,
    right: within.right - within.left - ink.right >= gap ? within.right : width,
    bottom: within.bottom - within.top - ink.bottom >= gap ? within.bottom : height,
  });
}

/** Divide by the paper's own level, block by block, where it varies as it does in a photo. */
function evenlyLit(gray) {
  const { width, height } = gray;
  const border = rim(gray);
  const [low, high] = [1, 4].map((fifths) => border[Math.floor((border.length * fifths) / 5)]);
  const side = Math.max(16, Math.min(width, height) >> 2);
  const [columns, rows] = [Math.floor(width / side), Math.floor(height / side)];
  if (high - low < FOREGROUND_DELTA >> 1 || !(rows * columns)) return gray;
  const levels = Gray.from(columns, rows, (x, y) => {
    const block = gray.cropped({ left: x * side, top: y * side, right: (x + 1) * side, bottom: (y + 1) * side });
    return block.ranked()(Math.floor((side * side * 3) / 4));
  });
  const paper = levels.resized(width, height, BILINEAR);
  return Gray.from(width, height, (x, y) => Math.min(Math.floor((gray.at(x, y) * 255) / Math.max(paper.at(x, y), 1)), 255));
}
