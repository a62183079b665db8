"""Drafts of a formula's next tokens, which the decoder checks several at a time.

A run of the decoder costs about as much as twenty more tokens in it, so wrong drafts are cheap. The
first draft is the glyphs from left to right. What the decoder then writes after each drafted token,
even beyond the first wrong one, is mostly right, and makes the next draft better.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from glimt.decoding import EOS

#: A token, and the keypoint that was last pointed at once it is written.
Move = tuple[int, int]

_GUESSED, _REPEATED = 12, 36  # tokens in a run, without and with an earlier reading to follow
_REACH = 40  # pixels to the right, with those up or down counted twice, to the same line's next


class Drafter:
    def __init__(self, keypoints: NDArray[np.float32], guesses: NDArray[np.int64]) -> None:
        """Each row of `keypoints` is x, y and the probability that it needs a token."""
        self._points, self._length = keypoints[:, :2], _GUESSED
        self._guesses: list[int] = guesses.tolist()
        (needed,) = np.nonzero(keypoints[:, 2] > 0.5)
        across, down = self._points[needed].T[:, None] - self._points.T[..., None]
        distances = across + 2 * np.abs(down)
        ranks = np.where((across > 0) & (distances < _REACH), distances, across + 1e4)
        ranks[0] = across[0]  # slot 0 is the start, and no keypoint
        self._neighbours = needed[ranks.argsort(kind="stable")]
        #: By a keypoint and the number of earlier moves that end on it, the move that came next.
        self._known: dict[tuple[int, int], Move] = {}

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        """Draft another reading of the same ink, whose tokens stand at these places."""
        cursors = np.abs(places[:, None] - self._points).sum(-1).argmin(-1).tolist()
        moves = list(zip(tokens, cursors, strict=False))
        self.learn({}, [(0, 0), *moves], moves)
        self._length = _REPEATED

    def draft(self, visits: dict[int, int], last: Move) -> list[Move]:
        """`last` and what may follow. `visits` counts the moves before it on each keypoint."""
        moves, visits, cursor = [last], visits.copy(), last[1]
        for _ in range(self._length - 1):
            move = self._known.get(_visit(visits, cursor))
            if move is None or move[0] == EOS or (move[1] != cursor and move[1] in visits):
                unread = (at for at in self._neighbours[cursor].tolist() if at not in visits)
                if not (at := next(unread, 0)):
                    break
                move = self._guesses[at], at
            moves.append(move)
            cursor = move[1]
        return moves

    def learn(self, visits: dict[int, int], given: Iterable[Move], written: Iterable[Move]) -> None:
        """What the decoder wrote after each move of a draft."""
        visits = visits.copy()
        for (_, cursor), move in zip(given, written, strict=False):
            self._known[_visit(visits, cursor)] = move
            if move[1] != cursor:
                self._guesses[move[1]] = move[0]


def _visit(visits: dict[int, int], cursor: int) -> tuple[int, int]:
    earlier = visits.get(cursor, 0)
    visits[cursor] = earlier + 1
    return cursor, earlier
