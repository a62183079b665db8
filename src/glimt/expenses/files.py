"""Result files as expenses: JSON Lines, the web app's JSON, Parquet and CSV."""

import json
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from glimt import jsonl
from glimt.errors import GlimtError, InputError
from glimt.expenses.expense import Expense, Trust, from_row, with_picture
from glimt.expenses.spreadsheet import read_table

_TABLES, _WORKBOOKS = (".csv", ".tsv"), (".xlsx", ".xls", ".ods", ".numbers")


def is_results(path: Path) -> bool:
    """Unlike a picture or a folder."""
    suffixes = (".jsonl", ".ndjson", ".json", ".parquet", *_TABLES, *_WORKBOOKS)
    return path.suffix.lower() in suffixes and not path.is_dir()


def read_results(
    path: Path, date_order: str | None = None, currency: str | None = None
) -> list[Expense]:
    """All of a file or none: sums without some of its rows would look right, and be wrong."""
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f'{path} is a workbook: save its sheet of receipts as "CSV UTF-8".')
    is_table = path.suffix.lower() in _TABLES
    rows = read_table(path, _text(path), date_order, currency) if is_table else _rows(path)
    expenses, trust = [], Trust.TABLE if is_table else Trust.STORED
    for place, row in rows:
        try:
            if not isinstance(row, Mapping) or "total" not in row:
                raise InputError("is not a receipt's record")
            named = {**row, "image": row.get("image") or f"{path}, {place.lower()}"}
            expenses.append(with_picture(from_row(named, trust, path, currency)))
        except InputError as cause:
            raise InputError(f"{place} of {path} {cause}.") from None
    return expenses


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    rows = _parquet(path) if path.suffix.lower() == ".parquet" else _document(path)
    if rows is None:
        line = None
        for line in jsonl.read_lines(path):
            yield f"Line {line.number}", line.fields()
        if line is None:
            raise InputError(f"{path} is empty.")
    else:
        yield from ((f"Record {number}", row) for number, row in enumerate(rows, 1))


def _document(path: Path) -> list[Any] | None:
    """None for JSON Lines, which --output writes under the name .json too."""
    if path.suffix.lower() != ".json":
        return None
    text = _text(path)
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("["):
            raise InputError(f"{path} is not valid JSON: {error}.") from None
        return None
    return whole if isinstance(whole, list) else [whole]


def _parquet(path: Path) -> list[Any]:
    if find_spec("pyarrow") is None:
        raise GlimtError("Parquet needs pyarrow, which glimt's ray extra brings.")
    from pyarrow import ArrowException, parquet

    journal = Path(f"{path.resolve()}.glimt-journal")
    if journal.is_file() and journal.stat().st_size:
        raise InputError(f"{path} lacks the rows of an unfinished run: run that command again.")
    try:
        with path.open("rb") as file:
            rows: list[Any] = parquet.ParquetFile(file).read().to_pylist()
    except ArrowException:
        raise InputError(f"{path} is not a Parquet file, or is damaged.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror or error}.") from None
    return rows


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        kind = '"CSV UTF-8"' if path.suffix.lower() in _TABLES else "UTF-8"
        raise InputError(f"{path} is not UTF-8 text: save it again as {kind}.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
