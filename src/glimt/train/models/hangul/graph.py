"""The recogniser as an ONNX graph with RapidOCR's signature, and back.

The graph holds every trainable tensor under its own name, unfolded, so that a release can be
fine-tuned. ONNX Runtime folds the normalisations and widens the half-precision matrices on loading.
"""

from collections.abc import Sequence

import onnx
import torch
import torch.nn.functional as F
from onnx import numpy_helper
from torch import Tensor, nn

from glimt.ocr.recognition import HEIGHT
from glimt.synth.lines.alphabet import CHARACTERS
from glimt.train.exporting import without_notes
from glimt.train.models.hangul.network import LineNet, standardise

_OPSET = 18


def prepare(x: Tensor) -> Tensor:
    """BGR [N, 3, 48, W] in -1..1, padded on the right with 0, as the network takes it."""
    gray = (0.114 * x[:, 0:1] + 0.587 * x[:, 1:2] + 0.299 * x[:, 2:3] + 1) / 2
    inside = (x[:, :1, :1].abs() > 1e-3).float()  # no byte scales to 0, so only padding is 0
    inside = (_shrink(inside, (1, 3), (1, 4)) > 0.99).float()
    return standardise(
        _shrink(gray, (2, 3), (3, 4)), inside
    )  # 2/3 of the height and 3/4 of the width: STRETCH


def _shrink(x: Tensor, repeats: tuple[int, int], window: tuple[int, int]) -> Tensor:
    """Area resampling by the ratio repeats / window."""
    return F.avg_pool2d(F.interpolate(x, scale_factor=repeats, mode="nearest"), window)


class _Recogniser(nn.Module):
    """Takes the weights as inputs, where the exporter can't fold or rename them."""

    def __init__(self, net: LineNet, names: Sequence[str]) -> None:
        super().__init__()
        self.net, self.names = net, names

    def forward(self, x: Tensor, weights: Sequence[Tensor]) -> Tensor:
        named = {name: weight.float() for name, weight in zip(self.names, weights, strict=True)}
        logits: Tensor = torch.func.functional_call(self.net, named, prepare(x))
        return logits.softmax(-1)


def to_graph(net: LineNet) -> onnx.ModelProto:
    """From `x` as `prepare` takes it to `probabilities` [N, T, classes]."""
    weights = {
        name: (tensor.half() if tensor.dim() > 1 else tensor).contiguous()
        for name, tensor in net.state_dict().items()
        if tensor.is_floating_point()
    }
    program = torch.onnx.export(
        _Recogniser(net, list(weights)).eval(),
        (torch.ones(2, 3, HEIGHT, 320), list(weights.values())),
        input_names=["x", *weights],
        output_names=["probabilities"],
        dynamic_shapes=({0: "N", 3: "W"}, [{} for _ in weights]),
        opset_version=_OPSET,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    del model.graph.input[1:]
    model.graph.initializer.extend(
        numpy_helper.from_array(tensor.numpy(), name) for name, tensor in weights.items()
    )
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "T"
    # A reader adds the blank and the space.
    onnx.helper.set_model_props(model, {"character": "\n".join(CHARACTERS)})
    onnx.checker.check_model(model)
    return without_notes(model)


def load_weights(net: LineNet, model: onnx.ModelProto) -> None:
    """Put the weights of a graph that `to_graph` made into a network of the same shape."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for name, tensor in net.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(torch.tensor(numpy_helper.to_array(stored[name])))
