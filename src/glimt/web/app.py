"""The HTTP API, and the page that uses it."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any, TypeVar

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from glimt.batch.jobs import Row
from glimt.batch.local import share_heap
from glimt.errors import GlimtError, InputError
from glimt.page.markup.typst import Typst
from glimt.web import PAGE, records, schemas
from glimt.web.middleware import AccessMiddleware, Limits, refusal
from glimt.web.preview import Previewer
from glimt.web.readers import Readers, as_png
from glimt.web.uploads import (
    FormulaUpload,
    MarkupUpload,
    PageUpload,
    PartUpload,
    QuestionUpload,
    Upload,
)

Given = TypeVar("Given")
Made = TypeVar("Made")

_REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"model": schemas.Refusal, "description": "The body is too large."},
    422: {"model": schemas.Refusal, "description": "The picture or a field can't be used."},
    503: {"model": schemas.Refusal, "description": "The queue is full: see Retry-After."},
    "4XX": {"model": schemas.Refusal, "description": "The caller or the request is refused."},
}


class Workers:
    """Threads that take requests in their order of arrival."""

    def __init__(self, count: int) -> None:
        share_heap()
        self._pool = ThreadPoolExecutor(count)
        self._free = asyncio.Semaphore(count)

    async def run(self, request: Request, work: Callable[[Given], Made], given: Given) -> Made:
        async with self._free:
            if await request.is_disconnected():  # nobody waits for this any more
                raise ClientDisconnect
            return await asyncio.wrap_future(self._pool.submit(work, given))


def create_app(readers: Readers, workers: int, token: str | None, limits: Limits) -> FastAPI:
    previewer = Previewer()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await previewer.close()

    app = FastAPI(
        title="glimt",
        summary="Formulas and pages into Typst, and receipts into records and answers.",
        version=version("glimt"),
        docs_url=None,  # both viewers load their scripts from another host
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(AccessMiddleware, token=token, workers=workers, limits=limits)
    for kind in (HTTPException, RequestValidationError, GlimtError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    security = [Depends(HTTPBearer(auto_error=False))] if token else []  # for OpenAPI only
    app.include_router(
        _api(readers, Workers(workers), previewer), dependencies=security, responses=_REFUSALS
    )

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once the models are loaded, however busy they are."""
        return {"status": "ok"}

    @app.get("/settings.json", include_in_schema=False)
    async def settings() -> dict[str, Any]:
        return {"backend": "server", "vqa": readers.has_vqa, "preamble": Typst.opening}

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says text/plain
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


def _api(readers: Readers, workers: Workers, previewer: Previewer) -> APIRouter:
    api = APIRouter(prefix="/v1")

    def post(path: str, gives: Any, form: type[Upload] | None = None) -> Callable[[Any], object]:
        """`gives` only describes the answer, which is the command's row, untouched."""
        return api.post(
            path,
            response_model=None,
            response_class=Response if isinstance(gives, str) else JSONResponse,
            responses={
                200: {"content": {gives: {}}} if isinstance(gives, str) else {"model": gives}
            },
            openapi_extra=form.openapi() if form else None,
        )

    @post("/formula", schemas.Formula, FormulaUpload)
    async def read_formula(request: Request) -> Row:
        """What `glimt formula --json` prints."""
        upload = await FormulaUpload.read(request)
        return _unless_failed(await workers.run(request, readers.formula, upload))[0]

    @post("/page", schemas.Page, MarkupUpload)
    async def read_page(request: Request) -> Row:
        """What `glimt page --json` prints for a picture, or for the `page` named."""
        upload = await MarkupUpload.read(request)
        return _unless_failed(await workers.run(request, readers.page, upload))[0]

    @post("/page/figures", list[schemas.Figure], PageUpload)
    async def read_figures(request: Request) -> list[Row]:
        """The pictures that a page's markup has empty frames for, in its order."""
        return await workers.run(request, readers.figures, await PageUpload.read(request))

    @post("/receipt", schemas.Receipt, PartUpload)
    async def read_receipt(request: Request) -> Row:
        """What `glimt receipt --json` prints for a file of one receipt, or for the `part` named."""
        upload = await PartUpload.read(request)
        return _unless_failed(await workers.run(request, readers.receipt, upload))[0]

    @post("/receipts", list[schemas.Receipt], Upload)
    async def read_receipts(request: Request) -> list[Row]:
        """What `glimt receipt --json` prints: a row for each receipt in the file."""
        upload = await Upload.read(request)
        return _unless_failed(await workers.run(request, readers.receipts, upload))

    @post("/ask", list[schemas.Answer], QuestionUpload)
    async def ask(request: Request) -> list[Row]:
        """What `glimt ask --json` prints: a row for each question, in order."""
        upload = await QuestionUpload.read(request)
        return _unless_failed(await workers.run(request, readers.ask, upload))

    @post("/record/ask", schemas.Answer)
    async def ask_record(request: Request, asked: schemas.RecordQuestion) -> Row:
        """Answer from a record, corrected or not, without reading its picture again."""
        return _unless_failed(await workers.run(request, readers.ask_record, asked))[0]

    @post("/record/correct", schemas.Corrected)
    def correct_record(asked: schemas.Corrections) -> Row:
        """Put what a person typed into a record, check its sums, and say what is left to review."""
        return records.corrected(asked)

    @post("/record/csv", "text/csv")
    def write_csv(table: schemas.Table) -> Response:
        """Records as the table of `glimt receipt --csv`, or of `--items`."""
        return Response(records.as_csv(table), media_type="text/csv")

    @post("/report", schemas.Summary)
    def add_up(books: schemas.Books) -> Row:
        """The sums of `glimt report`, with the duplicates and what else it lists."""
        return records.summary(books)

    @post("/report/file", "application/octet-stream")
    def write_books(books: schemas.BooksFile) -> Response:
        """What `glimt report --output` writes."""
        content, kind = records.as_file(books)
        return Response(content, media_type=kind)

    @post("/typeset", schemas.Typeset)
    async def typeset(source: schemas.Source) -> dict[str, Any]:
        """Typst math as SVG, LaTeX and MathML, or markup as SVG. Code is refused."""
        return await previewer.typeset(source.typst, source.markup)

    @post("/picture", "image/png", PageUpload)
    async def show_page(request: Request) -> Response:
        """One page, in the pixels that boxes refer to. The header Page-Count tells of the rest."""
        png, count = await workers.run(request, as_png, await PageUpload.read(request))
        return Response(png, headers={"Page-Count": str(count)}, media_type="image/png")

    return api


def _unless_failed(rows: list[Row]) -> list[Row]:
    """A request fails if all of its rows do."""
    if all(row["error"] for row in rows):
        raise InputError(rows[0]["error"])
    return rows


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail.rstrip(".") + ".", error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return refusal(400, "The body is not valid JSON.")
        place = ".".join(str(part) for part in first["loc"] if part != "body") or "body"
        return refusal(422, f"The request's `{place}` can't be used: {first['msg']}.")
    if isinstance(error, ClientDisconnect):
        return refusal(400, "The client has gone.")
    return refusal(422 if isinstance(error, InputError) else 500, str(error))
