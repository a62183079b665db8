// A receipt's record while the user corrects it.

import { checkArithmetic } from "./arithmetic.js";

export const DETAILS = ["store", "address", "phone", "date", "time", "currency"];
const AMOUNTS = ["subtotal", "discount", "tax", "tip", "total", "payment", "paid", "change"];
const COLUMNS = ["name", "quantity", "unit_price", "total"];
const FIELDS = [...DETAILS, ...AMOUNTS];
const NUMBERS = new Set(
  [...AMOUNTS, ...COLUMNS].filter((name) => !["payment", "name"].includes(name)),
);

const asAmount = (text) =>
  // "1,200" could be either, but one or two digits after a comma are decimals.
  /^-?\d{1,30}(\.\d{1,30}|,\d\d?)?$/.test(text) ? text.replace(",", ".") : undefined;

/** One value: as it was read, and as it now stands in its input. */
class Cell {
  constructor(name, read, evidence) {
    Object.assign(this, {
      name,
      read: read || null,
      evidence,
      text: read ?? "",
      isNumber: NUMBERS.has(name),
    });
  }

  /** As the record has it: null if empty, and undefined if it can't be used. */
  get value() {
    const text = this.text.trim();
    if (!text) return null;
    if (this.name === "phone")
      return /^[\d\s()+./-]+$/.test(text) ? text.replace(/\D/g, "") || undefined : undefined;
    if (this.name === "date") return /^\d{4}-\d\d-\d\d$/.test(text) ? text : undefined;
    return this.isNumber ? asAmount(text) : text;
  }

  get isCorrected() {
    return this.value !== this.read;
  }
}

const valuesOf = (cells) => Object.fromEntries(cells.map((cell) => [cell.name, cell.value]));

export class Draft {
  #row;

  constructor(row) {
    this.#row = row;
    this.pages = row.pages;
    this.fields = FIELDS.map((name) => new Cell(name, row[name], row.evidence[name]));
    this.items = row.items.map((item, index) =>
      COLUMNS.map((name) => new Cell(name, item[name], row.evidence[`items.${index}`])),
    );
  }

  /** The record of a file that could not be read. */
  static failed(image, error) {
    return {
      image,
      ...Object.fromEntries(FIELDS.map((name) => [name, null])),
      items: [],
      warnings: [],
      error,
    };
  }

  addItem() {
    this.items.push(COLUMNS.map((name) => new Cell(name, null)));
  }

  field(name) {
    return this.fields.find((cell) => cell.name === name);
  }

  /** The fields that differ from the reading, and "items" if any of those does. */
  get corrected() {
    const items = this.#filledItems;
    const itemsDiffer =
      items.length !== this.#row.items.length || items.flat().some((cell) => cell.isCorrected);
    return [
      ...this.fields.filter((cell) => cell.isCorrected).map((cell) => cell.name),
      ...(itemsDiffer ? ["items"] : []),
    ];
  }

  /** A sentence for each value that keeps this from being a record. */
  get faults() {
    const wanted = { phone: "a phone number", date: "a date" };
    const fault = (cell, whose) => {
      const kind = wanted[cell.name] ?? "a plain number, such as 1200.50";
      return cell.value === undefined
        ? [`The ${cell.name.replace("_", " ")}${whose} must be ${kind}.`]
        : [];
    };
    const ofItems = this.#filledItems.flatMap((cells, index) => [
      ...cells.flatMap((cell) => fault(cell, ` of item ${index + 1}`)),
      ...(valuesOf(cells).total === null ? [`Item ${index + 1} needs a total.`] : []),
    ]);
    return [...this.fields.flatMap((cell) => fault(cell, "")), ...ofItems];
  }

  /** Each sum that can be checked, as `{holds, text}`. */
  get checks() {
    return this.faults.length ? [] : checkArithmetic(this.#values);
  }

  /** The reader's warnings, less those that a correction has settled. */
  get warnings() {
    const settled = this.corrected.map((name) => `The ${name} (was|may)|No ${name} was`);
    if (this.#numbersChanged) settled.push("add up");
    return this.#row.warnings.filter(
      (warning) => !settled.some((pattern) => warning.match(pattern)),
    );
  }

  /** The row of `glimt receipt --json` with the corrections, which `corrected` lists. */
  toRecord() {
    const [fault] = this.faults;
    if (fault) throw new Error(fault);
    const places = [
      ...this.fields
        .filter((cell) => cell.value !== null)
        .map((cell) => [cell.name, cell.evidence]),
      ...this.#filledItems.map(([cell], index) => [`items.${index}`, cell.evidence]),
    ];
    const failed = this.#numbersChanged ? this.checks.filter((check) => !check.holds) : [];
    return {
      ...this.#row,
      ...this.#values,
      evidence: Object.fromEntries(places.filter(([, evidence]) => evidence)),
      warnings: [...this.warnings, ...failed.map((check) => check.text)],
      corrected: this.corrected,
    };
  }

  get #filledItems() {
    return this.items.filter((cells) => cells.some((cell) => cell.value !== null));
  }

  get #values() {
    const items = this.#filledItems
      .map(valuesOf)
      .map((item) => ({ ...item, name: item.name ?? "" }));
    return { ...valuesOf(this.fields), items };
  }

  get #numbersChanged() {
    return this.corrected.some((name) => name === "items" || NUMBERS.has(name));
  }
}
