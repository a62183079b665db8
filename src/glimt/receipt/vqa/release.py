"""The verified files of a TinyReceiptVQA release: a published one, or one that glimt exported."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glimt import releases
from glimt.errors import ModelError
from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.tokenizer import MAX_TOKENS, Tokenizer

PREFIX_FORMAT = "tiny_receipt_vqa_split_onnx_v1"
CACHED_FORMAT = "tiny_receipt_vqa_split_kv_onnx_v2"
FORMATS = (PREFIX_FORMAT, "tiny_receipt_vqa_split_kv_onnx_v1", CACHED_FORMAT)
#: Of the manifest's `glimt` object, which only our own exports have.
VERSION = 1
#: The keys of each precision's graphs under the manifest's `files`, preferred precision first.
GRAPH_KEYS = {"int8": ("encoder_int8_w8a8", "decoder_int8_w8a8"), "fp32": ("encoder", "decoder")}
TOKENIZER_KEYS = ("type", "version", "vocab_size", "normalization", "tokenizer_hash")

_BUNDLED = "receipt"
_DESCRIPTIONS = ("manifest.json", "config.json", "vocab.json")


@dataclass(frozen=True)
class Release:
    """What a release says of itself. Its graphs are fetched and checked only when asked for."""

    model: releases.Model
    folder: Path
    manifest: dict[str, Any]
    config: dict[str, Any]
    tokenizer: Tokenizer

    @property
    def published(self) -> bool:
        """False for what glimt trained and exported."""
        return "glimt" not in self.manifest

    @property
    def least_confidence(self) -> float:
        """An answer of less confidence is withheld. Only some of glimt's own releases set one."""
        least = self.manifest.get("glimt", {}).get("least_confidence", 0)
        if not isinstance(least, int | float) or not 0 <= least <= 1:
            raise ModelError(f"The least_confidence in {self.folder} is not from 0 to 1.")
        return least

    def limit(self, key: str) -> int:
        """The most ids, for `max_q_len` or `max_out_len`."""
        length = self.config.get(key, MAX_TOKENS)
        if not isinstance(length, int) or length < 2:
            raise ModelError(f"The {key} in {self.folder / 'config.json'} is not a length.")
        return length

    def precisions(self) -> list[str]:
        """Those on offer, preferred one first. In a folder, some listed graphs may be left out."""
        files = self.manifest["files"]
        listed = [name for name, keys in GRAPH_KEYS.items() if all(key in files for key in keys)]
        if not listed:
            raise ModelError(f"The manifest.json in {self.folder} lists no pair of graphs.")
        if self.model is not None and Path(self.model) != self.folder:
            return listed
        present = [p for p in listed if any((self.folder / n).exists() for n in self._names(p))]
        return present or listed

    def graph_files(self, precision: str) -> tuple[Path, Path]:
        """The encoder and the decoder, with their hashes checked."""
        releases.check_precision(precision)
        if precision not in (offered := self.precisions()):
            raise ModelError(f"The model in {self.folder} has only {offered[0]} graphs.")
        names = self._names(precision)
        folder = releases.locate(self.model, _BUNDLED, names)
        paths = []
        for key, name in zip(GRAPH_KEYS[precision], names, strict=True):
            digest = self.manifest["files"].get(f"{key}_sha256")
            if not isinstance(digest, str):
                raise ModelError(f"The manifest.json in {self.folder} has no SHA-256 for {name}.")
            paths.append(releases.verify(folder / name, digest))
        return paths[0], paths[1]

    def _names(self, precision: str) -> list[str]:
        names = [self.manifest["files"][key] for key in GRAPH_KEYS[precision]]
        if not all(isinstance(name, str) and re.fullmatch(r"\w[\w. -]*", name) for name in names):
            raise ModelError(f"The manifest.json in {self.folder} names a graph outside it.")
        return names


def open_release(model: releases.Model) -> Release:
    """Read the descriptions of a folder, a hub id, or the bundled release for None."""
    folder = releases.locate(model, _BUNDLED, [*_DESCRIPTIONS, "SHA256SUMS"])
    manifest = releases.read_json(folder / "manifest.json")
    if not isinstance(manifest, dict) or manifest.get("format") not in FORMATS:
        raise ModelError(
            f"The model in {folder} is not a TinyReceiptVQA release of a known format."
        )
    if not all(isinstance(manifest.get(key, {}), dict) for key in ("glimt", "adapter_families")):
        raise ModelError(f"The manifest.json in {folder} is malformed.")
    if manifest.get("glimt", {}).get("version", VERSION) not in range(1, VERSION + 1):
        raise ModelError(f"The model in {folder} needs a newer glimt.")

    tokenizer = Tokenizer.load(folder / "vocab.json")
    vocab = tokenizer.vocab()
    if manifest.get("tokenizer") != {key: vocab[key] for key in TOKENIZER_KEYS}:
        raise ModelError(f"The vocab.json in {folder} is from another release than its manifest.")
    if manifest.get("adapter_families", {}).get("ordered_names") != list(FAMILIES):
        raise ModelError(f"The model in {folder} doesn't have TinyReceiptVQA's eight families.")
    config = releases.read_json(folder / "config.json")
    if not isinstance(config, dict) or not isinstance(manifest.get("files"), dict):
        raise ModelError(f"The config.json or manifest.json in {folder} is malformed.")
    sums = releases.listed_sums(folder)
    for name in _DESCRIPTIONS:
        releases.verify(folder / name, sums.get(name))
    return Release(model, folder, manifest, config, tokenizer)
