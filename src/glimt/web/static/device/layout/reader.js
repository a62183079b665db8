// Views of a picture's ink, with the kind of each pixel: a port of glimt/layout/reader.py and network.py.

import { layout as constants, layoutNetwork } from "../constants.js";
import { BILINEAR, Gray, roundHalfEven } from "../gray.js";
import { flattenings, levelling, turning } from "./straightening.js";
import { extremes, inverse, movedBox, product, scaling, translation, warped } from "./warping.js";

const { LARGEST_EM, MOST_AREA, ROUNDS, SIZE_TOLERANCE, STRIP, WIDEST_SYMBOL } = constants;
const { EM, KINDS, PADDING, PAPER, STRIDE } = layoutNetwork;

export const Kind = Object.fromEntries(KINDS.map((name, index) => [name, index]));

export class LayoutReader {
  #run;

  /** `run` takes the network's input as a Gray, and promises its `{kinds, sizes}` as flat arrays. */
  constructor(run) {
    this.#run = run;
  }

  /** The likeliest first. Each is `{ink, em, toSource, kinds(x, y)}`. */
  async *views(ink, em) {
    const given = await this.#look(ink, em, scaling(1, 1));
    const matrix = levelling(given.text);
    const level = matrix ? await this.#lookThrough(given, matrix) : given;
    yield level;
    if (matrix) yield given;
    const turns = level.text.width > STRIP * level.text.height ? [180] : [180, 90, 270];
    for (const other of [...flattenings(level.text), ...turns.map(turning)])
      yield this.#lookThrough(level, other);
  }

  async #look(ink, em, toSource) {
    let small, text, cellAt, kinds;
    for (let round = 0; round < ROUNDS; round++) {
      small = resized(ink, Math.min(EM / em, Math.sqrt(MOST_AREA / ink.data.length)));
      const [right, bottom] = [small.width, small.height].map(
        (n) => PADDING * Math.ceil(n / PADDING),
      );
      const input = small.mapped((level) => PAPER + Math.floor((level * (255 - PAPER)) / 255));
      const cells = await this.#run(input.cropped({ left: 0, top: 0, right, bottom }));
      cellAt = (x, y) => Math.floor(y / STRIDE) * (right / STRIDE) + Math.floor(x / STRIDE);
      ({ kinds } = cells);
      const wide = wideInk(small, WIDEST_SYMBOL * EM);
      let [sum, weight] = [0, 0];
      text = Gray.from(small.width, small.height, (x, y) => {
        const at = cellAt(x, y) * KINDS.length;
        if (kinds[at + Kind.CLUTTER] + kinds[at + Kind.FIGURE] >= 0.5) return 0;
        const level = small.at(x, y) - wide.at(x, y);
        [sum, weight] = [sum + level * cells.sizes[cellAt(x, y)], weight + level];
        return level;
      });
      if (!weight) break;
      const guess = em;
      em = EM * Math.exp(sum / weight) * Math.sqrt(ink.data.length / small.data.length);
      if (Math.abs(Math.log(em / guess)) < SIZE_TOLERANCE) break;
    }
    const shown = em > 1.5 * LARGEST_EM ? darkened(resized(ink, LARGEST_EM / em)) : ink;
    const [across, down] = [small.width / shown.width, small.height / shown.height];
    return {
      ink: shown,
      em: (em * shown.height) / ink.height,
      toSource: product(toSource, scaling(ink.width / shown.width, ink.height / shown.height)),
      text,
      kinds(x, y) {
        const start = cellAt((x + 0.5) * across, (y + 0.5) * down) * KINDS.length;
        return kinds.subarray(start, start + KINDS.length);
      },
    };
  }

  /** `matrix` is in the pixels of the view's `text`. */
  #lookThrough({ ink, em, toSource, text }, matrix) {
    const scale = scaling(text.height / ink.height, text.height / ink.height);
    const whole = { left: 0, top: 0, right: ink.width, bottom: ink.height };
    matrix = product(inverse(scale), matrix, scale);
    // The paper may go on far beyond the text, towards the horizon.
    if (movedBox(matrix, whole).depth < 0.5) matrix = [...matrix.slice(0, 6), 0, 0, 1];
    const { left, top, right, bottom } = movedBox(matrix, whole);
    const back = inverse(product(translation(-left, -top), matrix));
    const turned = warped(ink, back, Math.round(right - left), Math.round(bottom - top));
    return this.#look(turned, em, product(toSource, back));
  }
}

/** What is left where everything narrower than so many pixels is erased. */
export function wideInk(ink, width) {
  const radius = roundHalfEven(width / 2);
  return extremes(extremes(ink, radius, Math.min), radius, Math.max);
}

function darkened(ink) {
  const darkest = ink.data.reduce((most, level) => Math.max(most, level), 1);
  return ink.mapped((level) => Math.floor((level * 255) / darkest));
}

function resized(ink, scale) {
  const [width, height] = [ink.width, ink.height].map((n) => Math.max(1, roundHalfEven(n * scale)));
  return ink.resized(width, height, BILINEAR);
}
