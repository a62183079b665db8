"""A formula encoder and decoder, as one `Step` for the greedy loop.

TypLens's graphs and ours keep to one convention. A decoder input is the encoder's output of the
same name, or else starts empty; and a decoder output `x_out` is the next step's input `x`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.errors import ModelError
from glimt.formula.drafting import Drafter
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
        self.places: list[list[float]] = []

    def __call__(self, token: int) -> NDArray[Any]:
        self._state["token_ids"] = np.array([[token]], np.int64)
        outputs = self._decoder.run(self._state)
        for name in self._carried:
            self._state[name] = outputs[f"{name}_out"]
        if "place" in outputs:
            self.places += outputs["place"][:, :2].tolist()
        logits: NDArray[Any] = outputs["logits"][0]
        return logits

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        """Expect a reading like this one. That saves time only where the decoder takes drafts."""

    def unread(self) -> NDArray[np.float32]:
        """The keypoints that no token pointed at: x, y and the probability that one should."""
        unread: NDArray[np.float32] = self._state["keypoints"][self._state["read"][:, 0] == 0]
        return unread


class DraftedDecoding(Decoding):
    """Runs the decoder on a draft too, and gives a row of logits for each token of it that held."""

    def __init__(
        self, decoder: Graph, state: Tensors, carried: list[str], legs: NDArray[np.int64]
    ) -> None:
        super().__init__(decoder, state, [n for n in carried if n not in ("read", "cursor")])
        self._drafter, self._cursor = Drafter(state["keypoints"][:, :2], legs), 0

    def __call__(self, token: int) -> NDArray[Any]:
        draft = self._drafter.draft((token, self._cursor))
        moves = np.array(list(zip(*draft, strict=True)), np.int64)
        self._state["token_ids"], self._state["cursor"] = moves[:1], moves[1]
        outputs = self._decoder.run(self._state)
        cursors = outputs["cursor_out"].tolist()
        made = zip(outputs["logits"].argmax(1).tolist(), cursors, strict=True)
        kept = next(at for at, move in enumerate(made, 1) if [move] != draft[at : at + 1])
        self._drafter.accept(draft[:kept])
        self._cursor = cursors[kept - 1]
        self.places += outputs["place"][:kept, :2].tolist()
        for name in self._carried:
            self._state[name] = outputs[f"{name}_out"][: len(self.places)]
        self._state["read"] = outputs["read_out"][:, kept - 1, None]
        return outputs["logits"][:kept]

    def follow(self, tokens: Sequence[int], places: NDArray[np.float64]) -> None:
        self._drafter.follow(tokens, places)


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

    def start(self, pixels: Pixels, *, drafts: bool = True) -> Decoding:
        """Encode a picture. Without `drafts`, each step gives the logits after its own token."""
        encoded = self.encoder.run({"pixel_values": pixels})
        state = self._empty | {n: x for n, x in encoded.items() if n in self.decoder.inputs}
        if drafts and _DRAFTS in encoded:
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
