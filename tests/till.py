"""Made-up receipts for tests: typed as text, then given as lines, a picture or a PDF."""

import re
import textwrap
import unicodedata
from functools import cache
from pathlib import Path

import typst
from PIL import Image, ImageDraw, ImageFont

import glimt
from glimt.ocr.detection import RotatedBox
from glimt.ocr.lines import Line
from glimt.ocr.recognition import Glyph
from glimt.receipt.parsing.hints import Hints
from glimt.receipt.parsing.parser import Parser
from glimt.receipt.parsing.parts import read_parts
from glimt.receipt.tagging.tagger import Tagger

TYPEFACES = Path(glimt.__file__).parent / "synth" / "typefaces"
CELL, PITCH = 12, 30

CAFE = """
         HERON CAFE
       52 Orchard Road
      Salem, OR 97301
     Tel (503) 555-0117
    03/04/2025   9:41 AM
    2 Flat White      8.00
    1 Almond Scone    3.75
    Subtotal         11.75
    Tax               0.94
    Total            12.69
"""

BUNSIK = """
    상호: 행복분식 강남점
    사업자번호: 123-45-67890
    주소: 서울 강남구 테헤란로 12
    전화: 02-555-0123
    2025-03-04 12:30
    상품명      단가  수량    금액
    김밥       3,500    2    7,000
    라면       4,000    1    4,000
    부 가 세                 1,000
    합    계                11,000
"""


def columns(text):
    return sum(1 + (unicodedata.east_asian_width(char) == "W") for char in text)


def runs(text):
    """Each run of words with its row and column. Two spaces end a run."""
    for row, line in enumerate(textwrap.dedent(text).strip("\n").splitlines()):
        for run in re.finditer(r"\S+(?: \S+)*", line):
            yield row, columns(line[: run.start()]), run[0]


def lines(text, probability=1.0):
    """What a faultless recogniser would give."""
    found = []
    for row, column, run in runs(text):
        width = columns(run)
        places = [(columns(run[:at]) + columns(char) / 2) / width for at, char in enumerate(run)]
        strip = RotatedBox(
            (column + width / 2 + 2) * CELL, (row + 1) * PITCH, width * CELL, 28, 0.0
        )
        glyphs = (Glyph(char, probability, place) for char, place in zip(run, places, strict=True))
        found.append(Line(strip, tuple(glyphs)))
    return found


tagger = cache(Tagger)


def parts(pages, **hints):
    return read_parts(pages, Parser(tagger(), Hints(**hints)))


def parse(pages, **hints):
    (receipt,) = parts(pages, **hints)
    return receipt


def record(text, **options):
    return parse([lines(text)], **options)


def picture(text):
    placed = list(runs(text))
    width = max(column + columns(run) for _, column, run in placed) * CELL + 4 * CELL
    image = Image.new("RGB", (width, (placed[-1][0] + 3) * PITCH), "white")
    latin = ImageFont.truetype(TYPEFACES / "DejaVuSansMono.ttf", 20)
    hangul = ImageFont.truetype(TYPEFACES / "gulim.ttf", 23)
    draw = ImageDraw.Draw(image)
    for row, column, run in placed:
        for at, char in enumerate(run):
            corner = (column + columns(run[:at]) + 2) * CELL, (row + 1.5) * PITCH
            draw.text(corner, char, "black", latin if char.isascii() else hangul, "lm")
    return image


def pdf(*pages):
    """A PDF with a text layer."""
    blocks = (f"```\n{textwrap.dedent(page)}\n```" for page in pages)
    source = "#set page(width: 9cm, height: auto)\n" + "\n#pagebreak()\n".join(blocks)
    return typst.compile(source.encode(), ignore_system_fonts=True)
