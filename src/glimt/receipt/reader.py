"""`ReceiptReader`: a picture becomes a record, or answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from threading import Lock
from typing import TYPE_CHECKING

from PIL import Image

from glimt import images, releases
from glimt.errors import InputError
from glimt.receipt import annotation
from glimt.receipt.parsing.hints import Hints
from glimt.receipt.parsing.scanner import LARGEST_PICTURE, Scanner
from glimt.receipt.questions.answers import answer_from
from glimt.receipt.record import Answer, Receipt, as_text

if TYPE_CHECKING:
    from glimt.receipt.vqa.model import VqaModel

READERS = ("auto", "vqa", "ocr")
LONGEST_QUESTION = 500  # characters

_SQUEEZED = (
    "The picture is tall, and the model sees it squeezed to 672x320, where small print is lost; "
    "the ocr reader reads whole receipts."
)


@dataclass
class _Memory:
    """The records of one file, once some thread has read it."""

    receipts: tuple[Receipt, ...] = ()
    lock: Lock = field(default_factory=Lock)


class ReceiptReader:
    """Reads receipts, offline. One reader may serve several threads; models load on first use.

    `model` and `precision` choose a TinyReceiptVQA release. `reader` says what answers questions:
    "ocr" (the record), "vqa" (the model), or "auto": the record, unless a model or family is named.
    `date_order` is "dmy", "mdy" or "ymd". `currency` and `country` are ISO codes, for receipts
    that don't show their own. `hangul_model` and `tagger_model` are releases that you trained.
    The last `remember` records stay in memory, so that further questions cost no second reading.
    """

    def __init__(
        self,
        model: releases.Model = None,
        precision: str | None = None,
        reader: str = "auto",
        date_order: str | None = None,
        threads: int | None = None,
        *,
        currency: str | None = None,
        country: str | None = None,
        hangul_model: releases.Model = None,
        tagger_model: releases.Model = None,
        remember: int = 512,
    ) -> None:
        releases.check_precision(precision)
        if reader not in READERS:
            raise InputError(f"The reader must be auto, vqa or ocr, not {reader!r}.")
        hints = Hints.of(date_order, currency, country)
        self._release, self._precision, self._threads = model, precision, threads
        self._reader = reader
        self._scanner = Scanner(hints, hangul_model, tagger_model, threads)
        self._memory = lru_cache(remember)(lambda _digest: _Memory())
        self._loading = Lock()
        self._uses_model(None)

    def read(self, image: images.Source, *, part: int | None = None) -> Receipt:
        """The record of a file's one receipt. Of several, `part` must say which, from 1."""
        return choose_part(self.read_all(image), part)

    def read_all(self, image: images.Source) -> list[Receipt]:
        """The record of each receipt in a picture, PDF or TIFF, in page order; at least one."""
        content = images.load(image)
        receipts = self._scanner.read(content)
        self._memory(images.digest(content)).receipts = receipts
        return list(receipts)

    def ask(
        self,
        image: images.Source | Receipt,
        question: str,
        family: str | None = None,
        *,
        part: int | None = None,
    ) -> Answer:
        """Answer a question in English or Korean, about a picture or a record read earlier."""
        return self.ask_many(image, [question], family, part=part)[0]

    def ask_many(
        self,
        image: images.Source | Receipt,
        questions: Iterable[str],
        family: str | None = None,
        *,
        part: int | None = None,
    ) -> list[Answer]:
        """Answer several questions, reading the picture once."""
        if isinstance(questions, str):
            raise InputError("ask_many takes a list of questions; for one, use ask.")
        questions = list(questions)
        for question in questions:
            self.check(question, family)
        if not self._uses_model(family):
            receipt = image if isinstance(image, Receipt) else self._recall(image, part)
            return [answer_from(receipt, question) for question in questions]
        if isinstance(image, Receipt):
            raise InputError("The vqa reader needs the picture, not its record.")
        content = images.load(image)
        if part not in (None, 1) or images.count_pages(content) > 1:
            raise InputError("The vqa reader takes one picture; for pages and parts, use ocr.")
        picture = images.open_image(content, most_pixels=LARGEST_PICTURE)
        replies = self._model().ask(picture, questions, family)
        answers = [Answer(reader="vqa", **asdict(reply)) for reply in replies]
        if picture.height > picture.width and self._model().release.published:
            return [replace(each, warnings=(*each.warnings, _SQUEEZED)) for each in answers]
        return answers

    def annotate(self, image: images.Source, receipt: Receipt | None = None) -> list[Image.Image]:
        """Each page of a receipt, with its record's values outlined and labelled."""
        content = images.load(image)
        return annotation.annotate(content, receipt or self._recall(content, None))

    def check(self, question: str, family: str | None = None) -> None:
        """Raise `InputError` for a question that is empty or too long to be asked."""
        if not question.strip():
            raise InputError("The question is empty.")
        if self._uses_model(family):
            self._model().check(question)
        elif len(question) > LONGEST_QUESTION:
            raise InputError(f"The question is longer than {LONGEST_QUESTION} characters.")

    def load(self, family: str | None = None) -> None:
        """Load now the models that questions will need, so that a fault in them shows at once."""
        if self._uses_model(family):
            self._model()
        else:
            self._scanner.ocr()
            self._scanner.parser()

    def _uses_model(self, family: str | None) -> bool:
        named = self._release is not None or family is not None
        if named and self._reader == "ocr":
            raise InputError("A model or a family is for the vqa reader, not for ocr.")
        return named or self._reader == "vqa"

    def _recall(self, image: images.Source, part: int | None) -> Receipt:
        content = images.load(image)
        memory = self._memory(images.digest(content))
        with memory.lock:
            memory.receipts = memory.receipts or self._scanner.read(content)
            return choose_part(memory.receipts, part)

    def _model(self) -> VqaModel:
        with self._loading:
            return self._loaded_model

    @cached_property
    def _loaded_model(self) -> VqaModel:
        from glimt.receipt.vqa.model import VqaModel

        return VqaModel(self._release, self._precision, self._threads)


def choose_part(receipts: Sequence[Receipt], part: int | None) -> Receipt:
    """One of a file's receipts, which may go unnamed only if it is the only one."""
    if part is None and len(receipts) > 1:
        listed = "; ".join(map(_describe, receipts))
        raise InputError(f"The file holds {len(receipts)} receipts, so say which part: {listed}.")
    if part is not None and not 1 <= part <= len(receipts):
        raise InputError(f"There is no part {part}: the file has {len(receipts)}.")
    return receipts[(part or 1) - 1]


def _describe(receipt: Receipt) -> str:
    values = filter(None, map(as_text, (receipt.store, receipt.date, receipt.total)))
    return f"{receipt.part} ({', '.join([f'page {receipt.pages[0]}', *values])})"
