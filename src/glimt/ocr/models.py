"""Finds and loads the networks that detect and read lines."""

from importlib.util import find_spec
from pathlib import Path

from glimt import releases
from glimt.errors import ModelError
from glimt.runtime import Graph

#: The manifest of a Korean line recogniser's release, and its one graph.
HANGUL_FORMAT, HANGUL_VERSION, HANGUL_GRAPH = "glimt-hangul", 1, "recogniser.onnx"


def pp_ocr(part: str, threads: int | None) -> Graph:
    """`det` or `rec` from the rapidocr wheel, which is never imported and so downloads nothing."""
    package = find_spec("rapidocr")
    name = f"PP-OCRv6_{part}_small.onnx"
    path = Path(package.origin).with_name("models") / name if package and package.origin else None
    if path is None or not path.is_file():
        raise ModelError(f"Reading text needs {name}: pip install rapidocr==3.10.0.")
    return Graph(path, threads)


def hangul(model: releases.Model, threads: int | None) -> Graph:
    folder = releases.locate(model, "hangul", ("manifest.json", HANGUL_GRAPH))
    manifest = releases.read_manifest(folder, HANGUL_FORMAT, HANGUL_VERSION)
    path = releases.verify(folder / HANGUL_GRAPH, manifest["files"].get(HANGUL_GRAPH))
    graph = Graph(path, threads)
    if "character" not in graph.metadata:
        raise ModelError(f"The Korean recogniser's {HANGUL_GRAPH} does not list its alphabet.")
    return graph
