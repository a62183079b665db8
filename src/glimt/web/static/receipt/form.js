// A receipt as inputs: its fields, its items, and under them the verdict on it.

import { element, isRepeat, note, onAction } from "../dom.js";
import { placeOf } from "../sheet.js";
import { offerUndo } from "../shelf.js";
import { AMOUNTS, COLUMNS, DETAILS, OTHERS, faultsOf, itemsOf, recordOf, textOf } from "./draft.js";

const TITLES = { tax_id: "Tax number", taxes: "Tax by rate", number: "Receipt number" };
const NUMBERS = new Set([...AMOUNTS, "paid", "change", "quantity", "unit_price"]);
const INFERRED = new Set(["currency", "category", "country"]); // their evidence may be another's

const title = (name) => TITLES[name] ?? name[0].toUpperCase() + name.slice(1).replace("_", " ");

export class RecordForm {
  #root;
  #edited;
  #point;
  #entry = null;
  #inputs = new Map(); // by field, or as in items.3.total; each {input, evidence, isCorrected}

  /** `edited` is told the entry, and `point` the evidence of the value that has the focus. */
  constructor(root, { edited, point }) {
    this.#root = root;
    this.#edited = edited;
    this.#point = point;
    onAction(root, "add-item", () => {
      this.#setItems(this.#entry, [...itemsOf(this.#entry), { read: null, texts: {} }]);
      this.#inputs.get(`items.${this.#entry.items.length - 1}.name`).input.focus();
    });
  }

  show(entry) {
    this.#entry = entry?.row ? entry : null;
    this.#root.hidden = !this.#entry;
    this.#inputs.clear();
    if (!this.#entry) return;
    for (const [at, names] of [DETAILS, AMOUNTS, OTHERS].entries())
      this.#root
        .querySelectorAll(".fields")
        [at].replaceChildren(...names.map((name) => this.#field(name)));
    const rows = itemsOf(entry).map((item, index) => this.#row(item, index));
    this.#root.querySelector("tbody").replaceChildren(...rows);
    this.showVerdict();
  }

  focus(evidence) {
    const there = [...this.#inputs].filter(
      ([, each]) => each.evidence && placeOf(each.evidence) === placeOf(evidence),
    );
    const [, found] = there.find(([key]) => !INFERRED.has(key)) ?? there[0] ?? [];
    found?.input.focus();
  }

  /** The first field that is to be checked. */
  focusDoubt() {
    this.#root.querySelector("[aria-invalid=true], .doubted input")?.focus();
  }

  /** What the server made of the corrections. `outage` says why it has not seen the latest. */
  showVerdict(outage = null) {
    const entry = this.#entry;
    if (!entry) return;
    const { review = [], warnings, corrected = [] } = recordOf(entry);
    const { faults = {}, suggestions = {}, adds_up: addsUp } = entry.checked ?? {};
    for (const [key, { input, isCorrected }] of this.#inputs) {
      input.classList.toggle("corrected", isCorrected?.() ?? corrected.includes(key));
      input.setAttribute("aria-invalid", key in faults);
      if (isCorrected) continue;
      const text = textOf({ row: recordOf(entry), texts: {} }, key);
      // Setting even the same value would clear a date that is half typed.
      if (!(key in entry.texts) && input.value !== text) input.value = text;
      input.parentElement.classList.toggle("doubted", review.includes(key));
      const offers = this.#offers(key, review.includes(key), suggestions[key], input);
      input.nextElementSibling.replaceChildren(...offers);
    }
    this.#root
      .querySelector(".checks")
      .replaceChildren(
        ...(outage ? [note(`${outage} What you typed is kept.`, "error")] : []),
        ...faultsOf(entry).map((fault) => note(fault, "error")),
        ...warnings.map((warning) => note(warning)),
        ...(addsUp && !faultsOf(entry).length
          ? [element("p", { class: "good" }, "The sums add up.")]
          : []),
      );
  }

  #offers(name, isDoubted, suggestion, input) {
    const entry = this.#entry;
    const offer = (label, text, change) => {
      const onclick = () => {
        change();
        input.focus();
        this.#edited(entry);
      };
      return element("button", { class: "quiet", "aria-label": label, onclick }, text);
    };
    const accept = () => (input.value = entry.texts[name] = suggestion);
    const canConfirm = isDoubted && (input.value || !["date", "total", "currency"].includes(name));
    return [
      canConfirm &&
        offer(`Confirm the ${name}`, input.value ? "✓ Right" : "✓ None", () =>
          entry.confirmed.push(name),
        ),
      suggestion && offer(`Use ${suggestion}`, `Use ${suggestion}`, accept),
    ].filter(Boolean);
  }

  #field(name) {
    const entry = this.#entry;
    const input = this.#input(
      name,
      name,
      textOf(entry, name),
      entry.row.evidence?.[name],
      (text) => {
        entry.texts[name] = text;
      },
    );
    input.id = `field-${name}`;
    const label = element("label", { for: input.id }, title(name));
    return element("div", {}, label, input, element("div", { class: "offers" }));
  }

  #row(item, index) {
    const entry = this.#entry;
    const read = entry.row.items[item.read] ?? {};
    const inputs = COLUMNS.map((name) => {
      const key = `items.${index}.${name}`;
      const evidence = entry.row.evidence?.[`items.${item.read}`];
      const input = this.#input(
        key,
        name,
        item.texts[name] ?? read[name] ?? "",
        evidence,
        (text) => {
          (entry.items = itemsOf(entry))[index].texts[name] = text;
        },
      );
      input.setAttribute("aria-label", `${title(name)} of item ${index + 1}`);
      this.#inputs.get(key).isCorrected = () => input.value !== (read[name] ?? "");
      return input;
    });
    const onclick = (event) => {
      if (isRepeat(event)) return;
      const removed = itemsOf(entry)[index];
      this.#setItems(entry, itemsOf(entry).toSpliced(index, 1));
      this.#root.querySelector("[data-action=add-item]").focus({ preventScroll: true });
      offerUndo(`Item ${index + 1} was removed.`, () =>
        this.#setItems(entry, itemsOf(entry).toSpliced(index, 0, removed)),
      );
    };
    const remove = element(
      "button",
      { class: "quiet", "aria-label": `Remove item ${index + 1}`, onclick },
      "×",
    );
    return element("tr", {}, ...[...inputs, remove].map((part) => element("td", {}, part)));
  }

  #setItems(entry, items) {
    entry.items = items;
    if (entry === this.#entry) this.show(entry);
    this.#edited(entry);
  }

  #input(key, name, value, evidence, typed) {
    const entry = this.#entry;
    const input = element("input", {
      type: name === "date" ? "date" : "text",
      value,
      inputmode: NUMBERS.has(name) && "decimal",
      list: ["category", "payment"].includes(name) && `${name}-choices`,
      title: evidence && `Printed: ${evidence.text}`,
      placeholder: "–",
      maxlength: 500,
      autocomplete: "off",
      spellcheck: "false",
      onfocus: () => {
        input.scrollIntoView({ block: "nearest" }); // from under the picture, on a phone
        this.#point(evidence ? [evidence] : []);
      },
      oninput: () => {
        typed(input.value);
        this.#edited(entry);
      },
    });
    this.#inputs.set(key, { input, evidence });
    return input;
  }
}
