"""Rebuilds the INT8 copies of PP-OCR's detector and recogniser from the rapidocr wheel's graphs.

    python recipes/ppocr.py src/glimt/weights/ppocr

Nothing is trained. The pictures in examples/ guide the rounding, and set the fixed ranges.
"""

import copy
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.helper import make_empty_tensor_value_info, make_node, make_tensor_value_info
from PIL import ImageOps

from glimt import images, releases
from glimt.ocr.detection import Pixels, detect_coarse
from glimt.ocr.models import PP_OCR_FORMAT, PP_OCR_GRAPHS, PP_OCR_VERSION
from glimt.ocr.recognition import prepare
from glimt.runtime import Graph, Tensors, onnxruntime
from glimt.train.quantisation import quantise_dynamic, store_as_half

EXAMPLES = "till.jpg", "receipt_en.jpg", "receipt_ko.jpg", "page.png"
NARROWEST = 96  # channels; a narrower product gains nothing from dynamic INT8
LEVELS = 63  # of a weight on each side of zero, as in `quantise_dynamic`
GELU_SLOPE = 1.66  # for activations as small as these, GELU(x) is closest to x sigmoid(1.66 x)
FIRST_RARE = "\u2150"  # the alphabet is in order: Latin, Greek and currency signs come before this
FITTING = 20  # the logit of a common class from which a rare one is hardly ever the likelier
AROUND_GELU = "Conv", "Div", "Erf", "Add", "Mul", "Mul", "Conv"
STEM = slice(2, 10)  # the recogniser's operators that bear fixed ranges, as its first does not
NOTICE = (
    "Changed from PP-OCRv6 small, as packaged by RapidOCR: converted to INT8 for glimt. The "
    "weights are copyright Baidu and/or the applicable PaddleOCR rights holders, under Apache-2.0."
)


