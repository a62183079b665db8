"""A trained network becomes a checked release, and a release becomes a trainable network again."""

import copy
from dataclasses import asdict
from pathlib import Path

import onnx
import torch

from glimt.errors import ModelError
from glimt.receipt.vqa.graphs import Graphs
from glimt.receipt.vqa.release import Release, open_release
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.releases import Model
from glimt.runtime import Graph
from glimt.train.models.receipt import checks
from glimt.train.models.receipt.description import Network, write_release
from glimt.train.models.receipt.graphs import Pair, to_onnx, trainable
from glimt.train.models.receipt.network import CELLS, ReceiptNet, Shape
from glimt.train.models.receipt.quantisation import (
    decoder_feeds,
    encoder_feeds,
    quantise,
    stored_tensors,
)
from glimt.train.models.receipt.records import synthetic_records
from glimt.train.recipe import ExportOptions

CALIBRATION_SEED, CHECK_SEED = 1, 2


def export_release(
    net: ReceiptNet,
    tokenizer: Tokenizer,
    folder: Path,
    options: ExportOptions,
    calibration_pictures: int = 32,
) -> dict[str, float]:
    """Write a release into an empty folder, and return its checks' figures. `net` is unchanged."""
    net = copy.deepcopy(net).cpu().eval()
    [record] = synthetic_records(tokenizer, CHECK_SEED, 1, len(checks.ROUTINGS))
    unfolded = checks.run_network(net, record)
    if not unfolded.logits.isfinite().all():
        raise ModelError("The network's outputs are not numbers, so its training has diverged.")
    net.fold_lora()
    expected = checks.run_network(net, record)
    figures = checks.check_fold(unfolded, expected)

    pairs = {"fp32": to_onnx(net, kv_cache=options.kv_cache)}
    fp32 = load(pairs["fp32"])
    figures |= checks.check_fp32(fp32, record, expected)
    if "int8" in options.precisions:
        records = synthetic_records(tokenizer, CALIBRATION_SEED, calibration_pictures, 3)
        pairs["int8"] = Pair(
            quantise(pairs["fp32"].encoder, encoder_feeds(records)),
            quantise(pairs["fp32"].decoder, decoder_feeds(fp32, records)),
        )
        figures |= checks.check_int8(load(pairs["int8"]), record, expected)

    wanted = {precision: pairs[precision] for precision in options.precisions}
    write_release(folder, wanted, _described(net.shape), tokenizer, options, figures)
    return figures


def recover(model: Model) -> tuple[ReceiptNet, Tokenizer]:
    """Trainable weights from one of our releases: exact from FP32 graphs, rounded from INT8."""
    release = open_release(model)
    if release.published:
        raise ModelError(
            f"Only a release that glimt exported can be trained further, and {model} is not one."
        )
    shape = Shape.from_json(release.manifest["glimt"]["shape"])
    return trainable(shape, stored_weights(release)), release.tokenizer


def _described(shape: Shape) -> Network:
    dimensions = {
        "d_model": shape.width,
        "heads": shape.heads,
        "enc_layers": shape.encoder_layers,
        "dec_layers": shape.decoder_layers,
        "img_tokens": CELLS,
    }
    return Network({"shape": asdict(shape)}, dimensions)


def stored_weights(release: Release) -> dict[str, torch.Tensor]:
    """The constants of a release's most exact graphs."""
    precision = "fp32" if "fp32" in release.precisions() else "int8"
    return {
        name: torch.tensor(array)
        for file in release.graph_files(precision)
        for name, array in stored_tensors(onnx.load(file)).items()
    }


def load(pair: Pair) -> Graphs:
    """The graphs, checked and ready to run."""
    for model in pair:
        onnx.checker.check_model(model, full_check=True)
    return Graphs(*(Graph(model.SerializeToString()) for model in pair))
