"""A page's text layer, if it says just what a person sees on the page.

A layer may hold text that is covered, white, blacked out or cropped away, or a scanner's own
reading. So the page is drawn a second time without its text, and each character must show in the
difference.
"""

import ctypes
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

from glimt.pdf import Box, Span

_CONTRAST = 32  # levels of 255, below which print is not seen
_SHOWN = 0.6  # of a character's width and height; with less, it is partly covered
_SMALLEST = 3  # points; smaller type is a line of specks
_SCAN = 0.2  # of the page; pictures that cover more may be the document itself
_MOST_CHARACTERS = 50_000
_HYPHENS = (0x02, 0xAD, 0xFFFE)  # what a hyphen at the end of a line is stored as
_UNDRAWN = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


@dataclass(frozen=True)
class _Character:
    text: str
    box: Box  # as high as its font, in pixels
    ink: tuple[slice, slice]  # the rows and columns of its glyph
    owner: int  # the address of its text object
    after_space: bool


def visible_text(page: Any, bitmap: Any, scale: float) -> tuple[Span, ...]:
    """The text of a page that `bitmap` shows at `scale`; none if the picture must be read instead.

    The page loses its text objects.
    """
    if _has_annotations(page) or _is_scan(page):
        return ()
    layer = page.get_textpage()
    if layer.count_chars() > _MOST_CHARACTERS:
        return ()
    characters = list(_characters(layer, bitmap.get_posconv(page), bitmap.width, bitmap.height))
    if not characters:
        return ()
    for owner in {character.owner for character in characters}:
        handle = ctypes.cast(owner, raw.FPDF_PAGEOBJECT)
        raw.FPDFTextObj_SetTextRenderMode(handle, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    pixels, background = bitmap.to_numpy(), page.render(scale)
    paper = background.to_numpy()
    if _overlap(characters, pixels.shape[:2]):
        return ()
    shown = []
    for character in characters:
        seen = pixels[character.ink]
        left, top, right, bottom = character.box
        if max(right - left, bottom - top) < _SMALLEST * scale:
            continue
        if _fills(np.abs(seen.astype(np.int16) - paper[character.ink]).max(2) > _CONTRAST):
            shown.append(character)
        elif np.ptp(seen, axis=(0, 1)).max() > _CONTRAST:  # something else is printed in its place
            return ()
    return tuple(_spans(shown))


def _has_annotations(page: Any) -> bool:
    """Form fields, stamps and markup are drawn over the page, and are no part of its layer."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind not in _UNDRAWN:
            return True
    return False


def _is_scan(page: Any) -> bool:
    area = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        box, form = picture.get_bounds(), picture.container
        while form is not None:
            box, form = form.get_matrix().on_rect(*box), form.container
        area += (box[2] - box[0]) * (box[3] - box[1])
    return bool(area > _SCAN * page.get_width() * page.get_height())


def _characters(layer: Any, positions: Any, width: int, height: int) -> Iterator[_Character]:
    """Those whose middle lies on the page."""

    def place(index: int, loose: bool) -> Box:
        left, bottom, right, top = layer.get_charbox(index, loose=loose)
        corners = positions.to_bitmap(left, top), positions.to_bitmap(right, bottom)
        (x0, x1), (y0, y1) = map(sorted, zip(*corners, strict=True))
        return x0, y0, x1, y1

    after_space = False
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        text = chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"
        text = "-" if code in _HYPHENS else text
        owner = ctypes.cast(raw.FPDFText_GetTextObject(layer, index), ctypes.c_void_p).value
        if text.isspace() or not text.isprintable() or owner is None:
            after_space = True
            continue
        left, top, right, bottom = map(int, place(index, loose=False))
        if 0 <= (left + right) / 2 < width and 0 <= (top + bottom) / 2 < height:
            ink = slice(max(top, 0), bottom + 1), slice(max(left, 0), right + 1)
            yield _Character(text, place(index, loose=True), ink, owner, after_space)
            after_space = False


def _overlap(characters: Sequence[_Character], shape: tuple[int, int]) -> bool:
    """Whether a letter or digit lies under or over another text object's."""
    numbers = {owner: number for number, owner in enumerate({c.owner for c in characters}, 1)}
    drawn = [c for c in characters if unicodedata.category(c.text) not in ("Mn", "Sk", "Lm")]
    first, last = np.zeros(shape, np.uint16), np.zeros(shape, np.uint16)
    for early, late in zip(reversed(drawn), drawn, strict=True):
        first[early.ink], last[late.ink] = numbers[early.owner], numbers[late.owner]
    return any((first[c.ink] != last[c.ink]).mean() > 0.5 for c in drawn if c.text.isalnum())


def _fills(ink: NDArray[np.bool_]) -> bool:
    """Whether ink reaches across most of its box both ways. A box has a pixel to spare a side."""
    lines = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
    return all(
        len(inked) and inked[-1] - inked[0] + 3 >= _SHOWN * size
        for inked, size in zip(lines, ink.shape, strict=True)
    )


def _spans(characters: Sequence[_Character]) -> Iterator[Span]:
    """Characters joined until a line ends or a gap wider than their height comes."""
    text, box = "", (0.0, 0.0, 0.0, 0.0)
    for character in characters:
        x0, y0, x1, y1 = character.box
        size = max(y1 - y0, 1)
        if text and -size < x0 - box[2] < size and box[1] < (y0 + y1) / 2 < box[3]:
            text += " " * character.after_space + character.text
            box = box[0], min(box[1], y0), max(box[2], x1), max(box[3], y1)
            continue
        if text:
            yield Span(text, box)
        text, box = character.text, character.box
    if text:
        yield Span(text, box)
