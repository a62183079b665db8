"""What a page is made of, whichever markup it is written in."""

from dataclasses import dataclass, field
from typing import Literal

from glimt.pdf import Box

BlockKind = Literal[
    "heading",
    "paragraph",
    "item",
    "formula",
    "code",
    "figure",
    "table",
    "caption",
    "footnote",
    "margin",
]


@dataclass(frozen=True)
class Text:
    text: str
    is_bold: bool = False
    is_italic: bool = False
    is_code: bool = False


@dataclass(frozen=True)
class Math:
    typst: str  # it compiles
    is_doubtful: bool = False


@dataclass(frozen=True)
class Picture:
    """A figure, or what could not be read. Its size is in ems of the page's type."""

    png: bytes = field(repr=False)
    width: float
    height: float


@dataclass(frozen=True)
class Note:
    """A footnote, at the place of its mark."""

    content: tuple["Inline", ...]


Inline = Text | Math | Picture | Note
Content = tuple[Inline, ...]


@dataclass(frozen=True)
class Block:
    """`box` is left, top, right and bottom, in pixels or a PDF's points.

    A `margin` is a running head or a page number. The page's markup leaves it out, and has each
    `footnote` where its mark is.
    """

    kind: BlockKind
    box: Box
    content: Content
    confidence: float = 1.0
    level: int = 1  # of a heading, or of an item in its list
    number: str | None = None  # as printed: a formula's, an item's or a footnote's
    cells: tuple[tuple[Content, ...], ...] = ()  # of a table, by rows
    continues: bool = False  # whether it starts without an indent or a space
    is_cut: bool = False  # whether its last line is about full, so that it may go on elsewhere
    indent: int = 0  # of a formula or a paragraph within a list item: that item's level

    @property
    def typst(self) -> str:
        from glimt.page.markup import write_block

        return write_block(self, "typst")
