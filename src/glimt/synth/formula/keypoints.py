"""The keypoints of a typeset formula, which the network learns to detect and point at.

A glyph has one at its centre. A rule, or a glyph too large for one crop, has one at each end.
"""

import ctypes
from collections.abc import Iterator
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


def read_pages(pdf: bytes, scale: float, em: float) -> Iterator[tuple[Gray, list[Keypoint]]]:
    """Each page's ink, and its keypoints in pixels and in drawing order. `em` is in pixels too."""
    document = pdfium.PdfDocument(pdf)
    for page in document:
        ink = 255 - page.render(scale, grayscale=True).to_numpy().squeeze()
        across, down = ink.shape[1] / page.get_width(), ink.shape[0] / page.get_height()
        components = None
        keypoints: list[Keypoint] = []
        for char, left, bottom, right, top in _drawn(page):
            left, right = left * across, right * across
            top, bottom = len(ink) - top * down, len(ink) - bottom * down
            # A tall delimiter is built of parts, and its box holds only one of them.
            if char in _STRETCHY:
                components = components or cv2.connectedComponentsWithStats(
                    (ink >= 64).view(np.uint8)
                )
                _, shapes, stats, _ = components
                inside = shapes[max(int(top), 0) : int(bottom), max(int(left), 0) : int(right) + 1]
                if (counts := np.bincount(inside.ravel(), minlength=2)[1:]).any():
                    _, start, _, height, _ = stats[1 + counts.argmax()]
                    if height > _LARGE * em:
                        top, bottom = start, start + height
            keypoints += _keypoints_of(char, left, top, right, bottom, em)
        yield ink, keypoints
    document.close()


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
        if 32 < code < 0x110000 and right.value - left.value > 0.2 and not 0xFE00 <= code <= 0xFE0F:
            yield chr(code), left.value, bottom.value, right.value, top.value
    box = [ctypes.c_float() for _ in range(4)]
    for index in range(raw.FPDFPage_CountObjects(page)):
        shape = raw.FPDFPage_GetObject(page, index)
        if raw.FPDFPageObj_GetType(shape) == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPageObj_GetBounds(shape, *box)
            start, low, end, high = (side.value for side in box)
            if high - low < 2:
                stroke = (high - low) / 2  # bounds are grown by the stroke on every side
                yield "", start + stroke, low, end - stroke, high
