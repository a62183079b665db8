"""A user's labelled pictures among synthetic ones, and batches that are used more than once."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import TypeVar

from glimt.errors import GlimtError
from glimt.synth.rng import Rng

T = TypeVar("T")

#: No training stream has this seed.
VALIDATION_SEED = 2**32

_HELD_OUT_EVERY, _MOST_HELD_OUT = 10, 32
_FEWEST_TO_HOLD_OUT = 50
_ECHO_DELAY = 16


def unusable(error: GlimtError) -> str:
    """An error as the phrase that follows the name of the row that caused it."""
    return f"can't be used: {str(error).removesuffix('.')}"


def hold_out(pictures: Sequence[T]) -> tuple[list[T], list[T]]:
    """Those to train on and those to validate on. Too few to spare serve as both."""
    if len(pictures) < _FEWEST_TO_HOLD_OUT:
        return list(pictures), list(pictures[:_MOST_HELD_OUT])
    every = max(_HELD_OUT_EVERY, -(-len(pictures) // _MOST_HELD_OUT))
    kept = [picture for index, picture in enumerate(pictures) if index % every]
    return kept, list(pictures[::every])


def shuffled(rng: Rng, pictures: Sequence[T]) -> Iterator[T]:
    """Each picture once in a random order, again and again."""
    while pictures:
        yield from rng.sample(pictures, len(pictures))


def echoed(rng: Rng, batches: Iterator[T], reuse: float | None) -> Iterator[T]:
    """Each batch `reuse` times on average. Repeats come later, and the device wears them anew."""
    recent: deque[T] = deque(maxlen=_ECHO_DELAY)
    owed = 0.0
    for batch in batches:
        yield batch
        if reuse is not None and reuse > 1:
            recent.append(batch)
            repeats, owed = divmod(owed + reuse - 1, 1)
            yield from rng.choices(recent, k=int(repeats))
