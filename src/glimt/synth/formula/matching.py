"""Finds Typst's glyphs in the same formula as TeX sets it.

TeX's fonts don't say which style a letter has, name large symbols in their own way, and build
others from parts, as ≠ from = and a stroke. So the formula is set by Typst too, and each of its
glyphs takes the place of TeX's counterpart. Classes and pointers then follow as they do for Typst.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from glimt.synth.formula.keypoints import Glyph

_FARTHEST = 0.75  # ems between a glyph and where its neighbours say that it should be
_ALIKE = str.maketrans("∥∣⟂•·∶⊧\u0304\u0305-", "‖|⊥∙⋅:⊨¯¯−")

Points = NDArray[np.float64]


def transfer(model: Sequence[Glyph], drawn: Sequence[Glyph], em: float) -> list[Glyph] | None:
    """The glyphs of `model` with the boxes of `drawn`; None unless all are accounted for."""
    if not model or not drawn:
        return None
    boxes, places = (np.array([glyph.box for glyph in each]) for each in (model, drawn))
    centres, targets = _centres(boxes), _centres(places)
    low, high = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    stretch = (places[:, 2:].max(0) - places[:, :2].min(0)) / np.maximum(high - low, 1e-3)
    rough = places[:, :2].min(0) + (centres - low) * stretch
    pairs = _same_characters(model, drawn, rough, targets)
    expected = _expected(centres, rough, pairs, targets)
    if any(
        np.hypot(*(expected[own] - targets[at])) > 2 * _FARTHEST * em for own, at in pairs.items()
    ):
        return None
    parts = {own: [at] for own, at in pairs.items()}
    lone = [own for own in range(len(model)) if own not in pairs]
    left = sorted(set(range(len(drawn))) - set(pairs.values()))
    if bool(lone) != bool(left):
        return None
    half = (boxes[lone, 2:] - boxes[lone, :2]) / 2
    for at in left:  # a part goes to the glyph whose box it is in, or nearest to
        apart = np.abs(expected[lone] - targets[at])
        outside = np.hypot(*np.maximum(apart - half, 0).T)
        nearest = int((outside + 0.1 * np.hypot(*apart.T)).argmin())
        if outside[nearest] > _FARTHEST * em:
            return None
        parts.setdefault(lone[nearest], []).append(at)
    if len(parts) < len(model):
        return None
    united = (places[parts[own]] for own in range(len(model)))
    return [
        replace(glyph, box=(*own[:, :2].min(0), *own[:, 2:].max(0)))
        for glyph, own in zip(model, united, strict=True)
    ]


def _same_characters(
    model: Sequence[Glyph], drawn: Sequence[Glyph], rough: Points, targets: Points
) -> dict[int, int]:
    """Pairs off each character that both have equally often.

    Both draw a line in one order, but Typst draws a table by columns and TeX by rows.
    """
    groups: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, glyphs in enumerate((model, drawn)):
        for index, glyph in enumerate(glyphs):
            plain = unicodedata.normalize("NFKC", glyph.char.translate(_ALIKE))
            groups[plain][side].append(index)
    pairs: dict[int, int] = {}
    for own, theirs in groups.values():
        if len(own) != len(theirs):
            continue
        distances = np.linalg.norm(rough[own][:, None] - targets[theirs], axis=2) ** 2
        order = min(
            range(len(own)), _closest_first(distances), key=lambda o: distances[:, o].trace()
        )
        pairs |= {index: theirs[at] for index, at in zip(own, order, strict=True)}
    return pairs


def _closest_first(distances: Points) -> Sequence[int]:
    """For each row a column of its own."""
    columns, open_distances = [0] * len(distances), distances.copy()
    for _ in columns:
        row, column = divmod(int(open_distances.argmin()), len(columns))
        columns[row] = column
        open_distances[row], open_distances[:, column] = np.inf, np.inf
    return columns


def _expected(centres: Points, rough: Points, pairs: dict[int, int], targets: Points) -> Points:
    """Where each glyph should be, if it has moved as the paired ones around it have."""
    if len(pairs) < 2:
        return rough
    own = list(pairs)
    distances = np.linalg.norm(centres[:, None] - centres[own], axis=2)
    distances[own, range(len(own))] = np.inf
    weights = 1 / (1 + distances) ** 3
    moves = targets[list(pairs.values())] - rough[own]
    moved: Points = rough + weights @ moves / weights.sum(1, keepdims=True)
    return moved


def _centres(boxes: Points) -> Points:
    return (boxes[:, :2] + boxes[:, 2:]) / 2
