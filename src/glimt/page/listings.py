"""Finds program code, which is set in a typewriter's font, and keeps its lines and spaces."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise
from statistics import fmean

import numpy as np

from glimt.layout.pieces import Piece, bounds
from glimt.page.layer import Letter
from glimt.page.lines import Line, gaps
from glimt.page.words import Word

_PITCHES = np.arange(0.42, 0.72, 0.002)  # ems from one of a typewriter's letters to the next
_FEWEST, _REGULAR = 16, 0.85  # letters that show a pitch, and how well they must keep to it
_FEWEST_IN_LINE, _REGULAR_IN_LINE = 6, 0.87
_NAME = re.compile(r"\w[_.(\[]\w|\w\(\)")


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


def with_code(words: Sequence[Word], line: Line) -> list[Word]:
    """In a picture: what reads as math or as names, but is upright and keeps a pitch, is code."""
    found: list[Word] = []
    flags = [word.is_math or bool(_NAME.search(word.text)) for word in words]
    for at, (before, word) in enumerate(pairwise(words), 1):  # a wide point parts a dotted name
        if re.fullmatch(r"[a-z]\w*\. [a-z]+\W*", f"{before.text} {word.text}"):
            flags[at - 1] = flags[at] = True
    for is_likely, group in groupby(zip(flags, words, strict=True), lambda pair: pair[0]):
        run = [word for _, word in group]
        code = _as_code(run, line) if is_likely and not any(w.is_exact for w in run) else None
        found += [code] if code else run
    return found


def _as_code(words: Sequence[Word], line: Line) -> Word | None:
    pieces = [piece for word in words for piece in word.pieces]
    spans = _columns(pieces)
    columns = [(a + b) / 2 for a, b in spans]
    letters = [letter for word in words for letter in word.letters]
    slant = fmean([word.slant for word in words], [len(word.pieces) for word in words])
    if len(columns) < _FEWEST_IN_LINE or len(columns) != len(letters) or slant > 0:
        return None
    fits = _fits(spans, line.size)
    if fits.max() < _REGULAR_IN_LINE or sum(each.text.isalpha() for each in letters) < 2:
        return None
    pitch, spaced = line.size * _PITCHES[fits.argmax()], letters[:1]
    for step, letter in zip(np.diff(columns), letters[1:], strict=True):
        spaced += [*[Letter(" ", letter.x)] * bool(step > 1.5 * pitch), letter]
    return replace(words[0], pieces=pieces, letters=spaced, is_math=False, is_code=True)


def _columns(pieces: Sequence[Piece]) -> list[tuple[int, int]]:
    """Where each character starts and ends, as one may be several pieces."""
    left, _, right, _ = bounds(pieces)
    edges = [left, *chain(*gaps(pieces)), right]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _by_pitch(lines: Sequence[Line], em: float) -> list[bool]:
    """In a picture: long lines whose letters keep a pitch, and the short ones that keep theirs."""
    letters = [[(p.left, p.right) for p in line.pieces if p.size > 0.25 * em] for line in lines]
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


def _fits(letters: Sequence[tuple[int, int]], em: float) -> np.ndarray:
    """How well these spans keep to each pitch, from 0 to 1. One that is wider than it does not."""
    middles, widths = np.array([((a + b) / 2, b - a) for a, b in letters]).reshape(-1, 2).T
    pitches = em * _PITCHES[:, None]
    turns = np.exp(2j * np.pi * middles / pitches) * (widths < 1.1 * pitches)
    fits: np.ndarray = np.abs(turns.sum(1)) / max(len(letters), 1)
    return fits
