"""Ink of any colour becomes equally dark, and a highlight behind it becomes paper.

Luminance carries the shapes wherever it can, since JPEG blurs chroma and subpixel rendering fringes
it. Colour only decides which connected shapes are darkened, each as a whole. All of it is integer
arithmetic, so that the browser's port gives the same pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.formula.preprocessing import FOREGROUND_DELTA, Gray, paper_level
from glimt.shapes import Shapes

_FAINTEST = 16  # a paler shape is a stain
_CLEAR = 24  # a distance from the paper that is no accident, in luminance or in tint
_BLURRED = 12  # the same for a small term's tint, which JPEG spreads thin
_PALE_PERCENT = 45  # of the full ink; a darker gray is legible, and may be a black hairline
_COLOUR_NOISE = 20  # how much JPEG makes a coloured fill's luminance vary
_BROAD = 5  # pixels a side; a narrower shape is a dot or a rule
_SMALLEST_FILL = 8  # pixels a side
_FILL_CONTRAST = 40  # of what is written on a fill

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class _Ink:
    """Each pixel's two distances from the paper."""

    depth: Gray  # how much darker it is
    tint: Gray  # half of how much lighter it is, or of how far its chroma is

    def mask(self, least: int) -> Mask:
        return np.asarray(cv2.max(self.depth, self.tint) >= least)


class _Shapes(Shapes):
    """Shapes with the ink that each is in."""

    def __init__(self, mask: Mask, ink: _Ink) -> None:
        super().__init__(mask)
        # A photo's labels take as much memory as all its planes, and few are ever needed.
        del self.labels
        self.mask, depth, tint = mask, self.peaks(ink.depth), self.peaks(ink.tint)
        self.side = np.minimum(self.width, self.height)
        self.is_coloured = tint >= _CLEAR
        # By luminance. Where that shows anything, it is the sharper of the two.
        self.is_unseen = self.is_coloured & (depth < _CLEAR) & (2 * depth < tint)
        self.peak: Integers = np.where(self.is_unseen, tint, depth)
        self.tint, self.distance = tint, np.maximum(depth, tint)

    def pixels(self, label: int) -> Mask:
        """A shape's own, in the box `around` it."""
        box, (row, column) = self.around(label), self.pixel_in(label)
        _, labels = cv2.connectedComponents(self.mask[box].view(np.uint8))
        return np.asarray(labels == labels[row - box[0].start, column - box[1].start])

    def around(self, label: int) -> tuple[slice, slice]:
        """A shape's box, and a pixel more."""
        left, top = self.left[label], self.top[label]
        right, bottom = left + self.width[label], top + self.height[label]
        return slice(max(top - 1, 0), bottom + 1), slice(max(left - 1, 0), right + 1)


def evenly_inked(gray: Gray, chroma: Sequence[Gray]) -> Gray:
    """`gray` is dark on light, and is given back as it is if it has one ink and one paper."""
    paper = paper_level(gray)
    ink = _find_ink(gray, chroma, paper)
    if not chroma and _is_all_dark_strokes(ink):
        return gray
    shapes = _Shapes(ink.mask(FOREGROUND_DELTA), ink)
    if has_fills := _remove_fills(ink, shapes, [gray, *chroma], paper):
        shapes = _Shapes(ink.mask(FOREGROUND_DELTA), ink)
    # On the uneven paper of a scan or a photo, a pale gray shape is print from the other side.
    is_flat = 5 * np.count_nonzero(gray == paper) >= 2 * np.count_nonzero(~shapes.mask)
    return ~ink.depth if _darken_pale_shapes(ink, shapes, bool(is_flat)) or has_fills else gray


def _find_ink(gray: Gray, chroma: Sequence[Gray], paper: int) -> _Ink:
    sheet = np.full_like(gray, paper)
    depth, tint = sheet - np.minimum(gray, sheet), (np.maximum(gray, sheet) - sheet) // 2
    for plane in chroma:
        on_paper = plane[_distance(gray, paper) < FOREGROUND_DELTA]
        tint = np.maximum(tint, _distance(plane, _median(on_paper)))
    return _Ink(depth, tint)


