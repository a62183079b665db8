// From the model's tagged output to an answer: a port of glimt/receipt/vqa/rationale.py.

import { operations, rationale as constants, tokenizer } from "../constants.js";
import { extremes, parseAmounts, plainName, recompute } from "./operations.js";
import { pattern, words } from "./patterns.js";

const DIRECT = /^(?:identity|copy|item_[0-9]+_(?:name|unit_price|quantity|total))$/;
const PUBLISHED_ROAD = pattern`(?i)(\S+ (?:st|street|rd|road|ave|avenue|blvd)\.*|\S+) [0-9]+$`;
const PUBLISHED_NAME =
  /^(?:(min|max)(_unit_price|_quantity)?_name|reverse_(total|unit_price|quantity))$/;

/** `{field, value, op, answer}`: the text of each block, or null where there is no complete one. */
export function parse(generated) {
  const block = (name) => {
    const match = generated.match(pattern`<${name}>((?:(?!${tokenizer.TAG}).)*)</${name}>`);
    return [name, match && words(match[1]).join(" ")];
  };
  return Object.fromEntries(["field", "value", "op", "answer"].map(block));
}

/** The answer that follows from the value and the operation, or the model's own where none does. */
export function recomputedAnswer({ field, value, op: spelt, answer }, published) {
  if (answer === null || spelt === null) return answer;
  if (spelt === "absent") return operations.ABSENT;
  if (value === null) return answer;
  const op = plainName(spelt);
  if (DIRECT.test(op) || (op === "count" && /^\p{Nd}+$/u.test(value))) return value || answer;
  if (field === "phone") value = value.replace(/[ ()+.-]/g, "");
  return (published ? publishedAnswer(op, value, answer) : recompute(op, value)) ?? answer;
}

/** Whether the answer is the same whatever the model wrote in its answer block. */
export function isRecomputed(rationale, published) {
  return Boolean(recomputedAnswer({ ...rationale, answer: "" }, published));
}

function publishedAnswer(op, value, own) {
  if (!value) return null;
  if (op === "street_no") {
    const last = value.match(/[0-9]+/g)?.at(-1);
    return last === own ? own : last?.replace(/^0+(?=.)/, "");
  }
  if (op === "road_name") return value.match(PUBLISHED_ROAD)?.[1];
  return PUBLISHED_NAME.test(op) ? publishedName(op, value, own) : recompute(op, value);
}

/** The item that `op` picks from `number:name;number:name`. */
function publishedName(op, value, own) {
  const rows = value.split(/;(?=[0-9]+:)/).map((row) => row.split(/:(.*)/s));
  const numbers = parseAmounts(rows.map(([number]) => number));
  const names = rows.map(([, name]) => name);
  if (!numbers || !names.every(Boolean)) return null;
  if (op.startsWith("reverse_")) return names.length === 1 ? names[0] : null;
  const wins = extremes(numbers, op.slice(0, 3));
  const winners = names.filter((_, row) => wins[row]);
  return winners.includes(own) ? own : winners[0];
}

/** False for a total that is no number, and the like. */
export function isOfItsKind({ field, op, value, answer }) {
  const column = /^(?:item_[0-9]+|lookup)_(.*)$/.exec(op ?? "");
  const name = column ? column[1] : field;
  const text = (column ? answer : value || answer) || "";
  return Object.entries(constants.SHAPES).every(
    ([names, shape]) => !names.split("|").includes(name) || new RegExp(`^(?:${shape})$`).test(text),
  );
}
