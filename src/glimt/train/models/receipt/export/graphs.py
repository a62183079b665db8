"""The network as FP32 ONNX graphs with the published signatures, and back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import onnx
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.graphs import Graphs
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.runtime import Graph
from glimt.train.exporting import Axes, Dense, exportable, trace
from glimt.train.models.receipt.network import Config, ReceiptNet
from glimt.train.models.receipt.network.layers import Adapters, KeysValues
from glimt.train.recovery import load_stored

OPSET = 18


class Pair(NamedTuple):
    encoder: onnx.ModelProto
    decoder: onnx.ModelProto

    def load(self) -> Graphs:
        """The graphs, checked and ready to run."""
        for model in self:
            onnx.checker.check_model(model, full_check=True)
        return Graphs(*(Graph(model.SerializeToString()) for model in self))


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


def trainable(config: Config, stored: Mapping[str, Tensor]) -> ReceiptNet:
    """The network whose graphs hold the tensors `stored`."""
    net, weights = ReceiptNet(config), {**stored, "output_bias": stored["output.bias"]}
    for name in ("memory_adapters.down", "decoder_adapters.down"):
        weights[name] = stored[name].unflatten(1, (len(FAMILIES), -1)).transpose(0, 1)
    load_stored(net, weights)
    return net


class _Deployed(ReceiptNet):
    """A copy whose adapters and tied head are products with constants. `trainable` undoes it."""

    def __init__(self, net: ReceiptNet) -> None:
        super().__init__(net.config)
        self.load_state_dict(net.state_dict())
        self.set_submodule("memory_adapters", DenseAdapters(self.memory_adapters))
        self.set_submodule("decoder_adapters", DenseAdapters(self.decoder_adapters))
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
        features, _ = self.net.vision(image)
        # A picture for each question, as published, or one for them all so that the CNN runs once.
        rows = torch.arange(question.shape[0]) % image.shape[0]
        return list(self.net.encode(features.index_select(0, rows), question, family))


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


def to_onnx(net: ReceiptNet, *, kv_cache: bool) -> Pair:
    """Export a network whose LoRA branches are folded."""
    net = exportable(_Deployed(net))
    if kv_cache:
        return trace_pair(_CachingEncoder(net), _CachedDecoder(net), net.config.decoder_layers)
    return trace_pair(_Encoder(net), _PrefixDecoder(net), cached_layers=0)


def trace_pair(
    encoder: nn.Module, decoder: nn.Module, cached_layers: int, many_pictures: bool = True
) -> Pair:
    """Graphs with a published signature: the cached one, or with no layers the card's own."""

    def along(length: str, *names: str, axis: int = 1) -> Axes:
        return {name: {0: "batch", axis: length} for name in names}

    def rows(*names: str) -> Axes:
        return {name: {0: "batch"} for name in names}

    def caches(kind: str, length: str) -> Axes:
        names = (f"{kind}_{part}_{layer}" for layer in range(cached_layers) for part in "kv")
        return along(length, *names, axis=2)

    asked: Axes = {"image": {0: "images"} if many_pictures else {}}
    asked |= along("question_length", "question_ids") | rows("family_ids")
    memory = along("memory_length", "memory", "memory_padding_mask")
    cross = caches("cross", "memory_length")
    encoded = memory | rows("router_logits", "selected_family_ids") | cross
    question = torch.arange(300, 315).view(3, 5)
    example = [torch.rand(1, 1, HEIGHT, WIDTH), question, torch.zeros_like(question[:, 0])]
    with torch.no_grad():
        states, mask, _, family, *cache = encoder.eval()(*example)

    if cached_layers:
        step = [question[:, :1], family + 1, family, mask, mask[:, :1], *cache]
        step += [0 * each[:, :, :1] for each in cache]
        inputs = rows("decoder_input_ids", "position_ids", "family_ids")
        inputs |= along("memory_length", "memory_padding_mask")
        inputs |= along("past_length", "past_padding_mask") | cross | caches("past", "past_length")
        outputs = rows("logits") | along("present_length", "present_padding_mask")
        outputs |= caches("present", "present_length")
    else:
        step = [question, states, mask, family]
        inputs = along("target_length", "decoder_input_ids") | memory | rows("family_ids")
        outputs = along("target_length", "logits")
    return Pair(
        trace(encoder, example, asked, encoded, OPSET), trace(decoder, step, inputs, outputs, OPSET)
    )
