"""A formula as a tree. It is a row of nodes, and a node is one character or one of these classes.

An absent part is an empty row. Trees share nodes, so none is changed once it is made.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

PLAIN, TALL = 0, 5
"""Sizes of a delimiter. Between them, 1 to 4 are LaTeX's big, Big, bigg and Bigg."""
NATURAL, INLINE, DISPLAY = 0, 1, 2
"""Sizes of a fraction."""
WIDE_GAP = 0.75
"""In em. A reader can't judge narrower gaps, so labels leave them out."""


class UnusableFormula(ValueError):
    """A formula that can't be made into a tree or a label; the message says why."""


@dataclass(slots=True)
class Word:
    """A styled letter or run of letters."""

    text: str
    style: str = "rm"


@dataclass(slots=True)
class Operator:
    """An operator's name, such as sin."""

    name: str


@dataclass(slots=True)
class Gap:
    """Horizontal space."""

    em: float


@dataclass(slots=True)
class Scripts:
    """A subscript and a superscript, on one node or on nothing."""

    base: Node | None
    sub: Row = field(default_factory=list)
    sup: Row = field(default_factory=list)


@dataclass(slots=True)
class Fraction:
    """One row over another, with a bar."""

    top: Row
    bottom: Row
    size: int = NATURAL


@dataclass(slots=True)
class Binomial:
    """One row over another, in brackets."""

    top: Row
    bottom: Row


@dataclass(slots=True)
class Root:
    """A radical sign."""

    body: Row
    index: Row = field(default_factory=list)


@dataclass(slots=True)
class Accent:
    """A mark over, under or through a row."""

    name: str
    body: Row


@dataclass(slots=True)
class Fenced:
    """A row between two delimiters, either of which may be the empty string."""

    left: str
    body: Row
    right: str
    size: int = PLAIN


@dataclass(slots=True)
class Delimiter:
    """One sized delimiter without a partner."""

    char: str
    size: int


@dataclass(slots=True)
class Brace:
    """An underbrace or overbrace, with its annotation."""

    name: str
    body: Row
    note: Row = field(default_factory=list)


@dataclass(slots=True)
class Stack:
    """The lines of a stacked limit."""

    rows: list[Row]


@dataclass(slots=True)
class Overset:
    """A row with notes set directly under and over it."""

    body: Row
    under: Row
    over: Row


@dataclass(slots=True)
class Arrow:
    """An arrow that stretches to its notes."""

    char: str
    under: Row
    over: Row


@dataclass(slots=True)
class Table:
    """A grid of cells. Rules stand after the numbered columns and rows."""

    rows: list[list[Row]]
    align: str = "c"
    vlines: list[int] = field(default_factory=list)
    hlines: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Aligned:
    """Lines of an equation, each split at its alignment marks."""

    rows: list[list[Row]]


Node: TypeAlias = (
    str
    | Word
    | Operator
    | Gap
    | Scripts
    | Fraction
    | Binomial
    | Root
    | Accent
    | Fenced
    | Delimiter
    | Brace
    | Stack
    | Overset
    | Arrow
    | Table
    | Aligned
)
Row: TypeAlias = list[Node]


def width(row: Row) -> int:
    """Roughly how many glyphs wide a row is."""
    total = 0
    for node in row:
        match node:
            case Word(text) | Operator(text):
                total += len(text)
            case Fenced():
                total += 3
            case Scripts():
                total += 2
            case _:
                total += 1
    return total


def stretches(arrow: Arrow) -> bool:
    """Whether the notes are long enough for the arrow to be visibly stretched."""
    return max(width(arrow.under), width(arrow.over)) > 2


def split_primes(sup: Row) -> tuple[str, Row]:
    """A superscript's leading primes as Typst writes them, and the rest of it."""
    count = 0
    while count < len(sup) and sup[count] == "′":
        count += 1
    return "'" * count, sup[count:]


def trim(row: Row) -> Row:
    """A row without the gaps at its ends."""
    start, end = 0, len(row)
    while start < end and isinstance(row[start], Gap):
        start += 1
    while start < end and isinstance(row[end - 1], Gap):
        end -= 1
    return row[start:end]
