"""For our own releases: any capture of a formula becomes dark ink on even, unframed paper."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from glimt.formula.preprocessing import FOREGROUND_DELTA, Gray, luminance, paper_level, rim
from glimt.images import on_paper, resample

_MAX_AREA = 6_000_000  # beyond this, more pixels tell the network nothing
_FRAME_FILL = 0.9  # of each side, between its corners
_EVEN_PAPER = 235

Mask = NDArray[np.bool_]


def clean(image: Image.Image) -> Gray:
    image = on_paper(image)
    if (factor := int((image.width * image.height / _MAX_AREA) ** 0.5)) > 1:
        image = image.reduce(min(factor, *image.size))
    gray = _without_edge_lines(_without_frames(luminance(image)))
    paper = paper_level(gray)
    if abs(paper - (commonest := _median(gray))) > 64:  # a tight crop, with ink along its edges
        gray, paper = np.pad(gray, 1, constant_values=commonest), commonest
    if int(gray.max()) - paper > paper - int(gray.min()):
        gray = 255 - gray
    return _evenly_lit(gray)


def is_blank(gray: Gray) -> bool:
    """Whether nothing stands out from the paper's own noise."""
    counts = np.cumsum(Image.fromarray(gray).histogram())
    low, middle, high = np.searchsorted(counts, np.multiply((0.25, 0.5, 0.75), gray.size))
    contrast = max(int(gray.max()) - middle, middle - int(gray.min()))
    return bool(contrast < FOREGROUND_DELTA or contrast < min(60, 5 * (high - low)))


def _median(gray: Gray) -> int:
    return int(np.searchsorted(np.cumsum(Image.fromarray(gray).histogram()), gray.size / 2))


def _differs(gray: Gray, least: int) -> Mask:
    paper = paper_level(gray)
    return (gray < paper - least) | (gray > paper + least)


def _span(flags: ArrayLike) -> slice:
    found = np.flatnonzero(flags)
    return slice(found[0], found[-1] + 1) if len(found) else slice(0, 0)


def _without_frames(gray: Gray) -> Gray:
    """Step into boxes and panels. An empty one may be a glyph, unless it is large and wide."""
    best, radius = gray, 0
    for _ in range(6):
        differs = _differs(gray, FOREGROUND_DELTA // 2)
        rows, columns = _span(differs.any(axis=1)), _span(differs.any(axis=0))
        # Where the rim is ink that does not go all round, this is a tight crop, as of |x|.
        is_enclosed = (
            min(rows.start, columns.start, len(gray) - rows.stop, gray.shape[1] - columns.stop) > 0
        )
        corner = _corner_of_box(differs[rows, columns])
        if corner is None or not (is_enclosed or radius or differs.mean() < 0.5):
            break
        gray, radius = gray[rows, columns][1:-1, 1:-1], max(radius, corner)
        inside = _without_corners(gray, radius)
        if not is_blank(inside) or 48 <= 2 * len(inside) <= inside.shape[1]:
            best = inside
    return best


def _corner_of_box(shape: Mask) -> int | None:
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


def _without_edge_lines(gray: Gray) -> Gray:
    """Cut off a window's or table's edge: a line along a whole side, well apart from the ink."""
    paper = _median(gray)
    differs = (gray < paper - FOREGROUND_DELTA) | (gray > paper + FOREGROUND_DELTA)
    rows, columns = (_span(~differs.all(axis=axis)) for axis in (1, 0))
    inside = differs[rows, columns]
    if inside.shape == gray.shape or not inside.any():
        return gray
    down, across = _span(inside.any(axis=1)), _span(inside.any(axis=0))
    gap = max(8, min(down.stop - down.start, across.stop - across.start) // 3)

    def kept(lines: slice, ink: slice, length: int) -> slice:
        start = lines.start if ink.start >= gap else 0
        return slice(start, lines.stop if lines.stop - lines.start - ink.stop >= gap else length)

    return gray[kept(rows, down, gray.shape[0]), kept(columns, across, gray.shape[1])]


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
    evened = gray.astype(np.int16) - paper + _EVEN_PAPER
    return np.asarray(evened.clip(0, 255), np.uint8)
