"""DeiT without its pooling layer and a TrOCR decoder, as transformers joins them."""

import copy
import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor
from transformers import (
    DeiTModel,
    GenerationConfig,
    TrOCRForCausalLM,
    VisionEncoderDecoderConfig,
    VisionEncoderDecoderModel,
)

from glimt.decoding import BOS, EOS
from glimt.errors import ModelError
from glimt.formula.preprocessing import SIDE
from glimt.train.models.formula.vocabulary import PAD

VOCABULARY_SIZE, POSITIONS = 1199, 1024

# transformers 5 renamed the encoder's modules. Files keep the names of 4.52, which TypLens used.
_NATIVE_NAMES = {
    r"^encoder\.layers\.": "encoder.encoder.layer.",
    r"\.attention\.q_proj\.": ".attention.attention.query.",
    r"\.attention\.k_proj\.": ".attention.attention.key.",
    r"\.attention\.v_proj\.": ".attention.attention.value.",
    r"\.attention\.o_proj\.": ".attention.output.dense.",
    r"\.mlp\.fc1\.": ".intermediate.dense.",
    r"\.mlp\.fc2\.": ".output.dense.",
}


def _config(
    patch: int, encoder: tuple[int, int, int], decoder: tuple[int, int, int], **tuning: float
) -> dict[str, Any]:
    """The content of `config.json`.

    `encoder` and `decoder` are a width, layers and heads; `tuning` is more of the decoder's config.
    """
    return {
        "model_type": "vision-encoder-decoder",
        "architectures": ["VisionEncoderDecoderModel"],
        "decoder_start_token_id": BOS,
        "eos_token_id": EOS,
        "pad_token_id": PAD,
        "tie_word_embeddings": False,
        "encoder": {
            "model_type": "deit",
            "image_size": SIDE,
            "patch_size": patch,
            "num_channels": 1,
            "hidden_size": encoder[0],
            "intermediate_size": 4 * encoder[0],
            "num_hidden_layers": encoder[1],
            "num_attention_heads": encoder[2],
        },
        "decoder": {
            "model_type": "trocr",
            "vocab_size": VOCABULARY_SIZE,
            "max_position_embeddings": POSITIONS,
            "d_model": decoder[0],
            "decoder_ffn_dim": 4 * decoder[0],
            "decoder_layers": decoder[1],
            "decoder_attention_heads": decoder[2],
            "cross_attention_hidden_size": encoder[0],
            "activation_function": "relu",
            "scale_embedding": True,
            "is_decoder": True,
            "add_cross_attention": True,
            "tie_word_embeddings": False,
            "use_cache": False,
            **tuning,
        },
    }


SIZES = {
    "typlens": _config(patch=16, encoder=(384, 12, 6), decoder=(256, 6, 8), dropout=0.1),
    "typlens-tiny": _config(
        patch=48, encoder=(48, 1, 2), decoder=(32, 2, 2), dropout=0, init_std=0.1
    ),
}


def build(settings: dict[str, Any]) -> VisionEncoderDecoderModel:
    """An untrained network for the content of a `config.json`."""
    config: Any = VisionEncoderDecoderConfig.from_dict(copy.deepcopy(settings))
    # Fused attention gives the results of the recorded eager one in less time and memory.
    # TrOCR has only the eager kind.
    config._attn_implementation = {"": "eager", "encoder": "sdpa", "decoder": "eager"}
    encoder = DeiTModel(config.encoder, add_pooling_layer=False)
    return VisionEncoderDecoderModel(config, encoder, TrOCRForCausalLM(config.decoder))


def native_name(name: str) -> str:
    """A tensor's name as transformers 4.52 saves it."""
    for pattern, replacement in _NATIVE_NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def load_weights(network: VisionEncoderDecoderModel, weights: Mapping[str, Tensor]) -> None:
    """Load every tensor, under its native name or its present one."""
    present = {native_name(name): name for name in network.state_dict()}
    try:
        network.load_state_dict({present.get(native_name(n), n): t for n, t in weights.items()})
    except RuntimeError as error:
        raise ModelError("The TypLens weights don't fit the network of their config.") from error


def generate(network: VisionEncoderDecoderModel, pixels: Tensor, limit: int) -> list[list[int]]:
    """Each picture's greedy tokens, at most `limit` of them, with the EOS if one came."""
    greedy = GenerationConfig(
        max_new_tokens=limit,
        do_sample=False,
        use_cache=True,
        decoder_start_token_id=BOS,
        eos_token_id=EOS,
        pad_token_id=PAD,
    )
    rows: list[list[int]] = network.generate(pixels, generation_config=greedy)[:, 1:].tolist()
    return [row[: row.index(EOS) + 1] if EOS in row else row for row in rows]
