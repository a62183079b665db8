"""A trained network becomes a checked release, and a release becomes a trainable network again."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import torch
from safetensors.torch import load_file, save

from glimt import releases
from glimt.decoding import greedy
from glimt.errors import InputError, ModelError
from glimt.receipt.vqa.graphs import AUTO, Graphs, encoder_inputs
from glimt.receipt.vqa.rationale import parse, recomputed_answer
from glimt.receipt.vqa.release import open_release
from glimt.receipt.vqa.tokenizer import BOS, EOS, Tokenizer
from glimt.train.models.glyphs.export.graphs import normalisations, restore, to_onnx
from glimt.train.models.glyphs.network import Config, GlyphNet
from glimt.train.models.receipt.export import release_weights
from glimt.train.models.receipt.export.calibration import (
    CALIBRATION_SEED,
    CHECK_SEED,
    Record,
    quantised,
    synthetic_records,
)
from glimt.train.models.receipt.export.checks import ROUTINGS
from glimt.train.models.receipt.export.graphs import Pair
from glimt.train.models.receipt.export.metadata import Description, write_release
from glimt.train.quantisation import store_as_half
from glimt.train.recipe import ExportOptions

_NORMS_FILE = "training-norms.safetensors"
_CALIBRATION_PICTURES, _CHECK_PICTURES = 32, 8
_SMALLEST = 4096  # weights; a smaller matrix is not worth its rounding
#: Rounding may tip a doubtful glyph either way, so outputs are compared as wholes, not as numbers.
_LEAST_AGREEMENT, _MOST_INT8_LOSS = 0.8, 0.1
#: Nearly all answers below this are wrong, such as those about a squeezed tall receipt.
_LEAST_CONFIDENCE = 0.2
_SPARE_TOKENS = 40  # beyond the true target's, which has merges where this network has characters

Outputs = list[list[int]]


def export_release(
    net: GlyphNet, tokenizer: Tokenizer, folder: Path, options: ExportOptions
) -> dict[str, float]:
    """Write a release into an empty folder, and return its checks' metrics. `net` is unchanged."""
    if not options.kv_cache:
        raise InputError("The glyphs size keeps its cursor in the cache; leave out --no-kv-cache.")
    if not all(weight.isfinite().all() for weight in net.parameters()):
        raise ModelError("The network's weights are not numbers, so its training has diverged.")
    records = synthetic_records(tokenizer, CHECK_SEED, _CHECK_PICTURES, len(ROUTINGS))
    pairs = {"fp32": to_onnx(net)}
    fp32 = pairs["fp32"].load()
    same = [
        ours == theirs
        for record in records
        for ours, theirs in zip(
            _by_graphs(fp32, record, ROUTINGS), _by_torch(net, record), strict=True
        )
    ]
    metrics = {"output_agreement": fmean(same), "fp32_exact": _exact(fp32, tokenizer, records)}
    if metrics["output_agreement"] < _LEAST_AGREEMENT:
        raise ModelError("The exported graphs write other answers than the network.")
    if "int8" in options.precisions:
        pairs["int8"] = _quantised(pairs["fp32"], fp32, tokenizer)
        metrics["int8_exact"] = _exact(pairs["int8"].load(), tokenizer, records)
        if metrics["int8_exact"] < metrics["fp32_exact"] - _MOST_INT8_LOSS:
            raise ModelError("The INT8 graphs lose many answers; export with --precision fp32.")

    (folder / _NORMS_FILE).write_bytes(save(normalisations(net)))
    write_release(folder, pairs, describe(net.config), tokenizer, options, metrics)
    return metrics


def describe(config: Config) -> Description:
    """What its release says of a network.

    The published keys for attention heads and layers are left out, as this decoder has neither.
    Nor has it the card's adapters on the memory and the decoder: a family changes only the
    question's vector and the decoder's input.
    """
    return Description(
        {"recipe": "glyphs", "shape": asdict(config), "least_confidence": _LEAST_CONFIDENCE},
        {"d_model": config.writer, "use_adapters": False},
        "greedy only; the cache tensors carry a recurrent state, not attention keys and values",
        {"smallest_quantized_weight": _SMALLEST, "embedding_dtype": "float16"},
    )


def recover(model: releases.Model) -> tuple[GlyphNet, Tokenizer]:
    """Trainable weights from a release: exact from FP32 graphs, rounded from INT8."""
    release = open_release(model)
    net = GlyphNet(Config.from_json(release.manifest["glimt"]["shape"]), release.tokenizer.itos)
    folder = releases.locate(model, "receipt", [_NORMS_FILE])
    norms = releases.verify(folder / _NORMS_FILE, releases.listed_sums(folder).get(_NORMS_FILE))
    restore(net, release_weights(release), load_file(norms))
    return net, release.tokenizer


def _quantised(pair: Pair, graphs: Graphs, tokenizer: Tokenizer) -> Pair:
    records = []
    for record in synthetic_records(tokenizer, CALIBRATION_SEED, _CALIBRATION_PICTURES, 3):
        outputs = _by_graphs(graphs, record, [AUTO] * len(record.questions))
        records.append(replace(record, prefixes=[[BOS, *ids] for ids in outputs]))
    int8 = quantised(pair, graphs, records, _SMALLEST)
    for model in int8:
        # Tables of tokens take no part in a product, and would be most of the file in FP32.
        names = [each.name for each in model.graph.initializer]
        store_as_half(model, [name for name in names if name.endswith(("embedding", "traces"))])
    return int8


def _limit(record: Record) -> int:
    return max(map(len, record.prefixes)) + _SPARE_TOKENS


def _by_graphs(graphs: Graphs, record: Record, routings: Sequence[int]) -> Outputs:
    encoded = graphs.encode(record.image, record.questions, routings)
    return [list(greedy(graphs.step(each), _limit(record)).tokens) for each in encoded]


@torch.no_grad()
def _by_torch(net: GlyphNet, record: Record) -> Outputs:
    glyphs, _ = net.recognise(torch.from_numpy(record.image))
    questions = encoder_inputs(record.image, record.questions, [])["question_ids"]
    encoded, _ = net.encode(glyphs, torch.from_numpy(questions), torch.tensor(ROUTINGS))
    rows = net.generate(encoded, _limit(record)).tolist()
    return [[token for token in row if token != EOS] for row in rows]


def _exact(graphs: Graphs, tokenizer: Tokenizer, records: Sequence[Record]) -> float:
    def answer(ids: list[int]) -> str | None:
        return recomputed_answer(parse(tokenizer.decode(ids)), published=False)

    return fmean(
        answer(ids) == answer(prefix)
        for record in records
        for ids, prefix in zip(
            _by_graphs(graphs, record, [AUTO] * len(ROUTINGS)), record.prefixes, strict=True
        )
    )
