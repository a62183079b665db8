"""A page's ink, set level, and the way back from it to the picture."""

import io
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from PIL import Image

from glimt.formula.cleaning import clean_part, is_blank, to_planes
from glimt.formula.isolating import Sheet
from glimt.formula.preprocessing import guess_em, to_ink
from glimt.images import on_paper
from glimt.layout.pieces import Piece, bounds
from glimt.layout.reader import Layout, LayoutReader
from glimt.layout.straightening import Matrix
from glimt.page.blocks import Picture
from glimt.pdf import Box

_LEAST_TILT = 0.12  # degrees; over a page's width, a fifteenth of an em
_PLAIN, _PHOTO = 10, 30  # the deviation of blank paper's levels; the width of a lone photo, in ems
_MOST_AREA = 24_000_000  # a page that is halved beyond this keeps 250 dpi
_MARGIN = 0.15  # ems round a picture


class Paper:
    """One view of a page. Its `pieces`, and all boxes that its methods take, are in the view."""

    def __init__(
        self, picture: Image.Image, unit: float, layout: Layout, to_picture: Matrix
    ) -> None:
        self.layout, self.em, self.sheet = layout, layout.em, Sheet(layout)
        self._picture, self._unit, self._to_picture = picture, unit, to_picture

    def box(self, pieces: Sequence[Piece]) -> Box:
        """Where they are on the page, in pixels or a PDF's points."""
        left, top, right, bottom = self._in_picture(bounds(pieces))
        return left * self._unit, top * self._unit, right * self._unit, bottom * self._unit

    def picture(self, pieces: Sequence[Piece]) -> Picture:
        """What the page shows round them, in its own colours, and level."""
        left, top, right, bottom = np.add(
            bounds(pieces), np.multiply((-1, -1, 1, 1), _MARGIN * self.em)
        )
        zoom = abs(np.linalg.det(self._to_picture[:2, :2])) ** 0.5
        matrix = self._to_picture @ [[1 / zoom, 0, left], [0, 1 / zoom, top], [0, 0, 1]]
        size = max(1, round((right - left) * zoom)), max(1, round((bottom - top) * zoom))
        level = self._picture.transform(
            size,
            Image.Transform.PERSPECTIVE,
            tuple((matrix / matrix[2, 2]).flat)[:8],
            Image.Resampling.BICUBIC,
            fillcolor="white",
        )
        return Picture(_png(level), (right - left) / self.em, (bottom - top) / self.em)

    def placed(self, boxes: Sequence[Box]) -> np.ndarray:
        """Boxes of the picture in this view, one to a row."""
        corners = np.array(boxes, float).reshape(-1, 2, 2)
        if not len(corners):
            return np.zeros((0, 4))
        corners = cv2.perspectiveTransform(corners, np.linalg.inv(self._to_picture))
        return np.hstack([corners.min(1), corners.max(1)])

    def _in_picture(self, box: Sequence[float]) -> Box:
        corners = np.array([[(x, y) for x in box[::2] for y in box[1::2]]], float)
        corners = cv2.perspectiveTransform(corners, self._to_picture)[0].clip(0, self._picture.size)
        return (*corners.min(0).tolist(), *corners.max(0).tolist())


def as_photo(picture: Image.Image) -> Picture | None:
    """A page without ink, unless it is plain paper."""
    picture = on_paper(picture)
    if np.asarray(picture.resize((32, 32), Image.Resampling.BOX)).std((0, 1)).max() < _PLAIN:
        return None
    return Picture(_png(picture), _PHOTO, _PHOTO * picture.height / picture.width)


def _png(picture: Image.Image) -> bytes:
    picture.save(png := io.BytesIO(), "PNG", compress_level=3, icc_profile=None)
    return png.getvalue()


def views(picture: Image.Image, unit: float, reader: LayoutReader) -> Iterator[Paper]:
    """The likeliest first; none of a blank page. `unit` is a pixel's size in the page's own."""
    gray, (left, top, right, bottom) = clean_part(*to_planes(picture, _MOST_AREA))
    if is_blank(gray):
        return
    ink, picture = to_ink(gray), on_paper(picture)
    across, down = (right - left) / ink.shape[1], (bottom - top) / ink.shape[0]
    to_picture = np.array([[across, 0, left], [0, down, top], [0, 0, 1]])
    for layout in reader.views(ink, guess_em(ink), _LEAST_TILT):
        yield Paper(picture, unit, layout, to_picture @ layout.to_source)
