"""The augmentation of every generator: what printers, paper, screens and cameras do to text.

A generator lists its own `Step`s, each an effect with a chance and a range of strengths:

    steps = [Step(geometry.rotate, 0.1, -2, 2), Step(effects.invert), Step(effects.noise, 1, 0, 5)]
    picture = augment(rng, Picture(ink, em=24, points=keypoints), steps)

`geometry` moves pixels and keypoints together, and `effects` changes levels only.
"""

from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

from glimt.synth.augment.picture import Gray, Picture, Points

__all__ = ["Gray", "Picture", "Points", "Step", "augment"]


class Step(NamedTuple):
    """With probability `chance`, apply `effect` at a strength drawn from `low` to `high`."""

    effect: Callable[[Random, Picture, float], Picture]
    chance: float = 1.0
    low: float = 0.0
    high: float = 0.0
    #: The step is skipped for type of a smaller `em`, which it would make illegible.
    min_em: float = 0.0


def augment(rng: Random, picture: Picture, steps: Iterable[Step]) -> Picture:
    """The picture after the steps, in order. The one given is not changed."""
    for effect, chance, low, high, min_em in steps:
        if rng.random() < chance and picture.em >= min_em:
            picture = effect(rng, picture, rng.uniform(low, high))
    return picture
