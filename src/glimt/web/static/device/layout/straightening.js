// Homographies that set text upright: a port of glimt/layout/straightening.py.

import { straightening } from "../constants.js";
import { product, translation } from "./warping.js";

const { FAINTEST, ITALIC, LEAST_TILT, MOST_SAMPLES, MOST_SLANT, MOST_TAPER } = straightening;
const { LINE, MUCH_SHARPER, SHARPER, SHORTEST } = straightening;

const radians = (degrees) => (degrees * Math.PI) / 180;
const steps = (from, to) => Array.from({ length: to - from + 1 }, (_, step) => from + step);
const argmax = (values) => values.indexOf(Math.max(...values));
const spread = (values) => Math.max(...values) - Math.min(...values);
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** Anticlockwise. */
export function turning(degrees) {
  const [cos, sin] = [Math.cos, Math.sin].map((f) => Number(f(radians(degrees)).toFixed(12)));
  return [cos, sin, 0, -sin, cos, 0, 0, 0, 1];
}

/** The turn after which the text runs across, either way up. Null if it does already. */
export function levelling(text) {
  const { x, y, ink } = samples(text);
  if (!x.length || Math.max(spread(x), spread(y)) < SHORTEST) return null;
  const score = (degrees) => sharpness(turned(x, y, degrees), ink);
  const [level, ...beside] = [0, -4, -2, 2, 4].map(score);
  if (level > SHARPER * Math.max(...beside) && spread(x) > spread(y)) return null;
  const diagonal = ((spread(y) / spread(x)) * 180) / Math.PI + 2;
  const steepest = spread(x) > LINE * spread(y) ? diagonal : Infinity;
  const tried = steps(-90, 89).filter((each) => Math.abs(each) < steepest);
  const coarse = tried.map((each) => score(each) / (Math.abs(each) > 45 ? MUCH_SHARPER : 1));
  const angles = steps(-3, 3).map((step) => tried[argmax(coarse)] + step / 4);
  const scores = angles.map(score);
  const angle = angles[argmax(scores)];
  return Math.abs(angle) > LEAST_TILT && Math.max(...scores) > SHARPER * level
    ? turning(angle)
    : null;
}

/** For nearly level text that was photographed at a slant: one for uprights, one for italics. */
export function flattenings(text) {
  let { x, y, ink } = samples(text);
  if (!x.length || spread(x) < SHORTEST) return [];
  const [across, down] = [mean(x), mean(y)];
  [x, y] = [x.map((each) => each - across), y.map((each) => each - down)];
  const reach = Math.max(...x.map(Math.abs));
  const tapered = (values, taper) => values.map((value, at) => value / (1 + taper * x[at]));
  const tried = steps(-6, 6).flatMap((taper) =>
    steps(-4, 4).map((angle) => [((taper / 6) * MOST_TAPER) / reach, angle / 2]),
  );
  const scores = tried.map(([taper, angle]) => sharpness(tapered(turned(x, y, angle), taper), ink));
  const [taper, angle] = tried[argmax(scores)];
  [x, y] = [tapered(x, taper), tapered(turned(x, y, angle), taper)];
  const slants = steps(-MOST_SLANT, MOST_SLANT);
  const stems = slants[argmax(slants.map((slant) => sharpness(turned(y, x, slant), ink)))];
  const level = product(
    [1, 0, 0, 0, 1, 0, taper, 0, 1],
    turning(angle),
    translation(-across, -down),
  );
  return [stems, stems + ITALIC].map((slant) =>
    product([1, -Math.tan(radians(slant)), 0, 0, 1, 0, 0, 0, 1], level),
  );
}

function samples({ width, data }) {
  const all = [];
  data.forEach((level, place) => level > FAINTEST && all.push(place));
  const step = Math.floor(all.length / MOST_SAMPLES) + 1;
  const places = Float64Array.from(all.filter((_, at) => at % step === 0));
  return {
    x: places.map((place) => place % width),
    y: places.map((place) => Math.floor(place / width)),
    ink: places.map((place) => data[place]),
  };
}

/** The samples' heights after a turn. */
function turned(x, y, degrees) {
  const [cos, sin] = [Math.cos(radians(degrees)), Math.sin(radians(degrees))];
  return y.map((each, at) => each * cos - x[at] * sin);
}

/** How abruptly the ink's sum changes from one height to the next. */
function sharpness(heights, ink) {
  const start = Math.floor(Math.min(...heights)) - 3;
  const sums = new Float64Array(Math.floor(Math.max(...heights)) - start + 5);
  heights.forEach((height, at) => {
    const [bin, share] = [Math.floor(height - start), ((height - start) % 1) * ink[at]];
    sums[bin] += ink[at] - share;
    sums[bin + 1] += share;
  });
  let total = 0;
  for (let at = 3; at < sums.length; at++)
    total += (sums[at] + sums[at - 1] - sums[at - 2] - sums[at - 3]) ** 2;
  return total;
}
