"""Result files as expenses: JSON Lines, the page's JSON, Parquet and CSV."""

import json
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from glimt import jsonl
from glimt.errors import GlimtError, InputError
from glimt.expenses.expense import Expense, from_row
from glimt.expenses.spreadsheet import read_table

SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv")


def read_results(path: Path, date_order: str | None = None) -> list[Expense]:
    """All of a file or none: sums without some of its rows would look right, and be wrong."""
    is_table = path.suffix.lower() in (".csv", ".tsv")
    expenses = []
    for place, row in read_table(path, _text(path), date_order) if is_table else _rows(path):
        try:
            if not isinstance(row, Mapping) or "total" not in row:
                raise InputError("is not a receipt's record")
            named = {**row, "image": row.get("image") or f"{path.name}, {place.lower()}"}
            expenses.append(from_row(named, 2 if is_table else 1, path.parent))
        except InputError as cause:
            raise InputError(f"{place} of {path} {cause}.") from None
    return expenses


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() == ".parquet":
        rows = _parquet(path)
    elif path.suffix.lower() == ".json" and (whole := _one_value(_text(path))) is not None:
        rows = whole if isinstance(whole, list) else [whole]
    else:
        return ((f"Line {line.number}", line.fields()) for line in jsonl.read_lines(path))
    return ((f"Record {number}", row) for number, row in enumerate(rows, 1))


def _one_value(text: str) -> Any:
    """None for anything else, such as the JSON Lines that --output writes under any name."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _parquet(path: Path) -> list[Any]:
    if find_spec("pyarrow") is None:
        raise GlimtError("Parquet needs pyarrow, which glimt's ray extra brings.")
    from pyarrow import ArrowException, parquet

    try:
        rows: list[Any] = parquet.read_table(path).to_pylist()
    except (ArrowException, OSError):
        raise InputError(f"{path} is not a Parquet file that can be read.") from None
    return rows


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f'{path} is not UTF-8 text: a spreadsheet must save it as "CSV UTF-8".'
        ) from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
