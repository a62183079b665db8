// The formula view: a picture, the reading of it or of a box in it, and the visit's earlier readings.

import { element, onAction, say, setCurrent, toast } from "../dom.js";
import { createPager, cut, draw, isPdf, openPicture } from "../pictures.js";
import { Cropper } from "./cropper.js";
import { doubtsOf } from "./editor.js";
import { Result } from "./result.js";

const KEPT = 30;
const THUMBNAIL = 460;

/** A whole page of a PDF waits for a box; a PDF of one formula does not. */
const isDocument = ({ file, pages, image }) =>
  isPdf(file) && (pages > 1 || image.height > image.width / 2);

export class FormulaView {
  #backend;
  #cropper;
  #result;
  #showPage;
  #picture = null;
  #readings = [];
  #turn = 0; // of the user's latest wish; what an earlier one brings late is not put on show

  constructor(root, backend) {
    this.root = root;
    this.#backend = backend;
    const readBox = (box) =>
      this.#attempt("Reading…", (steps) => this.#read(this.#picture, box, steps));
    this.#cropper = new Cropper(root.querySelector(".cropper"), readBox);
    onAction(root, "whole", () => readBox(null));
    this.#showPage = createPager(root.querySelector(".pager"), (page) =>
      this.#open(this.#picture.file, page),
    );
    this.#result = new Result(root.querySelector(".result"), backend, (reading) => {
      reading.button.querySelector("code").textContent = reading.text;
    });
  }

  async add(files) {
    this.root.querySelector(".welcome").hidden = true;
    this.root.querySelector(".bench").hidden = false;
    if (files.length > KEPT) toast(`Only the first ${KEPT} are read. For more, use glimt formula.`);
    for (const file of files.slice(0, KEPT)) {
      this.#showPicture(null, null, file.name);
      const failure = await this.#open(file, 1);
      if (failure && files.length > 1) toast(`${file.name}: ${failure}`);
    }
  }

  #open(file, page) {
    return this.#attempt("Opening…", async (steps) => {
      const picture = await openPicture(this.#backend, file, page);
      if (steps.isLatest()) this.#showPicture(picture, null);
      if (!isDocument(picture)) await this.#read(picture, null, steps);
    });
  }

  async #read(picture, box, { isLatest, tell }) {
    if (isLatest()) this.#showPicture(picture, box);
    tell("Reading…");
    const piece = box && (await cut(picture.image, box));
    const row = await this.#backend.readFormula(piece ?? picture.blob, tell);
    const reading = { picture, box, piece, row, text: row.typst, doubts: doubtsOf(row) };
    this.#keep(reading);
    if (!isLatest()) return;
    this.#showReading(reading);
    this.root.querySelector(".result").scrollIntoView({ block: "nearest" });
  }

  /** Runs `work` with its progress and its failure on show. Gives the failure, if any. */
  async #attempt(activity, work) {
    const turn = this.#begin();
    const isLatest = () => turn === this.#turn;
    const tell = (text) => isLatest() && say(this.root.querySelector(".progress"), text);
    tell(activity);
    try {
      await work({ isLatest, tell });
    } catch (error) {
      if (isLatest()) say(this.root.querySelector(".failure"), error.message);
      return error.message;
    } finally {
      tell(null);
    }
  }

  #begin() {
    for (const part of this.root.querySelectorAll(".progress, .failure")) say(part, null);
    this.#showReading(null);
    return ++this.#turn;
  }

  #showPicture(picture, box, name = picture.file.name) {
    this.#picture = picture;
    this.root.querySelector(".name").textContent = name;
    const needsBox = Boolean(picture) && isDocument(picture);
    this.root.querySelector("[data-action=whole]").hidden = !box && !needsBox;
    this.root.querySelector(".hint").hidden = !picture;
    this.#cropper.show(picture, box, needsBox);
    this.#showPage(picture);
  }

  #showReading(reading) {
    this.#result.show(reading);
    for (const other of this.#readings) setCurrent(other.button, other === reading);
  }

  #keep(reading) {
    const onclick = () => {
      this.#begin();
      this.#showPicture(reading.picture, reading.box);
      this.#showReading(reading);
    };
    const thumbnail = draw(reading.picture.image, reading.box, THUMBNAIL);
    reading.button = element("button", { onclick }, thumbnail, element("code", {}, reading.text));
    this.root.querySelector(".history ol").prepend(element("li", {}, reading.button));
    this.#readings.push(reading);
    if (this.#readings.length > KEPT) this.#readings.shift().button.parentElement.remove();
  }
}
