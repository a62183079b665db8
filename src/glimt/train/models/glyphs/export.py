"""A trained network becomes a checked release, and a release becomes a trainable network again."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import onnx
import torch
from safetensors.torch import load_file, save

from glimt import releases
from glimt.decoding import greedy
from glimt.errors import InputError, ModelError
from glimt.receipt.vqa.graphs import AUTO, Graphs, encoder_inputs
from glimt.receipt.vqa.rationale import parse, recomputed_answer
from glimt.receipt.vqa.release import open_release
from glimt.receipt.vqa.tokenizer import BOS, EOS, Tokenizer
from glimt.train.models.glyphs.graphs import normalisations, restore, to_onnx
from glimt.train.models.glyphs.network import GlyphNet, Shape
from glimt.train.models.receipt.checks import ROUTINGS
from glimt.train.models.receipt.description import Network, write_release
from glimt.train.models.receipt.export import CALIBRATION_SEED, CHECK_SEED, load, stored_weights
from glimt.train.models.receipt.graphs import Pair
from glimt.train.models.receipt.quantisation import decoder_feeds, encoder_feeds, quantise
from glimt.train.models.receipt.records import Record, synthetic_records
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
    """Write a release into an empty folder, and return its checks' figures. `net` is unchanged."""
    if not options.kv_cache:
        raise InputError("The glyphs size keeps its cursor in the cache; leave out --no-kv-cache.")
    if not all(weight.isfinite().all() for weight in net.parameters()):
        raise ModelError("The network's weights are not numbers, so its training has diverged.")
    records = synthetic_records(tokenizer, CHECK_SEED, _CHECK_PICTURES, len(ROUTINGS))
    pairs = {"fp32": to_onnx(net, _questions(records[0]))}
    fp32 = load(pairs["fp32"])
    same = [
        ours == theirs
        for record in records
        for ours, theirs in zip(
            _by_graphs(fp32, record, ROUTINGS), _by_torch(net, record), strict=True
        )
    ]
    figures = {"output_agreement": fmean(same), "fp32_exact": _exact(fp32, tokenizer, records)}
    if figures["output_agreement"] < _LEAST_AGREEMENT:
        raise ModelError("The exported graphs write other answers than the network.")
    if "int8" in options.precisions:
        pairs["int8"] = _quantised(pairs["fp32"], fp32, tokenizer)
        figures["int8_exact"] = _exact(load(pairs["int8"]), tokenizer, records)
        if figures["int8_exact"] < figures["fp32_exact"] - _MOST_INT8_LOSS:
            raise ModelError("The INT8 graphs lose many answers; export with --precision fp32.")

    (folder / _NORMS_FILE).write_bytes(save(normalisations(net)))
    dimensions = {"d_model": net.shape.writer, "heads": 1, "dec_layers": 1}
    stored = {"recipe": "glyphs", "shape": asdict(net.shape), "least_confidence": _LEAST_CONFIDENCE}
    network = Network(stored, dimensions)
    wanted = {precision: pairs[precision] for precision in options.precisions}
    write_release(folder, wanted, network, tokenizer, options, figures)
    return figures


def recover(model: releases.Model) -> tuple[GlyphNet, Tokenizer]:
    """Trainable weights from a release: exact from FP32 graphs, rounded from INT8."""
    release = open_release(model)
    net = GlyphNet(Shape.from_json(release.manifest["glimt"]["shape"]), release.tokenizer.itos)
    folder = releases.locate(model, "receipt", [_NORMS_FILE])
    norms = releases.verify(folder / _NORMS_FILE, releases.listed_sums(folder).get(_NORMS_FILE))
    restore(net, stored_weights(release), load_file(norms))
    return net, release.tokenizer


def _quantised(pair: Pair, graphs: Graphs, tokenizer: Tokenizer) -> Pair:
    records = []
    for record in synthetic_records(tokenizer, CALIBRATION_SEED, _CALIBRATION_PICTURES, 3):
        outputs = _by_graphs(graphs, record, [AUTO] * len(record.questions))
        records.append(replace(record, prefixes=[[BOS, *ids] for ids in outputs]))
    return Pair(
        _with_half_tables(quantise(pair.encoder, encoder_feeds(records), _SMALLEST)),
        _with_half_tables(quantise(pair.decoder, decoder_feeds(graphs, records), _SMALLEST)),
    )


def _with_half_tables(model: onnx.ModelProto) -> onnx.ModelProto:
    """Tables of tokens take no part in a product, and would be most of the file in FP32."""
    for tensor in model.graph.initializer:
        if tensor.name.endswith(("embedding", "traces")):
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}_half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model


def _questions(record: Record) -> torch.Tensor:
    return torch.from_numpy(encoder_inputs(record.image, record.questions, [])["question_ids"])


def _limit(record: Record) -> int:
    return max(map(len, record.prefixes)) + _SPARE_TOKENS


def _by_graphs(graphs: Graphs, record: Record, routings: Sequence[int]) -> Outputs:
    encoded = graphs.encode(record.image, record.questions, routings)
    return [list(greedy(graphs.step(each), _limit(record)).tokens) for each in encoded]


@torch.no_grad()
def _by_torch(net: GlyphNet, record: Record) -> Outputs:
    seen, _ = net.see(torch.from_numpy(record.image))
    encoded, _ = net.encode(seen, _questions(record), torch.tensor(ROUTINGS))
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
