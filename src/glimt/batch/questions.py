"""The task of `glimt ask`, and its batch files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from glimt import jsonl, releases
from glimt.batch.jobs import Job, Row, Task
from glimt.batch.reading import Reading
from glimt.errors import InputError
from glimt.receipt.reader import ReceiptReader
from glimt.receipt.record import Answer


@dataclass(frozen=True)
class AskTask(Task):
    """A row for each question. The settings are those of `ReceiptReader`."""

    key = "answer"
    compared = ("answer", "reader")

    model: str | None = None
    precision: str | None = None
    reader: str = "auto"
    family: str | None = None
    reading: Reading = Reading()  # noqa: RUF009 - it is frozen
    part: int | None = None
    remember: int = 512

    @property
    def keys(self) -> tuple[str, ...]:
        return ("answer", "reader", "family", "field", "op", "value", "confidence")

    def settings(self) -> dict[str, object]:
        return {
            "model": releases.identify(self.model),
            "precision": self.precision,
            "reader": None if self.reader == "auto" else self.reader,
            "family": self.family,
            **self.reading.settings(),
            "part": self.part,
        }

    def load(self, threads: int | None) -> ReceiptReader:
        reader = ReceiptReader(
            self.model,
            self.precision,
            self.reader,
            **self.reading.arguments(),
            threads=threads,
            remember=self.remember,
        )
        reader.load(self.family)
        return reader

    def rows(self, reader: ReceiptReader, job: Job) -> list[Row]:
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
            found = reader.ask_many(job.open(), questions, self.family, part=self.part)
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
