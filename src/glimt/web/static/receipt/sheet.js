// A receipt's picture, with a box around each value that was read from it.

import { onAction, showBlob } from "../dom.js";
import { createPager, openPicture } from "../pictures.js";

export class Sheet {
  #root;
  #backend;
  #picked;
  #showPage;
  #file = null;
  #start = 1;
  #picture = null;
  #opening = null;
  #evidence = [];
  #lit = [];

  /** `picked` is told the evidence whose box was clicked. */
  constructor(root, backend, picked) {
    this.#root = root;
    this.#backend = backend;
    this.#picked = picked;
    this.#showPage = createPager(root.querySelector(".pager"), (page) => this.#open(page));
    onAction(root, "zoom", ({ target }) => {
      target.setAttribute("aria-pressed", root.classList.toggle("zoomed"));
      this.#scrollToLit();
    });
  }

  /** `page` is where the receipt starts, as a file may hold several. */
  show(file, evidence, page = 1) {
    this.#evidence = evidence;
    if (file === this.#file && page === this.#start) return this.#drawBoxes();
    this.#file = file;
    this.#start = page;
    this.#lit = [];
    this.#root.querySelector(".name").textContent = file.name;
    this.#showPicture(null);
    this.#open(page);
  }

  /** Light these boxes up, on whichever page the first one is. */
  async point(evidence) {
    this.#lit = evidence;
    if (evidence.length && this.#picture && evidence[0].page !== this.#picture.page)
      await this.#open(evidence[0].page);
    this.#drawBoxes();
    this.#scrollToLit();
  }

  async #open(page) {
    // A file that can't be opened can't be read or asked about either, and the cause is shown there.
    const opening = (this.#opening = openPicture(this.#backend, this.#file, page).catch(
      () => null,
    ));
    const picture = await opening;
    if (opening === this.#opening) this.#showPicture(picture);
  }

  #showPicture(picture) {
    this.#picture = picture;
    showBlob(this.#root.querySelector("img"), picture?.blob);
    this.#showPage(picture);
    this.#drawBoxes();
  }

  #drawBoxes() {
    const svg = this.#root.querySelector("svg");
    svg.replaceChildren();
    if (!this.#picture) return;
    const { image, page } = this.#picture;
    svg.setAttribute("viewBox", `0 0 ${image.width} ${image.height}`);
    for (const evidence of this.#evidence.filter((found) => found.page === page)) {
      const points = evidence.corners.join(" ");
      const polygon = svg.appendChild(document.createElementNS(svg.namespaceURI, "polygon"));
      polygon.setAttribute("points", points);
      polygon.classList.toggle(
        "lit",
        this.#lit.some((lit) => lit.corners.join(" ") === points),
      );
      polygon.addEventListener("click", () => this.#picked(evidence));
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
