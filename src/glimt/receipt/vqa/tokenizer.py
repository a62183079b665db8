"""The byte-fallback BPE: NFC text, atomic tags and digits, and whitespace that no merge crosses."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from glimt.errors import InputError, ModelError
from glimt.releases import read_json

PAD, BOS, EOS, UNK = range(4)
SPECIALS = ("<pad>", "<bos>", "<eos>", "<unk>")
TAGS = tuple(
    f"<{slash}{name}>" for name in ("field", "value", "op", "answer") for slash in ("", "/")
)
ATOMS = (*TAGS, *"0123456789")
BYTES = tuple(f"<0x{byte:02X}>" for byte in range(256))
#: Every vocabulary begins with these.
FIXED = (*SPECIALS, *ATOMS, *BYTES)
FIRST_BYTE = len(SPECIALS) + len(ATOMS)
#: The published vocabulary's size, and ours.
SIZE = 1536
#: The most ids in a question with its <eos>, or in an output with its <bos>.
MAX_TOKENS = 192

_TAG = "|".join(TAGS)
_SPACE = r"[^\S\x1c-\x1f]"  # Python counts these four separators as whitespace; the format doesn't
_BOUNDARY = re.compile(f"({_TAG}|[0-9]|{_SPACE})")


def split(text: str) -> list[str]:
    """The pieces that merges never cross: tags, digits, whitespace and what lies between."""
    return [piece for piece in _BOUNDARY.split(text) if piece]


def merge_pair(symbols: Sequence[str], left: str, right: str) -> list[str]:
    """Join every adjacent `left`, `right`, from left to right."""
    merged: list[str] = []
    index = 0
    while index < len(symbols):
        if symbols[index] == left and index + 1 < len(symbols) and symbols[index + 1] == right:
            merged.append(left + right)
            index += 2
        else:
            merged.append(symbols[index])
            index += 1
    return merged


def fingerprint(vocab: Mapping[str, Any]) -> str:
    """The `tokenizer_hash` that the contents of a `vocab.json` should carry."""
    contents = {key: value for key, value in vocab.items() if key != "tokenizer_hash"}
    text = json.dumps(contents, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


class Tokenizer:
    """Encodes any text so that `decode(encode(text)) == NFC(text)`."""

    def __init__(
        self, itos: Sequence[str], merges: Iterable[Sequence[str]], unused: Sequence[str] = ()
    ) -> None:
        self.itos = list(itos)
        self.merges = [(left, right) for left, right in merges]
        self.unused = list(unused)
        #: The id of every token that encoding may produce.
        self.stoi = {
            token: index for index, token in enumerate(self.itos) if token not in self.unused
        }
        if tuple(self.itos[: len(FIXED)]) != FIXED or len(set(self.itos)) != len(self.itos):
            raise ModelError(
                "The vocabulary repeats a token, or lacks the special, tag, digit and byte tokens."
            )
        for left, right in self.merges:
            if not all(
                self.stoi.get(token, 0) >= len(FIXED) for token in (left, right, left + right)
            ):
                raise ModelError(f"The vocabulary can't merge {left!r} and {right!r}.")

        self._ranks = {pair: rank for rank, pair in enumerate(self.merges)}
        self._bytes = [token.encode() if token in self.stoi else b"" for token in self.itos]
        self._bytes[PAD] = self._bytes[BOS] = b""
        self._bytes[FIRST_BYTE : len(FIXED)] = [bytes([byte]) for byte in range(256)]
        #: How many characters start in each token (0 for a UTF-8 continuation byte).
        self.lengths = [sum(byte & 0xC0 != 0x80 for byte in data) for data in self._bytes]
        self._encode_cached = lru_cache(maxsize=50_000)(self._encode_piece)

    def __len__(self) -> int:
        return len(self.itos)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Data workers get a tokenizer by pickle, which can't carry the cache."""
        return type(self), (self.itos, self.merges, self.unused)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a `vocab.json` in the published layout."""
        return cls.from_vocab(read_json(path))

    @classmethod
    def from_vocab(cls, vocab: Mapping[str, Any]) -> Self:
        """From the contents of a `vocab.json`. Another kind or a wrong fingerprint is refused."""
        if not isinstance(vocab, Mapping) or (vocab.get("type"), vocab.get("version")) != (
            "byte_fallback_bpe",
            1,
        ):
            raise ModelError(
                "The vocabulary is no version 1 byte-fallback BPE; one of characters can't be used."
            )
        if vocab.get("tokenizer_hash") != fingerprint(vocab):
            raise ModelError(
                "The vocabulary is changed or damaged: its fingerprint does not match."
            )
        try:
            tokenizer = cls(vocab["itos"], vocab["merges"], vocab["unused_tokens"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ModelError(
                "The vocabulary's itos, merges or unused_tokens is missing or malformed."
            ) from error
        for key, expected in tokenizer.vocab().items():
            if vocab.get(key) != expected:
                raise ModelError(
                    f"The vocabulary's {key} is not what a version 1 byte-fallback BPE has."
                )
        return tokenizer

    def vocab(self) -> dict[str, Any]:
        """The contents of `vocab.json`, fingerprint included."""
        contents = {
            "type": "byte_fallback_bpe",
            "version": 1,
            "vocab_size": len(self.itos),
            "normalization": "NFC",
            "itos": self.itos,
            "merges": [list(pair) for pair in self.merges],
            "atomic_tokens": list(ATOMS),
            "byte_tokens": list(BYTES),
            "unused_tokens": self.unused,
            "special_tokens": {token.strip("<>"): token for token in SPECIALS},
        }
        return contents | {"tokenizer_hash": fingerprint(contents)}

    def save(self, path: Path) -> None:
        """Write `vocab.json`."""
        path.write_text(json.dumps(self.vocab(), ensure_ascii=False) + "\n", "utf-8", newline="\n")

    def encode(self, text: str) -> list[int]:
        """Token ids, without <bos> or <eos>."""
        ids: list[int] = []
        try:
            for piece in split(unicodedata.normalize("NFC", text)):
                ids += self._encode_cached(piece)
        except UnicodeEncodeError as error:
            raise InputError("The text is not valid Unicode: it holds a lone surrogate.") from error
        return ids

    def encode_question(self, question: str, limit: int = MAX_TOKENS) -> list[int]:
        """The ids that the encoder takes: whitespace collapsed, <eos> at the end, and no <bos>.

        A question past `limit` ids is refused, because cutting it short would ask something else.
        """
        text = " ".join(question.split())
        if not text:
            raise InputError("The question is empty.")
        # No token comes near 64 characters, so a huge text is refused before it is encoded.
        if len(text) > 64 * limit or len(ids := self.encode(text)) >= limit:
            raise InputError(
                f"The question is too long: the model takes at most {limit - 1} tokens."
            )
        return [*ids, EOS]

    def decode(self, ids: Iterable[int]) -> str:
        """The text up to <eos>. Padding, <bos>, unused tokens and unknown ids are left out."""
        data = bytearray()
        for index in ids:
            if index == EOS:
                break
            if 0 <= index < len(self._bytes):
                data += self._bytes[index]
        return data.decode(errors="replace")

    def _encode_piece(self, piece: str) -> list[int]:
        if piece in TAGS:
            return [self.stoi[piece]]
        symbols = list(piece)
        while pairs := [pair for pair in pairwise(symbols) if pair in self._ranks]:
            symbols = merge_pair(symbols, *min(pairs, key=self._ranks.__getitem__))
        ids: list[int] = []
        for symbol in symbols:
            if symbol in self.stoi:
                ids.append(self.stoi[symbol])
            else:
                ids += [FIRST_BYTE + byte for byte in symbol.encode()]
        return ids
