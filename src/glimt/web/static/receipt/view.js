// The receipt view: a shelf of receipts, and the chosen one's picture, record and questions.

import { counted, element, isRepeat, onAction, say, setCurrent, showOffers } from "../dom.js";
import { openPicture } from "../pictures.js";
import { Sheet, placeOf } from "../sheet.js";
import { Shelf } from "../shelf.js";
import { Questions } from "./answers.js";
import { Books, isResults, ownersOf, readResults } from "./books.js";
import { Crop } from "./crop.js";
import { check, drafted, needsLook, recordOf } from "./draft.js";
import { RecordForm } from "./form.js";

const AT_ONCE = 3; // uploads; a browser has six connections, and the other requests need some
const TYPING_PAUSE = 200; // milliseconds
const STATES = { waiting: "Waiting", reading: "Reading…", failed: "Could not be read" };

export class ReceiptView {
  #backend;
  #handOver;
  #shelf; // each entry has a `state`, and once it is read what `drafted` gives
  #sheet;
  #form;
  #questions;
  #crop;
  #books;
  #chosen = null;
  #reading = new Set();
  #buttons = new WeakMap();
  #timers = new WeakMap();

  /** `handOver` gives a file to another view. */
  constructor(root, backend, store, handOver) {
    this.root = root;
    this.#backend = backend;
    this.#handOver = handOver;
    this.#shelf = new Shelf(store, "receipt", (entry) => this.#changed(entry));
    this.#sheet = new Sheet(this.#part(".sheet"), backend, {
      picked: (box) => this.#form.focus(box),
    });
    this.#form = new RecordForm(this.#part(".record"), {
      point: (evidence) => this.#sheet.point(evidence),
      edited: (entry) => this.#edited(entry),
    });
    this.#questions = new Questions(this.#part(".questions"), (...asked) => this.#answer(...asked));
    this.#crop = new Crop(root, (entry) => {
      this.#questions.askAgain(entry);
      this.#choose(entry);
    });
    this.#part("[data-action=crop]").hidden = !backend.hasVqa;
    onAction(root, "crop", () => {
      if (this.#sheet.picture) this.#crop.choose(this.#chosen, this.#sheet.picture);
    });
    this.#books = new Books(root, backend, this.#shelf, {
      changed: () => this.#showShelf(),
      choose: (entry) => this.#choose(entry),
    });
    onAction(root, "remove", (event) => isRepeat(event) || this.#remove(this.#chosen));
    onAction(root, "retry", () => this.#enqueue([this.#chosen]));
    onAction(root, "retry-all", () => this.#enqueue(this.#inState("failed")));
    onAction(root, "previous", () => this.#step(-1));
    onAction(root, "next", () => this.#step(1));
    onAction(root, "confirm", (event) => isRepeat(event) || this.#confirm());
    onAction(root, "queue", ({ currentTarget: button }) => {
      button.setAttribute("aria-pressed", !this.#isQueue);
      if (this.#isQueue && !needsLook(this.#chosen)) this.#step(1);
      this.#showShelf();
    });
    addEventListener("keydown", (event) => root.hidden || this.#press(event));
  }

  async load() {
    await this.#shelf.load();
    this.#choose(this.#shelf.entries[0]);
    this.#readMore();
  }

  /** The picture of an opened record joins that record, and is not read again. */
  async add(files) {
    const added = [];
    for (const file of files.filter(isResults)) added.push(...(await this.#reopen(file)));
    for (const file of files.filter((each) => !isResults(each))) {
      const owners = await ownersOf(file, this.#shelf.entries);
      const kept = this.#shelf.keep(file);
      for (const entry of owners)
        this.#shelf.save(entry, entry.row ? kept : { ...kept, state: "waiting", error: null });
      added.push(owners[0] ?? this.#shelf.add({ ...kept, state: "waiting" }));
    }
    this.#choose(added[0] ?? this.#chosen);
    this.#readMore();
  }

  async #reopen(file) {
    try {
      if (!this.#backend.onServer) throw new Error("Only glimt serve opens records.");
      const entries = [];
      for (const row of await readResults(file)) {
        const name = row.image.split(/[\\/]/).at(-1);
        const entry = row.error
          ? { state: "failed", error: row.error }
          : drafted({ items: [], ...row });
        await check(this.#backend, entry);
        entries.push({ ...entry, name });
      }
      return entries.map((entry) => this.#shelf.add(entry));
    } catch (error) {
      return [this.#shelf.add({ name: file.name, state: "failed", error: error.message })];
    }
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }

  get #isQueue() {
    return this.#part("[data-action=queue]").getAttribute("aria-pressed") === "true";
  }

  #inState(state) {
    return this.#shelf.entries.filter((entry) => entry.state === state);
  }

  #enqueue(entries) {
    for (const entry of entries.filter(({ fileId }) => fileId))
      this.#shelf.save(entry, { state: "waiting", error: null });
    this.#choose(this.#chosen);
    this.#readMore();
  }

  #readMore() {
    const waiting = this.#inState("waiting").filter((entry) => !this.#reading.has(entry));
    for (const entry of waiting.slice(0, AT_ONCE - this.#reading.size)) this.#read(entry);
    this.#showShelf();
    this.#books.update();
  }

  /** A file's further receipts follow its first on the shelf. */
  async #read(entry) {
    this.#reading.add(entry);
    const { id, fileId, name } = entry;
    try {
      const file = await this.#shelf.file(entry);
      if (!file) throw new Error("The picture is no longer stored: add it again.");
      const read = this.#backend.onServer
        ? (await this.#backend.readReceipts(file)).map(drafted)
        : await openPicture(this.#backend, file).then(() => [{ state: "read" }]);
      for (const each of read) await check(this.#backend, each).catch(() => {});
      if (entry.state === "waiting" && this.#shelf.has(entry)) {
        this.#shelf.save(entry, read[0]);
        for (const [at, part] of read.slice(1).entries())
          this.#shelf.add({ ...part, fileId, name, id: `${id}-${String(at).padStart(3, "0")}` });
      }
    } catch (error) {
      if (entry.state === "waiting")
        this.#shelf.save(entry, { state: "failed", error: error.message });
    }
    this.#reading.delete(entry);
    if (entry === this.#chosen) this.#choose(entry);
    this.#readMore();
  }

  #changed(entry) {
    if (!this.#chosen || entry === this.#chosen)
      this.#choose(this.#shelf.has(entry) ? entry : this.#shelf.entries[0]);
    this.#showShelf();
    this.#books.update();
  }

  #edited(entry) {
    this.#shelf.save(entry, { editedAt: Math.max(Date.now(), (entry.editedAt ?? 0) + 1) });
    say(this.#part(".refusal"), null);
    clearTimeout(this.#timers.get(entry));
    const checkAndSave = () => this.#check(entry).then(() => this.#shelf.save(entry));
    this.#timers.set(entry, setTimeout(checkAndSave, TYPING_PAUSE));
  }

  /** It saves nothing: a tab that only shows a receipt must not write over one that edits it. */
  async #check(entry) {
    let outage = null;
    try {
      await check(this.#backend, entry);
      if (!this.#backend.hasVqa) this.#questions.askAgain(entry);
    } catch (error) {
      outage = error.message;
    }
    if (entry === this.#chosen) this.#form.showVerdict(outage);
    this.#showShelf();
    this.#books.update();
  }

  async #answer(entry, question, tell, isNew) {
    if (this.#backend.hasVqa) {
      const picture = (await this.#crop.cutOut(entry)) ?? (await this.#shelf.file(entry));
      return this.#backend.askPicture(picture, question, tell);
    }
    await check(this.#backend, entry);
    const row = await this.#backend.askRecord(recordOf(entry), question, tell);
    if (isNew && entry === this.#chosen) this.#sheet.point(row.evidence);
    return row;
  }

  #press(event) {
    if (event.target.closest("dialog")) return;
    const isTyping = event.target.matches("input, textarea, select");
    const letter = isTyping || event.ctrlKey || event.metaKey ? null : { j: 1, k: -1 }[event.key];
    const step = (event.altKey ? { ArrowDown: 1, ArrowUp: -1 }[event.key] : null) ?? letter;
    if (step) this.#step(step);
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat)
      this.#confirm();
    else return;
    event.preventDefault();
  }

  /** To the next receipt; in the queue, to the next that needs a look. */
  #step(by, isQueue = this.#isQueue) {
    const { entries } = this.#shelf;
    const at = entries.indexOf(this.#chosen);
    const after = [...entries.slice(at + 1), ...entries.slice(0, Math.max(at, 0))];
    const next = (by > 0 ? after : after.toReversed()).find(
      (entry) => !isQueue || needsLook(entry),
    );
    if (!next) return;
    this.#choose(next);
    this.#buttons.get(next).scrollIntoView({ block: "nearest" });
    if (isQueue) this.#form.focusDoubt();
  }

  async #confirm() {
    const entry = this.#chosen;
    if (!entry?.row) return;
    await this.#check(entry);
    const { review = [] } = recordOf(entry);
    this.#shelf.save(entry, { confirmed: [...new Set([...entry.confirmed, ...review])] });
    await this.#check(entry);
    if (needsLook(entry)) this.#form.focusDoubt();
    else if (entry === this.#chosen) this.#step(1, true);
  }

  #remove(entry) {
    const index = this.#shelf.entries.indexOf(entry);
    this.#shelf.remove(entry, `${entry.name} was removed.`, () => {
      this.#choose(entry);
      this.#readMore();
    });
    this.#choose(this.#shelf.entries[index] ?? this.#shelf.entries.at(-1));
    this.#books.update();
  }

  async #choose(entry) {
    this.#chosen = entry ?? null;
    this.#showShelf();
    if (!entry) return;
    const { state, row, error } = entry;
    this.#form.show(entry);
    this.#questions.show(entry);
    say(this.#part(".column > .progress"), state === "waiting" ? "Reading…" : null);
    this.#part(".failure").hidden = !error;
    this.#part(".failure span").textContent = error;
    this.#part("[data-action=retry]").hidden = !entry.fileId;
    if (row) this.#check(entry);
    const file = await this.#shelf.file(entry);
    if (entry !== this.#chosen) return;
    const evidence = Object.values(row?.evidence ?? {});
    this.#sheet.show(
      entry.name,
      file,
      [...new Map(evidence.map((e) => [placeOf(e), e])).values(), ...this.#crop.show(entry)],
      row?.pages?.[0],
    );
    const signs = [row?.date, row?.total, row?.currency, row?.items[0]].filter(Boolean);
    const isOther = file && row && signs.length <= 2;
    showOffers(this.#part(".elsewhere"), isOther ? ["formula", "page"] : [], (view) => {
      this.#remove(entry);
      this.#handOver(view, file);
    });
  }

  #showShelf() {
    const { entries } = this.#shelf;
    const [pending, failed] = ["waiting", "failed"].map((state) => this.#inState(state).length);
    const done = entries.length - pending;
    this.#part(".welcome").hidden = entries.length > 0;
    this.#part(".bench").hidden = entries.length === 0;
    const count = pending ? `Reading: ${done} of ${entries.length} done` : counted(done, "receipt");
    this.#part(".count").textContent = failed ? `${count}, ${failed} failed` : count;
    const progress = {
      max: entries.length || 1,
      value: done,
      hidden: !pending || entries.length < 2,
    };
    Object.assign(this.#part("progress"), progress);
    this.#part("[data-action=retry-all]").hidden = !this.#inState("failed").some(
      ({ fileId }) => fileId,
    );
    this.#part("[data-action=queue]").textContent =
      `To review: ${entries.filter(needsLook).length}`;
    this.#part("[data-action=confirm]").disabled = !this.#chosen || !needsLook(this.#chosen);
    const duplicate = this.#books.duplicates.get(this.#chosen);
    say(this.#part(".duplicate"), duplicate && `It is ${duplicate}. The sums count it once.`);
    for (const button of this.root.querySelectorAll("[data-download]"))
      button.disabled = pending > 0;
    const shown = entries.filter(
      (each) => !this.#isQueue || needsLook(each) || each === this.#chosen,
    );
    const [list, items] = [
      this.#part(".shelf ol"),
      shown.map((entry) => this.#button(entry).parentElement),
    ];
    if (
      items.length !== list.children.length ||
      items.some((item, at) => item !== list.children[at])
    )
      list.replaceChildren(...items);
  }

  /** A receipt's place on the shelf says what it is, and whether it needs a look. */
  #button(entry) {
    if (!this.#buttons.has(entry)) {
      const parts = ["span", "strong", "small"].map((tag) => element(tag));
      const button = element("button", { onclick: () => this.#choose(entry) }, ...parts);
      this.#buttons.set(entry, element("li", {}, button).firstChild);
    }
    const [button, { store, total, date }] = [this.#buttons.get(entry), recordOf(entry)];
    const state = this.#reading.has(entry) ? "reading" : entry.state;
    const remark = this.#books.duplicates.has(entry)
      ? "duplicate"
      : needsLook(entry) && "needs a look";
    const about = [entry.row ? (date ?? "No date") : "Ready", remark].filter(Boolean).join(" · ");
    button.className = remark ? "unsure" : state;
    button.title = entry.name;
    setCurrent(button, entry === this.#chosen);
    for (const [at, text] of [store ?? entry.name, total ?? "", STATES[state] ?? about].entries())
      if (button.children[at].textContent !== text) button.children[at].textContent = text;
    return button;
  }
}
