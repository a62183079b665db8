// Cuts located ink out of its picture: a port of glimt/formula/isolating.py.

import { isolating } from "../constants.js";
import { Gray, roundHalfEven } from "../gray.js";
import { bounds, findPieces } from "../layout/pieces.js";
import { Kind } from "../layout/reader.js";
import { extremes, movedBox } from "../layout/warping.js";
import { cornerOfBox } from "./cleaning.js";

const { CLUTTER, LONG, MARGIN, MIXED } = isolating;

/** A layout and its pieces, less any frames round them. */
export class Sheet {
  #layout;
  #ink;
  #labels;

  constructor(layout) {
    const { ink, labels, pieces } = findPieces(layout);
    [this.#layout, this.#ink, this.#labels] = [layout, ink, labels];
    this.pieces = pieces.filter((piece) => !this.#isFrame(piece));
  }

  /** `{ink, box}`: these pieces alone, with the darkest of them at full strength. */
  cut(pieces) {
    const { em, kinds, toSource } = this.#layout;
    const [box, margin] = [bounds(pieces), roundHalfEven(MARGIN * em)];
    const window = {
      left: Math.max(box.left - margin, 0),
      top: Math.max(box.top - margin, 0),
      right: Math.min(box.right + margin, this.#ink.width),
      bottom: Math.min(box.bottom + margin, this.#ink.height),
    };
    const isWhole = new Map(pieces.map((piece) => [piece.label, !this.#isMixed(piece)]));
    const isClutter = (x, y) => kinds(x, y)[Kind.CLUTTER] > CLUTTER;
    const isKept = (label, x, y) => isWhole.has(label) && (isWhole.get(label) || !isClutter(x, y));
    const [near, nearOthers] = [isKept, (label, x, y) => label > 0 && !isKept(label, x, y)].map(
      (test) => extremes(this.#mapped(window, test), Math.max(1, roundHalfEven(em / 16)), Math.max),
    );
    const peak = pieces.reduce((most, piece) => Math.max(most, piece.peak), 0);
    const ink = this.#mapped(window, (label, x, y) => {
      const here = [x - window.left, y - window.top];
      const isShown =
        isKept(label, x, y) ||
        (!label && near.at(...here)) ||
        (!nearOthers.at(...here) && !isClutter(x, y));
      return isShown ? Math.min(Math.floor((this.#ink.at(x, y) * 255) / peak), 255) : 0;
    });
    return { ink, box: movedBox(toSource, box) };
  }

  #mapped({ left, top, right, bottom }, levelAt) {
    return Gray.from(right - left, bottom - top, (x, y) =>
      levelAt(this.#labels[(y + top) * this.#ink.width + x + left], x + left, y + top),
    );
  }

  /** A rectangle round other ink. An empty one is a symbol. */
  #isFrame(piece) {
    if (Math.min(piece.width, piece.height) < 0.9 * this.#layout.em) return false;
    if (cornerOfBox(this.#mapped(piece, (label) => label === piece.label)) === null) return false;
    return this.#mapped(piece, (label) => label > 0 && label !== piece.label).data.includes(1);
  }

  #isMixed({ left, top, right, bottom, size, kinds }) {
    const crosses = !(top && left && bottom < this.#ink.height && right < this.#ink.width);
    return crosses && size > LONG * this.#layout.em && kinds[Kind.CLUTTER] > MIXED;
  }
}
