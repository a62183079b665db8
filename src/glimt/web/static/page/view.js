// The page view: a page with its blocks, beside its editable markup and a preview of that.

import {
  copy,
  download,
  element,
  isRepeat,
  note,
  onAction,
  say,
  setCurrent,
  showBlob,
  toast,
} from "../dom.js";
import { Sheet } from "../sheet.js";
import { Shelf } from "../shelf.js";

const TYPING_PAUSE = 400; // milliseconds
const DOUBTFUL = 0.5;
const NOTATIONS = { typst: "Typst", markdown: "Markdown", latex: "LaTeX" };

export class PageView {
  #backend;
  #shelf; // each entry has the `page` on show, and `read`: by page, {row, text} or {error}
  #sheet;
  #area;
  #chosen = null;
  #reading = new Map(); // by entry and page, the promise of its reading
  #previewed = null;
  #timer;

  constructor(root, backend, store) {
    this.root = root;
    this.#backend = backend;
    this.#shelf = new Shelf(store, "page", () =>
      this.#choose(this.#shelf.has(this.#chosen) ? this.#chosen : this.#shelf.entries.at(-1)),
    );
    this.#sheet = new Sheet(this.#part(".sheet"), backend, {
      picked: (box) => this.#select(box),
      turnTo: (page) => {
        this.#shelf.save(this.#chosen, { page });
        this.#choose(this.#chosen);
      },
    });
    this.#area = this.#part("textarea");
    this.#area.addEventListener("input", () => this.#edit(this.#area.value));
    onAction(root, "revert", () => this.#edit((this.#area.value = this.#current.row.typst)));
    onAction(root, "remove", (event) => isRepeat(event) || this.#remove(this.#chosen));
    onAction(root, "retry", () => this.#read(this.#chosen, this.#chosen.page));
    onAction(root, "read-all", () => this.#readAll(this.#chosen, this.#sheet.pages));
    onAction(root, "save", () => this.#download(this.#chosen));
    for (const button of root.querySelectorAll("[data-copy]"))
      button.addEventListener("click", () => this.#copy(button.dataset.copy));
  }

  async load() {
    await this.#shelf.load();
    this.#choose(this.#shelf.entries.at(-1));
  }

  async add(files) {
    const entries = files.map((file) =>
      this.#shelf.add({ ...this.#shelf.keep(file), page: 1, read: {} }),
    );
    this.#choose(entries[0]);
    for (const entry of entries) await this.#read(entry, 1);
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }

  get #current() {
    return this.#chosen?.read[this.#chosen.page];
  }

  /** Unless it has been read, or is being read. */
  #read(entry, page) {
    const key = `${entry.id} ${page}`;
    const read = async () => {
      delete entry.read[page];
      this.#show();
      let outcome;
      try {
        const row = await this.#backend.readPage(await this.#shelf.file(entry), page);
        outcome = { row, text: row.typst };
      } catch (error) {
        outcome = { error: error.message };
      }
      this.#reading.delete(key);
      if (!entry.read[page]?.row) entry.read[page] = outcome;
      this.#shelf.save(entry);
      if (entry === this.#chosen && page === entry.page) this.#choose(entry);
      else this.#show();
    };
    if (!entry.read[page]?.row && !this.#reading.has(key)) this.#reading.set(key, read());
    return this.#reading.get(key);
  }

  async #readAll(entry, pages) {
    for (let page = 1; page <= pages && this.#shelf.has(entry); page++)
      await this.#read(entry, page);
  }

  #edit(text) {
    this.#current.text = text;
    this.#shelf.save(this.#chosen);
    this.#show();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#preview(), TYPING_PAUSE);
  }

  #remove(entry) {
    this.#shelf.remove(entry, `${entry.name} was removed.`, () => this.#choose(entry));
    this.#choose(this.#shelf.entries.at(-1));
  }

  async #choose(entry) {
    this.#chosen = entry ?? null;
    if (entry && !this.#current) this.#read(entry, entry.page);
    const text = this.#current?.text ?? "";
    if (this.#area.value !== text) this.#area.value = text;
    this.#show();
    if (!entry) return;
    this.#preview();
    const file = await this.#shelf.file(entry);
    if (entry !== this.#chosen) return;
    const { page, row } = { page: entry.page, ...this.#current };
    const boxes = (row?.blocks ?? []).map(
      ({ box: [left, top, right, bottom], typst, confidence }) => ({
        corners: [
          [left, top],
          [right, top],
          [right, bottom],
          [left, bottom],
        ],
        page,
        width: row.size[0],
        isDoubted: confidence < DOUBTFUL,
        typst,
      }),
    );
    await this.#sheet.show(entry.name, file, boxes, page);
    this.#show();
  }

  #show() {
    const { entries } = this.#shelf;
    this.#part(".welcome").hidden = entries.length > 0;
    this.#part(".bench").hidden = entries.length === 0;
    this.#part(".shelf ol").replaceChildren(...entries.map((entry) => this.#item(entry)));
    if (!this.#chosen) return;
    const { row, text, error } = this.#current ?? {};
    say(this.#part(".column > .progress"), this.#current ? null : "Reading…");
    this.#part(".failure").hidden = !error;
    this.#part(".failure span").textContent = error;
    this.#part(".markup").hidden = !row;
    this.#part("[data-action=revert]").hidden = text === row?.typst;
    for (const button of this.root.querySelectorAll("[data-copy]:not(.primary)"))
      button.disabled = text !== row?.typst; // they are made from the reading, not from the edits
    this.#part(".warnings").replaceChildren(
      ...(row?.warnings ?? []).map((warning) => note(warning)),
    );
    this.#part("[data-action=read-all]").hidden =
      pagesRead(this.#chosen).length >= this.#sheet.pages;
  }

  #item(entry) {
    const failed = Object.values(entry.read).filter(({ error }) => error).length;
    const about = `${pagesRead(entry).length} read${failed ? `, ${failed} failed` : ""}`;
    const parts = [element("span", {}, entry.name), element("small", {}, about)];
    const button = element(
      "button",
      { class: failed > 0 && "failed", onclick: () => this.#choose(entry) },
      ...parts,
    );
    setCurrent(button, entry === this.#chosen);
    return element("li", {}, button);
  }

  /** A block's markup, or its start if the rest has been edited or joined to another's. */
  #select(box) {
    this.#sheet.point([box]);
    const found = [box.typst, box.typst.slice(0, 24)].find((text) =>
      this.#area.value.includes(text),
    );
    if (!found) return;
    const start = this.#area.value.indexOf(found);
    this.#area.setSelectionRange(start, start);
    this.#area.blur(); // it scrolls to the caret when it gets the focus
    this.#area.focus();
    this.#area.setSelectionRange(start, start + found.length);
  }

  async #preview() {
    const text = this.#current?.text;
    if (text === this.#previewed) return;
    this.#previewed = text;
    const figure = this.#part(".preview");
    if (text === undefined) return showBlob(figure.querySelector("img"), null);
    const { svg, message, isOutage } = await this.#backend
      .typeset(text, true)
      .catch((error) => error);
    if (text !== this.#previewed) return;
    if (isOutage) this.#previewed = null;
    say(this.#part(".problem"), message);
    figure.classList.toggle("stale", !svg);
    if (svg) showBlob(figure.querySelector("img"), new Blob([svg], { type: "image/svg+xml" }));
  }

  async #copy(notation) {
    const entry = this.#chosen;
    const converted = async () =>
      (await this.#backend.readPage(await this.#shelf.file(entry), entry.page, notation))[notation];
    try {
      const text = notation === "typst" ? this.#current.text : await converted();
      toast(
        (await copy(text)) ? `Copied as ${NOTATIONS[notation]}` : "The browser refused to copy.",
      );
    } catch (error) {
      toast(error.message);
    }
  }

  #download(entry) {
    const pages = Array.from(
      { length: this.#sheet.pages },
      (_, at) => entry.read[at + 1]?.text ?? `// Page ${at + 1} was not read.`,
    );
    const document = `${this.#backend.preamble}${pages.join("\n\n")}\n`;
    download(
      `${entry.name.replace(/\.\w+$/, "")}.typ`,
      new Blob([document], { type: "text/plain" }),
    );
  }
}

const pagesRead = (entry) => Object.values(entry.read).filter(({ row }) => row);
