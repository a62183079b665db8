"""An endless stream of parts of pages, as people capture them, with the kind of all their ink."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.layout.network import EM, Kind
from glimt.synth.augment import Gray, Picture, Step, augment, effects, geometry
from glimt.synth.page.document import CLUTTER, FIGURE
from glimt.synth.page.prose import Prose
from glimt.synth.page.typesetting import Page, PageSetter
from glimt.synth.receipt import Generator
from glimt.synth.rng import Rng

Box = tuple[int, int, int, int]  # left, top, right and bottom

LARGEST = 960, 448  # a capture's width and height

_POOL = 40  # pages that crops are drawn from
_RECEIPT_SHARE, _PHOTO_SHARE = 0.025, 0.2
_PRINT = (
    Step(geometry.thicken, 0.2, 0.3, 1),
    Step(effects.spread, 0.12, 0.016, 0.036),
    Step(effects.threshold, 0.06, 0.2, 0.5),
)
_SCREEN = (
    Step(effects.blur, 0.25, 0.02, 0.045),
    Step(effects.gamma, 0.6, -0.5, 0.4),
    Step(effects.specks, 0.02, 0.3, 1),
    Step(effects.gain, 0.3, 0.6, 1),
    Step(effects.invert),
    Step(effects.jpeg, 0.15, 30, 90),
)
_CAMERA = (
    Step(effects.show_through, 0.25, 0.08, 0.3),
    Step(effects.specks, 0.15, 0.2, 0.9),
    Step(effects.stray_line, 0.1, 0.3, 1),
    Step(effects.squared_paper, 0.1, 0.12, 0.55),
    Step(effects.blur, 0.8, 0.02, 0.06),
    Step(effects.gain, 0.8, 0.45, 1),
    Step(effects.invert),
    Step(effects.uneven_light, 0.6, 0.03, 0.25),
    Step(effects.shadow, 0.25, 0.1, 0.45),
    Step(effects.mottle, 0.2, 0.02, 0.12),
    Step(effects.noise, 0.8, 1, 9),
    Step(effects.jpeg, 0.3, 30, 90),
)


@dataclass(frozen=True)
class Capture:
    """Dark ink on light paper, at about the layout network's size."""

    gray: Gray
    kinds: Gray  # of the ink at each pixel, or nearest to it
    #: The homography from the upright page, in ems, to the picture.
    pose: NDArray[np.float64]


def generate(setter: PageSetter, prose: Prose, rng: Rng, reuse: float) -> Iterator[Capture]:
    """Each page gives `reuse` captures on average."""
    pages: deque[Page] = deque(maxlen=_POOL)
    receipts = Generator(rng.getrandbits(32))
    while True:
        if not pages or rng.chance(1 / reuse):
            pages.extend(filter(None, [setter.typeset(rng, prose)]))
        elif rng.chance(_RECEIPT_SHARE):
            yield _capture(rng, *_receipt(receipts), is_photo=rng.chance(0.6))
        else:
            page = rng.pick(pages)
            ink, kinds = _crop(rng, page)
            if page.is_handwritten:
                ink, kinds = _handwritten(rng, ink, kinds)
            if min(kinds.shape) > 3 and ink.pixels.max() > 128:
                yield _capture(
                    rng, ink, kinds, rng.chance(0.6 if page.is_handwritten else _PHOTO_SHARE)
                )


def _receipt(receipts: Generator) -> tuple[Picture, Gray]:
    receipt = receipts.sample(questions=0)
    ink = Picture(~receipt.image, 24)
    kinds = cv2.dilate((ink.pixels > 128) * np.uint8(Kind.RECEIPT), np.ones((7, 7), np.uint8))
    return ink, np.asarray(kinds, np.uint8)


def _crop(rng: Rng, page: Page) -> tuple[Picture, Gray]:
    """A formula alone or with what surrounds it, or any part of the page."""
    kind = rng.choices((Kind.DISPLAY, Kind.INLINE, Kind.PROSE), (50, 18, 32))[0]
    shown = [
        at for at, each in enumerate(page.objects) if each.kind == kind and page.boxes[at].any()
    ]
    if kind == Kind.PROSE or not shown:
        return _cut(page, _window(rng, page), None)
    chosen = _with_companions(rng, page, rng.pick(shown))
    box = np.append(page.boxes[chosen, :2].min(0), page.boxes[chosen, 2:].max(0))
    is_alone = rng.chance(0.45 if kind == Kind.DISPLAY else 0.12)
    if is_alone:
        most = rng.pick((0.02, 0.02, 0.15, 0.5, 1, 2))
        margins = [rng.uniform(-0.03, most) for _ in range(4)]
    else:
        across, down = (9, 0.9) if kind == Kind.INLINE else (rng.pick((1, 1, 5)), 2.6)
        margins = [most * rng.random() ** 1.5 for most in (across, down, across, down)]
    left, top, right, bottom = box + np.multiply(margins, (-1, -1, 1, 1)) * page.em
    crop = max(round(left), 0), max(round(top), 0), round(right), round(bottom)
    return _cut(page, crop, chosen if is_alone else None)


def _with_companions(rng: Rng, page: Page, index: int) -> list[int]:
    """Perhaps with the equations that directly follow it, and with their numbers."""
    group, shown = page.objects[index].group, np.flatnonzero(page.boxes.any(1)).tolist()
    chosen = [index]
    if group >= 0 and rng.chance(0.3):
        chosen = [
            at for at in shown if page.objects[at].group == group and page.objects[at].owner < 0
        ]
    if rng.chance(0.7):
        chosen += [at for at in shown if page.objects[at].owner in chosen]
    return chosen


