"""From a picture to a network's input: TypLens's contract, and the one of our own releases."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glimt.images import resample
from glimt.shapes import Shapes

Gray = NDArray[np.uint8]
Pixels = NDArray[np.float32]

CONTENT_BOX = "native-content-box-gray-v2"
GLYPH_SCALE = "glyph-scale-gray-v1"

SIDE = 384
FOREGROUND_DELTA = 12  # how much darker than the paper a pixel must be to count as ink

INK_THRESHOLD = 80
MAX_HEIGHT, MAX_WIDTH, MAX_AREA = 504, 1528, 240_000
BORDER = 4
TYPICAL_HEIGHT = 0.6  # of a glyph, in ems


def luminance(image: Image.Image) -> Gray:
    """Steps 1 and 2 of TypLens's contract: composite onto white, then weigh the channels."""
    if image.mode == "L":
        return np.asarray(image)
    gray = np.empty((image.height, image.width), np.uint8)
    rows = max(1, 2**20 // image.width)  # in bands, so that a huge picture needs no wide copy
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        *rgb, alpha = (np.asarray(plane, np.uint16) for plane in band.convert("RGBA").split())
        if alpha.min() < 255:
            rgb = [(plane * alpha + 255 * (255 - alpha) + 127) // 255 for plane in rgb]
        gray[top : top + rows] = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8
    return gray


def rim(gray: Gray) -> Gray:
    """The perimeter's pixels, each once, sorted."""
    if min(gray.shape) <= 2:
        return np.sort(gray, axis=None)
    return np.sort(np.concatenate([gray[0], gray[-1], gray[1:-1, 0], gray[1:-1, -1]]))


def paper_level(gray: Gray) -> int:
    """The lower median of the perimeter."""
    border = rim(gray)
    return int(border[(len(border) - 1) // 2])


def dark_on_light(gray: Gray) -> tuple[Gray, int]:
    """Step 3: the picture with its paper lighter than its ink, and the paper's level."""
    paper = paper_level(gray)
    return (255 - gray, 255 - paper) if paper < 128 else (gray, paper)


def content_box(gray: Gray) -> Pixels:
    """Steps 3 to 7: TypLens's input, [1, 1, 384, 384]."""
    gray, paper = dark_on_light(gray)
    left, top, width, height = cv2.boundingRect((gray <= paper - FOREGROUND_DELTA).view(np.uint8))
    if width:
        margin = max(1, (2 * height + 50) // 100)
        padded = np.pad(gray, margin, constant_values=paper)
        gray = padded[top : top + height + 2 * margin, left : left + width + 2 * margin]
    square = resample(gray, (SIDE, SIDE), Image.Resampling.BICUBIC)
    half = np.float32(0.5)
    pixels = (square.astype(np.float32) / np.float32(255) - half) / half
    return np.asarray(pixels, np.float32)[None, None]


def to_ink(gray: Gray) -> Gray:
    """Dark ink on light paper to ink alone: paper is 0 and the darkest pixel 255."""
    paper = paper_level(gray)
    depth = max(paper - int(gray.min()), FOREGROUND_DELTA)
    table = np.clip((paper - np.arange(256)) * 255 // depth, 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(gray, table), np.uint8)


@dataclass(frozen=True)
class Scaled:
    """Ink with its glyphs at one size, and the part of the picture that it shows."""

    ink: Gray
    box: tuple[int, int, int, int]  # left, top, width, height


def scale_glyphs(ink: Gray, glyph_height: float, em: float) -> Scaled | None:
    """Crop to the ink, and resize type of size `em` to this typical height. None if blank."""
    solid = (ink >= INK_THRESHOLD).view(np.uint8)
    left, top, width, height = cv2.boundingRect(solid)
    if not width:
        return None
    size = TYPICAL_HEIGHT * em
    right, bottom, left, top = left + width + 1, top + height + 1, max(left - 1, 0), max(top - 1, 0)
    crop = ink[top:bottom, left:right]
    rows, columns = crop.shape
    scale = min(
        glyph_height / size, MAX_HEIGHT / rows, MAX_WIDTH / columns, (MAX_AREA / crop.size) ** 0.5
    )
    shape = max(1, round(columns * scale)), max(1, round(rows * scale))
    return Scaled(resample(crop, shape, Image.Resampling.BICUBIC), (left, top, columns, rows))


def guess_em(ink: Gray) -> float:
    """The size of the type in pixels, roughly."""
    return (_typical_height((ink >= INK_THRESHOLD).view(np.uint8)) or 12) / TYPICAL_HEIGHT


def _typical_height(solid: Gray) -> float | None:
    """A weighted quantile of the heights of connected shapes, leaving out dots and rules."""
    shapes = Shapes(solid.view(np.bool_))
    width, height, area = shapes.width, shapes.height, shapes.area
    glyphs = (height >= 3) & (width <= 6 * height)
    if not glyphs.any():
        return None
    order = np.argsort(height[glyphs], kind="stable")
    weight = np.sqrt(area[glyphs][order]).cumsum()
    return float(height[glyphs][order][np.searchsorted(weight, 0.45 * weight[-1])])


def pad(ink: Gray) -> Gray:
    """Four pixels of paper above and to the left, and at least four more up to a multiple of 16."""
    rows, columns = (BORDER + -(length + 2 * BORDER) % 16 for length in ink.shape)
    return np.asarray(cv2.copyMakeBorder(ink, BORDER, rows, BORDER, columns, cv2.BORDER_CONSTANT))


def to_pixels(ink: Gray) -> Pixels:
    """The input of our own networks: [1, 1, H, W] in 0..1."""
    return np.divide(pad(ink), 255, dtype=np.float32)[None, None]
