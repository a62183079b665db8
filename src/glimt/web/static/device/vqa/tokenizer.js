// The byte-fallback BPE: a port of glimt/receipt/vqa/tokenizer.py. `glimt site` has checked the vocabulary.

import { tokenizer } from "../constants.js";
import { words } from "./patterns.js";

const { BOS, EOS, FIRST_BYTE, PAD, TAG, TAGS } = tokenizer;
const BOUNDARY = new RegExp(String.raw`(${TAG}|[0-9]|\p{White_Space})`, "u");

const utf8 = (text) => [...new TextEncoder().encode(text)];
const pairKey = (left, right) => `${left} ${right}`; // no merge holds a space

export class Tokenizer {
  #ids;
  #ranks;
  #bytes;

  constructor({ itos, merges, unused_tokens: unused }) {
    this.itos = itos;
    this.#ids = new Map(itos.map((token, id) => [token, id]));
    for (const token of unused) this.#ids.delete(token);
    this.#ranks = new Map(merges.map((pair, rank) => [pairKey(...pair), rank]));
    this.#bytes = itos.map((token, id) => {
      if (id >= FIRST_BYTE && id < FIRST_BYTE + 256) return [id - FIRST_BYTE];
      return id === PAD || id === BOS || !this.#ids.has(token) ? [] : utf8(token);
    });
  }

  /** Token ids, without <bos> or <eos>. */
  encode(text) {
    if (/\p{Surrogate}/u.test(text))
      throw new Error("The text is not valid Unicode: it holds a lone surrogate.");
    return text
      .normalize("NFC")
      .split(BOUNDARY)
      .flatMap((piece) => this.#encodePiece(piece));
  }

  /** The ids that the encoder takes. A question past `limit` is refused, not cut short. */
  encodeQuestion(question, limit) {
    const text = words(question).join(" ");
    if (!text) throw new Error("The question is empty.");
    const ids = text.length > 64 * limit ? null : this.encode(text);
    if (!ids || ids.length >= limit) {
      throw new Error(`The question is too long: the model takes at most ${limit - 1} tokens.`);
    }
    return [...ids, EOS];
  }

  /** The text up to <eos>. */
  decode(ids) {
    const end = ids.includes(EOS) ? ids.indexOf(EOS) : ids.length;
    const bytes = ids.slice(0, end).flatMap((id) => this.#bytes[id] ?? []);
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(bytes));
  }

  #encodePiece(piece) {
    const symbols = TAGS.includes(piece) ? [piece] : [...piece];
    const rankAt = (index) =>
      this.#ranks.get(pairKey(symbols[index], symbols[index + 1])) ?? Infinity;
    for (;;) {
      const best = Math.min(...symbols.slice(1).map((_, index) => rankAt(index)));
      if (best === Infinity) break;
      for (let index = 0; index + 1 < symbols.length; index++) {
        if (rankAt(index) === best) symbols.splice(index, 2, symbols[index] + symbols[index + 1]);
      }
    }
    return symbols.flatMap(
      (symbol) => this.#ids.get(symbol) ?? utf8(symbol).map((byte) => FIRST_BYTE + byte),
    );
  }
}
