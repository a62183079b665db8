"""What every model's export does alike."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

Axes = dict[str, dict[int, str]]  # by tensor name, its dynamic axes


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


def trace(
    module: nn.Module, example: list[Tensor], inputs: Axes, outputs: Axes, opset: int
) -> onnx.ModelProto:
    """A graph whose sizes may depend on the data; unfolded, so that weights keep their names."""
    buffer = io.BytesIO()
    with quiet():
        torch.onnx.export(
            module.eval(),
            tuple(example),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=inputs | outputs,
            do_constant_folding=False,
            opset_version=opset,
            dynamo=False,
        )
    graph = onnx.load_from_string(buffer.getvalue())
    _unshare(graph.graph)
    return graph


def _unshare(graph: onnx.GraphProto) -> None:
    """The exporter stores equal weights once; give each its own name back."""
    weights = {weight.name: weight for weight in graph.initializer}
    for node in [n for n in graph.node if n.op_type == "Identity" and n.input[0] in weights]:
        graph.initializer.append(
            numpy_helper.from_array(numpy_helper.to_array(weights[node.input[0]]), node.output[0])
        )
        graph.node.remove(node)


def without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, with the paths of whoever ran it."""
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model
