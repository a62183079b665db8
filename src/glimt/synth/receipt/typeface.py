"""Glyph bitmaps of one size, each drawn when it is first printed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from glimt.synth import fonts
from glimt.synth.receipt.words import load
from glimt.synth.rng import Rng

#: Every glyph is CELL pixels high, with capitals CAP high.
CELL, CAP = 40, 24
_NARROWEST_SPACE = 9
#: One round dot of a dot-matrix printer, with the gap to the next.
_PIN = np.pad(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)), (0, 1))


class _Script(NamedTuple):
    """The ink of `probe` fills `height` rows from `top`; `fallback` has what a font lacks."""

    probe: str
    top: int
    height: int
    fallback: str


_LATIN = _Script("H", 7, CAP, "DejaVuSansMono.ttf")
_HANGUL = _Script("한글봉", 4, 31, "NotoSansCJK-Regular.otf")


class _Source(NamedTuple):
    """A font file, drawn in dots at the size `pixels` if given, and as separate pins if `pins`."""

    path: Path
    pixels: int = 0
    pins: bool = False


class Glyph(NamedTuple):
    """A column-major bitmap of `width` columns, and the centre of its ink."""

    bitmap: bytes
    width: int
    x: float
    y: float


class _Glyphs(dict[str, Glyph]):
    """One script in one font."""

    def __init__(self, source: _Source, script: _Script) -> None:
        self._source, self._script = source, script
        self._dotted = bool(source.pixels) or fonts.is_bitmap(source.path)
        self._font = fonts.Font(source.path, source.pixels or 64, self._dotted)
        top, bottom = self._font.ink_rows(script.probe)
        if not self._dotted:
            self._font = fonts.Font(source.path, round(64 * script.height / (bottom - top)))
            top, bottom = self._font.ink_rows(script.probe)
        self._scale = script.height / (bottom - top) if self._dotted else 1.0
        self._first_row = round(top * self._scale) - script.top

    def __missing__(self, character: str) -> Glyph:
        fallback = _Source(fonts.BUNDLED / self._script.fallback)
        ink = self._font.draw(character)
        if ink is None and character == "₩":
            ink = self._struck_w()
        # East Asian fonts draw their currency's sign for a backslash.
        if ink is None or (character == "\\" and fallback != self._source):
            if fallback == self._source:
                raise KeyError(character)
            glyph = _glyphs(fallback, self._script)[character]
        elif character == " ":
            width = max(_NARROWEST_SPACE, round(ink.shape[1] * self._scale))
            glyph = Glyph(bytes(width * CELL), width, 0.0, 0.0)
        else:
            ink = self._enlarge(ink) if self._dotted else ink
            ink = np.ascontiguousarray(ink[self._first_row : self._first_row + CELL])
            x, y, width, height = cv2.boundingRect(ink)
            glyph = Glyph(ink.T.tobytes(), ink.shape[1], x + width / 2, y + height / 2)
        self[character] = glyph
        return glyph

    def _enlarge(self, ink: fonts.Ink) -> fonts.Ink:
        size = (max(1, round(ink.shape[1] * self._scale)), round(ink.shape[0] * self._scale))
        dots = np.kron(ink, _PIN) if self._source.pins else ink
        return np.asarray(cv2.resize(dots, size, interpolation=cv2.INTER_AREA), np.uint8)

    def _struck_w(self) -> fonts.Ink | None:
        """Printers draw the won sign as a W with a bar through it."""
        if (ink := self._font.draw("W")) is not None:
            top, bottom = self._font.ink_rows("W")
            row = top + int((bottom - top) * 0.45)
            ink[row : row + max(1, (bottom - top) // 9)] = 255
        return ink


_glyphs = cache(_Glyphs)


@dataclass(frozen=True, slots=True)
class Typeface:
    """A Latin font and a Korean one."""

    latin: _Glyphs
    hangul: _Glyphs
    #: The width of an average Latin character, which fills one column of the page.
    advance: float

    def glyphs(self, text: str) -> list[Glyph]:
        """A glyph for each character."""
        latin, hangul = self.latin, self.hangul
        # Arrows, shapes and the reference mark come from the Korean font too.
        return [(latin if each < "→" and each != "※" else hangul)[each] for each in text]


class FontSet:
    """The installed fonts by role. The user's `own` fonts print half of the receipts."""

    def __init__(self, own: Sequence[Path] = ()) -> None:
        installed = fonts.installed()
        self._roles: dict[str, list[_Source]] = {}
        for role, entries in load("faces").items():
            self._roles[role] = [
                _Source(installed[name], int(style) if style.isdigit() else 0, style == "pins")
                for name, _, style in (entry.partition(":") for entry in entries)
                if name in installed
            ]
        self._own_latin, self._own_hangul = fonts.named_by_user(own)

    def choose(
        self, rng: Rng, korean: bool, display: bool = False, monospace: float = 0.7
    ) -> Typeface:
        """A random face; a Korean one often takes its Latin characters from a monospace font."""
        hangul = self._pick(rng, "korean_display" if display else "korean", self._own_hangul)
        role = "display" if display else "monospace" if rng.chance(monospace) else "proportional"
        latin = self._pick(rng, role, self._own_latin)
        has_latin = not fonts.is_bitmap(hangul.path) and (
            hangul.path in self._own_latin or hangul.path not in self._own_hangul
        )
        if korean and has_latin and (role != "monospace" or rng.chance(0.3)):
            latin = hangul
        letters = _glyphs(latin, _LATIN)
        advance = sum(letters[character].width for character in "0258ETaen") / 9
        return Typeface(letters, _glyphs(hangul, _HANGUL), advance)

    def _pick(self, rng: Rng, role: str, own: list[Path]) -> _Source:
        return _Source(rng.pick(own)) if own and rng.chance(0.5) else rng.pick(self._roles[role])
