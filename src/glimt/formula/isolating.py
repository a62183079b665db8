"""Cuts located ink out of its picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.formula.cleaning import corner_of_box
from glimt.formula.preprocessing import Gray
from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, bounds, find_pieces
from glimt.layout.reader import Layout

_MARGIN = 0.3  # ems round a formula, where faint ink may be its own
_CLUTTER = 0.9  # the probability at which ink that is no piece of its own is erased
_LONG, _MIXED = 2.0, 0.3  # so many ems long, and so much clutter: a glyph joined to a line


@dataclass(frozen=True)
class Cutout:
    ink: Gray
    box: tuple[float, float, float, float]  # in the pixels that the layout was read from
    origin: tuple[int, int]  # of `ink`, in the layout's own


class Sheet:
    """A layout and its pieces, less any frames round them."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._ink, self._labels, pieces = find_pieces(layout)
        self._count = len(pieces) + 1
        self.frames = [piece for piece in pieces if self._is_frame(piece)]
        self.pieces = [piece for piece in pieces if piece not in self.frames]

    def mask(self, piece: Piece) -> NDArray[np.bool_]:
        """Which pixels of its box are its own."""
        own: NDArray[np.bool_] = (
            self._labels[piece.top : piece.bottom, piece.left : piece.right] == piece.label
        )
        return own

    def ink_of(self, pieces: Sequence[Piece]) -> Gray:
        """All the ink in their box."""
        left, top, right, bottom = bounds(pieces)
        return self._ink[top:bottom, left:right]

    def cut(self, pieces: Sequence[Piece]) -> Cutout:
        """These pieces alone, with the darkest of them at full strength."""
        layout, (left, top, right, bottom) = self._layout, bounds(pieces)
        margin = round(_MARGIN * layout.em)
        start, first = max(left - margin, 0), max(top - margin, 0)
        window = np.s_[first : bottom + margin, start : right + margin]
        ink, labels = self._ink[window], self._labels[window]
        is_kept, is_whole = np.zeros((2, self._count), np.bool_)
        for piece in pieces:
            is_kept[piece.label], is_whole[piece.label] = True, not self._is_mixed(piece)
        rows, columns = range(first, first + len(ink)), range(start, start + ink.shape[1])
        is_clutter = layout.where(Kind.CLUTTER, _CLUTTER, (rows, columns))
        kept = is_whole.take(labels)
        if (is_kept != is_whole).any():
            kept |= is_kept.take(labels) & ~is_clutter
        halo = np.ones((2 * max(1, round(layout.em / 16)) + 1,) * 2, np.uint8)
        others = cv2.dilate(((labels > 0) & ~kept).view(np.uint8), halo).view(np.bool_)
        shown = kept | (cv2.dilate(kept.view(np.uint8), halo).view(np.bool_) & (labels == 0))
        shown |= ~others & ~is_clutter
        levels = np.minimum(np.arange(256) * 255 // max(piece.peak for piece in pieces), 255)
        corners = np.array([[(left, top), (right, top), (left, bottom), (right, bottom)]], float)
        (corners,) = cv2.perspectiveTransform(corners, layout.to_source)
        box = (*corners.min(0), *corners.max(0))
        return Cutout(levels.astype(np.uint8).take(ink * shown), box, (start, first))

    def _is_frame(self, piece: Piece) -> bool:
        """A rectangle round other ink. An empty one is a symbol."""
        if min(piece.right - piece.left, piece.bottom - piece.top) < 0.9 * self._layout.em:
            return False
        labels = self._labels[piece.top : piece.bottom, piece.left : piece.right]
        own = labels == piece.label
        return corner_of_box(own) is not None and bool(labels[~own].any())

    def _is_mixed(self, piece: Piece) -> bool:
        rows, columns = self._ink.shape
        crosses = not (piece.top and piece.left and piece.bottom < rows and piece.right < columns)
        is_long = piece.size > _LONG * self._layout.em
        return crosses and is_long and piece.kinds[Kind.CLUTTER] > _MIXED
