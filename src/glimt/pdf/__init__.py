"""PDF pages as pictures, with their visible text. pypdfium2 is imported only when a PDF comes."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from PIL import Image

from glimt.errors import InputError

Box = tuple[float, float, float, float]  # left, top, right, bottom

_DPI = 220
_MAX_PIXELS = 24_000_000
_HEADER = re.compile(rb"%PDF-\d\.\d")
_MOST_JUNK = 16_384  # bytes before the header, such as those of a mail or an HTTP response
_LOCK = threading.Lock()  # PDFium may crash when two threads call it, even on different documents


@dataclass(frozen=True)
class Span:
    """A run of text on one line, with its box in the page picture's pixels."""

    text: str
    box: Box


@dataclass(frozen=True)
class Page:
    """`spans` is all the text that shows, or empty where only the picture tells."""

    image: Image.Image
    spans: tuple[Span, ...] = ()
    factor: int = 1  # by which a large picture was reduced


@dataclass(frozen=True)
class Character:
    """One of a text layer. Its boxes are in the page picture's pixels."""

    text: str
    box: Box  # as high as its font
    ink: tuple[int, int, int, int]  # round its glyph
    owner: int  # the address of its text object
    after_space: bool
    is_bold: bool
    is_italic: bool
    is_math: bool  # by the name of its font
    is_code: bool  # a typewriter's


@dataclass(frozen=True)
class Print:
    """Each character that shows on a page, and the measures of its picture."""

    size: tuple[float, float]  # in a PDF's points, or in pixels before any reduction
    unit: float  # the size of a pixel of its picture, measured likewise
    characters: tuple[Character, ...] = ()
    pictures: tuple[Box, ...] = ()  # that a PDF embeds


def is_pdf(data: bytes) -> bool:
    return bool(_HEADER.search(data, 0, _MOST_JUNK))


def clip(box: Box, width: float, height: float) -> Box:
    """The part of a box that lies on a page of this size."""
    left, top, right, bottom = (
        max(box[0], 0),
        max(box[1], 0),
        min(box[2], width),
        min(box[3], height),
    )
    if not (left < right and top < bottom):
        raise InputError(f"The box holds nothing of the page, which is {width:g} by {height:g}.")
    return left, top, right, bottom


def choose_page(page: int | None, count: int) -> int:
    """The index of a page, which may go unnamed only if it is the only one."""
    if page is None and count > 1:
        raise InputError(f"The file has {count} pages, so say which page to read.")
    if not 1 <= (number := 1 if page is None else page) <= count:
        raise InputError(f"There is no page {number}: the file has {count}.")
    return number - 1


def render(data: bytes, number: int | None, box: Box | None) -> tuple[Image.Image, Box]:
    """One page, or a box of it in points from its top left corner; and the box that was drawn."""
    with _document(data) as document:
        page = document[choose_page(number, len(document))]
        width, height = page.get_size()
        box = clip(box or (0, 0, width, height), width, height)
        return _bitmap(page, box)[0].to_pil().convert("RGB"), box


def count_pages(data: bytes) -> int:
    with _document(data) as document:
        return len(document)


def read_page(data: bytes, number: int) -> Page:
    """A whole page with its visible text."""
    from glimt.pdf.text import visible_text

    with _document(data) as document:
        page = document[choose_page(number, len(document))]
        bitmap, scale = _bitmap(page, None)
        found = Page(bitmap.to_pil().convert("RGB"), visible_text(page, bitmap, scale))
        bitmap.close()
        return found


def read_print(data: bytes, number: int | None) -> tuple[Image.Image, Print]:
    from glimt.pdf.text import picture_boxes, visible_characters

    with _document(data) as document:
        page = document[choose_page(number, len(document))]
        bitmap, scale = _bitmap(page, None)
        found = (
            bitmap.to_pil().convert("RGB"),
            Print(
                (bitmap.width / scale, bitmap.height / scale),
                1 / scale,
                visible_characters(page, bitmap, scale),
                picture_boxes(page, bitmap),
            ),
        )
        bitmap.close()
        return found


@contextmanager
def _document(data: bytes) -> Iterator[Any]:
    import pypdfium2

    header = _HEADER.search(data, 0, _MOST_JUNK)
    with _LOCK:
        try:
            with pypdfium2.PdfDocument(data[header.start() if header else 0 :]) as document:
                document.init_forms()  # or filled fields are not drawn
                yield document
        except pypdfium2.PdfiumError as error:
            locked = "password" in str(error).lower()
            cause = "needs a password" if locked else "is truncated or damaged"
            raise InputError(f"The PDF {cause}.") from error


def _bitmap(page: Any, box: Box | None) -> tuple[Any, float]:
    width, height = page.get_size()
    left, top, right, bottom = clip(box or (0, 0, width, height), width, height)
    if min(right - left, bottom - top) < 1:
        raise InputError("The box is less than a point wide or high.")
    scale = min(_DPI / 72, math.sqrt(_MAX_PIXELS / ((right - left) * (bottom - top))))
    return page.render(scale, crop=(left, height - bottom, width - right, top)), scale
