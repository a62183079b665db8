// A layout's ink as connected pieces: a port of glimt/layout/pieces.py.

import { pieces as constants } from "../constants.js";
import { Gray, roundHalfEven } from "../gray.js";
import { findShapes } from "../shapes.js";
import { Kind, wideInk } from "./reader.js";

const { DARKEST_SHADOW, SOLID, WIDEST_STROKE, WIDEST_SYMBOL } = constants;

/** The ink without shadows, each pixel's piece by its label or 0, and the pieces. */
export function findPieces(layout) {
  const { ink: given, em } = layout;
  const shadows = wideInk(given, WIDEST_STROKE * em);
  const isDark = (level) => level > DARKEST_SHADOW;
  const solids = shadows.data.some(isDark) && wideInk(given, WIDEST_SYMBOL * em);
  const ink = Gray.from(given.width, given.height, (x, y) => {
    const shadow = (isDark(shadows.at(x, y)) ? solids : shadows).at(x, y);
    const level = ((given.at(x, y) - shadow) * 255) / Math.max(255 - shadow, 128);
    return Math.min(roundHalfEven(level), 255);
  });
  const { labels, shapes } = findShapes(ink.mapped((level) => level >= SOLID));
  const pieces = shapes.map(({ places, ...shape }) => {
    const kinds = Object.keys(Kind).map(() => 0);
    let peak = 0;
    for (const place of places) {
      const here = layout.kinds(place % ink.width, Math.floor(place / ink.width));
      here.forEach((probability, kind) => (kinds[kind] += probability / places.length));
      peak = Math.max(peak, ink.data[place]);
    }
    return {
      ...shape,
      peak,
      kinds,
      math: kinds[Kind.INLINE] + kinds[Kind.DISPLAY] + kinds[Kind.HANDWRITING],
      x: (shape.left + shape.right) / 2,
      y: (shape.top + shape.bottom) / 2,
      size: Math.max(shape.width, shape.height),
    };
  });
  return { ink, labels, pieces };
}

export function area(pieces) {
  return pieces.reduce((sum, piece) => sum + piece.area, 0);
}

/** How much of these pieces' ink is of a kind. */
export function share(pieces, kind) {
  const own = pieces.reduce((sum, piece) => sum + piece.area * piece.kinds[kind], 0);
  return own / Math.max(area(pieces), 1);
}

export function bounds(pieces) {
  const side = (name, pick) => pieces.map((piece) => piece[name]).reduce((a, b) => pick(a, b));
  return {
    left: side("left", Math.min),
    top: side("top", Math.min),
    right: side("right", Math.max),
    bottom: side("bottom", Math.max),
  };
}

/** From the top down, parted wherever blank paper is higher than `gap`. */
export function rowsOf(pieces, gap) {
  const rows = [];
  let bottom = -Infinity;
  for (const piece of pieces.toSorted((a, b) => a.top - b.top || a.left - b.left)) {
    if (piece.top - bottom > gap) rows.push([]);
    rows.at(-1).push(piece);
    bottom = Math.max(bottom, piece.bottom);
  }
  return rows;
}
