"""What augmentation works on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Gray = NDArray[np.uint8]
Points = NDArray[np.float32]


class Picture(NamedTuple):
    """One channel of bytes: ink (0 on blank paper) or luminance. `effects.invert` swaps them."""

    pixels: Gray
    #: The size of the type, in pixels. Effects take the size of their patterns from it.
    em: float
    #: A row for each keypoint: x, y, then any columns of the caller's, which are left alone.
    #: As in OpenCV, the centre of the first pixel is (0, 0).
    points: Points = np.zeros((0, 2), np.float32)

    def with_pixels(self, pixels: ArrayLike) -> "Picture":
        """Other pixels, with everything in the same place."""
        return Picture(np.asarray(pixels, np.uint8), self.em, self.points)

    def moved(self, pixels: ArrayLike, xy: ArrayLike, zoom: float = 1.0) -> "Picture":
        """Other pixels, in which the keypoints lie at `xy` and the type is `zoom` times as high."""
        points = self.points.copy()
        points[:, :2] = xy
        return Picture(np.asarray(pixels, np.uint8), self.em * zoom, points)
