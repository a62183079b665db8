"""Parts a page into its columns, in reading order, and finds its running head and foot."""

from collections.abc import Sequence

import numpy as np

from glimt.layout.pieces import Piece, bounds, rows_of
from glimt.page.lines import find_lines, prose_share

#: In ems.
_GUTTER, _LOWEST, _NARROWEST = 0.7, 3.5, 9.0
_SHORTEST_PAGE = 40
_MARGIN = 0.17  # of a page's height, within which its head or foot lies


def find_margins(
    pieces: Sequence[Piece], em: float, height: int
) -> tuple[list[Piece], list[Piece]]:
    """The rows that stand apart at the top and at the bottom of a whole page, if any do."""
    rows = [row for row in rows_of(pieces, 0.3 * em) if max(piece.size for piece in row) > 0.4 * em]
    if height < _SHORTEST_PAGE * em or len(rows) < 2:
        return [], []
    head, foot = bounds(rows[0]), bounds(rows[-1])
    has_head = head[3] < _MARGIN * height and bounds(rows[1])[1] - head[3] > 0.8 * em
    has_foot = foot[1] > (1 - _MARGIN) * height and foot[1] - bounds(rows[-2])[3] > 0.6 * em
    return rows[0] * (has_head and head[3] - head[1] < 1.3 * em), rows[-1] * (
        has_foot and foot[3] - foot[1] < 1.3 * em
    )


def find_columns(pieces: Sequence[Piece], em: float) -> list[list[Piece]]:
    """What spans the columns, such as a title, is one of its own between them."""
    if not pieces or not (found := _gutter(pieces, em)):
        return [list(pieces)] if pieces else []
    x, stretches = found
    columns, rest = [], list(pieces)
    for top, bottom in stretches:
        above, beside = [p for p in rest if p.y < top], [p for p in rest if top <= p.y < bottom]
        rest = [piece for piece in rest if piece.y >= bottom]
        columns += [above] * bool(above)
        for side in (True, False):
            columns += find_columns([piece for piece in beside if (piece.x < x) is side], em)
    return columns + [rest] * bool(rest)


def _gutter(pieces: Sequence[Piece], em: float) -> tuple[float, list[tuple[int, int]]] | None:
    """The place with the longest stretches of blank paper that have a column on either side."""
    left, top, right, bottom = bounds(pieces)
    boxes = np.array([(p.left, p.top, p.right, p.bottom) for p in pieces])
    places = np.arange(left + _NARROWEST * em, right - _NARROWEST * em, em / 8)
    options = []
    for x in places.tolist():
        crossing = boxes[
            (boxes[:, 0] < x + _GUTTER * em / 2) & (boxes[:, 2] > x - _GUTTER * em / 2)
        ]
        crossing = crossing[np.argsort(crossing[:, 1])]
        starts, ends = (
            np.append(top, np.maximum.accumulate(crossing[:, 3])),
            np.append(crossing[:, 1], bottom),
        )
        free = [
            (a, b)
            for a, b in zip(starts.tolist(), ends.tolist(), strict=True)
            if b - a > _LOWEST * em
        ]
        near = boxes[(boxes[:, 0] > x) & (boxes[:, 0] < x + (_GUTTER + 0.3) * em)]
        free = [
            (a, b) for a, b in free if np.count_nonzero((near[:, 1] >= a) & (near[:, 3] <= b)) >= 3
        ]
        options.append((sum(b - a for a, b in free), x, free))
    for _, x, free in sorted(options, reverse=True)[:12]:
        whole = (_whole_rows(pieces, x, stretch, em) for stretch in free)
        if stretches := [each for each in whole if each and _has_columns(pieces, x, each, em)]:
            return x, stretches
    return None


def _whole_rows(
    pieces: Sequence[Piece], x: float, stretch: tuple[int, int], em: float
) -> tuple[int, int] | None:
    """Without the ends of the lines above and below, which do cross the gutter."""
    rows = [bounds(row) for row in rows_of(pieces, -1)]
    inside = [row for row in rows if stretch[0] <= row[1] and row[3] <= stretch[1]]
    above = [row[3] for row in rows if row[1] < stretch[0]]
    if len(inside) > 1 and above and inside[0][2] < x and inside[0][1] - above[-1] < 0.6 * em:
        inside.pop(0)  # a paragraph's short last line
    return (inside[0][1], inside[-1][3] + 1) if inside else None


def _has_columns(pieces: Sequence[Piece], x: float, stretch: tuple[int, int], em: float) -> bool:
    """Unlike a formula and its condition, both sides have several long lines of prose."""
    for side in (True, False):
        own = [p for p in pieces if stretch[0] <= p.y < stretch[1] and (p.x < x) is side]
        long = [
            line
            for line in find_lines(own, em)
            if len(line.pieces) > 8 and line.right - line.left > _NARROWEST * em
        ]
        if sum(prose_share(line.pieces) > 0.4 for line in long) < 2:
            return False
    return True
