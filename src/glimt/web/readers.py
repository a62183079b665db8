"""The loaded models, and what each request asks of them. Every method blocks, and keeps nothing."""

import io
from dataclasses import replace
from functools import cached_property
from threading import Lock

from glimt import images
from glimt.batch.formulas import FormulaTask
from glimt.batch.jobs import Job, Row
from glimt.batch.pages import PageTask
from glimt.batch.questions import AskTask
from glimt.batch.reading import Reading
from glimt.batch.receipts import ReceiptTask
from glimt.errors import InputError
from glimt.page.markup.typst import embedded
from glimt.page.reader import PageReader
from glimt.web import schemas
from glimt.web.models import Models
from glimt.web.uploads import (
    FormulaUpload,
    MarkupUpload,
    PageUpload,
    PartUpload,
    QuestionUpload,
    Upload,
)


class Readers:
    """Each call runs on one thread, since requests share the cores as a batch's pictures do."""

    def __init__(self, models: Models, reading: Reading | None = None) -> None:
        reading = reading or Reading()
        self._formula = FormulaTask(models.formula, models.formula_precision)
        self._formula_reader = self._formula.load(1)
        self._pages, self._loading = PageTask(models.formula, models.formula_precision), Lock()
        self._receipts = ReceiptTask(reading)
        self._ocr = self._receipts.load(1)
        self.has_vqa = models.vqa is not None
        if self.has_vqa:
            self._asking = AskTask(models.vqa, models.precision, remember=0)
            self._asked = self._asking.load(1)
        else:
            self._asking = AskTask(reading=reading)
            self._asked = self._ocr

    def formula(self, upload: FormulaUpload) -> list[Row]:
        task = replace(self._formula, page=upload.page, box=upload.box)
        return task.rows(self._formula_reader, _job(upload))

    def page(self, upload: MarkupUpload) -> list[Row]:
        return self._read_page(replace(self._pages, to=upload.to), upload)

    def figures(self, upload: PageUpload) -> list[Row]:
        [row] = self._read_page(replace(self._pages, whole=True), upload)
        if row["error"]:
            raise InputError(row["error"])
        return [{"frame": frame, "image": code} for frame, code in embedded(row["result"].blocks)]

    def _read_page(self, task: PageTask, upload: PageUpload) -> list[Row]:
        with self._loading:
            reader = self._page_reader
        return task.rows(reader, replace(_job(upload), part=upload.page))

    @cached_property
    def _page_reader(self) -> PageReader:
        return self._pages.load(1)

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


def as_png(upload: PageUpload) -> tuple[bytes, int]:
    """One page in the pixels that the readers see, and how many pages the file has."""
    picture = images.open_image(upload.image, upload.page or 1)
    png = io.BytesIO()
    picture.save(png, "PNG", compress_level=1, icc_profile=None)
    return png.getvalue(), images.count_pages(upload.image)
