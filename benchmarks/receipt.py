"""Time and memory of the whole-receipt reader beside RapidOCR's defaults, and how it bears turning.

    python benchmarks/receipt.py FOLDER [--count 24] [--turns] [--soak 1000]

Each engine runs on one thread in a process of its own, and times are CPU seconds without start-up.
RapidOCR only reads lines; glimt also makes the record.
"""

import argparse
import io
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from glimt import ReceiptReader, images


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


@cache
def engine(name: str) -> Callable[[Path], object]:
    if name == "glimt":
        return ReceiptReader(threads=1).read_all
    from rapidocr import RapidOCR

    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
    return RapidOCR(params=threads | {"Global.log_level": "error"})


def measure(name: str, path: Path) -> tuple[float, float]:
    """The seconds that a picture takes, and the peak memory after it."""
    read, start = engine(name), time.process_time()
    read(path)
    return time.process_time() - start, peak_megabytes()


def in_turn(names: list[str], paths: list[Path]) -> np.ndarray:
    """[engine, seconds or peak, picture]. By taking turns, engines meet the same load."""
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for _ in names]
        costs = [
            [
                pool.submit(measure, name, path).result()
                for name, pool in zip(names, pools, strict=True)
            ]
            for path in [paths[0], *paths]
        ]
    return np.transpose(costs[1:], (1, 2, 0))


def compare(paths: list[Path]) -> None:
    names, times = ["rapidocr", "glimt"], []
    for name, (seconds, peaks) in zip(names, in_turn(names, paths), strict=True):
        mean, tail = seconds.mean(), np.percentile(seconds, 95)
        times.append((mean, tail))
        print(f"{name:<9} mean {mean:.2f} s, 95th percentile {tail:.2f} s, peak {peaks[-1]:.0f} MB")
    mean, tail = np.divide(*times)
    print(f"glimt is {mean:.1f} times as fast in the mean, and {tail:.1f} at the 95th percentile")


def turns(paths: list[Path]) -> None:
    reader = ReceiptReader(threads=1)
    same = dict.fromkeys((90, 180, 270, 8, "PDF"), 0)
    for path in paths:
        picture = images.open_image(path).convert("RGB")
        total = reader.read(picture).total
        for turn in same:
            if turn == "PDF":
                picture.save(file := io.BytesIO(), "PDF", resolution=200)
                changed = file.getvalue()
            else:
                changed = picture.rotate(turn, Image.Resampling.BICUBIC, True, fillcolor="white")
            same[turn] += reader.read(changed).total == total
    for turn, count in same.items():
        print(f"{turn:<4} same total on {count} of {len(paths)}")


def soak(paths: list[Path], count: int) -> None:
    ((_, peaks),) = in_turn(["glimt"], list(islice(cycle(paths), count)))
    for done in sorted({max(1, count * share // 10) for share in (1, 2, 5, 10)}):
        print(f"peak after {done} receipts: {peaks[done - 1]:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="pictures of receipts")
    parser.add_argument("--count", type=int, default=24, help="how many, evenly spread")
    parser.add_argument("--turns", action="store_true", help="turn each, and put it in a PDF")
    parser.add_argument("--soak", type=int, metavar="N", help="watch memory over N readings")
    options = parser.parse_args()
    paths = sorted(p for p in options.folder.iterdir() if p.suffix.lower() in images.SUFFIXES)
    count = min(options.count, len(paths))
    if not count:
        parser.error("the folder holds no pictures")
    paths = [paths[index * len(paths) // count] for index in range(count)]
    if options.turns:
        turns(paths)
    elif options.soak:
        soak(paths, options.soak)
    else:
        compare(paths)


if __name__ == "__main__":
    main()
