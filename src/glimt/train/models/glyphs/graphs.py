"""The network as ONNX graphs with the published cached signature, and back.

The memory is the summary's slot, a slot for each glyph, and one for each of the question's tokens.

    cross_k_0   each slot's key, places, candidates, spellings and likeness to the question
    cross_v_0   each slot's reading; in the question's slots, its meaning
    past_k_0    a row for each step: the run, the cursor, and whether the token was copied
    past_v_0    a row for each step: the history
"""

import copy
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.train.exporting import Axes, trace, without_notes
from glimt.train.models.glyphs.asking import LIKENESSES
from glimt.train.models.glyphs.memory import KEY_WIDTH, PLACES, Memory
from glimt.train.models.glyphs.network import Encoded, GlyphNet, State
from glimt.train.models.glyphs.tagger import SPELLINGS
from glimt.train.models.receipt.graphs import OPSET, Dense, Pair

_KEY_PARTS = (KEY_WIDTH, PLACES, SPELLINGS, SPELLINGS, LIKENESSES)


class _Encoder(nn.Module):
    def __init__(self, net: GlyphNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, image: Tensor, question: Tensor, family: Tensor) -> list[Tensor]:
        encoded, routes = self.net.encode(self.net.see(image)[0], question, family)
        memory, meaning, family, likeness = encoded
        parts = [memory.keys, memory.places, memory.candidates.float(), memory.spellings]
        keys = torch.cat([*parts, likeness.transpose(1, 2)], dim=-1)
        tail = torch.ones_like(question, dtype=torch.float32)[..., None]
        keys = torch.cat([keys, tail * keys[:, :1]], dim=1)
        values = torch.cat([memory.readings, tail * meaning[:, None]], dim=1)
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
        keys, places, candidates, spellings, likeness = cross_keys.split(list(_KEY_PARTS), dim=-1)
        memory = Memory(~padding, keys, values, places, candidates.long(), spellings)
        encoded = Encoded(memory, values[:, -1], family, likeness.transpose(1, 2))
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


def to_onnx(net: GlyphNet, question: Tensor) -> Pair:
    """`question` is any batch of ids to trace with. The encoder takes one picture a run."""
    net = _deployed(net)
    batch: dict[int, str] = {0: "batch"}
    slots, past, present = (
        batch | {2: name} for name in ("memory_length", "past_length", "present_length")
    )
    asked: Axes = {"image": {}, "question_ids": batch | {1: "question_length"}, "family_ids": batch}
    padding: Axes = {"memory_padding_mask": batch | {1: "memory_length"}}
    cross: Axes = {"cross_k_0": slots, "cross_v_0": slots}
    encoded: Axes = {"memory": batch | {1: "memory_length"}, **padding}
    encoded |= {"router_logits": batch, "selected_family_ids": batch, **cross}
    before: Axes = dict.fromkeys(("decoder_input_ids", "position_ids", "family_ids"), batch)
    before |= {**padding, "past_padding_mask": batch | {1: "past_length"}, **cross}
    before |= {"past_k_0": past, "past_v_0": past}
    after: Axes = {"logits": batch, "present_padding_mask": batch | {1: "present_length"}}
    after |= {"present_k_0": present, "present_v_0": present}

    inputs = [torch.rand(1, 1, HEIGHT, WIDTH), question, torch.zeros_like(question[:, 0])]
    with torch.no_grad():
        _, mask, _, family, keys, values = _Encoder(net)(*inputs)
    step = [question[:, :1], family + 1, family, mask, mask[:, :1], keys, values]
    step += [0 * keys[:, :, :1], 0 * values[:, :, :1]]
    return Pair(
        without_notes(trace(_Encoder(net), inputs, asked, encoded, OPSET)),
        without_notes(trace(_Decoder(net), step, before, after, OPSET)),
    )


def normalisations(net: GlyphNet) -> dict[str, Tensor]:
    """What the graphs lose by folding each BatchNorm into its convolution."""
    return {
        f"{name}.1.{key}": tensor
        for name, _, norm in _normalised(net)
        for key, tensor in norm.state_dict().items()
    }


def restore(net: GlyphNet, stored: Mapping[str, Tensor], norms: Mapping[str, Tensor]) -> None:
    """Give a network the weights whose graphs hold the tensors `stored`."""
    weights = {name.removeprefix("net."): tensor for name, tensor in stored.items()} | dict(norms)
    weights["namer.parts"] = torch.zeros_like(net.namer.parts)
    for name, module in net.named_modules():
        if isinstance(module, nn.Linear):
            weights[f"{name}.weight"] = weights[f"{name}.weight"].T
    for name, _, norm in _normalised(net):
        gain = norms[f"{name}.1.weight"] / (norms[f"{name}.1.running_var"] + norm.eps).sqrt()
        weights[f"{name}.0.weight"] = weights[f"{name}.0.weight"] / gain.view(-1, 1, 1, 1)
    net.load_state_dict({name: weights[name] for name in net.state_dict()})


def _normalised(net: GlyphNet) -> list[tuple[str, nn.Conv2d, nn.BatchNorm2d]]:
    return [
        (name, layers[0], layers[1])
        for name, layers in net.named_modules()
        if isinstance(layers, nn.Sequential)
        and isinstance(layers[0], nn.Conv2d)
        and isinstance(layers[1], nn.BatchNorm2d)
    ]


def _deployed(net: GlyphNet) -> GlyphNet:
    """A copy that computes the same, and whose every product is with a constant."""
    net = copy.deepcopy(net).eval()
    net.namer.fold()
    for name, convolution, norm in _normalised(net):
        net.set_submodule(f"{name}.0", fuse_conv_bn_eval(convolution, norm))
        net.set_submodule(f"{name}.1", nn.Identity())
    for name, module in list(net.named_modules()):
        if isinstance(module, nn.Linear):
            net.set_submodule(name, Dense(module.weight, module.bias))
    return net
