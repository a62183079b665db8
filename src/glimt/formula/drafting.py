"""Drafts of a formula's next tokens, which the decoder checks several at a time.

A run of the decoder costs about as much as twenty more tokens in it, so wrong drafts are cheap.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from glimt.decoding import EOS

#: A token, and the keypoint that was last pointed at once it is written.
Move = tuple[int, int]

_FIRST, _LONGEST = 48, 128  # tokens in a run


class Drafter:
    def __init__(self, points: NDArray[np.float32], legs: NDArray[np.int64]) -> None:
        """For each keypoint: x and y; and the encoder's guess at what follows each visit to it."""
        self._points, self._length = points, _FIRST
        tokens, ends = legs[..., :-1], legs[..., -1]
        own = np.arange(len(legs))[:, None]
        cursors = np.empty_like(tokens)
        cursors[..., :-1], cursors[..., -1] = own[..., None], np.where(ends, ends, own)
        is_move = tokens > 0
        moves = list(zip(tokens[is_move].tolist(), cursors[is_move].tolist(), strict=True))
        stops = is_move.sum((1, 2)).cumsum().tolist()
        #: For each keypoint: the move that comes after the first to end on it, the second, ...
        self._next: list[list[Move]] = [moves[start:stop] for start, stop in pairwise([0, *stops])]
        self._visits = [0] * len(legs)  # how many of the accepted moves ended on each

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        """Draft another reading of the same ink, whose tokens stand at these places."""
        x, y = places.T[..., None] - self._points.T[:, None]
        cursors = (np.abs(x) + np.abs(y)).argmin(-1).tolist()
        visits, self._length = self._visits.copy(), _LONGEST
        for cursor, move in zip([0, *cursors], zip(tokens, cursors, strict=False), strict=False):
            self._next[cursor][visits[cursor] : visits[cursor] + 1] = [move]
            visits[cursor] += 1

    def draft(self, last: Move) -> list[Move]:
        """`last` and what may follow."""
        moves, visits, cursor = [last], self._visits.copy(), last[1]
        while len(moves) < self._length and visits[cursor] < len(known := self._next[cursor]):
            move = known[visits[cursor]]
            if move[0] == EOS:
                break
            moves.append(move)
            visits[cursor] += 1
            cursor = move[1]
        return moves

    def accept(self, moves: Sequence[Move]) -> None:
        """The start of the last draft that held. The shorter it is, the shorter the next draft."""
        for _, cursor in moves:
            self._visits[cursor] += 1
        self._length = min(self._length // 2 + 2 * len(moves) + 1, _LONGEST)
