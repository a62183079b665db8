"""A layout's ink as connected pieces, each with the probability of each kind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.layout.network import Gray, Kind
from glimt.layout.reader import WIDEST_SYMBOL, Layout, wide_ink
from glimt.shapes import Shapes

_SOLID = 64  # the faintest ink that makes a piece
#: Ink that is so many ems wide both ways is a shadow or a tint, unless it is this dark.
_WIDEST_STROKE, _DARKEST_SHADOW = 0.36, 150
_SIDES = attrgetter("left", "top", "right", "bottom")


@dataclass(frozen=True, eq=False)
class Piece:
    label: int
    left: int
    top: int
    right: int
    bottom: int
    area: int
    peak: int  # its darkest ink
    kinds: Sequence[float]

    @property
    def math(self) -> float:
        """The probability that it is math. Odd print in a formula can pass for handwriting."""
        return self.kinds[Kind.INLINE] + self.kinds[Kind.DISPLAY] + self.kinds[Kind.HANDWRITING]

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def size(self) -> int:
        return max(self.right - self.left, self.bottom - self.top)


def find_pieces(layout: Layout) -> tuple[Gray, NDArray[np.int32], list[Piece]]:
    """The ink without shadows, each pixel's piece by its label or 0, and the pieces."""
    shadows = wide_ink(layout.ink, _WIDEST_STROKE * layout.em)
    if (is_dark := shadows > _DARKEST_SHADOW).any():
        shadows[is_dark] = wide_ink(layout.ink, WIDEST_SYMBOL * layout.em)[is_dark]
    ink = np.asarray(
        cv2.divide(layout.ink - shadows, np.maximum(~shadows, 128), scale=255), np.uint8
    )
    shapes = Shapes(is_solid := ink >= _SOLID)
    rows, columns = np.divmod(places := np.flatnonzero(is_solid), ink.shape[1])
    owners, count = shapes.labels.take(places), len(shapes.area)
    sums = [np.bincount(owners, each, count) for each in layout.kinds(rows, columns).T]
    means = (np.stack(sums, axis=1) / np.maximum(shapes.area, 1)[:, None]).tolist()
    right, bottom = shapes.left + shapes.width, shapes.top + shapes.height
    table = np.stack([shapes.left, shapes.top, right, bottom, shapes.area, shapes.peaks(ink)], 1)
    pieces = [Piece(at, *row, means[at]) for at, row in enumerate(table.tolist())]  # type: ignore[call-arg]
    return ink, np.asarray(shapes.labels, np.int32), pieces[1:]


def area(pieces: Iterable[Piece]) -> int:
    return sum(piece.area for piece in pieces)


def share(pieces: Sequence[Piece], kind: Kind) -> float:
    """How much of these pieces' ink is of a kind."""
    return sum(piece.area * piece.kinds[kind] for piece in pieces) / max(area(pieces), 1)


def bounds(pieces: Sequence[Piece]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom."""
    lefts, tops, rights, bottoms = zip(*map(_SIDES, pieces), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def rows_of(pieces: Iterable[Piece], gap: float) -> list[list[Piece]]:
    """From the top down, parted wherever blank paper is higher than `gap`."""
    rows: list[list[Piece]] = []
    bottom = -np.inf
    for piece in sorted(pieces, key=lambda piece: (piece.top, piece.left)):
        if piece.top - bottom > gap:
            rows.append([])
        rows[-1].append(piece)
        bottom = max(bottom, piece.bottom)
    return rows
