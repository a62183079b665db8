"""Static W8A8: per-channel signed weights and per-tensor unsigned activations, as QDQ graphs."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx

from glimt.receipt.vqa.graphs import AUTO, Graphs, encoder_inputs
from glimt.runtime import Tensors
from glimt.train.models.receipt.records import Record

OPERATORS = ("Conv", "MatMul")


def encoder_feeds(records: Sequence[Record]) -> Iterator[Tensors]:
    for record in records:
        yield encoder_inputs(record.image, record.questions, [AUTO] * len(record.questions))


def decoder_feeds(graphs: Graphs, records: Sequence[Record]) -> Iterator[Tensors]:
    """What the FP32 decoder is given while it writes the right answers."""
    for record in records:
        encoded = graphs.encode(record.image, record.questions, [AUTO] * len(record.questions))
        for question, prefix in zip(encoded, record.prefixes, strict=True):
            step = graphs.step(question)
            if graphs.cached:
                for token in prefix:
                    step(token)
                    yield dict(step.inputs)
            else:
                yield step.inputs | {"decoder_input_ids": np.array([prefix], np.int64)}


def quantise(
    model: onnx.ModelProto, feeds: Iterator[Tensors], smallest: int = 0
) -> onnx.ModelProto:
    """Quantise each product with a weight of `smallest` numbers or more, calibrated on `feeds`.

    Attention's two products of activations stay in float: 8 bits can't hold a share of 1/220.
    """
    # After glimt.runtime, which turns telemetry off before ONNX Runtime loads.
    from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

    class Reader(CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> Tensors | None:
            return next(feeds, None)

    weights = {each.name for each in model.graph.initializer if np.prod(each.dims) >= smallest}
    products = [node for node in model.graph.node if node.op_type in OPERATORS]
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        onnx.save(model, source)
        quantize_static(
            source,
            result,
            Reader(),
            op_types_to_quantize=list(OPERATORS),
            nodes_to_quantize=[node.name for node in products if node.input[1] in weights],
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


def stored_tensors(model: onnx.ModelProto) -> Tensors:
    """A graph's constants by name, with quantised weights back in float under their first names."""
    tensors = {
        tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer
    }
    for node in model.graph.node:
        if node.op_type == "Cast" and node.input[0] in tensors:
            tensors[node.output[0]] = tensors[node.input[0]].astype(np.float32)
        if node.op_type == "DequantizeLinear" and node.input[0] in tensors:
            levels, scale = tensors[node.input[0]], tensors[node.input[1]]
            axis = onnx.helper.get_node_attr_value(node, "axis")
            others = [index for index in range(levels.ndim) if index != axis]
            tensors[node.input[0].removesuffix("_quantized")] = levels * np.expand_dims(
                scale, others
            )
    return tensors
