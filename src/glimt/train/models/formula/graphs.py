"""A network as the two graphs of a release: an encoder, and a decoder of a few tokens a step.

Each layer's keys and values are tensors of their own, so that a step neither unpacks nor restacks
its caches. Every cache has a row for each token, so a reader can take back a wrong draft.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.train.exporting import Axes
from glimt.train.models.formula.drafts import VISITS
from glimt.train.models.formula.layers import (
    POINTER_WIDTH,
    RELATION,
    Attention,
    DecoderLayer,
    select,
)
from glimt.train.models.formula.network import FormulaNet, KeypointNet, Memory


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
    """Also gives the pointer's tables, and the first `read` and `cursor`.

    Each row of `keypoints` is x, y, and the probability that a token should point at it.
    `drafts` has a leg for each visit to it: markup, with PAD for none, a token and its keypoint.
    A leg that is all zeros is no guess.
    """

    net: KeypointNet

    def __init__(self, net: KeypointNet) -> None:
        super().__init__(net)
        self.output_matrix = nn.Parameter(net.table().T.contiguous())
        self.outputs |= {name: {0: "memory"} for name in ("copied", "recalled", "read")}
        self.outputs |= {"pointer_keys": {1: "memory"}, "relations": {0: "memory", 1: "memory"}}
        self.outputs |= {"cursor": {}, "keypoints": {0: "memory"}, "drafts": {0: "memory"}}

    def _from_memory(self, memory: Memory) -> list[Tensor]:
        assert memory.relations is not None and memory.points is not None
        states, pointer = memory.states[0], self.net.pointer
        copied = pointer.copy(states)
        return [
            *super()._from_memory(memory),
            copied,
            pointer.recall(states),
            (torch.arange(states.shape[0]) == 0).float()[:, None],  # BOS points at slot 0
            pointer.key(states).t() * POINTER_WIDTH**-0.5,
            memory.relations[0],
            torch.zeros(1, dtype=torch.int64),
            torch.cat([memory.points[0], self.net.coverage(states).sigmoid()], dim=1),
            self._drafts(memory.states, memory.relations, copied),
        ]

    def _drafts(self, states: Tensor, relations: Tensor, copied: Tensor) -> Tensor:
        """A second visit is spelt only if it leads somewhere else, which few do."""
        head, legs = self.net.drafts, torch.arange(VISITS * states.shape[1])
        x, relations, scores = head.point(
            states, relations, legs[None] // VISITS, legs[None] % VISITS
        )
        ends = scores.argmax(-1)
        visits = ends.reshape(-1, VISITS)
        is_spelt = ((visits != visits[:, :1]) | (torch.arange(VISITS) == 0)).reshape(-1).long()
        x, relations, ends = (select(each, is_spelt.nonzero()) for each in (x, relations, ends))
        markup, glyphs = head.spell(x, relations, states, ends)
        logits = (glyphs + F.embedding(ends, copied)) @ self.output_matrix + self.net.output_bias
        parts = head.markup[markup.argmax(-1)], logits.argmax(-1, keepdim=True), ends[..., None]
        spelt = select(torch.cat(parts, dim=-1), is_spelt.cumsum(0) - 1) * is_spelt[:, None]
        return spelt.reshape(states.shape[1], VISITS, -1)


class Decoder(nn.Module):
    """Tokens and the caches to the logits after each token and the longer caches."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.net = net = encoder.net
        self.table = nn.Parameter(net.table())
        self.output_matrix = nn.Parameter(net.table().T.contiguous())
        layers, width, heads = net.config.decoder
        self.rates = nn.Parameter(1.5 * 2000.0 ** -torch.linspace(0, 1, width // 2))
        self.inputs: Axes = {"token_ids": {1: "tokens"}} | encoder.outputs
        self.outputs: Axes = {"logits": {0: "tokens"}}
        self._caches: dict[str, tuple[int, ...]] = {}
        for index in range(layers):
            self._add_cache(f"self_keys_{index}", heads, width // heads)
            self._add_cache(f"self_values_{index}", heads, width // heads)

    def example(self, encoded: dict[str, Tensor]) -> list[Tensor]:
        """Inputs to trace it with: three tokens after two."""
        given = encoded | {"token_ids": torch.ones(1, 3, dtype=torch.int64)}
        given |= {name: torch.zeros(2, *row) for name, row in self._caches.items()}
        given["cursor"] = torch.zeros(3, dtype=torch.int64)
        return [given[name] for name in self.inputs]

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        given = dict(zip(self.inputs, tensors, strict=True))
        steps, new = _steps(given)
        x, caches = self._transform(self._embed(given, new), given, steps > new, None)
        return [self._logits(x), *caches]

    def _add_cache(self, name: str, *row: int) -> None:
        self._caches[name] = row
        self.inputs[name], self.outputs[f"{name}_out"] = {0: "past"}, {0: "present"}

    def _embed(self, given: dict[str, Tensor], steps: Tensor) -> Tensor:
        angles = steps * self.rates
        position = torch.cat([angles.sin(), angles.cos()], dim=1)
        return F.embedding(given["token_ids"][0], self.table) * 16 + 0.5 * position

    def _transform(
        self, x: Tensor, given: dict[str, Tensor], is_later: Tensor, relations: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        caches, mask = [], is_later.float() * -1e4
        for index, layer in enumerate(_layers(self.net)):
            attention, normed = layer.self_attention, layer.self_norm(x)
            heads, size = attention.heads, _head_size(attention)
            key, value = attention.key_value(normed).reshape(-1, 2 * heads, size).split(heads, 1)
            keys = torch.cat([given[f"self_keys_{index}"], key])
            values = torch.cat([given[f"self_values_{index}"], value])
            query = _by_head(attention.query(normed), heads, size)
            weights = (query @ keys.permute(1, 2, 0) * size**-0.5 + mask).softmax(-1)
            x = x + attention.out(_side_by_side(weights @ values.transpose(0, 1), attention))
            memory = given[f"cross_keys_{index}"], given[f"cross_values_{index}"]
            x = x + _cross_attend(layer.cross_attention, layer.cross_norm(x), *memory, relations)
            x = layer.feed_forward(x)
            caches += [keys, values]
        return self.net.output_norm(x), caches

    def _logits(self, x: Tensor) -> Tensor:
        return x @ self.output_matrix + self.net.output_bias


class KeypointDecoder(Decoder):
    """Also takes each token's cursor, and gives the cursor and the keypoints read after each.

    It caches the tokens' embeddings and nesting, to find the bracket that a token is inside.
    """

    net: KeypointNet

    def __init__(self, encoder: KeypointEncoder) -> None:
        super().__init__(encoder)
        self._add_cache("embeddings", self.net.config.decoder[1])
        self._add_cache("nesting")
        del self.inputs["drafts"]
        self.inputs["cursor"] = {0: "tokens"}
        self.outputs |= {"read_out": {0: "memory", 1: "tokens"}}
        self.outputs |= {"cursor_out": {0: "tokens"}, "place": {0: "tokens"}}

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        net, given = self.net, dict(zip(self.inputs, tensors, strict=True))
        (steps, new), cursor = _steps(given), given["cursor"]
        slots = torch.arange(given["read"].shape[0])[:, None]
        read = (given["read"] + (slots == cursor).float().cumsum(1)).sign()  # [N, T]
        relations = given["relations"].index_select(0, cursor)
        relations = relations + read.t()[..., None] @ net.pointer.read_embedding[None]
        x = self._embed(given, new) + given["recalled"].index_select(0, cursor)
        embeddings = torch.cat([given["embeddings"], x])
        change = net.nesting.float().index_select(0, given["token_ids"][0])
        nesting = torch.cat([given["nesting"], change])
        x = x + net.enclosing(embeddings.index_select(0, _openers(nesting, steps, new)))
        x, caches = self._transform(x, given, steps > new, relations)
        query, wanted = net.pointer.query(x).split([POINTER_WIDTH, RELATION], dim=-1)
        by_place = wanted[:, None] @ relations.transpose(1, 2) * 0.5
        scores = query @ given["pointer_keys"] + by_place.squeeze(1)
        logits = self._logits(x + scores.softmax(-1) @ given["copied"])
        pointer = scores.argmax(-1)
        cursor = torch.where(pointer > 0, pointer, cursor)
        read = torch.maximum(read, (slots == cursor).float())
        place = given["keypoints"].index_select(0, cursor)
        return [logits, *caches, embeddings, nesting, read, cursor, place]


def graph_modules(net: FormulaNet) -> tuple[Encoder, Decoder]:
    if isinstance(net, KeypointNet):
        return (encoder := KeypointEncoder(net)), KeypointDecoder(encoder)
    return (plain := Encoder(net)), Decoder(plain)


def _steps(given: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The positions of all the tokens, as a row, and of the new ones, as a column."""
    past = given["self_keys_0"].shape[0]
    steps = torch.arange(past + given["token_ids"].shape[1]).float()
    return steps, steps[past:, None]


def _openers(nesting: Tensor, steps: Tensor, new: Tensor) -> Tensor:
    """`KeypointNet._openers` of the new tokens."""
    depths = nesting.cumsum(0)
    is_level = (depths == depths[new.long()]) & (steps <= new)
    return (is_level.float() * (nesting * steps).relu()).argmax(-1)


def _by_head(x: Tensor, heads: int, size: int) -> Tensor:
    """[T, width] to [heads, T, size]."""
    return x.reshape(-1, heads, size).transpose(0, 1)


def _side_by_side(x: Tensor, attention: Attention) -> Tensor:
    """[heads, T, size] to [T, width]."""
    return x.transpose(0, 1).reshape(-1, attention.width)


def _cross_attend(
    attention: Attention, x: Tensor, keys: Tensor, values: Tensor, relations: Tensor | None
) -> Tensor:
    """`Attention.forward` with no batch, on keys that are already transposed and scaled."""
    heads = attention.heads
    scores = _by_head(attention.query(x), heads, _head_size(attention)) @ keys
    if relations is not None:
        wanted = attention.relation_query(x).reshape(-1, heads, RELATION)
        scores = scores + (wanted @ relations.transpose(1, 2) * RELATION**-0.5).transpose(0, 1)
    weights = scores.softmax(-1)
    mixed: Tensor = attention.out(_side_by_side(weights @ values, attention))
    if relations is not None:
        places = (weights.transpose(0, 1) @ relations).reshape(-1, heads * RELATION)
        mixed = mixed + attention.relation_out(places)
    return mixed


def _layers(net: FormulaNet) -> list[DecoderLayer]:
    return [layer for layer in net.decoder if isinstance(layer, DecoderLayer)]


def _head_size(attention: Attention) -> int:
    return attention.width // attention.heads
