"""The layout release: one ONNX graph with its convolutions stored as bytes, and a manifest."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from glimt import releases
from glimt.layout.network import FORMAT, GRAPH, VERSION, find_graph
from glimt.train.exporting import save_checked, trace
from glimt.train.models.layout.network import Config, LayoutNet
from glimt.train.quantisation import quantise_dynamic
from glimt.train.recipe import ExportOptions
from glimt.train.recovery import load_stored, stored_weights

_OPSET = 20


class _Probabilities(nn.Module):
    def __init__(self, net: LayoutNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        logits, sizes = self.net(ink)
        return logits.softmax(-1), sizes


def export_release(
    net: LayoutNet, folder: Path, options: ExportOptions, ink: Tensor
) -> dict[str, float]:
    """Write a release, and check it against torch on `ink`, which is one input."""
    module, cells = _Probabilities(net), {1: "rows", 2: "columns"}
    example = torch.zeros(1, 1, 64, 96, dtype=torch.uint8)
    axes = {"ink": {2: "height", 3: "width"}}, {"kinds": cells, "sizes": cells}
    model = quantise_dynamic(trace(module, [example], *axes, _OPSET))
    difference = save_checked(model, folder / GRAPH, module, {"ink": ink.numpy()})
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
