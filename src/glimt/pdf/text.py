"""A page's text layer, if it says just what a person sees on the page.

A layer may hold text that is covered, white, blacked out or cropped away, or a scanner's own
reading. So the page is drawn a second time without its text, and each character must show in the
difference.
"""

import ctypes
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

from glimt.pdf import Box, Character, Span

_CONTRAST = 32  # levels of 255, below which print is not seen
_SHOWN = 0.6  # of a character's width and height; with less, it is partly covered
_SMALLEST = 3  # points; smaller type is a line of specks
_SCAN = 0.2  # of the page; pictures that cover more may be the document itself
_MOST_CHARACTERS = 50_000
_HYPHENS = (0x02, 0xAD, 0xFFFE)  # what a hyphen at the end of a line is stored as
_UNDRAWN = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_BOLD = re.compile(r"(?i:bold|black|heavy|demi|medi(?!um))|BX|CMB\d|-B[dI]?$|T[BZ]I?$")
_ITALIC = re.compile(
    r"(?i:ital|obli|slant)|(?:CM|SF|EC)(?:BX)?(?:TI|SL|BI|SSI|MI)|-(?:B?I|\w*It)$|T[BZ]?I$"
)
_MATH = re.compile(
    r"(?i:math(?!jax_(?:main|sans|type))|symbol|stmary|rsfs|wasy|dsrom|bbm|[tp]x(?:mi|sy|ex))"
    r"|CM(?:B|BR)?(?:MI|SY|EX)|MS[AB]M|EU[FSRE]|MT(?:MI|SY|EX)"
    r"|[A-Z]{2}(?:MIB?|SY)\d"
)
_CODE = re.compile(
    r"(?i:mono(?!type)|courier|consol|menlo|monaco|typewriter|nimbusmon|gyrecursor|code(?:pro|-|$))"
    r"|(?:CM|SF|EC|TC)(?:S?L?|I)TT|(?i:t[1x]x?tt)|SF[SI]T\d"
)


def visible_text(page: Any, bitmap: Any, scale: float) -> tuple[Span, ...]:
    """The text of a page that `bitmap` shows at `scale`; none if the picture must be read instead.

    The page loses its text objects.
    """
    if _has_annotations(page) or _is_scan(page):
        return ()
    shown, is_whole = _shown(page, bitmap, scale)
    return tuple(_spans(shown)) if is_whole else ()


def visible_characters(page: Any, bitmap: Any, scale: float) -> tuple[Character, ...]:
    """Those that surely show, for a caller that finds out itself which ink they leave."""
    return tuple(_shown(page, bitmap, scale)[0])


