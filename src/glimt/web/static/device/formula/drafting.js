// Drafts of a formula's next tokens: a port of glimt/formula/drafting.py, less the earlier readings.

import { decoding, drafting } from "../constants.js";

/** A move is a token, and the keypoint that was last pointed at once it is written. */
export class Drafter {
  #length = drafting.FIRST;
  #next;
  #visits;

  /** `legs` is the encoder's guess at what follows each visit to each keypoint. */
  constructor({ data, dims: [count, visits, size] }) {
    this.#visits = new Array(count).fill(0);
    this.#next = Array.from({ length: count }, () => []);
    for (let leg = 0; leg < count * visits; leg++) {
      const own = Math.floor(leg / visits);
      const tokens = Array.from(data.subarray(leg * size, (leg + 1) * size), Number);
      const end = tokens.pop() || own;
      const moves = tokens.map((token, at) => [token, at < size - 2 ? own : end]);
      this.#next[own].push(...moves.filter(([token]) => token));
    }
  }

  /** `last` and what may follow. */
  draft(last) {
    const [moves, visits] = [[last], [...this.#visits]];
    while (moves.length < this.#length) {
      const [, cursor] = moves.at(-1);
      const move = this.#next[cursor][visits[cursor]++];
      if (!move || move[0] === decoding.EOS) break;
      moves.push(move);
    }
    return moves;
  }

  /** The start of the last draft that held. The shorter it is, the shorter the next draft. */
  accept(moves) {
    for (const [, cursor] of moves) this.#visits[cursor]++;
    this.#length = Math.min((this.#length >> 1) + 2 * moves.length + 1, drafting.LONGEST);
  }
}
