// An encoder and a decoder as one step for the greedy loop: a port of glimt/formula/graphs.py, less drafts.

import { integers, Tensor } from "../runtime.js";

/** A decoder input is the encoder's output of that name, or starts empty; `x_out` is the next `x`. */
export async function start({ encoder, decoder }, { values, shape }) {
  const encoded = await encoder.run({ pixel_values: new Tensor("float32", values, shape) });
  const wanted = decoder.inputNames.filter((name) => name in encoded);
  const state = Object.fromEntries(wanted.map((name) => [name, encoded[name]]));
  const carried = decoder.inputMetadata.filter(({ name }) =>
    decoder.outputNames.includes(`${name}_out`),
  );
  for (const { name, shape: axes } of carried) {
    const empty = axes.map((axis) => (typeof axis === "number" ? axis : 0));
    const size = empty.reduce((product, axis) => product * axis, 1);
    state[name] ??= new Tensor("float32", new Float32Array(size), empty);
  }
  const places = [];
  return {
    keypoints: (state.read?.dims[0] ?? 1) - 1,
    places,
    async step(token) {
      const outputs = await decoder.run({ ...state, token_ids: integers([token], [1, 1]) });
      for (const { name } of carried) state[name] = outputs[`${name}_out`];
      if (outputs.place) places.push([...outputs.place.data]);
      return outputs.logits.data;
    },
    /** The keypoints that no token pointed at: x, y and the probability that one should. */
    unread() {
      const flags = state.keypoints ? [...state.read.data] : [];
      return flags.flatMap((isRead, at) =>
        isRead ? [] : [[...state.keypoints.data.subarray(3 * at, 3 * at + 3)]],
      );
    },
  };
}
