"""Which values a person should check."""

from collections.abc import Mapping
from typing import Any

from glimt.receipt.fields import FIELDS
from glimt.receipt.parsing.layout import Found
from glimt.receipt.sums import SUMMED


def to_review(kept: Mapping[str, Found[Any]], untaxed: float, adds_up: bool) -> tuple[str, ...]:
    """`untaxed` is the chance that no tax is printed; `adds_up`, whether the charges do."""
    names = {
        name
        for name, field in FIELDS.items()
        if (kept[name].confidence < field.sure if name in kept else field.needed)
    }
    if "tax" not in kept and untaxed < FIELDS["tax"].sure:
        names.add("tax")
    if not adds_up:
        names.update(SUMMED)
    return tuple(name for name in FIELDS if name in names)
