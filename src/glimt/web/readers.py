"""The loaded models, and what each request asks of them. Every method blocks, and keeps nothing."""

import io
import re
from dataclasses import replace

from glimt import images
from glimt.batch.formulas import FormulaTask
from glimt.batch.jobs import Job, Row
from glimt.batch.questions import AskTask
from glimt.batch.receipts import ReceiptTask
from glimt.batch.tables import item_table, receipt_table
from glimt.web import schemas
from glimt.web.models import Models
from glimt.web.uploads import FormulaUpload, PageUpload, PartUpload, QuestionUpload, Upload


class Readers:
    """Each call runs on one thread, since requests share the cores as a batch's pictures do."""

    def __init__(
        self, models: Models, date_order: str | None = None, hangul_model: str | None = None
    ) -> None:
        self._formula = FormulaTask(models.formula, models.formula_precision)
        self._formula_reader = self._formula.load(1)
        self._receipts = ReceiptTask(date_order, hangul_model)
        self._ocr = self._receipts.load(1)
        self.has_vqa = models.vqa is not None
        if self.has_vqa:
            self._asking = AskTask(models.vqa, models.precision, remember=0)
            self._asked = self._asking.load(1)
        else:
            self._asking = AskTask(date_order=date_order, hangul_model=hangul_model)
            self._asked = self._ocr

    def formula(self, upload: FormulaUpload) -> list[Row]:
        task = replace(self._formula, page=upload.page, box=upload.box)
        return task.rows(self._formula_reader, _job(upload))

    def receipt(self, upload: PartUpload) -> list[Row]:
        task = replace(self._receipts, part=upload.part, only_one=True)
        return task.rows(self._ocr, _job(upload))

    def receipts(self, upload: Upload) -> list[Row]:
        return self._receipts.rows(self._ocr, _job(upload))

    def ask(self, upload: QuestionUpload) -> list[Row]:
        task = replace(self._asking, part=upload.part)
        return task.rows(self._asked, _job(upload, *upload.question))

    def ask_record(self, asked: schemas.RecordQuestion) -> list[Row]:
        def answer() -> Row:
            return self._ocr.ask(asked.record.restored(), asked.question).to_dict()

        name = asked.record.image
        return [self._asking.row(Job(name, name), asked.question, answer)]


def _job(upload: Upload, *questions: str) -> Job:
    return Job(upload.name, upload.image, questions).loaded()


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
