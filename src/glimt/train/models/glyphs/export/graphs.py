"""The network as ONNX graphs with the published cached signature, and back.

That signature was made for a transformer, whose decoder gets cached keys and values. This decoder
has no attention layers and no such cache. It needs a memory, and a small recurrent `State`: above
all its cursor, the slot that it last copied from. A consumer only hands each `present_*` output
back as the next `past_*` input, without looking inside. So both travel in the tensors of "layer 0":

    cross_k_0   for each slot: its key, places, candidates, spellings and similarity to the question
    cross_v_0   for each slot: its value; in the question's slots, the question's vector
    past_k_0    a row for each step: the state's run, cursor and copied, padded with zeros
    past_v_0    a row for each step: the state's history

The slots are the summary's, one for each glyph, and a masked one for each of the question's tokens,
as the signature's memory ends with the question. Step N reads only the row that step N - 1 added.
A step moves the cursor for the token that it finds likeliest, so it must be fed that token next.
"""

import copy
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from glimt.train.exporting import exportable
from glimt.train.models.glyphs.network import Encoded, GlyphNet, State
from glimt.train.models.glyphs.network.memory import KEY_WIDTH, PLACES, Memory
from glimt.train.models.glyphs.network.question import SIMILARITIES
from glimt.train.models.glyphs.network.tagger import SPELLINGS
from glimt.train.models.receipt.export.graphs import Pair, trace_pair
from glimt.train.recovery import load_stored

_KEY_PARTS = (KEY_WIDTH, PLACES, SPELLINGS, SPELLINGS, SIMILARITIES)


class _Encoder(nn.Module):
    def __init__(self, net: GlyphNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, image: Tensor, question: Tensor, family: Tensor) -> list[Tensor]:
        encoded, routes = self.net.encode(self.net.recognise(image)[0], question, family)
        memory, intent, family, similarity = encoded
        parts = [memory.keys, memory.places, memory.candidates.float(), memory.spellings]
        keys = torch.cat([*parts, similarity.transpose(1, 2)], dim=-1)
        tail = torch.ones_like(question, dtype=torch.float32)[..., None]
        keys = torch.cat([keys, tail * keys[:, :1]], dim=1)
        values = torch.cat([memory.values, tail * intent[:, None]], dim=1)
        padding = torch.cat([~memory.real, tail[..., 0] > 0], dim=1)
        return [values, padding, routes, family, keys[:, None], values[:, None]]


class _Decoder(nn.Module):
    def __init__(self, net: GlyphNet) -> None:
        super().__init__()
        self.net = net

    def forward(
        self,
        token: Tensor,
        position: Tensor,
        family: Tensor,
        padding: Tensor,
        past_padding: Tensor,
        *caches: Tensor,
    ) -> list[Tensor]:
        cross_keys, values, past_keys, past_values = (cache[:, 0] for cache in caches)
        keys, places, candidates, spellings, similarity = cross_keys.split(list(_KEY_PARTS), dim=-1)
        memory = Memory(~padding, keys, values, places, candidates.long(), spellings)
        encoded = Encoded(memory, values[:, -1], family, similarity.transpose(1, 2))
        # The row of the step before, or zeros at position 0.
        rows = torch.arange(token.shape[0])
        counts, history = (
            F.pad(each, (0, 0, 1, 0))[rows, position] for each in (past_keys, past_values)
        )
        state = State(history, counts[:, 0].long(), counts[:, 1].long(), counts[:, 2] > 0)
        logits, state = self.net.step(token[:, 0], state, encoded)
        counts = torch.stack([each.float() for each in state[1:]], dim=1)
        counts = F.pad(counts, (0, sum(_KEY_PARTS) - 3))
        return [
            logits[:, None],
            torch.cat([past_padding, token < 0], dim=1),
            torch.cat([past_keys, counts[:, None]], dim=1)[:, None],
            torch.cat([past_values, state.history[:, None]], dim=1)[:, None],
        ]


def to_onnx(net: GlyphNet) -> Pair:
    """The encoder takes one picture a run."""
    net = copy.deepcopy(net).eval()
    net.namer.fold()
    for name, convolution, norm in _normalised(net):
        net.set_submodule(f"{name}.0", fuse_conv_bn_eval(convolution, norm))
        net.set_submodule(f"{name}.1", nn.Identity())
    net = exportable(net)
    return trace_pair(_Encoder(net), _Decoder(net), cached_layers=1, many_pictures=False)


def normalisations(net: GlyphNet) -> dict[str, Tensor]:
    """What the graphs lose by folding each BatchNorm into its convolution."""
    return {
        f"{name}.1.{key}": tensor
        for name, _, norm in _normalised(net)
        for key, tensor in norm.state_dict().items()
    }


def restore(net: GlyphNet, stored: Mapping[str, Tensor], norms: Mapping[str, Tensor]) -> None:
    """Give a network the weights whose graphs hold the tensors `stored`."""
    weights = {**stored, **norms, "namer.parts": torch.zeros_like(net.namer.parts)}
    for name, _, norm in _normalised(net):
        gain = norms[f"{name}.1.weight"] / (norms[f"{name}.1.running_var"] + norm.eps).sqrt()
        weights[f"{name}.0.weight"] = weights[f"{name}.0.weight"] / gain.view(-1, 1, 1, 1)
    load_stored(net, weights)


def _normalised(net: GlyphNet) -> list[tuple[str, nn.Conv2d, nn.BatchNorm2d]]:
    return [
        (name, layers[0], layers[1])
        for name, layers in net.named_modules()
        if isinstance(layers, nn.Sequential)
        and isinstance(layers[0], nn.Conv2d)
        and isinstance(layers[1], nn.BatchNorm2d)
    ]
