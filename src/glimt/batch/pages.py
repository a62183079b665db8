"""The task of `glimt page`, in which each page of a file is a job of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glimt import images, releases
from glimt.batch.fingerprint import Fingerprint
from glimt.batch.jobs import Job, Row, Task
from glimt.errors import GlimtError, InputError
from glimt.page.markup import write
from glimt.page.reader import PageReader


@dataclass(frozen=True)
class PageTask(Task):
    """A row for each page. `to` adds the key `markdown` or `latex`."""

    key = "blocks"
    compared = ("page", "typst")

    model: str | None = None
    precision: str | None = None
    layout_model: str | None = None
    to: str = "typst"
    whole: bool = False  # whether a row has the `Page` itself, under `result`, and no markup

    @property
    def keys(self) -> tuple[str, ...]:
        return ("page", "typst", *(() if self.to == "typst" else (self.to,)), "size", "blocks")

    def settings(self) -> dict[str, object]:
        return {
            "model": releases.identify(self.model),
            "precision": self.precision,
            "layout-model": releases.identify(self.layout_model),
            "to": None if self.to == "typst" else self.to,
        }

    def load(self, threads: int | None) -> PageReader:
        return PageReader(self.model, self.precision, threads, layout_model=self.layout_model)

    def rows(self, reader: PageReader, job: Job) -> list[Row]:
        def read() -> Row:
            page = reader.read(job.open(), page=job.part)
            if self.whole:
                return {"result": page, "warnings": list(page.warnings)}
            mark = Fingerprint(
                str(job.digest), self.options, page.page, images.count_pages(job.open())
            )
            converted = {} if self.to == "typst" else {self.to: write(page.blocks, self.to)}
            return page.to_dict() | converted | {"fingerprint": str(mark)}

        return [self.row(job, None, read) | {"page": job.part or 1}]


def parse_pages(text: str) -> list[tuple[int, int | None]]:
    """`2-5,8,11-` as first and last pages. None is the file's last."""
    found = [
        re.fullmatch(r"\s*([1-9][0-9]{0,8})\s*(?:([-–])\s*([0-9]{1,9})?\s*)?", each)
        for each in text.split(",")
    ]
    ranges = [(int(m[1]), int(m[3]) if m[3] else None if m[2] else int(m[1])) for m in found if m]
    if len(ranges) < len(found) or any(last is not None and last < first for first, last in ranges):
        raise InputError(f"The pages must be written as 2-5, 8 or 11-, not as {text!r}.")
    return ranges


def page_jobs(files: Iterable[Job], ranges: Sequence[tuple[int, int | None]]) -> Iterator[Job]:
    """A range may run past a file's end, but may not start there."""
    for job in files:
        loaded = job.loaded()
        try:
            count = images.count_pages(loaded.open())
        except GlimtError as error:
            yield replace(job, source=error)
            continue
        is_file = isinstance(job.source, str) and Path(job.source).is_file()  # not a pipe
        wanted = {n for first, last in ranges for n in range(first, min(last or count, count) + 1)}
        wanted |= {first for first, _ in ranges}
        yield from (replace(job if is_file else loaded, part=page) for page in sorted(wanted))
