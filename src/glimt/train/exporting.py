"""The one ONNX export. Weights keep their names in a graph, so that `recovery` finds them."""

import copy
import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import onnx
import torch
import torch.nn.functional as F
from onnx import helper, numpy_helper
from torch import Tensor, nn

from glimt.errors import ModelError
from glimt.runtime import Graph, Tensors

_TOLERANCE = 0.02  # of a probability's mean difference from torch's, rounding included

Axes = dict[str, dict[int, str]]  # by tensor name, its dynamic axes
Network = TypeVar("Network", bound=nn.Module)


class Dense(nn.Module):
    """A linear layer whose weight is transposed as MatMul takes it, and so can be quantised."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.detach().T.contiguous())
        self.bias = None if bias is None else nn.Parameter(bias.detach().clone())

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight if self.bias is None else x @ self.weight + self.bias


class Blocked(nn.Module):
    """A strided convolution of one channel, as a plain one whose channels are a block's pixels.

    ONNX Runtime's fast integer kernel needs a multiple of four channels.
    """

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.side, self.padding = convolution.stride[0], int(convolution.padding[0])
        self.weight = nn.Parameter(F.pixel_unshuffle(convolution.weight.detach(), self.side))
        self.bias = convolution.bias

    def forward(self, x: Tensor) -> Tensor:
        x, side = F.pad(x, (self.padding,) * 4), self.side
        rows, columns = x.shape[2] // side, x.shape[3] // side
        blocks = x.reshape(-1, side, columns, side).transpose(1, 2)
        x = blocks.reshape(-1, rows, columns, side * side).permute(0, 3, 1, 2)
        return F.conv2d(x, self.weight, self.bias)


def exportable(network: Network, blocked: Sequence[str] = ()) -> Network:
    """A copy in eval mode, with a `Dense` for each linear layer, and these layers `Blocked`."""
    network = copy.deepcopy(network).eval()
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            network.set_submodule(name, Dense(module.weight, module.bias))
        elif isinstance(module, nn.Conv2d) and name in blocked:
            network.set_submodule(name, Blocked(module))
    return network


@contextmanager
def quiet() -> Iterator[None]:
    """The exporter and the quantiser give hundreds of lines of advice, none of it for a user."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def save_checked(model: onnx.ModelProto, path: Path, module: nn.Module, inputs: Tensors) -> float:
    """Save a graph whose first output is probabilities, and give their mean error from torch's."""
    onnx.checker.check_model(model)
    onnx.save(model, path)
    with torch.no_grad():
        expected = module(*map(torch.from_numpy, inputs.values()))[0].numpy()
    found, *_ = Graph(path).run(inputs).values()
    difference = float(abs(found - expected).sum(-1).mean() / 2)
    if not difference <= _TOLERANCE:
        raise ModelError(f"The exported graph differs from the network by {difference:.2g}.")
    return difference


def trace(
    module: nn.Module, example: Sequence[Tensor], inputs: Axes, outputs: Axes, opset: int
) -> onnx.ModelProto:
    """A module's graph. Every axis that `inputs` and `outputs` don't name has the example's size.

    This is torch's tracing exporter, as some of our graphs have sizes that depend on the data.
    """
    buffer = io.BytesIO()
    with quiet(), torch.no_grad():
        results = module.eval()(*example)
        torch.onnx.export(
            module,
            tuple(example),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=inputs | outputs,
            do_constant_folding=False,
            opset_version=opset,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    _unshare(model.graph)
    results = [results] if isinstance(results, Tensor) else results
    for value, result in zip(model.graph.output, results, strict=True):
        shape = [outputs[value.name].get(axis, size) for axis, size in enumerate(result.shape)]
        value.type.CopyFrom(helper.make_tensor_type_proto(value.type.tensor_type.elem_type, shape))
    return _without_notes(model)


def _unshare(graph: onnx.GraphProto) -> None:
    """The exporter stores equal weights once; give each its own name back."""
    weights = {weight.name: weight for weight in graph.initializer}
    for node in [n for n in graph.node if n.op_type == "Identity" and n.input[0] in weights]:
        graph.initializer.append(
            numpy_helper.from_array(numpy_helper.to_array(weights[node.input[0]]), node.output[0])
        )
        graph.node.remove(node)


def _without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, with the paths of whoever ran it."""
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model
