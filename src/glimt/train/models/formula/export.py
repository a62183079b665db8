"""Write a formula release, and recover trainable weights from one."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch

from glimt import releases
from glimt.formula.preprocessing import GLYPH_SCALE, Pixels
from glimt.formula.release import FORMAT, TOKENS_FILE, VERSION, Release
from glimt.train.exporting import exportable, trace
from glimt.train.models.formula.graphs import graph_modules
from glimt.train.models.formula.network import Config, FormulaNet, build, optional_weights
from glimt.train.models.formula.vocabulary import Vocabulary
from glimt.train.quantisation import fused, quantise_convolutions, quantise_dynamic
from glimt.train.recipe import ExportOptions
from glimt.train.recovery import load_stored, stored_weights

_HEADS_FILE = "training-heads.npz"  # what no graph needs, and fine-tuning does
_OPSET = 20
_CONVOLUTIONS = "/finder/(?!head)|/namer/close/"  # peaks are found among floats, which seldom tie


def write_release(
    net: FormulaNet,
    vocabulary: Vocabulary,
    folder: Path,
    options: ExportOptions,
    pictures: Sequence[Pixels],
) -> None:
    """`pictures` calibrate the INT8 convolutions of a keypoint network."""
    encoder, decoder = graph_modules(exportable(net, ("finder.stem", "namer.close.0")))
    ink = torch.rand(1, 1, 48, 112)
    with torch.no_grad():
        step = decoder.example(dict(zip(encoder.outputs, encoder(ink), strict=True)))
    graphs = {
        "encoder": trace(
            encoder, [ink], {"pixel_values": {2: "height", 3: "width"}}, encoder.outputs, _OPSET
        ),
        "decoder": trace(decoder, step, decoder.inputs, decoder.outputs, _OPSET),
    }
    names = [TOKENS_FILE, _HEADS_FILE]
    for part, graph in graphs.items():
        for precision in options.precisions:
            names.append(f"{part}.{precision}.onnx")
            stored = graph if precision == "fp32" else _quantised(graph, pictures)
            onnx.save(stored, folder / names[-1])
            onnx.checker.check_model(folder / names[-1])
    (folder / TOKENS_FILE).write_text(
        json.dumps([list(piece) for piece in vocabulary.pieces], separators=(",", ":"))
    )
    heads = {
        name: tensor.half().numpy()
        for name, tensor in net.state_dict().items()
        if name.startswith("namer.kinds.")
    }
    np.savez(folder / _HEADS_FILE, **heads)
    details = {
        "preprocessing": GLYPH_SCALE,
        "glyph_height": net.config.glyph_height,
        "network": asdict(net.config),
        "training": dict(options.training),
    }
    releases.write_manifest(folder, FORMAT, VERSION, names, details)


def _quantised(graph: onnx.ModelProto, pictures: Sequence[Pixels]) -> onnx.ModelProto:
    if any(re.match(_CONVOLUTIONS, node.name) for node in graph.graph.node):
        feeds = ({"pixel_values": pixels} for pixels in pictures)
        graph = quantise_convolutions(graph, feeds, _CONVOLUTIONS)
    return fused(quantise_dynamic(graph))


def recover(release: Release) -> tuple[FormulaNet, Vocabulary]:
    """The network of one of our own releases, as exact as its precision."""
    manifest = releases.read_manifest(release.folder, FORMAT, VERSION)
    vocabulary = Vocabulary(release.pieces)
    net = build(Config.from_json(manifest["network"]), vocabulary)
    stored = optional_weights(net) | stored_weights([release.encoder, release.decoder])
    # Releases of glimt 0.1.0 call a linear layer's weight `matrix`.
    stored = {name.replace(".matrix", ".weight"): tensor for name, tensor in stored.items()}
    stored |= {"token_embedding": stored["table"], "lexeme_embedding": 0 * stored["table"]}
    path = releases.verify(release.folder / _HEADS_FILE, manifest["files"][_HEADS_FILE])
    with np.load(path) as heads:
        stored |= {name: torch.tensor(array.T) for name, array in heads.items()}  # as `Dense` is
    load_stored(net, stored)
    return net, vocabulary
