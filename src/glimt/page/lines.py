"""A column's pieces of ink as lines. Distances are in ems."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, bounds, rows_of, share

_LEADING = 0.85  # the least distance of two baselines
_ASCENDER, _X_HEIGHT = 0.69, 0.45
_LIMIT = 0.4  # the gap over a large operator
_ATTACHED = 0.22  # the gap to an accent, a limit or an index that no other ink bridges


@dataclass(frozen=True, eq=False)
class Line:
    pieces: list[Piece]  # from the left
    left: int
    top: int
    right: int
    bottom: int
    baseline: float
    size: float  # of its type, in pixels


def prose_share(pieces: Sequence[Piece]) -> float:
    """On a page, what looks like a receipt's print is prose too."""
    return share(pieces, Kind.PROSE) + share(pieces, Kind.RECEIPT)


def is_rule(piece: Piece, em: float) -> bool:
    width, height = piece.right - piece.left, piece.bottom - piece.top
    return width > 2.5 * em and height < 0.25 * em + width / 200


def gutters(pieces: Sequence[Piece], least: float) -> list[float]:
    """The middle of each gap that is at least so many pixels wide, from the left."""
    return [(start + end) / 2 for start, end in gaps(pieces) if end - start >= least]


def gaps(pieces: Sequence[Piece]) -> list[tuple[int, int]]:
    """Where no piece stands, from the left."""
    found, end = [], None
    for piece in sorted(pieces, key=lambda piece: piece.left):
        if end is not None and piece.left >= end:
            found.append((end, piece.left))
        end = max(end or 0, piece.right)
    return found


def find_lines(pieces: Sequence[Piece], em: float) -> list[Line]:
    """From the top. A displayed fraction may be several."""
    bands = [part for band in rows_of(pieces, -0.5) for part in _split(band, em)]
    for upper, lower in pairwise(bands):
        _hand_over(upper, lower, em)
        _hand_over(lower, upper, em)
    for at in reversed(range(len(bands) - 1)):  # a band may be nothing but accents
        _hand_down_accents(bands[at], bands[at + 1], em)
        if not bands[at]:
            del bands[at]
    at = 0
    while at < len(bands) > 1:
        others = [other for other in (at - 1, at + 1) if 0 <= other < len(bands)]
        gap, other = min((_apart(bands[at], bands[other]), other) for other in others)
        if gap < _ATTACHED * em and _is_fragment(bands[at], bands[other], em):
            bands[other] += bands[at]
            del bands[at]
        else:
            at += 1
    return [as_line(band, em) for band in bands]


def _hand_over(band: list[Piece], other: list[Piece], em: float) -> None:
    """A display's limit may reach up beside the short line of text above it, or down."""
    for x in gutters(band, 2 * em)[-1:]:
        end = [piece for piece in band if piece.x > x]
        if (
            _apart(end, other) < _LIMIT * em
            and _is_fragment(end, other, em)
            and share(end, Kind.NUMBER) < 0.3
        ):
            band[:] = [piece for piece in band if piece.x < x]
            other += end


def is_bullet(piece: Piece, em: float) -> bool:
    width, height = piece.right - piece.left, piece.bottom - piece.top
    return (
        0.2 * em < width < 0.5 * em
        and abs(width - height) < 0.12 * em
        and piece.area > 0.65 * width * height
    )


def as_line(pieces: Sequence[Piece], em: float) -> Line:
    words = [p for p in pieces if p.math < 0.5 and p.bottom - p.top > 0.3 * em]
    letters = words if len(words) > 2 else [p for p in pieces if p.bottom - p.top > 0.3 * em]
    baseline = _baselines(letters or pieces, em)[0][0]
    rises = [baseline - p.top for p in words if abs(p.bottom - baseline) < 0.12 * em]
    size = em
    if len(rises) > 2:
        low, high = np.percentile(rises, (25, 90))
        size = high / _ASCENDER if high > 1.2 * low or high > 0.6 * em else high / _X_HEIGHT
    return Line(
        sorted(pieces, key=lambda piece: piece.left), *bounds(pieces), baseline, float(size)
    )


