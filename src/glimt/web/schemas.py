"""The JSON that the API takes and gives, as its OpenAPI description tells it."""

import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from glimt.page.blocks import BlockKind
from glimt.receipt import fields, record

Amount = Annotated[str, Field(pattern=r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$", examples=["12.50"])]
_Typed = Annotated[str, Field(max_length=2000)]


class Refusal(BaseModel):
    error: str = Field(description="One sentence that names the cause.")


class Row(BaseModel):
    image: str = Field("", description="The uploaded file's name.")
    warnings: list[str] = []
    error: str | None = None
    fingerprint: str | None = Field(None, description="The file's content, and the options.")


class Formula(Row):
    typst: str
    number: str | None = Field(description="The equation number, without its brackets.")
    box: tuple[float, float, float, float] = Field(
        description="The part that was read: left, top, right and bottom, in pixels or points."
    )
    complete: bool
    compiles: bool
    confidence: float = Field(ge=0, le=1)
    doubts: list[tuple[int, int, float]] = Field(
        description="Start and end, in code points of `typst`, and the model's probability."
    )
    alternatives: list[str] = Field(description="Other readings of a doubtful formula.")


class Block(BaseModel):
    kind: BlockKind
    box: tuple[float, float, float, float]
    typst: str
    confidence: float = Field(ge=0, le=1)


class Page(Row):
    page: int
    typst: str = Field(description="Markup, with no preamble.")
    size: tuple[float, float] = Field(description="Width and height, in pixels or points.")
    blocks: list[Block]
    markdown: str = ""
    latex: str = ""


class Figure(BaseModel):
    frame: str = Field(description="The empty frame, as the page's markup has it.")
    image: str = Field(description="Typst code to put in its place, which holds the picture.")


class Evidence(BaseModel):
    box: tuple[int, int, int, int] = Field(description="Left, top, right and bottom, in pixels.")
    corners: list[tuple[int, int]] = Field(min_length=4)
    page: int
    text: str
    confidence: float


class Item(BaseModel):
    name: str
    quantity: Amount | None = None
    unit_price: Amount | None = None
    total: Amount

    def restored(self) -> record.Item:
        numbers = _decimal(self.quantity), _decimal(self.unit_price), Decimal(self.total)
        return record.Item(self.name, *numbers)


class Tax(BaseModel):
    rate: Amount | None = Field(None, description="In percent; null where none is printed.")
    amount: Amount


_KINDS: dict[str, Any] = {
    "amount": Amount,
    "date": datetime.date,
    "digits": Annotated[str, Field(pattern="^[0-9]+$")],
}
if TYPE_CHECKING:
    _Values = Row
else:
    _Values = create_model(
        "Values",
        __base__=Row,
        **{
            name: (_KINDS.get(field.kind, str) | None, Field(None, description=field.description))
            for name, field in fields.FIELDS.items()
        },
    )


class Receipt(_Values):
    """What was not found is null."""

    taxes: list[Tax] = Field([], max_length=100)
    items: list[Item] = Field([], max_length=2000)
    text: str = ""
    evidence: dict[str, Evidence] = Field({}, description="By field, or items.0, items.1, ...")
    part: int | None = Field(None, ge=1, description="Its place among the file's receipts.")
    pages: list[int] | None = None
    review: list[str] = Field([], description="The fields that a person should check.")
    corrected: list[str] = Field([], description="The fields that a person changed.")
    confirmed: list[str] = Field([], description="Those that a person found right.")
    typed: dict[str, _Typed] = Field({}, description="What a person typed, by field.")

    def restored(self) -> record.Receipt:
        values = {name: getattr(self, name) for name in fields.FIELDS}
        values |= {name: _decimal(values[name]) for name in fields.AMOUNTS}
        return record.Receipt(
            **values,
            taxes=tuple(record.Tax(_decimal(tax.rate), Decimal(tax.amount)) for tax in self.taxes),
            review=tuple(self.review),
            items=tuple(item.restored() for item in self.items),
            text=self.text,
            evidence={
                key: record.Evidence(tuple(found.corners), found.text, found.confidence, found.page)
                for key, found in self.evidence.items()
            },
            warnings=tuple(self.warnings),
            part=self.part or 1,
            pages=tuple(self.pages or [1]),
        )


class Answer(Row):
    """`evidence` comes from the ocr reader, and the keys after it from TinyReceiptVQA."""

    question: str
    answer: str | None
    reader: Literal["ocr", "vqa"] | None
    family: str | None
    field: str | None
    op: str | None
    value: str | None
    confidence: float | None
    evidence: list[Evidence] = []
    generated: str = ""
    generated_answer: str = ""
    well_formed: bool = False
    token_ids: list[int] = []
    tokens: list[str] = []
    router_logits: list[float] = []


class RecordQuestion(BaseModel):
    record: Receipt
    question: str


class Table(BaseModel):
    records: list[Receipt]
    rows: Literal["receipts", "items"] = "receipts"


class TypedItem(BaseModel):
    read: int | None = Field(None, description="Its place among the record's items; null if new.")
    texts: dict[str, _Typed] = {}


class Corrections(BaseModel):
    record: Receipt
    texts: dict[str, _Typed] = Field({}, description="What a person typed, by field.")
    items: list[TypedItem] | None = Field(None, max_length=2000, description="Null if untouched.")
    confirmed: list[str] = Field([], description="The fields that the person found right.")


class Corrected(BaseModel):
    record: Receipt
    faults: dict[str, str] = Field(
        description="Why a text can't be used, by field or items.0.total."
    )
    suggestions: dict[str, str] = Field(description="Another value that a field may have.")
    adds_up: bool | None = Field(description="Null where there is no sum to check.")


class Books(BaseModel):
    records: list[Receipt]
    by: list[Literal["month", "store", "category"]] = ["month"]


class BooksFile(Books):
    format: Literal["xlsx", "beancount", "csv"]


class Duplicate(BaseModel):
    record: int
    of: int
    reason: str


class Notice(BaseModel):
    record: int
    text: str
    counted: bool


class Summary(BaseModel):
    """Records are named by their places in the request."""

    sums: list[dict[str, str | int | None]] = Field(
        description="The rows of `glimt report --json`."
    )
    duplicates: list[Duplicate]
    notices: list[Notice]


class Source(BaseModel):
    typst: str = Field(description="Typst math, without `$`.")
    markup: bool = Field(False, description="Whether it is a page's markup instead.")


class Typeset(BaseModel):
    svg: str
    latex: str | None = Field(description="Null where the formula has no such form.")
    mathml: str | None


def _decimal(text: str | None) -> Decimal | None:
    return None if text is None else Decimal(text)
