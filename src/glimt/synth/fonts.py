"""Finds fonts by file name, on the system and among glimt's own, and draws their glyphs."""

import gzip
import os
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from glimt.errors import GlimtError

BUNDLED = Path(__file__).with_name("typefaces")

#: Ink from 0 to 255. The glyphs of one font share a height and a baseline, and each is as wide as
#: its advance.
Ink = NDArray[np.uint8]
#: Draws a character, or gives None if its font lacks it.
Pen = Callable[[str], Ink | None]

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
            pen = _OutlineFont(file, 24).draw
            has_latin, has_hangul = _covers(pen, "HWi0"), _covers(pen, "한글봄봉률")
            if not (has_latin or has_hangul):
                raise GlimtError(
                    f"The font {file} has neither Latin letters and digits nor Hangul."
                )
            latin += [file] * has_latin
            hangul += [file] * has_hangul
    return latin, hangul


class _OutlineFont:
    """A TrueType or OpenType font at `size` pixels; with `dots`, drawn without anti-aliasing."""

    def __init__(self, path: Path, size: int, dots: bool = False) -> None:
        korean_member = 1 if path.suffix == ".ttc" and "CJK" in path.name else 0
        try:
            self._font = ImageFont.FreeTypeFont(
                path, size, korean_member, layout_engine=ImageFont.Layout.BASIC
            )
        except OSError as error:
            raise GlimtError(f"{path} can't be opened as a TrueType or OpenType font.") from error
        self._size, self._dots = size, dots
        self._placeholder = self._render("\uffff")

    def draw(self, character: str) -> Ink | None:
        """The glyph, or None if the font lacks it."""
        ink = self._render(character)
        if character != " " and (not ink.any() or np.array_equal(ink, self._placeholder)):
            return None
        return ink

    def _render(self, character: str) -> Ink:
        margin, advance = self._size // 3, max(2, round(self._font.getlength(character)))
        image = Image.new("L", (advance + 2 * margin, 3 * self._size))
        pen = ImageDraw.Draw(image)
        pen.fontmode = "1" if self._dots else "L"
        pen.text((margin, int(1.8 * self._size)), character, 255, self._font, "ls")
        ink = np.asarray(image)
        left, _, span, _ = cv2.boundingRect(ink)
        if not span:
            left = margin
        return ink[:, min(left, margin) : max(left + span, margin + advance)]


class _BitmapFont:
    """An X11 `.pcf.gz` font, big-endian with compressed metrics as X.Org builds them.

    Pillow can't reach the glyphs of one that is encoded in KS X 1001, as the Korean ones are.
    """

    _METRICS, _BITMAPS, _ENCODINGS = 4, 8, 32
    _CANVAS, _BASELINE, _MARGIN = 80, 48, 8

    def __init__(self, path: Path) -> None:
        self._data = data = gzip.decompress(path.read_bytes())
        (table_count,) = struct.unpack_from("<i", data, 4)
        contents = struct.iter_unpack("<4i", data[8 : 8 + 16 * table_count])
        tables = {kind: (form, offset + 4) for kind, form, _, offset in contents}

        _, start = tables[self._METRICS]
        (count,) = struct.unpack_from(">H", data, start)
        self._metrics = (
            np.frombuffer(data, np.uint8, count * 5, start + 2).reshape(-1, 5).astype(int) - 128
        )

        form, start = tables[self._BITMAPS]
        self._row_unit = 8 << (form & 3)
        self._offsets = (
            np.frombuffer(data, ">i4", count, start + 4).astype(int) + start + 20 + 4 * count
        )

        _, start = tables[self._ENCODINGS]
        left, right, top, bottom = struct.unpack_from(">4H", data, start)
        self._rows, self._columns = range(top, bottom + 1), range(left, right + 1)
        self._indices = np.frombuffer(data, ">u2", len(self._rows) * len(self._columns), start + 10)
        self._korean_encoding = b"KSC5601" in data

    def draw(self, character: str) -> Ink | None:
        """The glyph, or None if the font lacks it."""
        code = ord(character)
        if self._korean_encoding:
            code = int.from_bytes(character.encode("euc-kr", "ignore")) & 0x7F7F
        row, column = divmod(code, 256)
        if row not in self._rows or column not in self._columns:
            return None
        index = self._indices[
            self._rows.index(row) * len(self._columns) + self._columns.index(column)
        ]
        if index == 0xFFFF:
            return None
        left, right, advance, ascent, descent = self._metrics[index]
        height, pitch = ascent + descent, -(-(right - left) // self._row_unit) * self._row_unit
        bits = np.unpackbits(
            np.frombuffer(self._data, np.uint8, height * pitch // 8, self._offsets[index])
        )
        canvas = np.zeros((self._CANVAS, self._CANVAS), np.uint8)
        top, left = self._BASELINE - ascent, self._MARGIN + left
        canvas[top : top + height, left : left + pitch] = bits.reshape(height, pitch) * 255
        return (
            canvas[:, self._MARGIN : self._MARGIN + advance]
            if character == " " or bits.any()
            else None
        )


def is_bitmap(path: Path) -> bool:
    """Whether the font has one fixed size."""
    return path.name.endswith(".pcf.gz")


def open_pen(path: Path, size: int, dots: bool = False) -> Pen:
    """The font at `size` pixels, or at its own if it is a bitmap font."""
    return _BitmapFont(path).draw if is_bitmap(path) else _OutlineFont(path, size, dots).draw


def _covers(pen: Pen, text: str) -> bool:
    return all(pen(character) is not None for character in text)


def ink_rows(pen: Pen, sample: str) -> tuple[int, int]:
    """The first row of the sample's ink, and the row after its last."""
    glyphs = [glyph for glyph in map(pen, sample) if glyph is not None]
    darkest = np.hstack(glyphs).max(axis=1)
    rows = np.flatnonzero(darkest > 0.4 * darkest.max())
    return int(rows[0]), int(rows[-1]) + 1
