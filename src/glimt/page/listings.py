"""Finds program code, which is set in a typewriter's font, and keeps its lines and spaces."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from glimt.layout.pieces import Piece
from glimt.page.layer import Letter
from glimt.page.lines import Line

_PITCHES = np.arange(0.42, 0.72, 0.002)  # ems from one of a typewriter's letters to the next
_FEWEST, _REGULAR = 16, 0.85  # letters that show a pitch, and how well they must keep to it


@dataclass(frozen=True, eq=False)
class Listing:
    lines: list[Line]

    @property
    def pieces(self) -> list[Piece]:
        return [piece for line in self.lines for piece in line.pieces]

    def text(self, letters: Sequence[Sequence[Letter]], em: float) -> str:
        """`letters` are those of each line."""
        pairs = [pair for own in letters for pair in pairwise(own)]
        steps = [b.x - a.x for a, b in pairs if " " not in (a.text, b.text)]
        pitch = max(fmean(steps or [0.55 * em]), 0.3 * em)
        left, rows = min(line.left for line in self.lines), []
        for at, (line, own) in enumerate(zip(self.lines, letters, strict=True)):
            rows += [""] * bool(at and line.baseline - self.lines[at - 1].baseline > 2 * em)
            row, last, is_spaced = " " * round((line.left - left) / pitch - 0.1), None, False
            for letter in own:
                if letter.text == " ":
                    is_spaced = True
                    continue
                if last and (is_spaced or letter.x - last.x > 2.5 * pitch):
                    row += " " * max(1, round((letter.x - last.x) / pitch) - 1)
                row, last, is_spaced = row + letter.text, letter, False
            rows.append(row)
        return "\n".join(rows)


def is_typed(pieces: Sequence[Piece], typed: Set[Piece]) -> bool:
    """Whether a PDF sets nearly all of them in a typewriter's font."""
    return sum(piece in typed for piece in pieces) > 0.85 * len(pieces)


def find_listings(
    lines: Sequence[Line], typed: Set[Piece], right: float, em: float
) -> Iterator[Listing | list[Line]]:
    """The listings, and the runs of other lines between them. `right` is the column's edge."""
    flags = [is_typed(line.pieces, typed) for line in lines] if typed else _by_pitch(lines, em)
    for at, (before, line) in enumerate(pairwise(lines), 1):  # code that ends a sentence
        stops = before.pieces[-1].size < 0.2 * em and before.right < right - em
        flags[at] &= flags[at - 1] or stops or line.baseline - before.baseline > 1.4 * em
    for is_code, run in groupby(zip(flags, lines, strict=True), lambda pair: pair[0]):
        own = [line for _, line in run]
        yield Listing(own) if is_code else own


def _by_pitch(lines: Sequence[Line], em: float) -> list[bool]:
    """In a picture: long lines whose letters keep a pitch, and the short ones that keep theirs."""
    letters = [[piece for piece in line.pieces if piece.size > 0.25 * em] for line in lines]
    fits = [_fits(own, em) for own in letters]
    flags = [
        len(own) >= _FEWEST and fit.max() > _REGULAR for own, fit in zip(letters, fits, strict=True)
    ]
    if not any(flags):
        return flags
    pitch = np.sum([fit for fit, flag in zip(fits, flags, strict=True) if flag], 0).argmax()
    for step in (1, -1):
        for at in range(len(lines))[::step][1:]:
            is_near = abs(lines[at].baseline - lines[at - step].baseline) < 2.8 * em
            flags[at] |= flags[at - step] and is_near and fits[at][pitch] > 0.75
    return flags


def _fits(letters: Sequence[Piece], em: float) -> np.ndarray:
    """How well they keep to each pitch, from 0 to 1. One that is wider than it does not."""
    middles, widths = np.array([(p.x, p.right - p.left) for p in letters]).reshape(-1, 2).T
    pitches = em * _PITCHES[:, None]
    turns = np.exp(2j * np.pi * middles / pitches) * (widths < 1.1 * pitches)
    fits: np.ndarray = np.abs(turns.sum(1)) / max(len(letters), 1)
    return fits
