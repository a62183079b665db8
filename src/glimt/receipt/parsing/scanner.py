"""A file becomes its receipts: through its visible text if it has a usable one, else by OCR."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from threading import Lock

import numpy as np
from PIL import Image

from glimt import images, releases
from glimt.ocr import models
from glimt.ocr.detection import MOST_LINES, Pixels, RotatedBox
from glimt.ocr.lines import Line, LineReader
from glimt.ocr.recognition import Glyph
from glimt.pdf import Page, Span
from glimt.receipt.parsing.hints import Hints
from glimt.receipt.parsing.parser import Parser
from glimt.receipt.parsing.parts import read_parts
from glimt.receipt.record import Receipt
from glimt.receipt.tagging.tagger import Tagger

LARGEST_PICTURE = 17_000_000  # pixels; a larger one is reduced by a whole factor
_BAND = 64  # rows


class Scanner:
    """Reads whole receipts. Its networks load when a picture first needs them."""

    def __init__(
        self,
        hints: Hints | None = None,
        hangul_model: releases.Model = None,
        tagger_model: releases.Model = None,
        threads: int | None = None,
    ) -> None:
        self._hints, self._threads = hints or Hints(), threads
        self._hangul_model, self._tagger_model = hangul_model, tagger_model
        self._loading = Lock()

    def read(self, content: bytes | Image.Image) -> tuple[Receipt, ...]:
        """The record of each receipt in a file; at least one."""
        pages, layered = self.pages(content)
        receipts = read_parts(pages, self.parser())
        # A layer with no total may be a letterhead, a stamp, or garbled.
        doubted = layered.intersection(p for r in receipts if r.total is None for p in r.pages)
        if not doubted:
            return receipts
        for number in doubted:
            page = images.open_page(content, number, LARGEST_PICTURE)
            pages[number - 1] = self._lines(*_pixels(page))
        again = read_parts(pages, self.parser())
        return max(receipts, again, key=lambda read: sum(len(each.evidence) for each in read))

    def pages(self, content: bytes | Image.Image) -> tuple[list[list[Line]], set[int]]:
        """The lines of each page, and the pages whose lines are a PDF's own text."""
        pages: list[list[Line]] = []
        layered = set()
        for page in images.open_pages(content, LARGEST_PICTURE):
            if _has_text_layer(page):
                pages.append(list(map(_layer_line, page.spans)))
                layered.add(len(pages))
            else:
                pixels = _pixels(page)
                del page  # a photo's second copy
                pages.append(self._lines(*pixels))
        return pages, layered

    def ocr(self) -> LineReader:
        with self._loading:
            return self._networks

    def parser(self) -> Parser:
        with self._loading:
            return self._parser

    @cached_property
    def _parser(self) -> Parser:
        return Parser(Tagger(self._tagger_model), self._hints)

    @cached_property
    def _networks(self) -> LineReader:
        korean = models.hangul(self._hangul_model, self._threads)
        detector, latin = (models.pp_ocr(part, self._threads) for part in ("det", "rec"))
        return LineReader(detector, latin, korean)

    def _lines(self, pixels: Pixels, factor: int) -> list[Line]:
        return [replace(line, strip=line.strip.scaled(factor)) for line in self.ocr().read(pixels)]


def _pixels(page: Page) -> tuple[Pixels, int]:
    """And the factor by which they are reduced. A PDF's page may still be too large."""
    image = page.image
    factor = math.ceil(math.sqrt(image.width * image.height / LARGEST_PICTURE))
    return _bgr(image.reduce(factor) if factor > 1 else image), factor * page.factor


def _bgr(image: Image.Image) -> Pixels:
    image = images.on_paper(image)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _BAND):  # or Pillow would make two whole copies
        band = image.crop((0, top, image.width, min(top + _BAND, image.height))).convert("RGB")
        pixels[top : top + _BAND].reshape(-1)[:] = np.frombuffer(
            band.tobytes("raw", "BGR"), np.uint8
        )
    return pixels


def _has_text_layer(page: Page) -> bool:
    text = "".join(span.text for span in page.spans)
    return 4 <= len(page.spans) <= MOST_LINES and text.count("\ufffd") <= len(text) / 50


def _layer_line(span: Span) -> Line:
    left, top, right, bottom = span.box
    size = max(right - left, 1), max(bottom - top, 1) * 1.2  # a detector's boxes have margins
    glyphs = (Glyph(char, 1.0, (at + 0.5) / len(span.text)) for at, char in enumerate(span.text))
    return Line(RotatedBox((left + right) / 2, (top + bottom) / 2, *size, 0.0), tuple(glyphs))
