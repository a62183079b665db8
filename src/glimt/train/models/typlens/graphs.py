"""The network as the two cached ONNX graphs of TypLens's inference contract."""

from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from transformers import VisionEncoderDecoderModel
from transformers.models.trocr.modeling_trocr import TrOCRAttention

from glimt.decoding import BOS
from glimt.formula.preprocessing import SIDE
from glimt.train.exporting import Axes, exportable, trace

OPSET = 18


def _heads(x: Tensor, attention: TrOCRAttention) -> Tensor:
    """[1, T, width] to [1, heads, T, size]."""
    return x.reshape(1, -1, attention.num_heads, attention.head_dim).transpose(1, 2)


def _attend(attention: TrOCRAttention, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    queries = _heads(attention.q_proj(x) * attention.scaling, attention)
    mixed = (queries @ keys.transpose(-1, -2)).softmax(-1) @ values
    return attention.out_proj.forward(mixed.transpose(1, 2).flatten(2))


class _Encoder(nn.Module):
    """A picture to each decoder layer's keys and values."""

    def __init__(self, network: VisionEncoderDecoderModel) -> None:
        super().__init__()
        self.encoder = network.encoder
        layers = network.decoder.model.decoder.layers
        self.attentions: Any = nn.ModuleList(layer.encoder_attn for layer in layers)

    def forward(self, pixel_values: Tensor) -> tuple[Tensor, Tensor]:
        memory = self.encoder(pixel_values).last_hidden_state
        keys = [_heads(attention.k_proj(memory), attention) for attention in self.attentions]
        values = [_heads(attention.v_proj(memory), attention) for attention in self.attentions]
        return torch.stack(keys), torch.stack(values)


class _Decoder(nn.Module):
    """One token and the caches to the next token's logits and the longer caches."""

    def __init__(self, network: VisionEncoderDecoderModel) -> None:
        super().__init__()
        self.decoder: Any = network.decoder.model.decoder
        self.output: Any = network.decoder.output_projection

    def forward(
        self,
        token_ids: Tensor,
        self_keys: Tensor,
        self_values: Tensor,
        cross_keys: Tensor,
        cross_values: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        decoder = self.decoder
        position = torch.zeros_like(token_ids[0]) + self_keys.shape[3]
        x = decoder.embed_tokens(token_ids) + decoder.embed_positions(
            token_ids, position_ids=position
        )
        x = decoder.layernorm_embedding(x)
        keys, values = [], []
        for index, layer in enumerate(decoder.layers):
            own = layer.self_attn
            keys.append(torch.cat([self_keys[index], _heads(own.k_proj(x), own)], dim=2))
            values.append(torch.cat([self_values[index], _heads(own.v_proj(x), own)], dim=2))
            x = layer.self_attn_layer_norm(x + _attend(own, x, keys[-1], values[-1]))
            seen = _attend(layer.encoder_attn, x, cross_keys[index], cross_values[index])
            x = layer.encoder_attn_layer_norm(x + seen)
            x = layer.final_layer_norm(x + layer.fc2(layer.activation_fn(layer.fc1(x))))
        return self.output(x)[:, 0], torch.stack(keys), torch.stack(values)


def write_graphs(network: VisionEncoderDecoderModel, folder: Path) -> None:
    """Write `encoder.onnx` and `decoder.onnx` in float32."""
    network, pixels = exportable(network), torch.zeros(1, 1, SIDE, SIDE)
    encoder = _Encoder(network)
    with torch.no_grad():
        keys, values = encoder(pixels)
    cross: Axes = {"cross_keys": {}, "cross_values": {}}
    caches = ("self_keys", "self_values")
    inputs: Axes = {"token_ids": {}, **{name: {3: "past"} for name in caches}, **cross}
    outputs: Axes = {"logits": {}, **{f"{name}_out": {3: "past + 1"} for name in caches}}
    step = [torch.tensor([[BOS]]), keys[..., :3, :], values[..., :3, :], keys, values]
    onnx.save(trace(encoder, [pixels], {"pixel_values": {}}, cross, OPSET), folder / "encoder.onnx")
    onnx.save(trace(_Decoder(network), step, inputs, outputs, OPSET), folder / "decoder.onnx")
