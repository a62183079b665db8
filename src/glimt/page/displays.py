"""Which of a column's lines are displayed formulas, and which ink is their numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, bounds, rows_of, share
from glimt.page.lines import Line, gaps, is_bullet, prose_share

#: In ems.
_LIST, _INDENT, _ROW_GAP, _APART, _WIDEST_NUMBER = 4.0, 1.2, 0.28, 1.3, 4.5
_RAGGED = 4.0  # what a line that is not justified may leave before the next term
_MOST_PIECES = 110  # that are read at once, if rows can be read apart


@dataclass(frozen=True, eq=False)
class Display:
    pieces: list[Piece]
    number: list[Piece]


def find_displays(
    lines: Sequence[Line], left: float, right: float, em: float
) -> list[Line | Display]:
    """The lines, with displays in place of theirs. `left` and `right` are the column's edges."""
    found: list[Line | Display] = []
    body: list[Piece] = []
    numbers: list[list[Piece]] = []

    def close() -> None:
        found.extend(_rows(body, numbers, em))
        body.clear()
        numbers.clear()

    for at, line in enumerate(lines):
        own, number = _without_number(line, left, right, em)
        before = lines[at - 1] if at else None
        is_item = not number and line.left < left + _LIST * em and _is_marked(line, em)
        after = lines[at + 1] if at + 1 < len(lines) else None
        if before and line.top - before.bottom > _APART * em:
            close()
        is_rest = (
            not body and not number and before is not None and _runs_on(before, line, right, em)
        )
        if not (is_item or is_rest) and _is_shown(
            own, bool(number), line, (None if body else before, after), (left, right), em
        ):
            body += own
            numbers += [number] * bool(number)
        else:
            close()
            found.append(line)
    close()
    return found


def _without_number(
    line: Line, left: float, right: float, em: float
) -> tuple[list[Piece], list[Piece]]:
    wide = [(start, end) for start, end in gaps(line.pieces) if end - start > 0.45 * em]
    ends = [(line.pieces, line.right > right - em, 9 * em)] if not wide else []
    ends += [
        ([p for p in line.pieces if p.x > b], line.right > right - em, b - a) for a, b in wide[-1:]
    ]
    ends += [
        ([p for p in line.pieces if p.x < a], line.left < left + em, b - a) for a, b in wide[:1]
    ]
    for pieces, is_flush, gap in ends:
        start, top, end, bottom = bounds(pieces)
        chance = share(pieces, Kind.NUMBER) + 0.25 * (
            is_flush and gap > 1.5 * em and start > left + em
        )
        if (
            chance > 0.3
            and 0.7 * em < end - start < _WIDEST_NUMBER * em
            and bottom - top < 1.4 * em
        ):
            return [piece for piece in line.pieces if piece not in pieces], pieces
    return line.pieces, []


def _is_shown(
    pieces: Sequence[Piece],
    has_number: bool,
    line: Line,
    beside: tuple[Line | None, Line | None],
    edges: tuple[float, float],
    em: float,
) -> bool:
    """Math that fills a line may be a paragraph's own, if it starts level with it and close."""
    if not pieces:
        return share(line.pieces, Kind.NUMBER) > 0.3
    prose, shown, (start, _, end, _) = (
        prose_share(pieces),
        share(pieces, Kind.DISPLAY),
        bounds(pieces),
    )
    if prose + share(pieces, Kind.FIGURE) > (0.6 if has_number else 0.45):
        return False
    text = [each for each in beside if each and prose_share(each.pieces) > 0.3]
    level = [each for each in text if abs(each.left - start) < 0.4 * em]
    space = min((max(line.top - e.bottom, e.top - line.bottom) for e in text), default=9 * em)
    if has_number and (shown > 0.15 or prose < 0.15):
        return True
    if level or start < edges[0] + _INDENT * em:
        return shown > 0.4 and space > 0.7 * em and prose < 0.2
    is_centred = abs((start - edges[0]) - (edges[1] - end)) < 1.5 * em
    return shown > 0.4 or (prose < 0.2 and (is_centred or space > 0.6 * em))


def _is_marked(line: Line, em: float) -> bool:
    """Whether it starts with a list's bullet, or with a number and its point."""
    end = next((start for start, stop in gaps(line.pieces) if stop - start > 0.33 * em), line.left)
    mark = [piece for piece in line.pieces if piece.x < end]
    if len(mark) == 1:
        return is_bullet(mark[0], em)
    return (
        1 < len(mark) < 4
        and end - line.left < 1.4 * em
        and mark[-1].size < 0.2 * em
        and abs(mark[-1].bottom - line.baseline) < 0.1 * em
    )


def _runs_on(before: Line, line: Line, right: float, em: float) -> bool:
    """Whether it starts where the text goes on that has filled the line before."""
    is_level = -_INDENT * 1.5 * em < line.left - before.left < 0.3 * em
    hangs = _is_marked(before, em) and any(
        abs(line.left - x) < 0.4 * em for _, x in gaps(before.pieces)[:4]
    )
    ends_in_math = before.pieces[-1].math > 0.5
    is_close = line.top - before.bottom < (0.8 if ends_in_math else 0.55) * em
    is_full = before.right > right - (_RAGGED if ends_in_math else 1) * em
    return is_full and (is_level or hangs) and is_close


def _rows(pieces: Sequence[Piece], numbers: Sequence[list[Piece]], em: float) -> list[Display]:
    """One display, unless it has several numbers or is too large to be read well."""
    if not pieces:
        return [Display(number, []) for number in numbers]
    rows: list[list[Piece]] = []
    for row in rows_of(pieces, _ROW_GAP * em):
        if rows and _are_one_fraction(rows[-1], row, em):
            rows[-1] += row
        else:
            rows.append(row)
    owners = {min(range(len(rows)), key=lambda at: _distance(rows[at], n)): n for n in numbers}
    if len(owners) < len(numbers):
        return [Display(list(pieces), [piece for number in numbers for piece in number])]
    displays: list[Display] = []
    for at, row in enumerate(rows):
        last = displays[-1] if displays else None
        is_ended = last and last.number and max(owners) >= at
        if last and not is_ended and len(last.pieces) + len(row) <= _MOST_PIECES:
            displays[-1] = Display(last.pieces + row, last.number or owners.get(at, []))
        else:
            displays.append(Display(row, owners.get(at, [])))
    return displays


def _are_one_fraction(upper: Sequence[Piece], lower: Sequence[Piece], em: float) -> bool:
    """Whether either has a bar or a brace for the other, or is too small to be a row."""
    for own, other in ((upper, lower), (lower, upper)):
        left, top, right, bottom = bounds(other)
        bars = (p for p in own if p.bottom - p.top < 0.5 * em and p.right - p.left > 0.4 * em)
        if any(
            p.left - em / 4 < left
            and right < p.right + em / 4
            and max(top - p.bottom, p.top - bottom) < 0.7 * em
            for p in bars
        ):
            return True
        if (
            max(piece.bottom - piece.top for piece in other) < 0.62 * em
            and _distance(own, other, True) < 0.55 * em
        ):
            return True
    return False


def _distance(row: Sequence[Piece], other: Sequence[Piece], of_edges: bool = False) -> float:
    (_, top, _, bottom), (_, start, _, end) = bounds(row), bounds(other)
    return max(top - end, start - bottom) if of_edges else abs(top + bottom - start - end) / 2
