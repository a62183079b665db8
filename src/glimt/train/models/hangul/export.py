"""The recogniser's release: one ONNX graph with RapidOCR's signature, and its manifest.

The graph holds every trainable tensor under its own name, unfolded, so that a release can be
fine-tuned. ONNX Runtime folds the normalisations and widens the half-precision matrices on loading.
"""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt import releases
from glimt.errors import ModelError
from glimt.ocr.models import HANGUL_FORMAT, HANGUL_GRAPH, HANGUL_VERSION
from glimt.ocr.recognition import HEIGHT
from glimt.runtime import Graph
from glimt.synth.lines.alphabet import CHARACTERS
from glimt.train.exporting import trace
from glimt.train.models.hangul.network import Config, LineNet, standardise
from glimt.train.quantisation import store_as_half
from glimt.train.recipe import ExportOptions
from glimt.train.recovery import load_stored, stored_weights

_OPSET = 18
#: The most that a probability may differ from torch's, half-precision rounding included.
_TOLERANCE = 0.05


class _Recogniser(nn.Module):
    """From BGR [N, 3, 48, W] in -1..1, padded on the right with 0, to probabilities."""

    def __init__(self, net: LineNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, x: Tensor) -> Tensor:
        gray = (0.114 * x[:, 0:1] + 0.587 * x[:, 1:2] + 0.299 * x[:, 2:3] + 1) / 2
        inside = (x[:, :1, :1].abs() > 1e-3).float()  # no byte scales to 0, so only padding is 0
        inside = (_shrink(inside, (1, 3), (1, 4)) > 0.99).float()
        # 2/3 of the height and 3/4 of the width, which makes the generator's STRETCH.
        logits: Tensor = self.net(standardise(_shrink(gray, (2, 3), (3, 4)), inside))
        return logits.softmax(-1)


def _shrink(x: Tensor, repeats: tuple[int, int], window: tuple[int, int]) -> Tensor:
    """Area resampling by the ratio repeats / window."""
    return F.avg_pool2d(F.interpolate(x, scale_factor=repeats, mode="nearest"), window)


def export_release(
    net: LineNet, folder: Path, options: ExportOptions, lines: Tensor
) -> dict[str, float]:
    """Write a release, and check it against torch on `lines`: photos [N, 1, H, W] in 0..1."""
    recogniser, example = _Recogniser(net), torch.ones(2, 3, HEIGHT, 320)
    axes = {"x": {0: "N", 3: "W"}}, {"probabilities": {0: "N", 1: "T"}}
    model = trace(recogniser, [example], *axes, _OPSET)
    store_as_half(model, {f"net.{name}" for name, each in net.named_parameters() if each.dim() > 1})
    # A reader adds the blank and the space.
    onnx.helper.set_model_props(model, {"character": "\n".join(CHARACTERS)})
    onnx.checker.check_model(model)
    onnx.save(model, folder / HANGUL_GRAPH)

    graph, difference = Graph(folder / HANGUL_GRAPH), 0.0
    for count, width in ((len(lines), 424), (1, 203)):
        x = F.interpolate(lines[:count], (HEIGHT, width), mode="bilinear")
        x = x.repeat(1, 3, 1, 1) * 2 - 1
        with torch.no_grad():
            expected = recogniser(x).numpy()
        found = graph.run({"x": x.numpy()})["probabilities"]
        difference = float(np.maximum(difference, np.abs(found - expected).max()))
    if not difference <= _TOLERANCE:
        raise ModelError(f"The exported graph differs from the network by {difference:.2g}.")
    details = {"shape": asdict(net.config), "training": dict(options.training)}
    releases.write_manifest(folder, HANGUL_FORMAT, HANGUL_VERSION, [HANGUL_GRAPH], details)
    return {"largest_difference": difference}


def recover(release: str | None) -> LineNet:
    """The trainable network of a release's folder, or of the bundled one for None."""
    folder = releases.locate(release, "hangul", ["manifest.json", HANGUL_GRAPH])
    manifest = releases.read_manifest(folder, HANGUL_FORMAT, HANGUL_VERSION)
    net = LineNet(Config.from_json(manifest["shape"]))
    graph = releases.verify(folder / HANGUL_GRAPH, manifest["files"].get(HANGUL_GRAPH))
    load_stored(net, stored_weights([graph]), dense=False)
    return net
