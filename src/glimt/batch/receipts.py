"""The task of `glimt receipt`."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glimt import images
from glimt.batch.fingerprint import Fingerprint
from glimt.batch.jobs import Job, Row, Task, find_jobs
from glimt.batch.reading import Reading
from glimt.receipt.fields import FIELDS
from glimt.receipt.reader import ReceiptReader, choose_part
from glimt.receipt.record import Receipt

#: How the names of annotated pictures end.
ANNOTATED = ".annotated.jpg"


@dataclass(frozen=True)
class ReceiptTask(Task):
    """A row for each receipt: its record. `annotate` is a folder for the marked-up pictures."""

    key = "total"
    compared = ("store", "date", "time", "name", "subtotal", "tax", "total", "paid")
    rereads = False  # a second row would be a second expense

    reading: Reading = Reading()  # noqa: RUF009 - it is frozen
    annotate: Path | None = None
    part: int | None = None
    only_one: bool = False  # whether several receipts are an error, unless `part` chooses

    @property
    def keys(self) -> tuple[str, ...]:
        return (*FIELDS, "taxes", "items", "text", "evidence", "review", "part", "pages")

    def settings(self) -> dict[str, object]:
        return self.reading.settings()

    def load(self, threads: int | None) -> ReceiptReader:
        reader = ReceiptReader(**self.reading.arguments(), threads=threads, remember=0)
        reader.load()
        return reader

    def rows(self, reader: ReceiptReader, job: Job) -> list[Row]:
        records: list[Row] = []

        def read() -> Row:
            receipts = reader.read_all(job.open())
            chosen = [choose_part(receipts, self.part)] if self.part or self.only_one else receipts
            for receipt in chosen:
                mark = Fingerprint(str(job.digest), self.options, receipt.part, len(receipts))
                record = receipt.to_dict() | {"fingerprint": str(mark)}
                is_alone = sum(receipt.pages[0] in each.pages for each in receipts) == 1
                records.append(self._annotated(record, reader, job, receipt, is_alone))
            return {}

        first = self.row(job, None, read)
        return [first] if first["error"] else [first | record for record in records]

    def wanted_parts(self, count: int) -> Sequence[int]:
        return [self.part] if self.part else super().wanted_parts(count)

    def is_same(self, stored: Mapping[str, Any], fresh: Mapping[str, Any]) -> bool:
        """Most values must agree, as a person may have corrected one and a spreadsheet respelt all.

        The same amount on another day is another purchase, unless the time of day agrees too.
        """
        agrees = {
            key: _gist(key, stored[key]) == _gist(key, fresh[key])
            for key in self.compared
            if stored.get(key) and fresh.get(key)
        }
        if not agrees:
            return not any(stored.values()) and not any(map(fresh.get, self.compared))
        is_that_day = agrees.get("date", True) or agrees.get("time", False)
        return is_that_day and 3 * sum(agrees.values()) >= 2 * len(agrees)

    def lacks_pictures(self, job: Job, digest: str) -> bool:
        """Whether annotated pictures are wanted of an input, and there are none."""
        if self.annotate is None:
            return False
        stem, pages = _stem(job, digest), range(1, images.MAX_PAGES + 1)
        endings = ["", *(f"-{page}" for page in pages)]
        return not any((self.annotate / f"{stem}{each}{ANNOTATED}").exists() for each in endings)

    def _annotated(
        self, record: Row, reader: ReceiptReader, job: Job, receipt: Receipt, is_alone: bool
    ) -> Row:
        """A record is kept whether or not its pictures can be saved."""
        if self.annotate is None:
            return record
        pages = [""] if receipt.pages == (1,) else [f"-{page}" for page in receipt.pages]
        if not is_alone and receipt.part > 1:  # on its page
            pages = [f"{page}-part{receipt.part}" for page in pages]
        paths = [self.annotate / f"{_stem(job, str(job.digest))}{n}{ANNOTATED}" for n in pages]
        try:
            self.annotate.mkdir(parents=True, exist_ok=True)
            for picture, path in zip(reader.annotate(job.open(), receipt), paths, strict=True):
                picture.save(path, quality=88)
        except OSError as error:
            cause = f"{self.annotate} can't be written: {error.strerror or error}."
            return record | {"annotated": [], "warnings": [*record["warnings"], cause]}
        return record | {"annotated": list(map(str, paths))}


def receipt_jobs(names: Sequence[str]) -> Iterator[Job]:
    """Folders may hold the pictures that --annotate saved, which are no new receipts."""
    return (
        job for job in find_jobs(names) if job.image in names or not job.image.endswith(ANNOTATED)
    )


def _stem(job: Job, digest: str) -> str:
    """With a hash, so that a/1.jpg and b/1.jpg don't share a file."""
    mark = hashlib.sha256(ascii((job.image, digest)).encode()).hexdigest()[:8]
    return f"{Path(job.image).stem.lstrip('-.')[:60] or 'receipt'}.{mark}"


def _gist(key: str, value: object) -> object:
    """What is left of a value however a spreadsheet spells it."""
    numbers = [int(digits) for digits in re.findall("[0-9]{1,30}", str(value))]
    if key in ("store", "name"):
        return re.sub(r"\W", "", str(value).casefold())
    if key == "date":
        return sorted(number % 100 for number in numbers)
    if key == "time":
        return [number % 12 for number in numbers[:1]] + numbers[1:2]
    return re.sub(r"\D", "", str(value)).strip("0")
