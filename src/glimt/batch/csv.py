"""Rows as a CSV table, which may come back from a spreadsheet or an editor."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from glimt.batch.formats import FOREIGN, Ending, Stored, Unusable, read_lines, unfinished
from glimt.batch.jobs import Row


@dataclass(frozen=True)
class Csv:
    """UTF-8 with a byte-order mark, which Excel needs. The columns include `image` and `error`."""

    columns: Sequence[str]
    lines: Callable[[Row], Sequence[Mapping[str, str]]]  # at least one a row, each cell `inert`
    optional: Sequence[str] = ()  # the columns that a table may lack
    newline: str = "\r\n"

    @property
    def header(self) -> bytes:
        return codecs.BOM_UTF8 + self._bytes([self.columns])

    def encode(self, row: Row) -> bytes:
        return self._bytes([[line.get(n, "") for n in self.columns] for line in self.lines(row)])

    def stored(self, row: Row) -> Stored:
        return self.lines(row)[0]

    def scan(self, file: BinaryIO, found: Callable[[Stored], None]) -> Ending:
        start = file.read(len(self.header))
        if len(start) < len(self.header) and self.header.startswith(start):
            return Ending(self, self.header[len(start) :])
        file.seek(0)
        records = _records(file)
        header = next(
            (record for record in records if record.cells is None or any(record.cells)), None
        )
        if header is None:
            return Ending(self, self._bytes([self.columns]))
        table = self._adopt(header)
        last, row, text, before = header, None, b"", b""
        for last in records:
            cells = dict(zip(table.columns, last.cells or (), strict=False))
            if not last.raw.endswith(b"\n"):
                before = text
            if not cells.get("image") or "error" not in cells:
                text = b""
            elif row is not None and _continues(cells, row):
                text += last.raw
            else:
                found(row := cells)
                text = last.raw
        lacking = ", ".join(name for name in self.optional if name not in table.columns)
        note = f"keeps its columns; a new table would also have {lacking}" if lacking else None
        if last.raw.endswith(b"\n") and last.cells is not None:
            return Ending(table, note=note)
        fault = None
        if last.cells is None:
            fault = f'has a quotation mark (") in line {last.number} that is never closed'
        elif len(last.cells) < len(table.columns):
            fault = unfinished(last.number)
        end = b"\n" if last.raw.endswith(b"\r") else table.newline.encode()
        tails = before + last.raw, last.raw
        return Ending(table, end, tails, row["image"] if row else None, fault, note)

    def _adopt(self, header: "_Record") -> "Csv":
        """This table with a file's own columns, which a person may have moved or added to."""
        names = [cell.strip().lower() for cell in header.cells or ()]
        lacking = [name for name in self.columns if name not in (*names, *self.optional)]
        if separator := re.search(rb'\bimage"?([;\t])', header.raw):
            name = "semicolons" if separator[1] == b";" else "tabs"
            raise Unusable(f"was saved with {name} between its cells, where commas are needed")
        if lacking and "image" in names and len(lacking) < len(self.columns) / 3:
            raise Unusable(f"lacks the column {', '.join(lacking)} of this table")
        if lacking:
            raise Unusable(f"{FOREIGN}, or does not start with their header")
        is_bare = header.raw.endswith(b"\n") and not header.raw.endswith(b"\r\n")
        return replace(self, columns=names, newline="\n" if is_bare else "\r\n")

    def _bytes(self, lines: Sequence[Sequence[str]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, lineterminator=self.newline).writerows(lines)
        return text.getvalue().encode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class _Record:
    """A line of a table, or the several that a quoted cell runs over."""

    number: int
    raw: bytes
    cells: list[str] | None  # None if the file ends inside a quoted cell


def _records(file: BinaryIO) -> Iterator[_Record]:
    taken: list[bytes] = []
    at_end = False

    def texts() -> Iterator[str]:
        nonlocal at_end
        decoder = codecs.getincrementaldecoder("utf-8-sig")()  # the last character may be torn
        for line in read_lines(file):
            taken.append(line)
            yield decoder.decode(line)
        at_end = True

    number = 1
    try:
        for cells in csv.reader(texts(), strict=True, skipinitialspace=True):
            yield _Record(number, b"".join(taken), cells)
            number += len(taken)
            taken.clear()
    except UnicodeDecodeError:
        cause = 'is not UTF-8 text in line {}: a spreadsheet must save it as "CSV UTF-8"'
        raise Unusable(cause.format(number)) from None
    except csv.Error:
        if number > 1 and not at_end:
            raise Unusable(f'has a stray quotation mark (") in line {number}') from None
        yield _Record(number, b"".join(taken), None)


def _continues(cells: Stored, row: Stored) -> bool:
    """Whether a line is one more item of the same receipt."""
    keys = ("image", "fingerprint", "store", "date", "error")
    return "name" in cells and all(cells.get(key) == row.get(key) for key in keys)
