"""Formula speed beside TypLens's architecture under plain ONNX Runtime, in one run.

    python benchmarks/formula.py FOLDER...

The folders hold pictures of formulas. Both read every picture on one thread, and times are CPU
times. The baseline has untrained weights, so it is made to write as many tokens as glimt's reading
of that picture has. Needs the train extra.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from measure import python
from PIL import Image

from glimt import FormulaReader, GlimtError
from glimt.formula.preprocessing import content_box, luminance
from glimt.runtime import onnxruntime
from glimt.train.exporting import quiet
from glimt.train.models.formula.vocabulary import Vocabulary
from glimt.train.models.typlens.recipe import TypLensRecipe
from glimt.train.recipe import ExportOptions, Options

TURN = 24  # pictures that each reads in its turn, so that both meet the same load
ROUNDS = 9
EXAMPLE = Path(__file__).parent.parent / "examples" / "formula.png"


def write_typlens(folder: Path) -> None:
    recipe = TypLensRecipe.from_size("typlens", Options())
    recipe.network.eval()
    with quiet():
        recipe.export(folder, ExportOptions(("int8",)))


def baseline(folder: Path):
    """What a program that follows TypLens's contract does."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    encoder, decoder = (
        onnxruntime.InferenceSession(folder / f"onnx/int8/{part}.onnx", options)
        for part in ("encoder", "decoder")
    )

    def read(path: Path, tokens: int) -> None:
        keys, values = encoder.run(None, {"pixel_values": content_box(luminance(Image.open(path)))})
        own_keys = own_values = np.zeros((6, 1, 8, 0, 32), np.float32)
        token = 1
        for _ in range(tokens + 1):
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


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def side_by_side(paths: list[Path], published) -> tuple[list[float], list[float], list[int]]:
    """For each picture, the baseline's seconds, glimt's, and the number of tokens."""
    reader, vocabulary = FormulaReader(threads=1), Vocabulary()

    def read(path: Path) -> str:
        try:
            return reader.read(path).typst
        except GlimtError:
            return ""

    read(EXAMPLE)
    published(EXAMPLE, 1)
    slow, fast, tokens = [], [], []
    for start in range(0, len(paths), TURN):
        turn = paths[start : start + TURN]
        for seconds, text in [timed(read, path) for path in turn]:
            fast.append(seconds)
            tokens.append(len(vocabulary.encode(text)))
        slow += [timed(published, *each)[0] for each in zip(turn, tokens[start:], strict=True)]
    return slow, fast, tokens


def main() -> None:
    files = (path for folder in sys.argv[1:] for path in sorted(Path(folder).iterdir()))
    paths = [path for path in files if path.suffix in (".png", ".jpg")]
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        write_typlens(Path(folder))
        slow, fast, tokens = side_by_side(paths, baseline(Path(folder)))
    print(f"{len(paths)} pictures, of {statistics.mean(tokens):.0f} tokens on average")
    for name, figure in (
        ("mean", statistics.mean),
        ("median", statistics.median),
        ("95th percentile", lambda times: statistics.quantiles(times, n=20)[-1]),
    ):
        theirs, ours = figure(slow) * 1e3, figure(fast) * 1e3
        print(f"{name}: TypLens {theirs:.0f} ms, glimt {ours:.1f} ms ({theirs / ours:.1f}x)")

    batch = python("-m", "glimt", "formula", "--json", "--workers", 1, *paths)
    each = batch.cpu_seconds / len(paths)
    print(
        f"the command, with its start, mean: {each * 1e3:.1f} ms "
        f"({statistics.mean(slow) / each:.1f}x), {batch.megabytes:.0f} MB"
    )

    one = "-m", "glimt", "formula", EXAMPLE
    lines = {
        "import onnxruntime, cv2": ("-c", "import onnxruntime, cv2"),
        "one formula": one,
        "one formula, with an option": (*one, "--json"),
    }
    rounds = [[python(*line).cpu_seconds for line in lines.values()] for _ in range(ROUNDS)]
    colds = np.median(rounds, axis=0)
    for name, seconds in zip(lines, colds, strict=True):
        print(f"cold, {name}: {seconds:.2f} s ({seconds / colds[0]:.2f} times as long)")


if __name__ == "__main__":
    main()
