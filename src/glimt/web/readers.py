"""The loaded models, and what each request asks of them. Every method blocks, and keeps nothing."""

import io
import re
from collections.abc import Callable
from functools import cache, partial

from glimt import images
from glimt.batch.formulas import FormulaTask
from glimt.batch.jobs import Job, Row
from glimt.batch.receipts import AskTask, ReceiptTask, item_table, receipt_table
from glimt.receipt.reader import ReceiptReader
from glimt.receipt.record import Receipt
from glimt.web import schemas
from glimt.web.models import Models
from glimt.web.uploads import FormulaUpload, PageUpload, QuestionUpload, Upload


class Readers:
    """Each call runs on one thread, since requests share the cores as a batch's pictures do."""

    def __init__(
        self, models: Models, date_order: str | None = None, hangul_model: str | None = None
    ) -> None:
        self._formula = FormulaTask(models.formula, models.formula_precision).start(1)
        self._ocr = ReceiptReader(
            date_order=date_order, threads=1, hangul_model=hangul_model, remember=0
        )
        self._ocr.load()
        asking = AskTask(models.vqa, models.precision, remember=0)
        self._vqa = asking.start(1) if models.vqa else None
        self.has_vqa = self._vqa is not None

    def formula(self, upload: FormulaUpload) -> list[Row]:
        picture = images.open_image(upload.image, upload.page, upload.box)
        return self._formula(Job(upload.name, picture))

    def receipt(self, upload: Upload) -> list[Row]:
        job = Job(upload.name, upload.image)
        return [ReceiptTask().row(job, None, lambda: self._ocr.read(upload.image).to_dict())]

    def ask(self, upload: QuestionUpload) -> list[Row]:
        job = Job(upload.name, upload.image, tuple(upload.question))
        if self._vqa is not None:
            return self._vqa(job)
        return self._answers(job, cache(lambda: self._ocr.read(upload.image)))

    def ask_record(self, asked: schemas.RecordQuestion) -> list[Row]:
        return self._answers(Job(asked.record.image, b"", (asked.question,)), asked.record.restored)

    def _answers(self, job: Job, record: Callable[[], Receipt]) -> list[Row]:
        def answer(question: str) -> Row:
            self._ocr.check(question)
            return self._ocr.ask(record(), question).to_dict()

        return [AskTask().row(job, each, partial(answer, each)) for each in job.questions]


def as_csv(table: schemas.Table) -> bytes:
    """What `glimt receipt --csv` or `--items` would write for these records."""
    layout = item_table() if table.rows == "items" else receipt_table()
    return layout.header + b"".join(layout.encode(_row(record)) for record in table.records)


def _row(record: schemas.Receipt) -> Row:
    """A table groups the phone's digits as they are printed, unless they have been corrected."""
    printed = record.evidence["phone"].text if "phone" in record.evidence else ""
    is_as_printed = re.sub(r"\D", "", printed) == record.phone
    phone = {"text": printed if is_as_printed else record.phone}
    return record.model_dump(mode="json") | {"evidence": {"phone": phone}}


def as_png(upload: PageUpload) -> tuple[bytes, int]:
    """One page in the pixels that the readers see, and how many pages the file has."""
    picture = images.open_image(upload.image, upload.page or 1)
    png = io.BytesIO()
    picture.save(png, "PNG", compress_level=1, icc_profile=None)
    return png.getvalue(), images.count_pages(upload.image)
