"""The one list of a receipt's single values, for the record, the tables, the API and training."""

from dataclasses import dataclass
from typing import Literal

CATEGORIES = (
    *("groceries", "dining", "fuel", "transport", "parking"),
    *("lodging", "shopping", "health", "services", "other"),
)


@dataclass(frozen=True)
class Field:
    kind: Literal["text", "digits", "date", "time", "amount", "choice"]
    description: str
    #: Below this confidence a value is left out.
    least: float = 0.5
    #: `review` lists a key field if it is doubtful or missing.
    is_key: bool = False


#: In the order in which they are shown. A field's words have the tagger's role of the same name.
FIELDS = {
    "store": Field("text", "The seller's name, as printed.", 0.25, is_key=True),
    "address": Field("text", "The seller's address, with its lines joined.", 0.4),
    "phone": Field("digits", "The seller's phone number."),
    "date": Field("date", "The day of the sale.", 0.3, is_key=True),
    "time": Field("time", "HH:MM or HH:MM:SS, on the 24-hour clock."),
    "currency": Field("choice", "An ISO 4217 code.", 0.5, is_key=True),
    "subtotal": Field("amount", "The sum so named, or the one without tax above the total."),
    "discount": Field("amount", "What was taken off."),
    "tax": Field("amount", "The sum of the tax lines.", 0.3, is_key=True),
    "tip": Field("amount", "A tip or gratuity."),
    "total": Field("amount", "What was due, after discounts and rounding.", 0.3, is_key=True),
    "payment": Field("choice", "cash, visa, mastercard, amex, card or mobile."),
    "paid": Field("amount", "What was handed over."),
    "change": Field("amount", "What was handed back."),
    "country": Field("choice", "The seller's, as an ISO 3166 code."),
    "service": Field("amount", "Charges for service or delivery."),
    "rounding": Field("amount", "What rounding added; negative if it took something off."),
    "number": Field("text", "The receipt's, bill's or invoice's own number.", 0.35),
    "tax_id": Field("text", "The seller's tax or business number.", 0.35),
    "card": Field("digits", "The last four digits of the card."),
    "category": Field("choice", f"One of {', '.join(CATEGORIES)}.", 0.3),
}
AMOUNTS = tuple(name for name, field in FIELDS.items() if field.kind == "amount")
