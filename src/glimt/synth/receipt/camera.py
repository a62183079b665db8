"""Photographs one window of a printed page, and reports where every character landed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.synth.fonts import Ink
from glimt.synth.receipt.page import Mark, Page
from glimt.synth.receipt.printer import Measures, Point, Printer
from glimt.synth.receipt.typeface import TypeCase
from glimt.synth.rng import Rng

#: Rows printed beyond the window, which rotation and curl may bring into it.
_OVERSCAN = 40

Points = NDArray[np.float32]


class Sighting(NamedTuple):
    """A mark and the glyph of its first non-space character.

    `whole`: its line is all in view. `hidden`: none of its line is. Neither: the line is cut.
    """

    mark: Mark
    first_glyph: int
    whole: bool
    hidden: bool


@dataclass(frozen=True, slots=True)
class Photo:
    """`glyphs` has a row for each character in view, with the fields of `Point`."""

    image: NDArray[np.uint8]
    glyphs: Points
    sightings: list[Sighting]


def photograph(rng: Rng, case: TypeCase, page: Page) -> Photo:
    """All of a compact page, or a window of a tall one, mostly its top."""
    degrees = (
        0.0
        if rng.chance(0.25)
        else rng.gauss(0, 0.7)
        if rng.chance(0.82)
        else rng.uniform(-3.5, 3.5)
    )
    angle = math.radians(degrees * (0.5 if page.compact and page.length > 12 else 1))
    bend = (
        rng.uniform(2, 5 if page.compact else 12)
        if rng.chance(0.15 if page.compact else 0.3)
        else 0.0
    )
    measures, top = _frame(rng, page, angle, bend)
    first = math.floor(max(top - _OVERSCAN, -rng.uniform(8, 70)))
    last = min(top + HEIGHT + _OVERSCAN, measures.pitch * page.length + rng.uniform(8, 70))
    printer = Printer(rng, case, page, measures, first, round(last - first))
    ink = printer.ink()
    points = np.array(printer.points, np.float32).reshape(-1, len(Point._fields))
    if bend:
        ink, points = curl(rng, ink, points, bend)

    paper = rng.between(205, 255) if rng.chance(0.7) else 255
    black = rng.between(0, 50) if rng.chance(0.7) else rng.between(50, 110)
    table = rng.between(15, 190) if rng.chance(0.15 if page.compact else 0.4) else paper
    sheet = cv2.convertScaleAbs(ink, alpha=(black - paper) / 255, beta=paper)
    slack = max(0.0, (WIDTH - measures.text_width) / 2 - 4 - abs(math.sin(angle)) * HEIGHT / 2)
    centre = (
        measures.margin + measures.text_width / 2 + rng.uniform(-slack, slack) * 0.8,
        top - first + HEIGHT / 2,
    )
    warp = _homography(rng, centre, angle, 0.3 if page.compact else 1.0)
    if warp[2, :2].any():
        image = cv2.warpPerspective(sheet, warp, (WIDTH, HEIGHT), borderValue=table)
    else:
        image = cv2.warpAffine(sheet, warp[:2], (WIDTH, HEIGHT), borderValue=table)
    if len(points):
        points[:, :2] = cv2.perspectiveTransform(points[None, :, :2], warp)[0]
    return Photo(np.asarray(image, np.uint8), *_locate(printer, points))


def _frame(rng: Rng, page: Page, angle: float, bend: float) -> tuple[Measures, float]:
    """The size of the print, and the window's upper edge, measured down from the first line."""
    text_width = WIDTH * (rng.uniform(0.84, 0.97) if rng.chance(0.8) else rng.uniform(0.68, 0.84))
    column = text_width / page.columns
    if page.compact:
        room = HEIGHT - rng.uniform(8, 24) - abs(math.sin(angle)) * text_width - 2 * bend
        pitch = min(room / page.length, column * rng.uniform(2.0, 3.6))
        top = -(HEIGHT - room) / 2 - (room - pitch * page.length) * rng.uniform(0, 0.6)
    else:
        pitch = min(44.0, max(18.0, column * rng.uniform(1.15, 2.6)))
        top = -rng.uniform(2, 30 if rng.chance(0.7) else 90)
        if rng.chance(0.4):
            top = rng.uniform(0, max(20.0, pitch * page.length - HEIGHT * 0.85))
    fill = rng.uniform(0.95 if pitch < 22 else 0.78, 1.12)
    glyph_height = min(pitch * fill, column * rng.uniform(2.2, 3.0))
    return Measures(text_width, rng.uniform(6, 45), pitch, glyph_height), top


def curl(rng: Rng, ink: Ink, points: Points, bend: float) -> tuple[Ink, Points]:
    """Bow the lines by up to `bend` pixels, more at one end of the sheet than at the other."""
    height, width = ink.shape
    across = np.linspace(-1, 1, width, dtype=np.float32)
    bow = np.cos((across - rng.uniform(-0.6, 0.6)) * rng.uniform(1.2, 3.0))
    bow -= bow.mean()
    bow *= bend / np.abs(bow).max() * rng.pick((-1, 1))
    at_top, at_bottom = rng.sample((1.0, rng.uniform(-0.3, 1.0)), 2)
    # Row y of column x shows the flat sheet's row offset[x] + y * scale[x].
    offset, scale = bow * at_top, 1 + bow * (at_bottom - at_top) / height
    xs, ys = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    curled = cv2.remap(ink, xs, offset + ys * scale, cv2.INTER_LINEAR)
    moved, columns = points.copy(), points[:, 0].astype(int).clip(0, width - 1)
    moved[:, 1] = (points[:, 1] - offset[columns]) / scale[columns]
    return np.asarray(curled, np.uint8), moved


def _homography(
    rng: Rng, centre: tuple[float, float], angle: float, strength: float
) -> NDArray[np.float64]:
    """Maps `centre` of the sheet to the picture's middle, with rotation, shear and perspective."""
    shear = tilt_x = tilt_y = 0.0
    if rng.chance(0.4):
        shear, tilt_x, tilt_y = (rng.gauss(0, spread * strength) for spread in (0.02, 6e-5, 1.2e-4))
    cos, sin = math.cos(angle), math.sin(angle)
    to_origin = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, 1]])
    turn = np.array([[cos, shear - sin, 0], [sin, cos, 0], [tilt_x, tilt_y, 1]])
    to_middle = np.array([[1, 0, WIDTH / 2], [0, 1, HEIGHT / 2], [0, 0, 1]])
    return np.asarray(to_middle @ turn @ to_origin, np.float64)


def _locate(printer: Printer, points: Points) -> tuple[Points, list[Sighting]]:
    """The characters whose centres are in the picture, and how much of each mark is in view."""
    beyond_x = np.abs(points[:, 0] - (WIDTH - 1) / 2) - (WIDTH - 1) / 2
    beyond_y = np.abs(points[:, 1] - (HEIGHT - 1) / 2) - (HEIGHT - 1) / 2
    inside = (beyond_x <= 0) & (beyond_y <= 0)
    renumbered = (np.cumsum(inside) - 1).tolist()
    xs, ys = beyond_x.tolist(), beyond_y.tolist()
    sightings: list[Sighting] = []
    for start, end, half_height, marks in printer.lines:
        if marks:
            whole = (
                end > start
                and max(ys[start:end]) <= -half_height
                and max(xs[start:end]) <= -printer.column / 3
            )
            hidden = end == start or min(ys[start:end]) > half_height / 2
            sightings += [
                Sighting(mark, renumbered[index] if whole else -1, whole, hidden)
                for mark, index in marks
            ]
    return points[inside], sightings
