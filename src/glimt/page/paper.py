"""A page's ink, set level, and the way back from it to the picture."""

import io
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from glimt import images
from glimt.formula.cleaning import clean_part, is_blank, to_planes
from glimt.formula.isolating import Sheet
from glimt.formula.preprocessing import guess_em, to_ink
from glimt.layout.pieces import Piece, bounds
from glimt.layout.reader import Layout, LayoutReader
from glimt.layout.straightening import Matrix
from glimt.page.blocks import Picture
from glimt.pdf import Box

_LEAST_TILT = 0.12  # degrees; over a page's width, a fifteenth of an em
_PLAIN, _PHOTO = 10, 30  # the deviation of blank paper's levels; the width of a lone photo, in ems
_MOST_PIXELS = 20_000_000  # an A4 page that is halved beyond this keeps 225 dpi
_MOST_CLEANED = 13_000_000  # pixels: A4 at 360 dpi. Cleaning takes about 20 bytes for each
_MARGIN = 0.15  # ems round a picture


class Scan:
    """A page as it was given, and its cleaned `ink`; None if it is blank."""

    def __init__(self, source: images.Source, page: int | None) -> None:
        self._source, self._page = source, page
        picture, self.print = images.open_print(source, page, _MOST_PIXELS)
        self.shape = picture.size
        if (scale := math.sqrt(_MOST_CLEANED / math.prod(self.shape))) < 1:
            picture = picture.resize(
                (math.ceil(picture.width * scale), math.ceil(picture.height * scale))
            )
        planes, zoom = to_planes(picture), np.divide(self.shape, picture.size)
        del picture  # it is opened again if a figure is cut from it
        gray, (left, top, right, bottom) = clean_part(*planes)
        self.ink = None if is_blank(gray) else to_ink(gray)
        across, down = (right - left) / gray.shape[1], (bottom - top) / gray.shape[0]
        self._to_picture = np.diag([*zoom, 1]) @ [[across, 0, left], [0, down, top], [0, 0, 1]]

    @cached_property
    def picture(self) -> Image.Image:
        return images.on_paper(images.open_image(self._source, self._page, None, _MOST_PIXELS))

    def views(self, reader: LayoutReader) -> Iterator["Paper"]:
        """The likeliest first; none of a blank page."""
        if self.ink is not None:
            for layout in reader.views(self.ink, guess_em(self.ink), _LEAST_TILT):
                yield Paper(self, layout, self._to_picture @ layout.to_source)

    def as_photo(self) -> Picture | None:
        """A page without ink, unless it is plain paper."""
        picture = self.picture
        if np.asarray(picture.resize((32, 32), Image.Resampling.BOX)).std((0, 1)).max() < _PLAIN:
            return None
        return Picture(_png(picture), _PHOTO, _PHOTO * picture.height / picture.width)


class Paper:
    """One view of a page. Its `pieces`, and all boxes that its methods take, are in the view."""

    def __init__(self, scan: Scan, layout: Layout, to_picture: Matrix) -> None:
        self.layout, self.em, self.sheet = layout, layout.em, Sheet(layout)
        self._scan, self._unit, self._to_picture = scan, scan.print.unit, to_picture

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
        level = self._scan.picture.transform(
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
        corners = cv2.perspectiveTransform(corners, self._to_picture)[0].clip(0, self._scan.shape)
        return (*corners.min(0).tolist(), *corners.max(0).tolist())


def _png(picture: Image.Image) -> bytes:
    picture.save(png := io.BytesIO(), "PNG", compress_level=3, icc_profile=None)
    return png.getvalue()