class Network:
    """A published graph, as nodes and weights that can be edited."""

    def __init__(self, source: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            options = onnxruntime.SessionOptions()  # to fold each bias into its convolution
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = str(Path(scratch, source.name))
            onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
            self._folded = onnx.load(options.optimized_model_filepath)
        self.nodes, self.outputs = list(self._folded.graph.node), list(self._folded.graph.output)
        metadata = {each.key: each.value for each in self._folded.metadata_props}
        self.alphabet = metadata.get("character", "").splitlines()
        self.weights = {w.name: numpy_helper.to_array(w) for w in self._folded.graph.initializer}

    def replace(self, old: Sequence[onnx.NodeProto], *new: onnx.NodeProto) -> None:
        """Put `new` in the place of a run of nodes."""
        start = self.nodes.index(old[0])
        self.nodes[start : start + len(old)] = new

    def runs(self, *operators: str) -> list[list[onnx.NodeProto]]:
        """Each run of nodes with these operators."""
        runs = (self.nodes[at : at + len(operators)] for at in range(len(self.nodes)))
        return [run for run in runs if tuple(node.op_type for node in run) == operators]

    def model(self) -> onnx.ModelProto:
        model = copy.deepcopy(self._folded)
        graph, model.doc_string = model.graph, NOTICE
        del graph.node[:], graph.initializer[:], graph.value_info[:], model.opset_import[:]
        model.opset_import.add(version=12)  # the first to pool bytes
        graph.node.extend(self.nodes)
        del graph.output[:]
        graph.output.extend(self.outputs)
        for node in graph.node:
            node.name = node.output[0]
        names = self.weights.keys() & {name for node in self.nodes for name in node.input}
        graph.initializer.extend(numpy_helper.from_array(self.weights[n], n) for n in sorted(names))
        return model


def detector(source: Path, pictures: Sequence[Pixels]) -> onnx.ModelProto:
    """Integers throughout, with fixed ranges: its time goes on moving large maps about."""
    net = Network(source)
    gelu_as_sigmoid(net)
    shorten_gates(net)
    upsample_last(net)
    widen_stem(net)
    inputs = (each.transpose(2, 0, 1)[None] / np.float32(127.5) - 1 for each in pictures)
    model = with_fixed_ranges(net.model(), inputs)
    take_bytes(model.graph)
    return model


def with_fixed_ranges(
    model: onnx.ModelProto, inputs: Iterable[np.ndarray], nodes: Sequence[str] = ()
) -> onnx.ModelProto:
    """These operators, or all, in integers, each with the range that it takes on `inputs`."""
    # After glimt.runtime, which turns telemetry off before ONNX Runtime loads.
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

    feeds = ({"x": each} for each in inputs)
    with tempfile.TemporaryDirectory() as scratch:
        quantize_static(
            model,
            result := Path(scratch, "int8.onnx"),
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            QuantFormat.QOperator,
            activation_type=QuantType.QUInt8,
            nodes_to_quantize=list(nodes),
            per_channel=True,
            reduce_range=True,  # full-range products overflow on x86 without VNNI
        )
        model = onnx.load(result)
    del model.graph.value_info[:]
    return model


def gelu_as_sigmoid(net: Network) -> None:
    """The error function is three times as slow as a sigmoid, and has no integer kernel."""
    for before, *gelu, after in net.runs(*AROUND_GELU):
        for name in before.input[1:]:
            net.weights[name] = net.weights[name] * GELU_SLOPE
        net.weights[after.input[1]] = net.weights[after.input[1]] / GELU_SLOPE
        (x,), (gate,) = before.output, gelu[0].output
        product = make_node("Mul", [x, gate], [after.input[0]])
        net.replace(gelu, make_node("Sigmoid", [x], [gate]), product)


def shorten_gates(net: Network) -> None:
    """Pool with the operator that has an integer kernel, and make x + x g into x (1 + g)."""
    for (mean,) in net.runs("ReduceMean"):
        net.replace([mean], make_node("GlobalAveragePool", mean.input, mean.output))
    net.weights["one"] = np.array(1, np.float32)
    for _, product, total in net.runs("HardSigmoid", "Mul", "Add"):
        (x, gate), (gain,) = product.input, product.output
        raised = make_node("Add", [gate, "one"], [gain])
        net.replace([product, total], raised, make_node("Mul", [x, gain], total.output))


def upsample_last(net: Network) -> None:
    """The two 2x2 transposed convolutions as 1x1 ones, whose 16 channels are a 4x4 block."""
    (head,) = net.runs("ConvTranspose", "Add", "Relu", "ConvTranspose", "Add", "Sigmoid")
    first, bias, last, offset = (net.weights[head[at].input[1]] for at in (0, 1, 3, 4))
    same = np.eye(2, dtype=np.float32)
    blocks = np.einsum("ckl,ia,jb->ikjlabc", last[:, 0], same, same)
    net.weights |= {
        "up.0.weight": first.transpose(2, 3, 1, 0).reshape(-1, len(first), 1, 1),
        "up.0.bias": np.tile(bias.ravel(), 4),
        "up.1.weight": blocks.reshape(16, -1, 1, 1),
        "up.1.bias": np.tile(offset.ravel(), 16),
    }
    net.replace(
        head,
        make_node("Conv", [head[0].input[0], "up.0.weight", "up.0.bias"], ["up.0"]),
        make_node("Relu", ["up.0"], ["up.relu"]),
        make_node("Conv", ["up.relu", "up.1.weight", "up.1.bias"], ["up.1"]),
        make_node("Sigmoid", ["up.1"], ["blocks"]),
        make_node("DepthToSpace", ["blocks"], head[-1].output, blocksize=4),
    )


def widen_stem(net: Network) -> None:
    """From 12 channels to 16, with zeros: the fast integer kernel needs that many."""
    narrow, _, after = net.runs("Conv", "Relu", "Conv")[0]
    for name, axis in ((narrow.input[1], 0), (narrow.input[2], 0), (after.input[1], 1)):
        weight = net.weights[name]
        net.weights[name] = np.pad(weight, [(0, 4 * (at == axis)) for at in range(weight.ndim)])


def take_bytes(graph: onnx.GraphProto) -> None:
    """Take pictures [N, H, W, 3] as they are, which the first step would make of -1..1 anyway."""
    (first,) = (node for node in graph.node if "x" in node.input)
    first.CopyFrom(move("x", *first.output, 0, 3, 1, 2))
    graph.input[0].CopyFrom(make_tensor_value_info("x", TensorProto.UINT8, ["N", "H", "W", 3]))


def recogniser(source: Path, lines: Sequence[np.ndarray]) -> onnx.ModelProto:
    """The stem and the large products in INT8. The rest is small, and stored in half precision."""
    net = Network(source)
    refit_for_sigmoid(net, lines)
    gelu_as_sigmoid(net)
    _, *head = net.runs("Transpose", "MatMul", "Add", "Softmax")[-1]
    matrices = {*pointwise_as_products(net), head[0].input[1]}
    for name, moments in second_moments(net.model(), matrices, lines).items():
        net.weights[name] = rounded(net.weights[name], moments)
    add_residuals_early(net)
    matrices ^= {head[0].input[1], *rare_characters_apart(net, head)}
    stem = [node.output[0] for node in net.nodes[STEM]]
    model = with_fixed_ranges(net.model(), (sign * x for x in lines for sign in (1, -1)), stem)
    floats = [each for each in model.graph.initializer if each.data_type == TensorProto.FLOAT]
    store_as_half(model, {each.name for each in floats if len(each.dims) > 1} - matrices)
    return quantise_dynamic(model)


def refit_for_sigmoid(net: Network, lines: Iterable[np.ndarray]) -> None:
    """By least squares, the layer after each GELU makes up for the sigmoid that will replace it."""
    layers = [(before.output[0], after) for before, *_, after in net.runs(*AROUND_GELU)]
    names = [name for x, after in layers for name in (x, after.input[0])]
    moments, misses = defaultdict(float), defaultdict(float)
    for outputs in activations(net.model(), names, lines):
        for name, after in layers:
            x, exact = (
                outputs[n][0].reshape(outputs[n].shape[1], -1) for n in (name, after.input[0])
            )
            near = np.vstack([x / (1 + np.exp(-GELU_SLOPE * x)), np.ones_like(x[0])])
            moments[name] += (near @ near.T).astype(np.float64)
            misses[name] += near @ (net.weights[after.input[1]][..., 0, 0] @ (exact - near[:-1])).T
    for name, after in layers:
        *matrix, bias = np.linalg.solve(damped(moments[name]), misses[name]).astype(np.float32)
        net.weights[after.input[1]] = (
            net.weights[after.input[1]] + np.transpose(matrix)[..., None, None]
        )
        net.weights[after.input[2]] = net.weights[after.input[2]] + bias


def pointwise_as_products(net: Network) -> list[str]:
    """Make the backbone's 1x1 convolutions matrix products, and name their weights.

    Only a product has a fast dynamic INT8 kernel. ONNX Runtime cancels the transpositions between
    two of them on loading.
    """
    matrices = []
    for (node,) in net.runs("Conv"):
        (x, name, *bias), (out,) = node.input, node.output
        shape = net.weights[name].shape
        # A gate's layers and the neck change the number of channels more than twofold.
        if shape[2:] == (1, 1) and min(shape[:2]) >= max(NARROWEST, max(shape) / 2):
            net.weights[name] = net.weights[name][:, :, 0, 0].T
            matrices.append(name)
            net.replace(
                [node],
                move(x, f"{out}:input", 0, 2, 3, 1),
                make_node("MatMul", [f"{out}:input", name], [f"{out}:product"]),
                make_node("Add", [f"{out}:product", *bias], [f"{out}:sum"]),
                move(f"{out}:sum", out, 0, 3, 1, 2),
            )
    return matrices


def add_residuals_early(net: Network) -> None:
    """Before the channels move back to the front, which then is one step with the next layer's."""
    moved = {n.input[0]: n.output[0] for n in net.nodes if n.output[0].endswith(":input")}
    for _, back, total in net.runs("Add", "Transpose", "Add"):
        if (skip := total.input[0]) in moved:
            early = make_node("Add", [moved[skip], *back.input], back.output)
            net.replace([back, total], early, move(*back.output, *total.output, 0, 3, 1, 2))


def move(source: str, target: str, *axes: int) -> onnx.NodeProto:
    return make_node("Transpose", [source], [target], perm=axes)


def rare_characters_apart(net: Network, head: Sequence[onnx.NodeProto]) -> list[str]:
    """Score them only in the frames that no common class fits well, and name the two matrices.

    The probabilities then have one column for them all, before the space's: the best one's, whose
    class is in a second output.
    """
    (x, matrix), (_, bias), (out,) = head[0].input, head[1].input, head[2].output
    matrix, bias = net.weights[matrix], net.weights[bias]
    first = 1 + next(at for at, each in enumerate(net.alphabet) if each >= FIRST_RARE)
    common, is_rare = np.r_[: first + 1, -1], np.arange(first + 2) == first
    net.weights |= {
        "common.weight": matrix[:, common],
        "common.bias": np.where(is_rare, np.float32(-1e4), bias[common]),
        "rare.weight": matrix[:, first:-1],
        "rare.bias": bias[first:-1],
        "rare.column": is_rare.astype(np.float32),
        "rare.first": np.array(first),
        "fitting": np.array(FITTING, np.float32),
    }
    sizes = [len(common), len(bias) - first - 1]
    nodes = onnx.parser.parse_graph(
        f"""head () => () {{
        frames = Squeeze <axes = [0]> ("{x}")
        products = MatMul (frames, "common.weight")
        logits = Add (products, "common.bias")
        odds = Softmax <axis = 1> (logits)
        best = ReduceMax <axes = [1], keepdims = 0> (logits)
        is_unfit = Less (best, fitting)
        found = NonZero (is_unfit)
        unfit = Transpose (found)
        unfit_frames = GatherND (frames, unfit)
        unfit_logits = GatherND (logits, unfit)
        rare_products = MatMul (unfit_frames, "rare.weight")
        rare_logits = Add (rare_products, "rare.bias")
        all_logits = Concat <axis = 1> (unfit_logits, rare_logits)
        all_odds = Softmax <axis = 1> (all_logits)
        common_odds, rare_odds = Split <axis = 1, split = {sizes}> (all_odds)
        best_odds = ReduceMax <axes = [1]> (rare_odds)
        column = Mul (best_odds, "rare.column")
        unfit_odds = Add (common_odds, column)
        merged = ScatterND (odds, unfit, unfit_odds)
        {out} = Unsqueeze <axes = [0]> (merged)
        places = ArgMax <axis = 1, keepdims = 0> (rare_odds)
        classes = Add (places, "rare.first")
        blanks = Cast <to = 7> (is_unfit)
        rare = ScatterND (blanks, unfit, classes)
    }}"""
    ).node
    net.replace(head, *nodes)
    net.outputs = [
        make_tensor_value_info(out, TensorProto.FLOAT, [1, "T", len(common)]),
        make_tensor_value_info("rare", TensorProto.INT64, ["T"]),
    ]
    return ["common.weight", "rare.weight"]


def second_moments(
    model: onnx.ModelProto, matrices: set[str], lines: Iterable[np.ndarray]
) -> dict[str, np.ndarray]:
    """For each of these matrices, XᵀX of the rows X that it multiplies."""
    products = [node for node in model.graph.node if node.op_type == "MatMul"]
    inputs = {node.input[1]: node.input[0] for node in products if node.input[1] in matrices}
    moments = defaultdict(float)
    for outputs in activations(model, inputs.values(), lines):
        for matrix, name in inputs.items():
            rows = outputs[name].reshape(-1, outputs[name].shape[-1])
            moments[matrix] += (rows.T @ rows).astype(np.float64)
    return moments


def activations(
    model: onnx.ModelProto, names: Iterable[str], lines: Iterable[np.ndarray]
) -> Iterator[Tensors]:
    model.graph.output.extend(map(make_empty_tensor_value_info, names))
    graph = Graph(model.SerializeToString())
    return (graph.run({"x": line}) for line in lines)


def damped(moments: np.ndarray) -> np.ndarray:
    return moments + 0.01 * moments.diagonal().mean() * np.eye(len(moments))


def rounded(matrix: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """GPTQ (Frantar et al.): round row by row, and let the later rows make up for each error."""
    order = np.argsort(-moments.diagonal(), kind="stable")
    spread = np.linalg.cholesky(np.linalg.inv(damped(moments[np.ix_(order, order)])))
    steps = np.maximum(np.abs(matrix).max(0) / LEVELS, 1e-12)
    exact = matrix[order] / steps
    levels, errors = np.rint(exact), np.zeros(exact.shape)
    for row, nearest in enumerate(levels):
        wanted = exact[row] - spread[row, :row] @ errors[:row]
        # A column's largest weight stays, so that `quantise_dynamic` finds the same step.
        free = np.abs(nearest) < LEVELS
        nearest[free] = np.rint(wanted[free]).clip(-LEVELS, LEVELS)
        errors[row] = (wanted - nearest) / spread[row, row]
    return (levels * steps)[np.argsort(order)].astype(np.float32)


def main(folder: Path) -> None:
    sources = {
        part: files("rapidocr") / f"models/PP-OCRv6_{part}_small.onnx" for part in PP_OCR_GRAPHS
    }
    root = Path(__file__).parents[1] / "examples"
    examples = [images.open_image(root / name).convert("RGB") for name in EXAMPLES]
    squares = [ImageOps.fit(each, (640, 640)) for each in examples]
    squares += map(ImageOps.invert, squares[:])
    folder.mkdir(parents=True, exist_ok=True)
    paths = {part: folder / name for part, name in PP_OCR_GRAPHS.items()}
    onnx.save(
        detector(sources["det"], [np.asarray(each)[..., ::-1] for each in squares]), paths["det"]
    )
    graph, pictures = Graph(paths["det"]), (np.asarray(each)[..., ::-1].copy() for each in examples)
    lines = [prepare(each, strip) for each in pictures for strip in detect_coarse(graph, each)]
    onnx.save(recogniser(sources["rec"], lines), paths["rec"])
    details = {"sources": {each.name: releases.sha256(each) for each in sources.values()}}
    releases.write_manifest(
        folder, PP_OCR_FORMAT, PP_OCR_VERSION, [*PP_OCR_GRAPHS.values()], details
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
