// What OpenCV does for the layout in Python: homographies, as nine numbers by rows, and morphology.

import { Gray } from "../gray.js";

export const scaling = (x, y) => [x, 0, 0, 0, y, 0, 0, 0, 1];
export const translation = (x, y) => [1, 0, x, 0, 1, y, 0, 0, 1];

export function product(...matrices) {
  return matrices.reduce((a, b) =>
    a.map((_, at) => {
      const [row, column] = [at - (at % 3), at % 3];
      return a[row] * b[column] + a[row + 1] * b[column + 3] + a[row + 2] * b[column + 6];
    }),
  );
}

export function inverse([a, b, c, d, e, f, g, h, i]) {
  const adjugate = [
    ...[e * i - f * h, c * h - b * i, b * f - c * e],
    ...[f * g - d * i, a * i - c * g, c * d - a * f],
    ...[d * h - e * g, b * g - a * h, a * e - b * d],
  ];
  return adjugate.map((each) => each / (a * adjugate[0] + b * adjugate[3] + c * adjugate[6]));
}

/** The box round a box's corners after a homography, and the least of their divisors. */
export function movedBox(m, { left, top, right, bottom }) {
  const corners = [left, right].flatMap((x) =>
    [top, bottom].map((y) => [0, 3, 6].map((row) => m[row] * x + m[row + 1] * y + m[row + 2])),
  );
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis] / corner[2]));
  return {
    left: Math.min(...xs),
    top: Math.min(...ys),
    right: Math.max(...xs),
    bottom: Math.max(...ys),
    depth: Math.min(...corners.map((corner) => corner[2])),
  };
}

const cubic = (x) => (x < 1 ? (1.25 * x - 2.25) * x * x + 1 : ((-0.75 * x + 3.75) * x - 6) * x + 3);

/** Each new pixel's centre is looked up through `back`. Beyond the edge lies blank paper. */
export function warped(ink, back, width, height) {
  return Gray.from(width, height, (column, row) => {
    const at = (start) =>
      back[start] * (column + 0.5) + back[start + 1] * (row + 0.5) + back[start + 2];
    const [x, y] = [at(0) / at(6) - 0.5, at(3) / at(6) - 0.5];
    const [left, top] = [Math.floor(x) - 1, Math.floor(y) - 1];
    let sum = 0;
    for (let down = Math.max(top, 0); down < Math.min(top + 4, ink.height); down++) {
      for (let across = Math.max(left, 0); across < Math.min(left + 4, ink.width); across++) {
        const level = ink.at(across, down);
        if (level) sum += level * cubic(Math.abs(across - x)) * cubic(Math.abs(down - y));
      }
    }
    return Math.min(Math.max(Math.round(sum), 0), 255);
  });
}

/** The `Math.min` or `Math.max` of the square round each pixel, as far as it is in the picture. */
export function extremes(gray, radius, pick) {
  const { width, height } = gray;
  for (const [dx, dy] of [
    [1, 0],
    [0, 1],
  ]) {
    for (let reach = 0; reach < radius;) {
      const [from, step] = [gray, Math.min(reach + 1, radius - reach)];
      const [across, down] = [dx * step, dy * step];
      gray = Gray.from(width, height, (x, y) =>
        pick(
          from.at(Math.max(x - across, 0), Math.max(y - down, 0)),
          from.at(x, y),
          from.at(Math.min(x + across, width - 1), Math.min(y + down, height - 1)),
        ),
      );
      reach += step;
    }
  }
  return gray;
}
