"""A network as the two graphs of a release: an encoder, and a decoder of one token a step.

Each layer's keys and values are tensors of their own, shaped for a single query, so that a step
neither unpacks nor restacks its caches.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.train.exporting import Axes
from glimt.train.models.formula.layers import POINTER_WIDTH, RELATION, Attention, DecoderLayer
from glimt.train.models.formula.network import FormulaNet, KeypointNet, Memory

_DEEPEST = 32  # open brackets that the decoder remembers


class Encoder(nn.Module):
    """A picture to each decoder layer's keys and values."""

    def __init__(self, net: FormulaNet) -> None:
        super().__init__()
        self.net = net
        self.outputs: Axes = {}
        for index in range(len(net.decoder)):
            self.outputs[f"cross_keys_{index}"] = {2: "memory"}
            self.outputs[f"cross_values_{index}"] = {1: "memory"}

    def forward(self, ink: Tensor) -> list[Tensor]:
        return self._from_memory(self.net.encode_picture(ink[0, 0]))

    def _from_memory(self, memory: Memory) -> list[Tensor]:
        outputs = []
        for layer in _layers(self.net):
            keys, values = layer.cross_attention.project(memory.states)
            scale = _head_size(layer.cross_attention) ** -0.5
            outputs += [keys[0].transpose(1, 2) * scale, values[0]]
        return outputs


class KeypointEncoder(Encoder):
    """Also gives the pointer's tables, and the first `read`, `cursor` and `open` brackets.

    Each row of `keypoints` is x, y, and the probability that a token should point at it.
    """

    net: KeypointNet

    def __init__(self, net: KeypointNet) -> None:
        super().__init__(net)
        self.outputs |= {name: {0: "memory"} for name in ("copied", "recalled", "read")}
        self.outputs |= {"pointer_keys": {1: "memory"}, "relations": {0: "memory", 1: "memory"}}
        self.outputs |= {"cursor": {}, "open": {}, "keypoints": {0: "memory"}}

    def _from_memory(self, memory: Memory) -> list[Tensor]:
        assert memory.relations is not None and memory.points is not None
        states, pointer = memory.states[0], self.net.pointer
        return [
            *super()._from_memory(memory),
            pointer.copy(states),
            pointer.recall(states),
            (torch.arange(states.shape[0]) == 0).float()[:, None],  # BOS points at slot 0
            pointer.key(states).t() * POINTER_WIDTH**-0.5,
            memory.relations[0],
            torch.zeros(1, dtype=torch.int64),
            torch.zeros(_DEEPEST, self.net.config.decoder[1]),
            torch.cat([memory.points[0], self.net.coverage(states).sigmoid()], dim=1),
        ]


