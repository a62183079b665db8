"""A formula encoder and decoder, as one `Step` for the greedy loop.

TypLens's graphs and ours keep to one convention. A decoder input is the encoder's output of the
same name, or else starts empty; and a decoder output `x_out` is the next step's input `x`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.errors import ModelError
from glimt.formula.drafting import Drafter, Move
from glimt.formula.preprocessing import Pixels
from glimt.formula.release import Release
from glimt.runtime import Graph, Tensors

_DRAFTS = "drafts"  # the encoder's output that says that the decoder takes drafts


class Decoding:
    """One picture's `Step`. A keypoint network's also tells where its tokens stand."""

    def __init__(self, decoder: Graph, state: Tensors, carried: list[str]) -> None:
        self._decoder, self._state, self._carried = decoder, state, carried
        #: How many keypoints were detected, if it detects any.
        self.keypoints = len(state.get("read", [0])) - 1
        #: For each step, x and y of the glyph last pointed at; empty if the release doesn't say.
        self.places: list[tuple[float, float]] = []

    def __call__(self, token: int) -> NDArray[Any]:
        self._state["token_ids"] = np.array([[token]], np.int64)
        outputs = self._decoder.run(self._state)
        for name in self._carried:
            self._state[name] = outputs[f"{name}_out"]
        if "place" in outputs:
            x, y, _ = outputs["place"][0].tolist()
            self.places.append((x, y))
        logits: NDArray[Any] = outputs["logits"][0]
        return logits

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        """Expect a reading like this one. That saves time only where the decoder takes drafts."""

    def unread(self) -> NDArray[np.float32]:
        """The keypoints that no token pointed at: x, y and the probability that one should."""
        unread: NDArray[np.float32] = self._state["keypoints"][self._state["read"][:, 0] == 0]
        return unread


class DraftedDecoding(Decoding):
    """Runs the decoder on a draft too, and answers from that run for as long as it holds."""

    def __init__(
        self, decoder: Graph, state: Tensors, carried: list[str], legs: NDArray[np.int64]
    ) -> None:
        super().__init__(decoder, state, [n for n in carried if n not in ("read", "cursor")])
        self._drafter = Drafter(state["keypoints"][:, :2], legs)
        self._points = [(x, y) for x, y, _ in state["keypoints"].tolist()]
        self._visits: dict[int, int] = {}
        self._cursor = self._start = 0  # `_start` is the step at which the last run began
        self._outputs: Tensors = {}
        #: For what is left of the last run: each drafted move, its logits and the cursor after it.
        self._rows: Iterator[tuple[Move, NDArray[Any], int]] = iter(())

    def __call__(self, token: int) -> NDArray[Any]:
        move, row = (token, self._cursor), next(self._rows, None)
        if row is None or row[0] != move:
            self._run(move)
            row = next(self._rows)
        self._visits[self._cursor] = self._visits.get(self._cursor, 0) + 1
        _, logits, self._cursor = row
        self.places.append(self._points[self._cursor])
        return logits

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        self._drafter.follow(tokens, places)

    def unread(self) -> NDArray[np.float32]:
        self._take_back()
        return super().unread()

    def _run(self, move: Move) -> None:
        self._take_back()
        draft = self._drafter.draft(self._visits, move, len(self.places) - self._start)
        tokens, cursors = zip(*draft, strict=True)
        self._state["token_ids"] = np.array([tokens], np.int64)
        self._state["cursor"] = np.array(cursors, np.int64)
        self._outputs, self._start = self._decoder.run(self._state), len(self.places)
        logits, after = self._outputs["logits"], self._outputs["cursor_out"].tolist()
        self._rows = zip(draft, logits, after, strict=True)

    def _take_back(self) -> None:
        """Make the state that after the last step, without the rest of the draft."""
        if steps := len(self.places):
            for name in self._carried:
                self._state[name] = self._outputs[f"{name}_out"][:steps]
            self._state["read"] = self._outputs["read_out"][:, steps - 1 - self._start, None]


class Graphs:
    def __init__(self, release: Release, threads: int | None = None) -> None:
        saturates = release.is_typlens and release.precision == "int8"
        self.encoder = Graph(release.encoder, threads, saturates=saturates)
        self.decoder = Graph(release.decoder, threads, saturates=saturates)
        self._carried = [
            name.removesuffix("_out") for name in self.decoder.outputs if name.endswith("_out")
        ]
        self._empty = {
            name: np.zeros([axis if isinstance(axis, int) else 0 for axis in shape], np.float32)
            for name, shape in self.decoder.inputs.items()
            if name in self._carried and name not in self.encoder.outputs
        }
        self._check(release)

    def start(self, pixels: Pixels) -> Decoding:
        """Encode a picture."""
        encoded = self.encoder.run({"pixel_values": pixels})
        state = self._empty | {n: x for n, x in encoded.items() if n in self.decoder.inputs}
        if _DRAFTS in encoded:
            return DraftedDecoding(self.decoder, state, self._carried, encoded[_DRAFTS])
        return Decoding(self.decoder, state, self._carried)

    def _check(self, release: Release) -> None:
        pixels = self.encoder.inputs.get("pixel_values", [])
        if pixels[1:2] == [3]:
            raise ModelError(
                f"{release.encoder} takes three channels, so it is TypLens V1; glimt runs V1.1."
            )
        given = {"token_ids", *self._empty, *self.encoder.outputs}
        if len(pixels) != 4 or self.decoder.inputs.keys() - given or not self._shapes_agree():
            raise ModelError(f"{release.encoder} and {release.decoder} don't belong together.")
        if self.decoder.outputs.get("logits", [None])[-1] != len(release.pieces):
            raise ModelError(
                f"{release.decoder} does not fit the {len(release.pieces):,} tokens beside it."
            )

    def _shapes_agree(self) -> bool:
        return all(
            made == wanted or not (isinstance(made, int) and isinstance(wanted, int))
            for name, shape in self.encoder.outputs.items()
            for made, wanted in zip(shape, self.decoder.inputs.get(name, ()), strict=False)
        )
