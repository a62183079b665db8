"""How rows are written to a file, and how such a file is read back after a person has had it."""

import codecs
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

from glimt.batch.jobs import Row

#: A row as a file gives it back. Of a table, the cells of the row's first line.
Stored = Mapping[str, Any]

FOREIGN = "holds something other than this command's results"
_LONGEST_LINE = 2**24


class Unusable(Exception):
    """Why a file can't be added to, as the rest of a sentence that starts with its name."""


@dataclass(frozen=True)
class Ending:
    """How a file ends, and so how to go on with it."""

    layout: "Format"  # with the file's own columns and line ends
    missing: bytes = b""  # to write first: the header, or the end of the last line
    #: Endings of the file, the longest first, that may be the start of a row whose writing was cut.
    tails: tuple[bytes, ...] = ()
    last_image: str | None = None  # whose row that may be, though it looks whole
    fault: str | None = None  # what forbids going on, unless a tail can be completed
    note: str | None = None  # for the user, if rows are added; it follows the file's name


class Format(Protocol):
    @property
    def header(self) -> bytes: ...

    def encode(self, row: Row) -> bytes: ...

    def stored(self, row: Row) -> Stored:
        """The row as `scan` would give it back."""

    def scan(self, file: BinaryIO, found: Callable[[Stored], None]) -> Ending:
        """Give each row to `found`. Raises `Unusable`."""


def to_json(row: object) -> str:
    """One line. A file name that isn't valid Unicode is kept, as JSON escapes."""
    text = json.dumps(row, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
    return text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)})


@dataclass(frozen=True)
class JsonLines:
    """`key` is one that only this command's rows have."""

    key: str
    header = b""

    def encode(self, row: Row) -> bytes:
        return to_json(row).encode() + b"\n"

    def stored(self, row: Row) -> Stored:
        return row

    def scan(self, file: BinaryIO, found: Callable[[Stored], None]) -> Ending:
        line, is_first = b"\n", True
        for number, line in enumerate(read_lines(file), 1):
            text = line.removeprefix(codecs.BOM_UTF8).strip()
            if not text:
                continue
            try:
                row = json.loads(text.decode())
            except (ValueError, RecursionError) as error:
                start = b'{"image": "'
                if is_first and text[: len(start)] != start[: len(text)]:
                    raise Unusable(FOREIGN) from None
                kind = "UTF-8 text" if isinstance(error, UnicodeError) else "one JSON object"
                if line.endswith(b"\n"):
                    raise Unusable(f"is not {kind} in line {number}") from None
                return Ending(self, tails=(line,), fault=unfinished(number))
            if not isinstance(row, dict) or not row.keys() >= {"image", "error", self.key}:
                raise Unusable(FOREIGN if is_first else f"{FOREIGN} in line {number}")
            found(row)
            is_first = False
        return Ending(self, b"" if line.endswith(b"\n") else b"\n")


def read_lines(file: BinaryIO) -> Iterator[bytes]:
    for line in iter(lambda: file.readline(_LONGEST_LINE), b""):
        if len(line) == _LONGEST_LINE:
            raise Unusable(FOREIGN)
        yield line


def unfinished(number: int) -> str:
    return f"ends in the middle of line {number}, which you must finish or delete"
