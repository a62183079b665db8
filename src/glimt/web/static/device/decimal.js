// Exact decimal arithmetic for money. A number keeps its places, as Python's Decimal does.

export class Decimal {
  constructor(units, places) {
    this.units = units;
    this.places = places;
  }

  /** From a plain decimal, such as "-12.50" or ".5". */
  static of(text) {
    const [whole, fraction = ""] = text.split(".");
    return new Decimal(BigInt(whole + fraction), fraction.length);
  }

  static sum(numbers) {
    return numbers.reduce((total, number) => total.plus(number), new Decimal(0n, 0));
  }

  plus(other) {
    const places = Math.max(this.places, other.places);
    const widened = (number) => number.units * 10n ** BigInt(places - number.places);
    return new Decimal(widened(this) + widened(other), places);
  }

  negated() {
    return new Decimal(-this.units, this.places);
  }

  minus(other) {
    return this.plus(other.negated());
  }

  /** 3.50 times 2.00 is 7.00, not 7.0000; but no digit that counts is rounded away. */
  times(other) {
    let units = this.units * other.units;
    let places = this.places + other.places;
    while (places > Math.max(this.places, other.places) && units % 10n === 0n) {
      units /= 10n;
      places--;
    }
    return new Decimal(units, places);
  }

  abs() {
    return this.units < 0n ? this.negated() : this;
  }

  /** -1, 0 or 1. */
  compare(other) {
    return Math.sign(Number(this.minus(other).units));
  }

  toString() {
    const digits = String(this.abs().units).padStart(this.places + 1, "0");
    const point = digits.length - this.places;
    const sign = this.units < 0n ? "-" : "";
    return sign + digits.slice(0, point) + (this.places ? `.${digits.slice(point)}` : "");
  }
}
