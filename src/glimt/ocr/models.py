"""Finds and loads the networks that detect and read lines."""

from glimt import releases
from glimt.errors import ModelError
from glimt.runtime import Graph

#: The manifest of a Korean line recogniser's release, and its one graph.
HANGUL_FORMAT, HANGUL_VERSION, HANGUL_GRAPH = "glimt-hangul", 1, "recogniser.onnx"
#: The same, of the bundled INT8 copies of PP-OCR's networks.
PP_OCR_FORMAT, PP_OCR_VERSION = "glimt-ppocr", 1
PP_OCR_GRAPHS = {"det": "detector.int8.onnx", "rec": "recogniser.int8.onnx"}


def pp_ocr(part: str, threads: int | None) -> Graph:
    """`det` or `rec`."""
    folder, name = releases.BUNDLED / "ppocr", PP_OCR_GRAPHS[part]
    manifest = releases.read_manifest(folder, PP_OCR_FORMAT, PP_OCR_VERSION)
    return Graph(releases.verify(folder / name, manifest["files"].get(name)), threads)


def hangul(model: releases.Model, threads: int | None) -> Graph:
    folder = releases.locate(model, "hangul", ("manifest.json", HANGUL_GRAPH))
    manifest = releases.read_manifest(folder, HANGUL_FORMAT, HANGUL_VERSION)
    path = releases.verify(folder / HANGUL_GRAPH, manifest["files"].get(HANGUL_GRAPH))
    graph = Graph(path, threads)
    if "character" not in graph.metadata:
        raise ModelError(f"The Korean recogniser's {HANGUL_GRAPH} does not list its alphabet.")
    return graph
