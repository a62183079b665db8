"""The JSON that the API takes and gives, as its OpenAPI description tells it."""

import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from glimt.receipt import record

Amount = Annotated[str, Field(pattern=r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$", examples=["12.50"])]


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


class Receipt(Row):
    """What was not found is null."""

    store: str | None = None
    address: str | None = None
    phone: str | None = Field(None, pattern="^[0-9]+$")
    date: datetime.date | None = None
    time: str | None = None
    currency: str | None = None
    subtotal: Amount | None = None
    discount: Amount | None = None
    tax: Amount | None = None
    tip: Amount | None = None
    total: Amount | None = None
    payment: str | None = None
    paid: Amount | None = None
    change: Amount | None = None
    items: list[Item] = Field([], max_length=2000)
    text: str = ""
    evidence: dict[str, Evidence] = Field({}, description="By field, or items.0, items.1, ...")
    part: int | None = Field(None, ge=1, description="Its place among the file's receipts.")
    pages: list[int] | None = None

    def restored(self) -> record.Receipt:
        values = {name: getattr(self, name) for name in record.FIELDS}
        for name in ("subtotal", "discount", "tax", "tip", "total", "paid", "change"):
            values[name] = _decimal(values[name])
        return record.Receipt(
            **values,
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


class Source(BaseModel):
    typst: str = Field(description="Typst math, without `$`.")


class Typeset(BaseModel):
    svg: str
    latex: str | None = Field(description="Null where the formula has no such form.")
    mathml: str | None


def _decimal(text: str | None) -> Decimal | None:
    return None if text is None else Decimal(text)
