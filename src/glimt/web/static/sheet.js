// A picture as wide as its card, with a box around each thing that was read from it.

import { onAction, say } from "./dom.js";
import { createPager, openPicture } from "./pictures.js";

const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);

/** The same for two boxes that lie on each other. */
export const placeOf = ({ page, corners }) => `${page} ${corners}`;

/** The quarter turns that set a box's text upright. */
function turnsFor({ corners: [[x0, y0], [x1, y1]] }) {
  return (4 - Math.round(Math.atan2(y1 - y0, x1 - x0) / (Math.PI / 2))) % 4;
}

export class Sheet {
  #root;
  #backend;
  #picked;
  #showPage;
  #file = null;
  #start = 1;
  #picture = null;
  #opening = null;
  #address = "";
  #turns = 0;
  #boxes = [];
  #lit = [];

  /** It fills `root`. `picked` is told the box that was clicked, and `turnTo` the page that is wanted. */
  constructor(root, backend, { picked, turnTo = (page) => this.#open(page) }) {
    root.append(document.querySelector("#sheet").content.cloneNode(true));
    this.#root = root;
    this.#backend = backend;
    this.#picked = picked;
    this.#showPage = createPager(root.querySelector(".pager"), turnTo);
    onAction(root, "zoom", ({ target }) => {
      target.setAttribute("aria-pressed", root.classList.toggle("zoomed"));
      this.#scrollToLit();
    });
    onAction(root, "turn", () => {
      this.#turns = (this.#turns + 1) % 4;
      this.#draw();
      this.#scrollToLit();
    });
  }

  get picture() {
    return this.#picture;
  }

  get pages() {
    return this.#picture?.pages ?? 1;
  }

  /** Each box has `corners` and a `page`; and a `width`, if it is not in the picture's pixels. */
  show(name, file, boxes, page = 1) {
    const isNew = file !== this.#file || page !== this.#start;
    if ((isNew || !this.#boxes.length) && boxes.length) this.#turns = turnsFor(boxes[0]);
    else if (isNew) this.#turns = 0;
    this.#boxes = boxes;
    this.#root.querySelector(".name").textContent = name;
    say(this.#root.querySelector(".hint"), file ? null : "To see its picture, drop that here too.");
    if (!isNew) return this.#draw();
    this.#file = file;
    this.#start = page;
    this.#lit = [];
    this.#opening = null;
    this.#showPicture(null);
    if (file) return this.#open(page);
  }

  /** Light these boxes up, on whichever page the first one is. */
  async point(boxes) {
    this.#lit = boxes;
    if (boxes.length && this.#picture && boxes[0].page !== this.#picture.page)
      await this.#open(boxes[0].page);
    this.#draw();
    this.#scrollToLit();
  }

  async #open(page) {
    // A file that can't be opened can't be read either, and the cause is shown there.
    const opening = openPicture(this.#backend, this.#file, page).catch(() => null);
    this.#opening = opening;
    const picture = await opening;
    if (opening !== this.#opening) return;
    if (!picture) this.#file = null; // so that the next `show` tries again
    this.#showPicture(picture);
  }

  #showPicture(picture) {
    this.#picture = picture;
    URL.revokeObjectURL(this.#address);
    this.#address = picture ? URL.createObjectURL(picture.blob) : "";
    this.#showPage(picture);
    this.#draw();
    this.#root.querySelector(".stage").scrollTo(0, 0);
  }

  #draw() {
    const svg = this.#root.querySelector(".marked");
    svg.toggleAttribute("hidden", !this.#picture);
    if (!this.#picture) return svg.replaceChildren();
    const { width, height } = this.#picture.image;
    const [across, down] = this.#turns % 2 ? [height, width] : [width, height];
    svg.setAttribute("viewBox", `0 0 ${across} ${down}`);
    const group = svg.firstChild ?? svg.appendChild(svgElement("g"));
    const turning = `rotate(${90 * this.#turns}) translate(${-width / 2} ${-height / 2})`;
    group.setAttribute("transform", `translate(${across / 2} ${down / 2}) ${turning}`);
    const image = group.firstChild ?? group.appendChild(svgElement("image"));
    for (const [name, value] of Object.entries({ width, height, href: this.#address }))
      if (image.getAttribute(name) !== String(value)) image.setAttribute(name, value);
    while (image.nextSibling) image.nextSibling.remove();
    for (const box of this.#boxes.filter(({ page }) => page === this.#picture.page)) {
      const polygon = group.appendChild(svgElement("polygon"));
      polygon.setAttribute("points", box.corners.join(" "));
      if (box.width) polygon.setAttribute("transform", `scale(${width / box.width})`);
      polygon.classList.toggle("doubted", Boolean(box.isDoubted));
      polygon.classList.toggle("lit", this.#lit.map(placeOf).includes(placeOf(box)));
      polygon.addEventListener("click", () => this.#picked(box));
    }
  }

  /** Only the picture scrolls: the page must stay at the input that has the focus. */
  #scrollToLit() {
    const stage = this.#root.querySelector(".stage");
    const box = stage.querySelector(".lit")?.getBoundingClientRect();
    if (!box) return;
    const view = stage.getBoundingClientRect();
    stage.scrollBy(
      box.x + box.width / 2 - view.x - view.width / 2,
      box.y + box.height / 2 - view.y - view.height / 2,
    );
  }
}
