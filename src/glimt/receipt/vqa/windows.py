"""A whole receipt as overlapping windows of the model's own shape, level and cut to the print."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glimt.images import on_paper, resample
from glimt.layout.network import Gray
from glimt.layout.reader import warped
from glimt.layout.straightening import LEAST_TILT, levelling, turning
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH

#: Widths over heights: of a picture that is a window already, and of one that may be squeezed.
_WINDOW_SHAPED, _COMPACT = 1.9, 1.3
#: The most pixels of the picture that windows are cut from, and of the one that print is found in.
_LARGEST, _SKETCH = 5_000_000, 600_000
_STROKE = 3  # half the widest stroke in the sketch, in pixels
#: Ink has this much of the darkest print's contrast, on this much of that print's paper level.
_FAINTEST, _DIMMEST = 0.45, 0.7
_DARKEST = 0.003  # the share of the sketch that is taken for the darkest print
_STRAY = 0.01  # the share of the ink that may lie beyond each side of the print
_FILLS = (0.76, 0.86, 0.96)  # of a window's width by the print; misreadings differ with the zoom
_LEAST_FILLED = 0.62  # of a compact picture
_LOOKS = 2  # how many windows of each zoom show a line
_MARGIN = 0.12  # above and below the print, of half a window's width
_LONGEST = 12  # the print's height over its width, beyond which it is shrunk or squeezed


def cut_windows(image: Image.Image) -> Iterator[list[Image.Image]]:
    """The windows from top to bottom, for each way up, the likeliest first.

    A way has no windows if the model can take the picture whole.
    """
    if image.width >= _WINDOW_SHAPED * image.height:
        yield []
        return
    gray = _at_most(np.asarray(on_paper(image).convert("L")), _LARGEST)
    ink = _ink(gray)
    rows, columns = ink.shape
    left, right = _extent(ink.sum(0), _STRAY)
    is_compact = columns >= _COMPACT * rows and right - left >= _LEAST_FILLED * columns
    if abs(tilt := _tilt(ink)) > LEAST_TILT:
        ink, gray = warped(ink, turning(tilt))[0], ~warped(~gray, turning(tilt))[0]
    yield [] if is_compact else _at_each_zoom(gray, ink)
    for quarters in (1, 3, 2):
        yield _at_each_zoom(np.rot90(gray, quarters), np.rot90(ink, quarters))


def _at_most(gray: Gray, area: int) -> Gray:
    scale = min(1, math.sqrt(area / gray.size))
    rows, columns = (max(1, int(side * scale)) for side in gray.shape)
    return resample(gray, (columns, rows), Image.Resampling.BILINEAR)


def _ink(gray: Gray) -> Gray:
    """In a smaller picture, 255 on each thin dark stroke that has bright paper round it."""
    small = _at_most(gray, _SKETCH)
    square = np.ones((2 * _STROKE + 1,) * 2, np.uint8)
    paper = np.asarray(cv2.morphologyEx(small, cv2.MORPH_CLOSE, square), np.uint8)
    contrast = paper - small
    darkest = np.quantile(contrast, 1 - _DARKEST, method="lower")
    level = np.quantile(paper[contrast >= darkest], 0.5, method="lower")
    is_on_paper = cv2.erode(paper, square, iterations=2) > _DIMMEST * level
    ink: Gray = ((contrast > _FAINTEST * darkest) & is_on_paper).astype(np.uint8) * 255
    return ink


def _tilt(ink: Gray) -> float:
    """From the nearest quarter turn, as a till's columns can be sharper than its rows."""
    turn = levelling(ink, LEAST_TILT)
    degrees = 0 if turn is None else math.degrees(math.atan2(turn[0, 1], turn[0, 0]))
    return (degrees + 45) % 90 - 45


def _extent(sums: NDArray[np.uint64], stray: float) -> tuple[int, int]:
    total = sums.cumsum()
    first = np.searchsorted(total, stray * total[-1], "right")
    return int(first), int(np.searchsorted(total, (1 - stray) * total[-1])) + 1


def _at_each_zoom(gray: Gray, ink: Gray) -> list[Image.Image]:
    """Or the one window that shows it all."""
    if not ink.any():
        return []
    left, right = _extent(ink.sum(0), _STRAY)
    top, bottom = _extent(ink[:, left:right].sum(1), _STRAY / 10)
    scale = len(gray) / len(ink)
    zooms = (_slid(gray, (left, top, right, bottom), scale, fill) for fill in _FILLS)
    if len(widest := next(zooms)) == 1:
        return widest
    placed = [(at / len(own), each) for own in (widest, *zooms) for at, each in enumerate(own)]
    return [window for _, window in sorted(placed, key=lambda pair: pair[0])]


def _slid(gray: Gray, box: tuple[int, ...], scale: float, fill: float) -> list[Image.Image]:
    """`box` is the print's in the sketch, and `gray` is `scale` times as large as that."""
    left, top, right, bottom = box
    half = max((right - left) / fill, (bottom - top) / _LONGEST) / 2
    middle, margin = (left + right) / 2, half * _MARGIN
    left, right, top, bottom = (
        max(0, int(scale * side))
        for side in (middle - half, middle + half + 1, top - margin, bottom + margin + 1)
    )
    crop = gray[top:bottom, left:right]
    length = min(max(1, len(crop) * WIDTH // crop.shape[1]), _LONGEST * WIDTH)
    strip = resample(crop, (WIDTH, length), Image.Resampling.BILINEAR)
    strip = np.pad(strip, ((0, max(0, HEIGHT - length)), (0, 0)), constant_values=strip.max())
    spare = len(strip) - HEIGHT
    steps = math.ceil(spare * _LOOKS / HEIGHT)
    starts = (spare * step // max(steps, 1) for step in range(steps + 1))
    return [Image.fromarray(strip[start : start + HEIGHT]) for start in starts]
