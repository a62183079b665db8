import json
from pathlib import Path

import pytest

from glimt.expenses.expense import from_row

COFFEE = {
    "store": "HERON CAFE",
    "date": "2025-03-04",
    "time": "09:41",
    "currency": "USD",
    "total": "12.69",
    "tax": "0.94",
    "items": [{"name": "Flat White", "total": "8.00"}, {"name": "Almond Scone", "total": "3.75"}],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def rows():
    """Makes a row of each set of changes to one purchase. They are named 0.png, 1.png, ..."""
    return lambda *changes: [{"image": f"{n}.png"} | COFFEE | own for n, own in enumerate(changes)]


@pytest.fixture(scope="session")
def expenses(rows):
    return lambda *changes: list(map(from_row, rows(*changes)))


@pytest.fixture
def stored(rows):
    """Writes such rows as JSON Lines."""

    def write(*changes, name="rows.jsonl"):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows(*changes)))
        return name

    return write


@pytest.fixture
def report(invoke):
    """Runs `glimt report --json`. `sums` has the values of each row."""

    def run(*arguments):
        done = invoke("report", *arguments, "--json")
        done.sums = [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]
        return done

    return run
