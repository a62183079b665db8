"""Formula speed beside TypLens's architecture under plain ONNX Runtime, in one run.

    python benchmarks/formula.py FOLDER

FOLDER holds pictures of formulas. The baseline has untrained weights, and writes 45 tokens, as a
typical formula has. Needs the train extra.
"""

import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from measure import command
from PIL import Image

from glimt import FormulaReader, GlimtError
from glimt.formula.preprocessing import content_box, luminance
from glimt.runtime import cores, onnxruntime
from glimt.train.exporting import quiet
from glimt.train.models.typlens.recipe import TypLensRecipe
from glimt.train.recipe import ExportOptions, Options

TOKENS, BASELINE_PICTURES, ROUNDS = 45, 24, 3


def write_typlens(folder: Path) -> None:
    recipe = TypLensRecipe.from_size("typlens", Options())
    recipe.network.eval()
    with quiet():
        recipe.export(folder, ExportOptions(("int8",)))


def baseline(folder: Path):
    """What a program that follows TypLens's contract does."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    encoder, decoder = (
        onnxruntime.InferenceSession(folder / f"onnx/int8/{part}.onnx", options)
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
        with suppress(GlimtError):
            read(path)
        times.append(time.perf_counter() - start)
    return times


def main() -> None:
    paths = sorted(path for path in Path(sys.argv[1]).iterdir() if path.suffix in (".png", ".jpg"))
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as published:
        write_typlens(Path(published))
        slow = statistics.mean(seconds_each(baseline(Path(published)), paths[:BASELINE_PICTURES]))
    print(f"{cores()} core(s). TypLens's architecture, INT8: {slow * 1e3:.0f} ms a formula")
    times = seconds_each(FormulaReader().read, paths)
    for name, seconds in (
        ("median", statistics.median(times)),
        ("mean", statistics.mean(times)),
        ("95th percentile", statistics.quantiles(times, n=20)[-1]),
    ):
        print(f"glimt, {name}: {seconds * 1e3:.0f} ms ({slow / seconds:.1f}x)")
    cold, megabytes = min(command("formula", paths[0]) for _ in range(ROUNDS))
    print(f"the command, cold: {cold:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
