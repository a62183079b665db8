"""Where a page may be cut between receipts that lie side by side, or one above another."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from glimt.ocr.detection import main_direction
from glimt.ocr.lines import Line

#: The least gap, in line heights, across the page and down it.
_ACROSS, _DOWN = 0.8, 2.0
_TILTS = np.radians(sorted(range(-20, 21, 2), key=abs))  # of a gap, against the text
_FEWEST_LINES, _MOST_CUTS = 4, 4


def cuts(lines: Sequence[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """The lines before and after each straight gap: gaps across first, and the widest first.

    Whether both sides are receipts is for the caller to find out.
    """
    if len(lines) < 2 * _FEWEST_LINES:
        return
    strips = [line.strip for line in lines]
    corners = np.array([[s.point(x, y) for x in (0, 1) for y in (0, 1)] for s in strips])
    height, along = np.median([each.height for each in strips]), _reading_direction(lines)
    for direction, least in ((along, _ACROSS), (along + math.pi / 2, _DOWN)):
        gaps: dict[frozenset[int], float] = {}
        for angle in direction + _TILTS:
            reach = corners @ (math.cos(angle), math.sin(angle))
            order = np.argsort(reach.min(1))
            widths = reach.min(1)[order][1:] - np.maximum.accumulate(reach.max(1)[order])[:-1]
            for at in np.flatnonzero(widths > least * height):
                before = frozenset(order[: at + 1].tolist())
                gaps[before] = max(gaps.get(before, 0), widths[at])
        sides = (
            tuple(
                [line for at, line in enumerate(lines) if (at in before) is side]
                for side in (True, False)
            )
            for before in sorted(gaps, key=gaps.__getitem__, reverse=True)
        )
        yield from [(one, other) for one, other in sides if _may_sell(one) and _may_sell(other)][
            :_MOST_CUTS
        ]


def _reading_direction(lines: Sequence[Line]) -> float:
    """The text's own, which may be upside down."""
    direction = main_direction([line.strip for line in lines])
    agreeing = sum(math.cos(line.strip.angle - direction) for line in lines)
    return direction if agreeing >= 0 else direction + math.pi


def _may_sell(lines: Sequence[Line]) -> bool:
    """A column of labels, or one of amounts, is no receipt."""
    worded = sum(bool(re.search(r"[^\W\d]{2}", line.text)) for line in lines)
    priced = any(re.search(r"\d[.,]?\d\d\D{0,4}$", line.text) for line in lines)
    return worded >= _FEWEST_LINES - 1 and priced
