"""What screenshots, scans and cameras do to a clean rendering."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.formula.preprocessing import Gray

Points = NDArray[np.float64]  # rows of x and y


@dataclass
class _Sheet:
    """Ink, the size of its type and the places of its keypoints, kept in step."""

    ink: cv2.typing.MatLike
    em: float
    points: Points

    def resize(self, across: float, down: float, interpolation: int) -> None:
        rows, columns = self.ink.shape
        size = max(3, round(columns * across)), max(3, round(rows * down))
        self.ink = cv2.resize(self.ink, size, interpolation=interpolation)
        self.points = self.points * (size[0] / columns, size[1] / rows)
        self.em *= down

    def turn(self, degrees: float) -> None:
        rows, columns = self.ink.shape
        room = int(abs(math.sin(math.radians(degrees))) * columns / 2) + 2
        matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
        matrix[:, 2] += 3, room
        self.ink = cv2.warpAffine(self.ink, matrix, (columns + 6, rows + 2 * room))
        self.points = self.points @ matrix[:, :2].T + matrix[:, 2]

    def catch_neighbour(self, other: Gray, rng: random.Random) -> None:
        """A sliver of the line above or below, cut by the crop."""
        sliver = rng.randint(1, max(1, int(self.em * 0.22)))
        strip = np.zeros((sliver + rng.randint(2, int(self.em * 0.7)), self.ink.shape[1]), np.uint8)
        part = other[len(other) // 2 :][:sliver, : strip.shape[1]]
        strip[: part.shape[0], : part.shape[1]] = part
        if rng.random() < 0.5:
            self.ink, self.points = (
                np.vstack([strip, self.ink]),
                np.add(self.points, (0, len(strip))),
            )
        else:
            self.ink = np.vstack([self.ink, strip[::-1]])


def wear(
    ink: Gray, em: float, points: Points, other: Gray, rng: random.Random
) -> tuple[Gray, Points]:
    """One picture of a rendering, as luminance, and where its points have gone."""
    sheet = _Sheet(ink, em, points)
    if rng.random() < 0.25 and em > 21:  # the heavier strokes of browsers and of ink
        share = rng.uniform(0.3, 1)
        heavy = cv2.dilate(ink, np.ones((2, 2), np.uint8))
        sheet.ink, sheet.points = (
            cv2.addWeighted(ink, 1 - share, heavy, share, 0),
            points + share / 2,
        )
    if rng.random() < 0.6:
        scale = math.exp(rng.uniform(math.log(min(12.5 / em, 1)), 0)) ** rng.choice((0.5, 1))
        sharp = scale > 0.6 and rng.random() < 0.5
        sheet.resize(
            scale * rng.uniform(0.94, 1.06), scale, cv2.INTER_LINEAR if sharp else cv2.INTER_AREA
        )
    if rng.random() < 0.04 and sheet.em > 15:
        sheet.turn(rng.gauss(0, 0.8))
    if rng.random() < 0.03:
        sheet.catch_neighbour(other, rng)
    if rng.random() < 0.12:
        sheet.ink = cv2.GaussianBlur(sheet.ink, (0, 0), rng.uniform(0.3, 0.3 + sheet.em / 45))
    if rng.random() < 0.08 and sheet.em > 16:  # a browser's zoom
        sheet.resize(1.5, 1.5, cv2.INTER_LINEAR)
    return _captured(sheet, rng), sheet.points


def _captured(sheet: _Sheet, rng: random.Random) -> Gray:
    """Tone curve, paper, noise and compression."""
    levels: NDArray[np.floating] = np.arange(256.0) / max(int(sheet.ink.max()), 1)
    tone = rng.random()
    if tone < 0.04 and sheet.em > 21:
        levels = (levels > rng.uniform(0.2, 0.45)) * 1.0
    elif tone < 0.8:
        levels = (levels * rng.uniform(1, 1.3)) ** math.exp(rng.uniform(-0.65, 0.45))
    paper, darkest = (255, 0) if rng.random() < 0.7 else (rng.uniform(190, 255), rng.uniform(0, 90))
    table = (paper - np.clip(levels, 0, 1) * (paper - darkest)).round().astype(np.uint8)
    gray = cv2.LUT(sheet.ink, table)
    if rng.random() < 0.04:
        noise = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.uniform(1, 7), gray.shape)
        gray = (gray + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.12:
        quality = rng.randint(30 if sheet.em > 18 else 60, 92)
        _, jpeg = cv2.imencode(".jpg", gray, (cv2.IMWRITE_JPEG_QUALITY, quality))
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
    return np.asarray(gray, np.uint8)
