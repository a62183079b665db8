"""Read pictures on your own CPU: formulas into Typst, receipts into records and answers."""

import importlib
from typing import TYPE_CHECKING, Any

from glimt.errors import DecodingError, GlimtError, InputError, ModelError

if TYPE_CHECKING:
    from glimt.formula.reader import FormulaReader
    from glimt.formula.result import Formula
    from glimt.page.blocks import Block
    from glimt.page.reader import PageReader
    from glimt.page.result import Page
    from glimt.receipt.reader import ReceiptReader
    from glimt.receipt.record import Answer, Evidence, Item, Receipt, Tax

__all__ = [
    "Answer",
    "Block",
    "DecodingError",
    "Evidence",
    "Formula",
    "FormulaReader",
    "GlimtError",
    "InputError",
    "Item",
    "ModelError",
    "Page",
    "PageReader",
    "Receipt",
    "ReceiptReader",
    "Tax",
]

# Imported on first use, so that a program pays only for the reader that it needs.
_HOMES = {
    "Formula": "formula.result",
    "FormulaReader": "formula.reader",
    "Block": "page.blocks",
    "Page": "page.result",
    "PageReader": "page.reader",
    "ReceiptReader": "receipt.reader",
    **dict.fromkeys(("Answer", "Evidence", "Item", "Receipt", "Tax"), "receipt.record"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glimt' has no attribute {name!r}")
    return getattr(importlib.import_module(f"glimt.{_HOMES[name]}"), name)
