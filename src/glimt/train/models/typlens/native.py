"""A native TypLens folder: `model.safetensors`, with its config and tokenizer beside it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors.torch import save
from tokenizers import Tokenizer
from torch import Tensor

from glimt.errors import ModelError
from glimt.formula.release import RESERVED, TOKENS_FILE
from glimt.releases import read_json, verify
from glimt.train.checkpoints import FILE_NAME
from glimt.train.models.formula.vocabulary import Vocabulary
from glimt.train.models.typlens.network import VOCABULARY_SIZE, native_name
from glimt.train.recipe import Checkpoint

MANIFEST = "release-manifest.json"

_CONFIG, _TOKENIZER = "config.json", "tokenizer.json"


class LabelTokenizer:
    """Labels to token ids: by a release's own byte-level BPE, or else by glimt's lexemes."""

    def __init__(self, stored: dict[str, Any] | None = None) -> None:
        if stored is None:
            pieces = [list(piece) for piece in Vocabulary().pieces[RESERVED:VOCABULARY_SIZE]]
            stored = {"token_bytes": [None] * RESERVED + pieces, "tokenizer": None}
        self.stored = stored
        """The content of `token-bytes.json` and, if there is one, of `tokenizer.json`."""
        self._lexemes = Vocabulary([piece or [] for piece in stored["token_bytes"]])
        self._bpe = (
            Tokenizer.from_str(json.dumps(stored["tokenizer"])) if stored["tokenizer"] else None
        )

    def encode(self, label: str) -> list[int]:
        """Without BOS and EOS."""
        if self._bpe is None:
            return self._lexemes.encode(label)
        self._bpe.encode_special_tokens = True  # a label's <s> is three symbols
        return list(self._bpe.encode(label, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        """The text of tokens, leaving out the reserved ones."""
        return self._lexemes.decode(tokens)


def complete(checkpoint: Checkpoint, file: Path) -> Checkpoint:
    """Bare native weights with the config and vocabulary that lie beside them."""
    folder = file.parent
    if (folder / MANIFEST).exists():
        listed = read_json(folder / MANIFEST).get("artifacts", {})
        verify(file, listed.get(file.name, {}).get("sha256"))
    config, token_bytes = read_json(folder / _CONFIG), read_json(folder / TOKENS_FILE)
    if config.get("encoder", {}).get("num_channels") == 3:
        raise ModelError(f"{folder} holds TypLens V1, which has three channels; glimt needs V1.1.")
    if config.get("decoder", {}).get("vocab_size") != len(token_bytes):
        raise ModelError(f"The {_CONFIG} and {TOKENS_FILE} in {folder} don't belong together.")
    ours = token_bytes[RESERVED : RESERVED + 256] == [[byte] for byte in range(256)]
    tokenizer = (
        None if ours and not (folder / _TOKENIZER).exists() else read_json(folder / _TOKENIZER)
    )
    vocabulary = {"token_bytes": token_bytes, "tokenizer": tokenizer}
    return replace(checkpoint, config=config, vocabulary=vocabulary)


def write_native(
    folder: Path, weights: dict[str, Tensor], config: dict[str, Any], tokenizer: LabelTokenizer
) -> None:
    """Write what `complete` reads, and what transformers loads."""
    named = {native_name(name): tensor.contiguous() for name, tensor in weights.items()}
    (folder / FILE_NAME).write_bytes(save(named, {"format": "pt"}))
    contents = {
        _CONFIG: config,
        TOKENS_FILE: tokenizer.stored["token_bytes"],
        _TOKENIZER: tokenizer.stored["tokenizer"],
    }
    for name, content in contents.items():
        if content:
            (folder / name).write_text(json.dumps(content), "utf-8")
