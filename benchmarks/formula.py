"""Formula speed beside TypLens's architecture under plain ONNX Runtime, in one run.

    python benchmarks/formula.py

Both the baseline and the full-size network have untrained weights and write 45 tokens, which costs
what trained ones would. The bundled model reads formulas of about that length.
Needs the train extra.
"""

import os
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import torch
from glimt.train.models.formula.pictures import Pictures
from measure import command
from PIL import Image

from glimt import FormulaReader
from glimt.batch.formulas import FormulaTask
from glimt.batch.jobs import find_jobs
from glimt.batch.local import run_local
from glimt.formula.preprocessing import content_box, luminance
from glimt.formula.release import FORMAT, VERSION
from glimt.releases import read_manifest, write_manifest
from glimt.runtime import onnxruntime
from glimt.synth.formula.text import tokenize
from glimt.train.exporting import quiet
from glimt.train.models.formula.recipe import FormulaRecipe
from glimt.train.models.typlens import export as typlens
from glimt.train.models.typlens.native import write_native
from glimt.train.models.typlens.recipe import TypLensRecipe
from glimt.train.recipe import ExportOptions, Options, Stream

TOKENS, PICTURES, ROUNDS = 45, 24, 3


def write_pictures(folder: Path) -> list[Path]:
    stream = Pictures(Options()).stream(Stream(seed=0))
    typical = (drawn for drawn in stream if abs(len(tokenize(drawn.label)) - TOKENS) <= 5)
    paths = [folder / f"{index}.png" for index in range(PICTURES)]
    for path, drawn in zip(paths, islice(typical, PICTURES), strict=True):
        Image.fromarray(drawn.gray).save(path)
    return paths


def write_typlens(folder: Path) -> None:
    recipe = TypLensRecipe.from_size("typlens", Options())
    write_native(folder, recipe.network.state_dict(), recipe.settings, recipe.speller)
    with quiet():
        typlens.write_onnx(recipe.network.eval(), folder, ExportOptions(("int8",)))


def write_full_size(folder: Path) -> None:
    """An untrained release, its decoder made to write `1` TOKENS times and then end."""
    recipe = FormulaRecipe.from_size("full", Options())
    recipe.network.eval()
    recipe.export(folder, ExportOptions(("int8",)))
    model = onnx.load(folder / "decoder.int8.onnx")
    script = (
        100
        * np.eye(len(recipe.words.pieces), dtype=np.float32)[
            recipe.words.encode("1") * TOKENS + [2]
        ]
    )
    next(node for node in model.graph.node if node.output[0] == "logits").output[0] = "untrained"
    model.graph.initializer.append(onnx.numpy_helper.from_array(script, "script"))
    model.graph.node.extend(
        [
            onnx.helper.make_node("Shape", ["self_keys_0"], ["written"], start=1, end=2),
            onnx.helper.make_node("Gather", ["script", "written"], ["wanted"]),
            onnx.helper.make_node("Add", ["untrained", "wanted"], ["logits"]),
        ]
    )
    onnx.save(model, folder / "decoder.int8.onnx")
    manifest = read_manifest(folder, FORMAT, VERSION)
    write_manifest(folder, FORMAT, VERSION, list(manifest["files"]), manifest)


def baseline(folder: Path):
    """What a program that follows TypLens's contract does, with default sessions."""
    encoder, decoder = (
        onnxruntime.InferenceSession(folder / f"onnx/int8/{part}.onnx")
        for part in ("encoder", "decoder")
    )

    def read(path: Path) -> None:
        keys, values = encoder.run(None, {"pixel_values": content_box(luminance(Image.open(path)))})
        own_keys = own_values = np.zeros((6, 1, 8, 0, 32), np.float32)
        token = 1
        for _ in range(TOKENS + 1):
            inputs = {
                "token_ids": np.array([[token]]),
                "self_keys": own_keys,
                "self_values": own_values,
            }
            logits, own_keys, own_values = decoder.run(
                None, inputs | {"cross_keys": keys, "cross_values": values}
            )
            token = int(logits.argmax())

    return read


def seconds_each(read, paths: list[Path]) -> list[float]:
    read(paths[0])
    times = []
    for path in paths:
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return times


def folder_seconds(model: Path | None, folder: Path) -> float:
    """For each picture, loading the model included."""
    start = time.perf_counter()
    rows = list(run_local(FormulaTask(model and str(model)), find_jobs([str(folder)] * 8)))
    assert not any(row["error"] for (row,) in rows)
    return (time.perf_counter() - start) / len(rows)


def main() -> None:
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        pictures, published, full = (
            Path(scratch, name) for name in ("pictures", "typlens", "full")
        )
        for folder in (pictures, published, full):
            folder.mkdir()
        paths = write_pictures(pictures)
        write_typlens(published)
        write_full_size(full)
        slow = statistics.median(seconds_each(baseline(published), paths))
        print(
            f"{os.cpu_count()} cores. TypLens's architecture, INT8: {slow * 1e3:.0f} ms a formula"
        )
        for name, model in (("full size", full), ("bundled", None)):
            one = statistics.median(seconds_each(FormulaReader(model).read, paths))
            many = folder_seconds(model, pictures)
            options = ["--model", model] if model else []
            cold, megabytes = min(command("formula", paths[0], *options) for _ in range(ROUNDS))
            print(
                f"{name}: one formula {one * 1e3:.0f} ms ({slow / one:.1f}x), "
                f"a folder {many * 1e3:.0f} ms each "
                f"({slow / many:.1f}x), cold start {cold:.2f} s, {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
