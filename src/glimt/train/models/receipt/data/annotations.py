"""A user's annotated receipts, as pictures with questions and targets."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glimt.errors import GlimtError
from glimt.images import on_paper, open_image
from glimt.receipt.operations import ABSENT, published_name
from glimt.receipt.questions.wording import Query, understand
from glimt.receipt.vqa.labelled import Labelled, read_labelled
from glimt.receipt.vqa.preprocessing import squeeze
from glimt.receipt.vqa.rationale import is_of_its_kind, parse
from glimt.synth.receipt import Question, Receipt
from glimt.synth.receipt.facts import uncopied
from glimt.synth.receipt.tasks import target
from glimt.train.data import unusable

_UNCLEAR = Query("field", family="other", field="other")


@dataclass(frozen=True)
class Annotated:
    """One picture, its questions, and the row that each came from."""

    path: Path
    questions: list[Question]
    rows: list[Labelled]

    def receipt(self, questions: list[Question]) -> Receipt:
        """The picture with some of its questions. The places of its characters are not known."""
        return Receipt(pixels(self.path), np.zeros((0, 3), np.float32), {}, questions)


@lru_cache(maxsize=512)
def pixels(path: Path) -> NDArray[np.uint8]:
    """The picture as the model takes it."""
    return squeeze(on_paper(open_image(path)))


def read_annotations(paths: Iterable[Path]) -> list[Annotated]:
    """Every picture with its questions. The first bad row stops it, by name."""
    pixels.cache_clear()
    pictures: dict[Path, Annotated] = {}
    for path in paths:
        for row in read_labelled(path):
            if row.image not in pictures:
                try:
                    pixels(row.image)
                except GlimtError as error:
                    raise row.error(unusable(error)) from None
                pictures[row.image] = Annotated(row.image, [], [])
            pictures[row.image].questions.append(_question(row))
            pictures[row.image].rows.append(row)
    return list(pictures.values())


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _target(query: Query, answer: str) -> str:
    by_position = query.family == "item_row" and query.row is not None and query.row > 0
    op = f"item_{query.row}_{query.op}" if by_position else query.op
    return target(query.field, None, published_name(query.field, op), uncopied(answer)).text


def _question(row: Labelled) -> Question:
    """A family or target that the row lacks follows from the question's wording."""
    text, answer = _tidy(row.question), _tidy(row.answer)
    query = understand(text) or _UNCLEAR
    if row.target is None:
        if answer != ABSENT and not is_of_its_kind(parse(_target(query, answer))):
            query = _UNCLEAR  # the wording misleads
        wanted = _target(query, answer)
    else:
        wanted = _tidy(row.target)
    if parse(wanted).answer != answer:
        raise row.error("has a target whose <answer> block does not hold its answer")
    return Question(text, row.family or query.family, wanted, answer, [-1] * len(wanted))
