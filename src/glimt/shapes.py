"""The connected shapes of a mask, and their measures."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray


class Shapes:
    """A mask's connected shapes. Each array of measures starts with a 0, for the paper.

    They are measured by their runs along rows, which is quicker than OpenCV's pixel by pixel.
    """

    def __init__(self, mask: NDArray[np.bool_], connectivity: int = 8) -> None:
        edges = _edges_of_runs(mask)  # first, so that its copies are gone before the labels come
        count, self.labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
        rows, columns = np.divmod(edges, mask.shape[1] + 1)
        self._edges = (edges - rows)[edges - rows < mask.size]
        self._owners = self.labels.take(self._edges[::2]).astype(np.intp)
        starts, ends = columns[::2], columns[1::2]
        self.area = np.bincount(self._owners, ends - starts, count).astype(np.intp)
        self._columns = mask.shape[1]
        self.top, self.height = self._extent(rows[::2], rows[::2] + 1)
        self.left, self.width = self._extent(starts, ends)

    def peaks(self, plane: NDArray[np.uint8]) -> NDArray[np.intp]:
        return self._largest(np.maximum.reduceat(plane.ravel(), self._edges)[::2].astype(np.intp))

    def pixel_in(self, label: int) -> tuple[int, int]:
        """The row and the column of one of a shape's pixels."""
        return divmod(int(self._run_starts[label]), int(self._columns))

    @cached_property
    def _run_starts(self) -> NDArray[np.intp]:
        return self._largest(self._edges[::2])

    def _largest(self, of_runs: NDArray[np.intp]) -> NDArray[np.intp]:
        largest = np.zeros_like(self.area)
        np.maximum.at(largest, self._owners, of_runs)
        return largest

    def _extent(self, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        end = self._largest(ends)
        length = self._largest(end[self._owners] - starts)
        return [end - length, length]


def _edges_of_runs(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Each run's start and then its end, as places in rows that are one pixel longer."""
    padded = np.zeros((len(mask), mask.shape[1] + 2), np.bool_)
    padded[:, 1:-1] = mask
    return np.flatnonzero(padded[:, 1:] != padded[:, :-1])
