"""A formula encoder and decoder, as one `Step` for the greedy loop.

TypLens's graphs and ours keep to one convention. A decoder input is the encoder's output of the
same name, or else starts empty; and a decoder output `x_out` is the next step's input `x`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.decoding import Step
from glimt.errors import ModelError
from glimt.formula.preprocessing import Pixels
from glimt.formula.release import Release
from glimt.runtime import Graph, Tensors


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

    def start(self, pixels: Pixels) -> Step:
        """Encode a picture."""
        state: Tensors = self._empty | self.encoder.run({"pixel_values": pixels})

        def step(token: int) -> NDArray[Any]:
            state["token_ids"] = np.array([[token]], np.int64)
            outputs = self.decoder.run(state)
            for name in self._carried:
                state[name] = outputs[f"{name}_out"]
            logits: NDArray[Any] = outputs["logits"][0]
            return logits

        return step

    def _check(self, release: Release) -> None:
        pixels = self.encoder.inputs.get("pixel_values", [])
        if pixels[1:2] == [3]:
            raise ModelError(
                f"{release.encoder} takes three channels, so it is TypLens V1; glimt runs V1.1."
            )
        given = {"token_ids", *self._empty, *self.encoder.outputs}
        if len(pixels) != 4 or given != set(self.decoder.inputs) or not self._shapes_agree():
            raise ModelError(f"{release.encoder} and {release.decoder} don't belong together.")
        if self.decoder.outputs.get("logits", [None])[-1] != len(release.pieces):
            raise ModelError(
                f"{release.decoder} does not fit the {len(release.pieces):,} tokens beside it."
            )

    def _shapes_agree(self) -> bool:
        return all(
            made == wanted or not (isinstance(made, int) and isinstance(wanted, int))
            for name, shape in self.encoder.outputs.items()
            for made, wanted in zip(shape, self.decoder.inputs[name], strict=False)
        )
