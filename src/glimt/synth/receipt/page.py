"""A receipt as lines on a character grid, before any font or pixel is chosen."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from glimt.synth.receipt.addresses import Address

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


class Span(NamedTuple):
    """Printed text that can be asked about. Several spans with one key are the lines of one field.

    `value` is `printed` less some characters, except that a decimal comma becomes a point.
    """

    key: str
    printed: str
    value: str
    #: What joins the value to the field's line before: nothing where a word was broken.
    joint: str = " "


Part = str | Span


class Cell(NamedTuple):
    """Text aligned between two columns; it is squeezed if it does not fit."""

    parts: list[Part]
    start: float
    end: float
    align: float = LEFT


@dataclass(slots=True)
class Line:
    """One printed line. `pitch`, `tall` and `wide` are multiples of an ordinary line's."""

    cells: list[Cell] = field(default_factory=list)
    kind: Literal["text", "dashes", "gap", "rule", "logo", "barcode"] = "text"
    pitch: float = 1.0
    tall: float = 1.0
    wide: float = 1.0
    bold: bool = False
    display: bool = False
    inverted: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    """A whole receipt: a short wide one if `compact`, else a tall till receipt."""

    locale: str
    compact: bool
    kind: str
    columns: int
    lines: list[Line]
    address: Address

    @property
    def length(self) -> float:
        """Its height, in ordinary lines."""
        return sum(line.pitch for line in self.lines)


def width(text: str) -> int:
    """Columns that `text` takes: two for a Hangul syllable, else one."""
    return len(text) if text.isascii() else (len(text) + len(text.encode())) // 2


def printed(parts: list[Part]) -> str:
    """The text of a cell."""
    return "".join([part if isinstance(part, str) else part.printed for part in parts])


def clip(text: str, columns: int) -> str:
    """As much of `text` as fits."""
    while width(text) > columns:
        text = text[:-1]
    return text.rstrip()


def wrap(pieces: list[str], columns: int) -> list[str]:
    """Fill lines with whole pieces, splitting one at spaces only if it is too long by itself."""
    lines: list[str] = []
    for piece in pieces:
        for word in piece.split() if width(piece) > columns else [piece]:
            if lines and width(lines[-1]) + 1 + width(word) <= columns:
                lines[-1] += " " + word
            else:
                lines.append(word)
    return lines


def chop(key: str, text: str, columns: int) -> list[Span]:
    """Break a field wherever a line is full, even inside a word or a number, as Korean tills do."""
    spans, joint = [], " "
    while text:
        line = clip(text, columns)
        spans.append(Span(key, line, line, joint))
        text = text[len(line) :]
        joint = " " if text.startswith(" ") else ""
        text = text.lstrip()
    return spans
