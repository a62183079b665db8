"""For our own releases: any capture of a formula becomes one dark ink on even, unframed paper."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from glimt.formula.colours import Mask, evenly_inked
from glimt.formula.preprocessing import FOREGROUND_DELTA, Gray, luminance, paper_level, rim
from glimt.images import on_paper, resample
from glimt.pdf import Box

MAX_AREA = 15_000_000  # a 5K screen; cleaning takes about 20 bytes a pixel
_FRAME_FILL = 0.9  # of each side, between its corners
_EVEN_PAPER = 235
_WHITE, _BLACK = 224, 95  # in every channel

#: Luminance, and then two planes of chroma unless the picture is gray.
Planes = list[Gray]
#: Of a part of a picture: x and y.
Origin = NDArray[np.intp]


def clean(image: Image.Image) -> Gray:
    return clean_part(*to_planes(image))[0]


def to_planes(image: Image.Image) -> tuple[Planes, int]:
    """The picture without transparency, and the factor that brought it within `MAX_AREA`."""
    image = _on_black(image) if _is_white_and_coloured(image) else on_paper(image)
    factor = min(math.ceil((image.width * image.height / MAX_AREA) ** 0.5), *image.size)
    return _planes(image.reduce(factor) if factor > 1 else image), factor


def clean_part(planes: Planes, factor: int) -> tuple[Gray, Box]:
    """The cleaned picture, and the part of the unreduced one that it shows."""
    unframed, inner = _without_frames(planes)
    (gray, *chroma), origin = _without_edge_lines(unframed)
    origin += inner
    paper = paper_level(gray)
    if abs(paper - (commonest := _median(gray))) > 64:  # a tight crop, with ink along its edges
        gray, paper = np.pad(gray, 1, constant_values=commonest), commonest
        chroma = [np.pad(plane, 1, constant_values=_median(plane)) for plane in chroma]
        origin -= 1
    if int(gray.max()) - paper > paper - int(gray.min()):
        gray = 255 - gray
    left, top, right, bottom = (np.append(origin, origin + gray.shape[::-1]) * factor).tolist()
    return evenly_inked(_evenly_lit(gray), chroma), (left, top, right, bottom)


def is_blank(gray: Gray) -> bool:
    """Whether nothing stands out from the paper's own noise."""
    counts = _counts_up_to(gray)
    low, middle, high = np.searchsorted(counts, np.multiply((0.25, 0.5, 0.75), gray.size))
    contrast = max(int(gray.max()) - middle, middle - int(gray.min()))
    return bool(contrast < FOREGROUND_DELTA or contrast < min(60, 5 * (high - low)))


def _is_white_and_coloured(image: Image.Image) -> bool:
    """Whether it is a cutout for a dark page. Its red or blue terms would pass for dark ink."""
    if image.mode != "RGBA" or image.getchannel("A").getextrema()[0] == 255:
        return False
    rgba = np.asarray(image)
    opaque, white, black = (
        np.count_nonzero(
            cv2.inRange(rgba, np.array([low] * 3 + [128]), np.array([high] * 3 + [255]))
        )
        for low, high in ((0, 255), (_WHITE, 255), (0, _BLACK))
    )
    return bool(2 * opaque < image.width * image.height and 4 * white > opaque >= 500 * black)


def _on_black(image: Image.Image) -> Image.Image:
    paper = Image.new("RGB", image.size)
    paper.paste(image, mask=image)
    return paper


def _planes(image: Image.Image) -> Planes:
    """Chroma is half of red's and of blue's distance from the luminance, about 128."""
    if image.mode == "L":
        return [np.asarray(image)]
    red, green, blue = (np.asarray(image.getchannel(band)) for band in "RGB")
    if np.array_equal(red, green) and np.array_equal(green, blue):
        return [np.asarray(green, np.uint8)]
    gray = luminance(image)
    # The mean of each and the inverted luminance, rounded up, with no wider copy.
    return [gray, *((plane | ~gray) - ((plane ^ ~gray) >> 1) for plane in (red, blue))]


def _counts_up_to(gray: Gray) -> NDArray[np.int64]:
    """How many pixels have each level or a lower one."""
    return cv2.calcHist([gray], [0], None, [256], [0, 256]).ravel().astype(np.int64).cumsum()


def _median(gray: Gray) -> int:
    return int(np.searchsorted(_counts_up_to(gray), gray.size / 2))


