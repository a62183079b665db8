"""Finds fonts by file name, on the system and among glimt's own, and draws their glyphs."""

import gzip
import io
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import freetype  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from glimt.errors import GlimtError

BUNDLED = Path(__file__).with_name("typefaces")

#: Ink from 0 to 255. The glyphs of one font share a height and a baseline, and each is as wide as
#: its advance.
Ink = NDArray[np.uint8]

_OUTLINE_SUFFIXES = (".ttf", ".otf", ".ttc")
_SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "C:/Windows/Fonts",
    "~/AppData/Local/Microsoft/Windows/Fonts",
)


def installed() -> Mapping[str, Path]:
    """Every font file by name. `GLIMT_FONTS`, a list like `PATH`, replaces the system's folders."""
    listed = os.environ.get("GLIMT_FONTS")
    return _scan(
        _SYSTEM_FOLDERS if listed is None else tuple(filter(None, listed.split(os.pathsep)))
    )


@cache
def _scan(folders: tuple[str, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for folder in (*folders, str(BUNDLED)):
        for path in sorted(Path(folder).expanduser().rglob("*")):
            if path.name.endswith((*_OUTLINE_SUFFIXES, ".pcf.gz")) and path.is_file():
                files.setdefault(path.name, path)
    return files


def named_by_user(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Of these font files and folders, the fonts with Latin letters, and those with Hangul."""
    latin, hangul = [], []
    for path in paths:
        files = sorted(file for file in path.rglob("*") if file.suffix.lower() in _OUTLINE_SUFFIXES)
        for file in files or [path]:
            font = Font(file, 24)
            has_latin, has_hangul = font.covers("HWi0"), font.covers("한글봄봉률")
            if not (has_latin or has_hangul):
                raise GlimtError(
                    f"The font {file} has neither Latin letters and digits nor Hangul."
                )
            latin += [file] * has_latin
            hangul += [file] * has_hangul
    return latin, hangul


def is_bitmap(path: Path) -> bool:
    """Whether the font has one fixed size."""
    return path.name.endswith(".pcf.gz")


class Font:
    """An outline font at `size` pixels, or an X11 bitmap font at its own size.

    With `dots` an outline is drawn in black and white, as a receipt printer does.
    """

    def __init__(self, path: Path, size: int, dots: bool = False) -> None:
        try:
            if is_bitmap(path):
                # Unpacked here, as FreeType would unpack from the start for each glyph.
                self._face = freetype.Face(io.BytesIO(gzip.decompress(path.read_bytes())))
                self._face.set_charmap(self._face.charmaps[0])
                size = self._face.available_sizes[0].height
            else:
                korean_member = 1 if path.suffix == ".ttc" and "CJK" in path.name else 0
                self._face = freetype.Face(str(path), korean_member)
                self._face.set_pixel_sizes(0, size)
        except (OSError, freetype.FT_Exception) as error:
            raise GlimtError(f"{path} can't be opened as a TrueType or OpenType font.") from error
        self._size = size
        self._flags = freetype.FT_LOAD_RENDER | (freetype.FT_LOAD_TARGET_MONO if dots else 0)
        # Korean bitmap fonts are indexed by KS X 1001, which FreeType doesn't map to Unicode.
        self._ks_x_1001 = is_bitmap(path) and self._face.charmap.encoding == 0

    def draw(self, character: str) -> Ink | None:
        """The glyph, or None if the font lacks it."""
        code = ord(character)
        if self._ks_x_1001:
            code = int.from_bytes(character.encode("euc-kr", "ignore")) & 0x7F7F
        if not (index := self._face.get_char_index(code)):
            return None
        self._face.load_glyph(index, self._flags)
        glyph = self._face.glyph
        bitmap = glyph.bitmap
        ink = np.array(bitmap.buffer, np.uint8).reshape(bitmap.rows, bitmap.pitch)
        if bitmap.pixel_mode == freetype.FT_PIXEL_MODE_MONO:
            ink = np.unpackbits(ink, axis=1) * np.uint8(255)
        if character != " " and not ink.any():
            return None
        # The baseline lies two sizes down a canvas of three. Ink may overhang the advance.
        left, top = max(0, glyph.bitmap_left), max(0, 2 * self._size - glyph.bitmap_top)
        width = max(2, left + bitmap.width, round(glyph.advance.x / 64))
        canvas = np.zeros((3 * self._size, width), np.uint8)
        area = canvas[top : top + bitmap.rows, left : left + bitmap.width]
        area[:] = ink[: len(area), : bitmap.width]
        return canvas

    def covers(self, text: str) -> bool:
        """Whether it has every character."""
        return all(self.draw(character) is not None for character in text)

    def ink_rows(self, sample: str) -> tuple[int, int]:
        """The first row of the sample's ink, and the row after its last."""
        darkest = np.hstack([ink for ink in map(self.draw, sample) if ink is not None]).max(axis=1)
        rows = np.flatnonzero(darkest > 0.4 * darkest.max())
        return int(rows[0]), int(rows[-1]) + 1
