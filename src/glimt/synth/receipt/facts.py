"""What can be read from one picture, with the glyph behind every character."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from glimt.synth.receipt.camera import PlacedSpan
from glimt.synth.receipt.page import Page


class Text(NamedTuple):
    """A string and, for each character, the glyph it is copied from or -1."""

    text: str
    glyphs: list[int]


def uncopied(text: str) -> Text:
    """Text that is not read from the picture."""
    return Text(text, [-1] * len(text))


def join(separator: str, pieces: list[Text]) -> Text:
    """Like `str.join`, of at least one piece."""
    glyphs = list(pieces[0].glyphs)
    for piece in pieces[1:]:
        glyphs += [-1] * len(separator) + piece.glyphs
    return Text(separator.join([piece.text for piece in pieces]), glyphs)


@dataclass(frozen=True, slots=True)
class Row:
    """One item."""

    #: Column name to text; empty unless the whole row is in view.
    cells: dict[str, Text]
    hidden: bool
    #: The same columns as plain strings, in view or not.
    truth: dict[str, str]


@dataclass(frozen=True, slots=True)
class Facts:
    """A field is wholly in view (`fields`), cut by the picture's edge (`cut`), or absent."""

    page: Page
    fields: dict[str, Text]
    cut: set[str]
    rows: list[Row]
    #: Each span whose own line is in view, with its key, even if its field or row is cut.
    spans: list[tuple[str, Text]]

    def record(self) -> dict[str, Any]:
        """The truth about everything wholly in view."""
        return {
            "locale": self.page.locale,
            "compact": self.page.compact,
            "kind": self.page.kind,
            **{key: field.text for key, field in self.fields.items()},
            "items": [
                {"row": number, **row.truth} for number, row in enumerate(self.rows, 1) if row.cells
            ],
            "rows": len(self.rows),
            "cut": sorted(self.cut),
        }


def gather(page: Page, placed: list[PlacedSpan]) -> Facts:
    """Sort the spans into fields and rows."""
    by_field: dict[str, list[PlacedSpan]] = {}
    by_row: dict[int, dict[str, PlacedSpan]] = {}
    for each in placed:
        index, dot, column = each.span.key.partition(".")
        if dot:
            by_row.setdefault(int(index), {})[column] = each
        else:
            by_field.setdefault(each.span.key, []).append(each)
    fields, cut = {}, set()
    for key, lines in by_field.items():
        if all(line.whole for line in lines):
            fields[key] = _read(lines[0])
            for line in lines[1:]:
                fields[key] = join(line.span.joint, [fields[key], _read(line)])
        elif not all(line.hidden for line in lines):
            cut.add(key)
    spans = [(each.span.key, _read(each)) for each in placed if each.whole]
    return Facts(page, fields, cut, [_row(columns) for columns in by_row.values()], spans)


def _row(columns: dict[str, PlacedSpan]) -> Row:
    single = "quantity" not in columns or float(columns["quantity"].span.value) == 1
    if single and "unit_price" not in columns:
        columns["unit_price"] = columns["total"]
    whole, hidden = (
        all(cell.whole for cell in columns.values()),
        all(cell.hidden for cell in columns.values()),
    )
    cells = {key: _read(cell) for key, cell in columns.items()} if whole else {}
    return Row(cells, hidden, {key: cell.span.value for key, cell in columns.items()})


def _read(placed: PlacedSpan) -> Text:
    span = placed.span
    letters = span.printed.replace(" ", "").replace(",", ".")  # a decimal comma is read as a point
    glyphs, position = [], -1
    for character in span.value.replace(",", "."):
        if character == " ":
            glyphs.append(-1)
        else:
            position = letters.index(character, position + 1)
            glyphs.append(placed.first_glyph + position)
    return Text(span.value, glyphs)
