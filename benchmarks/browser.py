"""A static site in headless Chromium beside Python: how often they agree, and the WASM latency.

    python benchmarks/browser.py FORMULAS [--model RELEASE]... [--count 50] [--one-thread]

FORMULAS is a folder of pictures. Questions are asked about synthetic receipts, which needs the
train extra. Both sides' times run from the file's bytes to the row.
"""

import argparse
import io
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from glimt import FormulaReader, GlimtError, ReceiptReader
from glimt.web.models import sort_models
from glimt.web.site import write_site

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from web import browsing

Case = tuple[bytes, str | None]  # a picture, and a question if it is a receipt


def questions(count: int) -> Iterator[Case]:
    from glimt.synth.receipt import Generator

    generator = Generator(0)
    for _ in range(count):
        sample = generator.sample(questions=1)
        Image.fromarray(sample.image).save(picture := io.BytesIO(), "PNG")
        yield picture.getvalue(), sample.questions[0].text


def compare(page, cases: list[Case], read: Callable[..., dict], keys: tuple[str, ...]) -> None:
    browsing.on_device(page, *cases[0])  # loads the model
    read(*cases[0])
    same, in_browser, in_python = 0, [], []
    for case in cases:
        found = browsing.on_device(page, *case)
        start = time.perf_counter()
        try:
            expected = read(*case)
        except GlimtError as error:
            expected = {"error": str(error)}
        in_python.append(1000 * (time.perf_counter() - start))
        in_browser.append(found["milliseconds"])
        ours, theirs = ([row.get(key) for key in (*keys, "error")] for row in (found, expected))
        same += ours == theirs
        if ours != theirs:
            print(f"  browser: {ours}\n  Python:  {theirs}", file=sys.stderr)
    print(f"{keys[0]}: the same on {same} of {len(cases)}")
    for name, times in (("browser", in_browser), ("Python", in_python)):
        slow = statistics.quantiles(times, n=10)[-1]
        print(f"  {name}: median {statistics.median(times):.0f} ms, 90th percentile {slow:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formulas", type=Path)
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--precision")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--one-thread", action="store_true", help="no cross-origin isolation")
    options = parser.parse_args()
    models, threads = (
        sort_models(options.model, options.precision),
        1 if options.one_thread else None,
    )
    paths = sorted(options.formulas.rglob("*.png"))
    paths = random.Random(0).sample(paths, min(options.count, len(paths)))

    with tempfile.TemporaryDirectory() as folder, browsing.chromium() as browser:
        write_site(site := Path(folder) / "site", models)
        with browsing.static_host(site, isolated=not options.one_thread) as address:
            page = browsing.open_bare(browser, address)
            formulas = FormulaReader(models.formula, models.formula_precision, threads)
            cases: list[Case] = [(path.read_bytes(), None) for path in paths]
            compare(page, cases, lambda picture, _: formulas.read(picture).to_dict(), ("typst",))
            receipts = ReceiptReader(models.vqa, models.vqa_precision, "vqa", threads=threads)
            cases, keys = list(questions(options.count)), ("answer", "generated")
            compare(page, cases, lambda *case: receipts.ask(*case).to_dict(), keys)


if __name__ == "__main__":
    main()
