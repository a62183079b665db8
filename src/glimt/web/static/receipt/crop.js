// The part of a receipt that the question model is to look at, chosen in a dialog.

import { Cropper } from "../cropper.js";
import { onAction } from "../dom.js";
import { cut } from "../pictures.js";

export class Crop {
  #root;
  #dialog;
  #cropper;
  #changed;
  #parts = new WeakMap(); // by entry, each {picture, box}
  #open = null;

  /** `changed` is told the entry whose part was chosen or dropped. */
  constructor(root, changed) {
    this.#root = root;
    this.#changed = changed;
    this.#dialog = root.querySelector("dialog.crop");
    this.#cropper = new Cropper(this.#dialog.querySelector(".cropper"), (box) => this.#take(box));
    onAction(this.#dialog, "whole", () => this.#take(null));
  }

  choose(entry, picture) {
    this.#open = { entry, picture };
    this.#dialog.showModal();
    this.#cropper.show(picture, this.#parts.get(entry)?.box ?? null, true);
  }

  /** Shows whether this entry is cropped, and gives its part's outline in a list. */
  show(entry) {
    const part = this.#parts.get(entry);
    this.#root.querySelector("[data-action=crop]").setAttribute("aria-pressed", Boolean(part));
    if (!part) return [];
    const { left, top, width, height } = part.box;
    const [right, bottom] = [left + width, top + height];
    // prettier-ignore
    const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    return [{ page: part.picture.page, corners }];
  }

  /** Null if the entry is not cropped. */
  async cutOut(entry) {
    const part = this.#parts.get(entry);
    return part ? cut(part.picture.image, part.box) : null;
  }

  #take(box) {
    const { entry, picture } = this.#open;
    if (box) this.#parts.set(entry, { picture, box });
    else this.#parts.delete(entry);
    this.#dialog.close();
    this.#changed(entry);
  }
}
