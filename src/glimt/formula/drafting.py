"""Drafts of a formula's next tokens, which the decoder checks several at a time.

A run of the decoder costs about as much as twenty more tokens in it, so wrong drafts are cheap.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glimt.decoding import EOS

#: A token, and the keypoint that was last pointed at once it is written.
Move = tuple[int, int]

_LONGEST = 48  # tokens in a run


class Drafter:
    def __init__(self, points: NDArray[np.float32], legs: NDArray[np.int64]) -> None:
        """For each keypoint: x and y; and the encoder's guess at what follows each visit to it."""
        self._points, self._length = points, _LONGEST
        #: By a keypoint and the number of earlier moves that end on it, the move that comes next.
        self._known: dict[tuple[int, int], Move] = {}
        for at, visits in enumerate(legs.tolist()):
            moves: list[Move] = []
            for *markup, token, end in visits:
                moves += [(each, at) for each in markup if each]
                moves.append((token, end or at))
            self._known |= {(at, count): move for count, move in enumerate(moves)}

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        """Draft another reading of the same ink, whose tokens stand at these places."""
        cursors = np.abs(places[:, None] - self._points).sum(-1).argmin(-1).tolist()
        visits: dict[int, int] = {}
        for cursor, move in zip([0, *cursors], zip(tokens, cursors, strict=False), strict=False):
            self._known[_visit(visits, cursor)] = move

    def draft(self, visits: dict[int, int], last: Move, kept: int) -> list[Move]:
        """`last` and what may follow. `visits` counts the moves before it on each keypoint.

        The fewer moves of the last draft were `kept`, the shorter this one is.
        """
        self._length = min(self._length // 2 + 2 * kept + 1, _LONGEST) if kept else _LONGEST
        moves, visits = [last], visits.copy()
        while len(moves) < self._length:
            move = self._known.get(_visit(visits, moves[-1][1]))
            if move is None or move[0] == EOS:
                break
            moves.append(move)
        return moves


def _visit(visits: dict[int, int], cursor: int) -> tuple[int, int]:
    earlier = visits.get(cursor, 0)
    visits[cursor] = earlier + 1
    return cursor, earlier
