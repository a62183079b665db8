"""PDF pages as pictures, with their text layer. pypdfium2 is imported only when a PDF comes."""

import math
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
_LOCK = threading.Lock()  # PDFium may crash when two threads call it, even on different documents


@dataclass(frozen=True)
class Span:
    """A run of text on one line, with its box in the page picture's pixels."""

    text: str
    box: Box


@dataclass(frozen=True)
class Page:
    image: Image.Image
    spans: tuple[Span, ...] = ()


def is_pdf(data: bytes) -> bool:
    return data[:1024].lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def check_page(page: int, count: int) -> None:
    if not 1 <= page <= count:
        raise InputError(f"There is no page {page}: the file has {count}.")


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


def render(data: bytes, number: int | None, box: Box | None) -> Image.Image:
    """One page, or a box of it in points from its top left corner."""
    with _document(data) as document:
        if number is None and len(document) > 1:
            raise InputError(f"The PDF has {len(document)} pages, so say which page to read.")
        check_page(number or 1, len(document))
        image: Image.Image = _bitmap(document[(number or 1) - 1], box).to_pil().convert("RGB")
        return image


def count_pages(data: bytes) -> int:
    with _document(data) as document:
        return len(document)


def read_page(data: bytes, number: int) -> Page:
    """A whole page with its text layer."""
    with _document(data) as document:
        page = document[number - 1]
        bitmap = _bitmap(page, None)
        found = Page(bitmap.to_pil().convert("RGB"), tuple(_spans(page, bitmap)))
        bitmap.close()
        return found


@contextmanager
def _document(data: bytes) -> Iterator[Any]:
    import pypdfium2

    with _LOCK:
        try:
            with pypdfium2.PdfDocument(data) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            locked = "password" in str(error).lower()
            cause = "needs a password" if locked else "is truncated or damaged"
            raise InputError(f"The PDF {cause}.") from error


def _bitmap(page: Any, box: Box | None) -> Any:
    width, height = page.get_size()
    left, top, right, bottom = clip(box or (0, 0, width, height), width, height)
    if min(right - left, bottom - top) < 1:
        raise InputError("The box is less than a point wide or high.")
    scale = min(_DPI / 72, math.sqrt(_MAX_PIXELS / ((right - left) * (bottom - top))))
    return page.render(scale, crop=(left, height - bottom, width - right, top))


def _spans(page: Any, bitmap: Any) -> Iterator[Span]:
    """Characters joined until a line ends or a gap wider than their height comes."""
    import pypdfium2.raw

    layer, place = page.get_textpage(), bitmap.get_posconv(page).to_bitmap
    text, box = "", (0.0, 0.0, 0.0, 0.0)
    for index in range(layer.count_chars()):
        code = pypdfium2.raw.FPDFText_GetUnicode(layer, index)
        char = chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"
        if char.isspace() or not char.isprintable():
            text += " " * bool(text)
            continue
        left, bottom, right, top = layer.get_charbox(index, loose=True)
        (x0, x1), (y0, y1) = map(sorted, zip(place(left, top), place(right, bottom), strict=True))
        size = max(y1 - y0, 1)
        if text and not (-size < x0 - box[2] < size and box[1] < (y0 + y1) / 2 < box[3]):
            yield Span(" ".join(text.split()), box)
            text = ""
        box = (
            (box[0], min(box[1], y0), max(box[2], x1), max(box[3], y1))
            if text
            else (x0, y0, x1, y1)
        )
        text += char
    if text:
        yield Span(" ".join(text.split()), box)
