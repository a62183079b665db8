"""The layout network's release, its input and its outputs."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glimt import releases
from glimt.runtime import Graph

FORMAT, VERSION, GRAPH = "glimt-layout", 2, "layout.onnx"
EM = 16  # the size of type that it reads best, in pixels
STRIDE, PADDING = 4, 32  # its outputs' cells, and what its input's sides are multiples of
PAPER = 48  # the input's level for blank paper; 0 is beyond the picture's edge
_LEVELS = (PAPER + np.arange(256) * (255 - PAPER) // 255).astype(np.uint8)

Gray = NDArray[np.uint8]
Floats = NDArray[np.float32]


class Kind(IntEnum):
    """What a piece of ink is. Math that the picture's edge has cut to a sliver is clutter."""

    CLUTTER = 0
    PROSE = 1
    INLINE = 2
    DISPLAY = 3
    NUMBER = 4
    FIGURE = 5
    HANDWRITING = 6
    RECEIPT = 7


KINDS = tuple(kind.name for kind in Kind)


@dataclass(frozen=True)
class Cells:
    """The outputs for each STRIDE x STRIDE pixels."""

    kinds: Floats  # the probability of each Kind, along the last axis
    sizes: Floats  # of the type, as log(em / EM)


def to_input(ink: Gray, shape: tuple[int, int] | None = None) -> Gray:
    """Ink on a canvas of `shape`, or on the smallest that the network takes."""
    rows, columns = ink.shape
    canvas = np.zeros(shape or (rows + -rows % PADDING, columns + -columns % PADDING), np.uint8)
    canvas[:rows, :columns] = _LEVELS.take(ink)
    return canvas


def find_graph(model: releases.Model) -> Path:
    """The verified graph of a release; of the bundled one for None."""
    folder = releases.locate(model, "layout", ["manifest.json", GRAPH])
    manifest = releases.read_manifest(folder, FORMAT, VERSION)
    return releases.verify(folder / GRAPH, manifest["files"].get(GRAPH))


class LayoutNetwork:
    """It keeps no state between pictures, so threads may share it."""

    def __init__(self, model: releases.Model = None, threads: int | None = None) -> None:
        self._graph = Graph(find_graph(model), threads)

    def run(self, ink: Gray) -> Cells:
        outputs = self._graph.run({"ink": to_input(ink)[None, None]})
        rows, columns = (-(-side // STRIDE) for side in ink.shape)
        return Cells(*(outputs[name][0, :rows, :columns] for name in ("kinds", "sizes")))
