"""Lines become rows: those that lie side by side on the paper, however it is tilted or bent."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from glimt.ocr.lines import Line
from glimt.receipt.parsing.spelling import correct, without_specks
from glimt.receipt.record import Evidence

T = TypeVar("T")

GAP = "  "  # stands between the lines of one row
HEAD = 16  # the rows at the top in which a store names itself
SAME_ROW = 0.55  # of the line height, between two centres

_AMOUNT = re.compile(r"\d[.,]\d\d")


@dataclass(frozen=True)
class Cell:
    """A line, with its place on the flattened page."""

    line: Line
    left: float
    right: float
    y: float


class Row:
    """One row of print. `text` has a character for each glyph, so that a match has a place."""

    def __init__(self, cells: Sequence[Cell], page: int) -> None:
        self.cells = sorted(cells, key=lambda cell: cell.left)
        self.page = page
        self.texts = [correct(cell.line.glyphs) for cell in self.cells]
        self.text = GAP.join(self.texts)
        self.height = max(self.cells, key=lambda cell: cell.right - cell.left).line.strip.height
        self.y = sum(cell.y for cell in cells) / len(cells)
        self._owners: list[tuple[Cell, int] | None] = []
        for cell in self.cells:
            self._owners += [(cell, index) for index in range(len(cell.line.glyphs))]
            self._owners += [None] * len(GAP)

    def owner(self, index: int) -> tuple[Cell, int]:
        """The cell of the character at `index`, or of the next after a gap; and its index there."""
        return self._owners[index] or next(owner for owner in self._owners[index:] if owner)

    def x(self, index: int) -> float:
        """How far across the page the character at `index` is, or the next one after a gap."""
        cell, glyph = self.owner(index)
        return cell.left + (cell.right - cell.left) * cell.line.glyphs[glyph].place

    def span(self, start: int = 0, end: int | None = None) -> Span:
        """A stretch of the row's text."""
        return Span(self, start, len(self.text) if end is None else end)

    def glyphs(self, start: int, end: int) -> list[tuple[Line, int]]:
        """The glyphs of a stretch, each as its line and its index there."""
        return [(owner[0].line, owner[1]) for owner in self._owners[start:end] if owner]


@dataclass(frozen=True)
class Span:
    """A stretch of one row."""

    row: Row
    start: int
    end: int

    @property
    def text(self) -> str:
        """The characters, with single spaces."""
        return " ".join(self.row.text[self.start : self.end].split())

    @property
    def probabilities(self) -> list[float]:
        """How sure the recogniser was of each letter and digit."""
        glyphs = (line.glyphs[index] for line, index in self.row.glyphs(self.start, self.end))
        return [glyph.probability for glyph in glyphs if glyph.character.isalnum()]

    @property
    def clarity(self) -> float:
        """The chance, by the recogniser's own account, that every letter and digit is right."""
        return math.prod(self.probabilities)

    def measures(self) -> tuple[float, float, float, float]:
        """Of a stretch of one line: its left, right, height and least glyph probability."""
        (cell, first), (_, last) = self.row.owner(self.start), self.row.owner(self.end - 1)
        glyphs, length = cell.line.glyphs[first : last + 1], cell.right - cell.left
        half = length / len(cell.line.glyphs) / 2
        left, right = (cell.left + length * glyph.place for glyph in (glyphs[0], glyphs[-1]))
        sureness = min(glyph.probability for glyph in glyphs)
        return left - half, right + half, cell.line.strip.height, sureness

    def overlaps(self, other: Span) -> bool:
        return self.row is other.row and self.start < other.end and other.start < self.end

    def trimmed(self, characters: str) -> Span:
        """The span without these characters at its ends."""
        text = self.row.text[self.start : self.end]
        start = self.end - len(text.lstrip(characters))
        return Span(self.row, start, start + len(text.strip(characters)))


@dataclass(frozen=True)
class Found(Generic[T]):
    """A value, where it is printed, and how sure it is."""

    value: T
    spans: tuple[Span, ...]
    confidence: float
    cues: Mapping[str, float] = field(default_factory=dict, compare=False)  # for `calibration`

    def evidence(self) -> Evidence:
        """The rectangle around the spans on the first one's page, turned as their text is."""
        page = self.spans[0].row.page
        spans = [span for span in self.spans if span.row.page == page]
        glyphs = [glyph for span in spans for glyph in span.row.glyphs(span.start, span.end)]
        points = []
        for line, index in glyphs:
            reach = 0.35 * line.strip.height / line.strip.length
            place = line.glyphs[index].place
            ends = (max(0, place - reach), min(1, place + reach))
            points += [line.strip.point(along, down) for along in ends for down in (0, 1)]
        axes = _axes(max((line for line, _ in glyphs), key=lambda x: x.strip.length).strip.angle)
        turned = np.array(points) @ axes.T
        (left, top), (right, bottom) = turned.min(0), turned.max(0)
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ axes
        return Evidence(
            tuple((max(0, round(x)), max(0, round(y))) for x, y in corners),
            " ".join(span.text for span in self.spans),
            round(self.confidence, 3),
            page,
        )


