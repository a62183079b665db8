"""Times a command's work through each interface, for suite.py. Times are wall seconds, by input."""

import base64
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

import httpx
from inputs import copied
from measure import python

from glimt import GlimtError
from glimt.expenses.files import read_results
from glimt.web.models import Models
from glimt.web.site import write_site

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from web import browsing

GLIMT = [sys.executable, "-m", "glimt"]
QUESTION = "What is the total?"
GROUPS = ["month", "store"]

_ROUTES = {"receipt": "receipts"}
_SERVED = """async ([command, data, question, groups]) => {
  const { Backend } = await import("./server.js");
  const backend = new Backend({});
  const file = new File([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))], "input");
  const records = command === "report" && JSON.parse(await file.text());
  const start = performance.now();
  await {
    formula: () => backend.readFormula(file),
    page: () => backend.readPage(file, 1),
    receipt: () => backend.readReceipts(file),
    ask: () => backend.askPicture(file, question),
    report: () => backend.report(records, groups),
  }[command]().catch((error) => (error.isOutage ? Promise.reject(error) : null));
  return (performance.now() - start) / 1000;
}"""


def timed(work: Callable[[Path], object], paths: list[Path]) -> list[float]:
    """After a first call that loads what it needs."""
    ends = []
    for path in [paths[0], *paths]:
        with suppress(GlimtError):  # a refusal takes time too
            work(path)
        ends.append(time.perf_counter())
    return [end - start for start, end in pairwise(ends)]


def arguments(command: str, paths: list[Path], scratch: Path) -> list[str]:
    """Of `glimt`. The command `vqa` stands for `ask` with that reader."""
    if command == "report":
        return [command, "--json", "--by", ",".join(GROUPS), *map(str, paths)]
    if command not in ("ask", "vqa"):
        return [command, "--json", *map(str, paths)]
    rows = (json.dumps({"image": str(path.resolve()), "question": QUESTION}) for path in paths)
    (batch := scratch / "questions.jsonl").write_text("\n".join(rows))
    return ["ask", "--json", "--batch", str(batch), *["--reader", "vqa"] * (command == "vqa")]


class Interfaces:
    """A server, and a browser with its app in one tab and the static site in another."""

    def __init__(self, stack: ExitStack, scratch: Path) -> None:
        self._scratch, address = scratch, stack.enter_context(_server())
        self._client = httpx.Client(base_url=address, timeout=600, trust_env=False)
        write_site(scratch / "site", Models())
        host = stack.enter_context(browsing.static_host(scratch / "site", isolated=True))
        browser = stack.enter_context(browsing.chromium())
        self._app, self._site = (browsing.open_bare(browser, each) for each in (address, host))

    def bulk(self, command: str, paths: list[Path]) -> list[float]:
        """From each row to the next. The first input is another, as `ask` remembers records."""
        first = copied(paths[0], 0, self._scratch)
        line = [*GLIMT, *arguments(command, [first, *paths], self._scratch), "--workers", "1"]
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            ends = {json.loads(row)["image"]: time.perf_counter() for row in process.stdout}
        assert len(ends) == 1 + len(paths), line
        return [end - start for start, end in pairwise(ends.values())]

    def cold(self, command: str, paths: list[Path], *options: str) -> list[float]:
        """A process for each input."""
        return [self._run(command, [path], *options) for path in paths]

    def ray(self, command: str, paths: list[Path]) -> list[float]:
        """Only the mean, with the cluster's start, since rows come in blocks."""
        return [self._run(command, paths, "--ray", "local") / len(paths)]

    def http(self, command: str, paths: list[Path]) -> list[float]:
        def post(path: Path) -> None:
            route = f"/v1/{_ROUTES.get(command, command)}"
            if command == "report":
                response = self._client.post(route, json={"records": _records(path), "by": GROUPS})
                response.raise_for_status()
            else:
                data = {"question": QUESTION} if command == "ask" else None
                response = self._client.post(route, files={"image": path.read_bytes()}, data=data)
                assert response.status_code in (200, 422), response.text

        return timed(post, paths)

    def app(self, command: str, paths: list[Path]) -> list[float]:
        """The web app's own requests, in Chromium."""

        def call(path: Path) -> float:
            data = json.dumps(_records(path)).encode() if command == "report" else path.read_bytes()
            given = [command, base64.b64encode(data).decode(), QUESTION, GROUPS]
            return self._app.evaluate(_SERVED, given)

        return list(map(call, paths))

    def site(self, command: str, paths: list[Path]) -> list[float]:
        """The models in Chromium."""
        question = QUESTION if command == "vqa" else None
        files = [path.read_bytes() for path in [paths[-1], *paths]]
        rows = [browsing.on_device(self._site, file, question) for file in files]
        return [row["milliseconds"] / 1000 for row in rows[1:]]

    def _run(self, command: str, paths: list[Path], *options: str) -> float:
        return python("-m", "glimt", *arguments(command, paths, self._scratch), *options).seconds


@contextmanager
def _server() -> Iterator[str]:
    line = [*GLIMT, "serve", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


@cache
def _records(table: Path) -> list[dict]:
    return [each.receipt.to_dict() | {"image": each.name} for each in read_results(table)]
