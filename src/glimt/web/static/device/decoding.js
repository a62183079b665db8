// The one greedy loop: a port of glimt/decoding.py.

import { decoding } from "./constants.js";

/** `step` takes a token and promises the logits after it. Gives `{tokens, probabilities, complete}`. */
export async function greedy(step, limit, isStuck = () => false, least = () => 0) {
  const tokens = [];
  const probabilities = [];
  let token = decoding.BOS;
  while (tokens.length < limit) {
    const logits = await step(token);
    const highest = logits.reduce((best, logit) => Math.max(best, logit));
    if (!Number.isFinite(highest)) throw new Error("The model's output is not a number.");
    token = logits.indexOf(highest);
    probabilities.push(1 / logits.reduce((sum, logit) => sum + Math.exp(logit - highest), 0));
    if (token === decoding.EOS) return { tokens, probabilities, complete: true };
    tokens.push(token);
    if (confidenceOf({ probabilities }) < least(tokens.length) || isStuck(tokens)) break;
  }
  return { tokens, probabilities, complete: false };
}

export function confidenceOf(generation) {
  return generation.probabilities.reduce((product, probability) => product * probability, 1);
}
