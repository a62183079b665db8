"""Smaller graphs: dynamic INT8, static INT8 and half precision. `recovery` undoes each."""

import re
import tempfile
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from glimt.runtime import Tensors, write_fused

STATIC_OPERATORS = ("Conv", "MatMul")

_CONVOLUTIONAL = ("Conv", "Relu", "Add", "Resize")
_SMALLEST = 4096  # weights; a smaller matrix is not worth its rounding


def quantise_dynamic(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy with its large weights as bytes, and a scale for each output channel.

    A MatMul runs in integers, on weights of 7 bits, whose sums can't saturate on AVX2. Convolutions
    and tables are only stored as bytes, and become floats at load.
    """
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph = result.graph
    large = {
        w.name: w
        for w in graph.initializer
        if w.data_type == TensorProto.FLOAT and len(w.dims) > 1 and np.prod(w.dims) >= _SMALLEST
    }
    matrices = large.keys() & {node.input[1] for node in graph.node if node.op_type == "MatMul"}
    nodes = []
    for name, weight in large.items():
        values = numpy_helper.to_array(weight)
        levels, cast, scale = f"{name}:bytes", f"{name}:cast", f"{name}:scale"
        if name in matrices:
            steps = np.abs(values).max(axis=0) / 63
        else:
            steps = np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True) / 127
            nodes.append(helper.make_node("Cast", [levels], [cast], to=TensorProto.FLOAT))
            nodes.append(helper.make_node("Mul", [cast, scale], [name]))
        steps = np.maximum(steps, 1e-12).astype(np.float32)
        rounded = np.rint(values / steps).astype(np.int8)
        graph.initializer.remove(weight)
        graph.initializer.append(numpy_helper.from_array(rounded, levels))
        graph.initializer.append(numpy_helper.from_array(steps, scale))
    for node in model.graph.node:
        is_quantised = node.op_type == "MatMul" and node.input[1] in matrices
        nodes += _integer_product(node) if is_quantised else [node]
    del graph.node[:]
    graph.node.extend(nodes)
    return result


def fused(model: onnx.ModelProto) -> onnx.ModelProto:
    """A graph from `quantise_dynamic` in ONNX Runtime's own operators, which loads far sooner.

    Its bytes stay bytes, and a weight that was folded into another keeps its own copy too.
    """
    weights = {weight.name: weight for weight in model.graph.initializer}
    widening = [n for n in model.graph.node if n.input and n.input[0].endswith((":bytes", ":cast"))]
    rest = onnx.ModelProto()
    rest.CopyFrom(model)
    for node in widening:  # what they give becomes an input, so that nothing folds it into floats
        rest.graph.node.remove(node)
        if node.op_type == "Mul":
            shape = weights[f"{node.output[0]}:bytes"].dims
            value = helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, list(shape))
            rest.graph.input.append(value)
    with tempfile.TemporaryDirectory() as scratch:
        write_fused(rest.SerializeToString(), path := Path(scratch, "fused.onnx"))
        graph = onnx.load(path).graph
    kept = [*({weight.name: weight for weight in graph.initializer} | weights).values()]
    return helper.make_model(
        helper.make_graph(
            [*widening, *graph.node], graph.name, model.graph.input, model.graph.output, kept
        ),
        ir_version=model.ir_version,
        opset_imports=[*model.opset_import, helper.make_opsetid("com.microsoft", 1)],
    )


def _integer_product(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """The pattern that ONNX Runtime fuses into one DynamicQuantizeMatMul."""
    (x, weight), out = node.input, node.output[0]
    levels, scale, zero, sums, floats, scales = (f"{out}:{index}" for index in range(6))
    return [
        helper.make_node("DynamicQuantizeLinear", [x], [levels, scale, zero]),
        helper.make_node("MatMulInteger", [levels, f"{weight}:bytes", zero], [sums]),
        helper.make_node("Cast", [sums], [floats], to=TensorProto.FLOAT),
        helper.make_node("Mul", [scale, f"{weight}:scale"], [scales]),
        helper.make_node("Mul", [floats, scales], [out]),
    ]


def quantise_static(
    model: onnx.ModelProto, feeds: Iterator[Tensors], smallest: int = 0
) -> onnx.ModelProto:
    """W8A8 as QDQ, of each product with a weight of `smallest` numbers or more.

    Weights are signed and per channel; activations unsigned, per tensor, and calibrated on `feeds`.
    Attention's two products of activations stay in float: 8 bits can't hold a share of 1/220.
    """
    weights = {each.name for each in model.graph.initializer if np.prod(each.dims) >= smallest}
    products = [node for node in model.graph.node if node.op_type in STATIC_OPERATORS]
    return _calibrated(model, feeds, [node for node in products if node.input[1] in weights])


def quantise_convolutions(
    model: onnx.ModelProto, feeds: Iterator[Tensors], modules: str
) -> onnx.ModelProto:
    """The same for whole stacks of convolutions, whose activations then stay bytes throughout.

    `modules` is a pattern for the start of their nodes' names.
    """
    layers = [node for node in model.graph.node if node.op_type in _CONVOLUTIONAL]
    return _calibrated(model, feeds, [node for node in layers if re.match(modules, node.name)])


def _calibrated(
    model: onnx.ModelProto, feeds: Iterator[Tensors], nodes: Sequence[onnx.NodeProto]
) -> onnx.ModelProto:
    # After glimt.runtime, which turns telemetry off before ONNX Runtime loads.
    from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

    class Reader(CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> Tensors | None:
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        onnx.save(model, source)
        quantize_static(
            source,
            result,
            Reader(),
            op_types_to_quantize=list({node.op_type for node in nodes}),
            nodes_to_quantize=[node.name for node in nodes],
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # full-range products overflow on x86 without VNNI
            # Logits and the residual stream keep the precision of the 32-bit sums.
            extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
        )
        quantised = onnx.load(result)
    del quantised.graph.value_info[:]
    return quantised


def store_as_half(model: onnx.ModelProto, names: Container[str]) -> None:
    """Store these weights in half precision. ONNX Runtime widens them again on loading."""
    for tensor in model.graph.initializer:
        if (name := tensor.name) in names:
            values = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(values, f"{name}_half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
