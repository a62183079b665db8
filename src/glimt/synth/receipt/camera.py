"""Photographs one window of a printed page, and reports where every character landed."""

import math
from typing import NamedTuple

import numpy as np

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.synth.augment import Gray, Picture, Points, Step, augment, effects, geometry
from glimt.synth.receipt.page import Page, Span
from glimt.synth.receipt.printer import PrintedGlyph, Printer, PrintSize
from glimt.synth.receipt.typeface import FontSet
from glimt.synth.rng import Rng

#: Rows printed beyond the window, which rotation and curl may bring into it.
_OVERSCAN = 40
#: The usual size of the type. A camera blurs small and large print by as many pixels.
_EM = 24

#: The augmentation that TinyReceiptVQA's model card describes.
_MILD = (
    Step(effects.contrast, 1, 0.8, 1.2),
    Step(effects.gain, 1, 0.85, 1.15),
    Step(effects.blur, 0.3, 0.013, 0.037),
)
_PRINT = (
    Step(effects.broken_strokes, 0.2, 0.2, 0.8),
    Step(effects.blur, 0.6, 0.017, 0.052),
    Step(effects.gain, 0.35, 1, 1.8),
    Step(effects.gain, 0.4, 0.4, 1),
    Step(effects.mottle, 0.3, 0.2, 0.65),
    Step(effects.weak_columns, 0.15, 0.3, 0.8),
    Step(effects.specks, 0.15, 0.1, 0.6),
)
#: From ink to luminance: the ink is not quite black, nor the paper white.
_PAPER = (Step(effects.gain, 0.9, 0.65, 1), Step(effects.invert), Step(effects.gain, 0.7, 0.8, 1))
_LIGHT = (
    Step(effects.gain, 0.35, 1, 1.15),
    Step(effects.uneven_light, 0.5, 0.05, 0.5),
    Step(effects.mottle, 0.3, 0.02, 0.15),
    Step(effects.noise, 0.6, 0, 9),
)
_HEAVY_SHARE = 0.85


class PlacedSpan(NamedTuple):
    """A span, and the glyph of its first non-space character.

    `whole`: its line is all in view. `hidden`: none of its line is. Neither: the line is cut.
    """

    span: Span
    first_glyph: int
    whole: bool
    hidden: bool


class Photo(NamedTuple):
    """Black print on white. `glyphs` has the fields of `PrintedGlyph` for each one in view."""

    image: Gray
    glyphs: Points
    placed: list[PlacedSpan]


def photograph(rng: Rng, fonts: FontSet, page: Page) -> Photo:
    """All of a compact page, or a window of a tall one, mostly its top."""
    compact = page.compact
    degrees = rng.gauss(0, 0.7) if rng.chance(0.82) else rng.uniform(-3.5, 3.5)
    degrees *= 0 if rng.chance(0.25) else 0.5 if compact and page.length > 12 else 1
    slope = abs(math.sin(math.radians(degrees)))
    bend = rng.uniform(2, 5 if compact else 12) * rng.chance(0.15 if compact else 0.3)
    size, top = _frame(rng, page, slope, bend)
    first = math.floor(max(top - _OVERSCAN, -rng.uniform(8, 70)))
    last = min(top + HEIGHT + _OVERSCAN, size.pitch * page.length + rng.uniform(8, 70))
    printer = Printer(rng, fonts, page, size, first, round(last - first))
    glyphs = np.array(printer.glyphs, np.float32).reshape(-1, len(PrintedGlyph._fields))
    sheet = Picture(printer.ink(), _EM, glyphs)
    if bend:
        sheet = geometry.curl(rng, sheet, bend)

    slack = 0.8 * max(0.0, (WIDTH - size.text_width) / 2 - 4 - slope * HEIGHT / 2)
    centre = (
        size.margin + size.text_width / 2 + rng.uniform(-slack, slack),
        top - first + HEIGHT / 2,
    )
    skew = rng.chance(0.4) * (0.3 if compact else 1.0)
    shear, across, down = (rng.gauss(0, spread * skew) for spread in (0.02, 6e-5, 1.2e-4))
    matrix = geometry.homography(centre, (WIDTH, HEIGHT), degrees, (1, 1), shear, (across, down))
    table = rng.between(50, 240) * rng.chance(0.15 if compact else 0.4)
    photo = geometry.warp(sheet, matrix, (WIDTH, HEIGHT), fill=table)
    return Photo(~photo.pixels, *_locate(printer, photo.points))


def degrade(rng: Rng, image: Gray, mild: bool = False) -> Gray:
    """A `Photo`'s image with a real print's faults and a real camera's; or with `mild` ones."""
    heavy = not mild and rng.chance(_HEAVY_SHARE)
    steps = (*_PRINT, *_PAPER, *_LIGHT) if heavy else (*_PAPER, *_MILD)
    jpeg = Step(effects.jpeg, 0 if mild else 0.2, 25, 85)
    return augment(rng, Picture(~image, _EM), (*steps, jpeg)).pixels


def jitter(rng: Rng, image: Gray) -> Gray:
    """A real photo, turned a little and mildly changed."""
    return augment(rng, Picture(image, _EM), (Step(geometry.tilt, 0.5, -1.5, 1.5), *_MILD)).pixels


def _frame(rng: Rng, page: Page, slope: float, bend: float) -> tuple[PrintSize, float]:
    """The size of the print, and the window's upper edge, measured down from the first line."""
    text_width = WIDTH * (rng.uniform(0.84, 0.97) if rng.chance(0.8) else rng.uniform(0.68, 0.84))
    column = text_width / page.columns
    if page.compact:
        room = HEIGHT - rng.uniform(8, 24) - slope * text_width - 2 * bend
        pitch = min(room / page.length, column * rng.uniform(2.0, 3.6))
        top = -(HEIGHT - room) / 2 - (room - pitch * page.length) * rng.uniform(0, 0.6)
    else:
        pitch = min(44.0, max(18.0, column * rng.uniform(1.15, 2.6)))
        top = -rng.uniform(2, 30 if rng.chance(0.7) else 90)
        if rng.chance(0.4):
            top = rng.uniform(0, max(20.0, pitch * page.length - HEIGHT * 0.85))
    fill = rng.uniform(0.95 if pitch < 22 else 0.78, 1.12)
    glyph_height = min(pitch * fill, column * rng.uniform(2.2, 3.0))
    return PrintSize(text_width, rng.uniform(6, 45), pitch, glyph_height), top


def _locate(printer: Printer, glyphs: Points) -> tuple[Points, list[PlacedSpan]]:
    """The characters whose centres are in the picture, and how much of each span is in view."""
    beyond_x = np.abs(glyphs[:, 0] - (WIDTH - 1) / 2) - (WIDTH - 1) / 2
    beyond_y = np.abs(glyphs[:, 1] - (HEIGHT - 1) / 2) - (HEIGHT - 1) / 2
    inside = (beyond_x <= 0) & (beyond_y <= 0)
    renumbered = (np.cumsum(inside) - 1).tolist()
    xs, ys = beyond_x.tolist(), beyond_y.tolist()
    placed: list[PlacedSpan] = []
    for start, end, half_height, spans in printer.lines:
        if spans:
            whole = (
                end > start
                and max(ys[start:end]) <= -half_height
                and max(xs[start:end]) <= -printer.column / 3
            )
            hidden = end == start or min(ys[start:end]) > half_height / 2
            placed += [
                PlacedSpan(span, renumbered[index] if whole else -1, whole, hidden)
                for span, index in spans
            ]
    return glyphs[inside], placed
