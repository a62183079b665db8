"""The network as FP32 ONNX graphs with the published signatures, and back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import onnx
import onnxscript.optimizer
import torch
import torch.nn.functional as F
from onnxscript import ir
from onnxscript import opset18 as op
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.train.exporting import without_notes
from glimt.train.models.receipt.layers import Adapters, KeysValues
from glimt.train.models.receipt.network import CELLS, ReceiptNet, Shape

OPSET = 18


class Pair(NamedTuple):
    encoder: onnx.ModelProto
    decoder: onnx.ModelProto


class Dense(nn.Module):
    """A linear layer whose matrix lies as MatMul takes it, so that it is stored under its name."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.detach().T.contiguous())
        self.bias = nn.Parameter(bias.detach().clone())

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias


class DenseAdapters(nn.Module):
    """The eight bottlenecks side by side, seven masked: only a constant matrix can be quantised."""

    def __init__(self, adapters: Adapters) -> None:
        super().__init__()
        self.down = nn.Parameter(adapters.down.detach().transpose(0, 1).flatten(1))
        self.down_bias = nn.Parameter(adapters.down_bias.detach().flatten())
        self.up = nn.Parameter(adapters.up.detach().flatten(0, 1))
        self.up_bias = adapters.up_bias
        self.slots = nn.Buffer(
            torch.eye(len(FAMILIES)).repeat_interleave(adapters.up.shape[1], dim=1)[:, None]
        )

    def forward(self, x: Tensor, family: Tensor) -> Tensor:
        hidden = F.gelu(x @ self.down + self.down_bias) * self.slots.index_select(0, family)
        return x + hidden @ self.up + self.up_bias.index_select(0, family)


def trainable(shape: Shape, stored: Mapping[str, Tensor]) -> ReceiptNet:
    """The network whose graphs hold the tensors `stored`."""
    net = ReceiptNet(shape)
    weights = {}
    for name, fresh in net.state_dict().items():
        owner, _, attribute = name.rpartition(".")
        module = net.get_submodule(owner)
        tensor = stored["net.output.bias" if name == "output_bias" else f"net.{name}"]
        if isinstance(module, nn.Linear) and attribute == "weight":
            tensor = tensor.T
        elif isinstance(module, Adapters) and attribute == "down":
            tensor = tensor.unflatten(1, (len(FAMILIES), -1)).transpose(0, 1)
        weights[name] = tensor.reshape(fresh.shape)
    net.load_state_dict(weights)
    return net


class _Deployed(ReceiptNet):
    """A copy that computes the same with constant matrices only. `trainable` undoes it."""

    def __init__(self, net: ReceiptNet) -> None:
        super().__init__(net.shape)
        self.load_state_dict(net.state_dict())
        for name, module in list(self.named_modules()):
            if isinstance(module, nn.Linear):
                self.set_submodule(name, Dense(module.weight, module.bias))
            elif isinstance(module, Adapters):
                self.set_submodule(name, DenseAdapters(module))
        self.output = Dense(self.token_embedding, self.output_bias)

    def head(self, x: Tensor) -> Tensor:
        return self.output.forward(x)


def _flat(pairs: Sequence[KeysValues]) -> list[Tensor]:
    return [tensor for pair in pairs for tensor in pair]


class _Graph(nn.Module):
    def __init__(self, net: ReceiptNet) -> None:
        super().__init__()
        self.net = net


class _Encoder(_Graph):
    def forward(self, image: Tensor, question: Tensor, family: Tensor) -> list[Tensor]:
        cells, _ = self.net.vision(image)
        # A picture for each question, as published, or one for them all so that the CNN runs once.
        rows = torch.arange(question.shape[0]) % torch.full_like(family, image.shape[0])
        return list(self.net.encode(cells.index_select(0, rows), question, family))


class _CachingEncoder(_Encoder):
    def forward(self, image: Tensor, question: Tensor, family: Tensor) -> list[Tensor]:
        outputs = super().forward(image, question, family)
        return outputs + _flat(self.net.cross(outputs[0]))


class _PrefixDecoder(_Graph):
    def forward(self, prefix: Tensor, memory: Tensor, padding: Tensor, family: Tensor) -> Tensor:
        return self.net.decode(prefix, memory, padding, family)[0]


class _CachedDecoder(_Graph):
    def forward(
        self,
        token: Tensor,
        position: Tensor,
        family: Tensor,
        padding: Tensor,
        past_padding: Tensor,
        *caches: Tensor,
    ) -> list[Tensor]:
        pairs = list(zip(caches[::2], caches[1::2], strict=True))
        cross, past = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        present_padding = torch.cat([past_padding, token < 0], dim=1)
        logits, present = self.net.step(
            token, position, family, padding, present_padding, cross, past
        )
        return [logits, present_padding, *_flat(present)]


