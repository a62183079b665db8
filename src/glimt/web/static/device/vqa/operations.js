// The operations that derive an answer from a value: a port of glimt/receipt/operations.py.

import { Decimal } from "../decimal.js";
import { operations } from "../constants.js";
import { pattern, words } from "./patterns.js";

const { ABSENT, COLUMN, FROM_PUBLISHED, HOUSE, KOREAN_POSTCODE, ROAD_TYPE } = operations;
const AMOUNT = /^-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)$/;

/** The answer; `ABSENT` where the value has no such part; null where nothing can be derived. */
export function recompute(op, value) {
  for (const [name, rule] of RULES) {
    const match = op.match(pattern`^(?:${name})$`);
    if (match) return words(value).length ? rule(value, ...match.slice(1)) : ABSENT;
  }
  return null;
}

/** The name that `recompute` takes for an operation as a rationale spells it. */
export function plainName(op) {
  for (const [theirs, ours] of FROM_PUBLISHED) {
    const match = op.match(pattern`^(?:${theirs})$`);
    if (match) return ours.replace(/\\(\d)/g, (_, group) => match[group] ?? "");
  }
  return op;
}

/** The numbers, or null unless every text is a plain decimal. */
export function parseAmounts(texts) {
  return texts.every((text) => AMOUNT.test(text)) ? texts.map(Decimal.of) : null;
}

/** For each number, whether it is the least ("min") or the greatest. */
export function extremes(numbers, kind) {
  const sorted = [...numbers].sort((one, other) => one.compare(other));
  return numbers.map((number) => number.compare(sorted.at(kind === "min" ? 0 : -1)) === 0);
}

const letters = (value) => [...words(value).join("")];

/** A rule whose answer is the first group of the first pattern that matches. */
function extract(...patterns) {
  return (value) => patterns.map((each) => value.match(each)).find(Boolean)?.[1] ?? ABSENT;
}

function position(value, kind, number) {
  const [all, count] = [letters(value), Number(number)];
  if (count < 1 || count > all.length) return ABSENT;
  if (kind === "prefix") return all.slice(0, count).join("");
  if (kind === "suffix") return all.slice(-count).join("");
  return all.at(kind === "front" ? count - 1 : -count);
}

function digits(value, kind) {
  if (!/^[0-9]+$/.test(value)) return null;
  return String(
    kind === "count" ? value.length : [...value].reduce((sum, digit) => sum + Number(digit), 0),
  );
}

function pair(separator, combine) {
  return (value) => {
    const numbers = parseAmounts(value.split(separator));
    return numbers?.length === 2 ? String(combine(...numbers)) : null;
  };
}

function sum(value) {
  const numbers = parseAmounts(value.split(","));
  return numbers && String(Decimal.sum(numbers));
}

function extreme(value, kind) {
  const texts = value.split(",");
  const numbers = parseAmounts(texts);
  return numbers && texts[extremes(numbers, kind).indexOf(true)];
}

function extremeName(value, kind) {
  const match = value.match(/^([^;]+);([0-9]{1,6})=(.+)$/s);
  const numbers = match && parseAmounts(match[1].split(","));
  return numbers && (extremes(numbers, kind)[match[2] - 1] ? match[3] : ABSENT);
}

const RULES = [
  [
    "street_no",
    extract(
      pattern`(?i)^(?!${KOREAN_POSTCODE})(?:(?:No|Lot)[.:]? ?)?(${HOUSE})`,
      pattern`(?i)(?:[로길] ?|\bNo[.:]? ?)(${HOUSE})(?![\d번길가])`,
      pattern`(\d+(?:-\d+)?)\D*$`,
    ),
  ],
  [
    "road_name",
    extract(
      pattern`(\S+[로길]) \d`,
      pattern`(\S+[로길])\d`,
      pattern`(?i)\b((?:Jalan|Jln|Jl|Lorong|Persiaran)\b[^,]*?)(?:,| No\b|$)`,
      pattern`(?i)^\d+ (.+? ${ROAD_TYPE})`,
      pattern`(?i)(\S+ ${ROAD_TYPE})`,
    ),
  ],
  ["first_word", (value) => words(value)[0]],
  ["second_word", (value) => words(value)[1] ?? ABSENT],
  ["last_word", (value) => words(value).at(-1)],
  ["item_[0-9]+_first_char", (value) => letters(value)[0]],
  ["(front|back|prefix|suffix)_([0-9]{1,6})", position],
  ["char_count", (value) => String(letters(value).length)],
  ["digit_(count|sum)", digits],
  ["product", pair("*", (price, quantity) => price.times(quantity))],
  ["sum_first_2|subtotal_plus_tax", pair(",", (first, second) => first.plus(second))],
  ["total_minus_tax|paid_minus_total", pair(",", (first, second) => first.minus(second))],
  ["diff_first_2", pair(",", (first, second) => first.minus(second).abs())],
  [`sum${COLUMN}`, sum],
  [`(min|max)${COLUMN}`, extreme],
  [`(min|max)${COLUMN}_name`, extremeName],
];
