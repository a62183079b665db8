"""Sets a picture's ink upright, finds the size of its type, and says what each piece of it is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glimt.images import resample
from glimt.layout.network import EM, STRIDE, Floats, Gray, Kind, LayoutNetwork
from glimt.layout.straightening import LEAST_TILT, Matrix, flattenings, levelling, turning
from glimt.releases import Model

WIDEST_SYMBOL = 1.0  # ems that are solid both ways; more is the table that the paper lies on

_MOST_AREA = 2_000_000  # of the network's input: a page of 9-point type, with room to spare
_LARGEST_EM = 48  # more pixels than this show nothing more
_SIZE_TOLERANCE = 0.3  # of the logarithm of a guess at the size
_ROUNDS = 3
_STRIP = 4  # a picture so many times as wide as it is high does not lie on its side


@dataclass(frozen=True)
class Layout:
    """One view of a picture's ink, on paper of 0."""

    ink: Gray
    em: float  # the size of its type, in its pixels
    cells: Floats  # the probability of each Kind, on a coarse grid over the ink
    cell: tuple[float, float]  # a cell's height and width, in pixels
    to_source: Matrix  # from these pixels to those of the ink that was given

    def kinds(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Floats:
        """The probability of each Kind at these pixels."""
        return self.cells[self._cells_at(rows, columns)]

    def where(self, kind: Kind, least: float, window: tuple[range, range]) -> NDArray[np.bool_]:
        """The pixels of these rows and columns that are of a kind, with over this probability."""
        rows, columns = self._cells_at(*(np.arange(each.start, each.stop) for each in window))
        return (self.cells[..., kind] > least).take(columns, 1).take(rows, 0)

    def _cells_at(self, *places: NDArray[np.intp]) -> tuple[NDArray[np.intp], ...]:
        pairs = zip(places, self.cell, strict=True)
        return tuple(((pixels + 0.5) / side).astype(np.intp) for pixels, side in pairs)


@dataclass(frozen=True)
class _View:
    layout: Layout
    text: Gray  # the ink of its text, as the network saw it


class LayoutReader:
    """One reader may serve several threads."""

    def __init__(self, model: Model = None, threads: int | None = None) -> None:
        self._network = LayoutNetwork(model, threads)

    def views(self, ink: Gray, em: float, least_tilt: float = LEAST_TILT) -> Iterator[Layout]:
        """The likeliest first; `em` is a guess at the size of the type, in pixels.

        The first is level, to within `least_tilt` degrees. Only a reader can tell whether it is
        also the right way up and free of perspective, so one that can't read it takes the next.
        """
        given = level = self._look(ink, em, np.eye(3))
        if (matrix := levelling(given.text, least_tilt)) is not None:
            level = self._look_through(given, matrix)
        yield level.layout
        if level is not given:
            yield given.layout
        for matrix in flattenings(level.text):
            yield self._look_through(level, matrix).layout
        rows, columns = level.text.shape
        for degrees in (180,) if columns > _STRIP * rows else (180, 90, 270):
            yield self._look_through(level, turning(degrees)).layout

    def _look(self, ink: Gray, em: float, to_source: Matrix) -> _View:
        """Again at the size that the network sees, while that is far from the one it was given."""
        for _ in range(_ROUNDS):
            small = _resized(ink, min(EM / em, math.sqrt(_MOST_AREA / ink.size)))
            cells = self._network.run(small)
            is_text = cells.kinds[..., Kind.CLUTTER] + cells.kinds[..., Kind.FIGURE] < 0.5
            text = (small - wide_ink(small, WIDEST_SYMBOL * EM)) * _by_pixel(is_text, small)
            if not text.any():
                break
            size = float((_by_pixel(cells.sizes, small) * text).sum()) / cv2.sumElems(text)[0]
            guess, em = em, EM * math.exp(size) * math.sqrt(ink.size / small.size)
            if abs(math.log(em / guess)) < _SIZE_TOLERANCE:
                break
        shown = _darkened(_resized(ink, _LARGEST_EM / em)) if em > 1.5 * _LARGEST_EM else ink
        height, width = np.divide(shown.shape, small.shape) * STRIDE
        em, to_source = em * len(shown) / len(ink), to_source @ _zoom(shown, ink)
        return _View(Layout(shown, em, cells.kinds, (height, width), to_source), text)

    def _look_through(self, view: _View, matrix: Matrix) -> _View:
        """`matrix` is in the pixels of the view's `text`."""
        layout = view.layout
        scale = np.diag([len(view.text) / len(layout.ink)] * 2 + [1])
        ink, moved = warped(layout.ink, np.linalg.inv(scale) @ matrix @ scale)
        return self._look(ink, layout.em, layout.to_source @ np.linalg.inv(moved))


def wide_ink(ink: Gray, width: float) -> Gray:
    """What is left where everything narrower than so many pixels is erased."""
    square = np.ones((2 * round(width / 2) + 1,) * 2, np.uint8)
    return np.asarray(cv2.morphologyEx(ink, cv2.MORPH_OPEN, square), np.uint8)


def _by_pixel(cells: NDArray[Any], ink: Gray) -> NDArray[Any]:
    rows, columns = ink.shape
    return cells.repeat(STRIDE, 1)[:, :columns].repeat(STRIDE, 0)[:rows]


def _resized(ink: Gray, scale: float) -> Gray:
    rows, columns = (max(1, round(side * scale)) for side in ink.shape)
    return resample(ink, (columns, rows), Image.Resampling.BILINEAR)


def _darkened(ink: Gray) -> Gray:
    """A photo's darkest pixels are grain, so what is left without it is pale."""
    return (np.arange(256) * 255 // max(int(ink.max()), 1)).astype(np.uint8)[ink]


def _zoom(source: Gray, resized: Gray) -> Matrix:
    return np.diag([*np.divide(resized.shape, source.shape)[::-1], 1])


def warped(ink: Gray, matrix: Matrix) -> tuple[Gray, Matrix]:
    """Through a homography, on a canvas that holds it; and that homography with its shift."""
    rows, columns = ink.shape
    corners = np.array([(0, 0, 1), (columns, 0, 1), (0, rows, 1), (columns, rows, 1)]) @ matrix.T
    if corners[:, 2].min() < 0.5:  # the paper goes on far beyond the text, towards the horizon
        return warped(ink, np.vstack([matrix[:2], np.eye(3)[2]]))
    corners = corners[:, :2] / corners[:, 2:]
    (left, top), (width, height) = corners.min(0), np.ptp(corners, axis=0).round().astype(int)
    matrix = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV measures from pixels' centres
    centred = np.linalg.inv(half) @ matrix @ half
    canvas = cv2.warpPerspective(ink, centred, (width, height), flags=cv2.INTER_CUBIC)
    return np.asarray(canvas, np.uint8), matrix
