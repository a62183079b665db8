// A draft as inputs: its fields, its items, and under them the checks and warnings.

import { element, note, onAction } from "../dom.js";
import { DETAILS } from "./draft.js";

const title = (name) => name[0].toUpperCase() + name.slice(1).replace("_", " ");

export class RecordForm {
  #root;
  #edited;
  #point;
  #draft = null;
  #inputs = new Map(); // by cell

  /** `point` is told the evidence of the value that has the focus. */
  constructor(root, { edited, point }) {
    this.#root = root;
    this.#edited = edited;
    this.#point = point;
    onAction(root, "add-item", () => {
      this.#draft.addItem();
      this.show(this.#draft);
      this.#inputs.get(this.#draft.items.at(-1)[0]).focus();
    });
  }

  show(draft) {
    this.#draft = draft;
    this.#root.hidden = !draft;
    this.#inputs.clear();
    if (!draft) return;
    const labelled = (cell) =>
      element(
        "label",
        { class: cell.name },
        element("span", {}, title(cell.name)),
        this.#input(cell),
      );
    const [details, amounts] = this.#root.querySelectorAll(".fields");
    details.replaceChildren(...draft.fields.slice(0, DETAILS.length).map(labelled));
    amounts.replaceChildren(...draft.fields.slice(DETAILS.length).map(labelled));
    this.#root
      .querySelector("tbody")
      .replaceChildren(...draft.items.map((cells, index) => this.#row(cells, index)));
    this.#showChecks();
  }

  focus(evidence) {
    [...this.#inputs].find(([cell]) => cell.evidence === evidence)?.[1].focus();
  }

  #row(cells, index) {
    const onclick = () => {
      this.#draft.items.splice(index, 1);
      this.show(this.#draft);
      this.#root.querySelector("[data-action=add-item]").focus();
      this.#edited();
    };
    const remove = element(
      "button",
      { class: "quiet", "aria-label": `Remove item ${index + 1}`, onclick },
      "×",
    );
    const inputs = cells.map((cell) =>
      this.#input(cell, `${title(cell.name)} of item ${index + 1}`),
    );
    return element("tr", {}, ...[...inputs, remove].map((part) => element("td", {}, part)));
  }

  #input(cell, label) {
    const mark = () => {
      input.classList.toggle("corrected", cell.isCorrected);
      input.setAttribute("aria-invalid", cell.value === undefined);
    };
    const input = element("input", {
      type: cell.name === "date" ? "date" : "text",
      value: cell.text,
      inputmode: cell.isNumber && "decimal",
      "aria-label": label,
      title: cell.evidence && `Printed: ${cell.evidence.text}`,
      placeholder: "–",
      autocomplete: "off",
      spellcheck: "false",
      onfocus: () => this.#point(cell.evidence ? [cell.evidence] : []),
      oninput: () => {
        cell.text = input.value;
        mark();
        this.#showChecks();
        this.#edited();
      },
    });
    mark();
    this.#inputs.set(cell, input);
    return input;
  }

  #showChecks() {
    const { faults, checks, warnings } = this.#draft;
    const isSaidBelow = (warning) =>
      warning.includes("add up") && checks.some((check) => !check.holds);
    this.#root
      .querySelector(".checks")
      .replaceChildren(
        ...faults.map((fault) => note(fault, "error")),
        ...warnings.filter((warning) => !isSaidBelow(warning)).map((warning) => note(warning)),
        ...checks.map(({ holds, text }) =>
          holds ? element("p", { class: "good" }, text) : note(text),
        ),
      );
  }
}
