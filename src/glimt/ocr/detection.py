"""Finds the text lines of a picture with PP-OCR's detector."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.errors import InputError
from glimt.runtime import Graph
from glimt.shapes import Shapes

Pixels = NDArray[np.uint8]
Core = NDArray[np.float64]  # the x and the y of each pixel of a line's core, as two rows

FIRST_AREA = 400_000  # pixels that the first look at a picture may spend
NARROWEST = 384  # a long receipt is never shrunk below this width
SMALLEST_LINE, GOOD_LINE = 13.0, 28.0  # box heights, in the detector's pixels
CROWDED = 0.8  # of the height of their boxes, between the centres of two lines
SMEAR = 41  # pixels
MOST_LINES = 3000
LARGEST_AREA = 10_000_000  # pixels that a closer look may spend, which bounds its memory
TILE, TILE_OVERLAP = 1280, 64  # the detector's memory grows with its input, so it sees tiles
INK, SURE = 0.3, 0.5  # the detector's probability at a line's edge, and over a whole line
GROWTH = 1.6  # the detector marks a line's core; this is the ratio by which it was shrunk


@dataclass(frozen=True)
class RotatedBox:
    """A rectangle around one line of text. `angle` is the reading direction, in radians."""

    x: float
    y: float
    length: float
    height: float
    angle: float

    def point(self, along: float, down: float) -> tuple[float, float]:
        """The place in the picture at these fractions of the strip's length and height."""
        dx, dy = (along - 0.5) * self.length, (down - 0.5) * self.height
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + dx * cos - dy * sin, self.y + dx * sin + dy * cos

    def scaled(self, factor: float) -> RotatedBox:
        """The same strip in a picture that is `factor` times as large."""
        x, y, length, height = (
            factor * side for side in (self.x, self.y, self.length, self.height)
        )
        return RotatedBox(x, y, length, height, self.angle)


def detect_coarse(graph: Graph, picture: Pixels) -> list[RotatedBox]:
    """A first, cheap look at a BGR picture, in which text may run in any direction."""
    height, width = picture.shape[:2]
    scale, whole = _first_scale(picture), (0, 0, width, height)
    strips = _strips_in(graph, picture, whole, scale)
    if len(strips) < 3 and scale < 0.8:  # the print may have been too small to see
        return _strips_in(graph, picture, whole, min(2.5 * scale, 1.0))
    return strips


def refine(graph: Graph, picture: Pixels, strips: list[RotatedBox]) -> list[RotatedBox]:
    """A closer look at a level picture, unless the coarse lines are large and well apart."""
    if not strips:
        return strips
    height, width = picture.shape[:2]
    line_height = float(np.median([strip.height for strip in strips]))
    if line_height * _first_scale(picture) >= SMALLEST_LINE and not _is_crowded(strips):
        return strips
    region = _region_of(strips, 3 * line_height, width, height)
    return _strips_in(graph, picture, region, min(GOOD_LINE / line_height, 3.0), smear=True)


def main_direction(strips: list[RotatedBox]) -> float:
    """The angle along which most text runs, between -90 and 90 degrees."""
    angles = np.array([strip.angle for strip in strips])
    weights = np.array([strip.length - strip.height for strip in strips]).clip(1e-3)
    return float(np.angle((weights * np.exp(2j * angles)).sum()) / 2)


def _first_scale(picture: Pixels) -> float:
    height, width = picture.shape[:2]
    return min(2.0, max(math.sqrt(FIRST_AREA / (height * width)), NARROWEST / min(height, width)))


def _is_crowded(strips: list[RotatedBox]) -> bool:
    """Whether lines nearly touch. The detector then runs them together, or reads down columns."""
    x, y, length, height = np.array([(s.x, s.y, s.length, s.height) for s in strips]).T
    over = np.abs(x - x[:, None]) < np.maximum(length, length[:, None]) / 2
    close = np.abs(y - y[:, None]) < CROWDED * (height + height[:, None]) / 2
    return bool(((over & close).sum(1) > 1).mean() > 0.15)


def _region_of(
    strips: list[RotatedBox], margin: float, width: int, height: int
) -> tuple[int, int, int, int]:
    ends = np.array([strip.point(end, 0.5) for strip in strips for end in (0, 1)])
    left, top = (ends.min(0) - margin).clip(0)
    right, bottom = np.minimum(ends.max(0) + margin, (width, height))
    return int(left), int(top), int(right), int(bottom)


