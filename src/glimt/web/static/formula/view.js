// The formula view: a picture, the reading of it or of a box in it, and the earlier readings.

import { Cropper } from "../cropper.js";
import { element, isRepeat, onAction, say, setCurrent, showBlob, showOffers } from "../dom.js";
import { createPager, cut, isPdf, openPicture } from "../pictures.js";
import { Shelf } from "../shelf.js";
import { Result } from "./result.js";

const THUMBNAIL = 460;
/** What a refusal says the picture seems to be, and the view for that. */
const ELSEWHERE = { receipt: /seems to be a receipt/, page: /seems to be text|several formulas/ };

/** A whole page of a PDF waits for a box; a PDF of one formula does not. */
const isDocument = ({ file, pages, image }) =>
  isPdf(file) && (pages > 1 || image.height > image.width / 2);

export class FormulaView {
  #backend;
  #handOver;
  #shelf; // each entry has a `state`, a `page` and a `box`; and once it is read a `row` and a `text`
  #cropper;
  #result;
  #showPage;
  #chosen = null;
  #picture = null;
  #buttons = new WeakMap();
  #queue = Promise.resolve();

  /** `handOver` gives a file to another view. */
  constructor(root, backend, store, handOver) {
    this.root = root;
    this.#backend = backend;
    this.#handOver = handOver;
    this.#shelf = new Shelf(store, "formula", (entry) => {
      if (this.#chosen && entry !== this.#chosen) this.#showHistory();
      else this.#choose(this.#shelf.has(entry) ? entry : this.#shelf.entries.at(-1));
    });
    this.#cropper = new Cropper(this.#part(".cropper"), (box) => this.#readBox(box));
    this.#showPage = createPager(this.#part(".pager"), (page) => this.#turnTo(page));
    this.#result = new Result(this.#part(".result"), backend, (entry) => {
      this.#shelf.save(entry);
      this.#button(entry);
    });
    onAction(root, "whole", () => this.#readBox(null));
    onAction(root, "remove", (event) => isRepeat(event) || this.#remove(this.#chosen));
    onAction(root, "retry", () => this.#enqueue([this.#chosen]));
    onAction(root, "retry-all", () => this.#enqueue(this.#inState("failed")));
  }

  async load() {
    await this.#shelf.load();
    this.#choose(this.#shelf.entries.at(-1));
    this.#enqueue(this.#inState("waiting"));
  }

  add(files) {
    const blank = { state: "waiting", page: 1, box: null, mayBeDocument: true };
    const entries = files.map((file) => this.#shelf.add({ ...this.#shelf.keep(file), ...blank }));
    this.#choose(entries[0]);
    this.#enqueue(entries);
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }

  #inState(state) {
    return this.#shelf.entries.filter((entry) => entry.state === state);
  }

  #readBox(box) {
    const { fileId, name } = this.#chosen;
    const entry = this.#shelf.add({
      fileId,
      name,
      page: this.#picture.page,
      box,
      state: "waiting",
    });
    this.#choose(entry);
    this.#read(entry);
  }

  /** A document has one entry that waits for a box, on whichever page it was left. */
  #turnTo(page) {
    const { fileId, name } = this.#chosen;
    const open = this.#inState("open").find((entry) => entry.fileId === fileId);
    const entry = open ?? this.#shelf.add({ fileId, name, box: null, state: "open" });
    this.#shelf.save(entry, { page });
    this.#choose(entry);
  }

  #enqueue(entries) {
    for (const entry of entries) {
      this.#update(entry, { state: "waiting", error: null });
      this.#queue = this.#queue.then(() => this.#read(entry));
    }
  }

  async #read(entry) {
    if (!this.#shelf.has(entry) || entry.state !== "waiting") return;
    const tell = (text) => entry === this.#chosen && say(this.#part(".progress"), text);
    try {
      const picture = await this.#open(entry);
      const thumbnail = await cut(picture.image, entry.box, THUMBNAIL);
      this.#update(entry, { thumbnail });
      if (entry.mayBeDocument && isDocument(picture)) return this.#update(entry, { state: "open" });
      const blob = entry.box ? await cut(picture.image, entry.box) : picture.blob;
      const row = await this.#backend.readFormula(blob, tell);
      if (entry.state === "waiting") this.#update(entry, { state: "read", row, text: row.typst });
      if (entry === this.#chosen) this.#part(".result").scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (entry.state === "waiting") this.#update(entry, { state: "failed", error: error.message });
    }
  }

  async #open(entry) {
    const file = await this.#shelf.file(entry);
    if (!file) throw new Error("The picture is no longer stored: add it again.");
    const isShown = this.#picture?.file === file && this.#picture.page === entry.page;
    return isShown ? this.#picture : openPicture(this.#backend, file, entry.page);
  }

  #update(entry, change) {
    this.#shelf.save(entry, change);
    if (entry === this.#chosen) this.#showState(entry);
    this.#showHistory();
  }

  #remove(entry) {
    const index = this.#shelf.entries.indexOf(entry);
    this.#shelf.remove(entry, `${entry.name} was removed.`, () => {
      this.#choose(entry);
      if (entry.state === "waiting") this.#enqueue([entry]);
    });
    this.#choose(this.#shelf.entries[index - 1] ?? this.#shelf.entries[0]);
  }

  async #choose(entry) {
    if (entry?.fileId !== this.#chosen?.fileId) this.#showPicture(null, null);
    this.#chosen = entry ?? null;
    this.#showHistory();
    if (!entry) return;
    this.#part(".name").textContent = entry.name;
    this.#showState(entry);
    const { page } = entry;
    const picture = await this.#open(entry).catch(() => null); // the reading tells the cause
    if (entry === this.#chosen && page === entry.page) this.#showPicture(picture, entry.box);
  }

  #showState(entry) {
    say(this.#part(".progress"), entry.state === "waiting" ? "Reading…" : null);
    this.#part(".failure").hidden = !entry.error;
    this.#part(".failure span").textContent = entry.error;
    const views = Object.keys(ELSEWHERE).filter((view) => ELSEWHERE[view].test(entry.error));
    if (entry.state === "open") views.push("page");
    const offered = views.filter((view) => this.#backend.onServer || view === "receipt");
    showOffers(this.#part(".elsewhere"), offered, async (view) => {
      const file = await this.#shelf.file(entry);
      this.#remove(entry);
      this.#handOver(view, file);
    });
    this.#result.show(entry.row ? entry : null);
  }

  #showPicture(picture, box) {
    if (picture !== this.#picture) this.#part(".stage").scrollTo(0, 0);
    this.#picture = picture;
    const needsBox = Boolean(picture) && isDocument(picture);
    this.#part("[data-action=whole]").hidden = !box && !needsBox;
    this.#part(".hint").hidden = !picture;
    this.#cropper.show(picture, box, needsBox);
    this.#showPage(picture);
  }

  #showHistory() {
    const { entries } = this.#shelf;
    this.#part(".welcome").hidden = entries.length > 0;
    this.#part(".bench").hidden = entries.length === 0;
    this.#part("[data-action=retry-all]").hidden = this.#inState("failed").length < 2;
    const list = this.#part(".history ol");
    const items = entries.toReversed().map((entry) => this.#button(entry).parentElement);
    if (
      items.length !== list.children.length ||
      items.some((item, at) => item !== list.children[at])
    )
      list.replaceChildren(...items);
  }

  #button(entry) {
    if (!this.#buttons.has(entry)) {
      const onclick = async () => {
        await this.#choose(entry);
        this.#part(entry.row ? ".result" : ".card").scrollIntoView({ block: "nearest" });
      };
      const image = element("img", { alt: "", loading: "lazy", hidden: "" });
      const button = element("button", { onclick }, image, element("code"));
      this.#buttons.set(entry, element("li", {}, button).firstChild);
    }
    const button = this.#buttons.get(entry);
    const [image, code] = button.children;
    if (entry.thumbnail && image.hidden) showBlob(image, entry.thumbnail);
    const said = { waiting: "Waiting", open: "Choose a box", failed: entry.error }[entry.state];
    code.textContent = entry.row ? entry.text : `${entry.name}: ${said}`;
    button.className = entry.state;
    setCurrent(button, entry === this.#chosen);
    return button;
  }
}
