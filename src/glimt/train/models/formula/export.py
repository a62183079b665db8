"""Write a formula release, and recover trainable weights from one."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from glimt import releases
from glimt.formula.preprocessing import GLYPH_SCALE
from glimt.formula.release import FORMAT, TOKENS_FILE, VERSION, Release
from glimt.train.exporting import trace
from glimt.train.models.formula.graphs import Decoder, Encoder, exportable
from glimt.train.models.formula.network import FormulaNet, Shape
from glimt.train.models.formula.vocabulary import Vocabulary

_HEADS_FILE = "training-heads.npz"  # what no graph needs, and fine-tuning does
_HEADS = ("namer.kinds.", "lookahead.", "count_head.")
_OPSET = 20
_SMALLEST = 4096  # weights; a smaller matrix is not worth its rounding


def write_release(
    net: FormulaNet,
    vocabulary: Vocabulary,
    folder: Path,
    precisions: Sequence[str],
    training: dict[str, Any],
) -> None:
    encoder = Encoder(exportable(net))
    decoder = Decoder(encoder.net, encoder)
    ink = torch.rand(1, 1, 48, 112)
    with torch.no_grad():
        step = [torch.ones(1, 1, dtype=torch.int64), *decoder.empty_caches(2), *encoder(ink)]
    graphs = {
        "encoder": trace(
            encoder, [ink], {"pixel_values": {2: "height", 3: "width"}}, encoder.outputs, _OPSET
        ),
        "decoder": trace(decoder, step, decoder.inputs, decoder.outputs, _OPSET),
    }
    names = [TOKENS_FILE, _HEADS_FILE]
    for part, graph in graphs.items():
        for precision in precisions:
            names.append(f"{part}.{precision}.onnx")
            onnx.save(graph if precision == "fp32" else _quantised(graph), folder / names[-1])
            onnx.checker.check_model(folder / names[-1])
    (folder / TOKENS_FILE).write_text(
        json.dumps([list(piece) for piece in vocabulary.pieces], separators=(",", ":"))
    )
    heads = {
        name: tensor.half().numpy()
        for name, tensor in net.state_dict().items()
        if name.startswith(_HEADS)
    }
    np.savez(folder / _HEADS_FILE, **heads)
    details = {
        "preprocessing": GLYPH_SCALE,
        "glyph_height": net.shape.glyph_height,
        "network": asdict(net.shape),
        "training": training,
    }
    releases.write_manifest(folder, FORMAT, VERSION, names, details)


def _quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """Large weights as bytes, with a scale for each output channel.

    A MatMul runs in integers, on weights of 7 bits, whose sums can't saturate on AVX2. Convolutions
    and the token table are only stored as bytes: they become floats at load, which run faster.
    """
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph = result.graph
    large = {
        w.name: w for w in graph.initializer if len(w.dims) > 1 and np.prod(w.dims) >= _SMALLEST
    }
    nodes = []
    for name, weight in large.items():
        is_matrix = name.endswith("matrix")
        values = numpy_helper.to_array(weight)
        if is_matrix:
            scale = np.abs(values).max(axis=0) / 63
        else:
            scale = np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True) / 127
            nodes.append(
                helper.make_node(
                    "Cast", [f"{name}:bytes"], [f"{name}:cast"], to=onnx.TensorProto.FLOAT
                )
            )
            nodes.append(helper.make_node("Mul", [f"{name}:cast", f"{name}:scale"], [name]))
        scale = np.maximum(scale, 1e-12).astype(np.float32)
        graph.initializer.remove(weight)
        graph.initializer.append(
            numpy_helper.from_array(np.rint(values / scale).astype(np.int8), f"{name}:bytes")
        )
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}:scale"))
    for node in model.graph.node:
        nodes += (
            _integer_product(node)
            if node.op_type == "MatMul" and node.input[1] in large
            else [node]
        )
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
        helper.make_node("Cast", [sums], [floats], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [scale, f"{weight}:scale"], [scales]),
        helper.make_node("Mul", [floats, scales], [out]),
    ]


def recover(release: Release) -> tuple[FormulaNet, Vocabulary]:
    """The network of one of our own releases, as exact as its precision."""
    manifest = releases.read_manifest(release.folder, FORMAT, VERSION)
    vocabulary = Vocabulary(release.pieces)
    net = FormulaNet(Shape.from_json(manifest["network"]), vocabulary)
    stored: dict[str, NDArray[Any]] = {
        weight.name.removeprefix("net."): numpy_helper.to_array(weight)
        for path in (release.encoder, release.decoder)
        for weight in onnx.load(path).graph.initializer
    }
    with np.load(
        releases.verify(release.folder / _HEADS_FILE, manifest["files"][_HEADS_FILE])
    ) as heads:
        stored |= dict(heads)
    for name in [name.removesuffix(":bytes") for name in stored if name.endswith(":bytes")]:
        stored[name] = stored[f"{name}:bytes"] * stored[f"{name}:scale"]
    for name in [name.removesuffix("matrix") for name in stored if name.endswith(".matrix")]:
        stored[f"{name}weight"] = stored[f"{name}matrix"].T
    stored |= {"token_embedding": stored["table"], "lexeme_embedding": 0 * stored["table"]}
    counters = ("lexeme_of_token", "num_batches_tracked")
    state = net.state_dict()
    net.load_state_dict(
        state | {name: torch.tensor(stored[name]) for name in state if not name.endswith(counters)}
    )
    return net, vocabulary
