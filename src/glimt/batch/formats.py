"""How rows are written to a file, and how such a file is recognised again."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Protocol

from glimt.batch.jobs import Row

Key = tuple[str, str | None]  # a row's image and question


@dataclass(frozen=True)
class Record:
    """A whole row, or line of a table, that a file already holds."""

    key: Key
    failed: bool
    end: int  # its last byte's offset, plus one


class Format(Protocol):
    @property
    def header(self) -> bytes: ...

    @property
    def one_record_a_row(self) -> bool: ...

    def encode(self, row: Row) -> bytes: ...

    def stored_key(self, key: Key) -> Key:
        """The key as `records` gives it back."""

    def records(self, file: BinaryIO) -> Iterator[Record]:
        """The records after the header, less a torn last one. ValueError for any other content."""


def to_json(row: object) -> str:
    """One line. A file name that isn't valid Unicode is kept, as JSON escapes."""
    text = json.dumps(row, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
    return text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)})


@dataclass(frozen=True)
class JsonLines:
    keys: tuple[str, ...]
    header = b""
    one_record_a_row = True

    def encode(self, row: Row) -> bytes:
        return to_json(row).encode() + b"\n"

    def stored_key(self, key: Key) -> Key:
        return key

    def records(self, file: BinaryIO) -> Iterator[Record]:
        for line in iter(lambda: file.readline(2**24), b""):
            try:
                row = json.loads(line)
            except ValueError:
                start = b'{"image": "'
                if line.endswith(b"\n") or file.read(1) or line[: len(start)] != start[: len(line)]:
                    raise
                return
            if not isinstance(row, dict) or not row.keys() >= {"image", "error", *self.keys}:
                raise ValueError("not a row of this command")
            yield Record((row["image"], row.get("question")), bool(row["error"]), file.tell())


@dataclass(frozen=True)
class Csv:
    """UTF-8 with a byte-order mark, which Excel needs. The columns include `image` and `error`."""

    columns: Sequence[str]
    lines: Callable[[Row], Sequence[Sequence[str]]]  # at least one a row, each cell made `inert`
    one_record_a_row = False

    @property
    def header(self) -> bytes:
        return "\ufeff".encode() + self._bytes([self.columns])

    def encode(self, row: Row) -> bytes:
        return self._bytes(self.lines(row))

    def stored_key(self, key: Key) -> Key:
        return inert(key[0]).encode("utf-8", "backslashreplace").decode(), None

    def records(self, file: BinaryIO) -> Iterator[Record]:
        record = b""
        for line in file:
            record += line
            if record.endswith(b"\n") and record.count(b'"') % 2 == 0:
                cells = dict(zip(self.columns, next(csv.reader([record.decode()])), strict=True))
                yield Record((cells["image"], None), bool(cells["error"]), file.tell())
                record = b""

    @staticmethod
    def _bytes(lines: Sequence[Sequence[str]]) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(lines)
        return text.getvalue().encode("utf-8", "backslashreplace")


def inert(text: str) -> str:
    """Text that no spreadsheet will run as a formula."""
    runs = text[:1] in ("\t", "\r", "\n") or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if runs else text