def _is_all_dark_strokes(ink: _Ink) -> bool:
    """The usual case, told without finding shapes: no patch, and nothing pale on its own."""
    mask = ink.mask(FOREGROUND_DELTA)
    is_even = np.count_nonzero(mask & ~_grown(ink.depth > int(ink.depth.max()) // 2, 2)) < 3
    return bool(is_even and not _shrunk(mask, 3).any())


def _remove_fills(ink: _Ink, shapes: _Shapes, planes: list[Gray], paper: int) -> bool:
    """Measure what is written on a highlight or a tinted box from that. False if there is none."""
    is_dense = (shapes.side >= _SMALLEST_FILL) & (
        5 * shapes.area >= 2 * shapes.width * shapes.height
    )
    # A fill is thick all over. Of a glyph, little is left when two pixels are shaved off.
    cores = _shrunk(shapes.mask, 2)
    fills, darkest = [], max(int(shapes.peak.max()), _FILL_CONTRAST)
    for label in np.flatnonzero(is_dense & (shapes.peaks(cores.view(np.uint8)) > 0)).tolist():
        box = shapes.around(label)
        shape = shapes.pixels(label)
        if 5 * np.count_nonzero(cores[box] & shape) < shapes.area[label]:
            continue
        noise = _COLOUR_NOISE if shapes.is_coloured[label] else FOREGROUND_DELTA
        if found := _writing_on_fill(shape, [plane[box] for plane in planes], paper, noise):
            fills.append((shapes.area[label], box, *found))
    for _, box, writing, peak, reach in sorted(fills, key=lambda fill: -fill[0]):  # largest first
        ink.depth[box][reach] = _scaled(writing[reach], darkest, peak)
        ink.tint[box][_grown(reach, 3)] = 0  # JPEG smears the fill's colour
    return bool(fills)


def _writing_on_fill(
    shape: Mask, planes: list[Gray], paper: int, noise: int
) -> tuple[Gray, int, Mask] | None:
    """The ink, its peak and the fill's extent, if the shape is an even patch with ink on it."""
    gray, *chroma = planes
    fill = _median(gray[shape])
    light, tint = _distance(gray, fill), np.zeros_like(gray)
    for plane in chroma:
        tint = np.maximum(tint, _distance(plane, _median(plane[shape])))
    # A fill's own edge is a blend of it and the paper, so there only levels beyond both are ink.
    beyond = _distance(gray, gray.clip(min(fill, paper), max(fill, paper)))
    noise = max(noise, int(beyond[shape].max()) // 8)
    is_fill = shape & (light < noise) & (tint < 3 * noise)
    # The soft edges of glyphs that touch the fill pass through its colour too.
    is_fill &= _box_around(_grown(_shrunk(is_fill, 1), 3))
    extent = _box_around(is_fill)
    width, height = np.count_nonzero(extent.any(axis=0)), np.count_nonzero(extent.any(axis=1))
    solid = np.count_nonzero(is_fill)
    if min(width, height) < _SMALLEST_FILL or 10 * solid < 3 * width * height:
        return None
    across, down = _between(is_fill)
    inside, writing = across & down, beyond
    if 100 * np.count_nonzero(inside & shape) < 55 * width * height:
        return None
    # Writing in the paper's own colour is like a bold B's counters, but a B is upright and thinner.
    is_solid = 100 * solid >= (55 if 3 * width > 4 * height else 72) * width * height
    if is_solid and 4 * np.count_nonzero(inside) >= 3 * width * height:
        inside, writing = across | down, np.maximum(light, tint)
    inside = _shrunk(inside, 1)
    if np.count_nonzero(writing[inside] >= _FILL_CONTRAST) < 4:
        return None
    depth, peak = np.where(inside, light, beyond), int(light[inside].max())
    if peak < _FILL_CONTRAST:  # it differs from the fill in hue alone
        depth, peak = tint * inside, int(tint[inside].max())
    depth *= _grown(depth > peak // 4, 1)  # or the fill's noise would pass for pale ink
    return depth, peak, _grown(extent, 1) & _grown(shape, 1)


def _darken_pale_shapes(ink: _Ink, shapes: _Shapes, is_flat: bool) -> bool:
    """False if there is none."""
    least, faintest = FOREGROUND_DELTA, _FAINTEST
    specks = np.sort(shapes.distance[1:][shapes.area[1:] <= 2])
    if is_noisy := len(specks) >= max(8, len(shapes.area) // 3):  # grain, or JPEG's ringing
        least = int(specks[len(specks) * 3 // 4]) + 1
        shapes, faintest = _Shapes(ink.mask(least), ink), least * 3 // 2
    is_strong = 2 * shapes.peak > shapes.peak.max()
    if not is_strong.any():
        return False
    # The darkest ink's usual peak and tint, and a glyph's usual size.
    is_darkest = 4 * shapes.peak > 3 * shapes.peak.max()
    full, full_tint = _median(shapes.peak[is_darkest]), _median(shapes.tint[is_darkest])
    area = int(shapes.area[is_strong].mean())
    pale_level, smallest = _PALE_PERCENT * full // 100, max(8, area // 4)

    def has_own_colour(shapes: _Shapes) -> Mask:
        is_other = shapes.tint * full > 2 * full_tint * shapes.peak
        is_other &= shapes.peak >= FOREGROUND_DELTA
        return shapes.is_unseen | ((shapes.tint >= (_BLURRED if is_noisy else _CLEAR)) & is_other)

    is_glyph = (shapes.side >= _BROAD) & (shapes.area >= smallest) & is_flat
    glyphs = shapes.peak[is_glyph & (shapes.peak >= faintest) & (shapes.peak < pale_level)]
    palest = int(glyphs.min()) if len(glyphs) else 0
    if 0 < palest < 4 * FOREGROUND_DELTA and not is_noisy:  # its hairlines are fainter still
        least, faintest = FOREGROUND_DELTA // 2, _FAINTEST // 2
        shapes = _Shapes(ink.mask(least), ink)
    # Unless there are glyphs as pale: a black rule thinner than a pixel is pale too, a long pale
    # one is the page's own, and a pale dot among specks is noise.
    is_lone = is_flat & (np.maximum(shapes.width, shapes.height) <= 6 * isqrt(area))
    is_lone &= (shapes.area >= 2 * smallest) | (len(specks) < 4)
    limit = np.maximum(full // 4 * is_lone, min(glyphs.max(initial=0) * 9 // 8, pale_level))
    is_pale = (shapes.peak >= faintest) & (shapes.peak <= limit)
    is_coloured = has_own_colour(shapes) & (shapes.distance >= min(faintest, _FAINTEST))
    is_pale |= is_coloured & (shapes.is_unseen | (100 * shapes.peak < 85 * full))
    is_pale &= shapes.area >= max(3, area // 24)
    has_pale = _darken(ink, shapes, is_pale, full, area, palest)

    # A pale glyph that touches a dark one is part of its shape, until the dark one is cut out.
    rest = ink.mask(least) & ~_grown(ink.depth >= pale_level, 2)
    if np.count_nonzero(rest) >= 2 * smallest:
        shapes = _Shapes(rest, ink)
        is_pale = (shapes.peak >= max(faintest, _FAINTEST)) & (shapes.area >= 2 * smallest)
        is_pale &= shapes.side >= _BROAD
        is_pale &= (is_flat & (3 * shapes.peak < full)) | has_own_colour(shapes)
        has_pale |= _darken(ink, shapes, is_pale, full, area, palest)
    return has_pale


def _darken(ink: _Ink, shapes: _Shapes, chosen: Mask, full: int, area: int, palest: int) -> bool:
    """Scale these shapes to the full ink, but for the page's own. False if none is left."""
    darker = []
    for label in np.flatnonzero(chosen).tolist():
        box = shapes.around(label)
        shape = shapes.pixels(label)
        plane = (ink.tint if shapes.is_unseen[label] else ink.depth)[box]
        peak = int(shapes.peak[label])
        if _is_decoration(shapes, label, shape & (plane >= peak // 2), full, area):
            continue
        reach = _grown(shape, 1) & (shape | ~shapes.mask[box])
        if shapes.side[label] < _BROAD and not shapes.is_coloured[label]:
            # A rule stays lighter than its glyphs, as it was. A hairline may be a black one.
            peak = max(peak, palest, 3 * peak // 2 if shapes.side[label] <= 2 else 0)
        darker.append((box, _scaled(plane, full, peak) * reach))
    for box, depth in darker:
        np.maximum(ink.depth[box], depth, out=ink.depth[box])
    return bool(darker)


def _is_decoration(shapes: _Shapes, label: int, core: Mask, full: int, area: int) -> bool:
    """Whether it is a line that runs out of the picture, part of a frame, or a faint patch."""
    width, height, size = shapes.width[label], shapes.height[label], isqrt(area)
    runs_out = core.shape != (height + 2, width + 2)
    is_hollow = 5 * np.count_nonzero(core[4:-4, 4:-4]) < np.count_nonzero(core)
    is_faint = shapes.is_unseen[label] or 3 * shapes.peak[label] < full
    return bool(
        (runs_out and max(width, height) > 6 * size)
        or (is_hollow and min(width, height) > max(16, 3 * size))
        or (is_faint and _shrunk(core, max(3, size // 2)).any())
    )


def _scaled(levels: Gray, full: int, peak: int) -> Gray:
    return np.minimum(np.arange(256) * full // peak, full).astype(np.uint8)[levels]


def _distance(plane: Gray, level: int | Gray) -> Gray:
    return np.asarray(cv2.absdiff(plane, np.full_like(plane, level)), np.uint8)


def _median(values: Gray | Integers) -> int:
    """The upper one, of levels."""
    counts = cv2.calcHist([values.astype(np.uint8)], [0], None, [256], [0, 256])
    return int(np.searchsorted(counts.astype(np.int64).cumsum(), len(values) // 2 + 1))


def _grown(mask: Mask, pixels: int) -> Mask:
    square = np.ones((2 * pixels + 1,) * 2, np.uint8)
    return np.asarray(cv2.dilate(mask.view(np.uint8), square), np.uint8).view(np.bool_)


def _shrunk(mask: Mask, pixels: int) -> Mask:
    return ~_grown(~mask, pixels)


def _box_around(mask: Mask) -> Mask:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = np.zeros_like(mask)
    box[top : top + height, left : left + width] = True
    return box


def _between(mask: Mask) -> tuple[Mask, Mask]:
    """The pixels with some of the mask to their left and right, and those above and below."""
    spread = np.logical_or.accumulate
    across = spread(mask, 1) & spread(mask[:, ::-1], 1)[:, ::-1]
    return across, spread(mask, 0) & spread(mask[::-1], 0)[::-1]
