// Files as pictures that the page can show, page by page, and pieces cut from them.

import { element } from "./dom.js";

const SHOWN_AS_READ = /^image\/(png|jpeg|gif|bmp|avif)$/; // WebP's EXIF turn is not, everywhere

/** `{file, page, pages, blob, image}`. The server draws what a browser can't, such as a PDF. */
export async function openPicture(backend, file, page = 1) {
  if (page === 1 && (!backend.onServer || SHOWN_AS_READ.test(file.type))) {
    const image = await decode(file).catch(() => null);
    if (image) return { file, page, pages: 1, blob: file, image };
  }
  if (!backend.onServer) {
    throw new Error(
      isPdf(file)
        ? "This page can't open a PDF: paste a screenshot of it."
        : "The file is not a picture that this browser can open.",
    );
  }
  const { blob, pages } = await backend.renderPage(file, page);
  return { file, page, pages, blob, image: await decode(blob) };
}

export function isPdf(file) {
  return file.type === "application/pdf";
}

async function decode(blob) {
  const image = new Image();
  try {
    await new Promise((onload, onerror) => {
      Object.assign(image, { onload, onerror, src: URL.createObjectURL(blob) });
    });
    return image;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** A canvas with a box of the image, no larger than `most` pixels a side. */
function draw(image, box, most) {
  const { left, top, width, height } = box ?? {
    left: 0,
    top: 0,
    width: image.width,
    height: image.height,
  };
  const scale = Math.min(1, most / Math.max(width, height));
  const canvas = element("canvas", {
    width: Math.ceil(width * scale),
    height: Math.ceil(height * scale),
  });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, left, top, width, height, 0, 0, canvas.width, canvas.height);
  return canvas;
}

export async function cut(image, box, most = Infinity) {
  const blob = await new Promise((resolve) => draw(image, box, most).toBlob(resolve, "image/png"));
  if (!blob) throw new Error("The selection is too large for this browser.");
  return blob;
}

/** Controls for turning pages. Gives the function that shows a picture's place in them. */
export function createPager(root, turnTo) {
  let shown;
  const go = (page) => {
    if (Number.isInteger(page) && page >= 1 && page <= shown.pages) turnTo(page);
    else number.value = shown.page;
  };
  const step = (label, sign, by) =>
    element(
      "button",
      { class: "quiet", "aria-label": label, onclick: () => go(shown.page + by) },
      sign,
    );
  const number = element("input", { type: "number", min: 1, "aria-label": "Page" });
  number.addEventListener("change", () => go(number.valueAsNumber));
  const total = element("span");
  root.append(step("Previous page", "‹", -1), number, total, step("Next page", "›", 1));
  return (picture) => {
    shown = picture;
    root.hidden = !(picture?.pages > 1);
    if (root.hidden) return;
    number.value = picture.page;
    number.max = picture.pages;
    total.textContent = `of ${picture.pages}`;
  };
}
