// The connected shapes of a mask: what glimt/shapes.py measures.

/** A mask's connected shapes, with diagonal neighbours joined. Labels count from 1. */
export function findShapes({ width, height, data }) {
  const labels = new Int32Array(data.length);
  const shapes = [];
  for (let seed = data.indexOf(1); seed >= 0; seed = data.indexOf(1, seed + 1)) {
    if (labels[seed]) continue;
    const [label, top, places] = [shapes.length + 1, Math.floor(seed / width), [seed]];
    let [left, right, bottom] = [width, 0, 0];
    labels[seed] = label;
    for (const place of places) {
      const [x, y] = [place % width, Math.floor(place / width)];
      [left, right, bottom] = [Math.min(left, x), Math.max(right, x + 1), Math.max(bottom, y + 1)];
      for (let row = Math.max(y - 1, 0); row < Math.min(y + 2, height); row++) {
        for (let column = Math.max(x - 1, 0); column < Math.min(x + 2, width); column++) {
          const next = row * width + column;
          if (!data[next] || labels[next]) continue;
          labels[next] = label;
          places.push(next);
        }
      }
    }
    const size = { width: right - left, height: bottom - top, area: places.length };
    shapes.push({ label, places, left, top, right, bottom, ...size });
  }
  return { labels, shapes };
}
