"""An endless stream of labelled formula pictures: sampled, typeset and augmented."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np

from glimt.formula.preprocessing import Gray
from glimt.synth import augment as augmentation
from glimt.synth.augment import Points, Step, augment, effects, geometry
from glimt.synth.formula.text import Sampler
from glimt.synth.formula.typesetting import Rendering, Typesetter
from glimt.synth.rng import Rng

_PER_DOCUMENT = 48  # formulas that share a font, a size and the cost of embedding that font
_POOL = 4000  # renderings that are kept to be used again
_PHOTO_SHARE = 0.14


@dataclass(frozen=True)
class Picture:
    """Dark ink on light paper. `points` says where the rendering's keypoints are in it."""

    gray: Gray
    label: str
    rendering: Rendering | None = None
    points: Points | None = None
    em: float | None = None  # in pixels


def generate(sampler: Sampler, typesetter: Typesetter, rng: Rng, reuse: float) -> Iterator[Picture]:
    """Each rendering gives `reuse` pictures on average."""
    pool: deque[Rendering] = deque(maxlen=_POOL if reuse > 1 else 2 * _PER_DOCUMENT)
    others = _augmentations(pool)
    for fresh in _renderings(sampler, typesetter, rng):
        pool += fresh
        for rendering in fresh + rng.choices(pool, k=round(len(fresh) * (reuse - 1))):
            points = np.array([(each.x, each.y) for each in rendering.keypoints], np.float32)
            # A rendering measures from its corner, and `augment` from its first pixel's centre.
            clean = augmentation.Picture(rendering.ink, rendering.em, points - 0.5)
            is_photo = rendering.em >= 18 and rng.random() < _PHOTO_SHARE
            gray, em, points = augment(rng, clean, _PHOTO if is_photo else others)
            yield Picture(gray, rendering.label, rendering, points + 0.5, em)


def _renderings(sampler: Sampler, typesetter: Typesetter, rng: Rng) -> Iterator[list[Rendering]]:
    """A document at a time. Where pdflatex is installed, it sets about half of the formulas."""
    while True:
        yield typesetter.typeset([sampler.sample() for _ in range(_PER_DOCUMENT)], rng)
        if fonts := typesetter.tex_fonts:
            (font,) = rng.choices(fonts, [font.weight for font in fonts])
            labels = [sampler.sample()[0] for _ in range(_PER_DOCUMENT)]
            yield typesetter.typeset_with_tex(labels, font, rng)


def _augmentations(neighbours: Sequence[Rendering]) -> list[Step]:
    """What screenshots and scans do to a rendering."""
    return [
        Step(geometry.thicken, 0.25, 0.3, 1, min_em=21),
        Step(effects.spread, 0.12, 0.014, 0.036, min_em=22),
        Step(effects.broken_strokes, 0.03, 0.3, 0.7, min_em=24),
        Step(geometry.shrink, 0.55, 11, 11),
        Step(geometry.rotate, 0.07, -2, 2, min_em=15),
        Step(_skew, 0.04, -0.07, 0.07, min_em=15),
        Step(partial(_sliver, neighbours), 0.03, 0, 0.22),
        Step(effects.squared_paper, 0.02, 0.08, 0.3),
        Step(effects.show_through, 0.02, 0.08, 0.25),
        Step(effects.specks, 0.02, 0.15, 0.45),
        Step(effects.blur, 0.15, 0.018, 0.042),
        Step(geometry.zoom, 0.08, 1.5, 1.5, min_em=16),
        Step(effects.normalise, 1, 1, 1.25),
        Step(effects.threshold, 0.07, 0.2, 0.5, min_em=20),
        Step(effects.gamma, 0.78, -0.65, 0.45),
        Step(effects.mottle, 0.04, 0.2, 0.5),
        Step(effects.gain, 0.3, 0.6, 1),
        Step(effects.invert),
        Step(effects.gain, 0.3, 0.75, 1),
        Step(effects.uneven_light, 0.05, 0.03, 0.14),
        Step(effects.shadow, 0.02, 0.08, 0.25),
        Step(effects.sharpen, 0.04, 0.4, 1.2),
        Step(effects.noise, 0.08, 1, 10),
        Step(effects.jpeg, 0.06, 60, 92),
        Step(effects.jpeg, 0.06, 30, 92, min_em=18),
    ]


def _skew(rng: Random, picture: augmentation.Picture, shear: float) -> augmentation.Picture:
    """What straightening leaves of a photo's perspective."""
    height, width = picture.pixels.shape
    across, taper = rng.uniform(0.82, 1.18), rng.uniform(-0.12, 0.12) / width
    size = round(1.1 * across * width + abs(shear) * height), round(1.1 * height)
    matrix = geometry.homography((width / 2, height / 2), size, 0, (across, 1), shear, (taper, 0))
    return geometry.warp(picture, matrix, size)


def _sliver(
    neighbours: Sequence[Rendering], rng: Random, picture: augmentation.Picture, ems: float
) -> augmentation.Picture:
    """So much of the line above or below, which the crop has cut."""
    rows, other = max(1, round(ems * picture.em)), rng.choice(neighbours).ink
    gap = rng.randint(2, int(0.7 * picture.em))
    strip = np.zeros((rows + gap, picture.pixels.shape[1]), np.uint8)
    part = other[len(other) // 2 :][:rows, : strip.shape[1]]
    strip[: part.shape[0], : part.shape[1]] = part
    if rng.random() < 0.5:
        return picture.with_pixels(np.vstack([picture.pixels, strip[::-1]]))
    return picture.moved(
        np.vstack([strip, picture.pixels]), np.add(picture.points, (0, len(strip)))
    )


#: A camera does all of this at once.
_PHOTO = [
    Step(geometry.thicken, 0.3, 0.3, 1, min_em=21),
    Step(effects.spread, 0.15, 0.014, 0.03, min_em=22),
    Step(effects.broken_strokes, 0.15, 0.2, 0.6, min_em=24),
    Step(geometry.rotate, 0.5, -1.4, 1.4),
    Step(_skew, 0.5, -0.09, 0.09),
    Step(geometry.curl, 0.3, 0.5, 3),
    Step(effects.blur, 0.9, 0.02, 0.052),
    Step(geometry.shrink, 0.8, 14, 14),
    Step(effects.normalise, 1, 0.9, 1.2),
    Step(effects.gamma, 0.7, -0.3, 0.4),
    Step(effects.mottle, 0.4, 0.1, 0.45),
    Step(effects.squared_paper, 0.08, 0.08, 0.3),
    Step(effects.show_through, 0.15, 0.06, 0.2),
    Step(effects.specks, 0.15, 0.1, 0.35),
    Step(effects.smudges, 0.4, 0.1, 0.4),
    Step(effects.gain, 0.7, 0.4, 0.9),
    Step(effects.invert),
    Step(effects.gain, 1, 0.7, 0.95),
    Step(effects.sharpen, 0.4, 0.4, 1.4),
    Step(effects.noise, 0.7, 1, 6),
    Step(effects.jpeg, 0.6, 55, 92),
]
