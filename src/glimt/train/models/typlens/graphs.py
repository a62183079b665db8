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
from glimt.train.exporting import without_notes
from glimt.train.models.typlens.network import POSITIONS

OPSET = 18

_CROSS = ["cross_keys", "cross_values"]


def _heads(x: Tensor, attention: TrOCRAttention) -> Tensor:
    """[1, T, width] to [1, heads, T, size]."""
    return torch.unflatten(x, -1, (attention.num_heads, -1)).transpose(1, 2)


def _attend(attention: TrOCRAttention, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    queries = _heads(attention.q_proj(x) * attention.scaling, attention)
    mixed = (queries @ keys.mT).softmax(-1) @ values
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
        position = torch.full_like(token_ids[0], self_keys.shape[3])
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
    encoder, pixels = _Encoder(network).eval(), torch.zeros(1, 1, SIDE, SIDE)
    _export(encoder, {"pixel_values": pixels}, _CROSS, folder / "encoder.onnx")
    with torch.no_grad():
        keys, values = encoder(pixels)
    inputs = {
        "token_ids": torch.tensor([[BOS]]),
        "self_keys": keys[..., :3, :].clone(),  # a past of 0 or 1 would freeze the axis
        "self_values": values[..., :3, :].clone(),
        "cross_keys": keys,
        "cross_values": values,
    }
    outputs = ["logits", "self_keys_out", "self_values_out"]
    _export(_Decoder(network).eval(), inputs, outputs, folder / "decoder.onnx")


def _export(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    past = torch.export.Dim("past", min=0, max=POSITIONS - 1)
    program: Any = torch.onnx.export(
        module,
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=[{3: past} if name.startswith("self_") else None for name in inputs],
        opset_version=OPSET,
        verbose=False,
    )
    onnx.save(without_notes(program.model_proto), path)
