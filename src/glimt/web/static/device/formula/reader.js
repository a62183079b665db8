// Prepare, encode once, decode: a port of glimt/formula/reader.py and graphs.py.

import { reader } from "../constants.js";
import { greedy } from "../decoding.js";
import { flattened, toFloats } from "../images.js";
import { integers, Tensor } from "../runtime.js";
import { clean, isBlank } from "./cleaning.js";
import { contentBox, luminance, pad, scaleGlyphs, toInk } from "./preprocessing.js";
import { isLooping, toFormula } from "./text.js";

const { BLANK, DOUBTFUL, MAX_TOKENS, SURE, ZOOMS } = reader;

export class FormulaReader {
  #glyphHeight; // null for TypLens's preprocessing
  #files;

  constructor(release, files) {
    this.#glyphHeight = release.glyphHeight;
    this.#files = files;
  }

  async read(image) {
    const isTyplens = this.#glyphHeight === null;
    const gray = isTyplens ? luminance(flattened(image, 255)) : clean(image);
    if (isBlank(gray)) throw new Error(BLANK);
    if (isTyplens) {
      const step = await this.#start(toFloats(contentBox(gray), { centred: true }));
      return toFormula(await greedy(step, MAX_TOKENS), this.#files.tokens);
    }
    const best = await this.#surest(toInk(gray));
    if (best.compiles !== false && best.confidence < DOUBTFUL) {
      best.warnings.push("The reading is doubtful: compare it with the picture.");
    }
    return best;
  }

  async #surest(ink) {
    const readings = [];
    const errors = [];
    const votes = new Map();
    for (const zoom of ZOOMS) {
      const scaled = scaleGlyphs(ink, zoom * this.#glyphHeight);
      if (!scaled) throw new Error(BLANK);
      const step = await this.#start(toFloats(pad(scaled), { centred: false }));
      const generation = await greedy(step, MAX_TOKENS, isLooping);
      try {
        const reading = toFormula(generation, this.#files.tokens);
        readings.push(reading);
        votes.set(reading.typst, (votes.get(reading.typst) ?? 0) + reading.confidence);
        const isHopeless = readings.length > 1 && !readings.some(({ complete }) => complete);
        if (votes.get(reading.typst) >= SURE || isHopeless) break;
      } catch (error) {
        errors.push(error);
      }
    }
    if (!readings.length) throw errors[0];
    const [best] = readings.sort(
      (one, other) =>
        votes.get(other.typst) - votes.get(one.typst) ||
        other.confidence - one.confidence ||
        other.complete - one.complete,
    );
    return { ...best, confidence: votes.get(best.typst) / (readings.length + errors.length) };
  }

  /** A decoder input is the encoder's output of that name, or starts empty; `x_out` is the next `x`. */
  async #start({ values, shape }) {
    const { encoder, decoder } = this.#files;
    const state = {
      ...(await encoder.run({ pixel_values: new Tensor("float32", values, shape) })),
    };
    const carried = decoder.inputMetadata.filter(({ name }) =>
      decoder.outputNames.includes(`${name}_out`),
    );
    for (const { name, shape: axes } of carried) {
      const empty = axes.map((axis) => (typeof axis === "number" ? axis : 0));
      state[name] ??= new Tensor(
        "float32",
        new Float32Array(empty.reduce((size, axis) => size * axis, 1)),
        empty,
      );
    }
    return async (token) => {
      const outputs = await decoder.run({ ...state, token_ids: integers([token], [1, 1]) });
      for (const { name } of carried) state[name] = outputs[`${name}_out`];
      return outputs.logits.data;
    };
  }
}
