"""The keypoints of a typeset formula, which the network learns to detect and point at.

A glyph has one at its centre. A rule, or a glyph too large for one crop, has one at each end.
"""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from glimt.formula.preprocessing import Gray

# Classes below FIRST_GLYPH are no glyph's; UNKNOWN is a glyph too rare to have one.
UNKNOWN, NOTHING, RULE_START, RULE_END, FIRST_GLYPH = range(5)
_GLYPHS = files(__package__).joinpath("glyph-classes.txt").read_text("utf-8").rstrip("\n")
_CLASS_OF = {char: index for index, char in enumerate(_GLYPHS, FIRST_GLYPH)}
CLASSES = FIRST_GLYPH + len(_GLYPHS)

_STRETCHY = frozenset("()[]{}|‖∣∥⟨⟩⌊⌋⌈⌉⟦⟧√")
_MACRONS = frozenset("\u0304\u0305")
_LARGE, _INSET = 1.55, 0.3  # in em


@dataclass(frozen=True)
class Keypoint:
    x: float
    y: float
    kind: int
    char: str = ""  # only on a glyph's first keypoint


@dataclass(frozen=True)
class Glyph:
    """A character, or a horizontal rule as the empty string."""

    char: str
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels


def read_pages(pdf: bytes, scale: float) -> Iterator[tuple[Gray, list[Glyph]]]:
    """Each page's ink, and its glyphs in drawing order."""
    document = pdfium.PdfDocument(pdf)
    for page in document:
        ink = 255 - page.render(scale, grayscale=True).to_numpy().squeeze()
        across, down = ink.shape[1] / page.get_width(), ink.shape[0] / page.get_height()
        yield (
            ink,
            [
                Glyph(
                    char,
                    (
                        left * across,
                        len(ink) - top * down,
                        right * across,
                        len(ink) - bottom * down,
                    ),
                )
                for char, left, bottom, right, top in _drawn(page)
            ],
        )
    document.close()


def whole_delimiters(glyphs: Sequence[Glyph], ink: Gray, em: float) -> list[Glyph]:
    """A tall delimiter is built of parts, and its box in the PDF holds only one of them."""

    def goes_on(glyph: Glyph) -> bool:
        left, top, right, bottom = map(int, glyph.box)
        beyond = ink[[max(top - 2, 0), min(bottom + 2, len(ink) - 1)], max(left, 0) : right + 1]
        return bool(beyond.max(initial=0) >= 64)

    parts = {glyph for glyph in glyphs if glyph.char in _STRETCHY and goes_on(glyph)}
    if not parts:
        return list(glyphs)
    _, shapes, stats, _ = cv2.connectedComponentsWithStats((ink >= 64).view(np.uint8))

    def whole(glyph: Glyph) -> Glyph:
        left, top, right, bottom = glyph.box
        inside = shapes[max(int(top), 0) : int(bottom), max(int(left), 0) : int(right) + 1]
        if not (counts := np.bincount(inside.ravel(), minlength=2)[1:]).any():
            return glyph
        _, start, _, height, _ = stats[1 + counts.argmax()]
        return (
            Glyph(glyph.char, (left, start, right, start + height))
            if height > _LARGE * em
            else glyph
        )

    return [whole(glyph) if glyph in parts else glyph for glyph in glyphs]


def keypoints_of(glyphs: Sequence[Glyph], em: float) -> list[Keypoint]:
    """`em` is in pixels."""
    return [point for glyph in glyphs for point in _keypoints_of(glyph.char, *glyph.box, em)]


def _keypoints_of(
    char: str, left: float, top: float, right: float, bottom: float, em: float
) -> list[Keypoint]:
    x, y, inset = (left + right) / 2, (top + bottom) / 2, _INSET * em
    if not char or char in _MACRONS:
        return [Keypoint(left, y, RULE_START), Keypoint(right, y, RULE_END)]
    kind = _CLASS_OF.get(char, UNKNOWN)
    if bottom - top > _LARGE * em:
        return [Keypoint(x, top + inset, kind, char), Keypoint(x, bottom - inset, kind)]
    if right - left > _LARGE * em:
        return [Keypoint(left + inset, y, kind, char), Keypoint(right - inset, y, kind)]
    return [Keypoint(x, y, kind, char)]


def _drawn(page: pdfium.PdfPage) -> Iterator[tuple[str, float, float, float, float]]:
    """Glyphs, then horizontal rules as the empty string, each with left, bottom, right and top."""
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    text, surrogate = page.get_textpage(), 0
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        if 0xD800 <= code < 0xDC00:
            surrogate = code
            continue
        if 0xDC00 <= code < 0xE000:
            code = 0x10000 + (surrogate - 0xD800 << 10) + code - 0xDC00
        raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
        is_inked = right.value - left.value > 0.2 and top.value - bottom.value > 0.1
        if is_inked and code < 0x110000 and not 0xFE00 <= code <= 0xFE0F:
            # TeX's large symbols have the codes of control characters.
            yield (
                chr(code) if code > 32 else "\ufffd",
                left.value,
                bottom.value,
                right.value,
                top.value,
            )
    box = [ctypes.c_float() for _ in range(4)]
    for index in range(raw.FPDFPage_CountObjects(page)):
        shape = raw.FPDFPage_GetObject(page, index)
        if raw.FPDFPageObj_GetType(shape) == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPageObj_GetBounds(shape, *box)
            start, low, end, high = (side.value for side in box)
            if high - low < 2:
                stroke = (high - low) / 2  # bounds are grown by the stroke on every side
                yield "", start + stroke, low, end - stroke, high
