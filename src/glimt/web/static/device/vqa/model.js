// TinyReceiptVQA from end to end: a port of glimt/receipt/vqa/model.py, graphs.py and preprocessing.py.

import { operations, replies, tokenizer, vqa, vqaPreprocessing } from "../constants.js";
import { confidenceOf, greedy } from "../decoding.js";
import { BILINEAR } from "../gray.js";
import { onPaper, toFloats, toGray } from "../images.js";
import { integers, Tensor } from "../runtime.js";
import { isOfItsKind, isRecomputed, parse, recomputedAnswer } from "./rationale.js";
import { agreed, isSettled } from "./replies.js";
import { Tokenizer } from "./tokenizer.js";
import { cutWindows } from "./windows.js";

const AUTO = -1; // the family id that asks the router

export function prepare(image) {
  const { WIDTH, HEIGHT } = vqaPreprocessing;
  return toFloats(toGray(onPaper(image)).resized(WIDTH, HEIGHT, BILINEAR), { centred: true });
}

function rounds(windows) {
  const places = [...windows.keys()];
  return [places.filter((at) => !(at % vqa.SKIM)), places.filter((at) => at % vqa.SKIM)];
}

export class VqaModel {
  #release;
  #encoder;
  #decoder;
  #tokenizer;

  constructor(release, { encoder, decoder, tokens }) {
    this.#release = release;
    this.#encoder = encoder;
    this.#decoder = decoder;
    this.#tokenizer = new Tokenizer(tokens);
  }

  async ask(image, question) {
    this.#tokenizer.encodeQuestion(question, this.#release.questionLimit); // refuses a bad one
    const [windows, each] = [await this.#windows(image), []];
    for (const places of rounds(windows)) {
      for (const at of places) each[at] = await this.#ask(windows[at], question);
      if (isSettled(each)) break;
    }
    const reply = agreed(each.filter(Boolean));
    if (this.#release.published && image.height > image.width) {
      reply.warnings.push(
        "The picture is tall, and the model sees it squeezed to 672x320, where small print is lost; " +
          "crop it to the part that you ask about.",
      );
    }
    return reply;
  }

  async #windows(image) {
    let likeliest = null;
    for (const way of this.#release.published ? [] : cutWindows(image)) {
      const windows = way.map((gray) => toFloats(gray, { centred: true }));
      likeliest ??= windows;
      if (!likeliest.length) break;
      if (await this.#isUpright(windows)) return windows;
    }
    return likeliest?.length ? likeliest : [prepare(image)];
  }

  async #isUpright(windows) {
    for (const at of rounds(windows).flat()) {
      for (const probe of vqa.PROBES) {
        const { answer, confidence } = await this.#ask(windows[at], probe);
        if (answer?.length > 3 && confidence > vqa.UPRIGHT) return true;
      }
    }
    return false;
  }

  async #ask({ values, shape }, question) {
    const ids = this.#tokenizer.encodeQuestion(question, this.#release.questionLimit);
    const encoded = await this.#encoder.run({
      image: new Tensor("float32", values, shape),
      question_ids: integers(ids, [1, ids.length]),
      family_ids: integers([AUTO], [1]),
    });
    const generation = await greedy(this.#step(encoded), this.#release.outputLimit - 1); // <bos> counts
    const generated = this.#tokenizer.decode(generation.tokens);
    const rationale = parse(generated);
    const { published, leastConfidence } = this.#release;
    let answer = recomputedAnswer(rationale, published);
    let { probabilities } = generation;
    const opening = generation.tokens.indexOf(tokenizer.FIXED.indexOf("<answer>"));
    if (opening >= 0 && isRecomputed(rationale, published)) {
      probabilities = probabilities.slice(0, opening);
    }
    const confidence = confidenceOf({ probabilities });
    const warnings = rationale.answer === null ? [replies.INCOMPLETE] : [];
    if (!answer || answer === operations.ABSENT) {
      answer = null;
    } else if (!published && !isOfItsKind(rationale)) {
      answer = null;
      warnings.push(replies.MISSHAPEN);
    } else if (confidence < leastConfidence) {
      answer = null;
      warnings.push(replies.WITHHELD);
    }
    return {
      ...rationale,
      question,
      answer,
      reader: "vqa",
      family: operations.FAMILIES[encoded.selected_family_ids.data[0]],
      confidence,
      generated,
      warnings,
    };
  }

  #step(encoded) {
    const decoder = this.#decoder;
    const inputs = Object.fromEntries(
      Object.entries(encoded).filter(([name]) => decoder.inputNames.includes(name)),
    );
    inputs.family_ids = encoded.selected_family_ids;
    return (decoder.inputNames.includes("past_padding_mask") ? cachedStep : prefixStep)(
      decoder,
      inputs,
    );
  }
}

/** The card's decoder, which computes the whole prefix again for every token. */
function prefixStep(decoder, inputs) {
  const prefix = [];
  return async (token) => {
    prefix.push(token);
    const { logits } = await decoder.run({
      ...inputs,
      decoder_input_ids: integers(prefix, [1, prefix.length]),
    });
    return logits.data.subarray(-logits.dims.at(-1));
  };
}

/** The decoder of the KV formats, which takes one token and its own earlier keys and values. */
function cachedStep(decoder, inputs) {
  const past = { past_padding_mask: new Tensor("bool", [], [1, 0]) };
  for (const [name, { dims }] of Object.entries(inputs)) {
    if (name.startsWith("cross_"))
      past[name.replace("cross_", "past_")] = new Tensor("float32", [], dims.with(2, 0));
  }
  return async (token) => {
    const outputs = await decoder.run({
      ...inputs,
      ...past,
      decoder_input_ids: integers([token], [1, 1]),
      position_ids: integers([past.past_padding_mask.size], [1]),
    });
    for (const name of Object.keys(past)) past[name] = outputs[name.replace("past_", "present_")];
    return outputs.logits.data;
  };
}
