"""The layout release: one ONNX graph, in integers unless only FP32 is wanted, and a manifest."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from glimt import releases
from glimt.layout.network import FORMAT, GRAPH, VERSION, find_graph
from glimt.train.exporting import exportable, save_checked, trace
from glimt.train.models.layout.network import Config, LayoutNet
from glimt.train.quantisation import fused, quantise_convolutions, quantise_dynamic
from glimt.train.recipe import ExportOptions
from glimt.train.recovery import load_stored, stored_weights

_OPSET = 20
_INTEGER = "/net/(?!head|coarse_size)"  # the last layers stay in floats


class _Probabilities(nn.Module):
    def __init__(self, net: LayoutNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        logits, sizes = self.net(ink)
        planes = logits.permute(0, 3, 1, 2)  # a softmax over so short a last axis is slow
        odds = (planes - planes.amax(1, keepdim=True)).exp()
        return (odds / odds.sum(1, keepdim=True)).permute(0, 2, 3, 1), sizes


def export_release(
    net: LayoutNet, folder: Path, options: ExportOptions, inputs: Sequence[Tensor]
) -> dict[str, float]:
    """Write a release. `inputs` calibrate it, and the first checks it against torch."""
    module, cells = _Probabilities(exportable(net, ["down.0.0"])), {1: "rows", 2: "columns"}
    example = torch.zeros(1, 1, 64, 96, dtype=torch.uint8)
    axes = {"ink": {2: "height", 3: "width"}}, {"kinds": cells, "sizes": cells}
    feeds = [{"ink": ink.numpy()} for ink in inputs]
    model = trace(module, [example], *axes, _OPSET)
    if "int8" in options.precisions:
        model = fused(quantise_convolutions(model, iter(feeds), _INTEGER))
    else:
        model = quantise_dynamic(model)
    difference = save_checked(model, folder / GRAPH, module, feeds[0])
    details = {"network": asdict(net.config), "training": dict(options.training)}
    releases.write_manifest(folder, FORMAT, VERSION, [GRAPH], details)
    return {"probability error": difference}


def recover(release: str | None) -> LayoutNet:
    """The trainable network of a release's folder, or of the bundled one for None."""
    graph = find_graph(release)
    manifest = releases.read_manifest(graph.parent, FORMAT, VERSION)
    net = LayoutNet(Config.from_json(manifest["network"]))
    load_stored(net, stored_weights([graph]))
    return net
