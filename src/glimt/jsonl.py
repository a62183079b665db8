"""JSON Lines files that users bring: question batches, truths and labelled pictures."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glimt.errors import InputError


@dataclass(frozen=True)
class Line:
    path: Path
    number: int
    text: str

    def fields(self, *required: str) -> dict[str, Any]:
        """The line's object, once each required key is known to hold text."""
        try:
            row = json.loads(self.text)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise self.error("is not one JSON object on one line")
        for key in required:
            if not isinstance(row.get(key), str):
                raise self.error(f'has no text under "{key}"')
        return row

    def resolve(self, name: str) -> Path:
        """A path inside the file, which is relative to its folder and may use either slash."""
        return self.path.parent / name.replace("\\", "/")

    def error(self, problem: str) -> InputError:
        return InputError(f"Line {self.number} of {self.path} {problem}.")


def read_lines(path: Path) -> Iterator[Line]:
    """Each line that isn't blank, lazily."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, text in enumerate(file, 1):
                if text.strip():
                    yield Line(path, number, text.strip())
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def read_rows(path: Path, required: Sequence[str]) -> list[tuple[Line, dict[str, Any]]]:
    """A whole file, for uses that can't go on past a bad line."""
    rows = [(line, line.fields(*required)) for line in read_lines(path)]
    if not rows:
        raise InputError(f"{path} has no rows.")
    return rows
