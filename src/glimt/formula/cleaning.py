"""For our own releases: any capture of a formula becomes dark ink on even, unframed paper."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glimt.formula.preprocessing import FOREGROUND_DELTA, Gray, luminance, paper_level, rim
from glimt.images import on_paper

_MAX_AREA = 6_000_000  # beyond this, more pixels tell the network nothing
_FRAME_FILL = 0.9  # of each side's middle, so that rounded corners don't matter

Mask = NDArray[np.bool_]


def clean(image: Image.Image) -> Gray:
    image = on_paper(image)
    if (factor := int((image.width * image.height / _MAX_AREA) ** 0.5)) > 1:
        image = image.reduce(min(factor, *image.size))
    gray = _without_edge_lines(_without_frames(luminance(image)))
    paper = paper_level(gray)
    if int(gray.max()) - paper > paper - int(gray.min()):
        gray = 255 - gray
    return _evenly_lit(gray)


def is_blank(gray: Gray) -> bool:
    """Whether nothing stands out from the paper's own noise."""
    counts = np.cumsum(Image.fromarray(gray).histogram())
    low, middle, high = np.searchsorted(counts, np.multiply((0.25, 0.5, 0.75), gray.size))
    contrast = max(int(gray.max()) - middle, middle - int(gray.min()))
    return bool(contrast < FOREGROUND_DELTA or contrast < min(60, 5 * (high - low)))


def _differs(gray: Gray, least: int) -> Mask:
    paper = paper_level(gray)
    return (gray < paper - least) | (gray > paper + least)


def _span(flags: Mask) -> slice:
    found = np.flatnonzero(flags)
    return slice(found[0], found[-1] + 1) if len(found) else slice(0, 0)


def _without_frames(gray: Gray) -> Gray:
    """Step into boxes and panels for as long as something is left inside."""
    best, corner = gray, 0
    for _ in range(6):
        differs = _differs(gray, FOREGROUND_DELTA // 2)
        box = _span(differs.any(axis=1)), _span(differs.any(axis=0))
        inside = differs[box]
        if min(inside.shape) < 12:
            break
        rows, columns = (slice(length // 4, -(length // 4)) for length in inside.shape)
        sides = inside[:2, columns], inside[-2:, columns], inside[rows, :2].T, inside[rows, -2:].T
        if any(side.any(axis=0).mean() < _FRAME_FILL for side in sides):
            break
        corner = max(corner, int(inside[:2].any(axis=0).argmax()))
        gray = gray[box][1:-1, 1:-1]
        if not is_blank(cut := _without_corners(gray, corner)):
            best = cut
    return best


def _without_corners(gray: Gray, radius: int) -> Gray:
    """Paper over what a rounded frame leaves behind."""
    if not radius:
        return gray
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in gray.shape)
    return np.where(down[:, None] + across <= radius + 2, np.uint8(paper_level(gray)), gray)


def _without_edge_lines(gray: Gray) -> Gray:
    """Cut off a window's or table's edge: a line along a whole side, well apart from the ink."""
    paper = int(np.median(gray[::3, ::3]))
    differs = (gray < paper - FOREGROUND_DELTA) | (gray > paper + FOREGROUND_DELTA)
    rows, columns = (_span(~differs.all(axis=axis)) for axis in (1, 0))
    inside = differs[rows, columns]
    if inside.shape == gray.shape or not inside.any():
        return gray
    down, across = _span(inside.any(axis=1)), _span(inside.any(axis=0))
    gap = max(4, min(down.stop - down.start, across.stop - across.start) // 4)

    def kept(lines: slice, ink: slice, length: int) -> slice:
        start = lines.start if ink.start >= gap else 0
        return slice(start, lines.stop if lines.stop - lines.start - ink.stop >= gap else length)

    return gray[kept(rows, down, gray.shape[0]), kept(columns, across, gray.shape[1])]


def _evenly_lit(gray: Gray) -> Gray:
    """Divide by the paper's own level, block by block, where it varies as it does in a photo."""
    border = rim(gray)
    low, high = (int(border[len(border) * fifths // 5]) for fifths in (1, 4))
    side = max(16, min(gray.shape) // 4)
    rows, columns = gray.shape[0] // side, gray.shape[1] // side
    if high - low < FOREGROUND_DELTA // 2 or not rows * columns:
        return gray
    blocks = gray[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)
    levels = np.sort(blocks.reshape(rows, columns, -1))[..., side * side * 3 // 4]
    paper = Image.fromarray(levels).resize(gray.shape[::-1], Image.Resampling.BILINEAR)
    return np.minimum(gray.astype(np.uint16) * 255 // np.maximum(paper, 1), 255).astype(np.uint8)
