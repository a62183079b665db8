// From a file to upright RGBA pixels, `{width, height, data}`: a port of glimt/images.

import { images } from "./constants.js";
import { Gray } from "./gray.js";

/** The canvas only hands over the decoded pixels: nothing is scaled or colour-managed on it. */
export async function decode(blob) {
  if (blob.size > images.MAX_BYTES)
    throw new Error(`The file is larger than ${images.MAX_BYTES / 1e6} MB.`);
  const bitmap = await createImageBitmap(blob, { colorSpaceConversion: "none" }).catch(() => {
    throw new Error("The picture is damaged, or of a kind that this browser can't read.");
  });
  try {
    const { width, height } = bitmap;
    if (width * height > images.MAX_PIXELS) throw new Error(images.TOO_MANY_PIXELS);
    const context = new OffscreenCanvas(width, height).getContext("2d", {
      willReadFrequently: true,
    });
    context.drawImage(bitmap, 0, 0);
    return context.getImageData(0, 0, width, height);
  } finally {
    bitmap.close();
  }
}

/** As Pillow's convert("L") weighs the channels. */
export function toGray({ width, height, data }) {
  return Gray.from(width, height, (x, y) => {
    const at = 4 * (y * width + x);
    return (19595 * data[at] + 38470 * data[at + 1] + 7471 * data[at + 2] + 0x8000) >> 16;
  });
}

/** The picture on a background of this level. */
export function flattened({ width, height, data }, paper) {
  const flat = data.slice();
  for (let at = 0; at < data.length; at += 4) {
    const alpha = data[at + 3];
    if (alpha === 255) continue;
    for (let channel = at; channel < at + 3; channel++) {
      flat[channel] = Math.floor((data[channel] * alpha + paper * (255 - alpha) + 127) / 255);
    }
    flat[at + 3] = 255;
  }
  return { width, height, data: flat };
}

/** The picture without transparency: on white, or on black where its ink is itself light. */
export function onPaper(image) {
  const levels = toGray(image).data;
  let [opaque, dark, light] = [0, 0, 0];
  for (let index = 0; index < levels.length; index++) {
    if (image.data[4 * index + 3] < 128) continue;
    opaque++;
    if (levels[index] < 96) dark++;
    if (levels[index] >= 160) light++;
  }
  const isCutout = opaque < 0.5 * levels.length;
  const isLightInk = dark <= 0.002 * opaque && 0.002 * opaque < light;
  return flattened(image, isCutout && isLightInk ? 0 : 255);
}

/** As Pillow's reduce: the mean of each block, by its own fixed-point division. */
export function reduced(image, factor) {
  const [width, height] = [Math.ceil(image.width / factor), Math.ceil(image.height / factor)];
  const data = new Uint8ClampedArray(4 * width * height);
  for (let index = 0; index < data.length; index++) {
    const [left, top] = [
      ((index >> 2) % width) * factor,
      Math.floor((index >> 2) / width) * factor,
    ];
    const [right, bottom] = [
      Math.min(left + factor, image.width),
      Math.min(top + factor, image.height),
    ];
    const count = (right - left) * (bottom - top);
    let sum = count >> 1;
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) sum += image.data[4 * (y * image.width + x) + (index & 3)];
    }
    data[index] = (sum * Math.trunc(Math.fround(2 ** 24 / count))) >>> 24;
  }
  return { width, height, data };
}

/** Levels as a network's floats, rounded at each step as NumPy's float32 is. */
export function toFloats(gray, { centred }) {
  const table = Float32Array.from({ length: 256 }, (_, level) => level / 255);
  const scaled = centred ? table.map((value) => Math.fround(value - 0.5) / 0.5) : table;
  return {
    values: Float32Array.from(gray.data, (level) => scaled[level]),
    shape: [1, 1, gray.height, gray.width],
  };
}
