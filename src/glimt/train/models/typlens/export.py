"""Writes a release in the layout that TypLens has on the hub, and checks it against torch."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from transformers import VisionEncoderDecoderModel

from glimt import releases
from glimt.decoding import BOS
from glimt.errors import ModelError
from glimt.formula.graphs import Graphs
from glimt.formula.preprocessing import CONTENT_BOX, SIDE, Pixels
from glimt.formula.release import TOKENS_FILE, find_release
from glimt.train.checkpoints import FILE_NAME
from glimt.train.models.typlens.graphs import write_graphs
from glimt.train.models.typlens.native import MANIFEST
from glimt.train.models.typlens.network import generate
from glimt.train.recipe import ExportOptions

_CHECKED_TOKENS = 48
_TOLERANCE = 2e-3  # between logits of torch and of the float32 graphs
_PREPROCESSING = {"version": CONTENT_BOX, "channels": 1, "width": SIDE, "height": SIDE}


def write_onnx(network: VisionEncoderDecoderModel, folder: Path, options: ExportOptions) -> None:
    """Add the graphs and their metadata to a native folder."""
    full, compact = folder / "onnx" / "fp32", folder / "onnx" / "int8"
    full.mkdir(parents=True)
    write_graphs(network, full)
    if "int8" in options.precisions:
        compact.mkdir()
        for graph in full.iterdir():
            _quantise(graph, compact / graph.name)
    if "fp32" not in options.precisions:
        shutil.rmtree(full)
    graphs = sorted(folder.glob("onnx/*/*.onnx"))
    for graph in graphs:
        onnx.checker.check_model(graph)
    artifacts = [folder / FILE_NAME, *graphs]
    manifest = {
        "schema_version": "typlens-weights-release-v1",
        "parameters": network.num_parameters(),
        "preprocessing": _PREPROCESSING,
        "training": options.training,
        "artifacts": {path.relative_to(folder).as_posix(): _describe(path) for path in artifacts},
        "token_bytes": _describe(folder / TOKENS_FILE),
    }
    settings = {"requires_custom_preprocessing": True, "typlens_preprocessing": _PREPROCESSING}
    for name, content in ((MANIFEST, manifest), ("preprocessor_config.json", settings)):
        (folder / name).write_text(json.dumps(content, indent=2) + "\n", "utf-8")


@torch.no_grad()
def check(
    network: VisionEncoderDecoderModel,
    folder: Path,
    precisions: Sequence[str],
    pictures: Sequence[Pixels],
) -> dict[str, float]:
    """For each precision, the share of pictures read as torch reads them, and the logits' error."""
    references = []
    for pixels in map(torch.from_numpy, pictures):
        (tokens,) = generate(network, pixels, _CHECKED_TOKENS)
        fed = [BOS, *tokens[:-1]]
        logits = network(pixels, decoder_input_ids=torch.tensor([fed])).logits[0].numpy()
        references.append((tokens, fed, logits))
    metrics = {}
    for precision in precisions:
        graphs = Graphs(find_release(folder, precision))
        same, error = 0, 0.0
        for picture, (tokens, fed, logits) in zip(pictures, references, strict=True):
            step = graphs.start(picture)
            ours = np.stack([step(token) for token in fed])
            # If each step's best token is torch's, greedy decoding takes torch's whole path.
            same += ours.argmax(-1).tolist() == tokens
            error = max(error, float(np.abs(ours - logits).max()))
        if precision == "fp32" and not error < _TOLERANCE:
            raise ModelError(f"The exported graphs differ from the network by {error:.2g}.")
        metrics[f"{precision}_same_tokens"] = same / len(pictures)
        metrics[f"{precision}_logit_difference"] = error
    return metrics


def _quantise(source: Path, target: Path) -> None:
    """TypLens's recipe, but with weights of 7 bits, whose products can't saturate on AVX2."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    quantize_dynamic(
        source,
        target,
        ["MatMul", "Gemm"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
        extra_options={"MatMulConstBOnly": True},
    )


def _describe(path: Path) -> dict[str, Any]:
    return {"bytes": path.stat().st_size, "sha256": releases.sha256(path)}