def arrange(lines: Sequence[Line], page: int = 1) -> list[Row]:
    """The rows of a page, from the top."""
    if not lines:
        return []
    cells = sorted(_flatten(without_specks(lines)), key=lambda cell: cell.y)
    pairs = []
    for first, upper in enumerate(cells):
        for second in range(first + 1, len(cells)):
            lower = cells[second]
            if lower.y - upper.y > upper.line.strip.height:
                break
            apart = max(upper.left - lower.right, lower.left - upper.right)
            pairs.append((lower.y - upper.y + 0.01 * apart, first, second))
    groups = [[index] for index in range(len(cells))]
    for _, first, second in sorted(pairs):
        one, other = groups[first], groups[second]
        if one is not other and _fit([cells[i] for i in one], [cells[i] for i in other]):
            one += other
            for index in other:
                groups[index] = one
    distinct = (group for index, group in enumerate(groups) if group[0] == index)
    rows = [sorted((cells[i] for i in group), key=lambda cell: cell.left) for group in distinct]
    rows.sort(key=lambda row: row[0].y)
    middle = (min(cell.left for cell in cells) + max(cell.right for cell in cells)) / 2
    _slide_amounts(rows, middle, 1)
    _slide_amounts(rows[::-1], middle, -1)
    return [Row(row, page) for row in rows if row]


def _slide_amounts(rows: list[list[Cell]], middle: float, down: int) -> None:
    """Where curled paper has put each amount beside its neighbour's label, move them all along.

    The sign is an amount with no label at one end of a run, and a label with none at the other.
    """

    def amount_of(row: list[Cell]) -> Cell | None:
        last = row[-1] if row else None
        return last if last and last.left > middle and _AMOUNT.search(last.line.text) else None

    for start, row in enumerate(rows):
        moving = amount_of(row) if len(row) == 1 else None
        for end in range(start + 1, len(rows) if moving else 0):
            label, height = rows[end][:1], moving.line.strip.height if moving else 0
            if not (moving and label and label[0].left < middle):
                break
            if down * (label[0].y - moving.y) > 0.85 * height:
                break
            moving = amount_of(rows[end])
            if moving is None and rows[end][-1].right < row[0].left:
                for index in range(end, start, -1):
                    rows[index].append(rows[index - 1].pop())
                break


def _axes(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


def _flatten(lines: Sequence[Line]) -> list[Cell]:
    """Each line's height where its row would cross the middle of the page."""
    angles, lengths, heights = np.array(
        [(line.strip.angle, line.strip.length, line.strip.height) for line in lines]
    ).T
    trust = (lengths / heights).clip(1, 12) ** 3
    direction = np.angle((trust * np.exp(1j * angles)).sum())
    slopes = np.tan(angles - direction).clip(-0.4, 0.4)
    xs, ys = (np.array([(line.strip.x, line.strip.y) for line in lines]) @ _axes(direction).T).T
    left, right = (xs - lengths / 2).min(), (xs + lengths / 2).max()
    middle, height = (left + right) / 2, np.median(heights)
    cells = []
    for line, x, y, length in zip(lines, xs, ys, lengths, strict=True):
        distance = ((ys - y) / (3 * height)) ** 2 + (
            (xs - (x + middle) / 2) / (right - left) * 3
        ) ** 2
        weights = trust / (1 + distance) ** 2
        slope = (weights * slopes).sum() / weights.sum()
        cells.append(Cell(line, x - length / 2, x + length / 2, y - slope * (x - middle)))
    return cells


def _fit(one: Sequence[Cell], other: Sequence[Cell]) -> bool:
    """Whether two parts of a row are level, and neither lies over the other."""
    for a in one:
        for b in other:
            low, high = sorted((a.line.strip.height, b.line.strip.height))
            overlap = min(a.right, b.right) - max(a.left, b.left)
            if overlap > min(1.2 * low, 0.6 * min(a.right - a.left, b.right - b.left)):
                return False
            if abs(a.y - b.y) > 0.9 * high:
                return False
    height = min(max(cell.line.strip.height for cell in part) for part in (one, other))
    levels = [sum(cell.y for cell in part) / len(part) for part in (one, other)]
    return abs(levels[0] - levels[1]) < SAME_ROW * height