def _window(rng: Rng, page: Page) -> Box:
    rows, columns = page.ink.shape
    width = columns if rng.chance(0.5) else round(rng.uniform(6 * page.em, columns))
    height = min(rows, round(page.em * rng.pick((1.3, 3, 6, 12, 18, 26)) * rng.uniform(0.8, 1.25)))
    left, top = rng.between(0, columns - width), rng.between(0, rows - height)
    return left, top, left + width, top + height


def _cut(page: Page, box: Box, only: list[int] | None) -> tuple[Picture, Gray]:
    """The ink in a box, or that of some objects only; and its kinds."""
    left, top, right, bottom = box
    ink, owners = page.ink[top:bottom, left:right], page.owners[top:bottom, left:right]
    kinds = np.zeros(256, np.uint8)
    kinds[: len(page.objects)] = [each.kind for each in page.objects]
    sizes = page.boxes[:, 2:] - page.boxes[:, :2]
    seen = np.minimum(page.boxes[:, 2:], box[2:]) - np.maximum(page.boxes[:, :2], box[:2])
    is_cut = (seen < (0.5, 0.85) * sizes) & (seen < np.multiply((1.5, 1.9), page.em))
    is_sliver = is_cut[:, 0] | is_cut[:, 1]
    for index, each in enumerate(page.objects[FIGURE + 1 :], FIGURE + 1):
        is_orphan = each.owner >= 0 and seen[each.owner, 1] < 0.85 * sizes[each.owner, 1]
        if is_sliver[index] or (is_orphan and is_sliver[each.owner]):
            kinds[index] = Kind.CLUTTER
    if only is not None:
        is_kept = np.isin(np.arange(256), only)
        ink, kinds[~is_kept] = ink * is_kept[owners], CLUTTER
    return Picture(ink, page.em), kinds[owners]


def _handwritten(rng: Random, ink: Picture, kinds: Gray) -> tuple[Picture, Gray]:
    """A handwriting font made irregular, so that no two letters or strokes are alike."""
    rows, columns = kinds.shape
    across, down = np.meshgrid(
        np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32)
    )
    for plane in (across, down):
        for ems, most in ((0.6, 0.07), (2.5, 0.22)):
            plane += (effects.field(rng, ink, ems, ems) / 128 - 1) * most * ink.em
    written = (kinds > Kind.CLUTTER) * np.uint8(Kind.HANDWRITING)
    pixels = cv2.remap(ink.pixels, across, down, cv2.INTER_LINEAR)
    return ink.with_pixels(pixels), np.asarray(
        cv2.remap(written, across, down, cv2.INTER_NEAREST), np.uint8
    )


def _capture(rng: Rng, ink: Picture, kinds: Gray, is_photo: bool) -> Capture:
    ink = augment(rng, ink, _PRINT)
    matrix, size = _viewpoint(rng, kinds.shape, is_photo)
    if matrix is not None:
        ink = geometry.warp(ink, matrix, size)._replace(em=ink.em)
        kinds = np.asarray(
            cv2.warpPerspective(kinds, matrix, size, flags=cv2.INTER_NEAREST), np.uint8
        )
    # The reader's first guess at the size of the type can be far out.
    zoom = math.exp(rng.gauss(0, 0.15) if rng.chance(0.9) else rng.uniform(-0.7, 1.1))
    scale = min(zoom * EM / ink.em, *np.divide(LARGEST, size))
    final = max(2, round(size[0] * scale)), max(2, round(size[1] * scale))
    pose = np.diag([scale, scale, 1]) @ (np.eye(3) if matrix is None else matrix)
    pose = pose @ np.diag([ink.em, ink.em, 1])
    ink = geometry.resize(ink, final, cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    gray = augment(rng, ink, _CAMERA if is_photo else _SCREEN).pixels
    kinds = np.asarray(cv2.resize(kinds, final, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    return Capture(gray, kinds, pose)


def _viewpoint(
    rng: Rng, shape: tuple[int, ...], is_photo: bool
) -> tuple[geometry.Matrix | None, geometry.Size]:
    """A homography, or None for a level view; and the size of the picture that holds it all."""
    rows, columns = shape
    degrees = rng.gauss(0, rng.pick((1, 4))) if rng.chance(0.7 if is_photo else 0.08) else 0
    if rng.chance(0.09):
        degrees += rng.pick((90, 180, 270, rng.uniform(-45, 45), rng.uniform(0, 360)))
    if not degrees:
        return None, (columns, rows)
    is_oblique = is_photo and rng.chance(0.55)
    shear = rng.gauss(0, 0.12) * is_oblique
    taper = [rng.uniform(-0.4, 0.4) * is_oblique / max(shape) for _ in range(2)]
    stretch = math.exp(rng.gauss(0, 0.1) * is_oblique)
    centre = columns / 2, rows / 2
    matrix = geometry.homography(centre, (1, 1), degrees, (stretch, 1), 0, (taper[0], taper[1]))
    matrix = matrix @ [[1, shear, -shear * centre[1]], [0, 1, 0], [0, 0, 1]]
    corners = np.array([[(0, 0), (columns, 0), (0, rows), (columns, rows)]], np.float64)
    corners = cv2.perspectiveTransform(corners, matrix)[0]
    (left, top), (right, bottom) = corners.min(0), corners.max(0)
    shift = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
    return shift @ matrix, (math.ceil(right - left), math.ceil(bottom - top))
