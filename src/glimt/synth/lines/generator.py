"""Prints whole receipts, and cuts out their lines as the text detector would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from glimt.synth.augment import Gray, Picture, Step, augment, effects, geometry
from glimt.synth.lines.text import extra_line, unknown
from glimt.synth.receipt import layout, page
from glimt.synth.receipt.printer import PrintedGlyph, Printer, PrintSize
from glimt.synth.receipt.typeface import FontSet
from glimt.synth.rng import Rng

HEIGHT = 32
#: Crops are widened this much, which leaves double-height digits enough frames.
STRETCH = 1.125
#: The most columns of a synthetic crop.
WIDTH = 320

#: Crops wait in a buffer of this many, so that a batch has many fonts.
_SHUFFLED = 512
#: Lines from `extra_line`, for each of the receipt's own.
_EXTRA_LINES = 0.33
#: The share of rules and other lines without text that are kept, to be read as nothing.
_TEXTLESS_SHARE = 0.2
_MARGIN = 40  # pixels of paper around the print

_PRINT = (
    Step(geometry.curl, 0.3, 0, 2),
    Step(geometry.thicken, 0.25, 0.3, 1),
    Step(effects.broken_strokes, 0.25, 0.3, 0.9),
    Step(effects.weak_columns, 0.2, 0.4, 1),
    Step(effects.weak_rows, 0.1, 0.2, 0.6),
    Step(effects.blur, 0.6, 0.018, 0.05),
    Step(effects.gain, 0.4, 1, 1.9),
    Step(effects.gamma, 0.25, 0, 0.5),
    Step(effects.mottle, 0.3, 0.2, 0.75),
    Step(effects.show_through, 0.15, 0.04, 0.2),
    Step(effects.specks, 0.1, 0.2, 0.8),
    Step(effects.stray_line, 0.03, 0.3, 0.85),
    Step(effects.invert, 0.02),  # white on black
    Step(effects.gain, 1, 0.65, 0.95),
    Step(effects.invert),
)
_CAMERA = (
    Step(effects.shadow, 0.3, 0.1, 0.5),
    Step(effects.mottle, 0.35, 0.03, 0.2),
    Step(effects.gain, 1, 0.6, 0.95),
    Step(geometry.shrink, 0.6, 11, 11),
    Step(effects.noise, 0.7, 0, 8),
    Step(effects.sharpen, 0.3, 0.3, 1.5),
    Step(effects.jpeg, 0.55, 35, 92),
    Step(effects.contrast, 0.3, 0.3, 0.75),
    Step(effects.uneven_light, 0.5, 0.03, 0.3),
)


@dataclass(frozen=True)
class Line:
    """A crop `HEIGHT` pixels high, and its text."""

    pixels: Gray
    text: str
    #: The column at the middle of each character, where that is known.
    centres: list[float] | None = None
    #: The size of the type while the pixels are clean ink. None for a photo.
    em: float | None = None


def crops(rng: Rng, fonts: Sequence[Path] = (), corpus: Sequence[str] = ()) -> Iterator[Line]:
    """Clean lines for ever. The same seed, fonts and word lists give the same ones."""
    font_set = FontSet(fonts)
    waiting: list[Line] = []
    while True:
        while len(waiting) < _SHUFFLED:
            # Receipts also print £ and €, which the recogniser has no class for.
            lines = _receipt_lines(rng, font_set, corpus)
            waiting += [line for line in lines if not unknown(line.text)]
        yield waiting.pop(rng.randrange(len(waiting)))


def augmented(rng: Rng, line: Line) -> Line:
    """Clean ink as a photo; or a photo as another detector might have cut it."""
    width = line.pixels.shape[1]
    if line.em is None:
        size = round(width * rng.uniform(0.92, 1.08)), HEIGHT
        scale = (size[0] - rng.uniform(0, 3)) / width, rng.uniform(0.88, 1.04)
        centre = (width - 1) / 2, (HEIGHT - 1) / 2 + rng.uniform(-1, 1)
        matrix = geometry.homography(centre, size, 0, scale)
        photo = geometry.warp(Picture(line.pixels, 0.7 * HEIGHT), matrix, size, fill=None)
        return Line(augment(rng, photo, [Step(effects.blur, 0.3, 0.014, 0.04)]).pixels, line.text)
    photo = augment(rng, Picture(line.pixels, line.em), (*_PRINT, *_CAMERA))
    photo = geometry.resize(photo, (width, HEIGHT), cv2.INTER_CUBIC)
    return Line(photo.pixels, line.text, line.centres)


def _receipt_lines(rng: Rng, fonts: FontSet, corpus: Sequence[str]) -> Iterator[Line]:
    receipt = layout.compose(rng, "kr" if rng.chance(0.85) else None, compact=False)
    lines, columns = list(receipt.lines), receipt.columns
    for _ in range(round(len(lines) * _EXTRA_LINES)):
        cell = page.Cell([extra_line(rng, columns, corpus)], 0, columns)
        extra = page.Line([cell], bold=rng.chance(0.15), display=rng.chance(0.05))
        lines.insert(rng.between(0, len(lines)), extra)
    receipt = replace(receipt, lines=lines, locale="kr")  # whose fonts have Hangul to match

    height = rng.uniform(28, 40)
    size = PrintSize(columns * height / 2, _MARGIN, height * rng.uniform(0.84, 1.15), height)
    rows = round(size.pitch * receipt.length) + 2 * _MARGIN
    printer = Printer(rng, fonts, receipt, size, -_MARGIN, rows)
    ink, y = printer.ink(), float(_MARGIN)
    for line, printed in zip(lines, printer.lines, strict=True):
        y += line.pitch * size.pitch
        glyphs = sorted(printer.glyphs[printed.start : printed.end])
        if line.kind == "text":
            yield from _cut_line(rng, ink, glyphs)
        elif rng.chance(_TEXTLESS_SHARE) and line.pitch * size.pitch > 0.5 * height:
            middle = rng.uniform(0.3, 0.7) * ink.shape[1], y - line.pitch * size.pitch / 2
            width, zoom = rng.between(WIDTH // 2, WIDTH), rng.uniform(0.6, 1) * HEIGHT / height
            matrix = geometry.homography(middle, (width, HEIGHT), 0, (zoom, 1.5 * zoom))
            crop = geometry.warp(Picture(ink, height), matrix, (width, HEIGHT))
            yield Line(crop.pixels, "", [], 0.7 * HEIGHT)


def _cut_line(rng: Rng, ink: Gray, glyphs: list[PrintedGlyph]) -> Iterator[Line]:
    """The line in pieces, each ending at a wide gap or where a crop is full."""
    start = 0
    while start < len(glyphs):
        first = glyphs[start]
        fill = rng.triangular(0.48, 1.03, 0.7)  # the ink's share of the crop's height
        is_latin = all(glyph.code < 128 for glyph in glyphs[start:])
        down = HEIGHT * fill / (first.height * (0.7 if is_latin else 0.78))
        across = max(down * _aspect(rng) * STRETCH, 5.5 / first.unit)
        margins = [rng.uniform(-0.5, 11 if rng.chance(0.9) else 18) / across for _ in range(2)]
        left = first.x - first.width / 2 - margins[0]
        widest_gap, end = rng.uniform(1.5, 6) * first.height, start + 1
        for before, glyph in pairwise(glyphs[start:]):
            is_full = (glyph.x + glyph.width / 2 + margins[1] - left) * across > WIDTH
            if is_full or glyph.x - before.x > widest_gap:
                break
            end += 1
        right = glyphs[end - 1].x + glyphs[end - 1].width / 2 + margins[1]
        width = min(WIDTH, max(12, round((right - left) * across)))
        # A batch is as wide as its widest crop, so most narrow ones are left out.
        if rng.chance(0.15 + (width / WIDTH) ** 2):
            # The rest of the line is masked, or the margins would show letters that have no label.
            since = int(glyphs[start - 1].x + glyphs[start - 1].width / 2) + 1 if start else 0
            until = int(glyphs[end].x - glyphs[end].width / 2) + 1 if end < len(glyphs) else None
            text, centres = _spelled(glyphs[start:end])
            y = first.y + first.drop - 0.015 * first.height
            points = np.array([(x - since, y) for x in centres], np.float32)
            part = Picture(ink[:, since:until], 0.78 * first.height, points)
            crop = _crop(rng, part, ((left + right) / 2 - since, y), (across, down), width, fill)
            yield Line(crop.pixels, text, crop.points[:, 0].tolist(), crop.em)
        start = end


def _aspect(rng: Rng) -> float:
    draw = rng.random()
    if draw < 0.1:
        return rng.uniform(0.5, 0.65)  # double height
    if draw > 0.94:
        return rng.uniform(1.4, 2.1)  # double width
    return rng.uniform(0.7, 1.25) if draw < 0.45 else rng.uniform(0.88, 1.12)


def _spelled(glyphs: list[PrintedGlyph]) -> tuple[str, list[float]]:
    """The text, and the middle of each of its characters and spaces."""
    text, centres = chr(glyphs[0].code), [glyphs[0].x]
    for before, glyph in pairwise(glyphs):
        if glyph.spaced:
            text += " "
            centres.append((before.x + before.width / 2 + glyph.x - glyph.width / 2) / 2)
        text += chr(glyph.code)
        centres.append(glyph.x)
    return text, centres


def _crop(
    rng: Rng,
    sheet: Picture,
    centre: tuple[float, float],
    scale: tuple[float, float],
    width: int,
    fill: float,
) -> Picture:
    """Off centre and tilted as far as the text stays inside, and sheared and tapered a little."""
    slack = HEIGHT * max(0, 1 - fill) / 2 + 1
    centre = centre[0], centre[1] + rng.uniform(-0.5, 0.5) * slack / scale[1]
    degrees = np.degrees(rng.uniform(-1, 1) * rng.random() * slack / max(HEIGHT, width / 2))
    shear = rng.gauss(0, 0.05) if rng.chance(0.93) else rng.uniform(-0.25, 0.25)
    taper = rng.uniform(-4, 4) / max(width, WIDTH // 2) ** 2  # moves an end by up to a pixel
    matrix = geometry.homography(centre, (width, HEIGHT), degrees, scale, shear, (taper, 0))
    return geometry.warp(sheet, matrix, (width, HEIGHT))
