// Whether a record's amounts agree with each other, in words.

import { Decimal } from "../decimal.js";

const isEqual = (one, other) => one.compare(other) === 0;

/** `{holds, text}` for each sum that the record has the amounts for. */
export function checkArithmetic(record) {
  const number = (text) => (text === null ? null : Decimal.of(text));
  const names = ["subtotal", "discount", "tax", "tip", "total", "paid", "change"];
  const amounts = Object.fromEntries(names.map((name) => [name, number(record[name])]));
  const { subtotal, total, paid, change } = amounts;
  const checks = record.items.flatMap(checkItem);
  // The items of a refund are printed without their sign, or are only the goods taken in exchange.
  if (record.items.length && !(total?.units < 0n)) {
    const sum = Decimal.sum(record.items.map((item) => number(item.total)));
    if (subtotal) checks.push(checkSubtotal(sum, amounts));
    else if (total) checks.push(checkTotal("Items", sum, amounts));
  }
  if (subtotal && total) checks.push(checkTotal("Subtotal", subtotal, amounts));
  if (total && paid && change?.units) {
    const due = paid.minus(total);
    checks.push(outcome(`Paid ${paid} − total ${total} = ${due}`, due, "change", change.abs()));
  }
  return checks;
}

/** Only a row that is wrong is worth a line. A price by weight is rounded to the last place. */
function checkItem({ quantity, unit_price: price, total }, index) {
  if (quantity === null || price === null) return [];
  const [product, printed] = [Decimal.of(quantity).times(Decimal.of(price)), Decimal.of(total)];
  if (product.abs().minus(printed.abs()).abs().compare(new Decimal(1n, printed.places)) < 0)
    return [];
  return [
    outcome(`Item ${index + 1}: ${quantity} × ${price} = ${product}`, product, "total", printed),
  ];
}

/** A subtotal may be printed after the discount, or net of a tax that the prices include. */
function checkSubtotal(sum, { subtotal, discount, tax }) {
  const terms = [
    ["discount", discount?.abs().negated()],
    ["tax", tax?.negated()],
  ];
  const { text, reached } = bestSum("Items", sum, terms, subtotal, 0);
  return outcome(text, reached, "subtotal", subtotal);
}

/** The tax may be in the prices, the discount already taken, and the tip written under the total. */
function checkTotal(label, base, { total, discount, tax, tip }) {
  const terms = [
    ["discount", discount?.abs().negated()],
    ["tax", tax],
    ["tip", tip],
  ];
  const { text, reached } = bestSum(label, base, terms, total, -1);
  return outcome(text, reached, "total", total);
}

/** The choice of terms that reaches the target; failing that, none of them (0) or all (-1). */
function bestSum(label, base, terms, target, usual) {
  let sums = [{ text: `${label} ${base}`, reached: base }];
  for (const [name, amount] of terms.filter(([, term]) => term?.units)) {
    const words = ` ${amount.units < 0n ? "−" : "+"} ${name} ${amount.abs()}`;
    sums = [
      ...sums,
      ...sums.map(({ text, reached }) => ({ text: text + words, reached: reached.plus(amount) })),
    ];
  }
  const best = sums.find(({ reached }) => isEqual(reached, target)) ?? sums.at(usual);
  return best === sums[0]
    ? { ...best, text: `${label}: ${base}` }
    : { ...best, text: `${best.text} = ${best.reached}` };
}

function outcome(sum, reached, name, printed) {
  if (isEqual(reached, printed)) return { holds: true, text: `${sum}, which is the ${name}.` };
  return {
    holds: false,
    text: `${sum}, but the ${name} is ${printed} (${reached.minus(printed).abs()} apart).`,
  };
}
