// A gray picture, and Pillow's resampling of it, bit for bit. A canvas's differs between browsers.

const PRECISION = 22; // bits of a weight's fraction

export const BILINEAR = { support: 1, weight: (x) => (x < 1 ? 1 - x : 0) };
export const BICUBIC = {
  support: 2,
  weight: (x) =>
    x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0,
};

/** Python's round. */
export function roundHalfEven(value) {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

export class Gray {
  constructor(width, height, data = new Uint8Array(width * height)) {
    Object.assign(this, { width, height, data });
  }

  static from(width, height, levelAt) {
    const gray = new Gray(width, height);
    for (let y = 0, index = 0; y < height; y++) {
      for (let x = 0; x < width; x++) gray.data[index++] = levelAt(x, y);
    }
    return gray;
  }

  at(x, y) {
    return this.data[y * this.width + x];
  }

  /** Each level through a function, which is called once a level. */
  mapped(change) {
    const table = Uint8Array.from({ length: 256 }, (_, level) => change(level));
    const data = new Uint8Array(this.data.length);
    for (let index = 0; index < data.length; index++) data[index] = table[this.data[index]];
    return new Gray(this.width, this.height, data);
  }

  /** Where the box reaches past the picture, it is filled. */
  cropped({ left, top, right, bottom }, fill = 0) {
    const crop = new Gray(right - left, bottom - top);
    crop.data.fill(fill);
    const [from, to] = [Math.max(left, 0), Math.min(right, this.width)];
    for (let y = Math.max(top, 0); y < Math.min(bottom, this.height); y++) {
      crop.data.set(
        this.data.subarray(y * this.width + from, y * this.width + to),
        (y - top) * crop.width + from - left,
      );
    }
    return crop;
  }

  /** The box around the pixels that are not 0, or null. */
  bounds() {
    let [left, top, right, bottom] = [this.width, this.height, 0, 0];
    for (let y = 0, index = 0; y < this.height; y++) {
      for (let x = 0; x < this.width; x++) {
        if (!this.data[index++]) continue;
        left = Math.min(left, x);
        right = Math.max(right, x + 1);
        top = Math.min(top, y);
        bottom = y + 1;
      }
    }
    return right ? { left, top, right, bottom } : null;
  }

  /** A function from a rank, counted from 0, to the level that sorting would put there. */
  ranked() {
    const counts = new Uint32Array(256);
    for (let index = 0; index < this.data.length; index++) counts[this.data[index]]++;
    for (let level = 1; level < 256; level++) counts[level] += counts[level - 1];
    return (rank) =>
      counts.findIndex((count) => count > (rank < 0 ? this.data.length + rank : rank));
  }

  resized(width, height, filter) {
    const across = (gray) => {
      if (width === gray.width) return gray;
      const taps = tapsFor(gray.width, width, filter);
      return Gray.from(width, gray.height, (x, y) =>
        weighed(gray.data, y * gray.width, 1, taps[x]),
      );
    };
    const down = (gray) => {
      if (height === gray.height) return gray;
      const taps = tapsFor(gray.height, height, filter);
      return Gray.from(gray.width, height, (x, y) => weighed(gray.data, x, gray.width, taps[y]));
    };
    return down(across(this)); // each pass rounds, so their order counts
  }
}

/** For each new pixel of a line, the first old one under the filter and the fixed-point weights. */
function tapsFor(before, after, filter) {
  const scale = before / after;
  const stretch = Math.max(scale, 1);
  const support = filter.support * stretch;
  return Array.from({ length: after }, (_, index) => {
    const centre = (index + 0.5) * scale;
    const first = Math.max(Math.trunc(centre - support + 0.5), 0);
    const length = Math.min(Math.trunc(centre + support + 0.5), before) - first;
    const exact = Array.from({ length }, (_, tap) =>
      filter.weight(Math.abs((tap + first - centre + 0.5) * (1 / stretch))),
    );
    const sum = exact.reduce((total, weight) => total + weight);
    const fixed = (weight) =>
      Math.trunc((weight / sum) * 2 ** PRECISION + (weight < 0 ? -0.5 : 0.5));
    return { first, weights: Int32Array.from(exact, fixed) };
  });
}

function weighed(data, start, stride, { first, weights }) {
  let sum = 1 << (PRECISION - 1);
  for (let tap = 0; tap < weights.length; tap++)
    sum += data[start + (first + tap) * stride] * weights[tap];
  return Math.min(Math.max(sum >> PRECISION, 0), 255);
}
