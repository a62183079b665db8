"""Changes of shape. Each moves the keypoints with the pixels."""

import math
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.synth.augment.picture import Picture

Size = tuple[int, int]  # width and height
Matrix = NDArray[np.float64]


def resize(picture: Picture, size: Size, interpolation: int = cv2.INTER_LINEAR) -> Picture:
    """The whole picture at another size."""
    scale = np.divide(size, picture.pixels.shape[::-1])
    pixels = cv2.resize(picture.pixels, size, interpolation=interpolation)
    return picture.moved(pixels, (picture.points[:, :2] + 0.5) * scale - 0.5, scale[1])


def homography(
    centre: tuple[float, float],
    size: Size,
    degrees: float = 0.0,
    scale: tuple[float, float] = (1.0, 1.0),
    shear: float = 0.0,
    perspective: tuple[float, float] = (0.0, 0.0),
) -> Matrix:
    """Takes `centre` to the middle of a picture of `size`, and turns clockwise about it.

    `perspective` is the share by which things shrink for each pixel across and down from there.
    """
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    (x, y), (across, down) = centre, scale
    to_origin = np.array([[across, 0, -across * x], [0, down, -down * y], [0, 0, 1]])
    turn = np.array([[cos, shear - sin, 0], [sin, cos, 0], [*perspective, 1]])
    to_middle = np.array([[1, 0, (size[0] - 1) / 2], [0, 1, (size[1] - 1) / 2], [0, 0, 1]])
    return np.asarray(to_middle @ turn @ to_origin, np.float64)


def warp(picture: Picture, matrix: Matrix, size: Size, fill: int | None = 0) -> Picture:
    """The picture through a homography. Beyond its edge lies `fill`, or for None the edge again."""
    mode = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
    flat = not matrix[2, :2].any()
    transform = cv2.warpAffine if flat else cv2.warpPerspective
    pixels = transform(
        picture.pixels, matrix[: 3 - flat], size, borderMode=mode, borderValue=(fill or 0,)
    )
    projected = picture.points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    return picture.moved(pixels, projected[:, :2] / projected[:, 2:], math.hypot(*matrix[:2, 1]))


def rotate(rng: Random, picture: Picture, degrees: float) -> Picture:
    """Turn by any angle, on a canvas that grows to hold it all. The corners repeat the edge."""
    height, width = picture.pixels.shape
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    size = round(width * cos + height * sin), round(width * sin + height * cos)
    return warp(picture, homography(((width - 1) / 2, (height - 1) / 2), size, degrees), size, None)


def tilt(rng: Random, picture: Picture, degrees: float) -> Picture:
    """Turn within the same canvas."""
    height, width = picture.pixels.shape
    matrix = homography(((width - 1) / 2, (height - 1) / 2), (width, height), degrees)
    return warp(picture, matrix, (width, height), None)


def zoom(rng: Random, picture: Picture, factor: float) -> Picture:
    """Resize as a browser does."""
    return resize(picture, _scaled(picture, factor, factor))


def shrink(rng: Random, picture: Picture, smallest_em: float) -> Picture:
    """Lower the resolution by a random factor, at most to `smallest_em`; and the aspect varies."""
    scale = min(smallest_em / picture.em, 1) ** (rng.random() * rng.choice((0.5, 1)))
    aliased = scale > 0.6 and rng.random() < 0.5
    size = _scaled(picture, scale * rng.uniform(0.94, 1.06), scale)
    return resize(picture, size, cv2.INTER_LINEAR if aliased else cv2.INTER_AREA)


def curl(rng: Random, picture: Picture, pixels: float) -> Picture:
    """Bow the lines by up to so many pixels, more at one end of the sheet than at the other."""
    height, width = picture.pixels.shape
    xs, ys = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    bow = np.cos((2 * xs / width - rng.uniform(0.4, 1.6)) * rng.uniform(1.2, 3.0))
    bow -= bow.mean()
    bow *= pixels / (np.abs(bow).max() + 1e-6) * rng.choice((-1, 1))
    at_top, at_bottom = rng.sample((1.0, rng.uniform(-0.3, 1.0)), 2)
    # Row y of column x shows the flat sheet's row offset[x] + y * scale[x].
    offset, scale = bow * at_top, 1 + bow * ((at_bottom - at_top) / height)
    maps = np.tile(xs, (height, 1)), offset + ys * scale
    curled = cv2.remap(picture.pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    x, y = picture.points[:, :2].T
    column = x.round().astype(int).clip(0, width - 1)
    return picture.moved(curled, np.stack([x, (y - offset[column]) / scale[column]], axis=1))


def thicken(rng: Random, picture: Picture, pixels: float) -> Picture:
    """Of ink: widen each stroke by up to one pixel, to the right and downwards."""
    heavy = cv2.dilate(picture.pixels, np.ones((2, 2), np.uint8))
    blended = cv2.addWeighted(picture.pixels, 1 - pixels, heavy, pixels, 0)
    return picture.moved(blended, picture.points[:, :2] + pixels / 2)


def _scaled(picture: Picture, across: float, down: float) -> Size:
    height, width = picture.pixels.shape
    return max(3, round(width * across)), max(3, round(height * down))