class Decoder(nn.Module):
    """One token and the caches to the next token's logits and the longer caches."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.net = net = encoder.net
        self.table = nn.Parameter(net.table())
        self.output_matrix = nn.Parameter(net.table().T.contiguous())
        self.rates = nn.Parameter(1.5 * 2000.0 ** -torch.linspace(0, 1, net.config.decoder[1] // 2))
        caches: Axes = {}
        for index in range(len(net.decoder)):
            caches |= {f"self_keys_{index}": {1: "past"}, f"self_values_{index}": {1: "past"}}
        self.inputs: Axes = {"token_ids": {}} | caches | encoder.outputs
        self.outputs: Axes = {"logits": {}} | {f"{name}_out": {1: "present"} for name in caches}

    def empty_caches(self, past: int) -> list[Tensor]:
        layers, width, heads = self.net.config.decoder
        return [torch.zeros(heads, past, width // heads) for _ in range(2 * layers)]

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        given = dict(zip(self.inputs, tensors, strict=True))
        x, caches = self._transform(self._embed(given), given, None)
        return [self._logits(x), *caches]

    def _embed(self, given: dict[str, Tensor]) -> Tensor:
        angles = given["self_keys_0"].shape[1] * self.rates
        position = torch.cat([angles.sin(), angles.cos()])
        return F.embedding(given["token_ids"][0], self.table) * 16 + 0.5 * position

    def _transform(
        self, x: Tensor, given: dict[str, Tensor], relations: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        caches = []
        for index, layer in enumerate(_layers(self.net)):
            attention, normed = layer.self_attention, layer.self_norm(x)
            size = _head_size(attention)
            key, value = attention.key_value(normed).reshape(-1, 1, size).split(attention.heads)
            keys = torch.cat([given[f"self_keys_{index}"], key], dim=1)
            values = torch.cat([given[f"self_values_{index}"], value], dim=1)
            query = attention.query(normed).reshape(-1, 1, size)
            weights = (query @ keys.transpose(1, 2) * size**-0.5).softmax(-1)
            x = x + attention.out((weights @ values).reshape(1, -1))
            memory = given[f"cross_keys_{index}"], given[f"cross_values_{index}"]
            x = x + _cross_attend(layer.cross_attention, layer.cross_norm(x), *memory, relations)
            x = layer.feed_forward(x)
            caches += [keys, values]
        return self.net.output_norm(x), caches

    def _logits(self, x: Tensor) -> Tensor:
        return x @ self.output_matrix + self.net.output_bias


class KeypointDecoder(Decoder):
    """Also carries the cursor, the keypoints that have been read and a stack of open brackets."""

    net: KeypointNet

    def __init__(self, encoder: KeypointEncoder) -> None:
        super().__init__(encoder)
        self.outputs |= {"read_out": {0: "memory"}, "cursor_out": {}, "open_out": {}, "place": {}}

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        net, given = self.net, dict(zip(self.inputs, tensors, strict=True))
        relations = given["relations"].index_select(0, given["cursor"]).reshape(-1, RELATION)
        relations = relations + given["read"] * net.pointer.read_embedding
        x = self._embed(given) + given["recalled"].index_select(0, given["cursor"])
        shifted = torch.arange(1, _DEEPEST + 1) - net.nesting[given["token_ids"][0]]
        still_open = torch.cat([x, given["open"]]).index_select(0, shifted.clamp(max=_DEEPEST))
        x, caches = self._transform(x + net.enclosing(still_open[:1]), given, relations)
        query, wanted = net.pointer.query(x).split([POINTER_WIDTH, RELATION], dim=-1)
        scores = query @ given["pointer_keys"] + wanted @ relations.t() * 0.5
        logits = self._logits(x + scores.softmax(-1) @ given["copied"])
        pointer = scores.argmax(-1)
        read = given["read"].scatter(0, pointer[None], torch.ones(1, 1))
        cursor = torch.where(pointer > 0, pointer, given["cursor"])
        place = given["keypoints"].index_select(0, cursor)
        return [logits, *caches, read, cursor, still_open, place]


def graph_modules(net: FormulaNet) -> tuple[Encoder, Decoder]:
    if isinstance(net, KeypointNet):
        return (encoder := KeypointEncoder(net)), KeypointDecoder(encoder)
    return (plain := Encoder(net)), Decoder(plain)


def _cross_attend(
    attention: Attention, x: Tensor, keys: Tensor, values: Tensor, relations: Tensor | None
) -> Tensor:
    """`Attention.forward` for one query, on keys that are already transposed and scaled."""
    scores = attention.query(x).reshape(attention.heads, 1, -1) @ keys
    if relations is not None:
        wanted = attention.relation_query(x).reshape(-1, 1, RELATION)
        scores = scores + wanted @ relations.t() * RELATION**-0.5
    weights = scores.softmax(-1)
    mixed: Tensor = attention.out((weights @ values).reshape(1, -1))
    if relations is not None:
        mixed = mixed + attention.relation_out((weights @ relations).reshape(1, -1))
    return mixed


def _layers(net: FormulaNet) -> list[DecoderLayer]:
    return [layer for layer in net.decoder if isinstance(layer, DecoderLayer)]


def _head_size(attention: Attention) -> int:
    return attention.width // attention.heads
