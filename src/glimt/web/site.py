"""The page as static files, with the models and the runtime that run in the browser."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from glimt import decoding, images
from glimt.errors import InputError
from glimt.formula import (
    cleaning,
    colours,
    drafting,
    isolating,
    locating,
    preprocessing,
    reader,
    recognising,
    style,
    text,
    words,
)
from glimt.formula.compiler import math_names
from glimt.formula.graphs import Graphs
from glimt.formula.release import TOKENS_FILE, find_release
from glimt.layout import network, pieces, straightening
from glimt.layout import reader as layout
from glimt.receipt import operations
from glimt.receipt.vqa import model as vqa
from glimt.receipt.vqa import preprocessing as vqa_preprocessing
from glimt.receipt.vqa import rationale, replies, tokenizer, windows
from glimt.web import HEADERS, PAGE
from glimt.web.models import Models
from glimt.web.npm import fetch_runtime

FORMAT, VERSION = "glimt-site", 1

#: The modules that the page has ports of. Their constants are written out, not repeated there.
_PORTED: dict[str, ModuleType] = {
    "images": images,
    "decoding": decoding,
    "preprocessing": preprocessing,
    "cleaning": cleaning,
    "colours": colours,
    "layoutNetwork": network,
    "layout": layout,
    "straightening": straightening,
    "pieces": pieces,
    "locating": locating,
    "isolating": isolating,
    "drafting": drafting,
    "recognising": recognising,
    "words": words,
    "style": style,
    "text": text,
    "reader": reader,
    "vqaPreprocessing": vqa_preprocessing,
    "vqa": vqa,
    "rationale": rationale,
    "replies": replies,
    "windows": windows,
    "tokenizer": tokenizer,
    "operations": operations,
}
_NOTICES = ("LICENSE*", "NOTICE*", "README.md", "MODEL_CARD.md")


def write_site(folder: Path, models: Models) -> int:
    """Write a new site, or bring an earlier one up to date. Gives the bytes written."""
    _check_folder(folder)
    files: dict[str, bytes] = {}
    settings = {"format": FORMAT, "version": VERSION, "backend": "device"}
    settings["formula"] = _formula(models, files)
    settings["vqa"] = _vqa(models, files)
    files |= {f"runtime/{name}": content for name, content in fetch_runtime().items()}
    for path in filter(Path.is_file, PAGE.rglob("*")):
        files[path.relative_to(PAGE).as_posix()] = path.read_bytes()
    files["device/names.json"] = json.dumps(math_names()).encode()
    files["device/constants.js"] = _constants().encode()
    files["_headers"] = "".join(["/*\n", *(f"  {k}: {v}\n" for k, v in HEADERS.items())]).encode()
    # The settings come first, since they mark the folder as one that may be written again.
    files = {"settings.json": json.dumps(settings, indent=2).encode()} | files
    try:
        if (folder / "models").exists():
            shutil.rmtree(folder / "models")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"{folder} can't be written: {error.strerror}.") from None
    return sum(map(len, files.values()))


def _check_folder(folder: Path) -> None:
    """Hidden files, such as .git, don't count."""
    if not any(folder.glob("[!.]*")):
        return
    with suppress(OSError, ValueError, AttributeError):
        if json.loads((folder / "settings.json").read_bytes()).get("format") == FORMAT:
            return
    raise InputError(f"{folder} holds other files: give a new folder, or an earlier glimt site.")


def _formula(models: Models, files: dict[str, bytes]) -> Any:
    release = find_release(models.formula, models.formula_precision)
    Graphs(release, threads=1)  # a pair that can't run is refused here, not in a visitor's browser
    parts = {
        "encoder": release.encoder,
        "decoder": release.decoder,
        "tokens": release.folder / TOKENS_FILE,
    }
    listed = _add("formula", parts, release.folder, files)
    if not release.is_typlens:
        graph = network.find_graph(None)
        listed |= _add("layout", {"layout": graph}, graph.parent, files)
    return {
        "precision": release.precision,
        "glyphHeight": release.glyph_height,
        "files": listed,
    }


def _vqa(models: Models, files: dict[str, bytes]) -> Any:
    model = vqa.VqaModel(models.vqa, models.vqa_precision, threads=1)
    release = model.release
    encoder, decoder = release.graph_files(model.precision)
    parts = {"encoder": encoder, "decoder": decoder, "tokens": release.folder / "vocab.json"}
    return {
        "precision": model.precision,
        "published": release.published,
        "leastConfidence": release.least_confidence,
        "questionLimit": release.limit("max_q_len"),
        "outputLimit": release.limit("max_out_len"),
        "files": _add("vqa", parts, release.folder, files),
    }


def _add(kind: str, parts: Mapping[str, Path], source: Path, files: dict[str, bytes]) -> Any:
    """Each part is named by its hash, so that no cache can mix two releases."""
    listed = {}
    for part, path in parts.items():
        content = path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        name = f"models/{kind}/{part}.{digest[:12]}{path.suffix}"
        files[name] = content
        listed[part] = {"path": name, "bytes": len(content), "sha256": digest}
    for pattern in _NOTICES:
        for path in filter(Path.is_file, source.glob(pattern)):
            files[f"models/{kind}/{path.name}"] = path.read_bytes()
    return listed


def _constants() -> str:
    lines = ["// Written by `glimt site` from the constants of the Python modules."]
    for name, module in _PORTED.items():
        values = {
            key.lstrip("_"): value
            for key, value in vars(module).items()
            if key.isupper() and _is_plain(value)
        }
        lines.append(f"export const {name} = {json.dumps(values)};")
    return "\n".join(lines) + "\n"


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple | dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str)
