"""A document's ink, and which object each pixel belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from glimt.synth import fonts
from glimt.synth.augment import Gray
from glimt.synth.formula.faces import DEFAULT, Face, Foundry
from glimt.synth.page.document import CLUTTER, LEVELS, Document, Object
from glimt.synth.page.prose import Prose
from glimt.synth.rng import Rng

_HANDS = (
    "dkg.ttf", "dkgIt.ttf", "Breip.ttf", "BecauseWeBuild-Regular.otf",
    "BecauseWeConnect-Regular.otf", "BecauseWeCreate-Regular.otf", "BecauseWeLearn-Regular.otf",
    "BecauseWeMentor-Regular.otf", "Humor-Sans.ttf", "Rufscript010.ttf", "SteveHand.ttf",
    "Delphine.ttf", "Kristi.ttf", "NanumPen.ttf",
)  # fmt: skip
_HAND_SHARE = 0.05
_SOLID = 90  # ink this dark shows its colour exactly enough
_REACH = 0.25  # ems round its ink that belong to an object


@dataclass(frozen=True)
class Page:
    ink: Gray
    em: float  # in pixels
    objects: Sequence[Object]
    owners: Gray  # each pixel's object: that of the nearest ink, or CLUTTER if none is near
    boxes: NDArray[np.intp]  # each object's left, top, right and bottom; zeros if it isn't shown
    is_handwritten: bool


class PageSetter:
    def __init__(self, font_paths: Sequence[Path], faces: Sequence[Face]) -> None:
        found = [name for name in _HANDS if name in fonts.installed()]
        self._hands = [Face(f"Hand {name}", 0, DEFAULT, (name, name)) for name in found]
        self._foundry = Foundry(font_paths, [*faces, *self._hands])

    def typeset(self, rng: Rng, prose: Prose) -> Page | None:
        """A random page, or None if Typst refuses it."""
        hand = rng.pick(self._hands) if self._hands and rng.chance(_HAND_SHARE) else None
        document = Document(rng, prose, self._foundry.style(rng, hand), self._foundry.families)
        if (pdf := self._foundry.compile(document.markup)) is None:
            return None
        em = rng.uniform(18, 26)
        with pdfium.PdfDocument(pdf) as opened:
            blue, green, red = cv2.split(opened[0].render(em / 10).to_numpy())
        ink = np.asarray(255 - red, np.uint8)
        solid = ink >= _SOLID
        if not solid.any():
            return None
        # Each channel is its colour's, mixed with white by the ink's strength.
        strength = ink[solid].astype(np.float32)
        low, high = (
            np.rint((LEVELS - 1) * (1 - (255 - c[solid]) / strength)) for c in (green, blue)
        )
        indices = (high * LEVELS + low).astype(np.intp)
        indices[(indices < 0) | (indices >= len(document.objects))] = CLUTTER
        distances, nearest = cv2.distanceTransformWithLabels(
            (~solid).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        owners = np.append(CLUTTER, indices).astype(np.uint8).take(np.asarray(nearest, np.intp))
        owners[distances > _REACH * em] = CLUTTER
        boxes = _boxes(indices, np.argwhere(solid)[:, ::-1], len(document.objects))
        return Page(ink, em, document.objects, owners, boxes, hand is not None)


def _boxes(indices: NDArray[np.intp], points: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Where two colours overlap, a pixel can pass for a third; so each needs a like neighbour."""
    is_sure = np.append(indices[1:] == indices[:-1], False)
    indices, points = indices[is_sure], points[is_sure]
    boxes = np.zeros((count, 4), np.intp)
    for index in np.flatnonzero(np.bincount(indices) > 8):
        own = points[indices == index]
        boxes[index] = *own.min(0), *np.add(own.max(0), (2, 1))
    return boxes
