"""The user's labelled pictures (`--data`): reading them, holding some out, and mixing them in."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from glimt.errors import GlimtError
from glimt.jsonl import read_rows
from glimt.synth.rng import Rng

T = TypeVar("T")
S = TypeVar("S")

#: No training stream has this seed.
VALIDATION_SEED = 2**32

_HELD_OUT_EVERY, _MOST_HELD_OUT = 10, 32
_FEWEST_TO_HOLD_OUT = 50
_ECHO_DELAY = 16


def unusable(error: GlimtError) -> str:
    """An error as the phrase that follows the name of the row that caused it."""
    return f"can't be used: {str(error).removesuffix('.')}"


def read_examples(paths: Iterable[Path], key: str, parse: Callable[[Path, str], T]) -> list[T]:
    """`parse(picture, label)` for each row of `image` and `key`. A bad row is an error, by name.

    Each path is a JSON Lines file, or a folder with a `labels.jsonl`.
    """
    examples = []
    for path in paths:
        file = path / "labels.jsonl" if path.is_dir() else path
        for line, row in read_rows(file, ("image", key)):
            try:
                examples.append(parse(line.resolve(row["image"]), row[key]))
            except GlimtError as error:
                raise line.error(unusable(error)) from None
    return examples


def hold_out(pictures: Sequence[T]) -> tuple[list[T], list[T]]:
    """Those to train on and those to validate on. Too few to spare serve as both."""
    if len(pictures) < _FEWEST_TO_HOLD_OUT:
        return list(pictures), list(pictures[:_MOST_HELD_OUT])
    every = max(_HELD_OUT_EVERY, -(-len(pictures) // _MOST_HELD_OUT))
    kept = [picture for index, picture in enumerate(pictures) if index % every]
    return kept, list(pictures[::every])


@dataclass(frozen=True)
class UserData(Generic[T]):
    """The user's pictures, one `T` each, and their share of all training pictures."""

    training: list[T]
    validation: list[T]
    share: float

    @classmethod
    def split(cls, pictures: Sequence[T], share: float) -> "UserData[T]":
        return cls(*hold_out(pictures), share if pictures else 0.0)

    def mix(self, rng: Rng, synthetic: Iterator[S]) -> Iterator[T | S]:
        """The user's pictures among synthetic ones, for ever."""
        own = shuffled(rng, self.training)
        while True:
            yield next(own) if rng.chance(self.share) else next(synthetic)

    def validate(
        self,
        measure: Callable[[Sequence[T]], dict[str, float]],
        synthetic: Callable[[], Sequence[T]],
    ) -> dict[str, float]:
        """The metrics on synthetic pictures, with `data_exact` for the user's held-out ones.

        If nothing is synthesised, all the metrics are those of the held-out pictures.
        """
        if self.share == 1:
            return measure(self.validation)
        metrics = measure(synthetic())
        if self.validation:
            metrics["data_exact"] = measure(self.validation)["exact"]
        return metrics


def shuffled(rng: Rng, pictures: Sequence[T]) -> Iterator[T]:
    """Each picture once in a random order, again and again."""
    while pictures:
        yield from rng.sample(pictures, len(pictures))


def echoed(rng: Rng, batches: Iterator[T], reuse: float | None) -> Iterator[T]:
    """Each batch `reuse` times on average. Repeats come later, and are augmented anew."""
    recent: deque[T] = deque(maxlen=_ECHO_DELAY)
    owed = 0.0
    for batch in batches:
        yield batch
        if reuse is not None and reuse > 1:
            recent.append(batch)
            repeats, owed = divmod(owed + reuse - 1, 1)
            yield from rng.choices(recent, k=int(repeats))
