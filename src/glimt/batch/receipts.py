"""The tasks of `glimt receipt` and `glimt ask`, and the tables that records are written as."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from glimt import images, jsonl
from glimt.batch.formats import Csv, inert
from glimt.batch.jobs import Job, Row, Task, Work
from glimt.errors import InputError
from glimt.receipt.reader import ReceiptReader
from glimt.receipt.record import FIELDS, Answer

#: How the names of annotated pictures end.
ANNOTATED = ".annotated.jpg"

_ITEM_COLUMNS = ("name", "quantity", "unit_price", "total")
_ITEM_CONTEXT = ("store", "date", "currency")


@dataclass(frozen=True)
class ReceiptTask(Task):
    """A row for each picture: its record. `annotate` is a folder for the marked-up pictures."""

    date_order: str | None = None
    hangul_model: str | None = None
    annotate: Path | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        return (*FIELDS, "items", "text", "evidence")

    def start(self, threads: int | None) -> Work:
        reader = ReceiptReader(
            date_order=self.date_order, threads=threads, hangul_model=self.hangul_model, remember=0
        )
        reader.load()
        return lambda job: [self.row(job, None, partial(self._read, reader, job))]

    def _read(self, reader: ReceiptReader, job: Job) -> Row:
        content = images.load(job.open())
        receipt = reader.read(content)
        if self.annotate is None:
            return receipt.to_dict()
        # The record is part of the name, so that a/1.jpg and b/1.jpg don't share a file.
        mark = hashlib.sha256(ascii((job.image, receipt.text)).encode()).hexdigest()[:8]
        stem = Path(job.image).stem.lstrip("-.")[:60] or "receipt"
        pages = reader.annotate(content, receipt)
        numbers = [f"-{number}" for number in range(1, len(pages) + 1)] if pages[1:] else [""]
        paths = [self.annotate / f"{stem}.{mark}{number}{ANNOTATED}" for number in numbers]
        try:
            self.annotate.mkdir(parents=True, exist_ok=True)
            for page, path in zip(pages, paths, strict=True):
                page.save(path, quality=88)
        except OSError as error:
            raise InputError(f"{self.annotate} can't be written: {error.strerror}.") from None
        return receipt.to_dict() | {"annotated": list(map(str, paths))}


@dataclass(frozen=True)
class AskTask(Task):
    """A row for each question. The settings are those of `ReceiptReader`."""

    model: str | None = None
    precision: str | None = None
    reader: str = "auto"
    family: str | None = None
    date_order: str | None = None
    hangul_model: str | None = None
    remember: int = 512

    @property
    def keys(self) -> tuple[str, ...]:
        return ("answer", "reader", "family", "field", "op", "value", "confidence")

    def start(self, threads: int | None) -> Work:
        reader = ReceiptReader(
            self.model,
            self.precision,
            self.reader,
            self.date_order,
            threads,
            hangul_model=self.hangul_model,
            remember=self.remember,
        )
        reader.load(self.family)
        return partial(self._ask, reader)

    def _ask(self, reader: ReceiptReader, job: Job) -> list[Row]:
        """A question that can't be asked fails alone; the rest share one reading."""

        def can_ask(question: str) -> bool:
            try:
                reader.check(question, self.family)
            except InputError:
                return False
            return True

        @cache
        def answers() -> dict[str, Answer]:
            questions = list(filter(can_ask, job.questions))
            found = reader.ask_many(job.open(), questions, self.family)
            return dict(zip(questions, found, strict=True))

        def answer(question: str) -> Row:
            job.open()
            reader.check(question, self.family)
            return answers()[question].to_dict()

        return [self.row(job, question, partial(answer, question)) for question in job.questions]


def question_jobs(path: Path) -> Iterator[Job]:
    """The rows of a batch file; neighbours that share a picture are one job."""
    singles = map(_question_job, jsonl.read_lines(path))
    for (image, source), group in groupby(singles, lambda job: (job.image, job.source)):
        yield Job(image, source, tuple(job.questions[0] for job in group))


def _question_job(line: jsonl.Line) -> Job:
    try:
        row = line.fields("image", "question")
    except InputError as error:
        return Job(f"{line.path}:{line.number}", error, ("",))
    return Job(row["image"], line.resolve(row["image"]), (row["question"],))


def receipt_table() -> Csv:
    """A line for each receipt."""
    return Csv(("image", *FIELDS, "items", "warnings", "error"), _receipt_lines)


def item_table() -> Csv:
    """A line for each item, and one with no item for a receipt that has none."""
    return Csv(("image", *_ITEM_CONTEXT, *_ITEM_COLUMNS, "warnings", "error"), _item_lines)


def _receipt_lines(row: Row) -> list[list[str]]:
    count = None if row["error"] else str(len(row["items"]))
    values = row | {"phone": _grouped_phone(row)}
    return [_cells(row, *(values[name] for name in FIELDS), count)]


def _item_lines(row: Row) -> list[list[str]]:
    context = [row[name] for name in _ITEM_CONTEXT]
    items = row["items"] or [dict.fromkeys(_ITEM_COLUMNS)]
    return [_cells(row, *context, *(item[name] for name in _ITEM_COLUMNS)) for item in items]


def _cells(row: Row, *values: str | None) -> list[str]:
    rest = (*values, " ".join(row["warnings"]), row["error"])
    safe = [
        text if re.fullmatch(r"-[0-9.]+", text) else inert(text) for text in (v or "" for v in rest)
    ]
    return [inert(row["image"]), *safe]


def _grouped_phone(row: Row) -> str | None:
    """With hyphens, since a spreadsheet takes bare digits for a number and drops the first zero."""
    if not row["phone"]:
        return None
    groups = re.findall(r"\d+", row["evidence"]["phone"]["text"])
    return "-".join(groups if groups[1:] else (groups[0][:-4], groups[0][-4:]))
