"""An endless stream of labelled formula pictures: sampled, typeset and augmented."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glimt.formula.preprocessing import Gray
from glimt.synth.formula.text import Sampler
from glimt.synth.formula.typesetting import Rendering, Typesetter
from glimt.synth.formula.wear import Points, wear
from glimt.synth.rng import Rng

_PER_DOCUMENT = 16
_POOL = 4000  # renderings that are kept to be used again


@dataclass(frozen=True)
class Picture:
    """Dark ink on light paper. `points` says where the rendering's keypoints are in it."""

    gray: Gray
    label: str
    rendering: Rendering | None = None
    points: Points | None = None


def generate(sampler: Sampler, typesetter: Typesetter, rng: Rng, reuse: float) -> Iterator[Picture]:
    """Each rendering gives `reuse` pictures on average."""
    pool: list[Rendering] = []
    while True:
        fresh = typesetter.typeset([sampler.sample() for _ in range(_PER_DOCUMENT)], rng)
        pool = pool[-_POOL:] + fresh
        for rendering in fresh + rng.choices(pool, k=round(len(fresh) * (reuse - 1))):
            points = np.array([(keypoint.x, keypoint.y) for keypoint in rendering.keypoints])
            gray, points = wear(rendering.ink, rendering.em, points, rng.pick(pool).ink, rng)
            yield Picture(gray, rendering.label, rendering, points)
