"""The tagger's release, and what it says of a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt import releases
from glimt.receipt.fields import CATEGORIES
from glimt.receipt.parsing.layout import Row, Span
from glimt.receipt.tagging.features import Features, describe
from glimt.receipt.tagging.roles import Role
from glimt.runtime import Graph, Tensors

FORMAT, VERSION, GRAPH = "glimt-tagger", 1, "tagger.onnx"


@dataclass(frozen=True, eq=False)
class Word:
    span: Span
    roles: Sequence[float]  # the probability of each Role

    @cached_property
    def role(self) -> Role:
        return Role(self.roles.index(max(self.roles)))


@dataclass(frozen=True)
class Tagged:
    """A receipt's rows, each with its words; and the probability of each category."""

    rows: dict[Row, list[Word]]
    categories: dict[str, float]

    def chance(self, span: Span, role: Role) -> float:
        """That of the span's word which is likeliest to have the role."""
        own = (word for word in self.rows[span.row] if word.span.overlaps(span))
        return max((word.roles[role] for word in own), default=0.0)


def find_graph(model: releases.Model) -> Path:
    """The verified graph of a release; of the bundled one for None."""
    folder = releases.locate(model, "tagger", ["manifest.json", GRAPH])
    manifest = releases.read_manifest(folder, FORMAT, VERSION)
    return releases.verify(folder / GRAPH, manifest["files"].get(GRAPH))


def row_ends(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row, how many words there are up to its end."""
    return np.bincount(rows).cumsum()


def to_inputs(features: Features) -> Tensors:
    tensors: list[NDArray[Any]] = [
        features.ids,
        features.measures,
        features.rows,
        row_ends(features.rows),
    ]
    names = "ids", "measures", "rows", "ends"
    return {name: tensor[None] for name, tensor in zip(names, tensors, strict=True)}


class Tagger:
    """It keeps no state between receipts, so threads may share it."""

    def __init__(self, model: releases.Model = None) -> None:
        self._graph = Graph(find_graph(model), threads=1)

    def tag(self, rows: Sequence[Row]) -> Tagged:
        features = describe(rows)
        tagged: dict[Row, list[Word]] = {row: [] for row in rows}
        if not features.words:
            return Tagged(tagged, {})
        outputs = self._graph.run(to_inputs(features))
        for span, roles in zip(features.words, outputs["roles"][0].tolist(), strict=True):
            tagged[span.row].append(Word(span, roles))
        return Tagged(tagged, dict(zip(CATEGORIES, outputs["categories"][0].tolist(), strict=True)))
