"""Time and memory of the whole-receipt reader beside RapidOCR's defaults, and how it bears turning.

    python benchmarks/receipt.py FOLDER [--count 24] [--turns] [--soak 1000]

Each engine runs on one thread in a process of its own, and times are CPU seconds without start-up.
RapidOCR only reads lines; glimt also makes the record.
"""

import argparse
import io
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

from PIL import Image

from glimt import ReceiptReader, images


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(engine: str, paths: list[Path]) -> tuple[list[float], list[float]]:
    """The seconds that each picture took, and the peak memory after each."""
    if engine == "glimt":
        read = ReceiptReader(threads=1).read
    else:
        from rapidocr import RapidOCR

        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
        read = RapidOCR(params=threads | {"Global.log_level": "error"})
    read(paths[0])
    seconds, peaks = [], []
    for path in paths:
        start = time.process_time()
        read(path)
        seconds.append(time.process_time() - start)
        peaks.append(peak_megabytes())
    return seconds, peaks


def apart(engine: str, paths: list[Path]) -> tuple[list[float], list[float]]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, engine, paths).result()


def compare(paths: list[Path]) -> None:
    medians = {}
    for engine in ("rapidocr", "glimt"):
        seconds, peaks = apart(engine, paths)
        medians[engine] = statistics.median(seconds)
        print(
            f"{engine:<9} median {medians[engine]:.2f} s, mean {statistics.fmean(seconds):.2f} s, "
            f"peak {peaks[-1]:.0f} MB"
        )
    print(f"glimt takes {medians['glimt'] / medians['rapidocr']:.2f} of RapidOCR's time")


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
    _, peaks = apart("glimt", list(islice(cycle(paths), count)))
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
