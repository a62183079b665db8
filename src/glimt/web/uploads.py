"""Multipart forms, held in memory only. FastAPI's own would spool a large picture to disk."""

import sys
from typing import Annotated, Any, Literal, Self

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

MAX_QUESTIONS = 100


class _MemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    image: Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})] = Field(
        description="A picture or a PDF."
    )
    name: SkipJsonSchema[str] = ""  # of the file

    @classmethod
    async def read(cls, request: Request) -> Self:
        """The request's form. The middleware has bounded its size."""
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(415, "Send a multipart form, with the picture as the file `image`.")
        parser = _MemoryParser(
            request.headers, request.stream(), max_files=1, max_fields=2 * MAX_QUESTIONS
        )
        try:
            form = await parser.parse()
        except MultiPartException as error:
            raise HTTPException(400, f"The form can't be read: {error.message}") from None
        try:
            file = form.get("image")
            if not isinstance(file, UploadFile):
                raise HTTPException(422, "The form has no file named `image`.")
            fields = {key: form.getlist(key) if key == "question" else form[key] for key in form}
            return cls.model_validate(fields | {"image": file.file.read(), "name": file.filename})
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        finally:
            await form.close()

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        content = {"multipart/form-data": {"schema": cls.model_json_schema()}}
        return {"requestBody": {"required": True, "content": content}}


class PageUpload(Upload):
    page: int | None = Field(None, ge=1, description="Of a PDF or a TIFF, from 1.")


class MarkupUpload(PageUpload):
    to: Literal["typst", "markdown", "latex"] = Field("typst", description="A key to add.")


_Box = Annotated[
    tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat],
    BeforeValidator(lambda text: text.split(",")),
    WithJsonSchema({"type": "string", "examples": ["72,140,520,190"]}),
]


class FormulaUpload(PageUpload):
    box: _Box | None = Field(
        None, description="Left, top, right and bottom: in points on a PDF, else in pixels."
    )


class PartUpload(Upload):
    part: int | None = Field(None, ge=1, description="Which receipt, of a file that holds several.")


class QuestionUpload(PartUpload):
    question: list[str] = Field(max_length=MAX_QUESTIONS, description="In English or Korean.")
