"""A receipt printer's glyphs at three sizes, each drawn from a font when it is first needed."""

import random
import tomllib
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import cv2
import numpy as np

from glimt.synth import fonts
from glimt.synth.fonts import Ink, Pen
from glimt.synth.rng import Rng

#: For a syllable's size in dots, the height of its cell. The largest size is smooth; the others are
#: black or white.
CELLS = {16: 24, 24: 34, 28: 40}
SMOOTH = 28

_FACES = tomllib.loads((Path(__file__).parent / "data" / "faces.toml").read_text(encoding="utf-8"))
_LATIN_LENDER, _HANGUL_LENDER = (
    fonts.BUNDLED / "DejaVuSansMono.ttf",
    fonts.BUNDLED / "NotoSansCJK-Regular.otf",
)
_LARGE = 96


class Face(dict[str, Ink]):
    """Column-major glyphs, cut to a cell in whose middle the ink of `sample` lies."""

    def __init__(self, pen: Pen, sample: str, size: int, lender: "Face | None") -> None:
        self._pen, self._lender = pen, lender
        top, bottom = fonts.ink_rows(pen, sample)
        first = (top + bottom - CELLS[size]) // 2
        self._rows = slice(first, first + CELLS[size])
        #: Of the ink of a syllable or a capital.
        self.height = bottom - top

    def __missing__(self, character: str) -> Ink:
        ink = self._pen(character)
        if ink is not None:
            self[character] = np.ascontiguousarray(ink[self._rows].T)
        elif self._lender is not None:
            self[character] = self._lender[character]
        else:
            raise KeyError(character)
        return self[character]


@cache
def _hangul_face(path: Path, size: int) -> Face:
    lender = None if path == _HANGUL_LENDER else _hangul_face(_HANGUL_LENDER, size)
    return Face(fonts.open_pen(path, size, dots=size < SMOOTH), "한글봄률", size, lender)


@cache
def _latin_face(path: Path, size: int, half_width: bool, variant: int) -> Face:
    """`variant` seeds the face's proportions and stroke weight; the lender is variant -1."""
    pen = (
        fonts.open_pen(path, size)
        if fonts.is_bitmap(path)
        else _shrunk(path, size, half_width, variant)
    )
    if variant % 3 or pen("₩") is None:
        pen = partial(_with_struck_won, pen, (0.3, 0.55) if variant % 4 == 0 else (0.45,))
    return Face(pen, "H", size, None if variant < 0 else _latin_face(_LATIN_LENDER, size, True, -1))


@cache
def _large_pen(path: Path) -> Pen:
    return cache(fonts.open_pen(path, _LARGE))


def _shrunk(path: Path, size: int, half_width: bool, variant: int) -> Pen:
    """An outline font reduced as a printer's font would be."""
    large, rng = _large_pen(path), random.Random(size * 1000 + variant)
    top, bottom = fonts.ink_rows(large, "H")
    down = size * rng.uniform(0.68, 0.86 if half_width else 0.78) / (bottom - top)
    zero = large("0")
    across = size / 2 / zero.shape[1] if half_width and zero is not None else down
    threshold = rng.randint(75, 110)
    has_backslash = path.name.startswith(
        ("DejaVu", "Liberation")
    )  # East Asian fonts draw a currency sign there

    def draw(character: str) -> Ink | None:
        glyph = large(character)
        if glyph is None or (character == "\\" and not has_backslash):
            return None
        width = max(2, round(glyph.shape[1] * across))
        spare = max(0, size // 2 - width) if half_width else 0
        shape = (size // 2 - spare if half_width else width, round(len(glyph) * down))
        small = np.pad(
            cv2.resize(glyph, shape, interpolation=cv2.INTER_AREA),
            ((0, 0), (spare // 2, spare - spare // 2)),
        )
        return np.asarray(
            small if size == SMOOTH else (small > min(threshold, small.max() * 0.6)) * 255, np.uint8
        )

    return draw


def _with_struck_won(pen: Pen, bars: tuple[float, ...], character: str) -> Ink | None:
    """Printers draw the won sign as a W with one or two bars through it."""
    if character != "₩" or (letter := pen("W")) is None:
        return pen(character)
    top, bottom = fonts.ink_rows(pen, "W")
    won, thickness = letter.copy(), 2 if len(bars) == 1 and bottom - top > 15 else 1
    for share in bars:
        row = top + int((bottom - top) * share)
        won[row : row + thickness] = 255
    return won


class Atlas:
    """The installed faces of one size. The user's own fonts print half of the lines."""

    def __init__(
        self, size: int, own_latin: Sequence[Path] = (), own_hangul: Sequence[Path] = ()
    ) -> None:
        self.size, self.cell = size, CELLS[size]
        installed, listed = fonts.installed(), _FACES[str(size)]
        hangul = [
            (installed[name], weight) for name, weight in listed["hangul"] if name in installed
        ]
        latin = [
            *((name, True, 1.0) for name in _FACES["half_width"]),
            *((name, False, 1.5 if size == SMOOTH else 0.3) for name in _FACES["proportional"]),
            *((name, False, weight) for name, weight in listed["latin"]),
        ]
        latin = [entry for entry in latin if entry[0] in installed]
        self._hangul = [path for path, _ in hangul] + list(own_hangul)
        self._latin = [(installed[name], half) for name, half, _ in latin] + [
            (path, False) for path in own_latin
        ]
        self._hangul_odds = _odds([weight for _, weight in hangul], len(own_hangul))
        self._latin_odds = _odds([weight for _, _, weight in latin], len(own_latin))

    def choose(self, rng: Rng) -> tuple[Face, Face]:
        """A Korean face and a Latin one."""
        (hangul,) = rng.choices(self._hangul, cum_weights=self._hangul_odds)
        (variant,) = rng.choices(range(len(self._latin)), cum_weights=self._latin_odds)
        latin, half_width = self._latin[variant]
        return _hangul_face(hangul, self.size), _latin_face(latin, self.size, half_width, variant)


def _odds(weights: list[float], own: int) -> list[float]:
    """Cumulative weights, followed by those of the user's fonts, which together weigh as much."""
    return list(accumulate(weights + [sum(weights) / own for _ in range(own)]))
