// Clean, locate, read, check: a port of glimt/formula/reader.py.

import { reader } from "../constants.js";
import { greedy } from "../decoding.js";
import { flattened, toFloats } from "../images.js";
import { LayoutReader } from "../layout/reader.js";
import { Tensor } from "../runtime.js";
import { clean, isBlank } from "./cleaning.js";
import { start } from "./graphs.js";
import { Sheet } from "./isolating.js";
import { locate } from "./locating.js";
import { contentBox, guessEm, luminance, toInk } from "./preprocessing.js";
import { recognise } from "./recognising.js";
import { spell, toFormula, toNumber } from "./text.js";

const { BLANK, DOUBT, DOUBTFUL, GARBLED, ILLEGIBLE, LEGIBLE, MAX_TOKENS, MOST } = reader;
const { FAINT, FLUENT, OPEN_ENDED, STRAY, SURE, UNPAIRED, UNREAD_NUMBER } = reader;

export class FormulaReader {
  #glyphHeight; // null for TypLens's preprocessing
  #files;
  #layout;

  constructor(release, files) {
    this.#glyphHeight = release.glyphHeight;
    this.#files = files;
    this.#layout = new LayoutReader(async ({ width, height, data }) => {
      const ink = new Tensor("uint8", data, [1, 1, height, width]);
      const { kinds, sizes } = await files.layout.run({ ink });
      return { kinds: kinds.data, sizes: sizes.data };
    });
  }

  async read(image) {
    const isTyplens = this.#glyphHeight === null;
    const gray = isTyplens ? luminance(flattened(image, 255)) : clean(image);
    if (isBlank(gray)) throw new Error(BLANK);
    if (isTyplens) {
      const { step } = await start(this.#files, toFloats(contentBox(gray), { centred: true }));
      const generation = await greedy(step, MAX_TOKENS);
      return toFormula(generation, spell(generation, this.#files.tokens));
    }
    const [formula] = await this.#readInk(toInk(gray));
    if (formula.compiles === false || formula.confidence >= DOUBTFUL) formula.alternatives = [];
    else if (!formula.warnings.length) formula.warnings.push(DOUBT);
    return formula;
  }

  /** The first view's reading, or its refusal, unless another view reads far better. */
  async #readInk(ink) {
    const views = this.#layout.views(ink, guessEm(ink));
    const { value: layout } = await views.next();
    const first = this.#readView(layout, 0);
    const [reading] = await first.catch(() => [{ confidence: 0, complete: false }]);
    const { confidence, complete, typst, doubts } = reading;
    const isFluent = complete && [...typst].length > FLUENT * (doubts.length + 1);
    const isLegible = confidence >= ILLEGIBLE || isFluent;
    if (confidence >= SURE || (!layout.toSource[3] && isLegible)) return first;
    let [best, least] = [first, Math.max(FAINT, 2 * confidence)];
    for await (const other of views) {
      const [formula, box] = await this.#readView(other, ILLEGIBLE).catch(() => []);
      if (!formula || shareOf(ink, box) <= MOST) continue;
      if (formula.confidence > Math.max(LEGIBLE, confidence)) return [formula, box];
      if (formula.confidence > least) [best, least] = [[formula, box], formula.confidence];
    }
    return first.then(() => best);
  }

  async #readView(layout, least) {
    const sheet = new Sheet(layout);
    if (!sheet.pieces.length) throw new Error(BLANK);
    const read = async (pieces, least) => {
      const { ink, box } = sheet.cut(pieces);
      return [await recognise(this.#files, this.#glyphHeight, ink, layout.em, least), box];
    };
    const located = locate(sheet.pieces, layout.em, layout.ink);
    let [formula, box] = await read(located.formula, least);
    for (const [pieces, symptom] of [
      [located.withWords, new RegExp(OPEN_ENDED)],
      [located.withRules, new RegExp(UNPAIRED)],
      [located.withoutScraps, new RegExp(STRAY)],
    ]) {
      if (!pieces.length || !symptom.test(formula.typst)) continue;
      const other = await read(pieces, least);
      if (!symptom.test(other[0].typst)) [formula, box] = other;
    }
    if (located.suspicion && formula.confidence < GARBLED) throw new Error(located.suspicion);
    const numbers = [];
    for (const pieces of located.numbers)
      numbers.push(
        await read(pieces).then(
          ([{ typst }]) => toNumber(typst),
          () => null,
        ),
      );
    if (numbers.includes(null)) formula.warnings.push(UNREAD_NUMBER);
    return [{ ...formula, number: numbers.filter(Boolean).join(", ") || null }, box];
  }
}

function shareOf(ink, box) {
  const sides = Object.entries(box).map(([side, value]) => [side, Math.max(Math.round(value), 0)]);
  const total = ({ data }) => data.reduce((sum, level) => sum + level, 0);
  return total(ink.cropped(Object.fromEntries(sides))) / total(ink);
}
