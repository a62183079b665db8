"""Reads a part of the screen as a formula or as text, whichever it is."""

import re
from dataclasses import dataclass

from glimt.errors import InputError
from glimt.formula.reader import FormulaReader
from glimt.images import Source
from glimt.page.blocks import Math, Picture, Text
from glimt.page.markup import write
from glimt.page.reader import PageReader
from glimt.page.reading import DOUBTFUL


@dataclass(frozen=True)
class Snippet:
    markup: str  # a formula alone has no delimiters, except in Markdown
    is_formula: bool
    is_doubtful: bool


class SnippetReader:
    def __init__(self, pages: PageReader, formulas: FormulaReader) -> None:
        self._pages, self._formulas = pages, formulas

    def read(self, image: Source, notation: str) -> Snippet:
        page = self._pages.read(image)
        parts = [part for block in page.blocks for part in block.content]
        has_words = any(isinstance(p, Text) and re.search(r"[^\W\d]{2}", p.text) for p in parts)
        formulas = sum(isinstance(part, Math | Picture) for part in parts)
        is_doubtful = any(block.confidence < DOUBTFUL for block in page.blocks)
        is_doubtful |= any(isinstance(part, Picture) for part in parts)  # it is not copied
        text = Snippet(write(page.blocks, notation), False, is_doubtful or bool(page.warnings))
        if has_words or formulas > 1 or any(block.cells for block in page.blocks):
            return text
        try:
            formula = self._formulas.read(image)
        except InputError:
            if any(isinstance(part, Text | Math) for part in parts):
                return text
            if parts:
                raise InputError(
                    "The picture holds no text or formula that glimt can read."
                ) from None
            raise
        if notation == "typst":
            return Snippet(formula.typst, True, bool(formula.warnings))
        if not formula.compiles:
            raise InputError(formula.warnings[0])
        latex = formula.to_latex()
        return Snippet(
            f"$${latex}$$" if notation == "markdown" else latex, True, bool(formula.warnings)
        )
