"""The network as the two graphs of a release: an encoder, and a decoder of one token a step.

Each layer's keys and values are tensors of their own, shaped for a single query, so that a step
neither unpacks nor restacks its caches.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.train.exporting import Axes
from glimt.train.models.formula.layers import RELATION, Attention, DecoderLayer
from glimt.train.models.formula.network import POINTER_WIDTH, FormulaNet
from glimt.train.models.formula.sight import views

_DEEPEST = 32  # open brackets that the decoder remembers


class Encoder(nn.Module):
    def __init__(self, net: FormulaNet) -> None:
        super().__init__()
        self.net = net
        self.outputs: Axes = {}
        for index in range(len(net.decoder)):
            self.outputs |= {
                f"cross_keys_{index}": {2: "memory"},
                f"cross_values_{index}": {1: "memory"},
            }
        if net.shape.reads == "marks":
            self.outputs |= {name: {0: "memory"} for name in ("copied", "recalled", "read")}
            self.outputs |= {
                "pointer_keys": {1: "memory"},
                "relations": {0: "memory", 1: "memory"},
                "cursor": {},
                "open": {},
            }

    def forward(self, ink: Tensor) -> list[Tensor]:
        net = self.net
        if net.shape.reads == "marks":
            points = F.pad(net.finder.find(ink), (0, 0, 1, 0))  # no operator gets an empty tensor
            memory = net.encode(net.namer(*views(ink, points))[None, 1:], points[None, 1:].float())
        else:
            memory = net.encode(*net.cells(ink))
        outputs = []
        for layer in _layers(net):
            keys, values = layer.cross_attention.project(memory.states)
            outputs += [
                keys[0].transpose(1, 2) * _head_size(layer.cross_attention) ** -0.5,
                values[0],
            ]
        if memory.relations is not None:
            states, pointer = memory.states[0], net.pointer
            read = (torch.arange(states.shape[0]) == 0).float()[:, None]  # BOS points at no mark
            outputs += [pointer.copy(states), pointer.recall(states), read]
            outputs += [pointer.key(states).t() * POINTER_WIDTH**-0.5, memory.relations[0]]
            outputs += [
                torch.zeros(1, dtype=torch.int64),
                torch.zeros(_DEEPEST, net.shape.decoder[1]),
            ]
        return outputs


class Decoder(nn.Module):
    def __init__(self, net: FormulaNet, encoder: Encoder) -> None:
        super().__init__()
        self.net = net
        self.table = nn.Parameter(net.table())
        self.output_matrix = nn.Parameter(net.table().T.contiguous())
        self.rates = nn.Parameter(1.5 * 2000.0 ** -torch.linspace(0, 1, net.shape.decoder[1] // 2))
        caches: Axes = {}
        for index in range(len(net.decoder)):
            caches |= {f"self_keys_{index}": {1: "past"}, f"self_values_{index}": {1: "past"}}
        self.inputs: Axes = {"token_ids": {}} | caches | encoder.outputs
        self.outputs: Axes = {"logits": {}} | {f"{name}_out": {1: "present"} for name in caches}
        if net.shape.reads == "marks":
            self.outputs |= {"read_out": {0: "memory"}, "cursor_out": {}, "open_out": {}}

    def empty_caches(self, past: int) -> list[Tensor]:
        _, width, heads = self.net.shape.decoder
        return [torch.zeros(heads, past, width // heads) for _ in range(2 * len(self.net.decoder))]

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        net, given = self.net, dict(zip(self.inputs, tensors, strict=True))
        angles = given["self_keys_0"].shape[1] * self.rates
        x = F.embedding(given["token_ids"][0], self.table) * 16 + 0.5 * torch.cat(
            [angles.sin(), angles.cos()]
        )
        relations = None
        if "cursor" in given:
            relations = given["relations"].index_select(0, given["cursor"]).reshape(-1, RELATION)
            relations = relations + given["read"] * net.pointer.read_embedding
            x = x + given["recalled"].index_select(0, given["cursor"])
            shifted = torch.arange(1, _DEEPEST + 1) - net.nesting[given["token_ids"][0]]
            still_open = torch.cat([x, given["open"]]).index_select(0, shifted.clamp(max=_DEEPEST))
            x = x + net.enclosing(still_open[:1])
        caches = []
        for index, layer in enumerate(_layers(net)):
            attention, normed = layer.self_attention, layer.self_norm(x)
            size = _head_size(attention)
            key, value = attention.key_value(normed).reshape(-1, 1, size).split(attention.heads)
            keys = torch.cat([given[f"self_keys_{index}"], key], dim=1)
            values = torch.cat([given[f"self_values_{index}"], value], dim=1)
            query = attention.query(normed).reshape(-1, 1, size)
            weights = (query @ keys.transpose(1, 2) * size**-0.5).softmax(-1)
            x = x + attention.out((weights @ values).reshape(1, -1))
            keys_and_values = given[f"cross_keys_{index}"], given[f"cross_values_{index}"]
            x = x + _look(layer.cross_attention, layer.cross_norm(x), *keys_and_values, relations)
            x = layer.feed_forward(x)
            caches += [keys, values]
        x = net.output_norm(x)
        if relations is None:
            return [x @ self.output_matrix + net.output_bias, *caches]
        query, wanted = net.pointer.query(x).split([POINTER_WIDTH, RELATION], dim=-1)
        scores = query @ given["pointer_keys"] + wanted @ relations.t() * 0.5
        x = x + scores.softmax(-1) @ given["copied"]
        pointer = scores.argmax(-1)
        read = given["read"].scatter(0, pointer[None], torch.ones(1, 1))
        cursor = torch.where(pointer > 0, pointer, given["cursor"])
        return [x @ self.output_matrix + net.output_bias, *caches, read, cursor, still_open]


def _look(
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