def _baselines(letters: Sequence[Piece], em: float) -> list[tuple[float, float]]:
    """Each height at which letters stand, with their width; the widest first."""
    bottoms = np.array([piece.bottom for piece in letters])
    widths = np.array([piece.right - piece.left for piece in letters], float)
    found = []
    while len(bottoms):
        levels = np.unique(bottoms)
        near = np.abs(bottoms - levels[:, None]) <= max(1, 0.05 * em)
        own = near[(near @ widths).argmax()]
        found.append(
            (
                baseline := float(np.average(bottoms[own], weights=widths[own])),
                float(widths[own].sum()),
            )
        )
        is_far = np.abs(bottoms - baseline) > _LEADING * em
        bottoms, widths = bottoms[is_far], widths[is_far]
    return found


def _split(band: list[Piece], em: float) -> list[list[Piece]]:
    """Lines of text whose ascenders and descenders overlap."""
    _, top, _, bottom = bounds(band)
    heights = [piece.bottom - piece.top for piece in band if piece.kinds[Kind.PROSE] > 0.7]
    if len(heights) > 40:  # small print is set closer
        em = min(em, float(np.percentile(heights, 85)) / (0.9 * _ASCENDER))
    letters = [piece for piece in band if 0.3 * em < piece.bottom - piece.top < 1.1 * em]
    if bottom - top < 1.6 * em or not letters or share(band, Kind.DISPLAY) > 0.7:
        return [band]
    words = [piece for piece in letters if piece.kinds[Kind.PROSE] > 0.7]
    levels = [level for level, width in _baselines(words, em) if width > 0.8 * em]
    wide = [level for level, width in _baselines(letters, em) if width > 3.5 * em]
    levels += [
        level
        for level in wide
        if levels and all(abs(level - own) > _LEADING * em for own in levels)
    ]
    if len(levels) < 2:
        return [band]
    edges = [(upper + lower) / 2 - 0.27 * em for upper, lower in pairwise(sorted(levels))]
    parts: list[list[Piece]] = [[] for _ in levels]
    for piece in band:
        parts[int(np.searchsorted(edges, piece.y))].append(piece)
    return list(filter(None, parts))


def _hand_down_accents(upper: list[Piece], lower: list[Piece], em: float) -> None:
    """One over a capital reaches up between the descenders of the line above, or stands apart."""
    is_bare = all(p.bottom - p.top < 0.33 * em and p.size < 1.2 * em for p in upper)
    if is_bare or (len(upper) > 8 and share(upper, Kind.DISPLAY) < 0.5):
        baseline = 0 if is_bare else as_line(upper, em).baseline
        accents = [piece for piece in upper if _is_accent(piece, baseline, lower, em)]
        upper[:] = [piece for piece in upper if piece not in accents]
        lower += accents


def _is_accent(piece: Piece, baseline: float, below: Sequence[Piece], em: float) -> bool:
    """Whether it hangs under a line's baseline, and sits on a letter of the next."""
    return (
        piece.top >= baseline
        and piece.bottom - piece.top < min(0.33 * em, piece.right - piece.left + 0.06 * em)
        and any(
            p.left < piece.x < p.right and -0.05 * em <= p.top - piece.bottom < 0.2 * em
            for p in below
        )
    )


def _apart(one: Sequence[Piece], other: Sequence[Piece]) -> float:
    """Up and down, between the pieces that stand over each other."""
    left, top, right, bottom = bounds(one)
    facing = [
        p for p in other if p.left < right + (bottom - top) and p.right > left - (bottom - top)
    ]
    first, start, last, end = bounds(facing or other)
    return max(top - end, start - bottom, *(() if facing else (left - last, first - right)))


def _is_fragment(band: Sequence[Piece], other: Sequence[Piece], em: float) -> bool:
    _, top, _, bottom = bounds(band)
    tallest = max(piece.bottom - piece.top for piece in band)
    if tallest < 0.33 * em:
        return bottom - top < 0.6 * em
    _, start, _, end = bounds(other)
    widest = 2 if prose_share(other) > 0.9 else 6  # under plain prose, more is its last line
    is_small = tallest < 0.8 * em and sum(p.right - p.left for p in band) < widest * em
    return is_small and prose_share(band) < 0.3 and bottom - top < end - start
