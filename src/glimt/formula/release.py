"""Find a formula release's files, in any published layout or our own, and check them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glimt import releases
from glimt.errors import ModelError
from glimt.formula.preprocessing import CONTENT_BOX, GLYPH_SCALE

FORMAT, VERSION = "glimt-formula", 4
RESERVED = 5  # token ids without text
TOKENS_FILE = "token-bytes.json"

_LAYOUTS = {
    "int8": ("onnx/int8/{}.onnx", "int8/{}.onnx", "q8/{}.onnx", "{}.int8.onnx"),
    "fp32": ("onnx/fp32/{}.onnx", "fp32/{}.onnx", "{}.fp32.onnx"),
}
_ZIP_LAYOUT = "{}.onnx"  # one precision, which the names don't tell
#: TypLens V1.1's graphs by SHA-256, which tells them in a folder that has no hashes of its own.
_PUBLISHED = {
    "acca3ad0660b30d8292b657e3164e54e66d75b594fc05d7d005cb94044579087": "V1.1 fp32",
    "c974116f76b518aa9b7dcd7e310cdaf55054a889433a395a62e0df009daf6caf": "V1.1 fp32",
    "844a4aee1e22ca0a71d0a5b29c7d9fec00f976f7528a50af2ce1c141deb37ab1": "V1.1 int8",
    "9bf4bfd55786c45b7fe92221c0b752c70bb405d028f5e7d4f066814e839b70df": "V1.1 int8",
}


@dataclass(frozen=True)
class Release:
    folder: Path
    precision: str
    encoder: Path
    decoder: Path
    pieces: tuple[bytes, ...]  # each token's text
    glyph_height: float | None  # None for TypLens's preprocessing

    @property
    def is_typlens(self) -> bool:
        return self.glyph_height is None


def find_release(model: releases.Model = None, precision: str | None = None) -> Release:
    """INT8 where the release has it, unless `precision` says otherwise."""
    releases.check_precision(precision)
    for wanted in (precision,) if precision else _LAYOUTS:
        graphs = [
            layout.format(part)
            for layout in (*_LAYOUTS[wanted], _ZIP_LAYOUT)
            for part in ("encoder", "decoder")
        ]
        folder = releases.locate(model, "formula", ["*.json", "SHA256SUMS", *graphs])
        if layout := _layout(folder, wanted):
            return _verified(folder, layout, wanted)
    name = "The bundled model" if model is None else f"The model {model}"
    if precision and any(_layout(folder, other) for other in _LAYOUTS):
        raise ModelError(f"{name} has no {precision} graphs; leave out --precision.")
    raise ModelError(f"{name} is not a formula release: it has no {precision or 'ONNX'} encoder.")


def _layout(folder: Path, precision: str) -> str | None:
    for layout in _LAYOUTS[precision]:
        if (folder / layout.format("encoder")).is_file():
            return layout
    lone = folder / _ZIP_LAYOUT.format("encoder")
    return _ZIP_LAYOUT if lone.is_file() and _precision_of(lone) == precision else None


def _precision_of(graph: Path) -> str:
    """An ONNX file holds its operators' names as plain text, ahead of its weights."""
    with graph.open("rb") as file:
        return "int8" if b"MatMulInteger" in file.read(2**22) else "fp32"


def _verified(folder: Path, layout: str, precision: str) -> Release:
    names = layout.format("encoder"), layout.format("decoder"), TOKENS_FILE
    glyph_height = None
    if _json(folder / "manifest.json").get("format") == FORMAT:
        manifest = releases.read_manifest(folder, FORMAT, VERSION)
        hashes, glyph_height = manifest["files"], manifest.get("glyph_height")
        if manifest.get("preprocessing") != GLYPH_SCALE or not isinstance(
            glyph_height, int | float
        ):
            raise ModelError(f"The model in {folder} needs a preprocessing that glimt lacks.")
    else:
        hashes = _typlens_hashes(folder, names, precision)
    encoder, decoder, tokens = (releases.verify(folder / name, hashes.get(name)) for name in names)
    if layout == _ZIP_LAYOUT and _precision_of(decoder) != precision:
        raise ModelError(f"{encoder} and {decoder} don't belong together: their precisions differ.")
    if (
        not hashes
        and len({_PUBLISHED.get(releases.sha256(path)) for path in (encoder, decoder)}) > 1
    ):
        raise ModelError(f"{encoder} and {decoder} don't belong together: their releases differ.")
    return Release(folder, precision, encoder, decoder, _pieces(tokens), glyph_height)


def _typlens_hashes(folder: Path, names: tuple[str, str, str], precision: str) -> dict[str, str]:
    """The hashes that a TypLens release has for these files, once it is known to be V1.1."""
    settings = _json(folder / "preprocessor_config.json").get("typlens_preprocessing", {})
    if (version := settings.get("version", CONTENT_BOX)) != CONTENT_BOX:
        raise ModelError(
            f"The model in {folder} needs the preprocessing {version}, like TypLens V1; "
            "glimt runs TypLens V1.1."
        )
    manifest = _json(folder / "release-manifest.json")
    artifacts = manifest.get("artifacts", {}) | {TOKENS_FILE: manifest.get("token_bytes", {})}
    on_hub = f"onnx/{precision}/encoder.onnx", f"onnx/{precision}/decoder.onnx", TOKENS_FILE
    hashes = {
        name: digest
        for name, hub_name in zip(names, on_hub, strict=True)
        if (digest := (artifacts.get(name) or artifacts.get(hub_name, {})).get("sha256"))
    }
    return hashes | releases.listed_sums(folder)


def _json(path: Path) -> dict[str, Any]:
    content = releases.read_json(path) if path.is_file() else {}
    return content if isinstance(content, dict) else {}


def _pieces(path: Path) -> tuple[bytes, ...]:
    entries = releases.read_json(path)
    if isinstance(entries, list) and all(isinstance(e, list) for e in entries[RESERVED:]):
        try:
            return (b"",) * RESERVED + tuple(map(bytes, entries[RESERVED:]))
        except (TypeError, ValueError):
            pass
    raise ModelError(f"{path} is not a list of each token's bytes.")
