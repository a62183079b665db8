"""Dynamic INT8 quantisation, which needs no calibration and can be undone by `recovery`."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_SMALLEST = 4096  # weights; a smaller matrix is not worth its rounding


def quantise_dynamic(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy with its large weights as bytes, and a scale for each output channel.

    A MatMul runs in integers, on weights of 7 bits, whose sums can't saturate on AVX2. Convolutions
    and tables are only stored as bytes: they become floats at load, which run faster.
    """
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph = result.graph
    large = {
        w.name: w for w in graph.initializer if len(w.dims) > 1 and np.prod(w.dims) >= _SMALLEST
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
