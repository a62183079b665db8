"""A trained network becomes a checked release, and a release becomes a trainable network again."""

import copy
from dataclasses import asdict
from pathlib import Path

from torch import Tensor

from glimt.errors import ModelError
from glimt.receipt.vqa.release import Release, open_release
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.releases import Model
from glimt.train.models.receipt.export import checks
from glimt.train.models.receipt.export.calibration import (
    CALIBRATION_SEED,
    CHECK_SEED,
    quantised,
    synthetic_records,
)
from glimt.train.models.receipt.export.graphs import to_onnx, trainable
from glimt.train.models.receipt.export.metadata import Description, write_release
from glimt.train.models.receipt.network import CELLS, Config, ReceiptNet
from glimt.train.recipe import ExportOptions
from glimt.train.recovery import stored_weights


def export_release(
    net: ReceiptNet,
    tokenizer: Tokenizer,
    folder: Path,
    options: ExportOptions,
    calibration_pictures: int = 32,
) -> dict[str, float]:
    """Write a release into an empty folder, and return its checks' metrics. `net` is unchanged."""
    net = copy.deepcopy(net).cpu().eval()
    [record] = synthetic_records(tokenizer, CHECK_SEED, 1, len(checks.ROUTINGS))
    unfolded = checks.run_network(net, record)
    if not unfolded.logits.isfinite().all():
        raise ModelError("The network's outputs are not numbers, so its training has diverged.")
    net.fold_lora()
    expected = checks.run_network(net, record)
    metrics = checks.check_fold(unfolded, expected)

    pairs = {"fp32": to_onnx(net, kv_cache=options.kv_cache)}
    fp32 = pairs["fp32"].load()
    metrics |= checks.check_fp32(fp32, record, expected)
    if "int8" in options.precisions:
        records = synthetic_records(tokenizer, CALIBRATION_SEED, calibration_pictures, 3)
        pairs["int8"] = quantised(pairs["fp32"], fp32, records)
        metrics |= checks.check_int8(pairs["int8"].load(), record, expected)

    write_release(
        folder, pairs, _describe(net.config, options.kv_cache), tokenizer, options, metrics
    )
    return metrics


def recover(model: Model) -> tuple[ReceiptNet, Tokenizer]:
    """Trainable weights from one of our releases: exact from FP32 graphs, rounded from INT8."""
    release = open_release(model)
    if release.published:
        raise ModelError(
            f"Only a release that glimt exported can be trained further, and {model} is not one."
        )
    config = Config.from_json(release.manifest["glimt"]["shape"])
    return trainable(config, release_weights(release)), release.tokenizer


def release_weights(release: Release) -> dict[str, Tensor]:
    """The constants of a release's most exact graphs."""
    return stored_weights(release.graph_files("fp32" if "fp32" in release.precisions() else "int8"))


def _describe(config: Config, kv_cache: bool) -> Description:
    published = {
        "d_model": config.width,
        "heads": config.heads,
        "enc_layers": config.encoder_layers,
        "dec_layers": config.decoder_layers,
        "img_tokens": CELLS,
        "use_adapters": True,
    }
    strategy = f"greedy, with {'a KV cache' if kv_cache else 'the whole prefix'}"
    return Description({"shape": asdict(config)}, published, strategy)
