"""Every feature through every interface, on small and large inputs, each beside its baseline.

    taskset -c 0 python benchmarks/suite.py FORMULAS PAGES RECEIPTS [--count 6] [--memory]

Each argument is a folder of pictures; that of pages may also hold PDFs. Times are wall times, but
for TypLens's CPU time, so give it one quiet core. Only "cold" and Ray include start-up. The "two
imports" are `python -c "import onnxruntime, cv2"`. Needs the dev extra and Chromium.
"""

import argparse
import csv
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from decimal import Decimal
from functools import cache, partial
from pathlib import Path

import formula
import inputs
import numpy as np
import receipt
from interfaces import GROUPS, QUESTION, Interfaces, arguments, timed
from measure import python

from glimt import FormulaReader, PageReader, ReceiptReader, images
from glimt.expenses.files import read_results
from glimt.expenses.report import make_report

FEATURES = ("formula", "page", "receipt", "ask", "vqa", "report")
COLD_RUNS = 2  # for each size of input
MORE_FORMULAS = 4  # times `--count`, as they are quick
ROWS = 2000  # of a large table; a request holds no more than a few times that

Sizes = dict[str, list[Path]]


def find_inputs(feature: str, options: argparse.Namespace, scratch: Path) -> Sizes:
    count = options.count
    if feature == "formula":
        return inputs.halves(options.formulas, MORE_FORMULAS * count)
    if feature == "page":
        pdfs = inputs.pdf_pages(options.pages, count, scratch)
        return inputs.halves(options.pages, count) | ({"PDF": pdfs} if pdfs else {})
    if feature == "report":
        piles = {"small": (ROWS // 20, False), "large": (ROWS, False), "alike": (ROWS, True)}
        return {size: [inputs.table(*pile, scratch)] * count for size, pile in piles.items()}
    return inputs.halves(options.receipts, count)


def in_python(feature: str) -> Callable[[Path], object]:
    if feature == "report":
        return lambda path: make_report(read_results(path), GROUPS).sums()
    if feature in ("formula", "page"):
        return (FormulaReader if feature == "formula" else PageReader)(threads=1).read
    reader = ReceiptReader(reader="vqa" if feature == "vqa" else "ocr", threads=1, remember=0)
    return reader.read_all if feature == "receipt" else partial(reader.ask, question=QUESTION)


def baseline(feature: str, paths: list[Path], scratch: Path) -> tuple[str, list[float]]:
    if feature == "formula":
        return "TypLens", formula.side_by_side(paths, _typlens(scratch))[0]
    if feature == "report":
        return "csv and Decimal", timed(_plain_sums, paths)
    return "RapidOCR", _rapidocr(tuple(paths))


@cache
def _typlens(scratch: Path):
    (folder := scratch / "typlens").mkdir()
    formula.write_typlens(folder)
    return formula.baseline(folder)


@cache
def _rapidocr(paths: tuple[Path, ...]) -> list[float]:
    """It reads only lines of text, and of a PDF the picture that glimt draws."""
    drawn = {path: images.open_image(path) for path in paths if path.suffix == ".pdf"}
    return timed(lambda path: receipt.engine("rapidocr")(drawn.get(path, path)), list(paths))


def _plain_sums(table: Path) -> None:
    """With no check of a value, and no search for duplicates or for a store's spellings."""
    sums = Counter()
    with table.open(newline="") as file:
        for row in csv.DictReader(file):
            sums[row["date"][:7], row["store"], row["currency"]] += Decimal(row["total"])


def time_feature(feature: str, sizes: Sizes, through: Interfaces, scratch: Path) -> Iterator[list]:
    """For each row: the inputs, the interface, its times, and the baseline's name and times."""
    read, everything = in_python(feature), []
    for size, paths in sizes.items():
        name, theirs = baseline(feature, paths, scratch)
        everything += theirs
        yield [size, "Python", timed(read, paths), name, theirs]
        if feature != "report":  # it gives no row until it has them all
            yield [size, "Command, in bulk", through.bulk(feature, paths), name, theirs]
        if feature != "vqa":
            yield [size, "HTTP", through.http(feature, paths), name, theirs]
            yield [size, "Browser, served", through.app(feature, paths), name, theirs]
        if feature in ("formula", "vqa"):
            yield [size, "Browser, static site", through.site(feature, paths), name, theirs]
        few = paths[: COLD_RUNS * (MORE_FORMULAS if feature == "formula" else 1)]
        imports = [python("-c", "import onnxruntime, cv2").seconds for _ in few]
        yield [size, "Command, cold", through.cold(feature, few), "two imports", imports]
    paths = [path for own in sizes.values() for path in own]
    if feature == "report":
        book = "--output", str(scratch / "book.xlsx"), "--force"
        ours = through.cold(feature, sizes["large"][:COLD_RUNS], *book)
        yield ["large", "Command, cold, to a workbook", ours, "two imports", imports]
    elif feature != "vqa":
        yield ["all", "Ray", through.ray(feature, paths), name, everything]


def show_times(features: dict[str, Sizes], scratch: Path) -> None:
    def figures(seconds: list[float]) -> str:
        tail = f" / {1000 * np.percentile(seconds, 95):,.1f}" if len(seconds) > 1 else ""
        return f"{1000 * statistics.fmean(seconds):,.1f}{tail}"

    _print(
        "Input", "Interface", "Mean / 95th percentile, ms", "Baseline", "Its ms", "Times as fast"
    )
    _print(*["---"] * 6)
    with ExitStack() as stack:
        through = Interfaces(stack, scratch)
        for feature, sizes in features.items():
            for size, way, ours, name, theirs in time_feature(feature, sizes, through, scratch):
                ratio = f"{statistics.fmean(theirs) / statistics.fmean(ours):.2g}"
                _print(f"{feature}, {size}", way, figures(ours), name, figures(theirs), ratio)


def show_memory(features: dict[str, Sizes], scratch: Path) -> None:
    def show(feature: str, case: str, piles: list[list[Path]], workers: int = 1) -> None:
        lines = ([*arguments(feature, pile, scratch), "--workers", workers] for pile in piles)
        peaks = (python("-m", "glimt", *line).megabytes for line in lines)
        _print(f"{feature}, {case}", *(f"{peak:.0f}" for peak in peaks))

    _print("Input", "Peak, MB", "At ten times as much")
    _print(*["---"] * 3)
    for feature, sizes in features.items():
        if feature == "report":
            tables = [[inputs.table(rows, False, scratch)] for rows in (ROWS, 10 * ROWS)]
            show(feature, f"{ROWS:,} rows", tables)
            continue
        paths = sizes["large"]
        pile = [inputs.copied(path, at, scratch) for at, path in enumerate(paths * 10)]
        show(feature, f"{len(paths)} large pictures", [paths, pile])
        photos = [inputs.as_photo(paths[0], times * inputs.PHOTO, scratch) for times in (1, 10)]
        piles = [[inputs.copied(photo, at, scratch) for at in range(4)] for photo in photos]
        show(feature, "photos of 12 megapixels", piles)
        show(feature, "the same on two workers", piles, 2)


def _print(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("formulas", "pages", "receipts"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=6, help="inputs of each size")
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=FEATURES)
    parser.add_argument("--memory", action="store_true", help="measure peak memory, not time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        features = {each: find_inputs(each, options, Path(folder)) for each in options.only}
        (show_memory if options.memory else show_times)(features, Path(folder))


if __name__ == "__main__":
    main()
