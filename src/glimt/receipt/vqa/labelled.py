"""Questions with known answers, for evaluation and for training on one's own receipts."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from glimt.errors import InputError
from glimt.jsonl import read_rows
from glimt.receipt.operations import ABSENT, FAMILIES


@dataclass(frozen=True)
class Labelled:
    """One question about one picture."""

    image: Path
    question: str
    #: `ABSENT` where the receipt doesn't say.
    answer: str
    family: str | None
    #: The whole rationale that the model should write.
    target: str | None
    #: Makes an error that names the row, from a phrase such as "has no answer".
    error: Callable[[str], InputError]


def read_labelled(path: Path) -> list[Labelled]:
    """A JSON Lines file, or a folder with `labels.jsonl` or with `images/` and `annotations/`."""
    if (path / "annotations").is_dir():
        return _read_annotations(path)
    file = path / "labels.jsonl" if path.is_dir() else path
    rows = read_rows(file, ["image"])
    return [_labelled(line.resolve(row["image"]), row, line.error) for line, row in rows]


def _read_annotations(folder: Path) -> list[Labelled]:
    pictures = {path.stem: path for path in sorted((folder / "images").glob("[!.]*"))}
    labelled = []
    for file in sorted((folder / "annotations").glob("[!.]*.json")):
        error = partial(_file_error, file)
        try:
            row = json.loads(file.read_bytes())
        except (OSError, ValueError):
            row = None
        if not isinstance(row, dict):
            raise error("is not one JSON object")
        if file.stem not in pictures:
            raise error(f"has no picture named {file.stem} in {folder / 'images'}")
        labelled.append(_labelled(pictures[file.stem], row, error))
    if not labelled:
        raise InputError(f"{folder / 'annotations'} has no .json files.")
    return labelled


def _file_error(file: Path, problem: str) -> InputError:
    return InputError(f"{file} {problem}.")


def _labelled(image: Path, row: dict[str, Any], error: Callable[[str], InputError]) -> Labelled:
    question, answer = row.get("question"), row.get("answer", "")
    family, target = row.get("family"), row.get("target")
    if not isinstance(question, str) or not question.strip():
        raise error('has no text under "question"')
    if answer is None:
        answer = ABSENT
    # JSON would turn 4.50 into 4.5, so an amount with decimals has to be text.
    if type(answer) not in (str, int) or not str(answer).strip():
        raise error('has no text, whole number or null under "answer"')
    if family not in (None, *FAMILIES):
        raise error(f"has the family {family!r}, which is none of {', '.join(FAMILIES)}")
    if not isinstance(target, str | None):
        raise error('has no text under "target"')
    return Labelled(image, question, str(answer), family, target, error)
