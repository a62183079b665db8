"""Time and memory of the page reader beside RapidOCR's defaults.

    python benchmarks/page.py FILE... [--count 12] [--soak 300]

Each engine runs on one thread in a process of its own, and times are CPU seconds without start-up.
RapidOCR only reads lines, from a picture of the page; glimt also reads the math and writes markup.
A PDF's pages are read twice: with their text, and as that same picture.
"""

import argparse
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

from glimt import PageReader, images

Pages = list[tuple[Path, int]]


def measure(engine: str, pages: Pages) -> tuple[list[float], list[float]]:
    """The seconds that each page took, and the peak megabytes after each."""
    if engine == "rapidocr":
        from rapidocr import RapidOCR

        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
        ocr = RapidOCR(params=threads | {"Global.log_level": "error"})
    else:
        reader = PageReader(threads=1)
    seconds, peaks = [], []
    for path, number in [pages[0], *pages]:
        picture = None if engine == "file" else images.open_image(path, number)
        start = time.process_time()
        if engine == "rapidocr":
            ocr(picture.convert("RGB"))
        else:
            (reader.read(picture) if picture else reader.read(path, page=number)).to_dict()
        seconds.append(time.process_time() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peaks.append(peak / (1e6 if sys.platform == "darwin" else 1e3))
    return seconds[1:], peaks[1:]


def apart(engine: str, pages: Pages) -> tuple[list[float], list[float]]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, engine, pages).result()


def compare(pages: Pages) -> None:
    engines = {"rapidocr": "RapidOCR", "picture": "glimt, pictures"}
    if any(path.suffix.lower() == ".pdf" for path, _ in pages):
        engines["file"] = "glimt, with text"
    medians = {}
    for engine, name in engines.items():
        seconds, peaks = apart(engine, pages)
        medians[engine] = statistics.median(seconds)
        print(
            f"{name:<17} median {medians[engine]:.2f} s, mean {statistics.fmean(seconds):.2f} s, "
            f"peak {peaks[-1]:.0f} MB, {medians[engine] / medians['rapidocr']:.2f} of RapidOCR"
        )


def soak(pages: Pages, count: int) -> None:
    _, peaks = apart("file", list(islice(cycle(pages), count)))
    for done in sorted({max(1, count * share // 10) for share in (1, 2, 5, 10)}):
        print(f"peak after {done} pages: {peaks[done - 1]:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", type=Path, nargs="+", help="PDFs, or pictures of pages")
    parser.add_argument("--count", type=int, default=12, help="how many pages, evenly spread")
    parser.add_argument("--soak", type=int, metavar="N", help="watch memory over N pages")
    options = parser.parse_args()
    pages = [(path, n + 1) for path in options.files for n in range(images.count_pages(path))]
    if options.soak:
        soak(pages, options.soak)
    else:
        count = max(1, min(options.count, len(pages)))
        compare([pages[index * len(pages) // count] for index in range(count)])


if __name__ == "__main__":
    main()
