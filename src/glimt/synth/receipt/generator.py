"""An endless, reproducible stream of receipts with questions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.synth.receipt import camera, layout, phrasing
from glimt.synth.receipt.facts import Facts, gather
from glimt.synth.receipt.tasks import Task, tasks
from glimt.synth.receipt.typeface import FontSet
from glimt.synth.rng import Rng


@dataclass(frozen=True, slots=True)
class Question:
    """A question and what the model is to write."""

    text: str
    family: str
    target: str
    answer: str
    #: For each character of the target, the row of `Receipt.glyphs` that it is copied from, or -1.
    pointers: Sequence[int]
    #: The item's name or the amount that the question looks up, as it spells it; or nothing.
    mention: str = ""


@dataclass(frozen=True, slots=True)
class Receipt:
    """A picture of the size that the model takes, and its labels. It is clean until `augmented`."""

    image: NDArray[np.uint8]
    #: A row for each character in view: the fields of `PrintedGlyph`.
    glyphs: NDArray[np.float32]
    record: dict[str, Any]
    questions: list[Question]
    #: Which glyphs make up each field. None for a picture that was not synthesised.
    facts: Facts | None = None


def augmented(rng: Rng, receipt: Receipt, mild: bool = False) -> Receipt:
    """A synthetic receipt as a photo, or a real photo changed a little. No known glyph moves."""
    if receipt.facts is None:
        return replace(receipt, image=camera.jitter(rng, receipt.image))
    return replace(receipt, image=camera.degrade(rng, receipt.image, mild))


class Generator:
    """The same seed and the same installed fonts give the same receipts."""

    def __init__(self, seed: int, fonts: Sequence[Path] = ()) -> None:
        self._rng = Rng(seed)
        self._fonts = FontSet(fonts)

    def sample(
        self,
        questions: int = 4,
        locale: str | None = None,
        compact: bool | None = None,
        accept: Callable[[Question], bool] | None = None,
    ) -> Receipt:
        """The next receipt, with that many questions, all of which `accept` takes."""
        page = layout.compose(self._rng, locale, compact)
        photo = camera.photograph(self._rng, self._fonts, page)
        facts = gather(page, photo.placed)
        asked = filter(accept, map(self._ask, tasks(self._rng, facts)))
        chosen = list(islice(asked, questions))
        return Receipt(photo.image, photo.glyphs, facts.record(), chosen, facts)

    def _ask(self, task: Task) -> Question:
        text = phrasing.phrase(self._rng, task.phrase, self._rng.one("en|ko"), **task.arguments)
        target = task.target()
        mention = task.arguments.get("name") or task.arguments.get("amount", "")
        return Question(text, task.family, target.text, task.answer.text, target.glyphs, mention)
