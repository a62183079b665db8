"""Prints text lines and cuts them out as a detector would, as clean ink for wear.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from glimt.synth import fonts
from glimt.synth.fonts import Ink
from glimt.synth.lines import HEIGHT, STRETCH
from glimt.synth.lines.alphabet import NARROW
from glimt.synth.lines.atlas import SMOOTH, Atlas, Face
from glimt.synth.lines.text import Writer
from glimt.synth.rng import Rng

#: The most columns and characters of a synthetic line.
WIDTH, LONGEST = 320, 48

#: The share of lines at each size.
_SHARES = {16: 0.17, 24: 0.53, SMOOTH: 0.3}
#: A long row of dashes or the like is a rule, which reads as nothing.
_RULE_SHARE = 0.015
#: Paper around a line, in printer dots.
_BORDER = 24
_DESCENDERS, _NARROW = frozenset("gjpqy,;_"), frozenset(NARROW)
_ROWS = np.arange(HEIGHT, dtype=np.float32)[:, None] - (HEIGHT - 1) / 2
_COLUMNS = np.arange(WIDTH, dtype=np.float32)


@dataclass(frozen=True)
class Line:
    """A line of text and its pixels."""

    pixels: Ink
    text: str
    #: Whether the pixels are clean ink, still to be worn, and not a photo.
    printed: bool = False
    #: The column at the middle of each character, where that is known.
    centres: list[float] | None = None


class LinePrinter:
    """An endless, reproducible stream of lines."""

    def __init__(
        self, rng: Rng, own_fonts: Sequence[Path] = (), corpus: Sequence[str] = ()
    ) -> None:
        self._rng, self._writer = rng, Writer(rng, corpus)
        own_latin, own_hangul = fonts.named_by_user(own_fonts)
        self._atlases = [Atlas(size, own_latin, own_hangul) for size in _SHARES]
        #: The last line of each size, which lies above or below the next.
        self._neighbours: dict[int, Ink] = {
            atlas.size: np.zeros((atlas.cell, 1), np.uint8) for atlas in self._atlases
        }

    def line(self, photo_height: int = HEIGHT) -> Line:
        """A crop whose print stays legible in a photo where it is `photo_height` pixels high."""
        rng = self._rng
        (atlas,) = rng.choices(self._atlases, list(_SHARES.values()))
        hangul, latin = atlas.choose(rng)
        aspect = self._aspect(photo_height)
        fill = rng.triangular(
            max(0.48, 11 / photo_height), 1.03, 0.7
        )  # ink height over crop height
        text = self._writer.line(WIDTH / (HEIGHT * fill * aspect * STRETCH / 2))
        is_rule = rng.chance(_RULE_SHARE)
        if is_rule:
            text = (rng.one("-|-|=|=|- |*|.|_|·") * rng.between(8, LONGEST)).strip()
        descent = 0 if _DESCENDERS.isdisjoint(text) else latin.height // 4
        height = (
            latin.height + descent + 2
            if text.isascii()
            else max(hangul.height, latin.height + descent)
        )
        drop = descent / (2 if text.isascii() else 4)  # of the ink's middle below the cell's

        # Pixels of the crop to one printer dot.
        down = HEIGHT * fill / height
        across = max(down * aspect * STRETCH, 11 / atlas.size)
        left, right = (min(self._margin(), _BORDER * across) for _ in range(2))
        ink, text, centres = self._typeset(
            text, atlas, hangul, latin, (WIDTH - left - right) / across
        )
        self._strike(ink, atlas.size, double_width=aspect > 1.3)
        if rng.chance(0.006):  # the detector fired on no text
            ink, text, centres = np.zeros_like(ink), "", []
        elif is_rule and len(text.replace(" ", "")) >= 8:
            text, centres = "", []
        page = self._page(ink, atlas.size, height)
        if across < 0.75:
            page = np.asarray(cv2.blur(page, (2, 1)), np.uint8)
        width = max(12, min(WIDTH, round(left + ink.shape[1] * across + right)))
        crop = self._cut(
            page, width, left, across, down, drop, slack=HEIGHT * max(0, 1 - fill) / 2 + 1
        )
        return Line(crop, text, printed=True, centres=[left + x * across for x in centres])

    def _aspect(self, photo_height: int) -> float:
        draw = self._rng.random()
        if draw < 0.12 and photo_height > 20:
            return self._rng.uniform(0.47, 0.62)  # double height
        if draw > 0.92:
            return self._rng.uniform(1.4, 2.1)  # double width
        return self._rng.uniform(0.7, 1.25) if draw < 0.45 else self._rng.uniform(0.88, 1.12)

    def _margin(self) -> float:
        return self._rng.uniform(-0.5, 11) if self._rng.chance(0.9) else self._rng.uniform(8, 18)

    def _typeset(
        self, text: str, atlas: Atlas, hangul: Face, latin: Face, room: float
    ) -> tuple[Ink, str, list[float]]:
        """The ink of as much text as fits in `room` dots, that text, and where its letters lie."""
        rng, size, cell = self._rng, atlas.size, atlas.cell
        tracking = 0 if rng.chance(0.65) else round(rng.uniform(0.03, 0.14) * size)
        monospaced = len(latin["i"]) == len(latin["W"])
        space = tracking + round(
            size * (rng.uniform(0.46, 0.56) if monospaced else rng.uniform(0.24, 0.5))
        )
        pitch = 2 * len(latin["0"]) if monospaced and rng.chance(0.7) else 0
        latin_top = 2 + rng.pick((-1, 0, 0, 0, 1, 1, 2)) * size // 20
        ink = np.zeros((int(room) + 2 * size, cell + 4), np.uint8)
        printed, centres = "", []
        x = end = 0
        for character in text:
            if character == " ":
                x += space
                continue
            if character in _NARROW:
                glyph, top, lead = latin[character], latin_top, 0
            else:
                glyph, top = hangul[character], 2
                lead = min(2, max(0, pitch - len(glyph)) // 2)
            if printed and (x + lead + len(glyph) > room or len(printed) > LONGEST - 2):
                break
            if printed and x > end + tracking:
                printed += " "
                centres.append((end + x) / 2)
            ink[x + lead : x + lead + len(glyph), top : top + cell] = glyph
            printed += character
            centres.append(x + lead + len(glyph) / 2)
            end = x + len(glyph) + 2 * lead
            x = end + tracking
        return np.ascontiguousarray(ink[:end, 2:-2].T), printed, centres

    def _strike(self, ink: Ink, size: int, double_width: bool) -> None:
        """Emphasis and print-head faults, dot by dot."""
        rng = self._rng
        if rng.chance(0.12 if size == SMOOTH else 0.4):
            ink[:, 1:] = np.maximum(ink[:, 1:], ink[:, :-1])
            if size == 24 and rng.chance(0.2):
                ink[1:] = np.maximum(ink[1:], ink[:-1])
        if size < SMOOTH and rng.chance(0.05):
            ink[::2] = ink[::2] * rng.uniform(0.4, 0.8)
        if rng.chance(0.1):
            for _ in range(rng.between(1, 5)):
                x = rng.between(0, ink.shape[1])
                ink[:, x : x + (1 if double_width or size == 16 else rng.between(1, 2))] = 0

    def _page(self, ink: Ink, size: int, height: int) -> Ink:
        """The line on its paper, with parts of the lines and rules around it."""
        rng, (cell, width) = self._rng, ink.shape
        page = np.zeros((cell + 2 * _BORDER, width + 2 * _BORDER), np.uint8)
        for side in (-1, 1):
            draw = rng.random()
            if draw < 0.45:
                top = _BORDER + side * min(
                    _BORDER + cell // 2, round(height * rng.uniform(1.08, 1.6))
                )
                left = rng.between(0, width // 2) if rng.chance(0.5) else 0
                other = self._neighbours[size][
                    max(0, -top) : len(page) - top, : page.shape[1] - left
                ][:, ::side]
                page[max(0, top) :][: len(other), left : left + other.shape[1]] |= other
            elif draw < 0.62:
                y = len(page) // 2 + side * round(height * rng.uniform(0.62, 1.0))
                dashes = np.arange(page.shape[1]) % (size // 2) < size // 2 - rng.pick((0, 2, 3, 4))
                for row in (y, y + side * rng.pick((0, 1, 1, 4))):
                    page[row : row + 1, dashes] = 255
        page[_BORDER:-_BORDER, _BORDER:-_BORDER] |= ink
        self._neighbours[size] = ink
        self._blemish(page, height)
        return page

    def _blemish(self, page: Ink, height: int) -> None:
        rng, (rows, columns) = self._rng, page.shape
        draw = rng.random()
        if draw < 0.03:  # white on black
            reach, left = height // 2 + rng.between(2, 8), rng.between(0, _BORDER - 2)
            page[rows // 2 - reach : rows // 2 + reach, left : columns - left] ^= 255
        elif draw < 0.06:  # a pen stroke or a fold
            start, end = ((rng.between(0, columns), rng.between(0, rows)) for _ in range(2))
            np.maximum(
                page,
                cv2.line(np.zeros_like(page), start, end, rng.between(70, 220), 1, cv2.LINE_AA),
                out=page,
            )
        elif draw < 0.08:  # the edge of the paper
            edge = rng.between(_BORDER - 12, _BORDER - 3)
            page[:, slice(edge) if rng.chance(0.5) else slice(-edge, None)] = rng.between(80, 255)

    def _cut(
        self,
        page: Ink,
        width: int,
        left: float,
        across: float,
        down: float,
        drop: float,
        slack: float,
    ) -> Ink:
        """The crop: off centre, tilted and curled by up to `slack` pixels, sheared and tapered."""
        rng = self._rng
        offset = rng.uniform(-0.5, 0.5) * slack
        tilt = rng.uniform(-1, 1) * rng.random() * slack
        curl = rng.uniform(-1, 1) * rng.random() ** 2 * slack
        shear = rng.gauss(0, 0.05) if rng.chance(0.93) else rng.uniform(-0.25, 0.25)
        along = _COLUMNS[:width] * (2 / width) - 1
        middle = (
            (len(page) - 1) / 2
            + drop
            + (offset + tilt * along + curl * (along * along - 0.5)) / down
        )
        zoom = (1 + rng.uniform(-0.07, 0.07) * along) / down
        xs = (_COLUMNS[:width] + (0.5 - left)) / across + (_BORDER - 0.5) + _ROWS * (shear / across)
        return np.asarray(cv2.remap(page, xs, middle + _ROWS * zoom, cv2.INTER_LINEAR), np.uint8)
