"""Matrices, vectors, case distinctions and aligned lines."""

from collections.abc import Sequence
from dataclasses import dataclass

_CONTINUING = tuple("=<>+-")


@dataclass(frozen=True, slots=True)
class Grid:
    """A table whose cells are spelt."""

    rows: list[list[str]]
    aligned: bool = False
    vlines: Sequence[int] = ()
    hlines: Sequence[int] = ()

    def spell(self, left: str = "", right: str = "") -> str:
        """The table between these delimiters."""
        if left + right in ("{", "}"):
            return self._cases(reverse=bool(right))
        options = "" if left == "(" else f'delim: "{left}", ' if left else "delim: #none, "
        if self.aligned:
            return f"mat({options}{'; '.join(map(aligned_line, self.rows))})"
        options += self._rules()
        width = max(map(len, self.rows))
        if width == 1 and len(self.rows) > 1 and not self.hlines:
            return f"vec({options}{', '.join(row[0] for row in self.rows)})"
        return f"mat({options}{matrix_cells(self.rows)})"

    def _cases(self, reverse: bool) -> str:
        if self.aligned or any(len(row) > 2 for row in self.rows):
            lines = [_case_line(row) for row in self.rows]
        else:
            lines = [" & quad ".join(filter(None, row)) for row in self.rows]
        return f"cases({'reverse: #true, ' if reverse else ''}{', '.join(lines)})"

    def _rules(self) -> str:
        if len(self.vlines) == 1 and not self.hlines:
            return f"augment: #{self.vlines[0]}, "
        rules = [
            f"{name}: {places[0] if len(places) == 1 else tuple(places)}"
            for name, places in (("hline", self.hlines), ("vline", self.vlines))
            if places
        ]
        return f"augment: #({', '.join(rules)}), " if rules else ""


def matrix_cells(rows: list[list[str]]) -> str:
    """The arguments of `mat`, with short rows filled up."""
    width = max(map(len, rows))
    filled = ([cell or '""' for cell in row] + ['""'] * (width - len(row)) for row in rows)
    return "; ".join(", ".join(row) for row in filled)


def aligned_line(cells: list[str]) -> str:
    """One line of an alignment; each further pair of columns begins with a gap."""
    text, marks = cells[0], ""
    for column, cell in enumerate(cells[1:], 1):
        marks += "&"
        if not cell:
            continue
        if column > 1 and (column % 2 == 0 or len(marks) > 1):
            lead = " quad "
        else:
            lead = "" if cell[0] in "=<>" else " "
        text += f" {marks}{lead}{cell}"
        marks = ""
    return text.lstrip()


def _case_line(cells: list[str]) -> str:
    """Cells that continue an equation are run together; the others are separate columns."""
    text = ""
    for cell in filter(None, cells):
        if text:
            continues = cell.startswith(_CONTINUING) or text.endswith(_CONTINUING)
            text += " " if continues else " & quad "
        text += cell
    return text
