"""Trainable weights from the graphs of a release: exact from FP32, and rounded from INT8."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.errors import ModelError


def stored_weights(graphs: Iterable[Path]) -> dict[str, Tensor]:
    """The graphs' constants, dequantised, under their names without the leading `net.`."""
    weights: dict[str, Tensor] = {}
    for path in graphs:
        graph = onnx.load(path).graph
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        for name in [name.removesuffix(":bytes") for name in arrays if name.endswith(":bytes")]:
            arrays[name] = arrays[f"{name}:bytes"] * arrays[f"{name}:scale"]
        for node in graph.node:
            if node.op_type == "Cast" and node.input[0] in arrays:  # stored in half precision
                arrays[node.output[0]] = arrays[node.input[0]].astype(np.float32)
            if node.op_type == "DequantizeLinear" and node.input[0] in arrays:
                levels, scale = arrays[node.input[0]], arrays[node.input[1]]
                axis = onnx.helper.get_node_attr_value(node, "axis")
                scale = np.expand_dims(scale, [i for i in range(levels.ndim) if i != axis])
                arrays[node.input[0].removesuffix("_quantized")] = levels * scale
            if node.op_type == "QLinearConv":
                _, step, _, kernel, steps, *_, bias = node.input
                levels, scale = arrays[kernel], arrays[steps]
                arrays[kernel.removesuffix("_quantized")] = levels * scale.reshape(-1, 1, 1, 1)
                offsets = arrays[bias].astype(np.float32) * scale * arrays[step]
                arrays[bias.removesuffix("_quantized")] = offsets
        weights |= {name.removeprefix("net."): torch.tensor(a) for name, a in arrays.items()}
    return weights


def load_stored(network: nn.Module, stored: Mapping[str, Tensor], dense: bool = True) -> None:
    """Give a network every floating-point tensor of its state from `stored`.

    `dense` says that its linear layers were exported as `Dense`, whose weights are transposed.
    """
    linear = {f"{name}.weight" for name, m in network.named_modules() if isinstance(m, nn.Linear)}
    for name, tensor in network.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if name not in stored or stored[name].numel() != tensor.numel():
            raise ModelError(f"The release can't be trained further: it lacks the weight {name}.")
        value = stored[name].T if dense and name in linear else stored[name]
        if value.ndim == 4 and value.shape[1] > tensor.shape[1]:  # exported as `Blocked`
            value = F.pixel_shuffle(value, tensor.shape[2] // value.shape[2])
        tensor.copy_(value.reshape(tensor.shape))