#: The name of each input or output, with its axes: a size, or the name of a dynamic one.
_Signature = dict[str, list[int | str]]

# Examples of 0 or 1 would freeze an axis, and equal ones could tie two together.
_EXAMPLE_SIZES = {
    "images": 2,
    "batch": 3,
    "question_length": 5,
    "target_length": 6,
    "past_length": 7,
}
_EXAMPLE_SIZES["memory_length"] = CELLS + _EXAMPLE_SIZES["question_length"]


def to_onnx(net: ReceiptNet, *, kv_cache: bool) -> Pair:
    """Export a network whose LoRA branches are folded."""
    shape, deployed = net.shape, _Deployed(net)

    def caches(kind: str, length: str) -> _Signature:
        axes: list[int | str] = ["batch", shape.heads, length, shape.width // shape.heads]
        return {
            f"{kind}_{part}_{layer}": axes for layer in range(shape.decoder_layers) for part in "kv"
        }

    family: _Signature = {"family_ids": ["batch"]}
    memory: _Signature = {"memory": ["batch", "memory_length", shape.width]}
    padding: _Signature = {"memory_padding_mask": ["batch", "memory_length"]}
    cross = caches("cross", "memory_length")
    asked: _Signature = {
        "image": ["images", 1, HEIGHT, WIDTH],
        "question_ids": ["batch", "question_length"],
        **family,
    }
    encoded: _Signature = {
        **memory,
        **padding,
        "router_logits": ["batch", len(FAMILIES)],
        "selected_family_ids": ["batch"],
    }
    if not kv_cache:
        prefix: _Signature = {
            "decoder_input_ids": ["batch", "target_length"],
            **memory,
            **padding,
            **family,
        }
        return Pair(
            _export(_Encoder(deployed), asked, encoded),
            _export(
                _PrefixDecoder(deployed),
                prefix,
                {"logits": ["batch", "target_length", shape.vocabulary]},
            ),
        )
    before: _Signature = {
        "decoder_input_ids": ["batch", 1],
        "position_ids": ["batch"],
        **family,
        **padding,
        "past_padding_mask": ["batch", "past_length"],
        **cross,
        **caches("past", "past_length"),
    }
    after: _Signature = {
        "logits": ["batch", 1, shape.vocabulary],
        "present_padding_mask": ["batch", "present_length"],
        **caches("present", "present_length"),
    }
    return Pair(
        _export(_CachingEncoder(deployed), asked, encoded | cross),
        _export(_CachedDecoder(deployed), before, after),
    )


def _gelu(x: onnxscript.FLOAT, approximate: str = "none") -> Any:
    """In the order that ONNX Runtime fuses into one pass, which the exporter's own is not."""
    return op.Mul(op.Mul(x, 0.5), op.Add(op.Erf(op.Div(x, 2**0.5)), 1.0))  # type: ignore[type-var]


def _export(module: _Graph, inputs: _Signature, outputs: _Signature) -> onnx.ModelProto:
    examples = []
    dynamic = torch.export.ShapesCollection()
    for name, axes in inputs.items():
        dtype = (
            torch.int64
            if name.endswith("_ids")
            else torch.bool
            if name.endswith("_mask")
            else torch.float32
        )
        example = torch.ones(
            [_EXAMPLE_SIZES[axis] if isinstance(axis, str) else axis for axis in axes], dtype=dtype
        )
        dynamic[example] = {
            index: torch.export.Dim.DYNAMIC
            for index, axis in enumerate(axes)
            if isinstance(axis, str)
        }
        examples.append(example)
    with torch.no_grad():
        program: Any = torch.onnx.export(
            module.eval(),
            tuple(examples),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=dynamic.dynamic_shapes(module, tuple(examples)),
            opset_version=OPSET,
            custom_translation_table={torch.ops.aten.gelu.default: _gelu},
            optimize=False,
            verbose=False,
        )

    # The optimiser leaves inputs alone, so posing as one keeps a weight whole and under its name.
    graph = program.model.graph
    graph.inputs.extend(
        value for name, value in graph.initializers.items() if name.startswith("net.")
    )
    onnxscript.optimizer.optimize(program.model)
    while len(graph.inputs) > len(inputs):
        weight = graph.inputs.pop()
        if not weight.uses():
            del graph.initializers[weight.name]

    for value in (*graph.inputs, *graph.outputs):
        value.shape = ir.Shape((inputs | outputs)[value.name])
    model: onnx.ModelProto = program.model_proto
    return without_notes(model)
