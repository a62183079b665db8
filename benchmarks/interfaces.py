"""Each reader through each interface, on small and large inputs, beside Python in the same run.

    python benchmarks/interfaces.py FORMULAS PAGES RECEIPTS [--count 10]

Each argument is a folder of pictures. `--count` of its smaller half, by pixels, are the small
inputs, and as many of the rest the large ones. Only "cold" and Ray include start-up. formula.py,
page.py and receipt.py set Python beside other systems, and report.py times reports. Needs the dev
extra.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import httpx
from PIL import Image

from glimt import FormulaReader, GlimtError, PageReader, ReceiptReader
from glimt.web.models import Models
from glimt.web.site import write_site

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from web import browsing

GLIMT = [sys.executable, "-m", "glimt"]
QUESTION = "What is the total?"
COLD_RUNS = 3


def halves(folder: Path, count: int) -> dict[str, list[Path]]:
    """Each with one more at its start, to warm up on."""
    paths = [path for path in folder.rglob("*") if path.suffix in (".png", ".jpg")]
    paths.sort(key=lambda path: (math.prod(Image.open(path).size), path))
    parts = {"small": paths[: len(paths) // 2], "large": paths[len(paths) // 2 :]}
    return {
        size: own[:: max(1, len(own) // (count + 1))][: count + 1] for size, own in parts.items()
    }


def timed(read: Callable[[Path], object], paths: list[Path]) -> list[float]:
    ends = []
    for path in paths:
        with suppress(GlimtError):  # a refusal takes time too
            read(path)
        ends.append(time.perf_counter())
    return [end - start for start, end in pairwise(ends)]


def command_line(command: str, paths: list[Path], scratch: Path) -> list[str]:
    if command != "ask":
        return [*GLIMT, command, "--json", *map(str, paths)]
    rows = (json.dumps({"image": str(path.resolve()), "question": QUESTION}) for path in paths)
    (batch := scratch / "questions.jsonl").write_text("\n".join(rows))
    return [*GLIMT, command, "--json", "--batch", str(batch)]


def in_bulk(line: list[str]) -> list[float]:
    """The time from each row to the next."""
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        ends = [time.perf_counter() for _ in process.stdout]
    return [end - start for start, end in pairwise(ends)]


def seconds_of(line: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(line, capture_output=True)
    return time.perf_counter() - start


@contextmanager
def server() -> Iterator[httpx.Client]:
    line = [*GLIMT, "serve", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            address = process.stdout.readline().decode().strip()
            yield httpx.Client(base_url=address, timeout=600, trust_env=False)
        finally:
            process.terminate()


def post(client: httpx.Client, command: str, path: Path) -> None:
    data = {"question": QUESTION} if command == "ask" else None
    response = client.post(f"/v1/{command}", files={"image": path.read_bytes()}, data=data)
    assert response.status_code in (200, 422), response.text


def show(case: str, times: dict[str, list[float]]) -> None:
    baseline = statistics.fmean(times["Python"])
    for interface, seconds in times.items():
        mean, slow = statistics.fmean(seconds), sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]
        tail = f"{1000 * slow:.0f}" if len(seconds) > 1 else ""
        print(f"| {case} | {interface} | {1000 * mean:.0f} | {tail} | {mean / baseline:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("formulas", "pages", "receipts"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--ray", action="store_true", help="also time Ray, with its start-up")
    options = parser.parse_args()
    receipts, model = ReceiptReader(remember=0), ReceiptReader(reader="vqa")
    features = {
        "formula": (options.formulas, FormulaReader().read),
        "page": (options.pages, PageReader().read),
        "receipt": (options.receipts, receipts.read),
        "ask": (options.receipts, lambda path: receipts.ask(path, QUESTION)),
    }
    print("| Input | Interface | Mean, ms | 95th percentile, ms | Mean over Python's |")
    with tempfile.TemporaryDirectory() as name, browsing.chromium() as browser:
        write_site((scratch := Path(name)) / "site", Models())
        with browsing.static_host(scratch / "site", isolated=True) as address:
            page = browsing.open_bare(browser, address)

            def on_device(paths: list[Path], *question: str) -> list[float]:
                rows = [browsing.on_device(page, path.read_bytes(), *question) for path in paths]
                return [row["milliseconds"] / 1000 for row in rows[1:]]

            on_device(halves(options.formulas, 3)["small"])  # or its start would slow Python
            for command, (folder, read) in features.items():
                for size, paths in halves(folder, options.count).items():
                    line = partial(command_line, command, scratch=scratch)
                    times = {
                        "Python": timed(read, paths),
                        "Command": in_bulk([*line(paths), "--workers", "1"]),
                        "Command, cold": [seconds_of(line([p])) for p in paths[1:][:COLD_RUNS]],
                    }
                    with server() as client:  # a new one, which remembers no record
                        times["HTTP"] = timed(partial(post, client, command), paths)
                    if command == "formula":
                        times["Browser"] = on_device(paths)
                    if options.ray:
                        times["Ray"] = [seconds_of([*line(paths), "--ray", "local"]) / len(paths)]
                    show(f"{command}, {size}", times)
            for size, paths in halves(options.receipts, options.count).items():
                in_python = timed(lambda path: model.ask(path, QUESTION), paths)
                show(f"vqa, {size}", {"Python": in_python, "Browser": on_device(paths, QUESTION)})


if __name__ == "__main__":
    main()
