"""What a column holds, from the top: lines, displays, listings, tables and figures."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, groupby, takewhile

import numpy as np

from glimt.layout.pieces import Piece, bounds
from glimt.page.displays import Display, find_displays
from glimt.page.lines import Line, find_lines, gutters, prose_share
from glimt.page.listings import Listing, find_listings
from glimt.page.paragraphs import FIGURE_CAPTION
from glimt.page.reading import TextLine
from glimt.page.tables import Table

Item = Line | Display | Listing | Table | list[Piece]  # the last is a figure


@dataclass(frozen=True)
class Column:
    items: list[Item]
    left: float
    right: float


def pieces_of(item: Item) -> list[Piece]:
    return item if isinstance(item, list) else item.pieces


def as_column(
    pieces: Sequence[Piece], floats: dict[Piece, Item], typed: Set[Piece], em: float
) -> Column:
    """`floats` are the figures and tables that some of the pieces stand for."""
    lines = find_lines([piece for piece in pieces if piece not in floats], em)
    left, _, right, _ = bounds(pieces)
    if len(prose := [line for line in lines if prose_share(line.pieces) > 0.4]) > 4:
        left = int(np.percentile([line.left for line in prose], 15, method="lower"))
        end = np.percentile([line.right for line in prose], 85, method="higher")
        right = int(max(end, right - em))
    items: list[tuple[float, Item]] = [(p.y, floats[p]) for p in pieces if p in floats]
    items += [
        (sum(bounds(i.pieces)[1::2]) / 2, i) for i in find_items(lines, left, right, typed, em)
    ]
    return Column([item for _, item in sorted(items, key=lambda pair: pair[0])], left, right)


def find_items(
    lines: Sequence[Line], left: float, right: float, typed: Set[Piece], em: float
) -> Iterator[Line | Display | Listing | Table]:
    for run in find_listings(lines, typed, right, em):
        if isinstance(run, Listing):
            yield run
        else:
            yield from _with_tables(find_displays(run, left, right, em), em)


def _with_tables(items: Sequence[Line | Display], em: float) -> Iterator[Line | Display | Table]:
    """Three or more lines in three or more columns are a table without rules."""
    for is_parted, group in groupby(
        items, lambda i: isinstance(i, Line) and len(gutters(i.pieces, 1.1 * em)) > 1
    ):
        run = list(group)
        pieces = [piece for item in run for piece in item.pieces]
        if is_parted and len(run) > 2 and len(gutters(pieces, 0.8 * em)) > 1:
            yield Table(pieces, None)
        else:
            yield from run


def with_whole_figures(column: Column, lines: dict[Line, TextLine], em: float) -> Column:
    """What stands between a figure and its caption, or touches it above, is part of it."""

    def is_text(item: Item) -> bool:
        if not isinstance(item, Line):
            return isinstance(item, Display) and bool(item.number)
        is_long = item.right - item.left > 0.7 * (column.right - column.left)
        return (is_long and not gutters(item.pieces, 1.5 * em)) or is_caption(item)

    def is_caption(item: Item) -> bool:
        return isinstance(item, Line) and bool(FIGURE_CAPTION.match(lines[item].text))

    def is_title(item: Item, top: int) -> bool:
        left, _, _, bottom = bounds(pieces_of(item))
        is_inset = isinstance(item, Line) and left > column.left + 2 * em
        return top - bottom < (2 if is_inset else 0.5) * em

    items: list[Item] = []
    for item in column.items:
        run = list(takewhile(lambda i: not is_text(i), reversed(items))) if is_caption(item) else []
        if figures := [at for at, each in enumerate(run) if isinstance(each, list)]:
            own = list(map(pieces_of, run))
            taken, whole = figures[-1] + 1, list(chain(*own[: figures[-1] + 1]))
            while taken < len(own) and is_title(run[taken], bounds(whole)[1]):
                taken, whole = taken + 1, whole + own[taken]
            items[-taken:] = [whole]
        items.append(item)
    return replace(column, items=items)
