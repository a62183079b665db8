"""Parts a page into its columns, in reading order."""

from collections.abc import Sequence, Set
from itertools import pairwise

import numpy as np

from glimt.layout.pieces import Piece, bounds, rows_of
from glimt.page.lines import Line, find_lines, gutters, prose_share
from glimt.page.listings import is_typed

#: In ems.
_GUTTER, _LOWEST, _NARROWEST = 0.7, 3.5, 9.0
_MARK = 0.42  # a footnote's may hang into the gutter
_CELLS = 1.5  # between a table's cells
_RIVER = 8.0  # the longest that the spaces of a paragraph line up


def find_columns(pieces: Sequence[Piece], typed: Set[Piece], em: float) -> list[list[Piece]]:
    """What spans the columns, such as a title, is one of its own between them."""
    if not pieces or not (found := _gutter(pieces, typed, em)):
        return [list(pieces)] if pieces else []
    x, stretches = found
    columns, rest = [], list(pieces)
    for top, bottom in stretches:
        above, beside = [p for p in rest if p.y < top], [p for p in rest if top <= p.y < bottom]
        rest = [piece for piece in rest if piece.y >= bottom]
        columns += [above] * bool(above)
        for side in (True, False):
            columns += find_columns([piece for piece in beside if (piece.x < x) is side], typed, em)
    return columns + [rest] * bool(rest)


def _gutter(
    pieces: Sequence[Piece], typed: Set[Piece], em: float
) -> tuple[float, list[tuple[int, int]]] | None:
    """The place with the longest stretches of blank paper that have a column on either side."""
    left, top, right, bottom = bounds(pieces)
    boxes = np.array([(p.left, p.top, p.right, p.bottom) for p in pieces])
    is_mark = np.array([p.size < _MARK * em for p in pieces])
    places = np.arange(left + _NARROWEST * em, right - _NARROWEST * em, em / 8)
    options = []
    for x in places.tolist():
        crossing = boxes[
            (boxes[:, 0] < x + _GUTTER * em / 2)
            & (boxes[:, 2] > x - _GUTTER * em / 2)
            & ~(is_mark & (boxes[:, 0] > x))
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
        options.append((sum((b - a) ** 2 for a, b in free), x, free))
    for _, x, free in sorted(options, reverse=True)[:12]:
        whole = (_whole_rows(pieces, x, stretch, em) for stretch in free)
        stretches = [
            each
            for each in whole
            if each
            and _has_columns(pieces, x, each, em)
            and not is_typed([p for p in pieces if each[0] <= p.y < each[1]], typed)
        ]
        if stretches:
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
        long = [line for line in find_lines(own, em) if len(line.pieces) > 8 and _is_long(line, em)]
        if sum(prose_share(line.pieces) > 0.4 for line in long) < 2:
            return False
        starts = sorted(line.left for line in long)  # spaces that happen to line up are ragged
        is_ragged = 2 * sum(b - a < 0.15 * em for a, b in pairwise(starts)) < len(starts) - 1
        if not side and is_ragged and stretch[1] - stretch[0] < _RIVER * em and starts[0] - x < em:
            return False
    return True


def _is_long(line: Line, em: float) -> bool:
    """Unlike a row of a table, it runs on for a column's width without a gap."""
    edges = [line.left, *gutters(line.pieces, _CELLS * em), line.right]
    return max(end - start for start, end in pairwise(edges)) > _NARROWEST * em
