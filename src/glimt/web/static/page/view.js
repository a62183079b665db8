// The page view: a page with its blocks, beside its editable markup and a preview of that.

import {
  copy,
  counted,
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
// An empty frame, and the comment on a figure's.
const FRAME = /(rect\(width: [\d.]+em, height: [\d.]+em\))(?:(\)) \/\/ .*)?/g;
const NOTATIONS = { typst: "Typst", markdown: "Markdown", latex: "LaTeX" };

export class PageView {
  #backend;
  #shelf; // each entry has the `page` on show, and `read`: by page, {row, text} or {error}
  #sheet;
  #area;
  #chosen = null;
  #boxes = [];
  #reading = new Map(); // by entry and page, the promise of its reading
  #previewed = null;
  #timer;

  /** `handOver` gives a file to another view. */
  constructor(root, backend, store, handOver) {
    this.root = root;
    this.#backend = backend;
    this.#shelf = new Shelf(store, "page", () =>
      this.#display(this.#shelf.has(this.#chosen) ? this.#chosen : this.#shelf.entries.at(-1)),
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
    for (const type of ["click", "keyup"])
      this.#area.addEventListener(type, () => this.#pointAtCaret());
    onAction(root, "revert", () => this.#edit((this.#area.value = this.#current.row.typst)));
    onAction(root, "remove", (event) => isRepeat(event) || this.#remove(this.#chosen));
    onAction(root, "retry", () => this.#read(this.#chosen, this.#chosen.page));
    onAction(root, "read-all", () => this.#readAll(this.#chosen, this.#pages));
    onAction(root, "retry-all", async () => {
      for (const [entry, page] of this.#failures) await this.#read(entry, page);
    });
    onAction(root, "as-receipt", async (event) => {
      if (isRepeat(event)) return;
      const entry = this.#chosen;
      const file = await this.#shelf.file(entry);
      this.#remove(entry);
      handOver("receipt", file);
    });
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

  /** A reading knows their number too, when the server is not there to draw the picture. */
  get #pages() {
    const stated = pagesRead(this.#chosen)[0]?.row.fingerprint?.match(/ part \d+ of (\d+)/);
    return Math.max(this.#sheet.pages, stated?.[1] ?? 1);
  }

  /** Each as an entry and a page. */
  get #failures() {
    return this.#shelf.entries.flatMap((entry) => pagesFailed(entry).map((page) => [entry, page]));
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

  #choose(entry) {
    if (entry && !entry.read[entry.page]) this.#read(entry, entry.page);
    this.#display(entry);
  }

  async #display(entry) {
    this.#chosen = entry ?? null;
    const text = this.#current?.text ?? "";
    if (this.#area.value !== text) this.#area.value = text;
    this.#show();
    if (!entry) return;
    this.#preview();
    const file = await this.#shelf.file(entry);
    if (entry !== this.#chosen) return;
    const { page, row } = { page: entry.page, ...this.#current };
    this.#boxes = (row?.blocks ?? []).map(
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
    await this.#sheet.show(entry.name, file, this.#boxes, page);
    this.#show();
  }

  #show() {
    const { entries } = this.#shelf;
    this.#part(".welcome").hidden = entries.length > 0;
    this.#part(".bench").hidden = entries.length === 0;
    this.#part(".shelf ol").replaceChildren(...entries.map((entry) => this.#item(entry)));
    this.#part("[data-action=retry-all]").hidden = this.#failures.length === 0;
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
    this.#part("[data-action=read-all]").hidden = pagesRead(this.#chosen).length >= this.#pages;
  }

  #item(entry) {
    const failed = pagesFailed(entry).length;
    const about = `${counted(pagesRead(entry).length, "page")} read${failed ? `, ${failed} failed` : ""}`;
    const parts = [element("span", {}, entry.name), element("small", {}, about)];
    const button = element(
      "button",
      { class: failed > 0 && "failed", onclick: () => this.#choose(entry) },
      ...parts,
    );
    setCurrent(button, entry === this.#chosen);
    return element("li", {}, button);
  }

  /** Where each block's markup is, or its start if the rest has been edited or joined to another's. */
  #places() {
    const text = this.#area.value;
    let reached = 0; // so that two blocks which read the same are told apart
    return this.#boxes.flatMap((box) => {
      const parts = [box.typst, box.typst.slice(0, 24)];
      const found = parts.find((part) => part && text.includes(part));
      if (!found) return [];
      const start = text.indexOf(found, text.includes(found, reached) ? reached : 0);
      reached = start + found.length;
      return [{ box, start, end: reached }];
    });
  }

  #pointAtCaret() {
    const caret = this.#area.selectionStart;
    const place = this.#places().find(({ start, end }) => start <= caret && caret <= end);
    if (place) this.#sheet.point([place.box]);
  }

  #select(box) {
    this.#sheet.point([box]);
    const { start, end } = this.#places().find((place) => place.box === box) ?? {};
    if (!end) return;
    this.#area.setSelectionRange(start, start);
    this.#area.blur(); // it scrolls to the caret when it gets the focus
    this.#area.focus();
    this.#area.setSelectionRange(start, end);
    this.#area.scrollIntoView({ block: "nearest" }); // from under the picture, on a phone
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
    const [entry, { row, text: typst }] = [this.#chosen, this.#current];
    const converted = async () =>
      (await this.#backend.readPage(await this.#shelf.file(entry), row.page, notation))[notation];
    try {
      // It is kept, as a browser may refuse to copy so long after the click, and take a second one.
      const text = notation === "typst" ? typst : (row[notation] ??= await converted());
      toast(
        (await copy(text)) ? `Copied as ${NOTATIONS[notation]}` : "The browser refused to copy.",
      );
    } catch (error) {
      toast(error.message);
    }
  }

  /** A page's markup, with the pictures in those of its frames that the edits have left. */
  async #withFigures(entry, page) {
    const { text } = entry.read[page];
    if (!text.match(FRAME)) return text;
    const figures = await this.#backend.readFigures(await this.#shelf.file(entry), page);
    const bySize = Map.groupBy(figures, ({ frame }) => frame);
    // A frame is known only by its size, so of several alike all must be left.
    for (const [frame, alike] of bySize)
      if (text.split(frame).length - 1 !== alike.length) bySize.delete(frame);
    return text.replace(FRAME, (whole, frame, end = "") =>
      bySize.has(frame) ? bySize.get(frame).shift().image + end : whole,
    );
  }

  async #download(entry) {
    const pages = [];
    try {
      for (let page = 1, count = this.#pages; page <= count; page++)
        pages.push(
          entry.read[page]?.row
            ? await this.#withFigures(entry, page)
            : `// Page ${page} was not read.`,
        );
    } catch (error) {
      return toast(`Its figures could not be fetched. ${error.message}`);
    }
    const empty = pages.join().match(FRAME)?.length;
    if (empty) toast(`After the edits, no picture fits ${counted(empty, "frame")}.`);
    const missing = pages.length - pagesRead(entry).length;
    if (missing) toast(`The file lacks ${counted(missing, "page")}, not read yet.`);
    const document = `${this.#backend.preamble}${pages.join("\n\n")}\n`;
    download(
      `${entry.name.replace(/\.\w+$/, "")}.typ`,
      new Blob([document], { type: "text/plain" }),
    );
  }
}

const pagesRead = (entry) => Object.values(entry.read).filter(({ row }) => row);
const pagesFailed = ({ read }) =>
  Object.keys(read)
    .map(Number)
    .filter((page) => read[page].error);
