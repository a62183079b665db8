// An encoder and a decoder as one step for the greedy loop: a port of glimt/formula/graphs.py.

import { argmax } from "../decoding.js";
import { integers, Tensor } from "../runtime.js";
import { Drafter } from "./drafting.js";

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
  async function step(token) {
    const outputs = await decoder.run({ ...state, token_ids: integers([token], [1, 1]) });
    for (const { name } of carried) state[name] = outputs[`${name}_out`];
    if (outputs.place) places.push([...outputs.place.data]);
    return outputs.logits.data;
  }

  const drafter = encoded.drafts && new Drafter(encoded.drafts);
  let cursor = 0;
  /** Runs the decoder on a draft too, and gives a row of logits for each token of it that held. */
  async function draftedStep(token) {
    const draft = drafter.draft([token, cursor]);
    const column = (at, ...axes) =>
      integers(
        draft.map((move) => move[at]),
        [...axes, draft.length],
      );
    const outputs = await decoder.run({ ...state, token_ids: column(0, 1), cursor: column(1) });
    const rows = [];
    do {
      cursor = Number(outputs.cursor_out.data[rows.length]);
      places.push([...rowOf(outputs.place, rows.length)]);
      rows.push(rowOf(outputs.logits, rows.length));
    } while (draft[rows.length]?.[0] === argmax(rows.at(-1)) && draft[rows.length][1] === cursor);
    drafter.accept(draft.slice(0, rows.length));
    for (const { name } of carried.filter(({ name }) => !["read", "cursor"].includes(name))) {
      const { data, dims } = outputs[`${name}_out`];
      const kept = data.subarray(0, (data.length / dims[0]) * places.length);
      state[name] = new Tensor("float32", kept, [places.length, ...dims.slice(1)]);
    }
    const read = outputs.read_out.data.filter((_, at) => at % draft.length === rows.length - 1);
    state.read = new Tensor("float32", read, [read.length, 1]);
    return rows;
  }

  return {
    keypoints: (state.read?.dims[0] ?? 1) - 1,
    places,
    step: drafter ? draftedStep : step,
    /** The keypoints that no token pointed at: x, y and the probability that one should. */
    unread() {
      const flags = state.keypoints ? [...state.read.data] : [];
      return flags.flatMap((isRead, at) =>
        isRead ? [] : [[...state.keypoints.data.subarray(3 * at, 3 * at + 3)]],
      );
    },
  };
}

function rowOf({ data, dims }, row) {
  return data.subarray(row * dims[1], (row + 1) * dims[1]);
}