def _shown(page: Any, bitmap: Any, scale: float) -> tuple[list[Character], bool]:
    """The characters that show; and whether no other lies under, or over, something else."""
    layer = page.get_textpage()
    if layer.count_chars() > _MOST_CHARACTERS:
        return [], False
    characters = list(_characters(layer, bitmap.get_posconv(page), bitmap.width, bitmap.height))
    if not characters:
        return [], False
    for owner in {character.owner for character in characters}:
        handle = ctypes.cast(owner, raw.FPDF_PAGEOBJECT)
        raw.FPDFTextObj_SetTextRenderMode(handle, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    pixels, background = bitmap.to_numpy(), page.render(scale)
    paper, doubted = background.to_numpy(), _overlapping(characters, pixels.shape[:2])
    shown, is_whole = [], not doubted
    for character in characters:
        seen = pixels[_window(character)]
        left, top, right, bottom = character.box
        is_tiny = max(right - left, bottom - top) < _SMALLEST * scale
        # The box of a hyphen that ends a line is only as high as its ink.
        if (
            is_tiny and (character.text != "-" or right - left < 1.5 * scale)
        ) or character in doubted:
            continue
        if _fills(np.abs(seen.astype(np.int16) - paper[_window(character)]).max(2) > _CONTRAST):
            shown.append(character)
        elif np.ptp(seen, axis=(0, 1)).max() > _CONTRAST:  # something else is printed in its place
            is_whole = False
    return shown, is_whole


def _window(character: Character) -> tuple[slice, slice]:
    left, top, right, bottom = character.ink
    return slice(top, bottom), slice(left, right)


def _has_annotations(page: Any) -> bool:
    """Form fields, stamps and markup are drawn over the page, and are no part of its layer."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind not in _UNDRAWN:
            return True
    return False


def picture_boxes(page: Any, bitmap: Any) -> tuple[Box, ...]:
    """Those of the page's embedded pictures, in the pixels of `bitmap`."""
    positions = bitmap.get_posconv(page)
    return tuple(_in_pixels(positions, *box) for box in _pictures(page))


def _pictures(page: Any) -> Iterator[Box]:
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        box, form = picture.get_bounds(), picture.container
        while form is not None:
            box, form = form.get_matrix().on_rect(*box), form.container
        yield box


def _in_pixels(positions: Any, left: float, bottom: float, right: float, top: float) -> Box:
    corners = positions.to_bitmap(left, top), positions.to_bitmap(right, bottom)
    (x0, x1), (y0, y1) = map(sorted, zip(*corners, strict=True))
    return x0, y0, x1, y1


def _is_scan(page: Any) -> bool:
    area = sum((box[2] - box[0]) * (box[3] - box[1]) for box in _pictures(page))
    return bool(area > _SCAN * page.get_width() * page.get_height())


def _characters(layer: Any, positions: Any, width: int, height: int) -> Iterator[Character]:
    """Those whose middle lies on the page."""

    def place(index: int, loose: bool) -> Box:
        return _in_pixels(positions, *layer.get_charbox(index, loose=loose))

    after_space, styles = False, {}
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        if 0xDC00 <= code < 0xE000:  # PDFium gives a math letter as two halves, in one place
            continue
        text = chr(code) if code < 0x110000 else "\ufffd"
        if 0xD800 <= code < 0xDC00:
            halves = text + chr(raw.FPDFText_GetUnicode(layer, index + 1) & 0xFFFF)
            text = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")[0]
        text = "-" if code in _HYPHENS else text
        owner = ctypes.cast(raw.FPDFText_GetTextObject(layer, index), ctypes.c_void_p).value
        if text.isspace() or not text.isprintable() or owner is None:
            after_space = True
            continue
        left, top, right, bottom = map(int, place(index, loose=False))
        if 0 <= (left + right) / 2 < width and 0 <= (top + bottom) / 2 < height:
            if owner not in styles:
                styles[owner] = _style(layer, index)
            ink = max(left, 0), max(top, 0), right + 1, bottom + 1
            yield Character(text, place(index, loose=True), ink, owner, after_space, *styles[owner])
            after_space = False


def _style(layer: Any, index: int) -> tuple[bool, bool, bool, bool]:
    """Bold, italic, math and code, by the font's name: TeX's fonts don't set the flags reliably."""
    buffer = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(layer, index, buffer, len(buffer), ctypes.c_int())
    name = buffer.value.decode("latin-1").rpartition("+")[2].removesuffix("-Identity-H")
    bold, italic, math, code = (bool(kind.search(name)) for kind in (_BOLD, _ITALIC, _MATH, _CODE))
    return bold, italic, math, code and not math


def _overlapping(characters: Sequence[Character], shape: tuple[int, int]) -> set[Character]:
    """The letters and digits that lie under or over another text object's."""
    numbers = {owner: number for number, owner in enumerate({c.owner for c in characters}, 1)}
    drawn = [c for c in characters if unicodedata.category(c.text) not in ("Mn", "Sk", "Lm")]
    first, last = np.zeros(shape, np.uint16), np.zeros(shape, np.uint16)
    for early, late in zip(reversed(drawn), drawn, strict=True):
        first[_window(early)], last[_window(late)] = numbers[early.owner], numbers[late.owner]
    differs = first != last
    return {c for c in drawn if c.text.isalnum() and differs[_window(c)].mean() > 0.5}


def _fills(ink: NDArray[np.bool_]) -> bool:
    """Whether ink reaches across most of its box both ways. A box has a pixel to spare a side."""
    lines = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
    return all(
        len(inked) and inked[-1] - inked[0] + 3 >= _SHOWN * size
        for inked, size in zip(lines, ink.shape, strict=True)
    )


def _spans(characters: Sequence[Character]) -> Iterator[Span]:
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
