// The receipt view: a shelf of receipts, and the chosen one's picture, record and questions.

import { counted, download, element, onAction, say, setCurrent } from "../dom.js";
import { openPicture } from "../pictures.js";
import { answerItem } from "./answers.js";
import { Draft } from "./draft.js";
import { RecordForm } from "./form.js";
import { Sheet } from "./sheet.js";

const AT_ONCE = 3; // uploads; a browser has six connections, and the other requests need some

export class ReceiptView {
  #backend;
  #sheet;
  #form;
  #receipts = []; // each {file, state, draft, error, answers, button}
  #chosen = null;
  #hasUnsavedCorrections = false;

  constructor(root, backend) {
    this.root = root;
    this.#backend = backend;
    this.#sheet = new Sheet(this.#part(".sheet"), backend, (evidence) =>
      this.#form.focus(evidence),
    );
    this.#form = new RecordForm(this.#part(".record"), {
      point: (evidence) => this.#sheet.point(evidence),
      edited: () => {
        this.#hasUnsavedCorrections = true;
        say(this.#part(".refusal"), null);
        label(this.#chosen);
      },
    });
    onAction(root, "remove", () => this.#remove(this.#chosen));
    onAction(root, "retry", () => this.#enqueue([this.#chosen]));
    for (const button of root.querySelectorAll("[data-download]")) {
      button.addEventListener("click", () => this.#download(button.dataset.download));
    }
    this.#part(".questions form").addEventListener("submit", (event) => {
      event.preventDefault();
      const question = event.target.question.value.trim();
      if (question) this.#ask(this.#chosen, question);
      event.target.reset();
    });
    addEventListener("beforeunload", (event) => {
      if (this.#hasUnsavedCorrections && this.#receipts.length) event.preventDefault();
    });
  }

  add(files) {
    const added = files.map((file) => this.#shelve(file));
    this.#part(".shelf ol").append(...added.map(({ button }) => button.parentElement));
    this.#receipts.push(...added);
    this.#enqueue(added);
    this.#choose(added[0]);
  }

  #shelve(file, state = "waiting", draft = null) {
    const receipt = { file, state, draft, error: null, answers: [] };
    receipt.button = element("button", { onclick: () => this.#choose(receipt) });
    element("li", {}, receipt.button);
    return receipt;
  }

  /** A file's further receipts follow its first on the shelf. */
  #addParts(first, rows) {
    const at = this.#receipts.indexOf(first);
    if (at < 0) return; // it was removed while it was being read
    const parts = rows.map((row) => this.#shelve(first.file, "read", new Draft(row)));
    parts.forEach(label);
    first.button.parentElement.after(...parts.map(({ button }) => button.parentElement));
    this.#receipts.splice(at + 1, 0, ...parts);
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }

  #inState(...states) {
    return this.#receipts.filter((receipt) => states.includes(receipt.state));
  }

  #enqueue(receipts) {
    for (const receipt of receipts)
      label(Object.assign(receipt, { state: "waiting", error: null }));
    this.#readMore();
  }

  #readMore() {
    const room = AT_ONCE - this.#inState("reading").length;
    for (const receipt of this.#inState("waiting").slice(0, room)) this.#read(receipt);
    this.#showShelf();
  }

  async #read(receipt) {
    this.#update(receipt, { state: "reading" });
    try {
      if (this.#backend.onServer) {
        const [row, ...others] = await this.#backend.readReceipts(receipt.file);
        receipt.draft = new Draft(row);
        this.#addParts(receipt, others);
      } else await openPicture(this.#backend, receipt.file);
      this.#update(receipt, { state: "read" });
    } catch (error) {
      this.#update(receipt, { state: "failed", error: error.message });
    }
    this.#readMore();
  }

  #update(receipt, change) {
    label(Object.assign(receipt, change));
    if (receipt === this.#chosen) this.#choose(receipt);
  }

  #showShelf() {
    const [all, pending] = [this.#receipts.length, this.#inState("waiting", "reading").length];
    const failed = this.#inState("failed").length;
    this.#part(".welcome").hidden = all > 0;
    this.#part(".bench").hidden = all === 0;
    const count = pending ? `Reading: ${all - pending} of ${all} done` : counted(all, "receipt");
    this.#part(".count").textContent = failed ? `${count}, ${failed} failed` : count;
    Object.assign(this.#part("progress"), {
      max: all || 1,
      value: all - pending,
      hidden: !pending || all < 2,
    });
    for (const button of this.root.querySelectorAll("[data-download]"))
      button.disabled = pending > 0;
  }