def _strips_in(
    graph: Graph,
    picture: Pixels,
    region: tuple[int, int, int, int],
    scale: float,
    smear: bool = False,
) -> list[RotatedBox]:
    left, top, right, bottom = region
    part = picture[top:bottom, left:right]
    height, width = part.shape[:2]
    scale = min(scale, math.sqrt(LARGEST_AREA / (height * width)))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    scaled = np.asarray(cv2.resize(part, size, interpolation=resampling), np.uint8)
    if smear:  # a faint band along each line tells the detector which way tight print runs
        scaled = np.minimum(scaled, cv2.blur(scaled, (SMEAR, 1))).astype(np.uint8)
    across, down = width / size[0], height / size[1]
    return [
        RotatedBox(
            left + s.x * across, top + s.y * down, s.length / scale, s.height / scale, s.angle
        )
        for s in _outline(_probabilities(graph, scaled))
    ]


def _probabilities(graph: Graph, picture: Pixels) -> NDArray[np.float32]:
    """For each pixel, how likely it is to lie in the core of a line."""
    height, width = picture.shape[:2]
    padded = np.pad(picture, ((0, -height % 32), (0, -width % 32), (0, 0)), mode="edge")
    result = np.zeros(padded.shape[:2], np.float32)
    for top, bottom in _tiles(padded.shape[0]):
        for left, right in _tiles(padded.shape[1]):
            (found,) = graph.run({"x": padded[None, top:bottom, left:right]}).values()
            down, across = (TILE_OVERLAP // 2 if start else 0 for start in (top, left))
            result[top + down : bottom, left + across : right] = found[0, 0, down:, across:]
    return result[:height, :width]


def _tiles(size: int) -> list[tuple[int, int]]:
    starts = range(0, max(1, size - TILE_OVERLAP), TILE - TILE_OVERLAP)
    return [(start, min(size, start + TILE)) for start in starts]


def _outline(probabilities: NDArray[np.float32]) -> list[RotatedBox]:
    """One strip for each connected core. Short cores take their angle from long ones nearby."""
    mask = cv2.dilate((probabilities > INK).astype(np.uint8), np.ones((2, 2), np.uint8))
    shapes, cores = Shapes(mask.view(np.bool_), connectivity=4), []
    boxes = np.stack([shapes.left, shapes.top, shapes.width, shapes.height, shapes.area], 1)
    for label, (left, top, width, height, area) in enumerate(boxes.tolist()):
        window = np.s_[top : top + height, left : left + width]
        inside = shapes.labels[window] == label
        if area >= 12 and 2 * np.count_nonzero(probabilities[window][inside] >= SURE) >= area:
            ys, xs = np.nonzero(inside)
            cores.append(np.array([xs + left, ys + top], np.float64))
    if len(cores) > MOST_LINES:
        raise InputError(f"The picture has over {MOST_LINES} lines of text, so it is no receipt.")
    if not cores:
        return []
    strips = [_fit(core, _own_angle(core)) for core in cores]
    direction = main_direction(strips)
    centres = np.array([(strip.x, strip.y) for strip in strips])
    turns = np.array([(s.angle - direction + math.pi / 2) % math.pi - math.pi / 2 for s in strips])
    aspects = np.array([strip.length / strip.height for strip in strips])
    trust = (aspects - 2).clip(0) ** 2 * (np.abs(turns) < 0.4)
    fitted = []
    for core, strip, turn, aspect in zip(cores, strips, turns, aspects, strict=True):
        if aspect < 4:
            weights = trust / (np.square(centres - (strip.x, strip.y)).sum(1) + 400)
            turn = (weights * turns).sum() / (weights.sum() + 1e-9)
        fitted.append(_fit(core, direction + turn))
    return fitted


def _own_angle(core: Core) -> float:
    centred = core - core.sum(1, keepdims=True) / core.shape[1]
    (xx, xy), (_, yy) = (centred @ centred.T).tolist()
    return 0.5 * math.atan2(2 * xy, xx - yy)


def _fit(core: Core, angle: float) -> RotatedBox:
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    turned = axes @ core
    low, high = turned.min(1).tolist(), turned.max(1).tolist()
    length = high[0] - low[0] + 1
    thickness = core.shape[1] / length  # the mean, which a bent line or a stray bump barely moves
    margin = GROWTH * length * thickness / (2 * (length + thickness))
    bend = max(0.0, high[1] - low[1] - thickness)
    x, y = np.array([(low[0] + high[0]) / 2, turned[1].mean()]) @ axes
    height = thickness - 1 + 2 * margin + bend / 2
    return RotatedBox(float(x), float(y), float(length + 2 * margin), float(height), float(angle))
