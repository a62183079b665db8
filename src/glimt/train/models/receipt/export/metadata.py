"""The files that describe a release, in the published layout."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa import release
from glimt.receipt.vqa.model import QUESTIONS_A_RUN
from glimt.receipt.vqa.tokenizer import BOS, EOS, MAX_TOKENS, PAD, Tokenizer
from glimt.releases import sha256
from glimt.train.models.receipt.export.graphs import OPSET, Pair
from glimt.train.quantisation import STATIC_OPERATORS
from glimt.train.recipe import ExportOptions

_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "fp32": ("fp32", {f"{part}_dtype": "float32" for part in ("activation", "compute", "weight")}),
    "int8": (
        "int8_w8a8",
        {
            "format": "tiny_receipt_vqa_onnx_w8a8_u8s8_qdq_v1",
            "mode": "static_w8a8_qdq",
            "quant_format": "QDQ",
            "scheme": "U8S8",
            "activation_dtype": "uint8",
            "activation_granularity": "per_tensor",
            "weight_dtype": "int8",
            "weight_granularity": "per_output_channel",
            "accumulation_dtype": "int32",
            "operators": STATIC_OPERATORS,
            "reduce_range": True,
            "calibration": {"method": "MinMax", "source": "synthetic training records"},
        },
    ),
}

_CARD = """\
# TinyReceiptVQA, trained with glimt

Answers questions, in English or Korean, about a receipt squeezed to 672x320 gray pixels.

    glimt ask RECEIPT.jpg "What is the store phone number?" --model THIS_FOLDER

| | |
| --- | --- |
{rows}

`eval/onnx_parity_summary.json` shows that the graphs compute what the trained network does, and not
that it reads well: measure that on your own receipts with `glimt eval vqa`.
"""


@dataclass(frozen=True)
class Description:
    """What a release says of its network. All of it must be true of the graphs."""

    #: For the manifest's `glimt` object: its `shape`, and all else that rebuilding it needs.
    stored: Mapping[str, Any]
    #: For config.json: those of the published keys that apply to this network.
    config: Mapping[str, Any]
    #: How the decoder is to be run.
    strategy: str
    #: Where its INT8 graphs depart from the published scheme.
    int8: Mapping[str, Any] = field(default_factory=dict)


def write_release(
    folder: Path,
    graphs: Mapping[str, Pair],
    network: Description,
    tokenizer: Tokenizer,
    options: ExportOptions,
    metrics: Mapping[str, float],
) -> None:
    """Write the graphs of each precision asked for, and all that a consumer needs beside them."""
    files: dict[str, Any] = {"config": "config.json", "vocab": "vocab.json"}
    variants = {}
    for precision in options.precisions:
        pair, (name, variant) = graphs[precision], _VARIANTS[precision]
        if precision == "int8":
            variant = {**variant, **network.int8}
        for role, key, model in zip(pair._fields, release.GRAPH_KEYS[precision], pair, strict=True):
            path = folder / f"{role}_model{'_int8' if precision == 'int8' else ''}.onnx"
            path.write_bytes(model.SerializeToString())
            facts = {"": path.name, "_sha256": sha256(path), "_bytes": path.stat().st_size}
            files |= {key + suffix: fact for suffix, fact in facts.items()}
            variant = variant | {role + suffix: fact for suffix, fact in facts.items()}
        variants[name] = variant

    tokenizer.save(folder / "vocab.json")
    _write_json(folder / "config.json", _config(network, tokenizer))
    manifest = _manifest(pair, network, tokenizer, variants, options.kv_cache)
    ours = {"version": release.VERSION, **network.stored, "training": dict(options.training)}
    _write_json(folder / "manifest.json", manifest | {"files": files, "glimt": ours})
    sums = "".join(f"{sha256(path)}  {path.name}\n" for path in sorted(folder.iterdir()))
    (folder / "SHA256SUMS").write_text(sums, "utf-8", newline="\n")

    facts = {
        "format": manifest["format"],
        "graphs": ", ".join(options.precisions),
        "network": network.stored.get("recipe", "the published card's"),
        **network.stored["shape"],
        **options.training,
    }
    rows = "\n".join(f"| {key.replace('_', ' ')} | {_cell(fact)} |" for key, fact in facts.items())
    (folder / "README.md").write_text(_CARD.format(rows=rows), "utf-8")
    (folder / "eval").mkdir()
    _write_json(folder / "eval" / "onnx_parity_summary.json", metrics)


def _cell(fact: object) -> str:
    if isinstance(fact, Mapping):
        return ", ".join(f"{key} {_cell(value)}" for key, value in fact.items())
    return f"{round(fact, 3):g}" if isinstance(fact, float) else str(fact)


def _config(network: Description, tokenizer: Tokenizer) -> dict[str, Any]:
    return {
        "vocab_size": len(tokenizer),
        **network.config,
        "max_q_len": MAX_TOKENS,
        "max_out_len": MAX_TOKENS,
        "adapter_families": len(FAMILIES),
        "use_router": True,
    }


def _manifest(
    pair: Pair,
    network: Description,
    tokenizer: Tokenizer,
    variants: Mapping[str, Any],
    kv_cache: bool,
) -> dict[str, Any]:
    vocab = tokenizer.vocab()
    manifest = {
        "format": release.CACHED_FORMAT if kv_cache else release.PREFIX_FORMAT,
        "source_format": "safetensors",
        "opset": OPSET,
        "tokenizer": {key: vocab[key] for key in release.TOKENIZER_KEYS},
        "adapter_families": {
            "ordered_names": FAMILIES,
            "name_to_id": {name: index for index, name in enumerate(FAMILIES)},
        },
        "generation": {
            "pad_token_id": PAD,
            "bos_token_id": BOS,
            "eos_token_id": EOS,
            "max_length": MAX_TOKENS,
            "strategy": network.strategy,
        },
        "outputs": {
            role: [x.name for x in model.graph.output] for role, model in pair._asdict().items()
        },
        "variants": variants,
        "exporter": {"name": "glimt", "max_batch_size": QUESTIONS_A_RUN},
    }
    if kv_cache:
        manifest["kv_cache"] = {
            "format": "tiny_receipt_vqa_default_kv_cache_v2",
            "default_for": list(variants),
        }
    return manifest


def _write_json(path: Path, value: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", "utf-8", newline="\n")
