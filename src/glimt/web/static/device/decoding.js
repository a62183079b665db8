// The one greedy loop: a port of glimt/decoding.py.

import { decoding } from "./constants.js";

/**
 * `step` takes a token and promises the logits after it, or a list of such rows if it knows more.
 * Gives `{tokens, probabilities, complete}`.
 */
export async function greedy(step, limit, isStuck = () => false, least = () => 0) {
  const tokens = [];
  const probabilities = [];
  let [token, rows] = [decoding.BOS, []];
  while (tokens.length < limit) {
    if (!rows.length) rows = [await step(token)].flat();
    const logits = rows.shift();
    token = argmax(logits);
    const highest = logits[token];
    if (!Number.isFinite(highest)) throw new Error("The model's output is not a number.");
    let sum = 0;
    for (const logit of logits) sum += Math.exp(logit - highest);
    probabilities.push(1 / sum);
    if (token === decoding.EOS) return { tokens, probabilities, complete: true };
    tokens.push(token);
    if (confidenceOf({ probabilities }) < least(tokens.length) || isStuck(tokens)) break;
  }
  return { tokens, probabilities, complete: false };
}

/** The first maximum, or the first value that is not a number. */
export function argmax(values) {
  let best = 0;
  for (let at = 0; at < values.length; at++) {
    if (Number.isNaN(values[at])) return at;
    if (values[at] > values[best]) best = at;
  }
  return best;
}

export function confidenceOf(generation) {
  return generation.probabilities.reduce((product, probability) => product * probability, 1);
}
