"""The tagger's release: one ONNX graph with its weights stored as bytes, and a manifest."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from glimt import releases
from glimt.receipt.tagging.tagger import FORMAT, GRAPH, VERSION, find_graph
from glimt.runtime import Tensors
from glimt.train.exporting import exportable, save_checked, trace
from glimt.train.models.tagger.network import Config, TaggerNet
from glimt.train.quantisation import quantise_dynamic
from glimt.train.recipe import ExportOptions
from glimt.train.recovery import load_stored, stored_weights

_OPSET = 20


class _Probabilities(nn.Module):
    def __init__(self, net: TaggerNet) -> None:
        super().__init__()
        self.net = exportable(net)

    def forward(
        self, ids: Tensor, measures: Tensor, rows: Tensor, ends: Tensor
    ) -> tuple[Tensor, Tensor]:
        roles, categories = self.net(ids, measures, rows, ends)
        return roles.softmax(-1), categories.softmax(-1)


def export_release(
    net: TaggerNet, folder: Path, options: ExportOptions, traced: Tensors, checked: Tensors
) -> dict[str, float]:
    """Write a release by one receipt's inputs, and check it against torch on another's."""
    module = _Probabilities(net)
    inputs = {name: {1: "row_count" if name == "ends" else "words"} for name in traced}
    outputs = {"roles": {1: "words"}, "categories": {}}
    example = [torch.from_numpy(tensor) for tensor in traced.values()]
    model = quantise_dynamic(trace(module, example, inputs, outputs, _OPSET))
    difference = save_checked(model, folder / GRAPH, module, checked)
    details = {"network": asdict(net.config), "training": dict(options.training)}
    releases.write_manifest(folder, FORMAT, VERSION, [GRAPH], details)
    return {"probability error": difference}


def recover(release: str | None) -> TaggerNet:
    """The trainable network of a release's folder, or of the bundled one for None."""
    graph = find_graph(release)
    manifest = releases.read_manifest(graph.parent, FORMAT, VERSION)
    net = TaggerNet(Config.from_json(manifest["network"]))
    load_stored(net, stored_weights([graph]))
    return net
