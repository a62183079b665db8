"""The recogniser's release: one ONNX file and its manifest."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch

from glimt import releases
from glimt.errors import ModelError
from glimt.ocr.recognition import HEIGHT
from glimt.receipt.parsing.scanner import HANGUL_FORMAT, HANGUL_GRAPH, HANGUL_VERSION
from glimt.runtime import Graph
from glimt.train.models.hangul.graph import load_weights, prepare, to_graph
from glimt.train.models.hangul.network import LineNet, Shape
from glimt.train.recipe import ExportOptions

#: The most that a probability may differ from torch's, half-precision rounding included.
_TOLERANCE = 0.05


def export_release(
    net: LineNet, folder: Path, options: ExportOptions, lines: torch.Tensor
) -> dict[str, float]:
    """Write a release, and check it against torch on `lines`: photos [N, 1, H, W] in 0..1."""
    onnx.save(to_graph(net), folder / HANGUL_GRAPH)
    graph, difference = Graph(folder / HANGUL_GRAPH), 0.0
    for count, width in ((len(lines), 424), (1, 203)):
        x = torch.nn.functional.interpolate(lines[:count], (HEIGHT, width), mode="bilinear")
        x = x.repeat(1, 3, 1, 1) * 2 - 1
        with torch.no_grad():
            expected = net(prepare(x)).softmax(-1).numpy()
        found = graph.run({"x": x.numpy()})["probabilities"]
        difference = float(np.maximum(difference, np.abs(found - expected).max()))
    if not difference <= _TOLERANCE:
        raise ModelError(f"The exported graph differs from the network by {difference:.2g}.")
    details = {"shape": asdict(net.shape), "training": dict(options.training)}
    releases.write_manifest(folder, HANGUL_FORMAT, HANGUL_VERSION, [HANGUL_GRAPH], details)
    return {"largest_difference": difference}


def recover(release: str | None) -> LineNet:
    """The trainable network of a release's folder, or of the bundled one for None."""
    folder = releases.locate(release, "hangul", ["manifest.json", HANGUL_GRAPH])
    manifest = releases.read_manifest(folder, HANGUL_FORMAT, HANGUL_VERSION)
    net = LineNet(Shape.from_json(manifest["shape"]))
    load_weights(
        net, onnx.load(releases.verify(folder / HANGUL_GRAPH, manifest["files"].get(HANGUL_GRAPH)))
    )
    return net