def _differs(gray: Gray, least: int) -> Mask:
    paper = paper_level(gray)
    return (gray < paper - least) | (gray > paper + least)


def _span(flags: ArrayLike) -> slice:
    found = np.flatnonzero(flags)
    return slice(found[0], found[-1] + 1) if len(found) else slice(0, 0)


def _without_frames(planes: Planes) -> tuple[Planes, Origin]:
    """Step into boxes and panels. An empty one may be a glyph, unless it is large and wide."""
    origin, radius = np.zeros(2, np.intp), 0
    best = planes, origin
    for _ in range(6):
        gray = planes[0]
        differs = _differs(gray, FOREGROUND_DELTA // 2)
        rows, columns = _span(differs.any(axis=1)), _span(differs.any(axis=0))
        # Where the rim is ink that does not go all round, this is a tight crop, as of |x|.
        is_enclosed = (
            min(rows.start, columns.start, len(gray) - rows.stop, gray.shape[1] - columns.stop) > 0
        )
        corner = corner_of_box(differs[rows, columns])
        if corner is None or not (is_enclosed or radius or differs.mean() < 0.5):
            break
        planes = [plane[rows, columns][1:-1, 1:-1] for plane in planes]
        origin, radius = np.add(origin, (columns.start + 1, rows.start + 1)), max(radius, corner)
        inside = [_without_corners(plane, radius) for plane in planes]
        height, width = inside[0].shape
        if not all(map(is_blank, inside)) or 48 <= 2 * height <= width:
            best = inside, origin
    return best


def corner_of_box(shape: Mask) -> int | None:
    """How far its corners are rounded, if the shape's outline is a rectangle."""
    if min(shape.shape) < 12:
        return None
    sides = [side.max(axis=0) for side in (shape[:2], shape[-2:], shape[:, :2].T, shape[:, -2:].T)]
    corner = max(int(end.argmax()) for side in sides for end in (side, side[::-1]))
    is_box = corner <= min(shape.shape) // 8 and all(
        side[corner : len(side) - corner].mean() >= _FRAME_FILL for side in sides
    )
    return corner if is_box else None


def _without_corners(gray: Gray, radius: int) -> Gray:
    """Paper over what a rounded frame leaves behind."""
    if not radius:
        return gray
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in gray.shape)
    return np.where(down[:, None] + across <= 2 * radius + 2, np.uint8(paper_level(gray)), gray)


def _without_edge_lines(planes: Planes) -> tuple[Planes, Origin]:
    """Cut off a window's or table's edge: a line along a whole side, well apart from the ink."""
    gray = planes[0]
    paper = _median(gray)
    differs = (gray < paper - FOREGROUND_DELTA) | (gray > paper + FOREGROUND_DELTA)
    rows, columns = (_span(~differs.all(axis=axis)) for axis in (1, 0))
    inside = differs[rows, columns]
    if inside.shape == gray.shape or not inside.any():
        return planes, np.zeros(2, np.intp)
    down, across = _span(inside.any(axis=1)), _span(inside.any(axis=0))
    gap = max(8, min(down.stop - down.start, across.stop - across.start) // 3)

    def kept(lines: slice, ink: slice, length: int) -> slice:
        start = lines.start if ink.start >= gap else 0
        return slice(start, lines.stop if lines.stop - lines.start - ink.stop >= gap else length)

    box = kept(rows, down, gray.shape[0]), kept(columns, across, gray.shape[1])
    return [plane[box] for plane in planes], np.array([box[1].start, box[0].start])


def _evenly_lit(gray: Gray) -> Gray:
    """Take out the paper's own level, block by block, where it varies as it does in a photo."""
    border = rim(gray)
    low, high = (int(border[len(border) * fifths // 5]) for fifths in (1, 4))
    side = max(16, min(gray.shape) // 4)
    rows, columns = gray.shape[0] // side, gray.shape[1] // side
    if high - low < FOREGROUND_DELTA // 2 or not rows * columns:
        return gray
    blocks = gray[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)
    levels = np.sort(blocks.reshape(rows, columns, -1))[..., side * side * 3 // 4]
    paper = resample(levels, (gray.shape[1], len(gray)), Image.Resampling.BILINEAR)
    return np.asarray(cv2.addWeighted(gray, 1, paper, -1, _EVEN_PAPER), np.uint8)
