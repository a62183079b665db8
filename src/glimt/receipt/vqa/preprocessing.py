"""A picture as TinyReceiptVQA takes it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glimt.images import on_paper, resample

WIDTH, HEIGHT = 672, 320


def squeeze(image: Image.Image) -> NDArray[np.uint8]:
    """Gray pixels of shape [HEIGHT, WIDTH]. The aspect ratio is not kept."""
    gray = on_paper(image).convert("L")
    return resample(np.asarray(gray), (WIDTH, HEIGHT), Image.Resampling.BILINEAR)


def normalise(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Bytes to -1..1, in the published order of float32 operations."""
    levels = pixels.astype(np.float32)
    levels /= 255
    levels -= 0.5
    levels /= 0.5
    return levels


def prepare(image: Image.Image) -> NDArray[np.float32]:
    """The encoder's `image` input, of shape [1, 1, HEIGHT, WIDTH]."""
    return normalise(squeeze(image))[None, None]