  #choose(receipt) {
    if (this.#chosen) setCurrent(this.#chosen.button, false);
    this.#chosen = receipt;
    setCurrent(receipt.button, true);
    const { file, state, draft, error, answers } = receipt;
    const cells = draft ? [...draft.fields, ...draft.items.flat()] : [];
    const evidence = [...new Set(cells.map((cell) => cell.evidence).filter(Boolean))];
    this.#sheet.show(file, evidence, draft?.pages[0]);
    this.#form.show(draft);
    say(
      this.#part(".column > .progress"),
      { waiting: "Waiting for its turn…", reading: "Reading…" }[state],
    );
    this.#part(".failure").hidden = !error;
    this.#part(".failure span").textContent = error;
    this.#part(".questions").hidden = state !== "read";
    this.#part(".questions ol").replaceChildren(...answers);
  }

  #remove(receipt) {
    if (
      receipt.draft?.corrected.length &&
      !confirm("Remove this receipt and your corrections to it?")
    )
      return;
    const index = this.#receipts.indexOf(receipt);
    this.#receipts.splice(index, 1);
    receipt.button.parentElement.remove();
    const next = this.#receipts[index] ?? this.#receipts.at(-1);
    if (next) this.#choose(next);
    else this.#chosen = null;
    this.#showShelf();
  }

  #ask(receipt, question) {
    const item = answerItem(question, async (tell) => {
      if (this.#backend.hasVqa) return this.#backend.askPicture(receipt.file, question, tell);
      const row = await this.#backend.askRecord(receipt.draft.toRecord(), question, tell);
      if (receipt === this.#chosen) this.#sheet.point(row.evidence);
      return row;
    });
    receipt.answers.unshift(item);
    this.#part(".questions ol").prepend(item);
    item.parentElement.scrollTop = 0;
  }

  /** A receipt that failed has its row too, as in the command's output. */
  async #download(kind) {
    const faulty = this.#receipts.find((receipt) => receipt.draft?.faults.length);
    try {
      if (faulty) {
        this.#choose(faulty);
        throw new Error(`${faulty.file.name}: ${faulty.draft.faults[0]}`);
      }
      const records = this.#receipts.map(
        ({ file, draft, error }) => draft?.toRecord() ?? Draft.failed(file.name, error),
      );
      if (kind === "json") {
        download(
          "receipts.json",
          new Blob([JSON.stringify(records, null, 2)], { type: "application/json" }),
        );
      } else {
        const brief = records.map(({ text, evidence, ...rest }) => ({
          ...rest,
          evidence: { phone: evidence?.phone },
        }));
        download(`${kind}.csv`, await this.#backend.table(brief, kind));
      }
      this.#hasUnsavedCorrections = false;
      say(this.#part(".refusal"), null);
    } catch (error) {
      say(this.#part(".refusal"), error.message);
    }
  }
}

/** A receipt's place on the shelf says what it is, and whether it needs a look. */
function label({ file, state, draft, button }) {
  const isUnsure =
    draft &&
    [...draft.faults, ...draft.warnings, ...draft.checks.filter((check) => !check.holds)].length;
  const about = draft ? (draft.field("date").value ?? "No date") : "Ready";
  const status = { waiting: "Waiting", reading: "Reading…", failed: "Could not be read" }[state];
  button.className = isUnsure ? "unsure" : state;
  button.title = file.name;
  button.replaceChildren(
    element("span", {}, draft?.field("store").value ?? file.name),
    element("strong", {}, draft?.field("total").value),
    element("small", {}, status ?? (isUnsure ? `${about} · needs a look` : about)),
  );
}
