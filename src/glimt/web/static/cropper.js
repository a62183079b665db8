// Choosing a box of a picture, by pointer or by keyboard. Boxes are in the picture's own pixels.

import { showBlob } from "./dom.js";

const LEAST_DRAG = 6; // pixels of the screen; anything less is a click
const KEY_STEP = 0.02; // of the picture's side
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Cropper {
  #root;
  #image;
  #selection;
  #picture = null;
  #chosen = null; // the box last handed over
  #box = null; // the one on show

  constructor(root, choose) {
    this.#root = root;
    this.#image = root.querySelector("img");
    this.#selection = root.querySelector(".selection");
    // A drag may start on the margin round the picture.
    root.parentElement.addEventListener("pointerdown", (event) => this.#drag(event, choose));
    root.addEventListener("keydown", (event) => this.#press(event, choose));
  }

  /** A document is shown at full width and scrolls; any other picture is fitted. */
  show(picture, box, isDocument) {
    if (picture !== this.#picture) showBlob(this.#image, picture?.blob);
    this.#picture = picture;
    this.#root.hidden = !picture;
    this.#root.classList.toggle("document", isDocument);
    this.#chosen = box;
    this.#draw(box);
    if (box && isDocument)
      this.#image.decode().then(
        () => this.#scrollToBox(),
        () => {},
      );
  }

  #scrollToBox() {
    const [stage, box] = [this.#root.parentElement, this.#selection.getBoundingClientRect()];
    const view = stage.getBoundingClientRect();
    if (box.top < view.top || box.bottom > view.bottom)
      stage.scrollBy(0, box.y + box.height / 2 - view.y - view.height / 2);
  }

  #draw(box) {
    this.#box = box;
    this.#selection.hidden = !box;
    if (!box) return;
    const { width, height } = this.#picture.image;
    for (const [side, length] of Object.entries({ left: width, width, top: height, height })) {
      this.#selection.style[side] = `${(100 * box[side]) / length}%`;
    }
  }

  #point(event) {
    const shown = this.#image.getBoundingClientRect();
    const { width, height } = this.#picture.image;
    return {
      x: Math.round(clamp((event.clientX - shown.left) / shown.width, 0, 1) * width),
      y: Math.round(clamp((event.clientY - shown.top) / shown.height, 0, 1) * height),
    };
  }

  #drag(down, choose) {
    const root = this.#root.parentElement;
    const isOnScrollbar =
      down.target === root &&
      (down.offsetX >= root.clientWidth || down.offsetY >= root.clientHeight);
    if (down.button !== 0 || !down.isPrimary || !this.#picture || isOnScrollbar) return;
    const start = this.#point(down);
    root.setPointerCapture(down.pointerId);
    root.onpointermove = (event) => {
      const { x, y } = this.#point(event);
      const [left, top] = [Math.min(x, start.x), Math.min(y, start.y)];
      this.#draw({ left, top, width: Math.abs(x - start.x), height: Math.abs(y - start.y) });
    };
    root.onpointerup = root.onpointercancel = (event) => {
      root.onpointermove = root.onpointerup = root.onpointercancel = null;
      const moved = Math.min(
        Math.abs(event.clientX - down.clientX),
        Math.abs(event.clientY - down.clientY),
      );
      const isBox =
        event.type === "pointerup" && moved >= LEAST_DRAG && this.#box?.width && this.#box.height;
      if (isBox) choose(this.#box);
      else this.#draw(this.#chosen);
    };
  }

  #press(event, choose) {
    if (event.key === "Enter") choose(this.#box);
    else if (event.key === "Escape") this.#draw(null);
    else if (event.key in ARROWS && !event.altKey) this.#nudge(ARROWS[event.key], event.shiftKey);
    else return;
    event.preventDefault();
  }

  #nudge([across, down], resizes) {
    const whole = this.#picture.image;
    const box = { left: 0, top: 0, width: whole.width, height: whole.height, ...this.#box };
    const isNew = !this.#box && !resizes; // the whole picture has no room to move
    for (const [start, size, sign] of [
      ["left", "width", across],
      ["top", "height", down],
    ]) {
      const step = Math.ceil(KEY_STEP * whole[size]);
      if (isNew) [box[start], box[size]] = [whole[size] >> 2, Math.ceil(whole[size] / 2)];
      else if (resizes) box[size] = clamp(box[size] + sign * step, step, whole[size] - box[start]);
      else box[start] = clamp(box[start] + sign * step, 0, whole[size] - box[size]);
    }
    this.#draw(box);
    this.#selection.scrollIntoView({ block: "nearest" });
  }
}
