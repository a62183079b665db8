"""Draws a page as ink, and records where each character went."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from glimt.synth.fonts import Ink
from glimt.synth.receipt.page import Cell, Line, Page, Span, printed
from glimt.synth.receipt.typeface import CAP, CELL, FontSet, Typeface
from glimt.synth.receipt.words import is_korean
from glimt.synth.rng import Rng

#: Spare rows above and below the sheet, for lines that straddle its ends.
_PAD = 80
_EMBOLDEN = np.ones((3, 1), np.uint8)


@dataclass(frozen=True, slots=True)
class PrintSize:
    """The sizes of a print, in pixels."""

    text_width: float
    margin: float
    pitch: float
    glyph_height: float


class PrintedGlyph(NamedTuple):
    """One printed character other than a space. Lengths are in pixels."""

    #: The centre of its ink.
    x: float
    y: float
    code: int
    #: The middle of its line lies this far below `y`.
    drop: float
    #: Of its line.
    height: float
    #: The width of an average Latin character in its print.
    unit: float
    width: float
    #: Whether a space, or the start of a cell, comes before it.
    spaced: bool
    #: Whether it is one of the dashes or stars that make up a rule.
    ruling: bool


class PrintedLine(NamedTuple):
    """A line's range of characters, and its spans, each with its first character."""

    start: int
    end: int
    half_height: float
    spans: list[tuple[Span, int]]


class Printer:
    """Prints the `height` rows of a page that begin at row `first`.

    The sheet is column-major, so that a line's glyphs are joined by joining their bytes.
    """

    def __init__(
        self, rng: Rng, fonts: FontSet, page: Page, size: PrintSize, first: int, height: int
    ) -> None:
        self._rng, self._fonts, self._size, self._height = rng, fonts, size, height
        self._korean = is_korean(page.locale)
        self.column = size.text_width / page.columns
        self._face = fonts.choose(
            rng, self._korean, monospace=0.4 if page.locale in ("en", "ko") else 0.75
        )
        self._display: Typeface | None = None
        self._spacing = rng.pick((0, 0, 0, 0, 1, 2, 3, 5)) if self.column > 12 else 0
        self._heavy = not self._korean and rng.chance(0.08)
        self._sheet = np.zeros(
            (int(size.text_width + 2 * size.margin), height + 2 * _PAD), np.uint8
        )
        self.glyphs: list[PrintedGlyph] = []
        self.lines: list[PrintedLine] = []

        y = -float(first)
        for line in page.lines:
            self._print_line(line, y)
            y += line.pitch * size.pitch
        if rng.chance(0.2 if page.locale == "kr" else 0.08):
            self._drop_columns()

    def ink(self) -> Ink:
        """The sheet, upright."""
        return np.asarray(cv2.transpose(self._sheet[:, _PAD:-_PAD]), np.uint8)

    def _print_line(self, line: Line, y: float) -> None:
        pitch, height = (line.pitch * self._size.pitch, round(line.tall * self._size.glyph_height))
        on_sheet = 0 <= y + pitch / 2 < self._height
        spans: list[tuple[Span, int]] = []
        start = len(self.glyphs)
        if on_sheet and line.kind not in ("text", "dashes", "gap"):
            self._decorate(line.kind, max(0, round(y) + _PAD), round(pitch))
        for cell in line.cells:
            index = len(self.glyphs)
            for part in cell.parts:
                if isinstance(part, Span):
                    spans.append((part, index))
                index += len(printed([part]).replace(" ", ""))
            if on_sheet:
                self._print_cell(line, cell, round(y + (pitch - height) / 2), height)
        self.lines.append(PrintedLine(start, len(self.glyphs), height * CAP / CELL / 2, spans))

    def _print_cell(self, line: Line, cell: Cell, top: int, height: int) -> None:
        text = printed(cell.parts)
        if not text:
            return
        face, spacing = self._face, self._spacing
        if line.display:
            face = self._display = self._display or self._fonts.choose(
                self._rng, self._korean, display=True
            )
        glyphs = face.glyphs(text)
        joined = bytes(spacing * CELL).join([glyph.bitmap for glyph in glyphs])
        strip: cv2.typing.MatLike = np.frombuffer(joined, np.uint8).reshape(-1, CELL)
        if (line.bold or self._heavy) and not line.display:
            strip = cv2.dilate(strip, _EMBOLDEN[: 2 if self._korean else 3])

        room = (cell.end - cell.start) * self.column
        length = max(
            1, int(min(room, len(strip) * line.wide * self.column / (face.advance + spacing)))
        )
        left = int(self._size.margin + cell.start * self.column + (room - length) * cell.align)
        x_scale, y_scale = length / len(strip), height / CELL
        method = cv2.INTER_AREA if min(x_scale, y_scale) < 0.5 else cv2.INTER_LINEAR
        ink = np.asarray(cv2.resize(strip, (height, length), interpolation=method), np.uint8)
        rows = slice(top + _PAD, top + _PAD + height)
        area = self._sheet[left : left + length, rows]
        if line.inverted:
            self._sheet[max(0, left - 5) : left + length + 5, rows] = 255
            area -= ink
        else:
            np.maximum(area, ink, out=area)

        x, y = left - 0.5, top - 0.5
        unit, ruling = face.advance * x_scale, line.kind == "dashes"
        for before, character, glyph in zip(" " + text, text, glyphs, strict=False):
            _, advance, ink_x, ink_y = glyph
            if character != " ":
                centre = x + ink_x * x_scale, y + ink_y * y_scale
                sizes = height / 2 - ink_y * y_scale, height, unit, advance * x_scale
                self.glyphs.append(
                    PrintedGlyph(*centre, ord(character), *sizes, before == " ", ruling)
                )
            x += (advance + spacing) * x_scale

    def _decorate(self, kind: str, top: int, height: int) -> None:
        rng, left, width = self._rng, int(self._size.margin), int(self._size.text_width)
        if kind == "rule":
            middle = top + height // 2
            self._sheet[left : left + width, middle : middle + rng.between(1, 2)] = rng.between(
                140, 255
            )
            return
        if kind == "barcode":
            bars = np.frombuffer(rng.randbytes(rng.between(90, 150)), np.uint8) > 127
            ink = np.repeat(bars * np.uint8(255), rng.between(2, 3))[:width, None]
        else:
            ink = _logo(rng, min(width, int(height * rng.uniform(0.9, 3.0))), height - 6)
        left += (width - len(ink)) // 2
        self._sheet[left : left + len(ink), top + 3 : top + height - 3] = ink

    def _drop_columns(self) -> None:
        """Dead dots in the print head leave white lines down the whole receipt."""
        for _ in range(self._rng.between(1, 8)):
            x = self._rng.between(0, len(self._sheet) - 1)
            self._sheet[x : x + self._rng.pick((1, 1, 2))] = 0


def _logo(rng: Rng, length: int, height: int) -> Ink:
    rows, columns = rng.between(4, 12), rng.between(3, 7)
    noise = np.frombuffer(rng.randbytes(rows * columns), np.uint8).reshape(rows, columns)
    if rng.chance(0.5):
        noise = np.concatenate([noise, noise[::-1]])
    blob = cv2.resize(np.pad(noise, 1), (height, length), interpolation=cv2.INTER_CUBIC)
    ink = (blob > rng.between(90, 150)) * np.uint8(255)
    if rng.chance(0.4):
        cv2.ellipse(
            ink, (height // 2, length // 2), (height // 2 - 2, length // 2 - 2), 0, 0, 360, 255, 2
        )
    return np.asarray(ink, np.uint8)
