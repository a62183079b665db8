"""The encoder, and each decoder signature as a step of the greedy loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.errors import ModelError
from glimt.receipt.vqa.tokenizer import PAD
from glimt.runtime import Graph, Tensors

#: The family id that asks the router.
AUTO = -1

_ENCODER_INPUTS = {"image", "question_ids", "family_ids"}
_ENCODER_OUTPUTS = {"memory", "memory_padding_mask", "router_logits", "selected_family_ids"}


def encoder_inputs(
    image: NDArray[np.float32], questions: Sequence[Sequence[int]], families: Sequence[int]
) -> Tensors:
    """One run's inputs, with the questions padded to one length."""
    ids = np.full((len(questions), max(map(len, questions))), PAD, np.int64)
    for row, question in zip(ids, questions, strict=True):
        row[: len(question)] = question
    return {"image": image, "question_ids": ids, "family_ids": np.array(families, np.int64)}


class PrefixStep:
    """The card's decoder, which computes the whole prefix again for every token."""

    def __init__(self, decoder: Graph, encoded: Tensors) -> None:
        self._decoder = decoder
        self._prefix: list[int] = []
        self.inputs = _from_encoder(decoder, encoded)

    def __call__(self, token: int) -> NDArray[Any]:
        self._prefix.append(token)
        self.inputs["decoder_input_ids"] = np.array([self._prefix], np.int64)
        logits: NDArray[Any] = self._decoder.run(self.inputs)["logits"][0, -1]
        return logits


class CachedStep:
    """The decoder of the KV formats, which takes one token and its own earlier keys and values."""

    def __init__(self, decoder: Graph, encoded: Tensors) -> None:
        self._decoder = decoder
        self._past: Tensors = {"past_padding_mask": np.zeros((1, 0), bool)}
        for name, keys in encoded.items():
            if name.startswith("cross_"):
                self._past[name.replace("cross_", "past_")] = keys[:, :, :0]
        self.inputs = _from_encoder(decoder, encoded)

    def __call__(self, token: int) -> NDArray[Any]:
        self.inputs |= self._past
        self.inputs["decoder_input_ids"] = np.array([[token]], np.int64)
        self.inputs["position_ids"] = np.array([self._past["past_padding_mask"].size], np.int64)
        outputs = self._decoder.run(self.inputs)
        self._past = {name: outputs[name.replace("past_", "present_")] for name in self._past}
        logits: NDArray[Any] = outputs["logits"][0, 0]
        return logits


def _from_encoder(decoder: Graph, encoded: Tensors) -> Tensors:
    taken = {name: tensor for name, tensor in encoded.items() if name in decoder.inputs}
    return taken | {"family_ids": encoded["selected_family_ids"]}


class Graphs:
    """An encoder and its decoder."""

    def __init__(self, encoder: Graph, decoder: Graph) -> None:
        self.encoder, self.decoder = encoder, decoder
        self.cached = "past_padding_mask" in decoder.inputs
        cross = [name for name in encoder.outputs if name.startswith("cross_")]
        takes = {"decoder_input_ids", "family_ids", "memory_padding_mask"}
        gives = {"logits"}
        if self.cached:
            caches = ["padding_mask", *(name.removeprefix("cross_") for name in cross)]
            takes |= {"position_ids", *cross, *(f"past_{name}" for name in caches)}
            gives |= {f"present_{name}" for name in caches}
        else:
            takes.add("memory")
        if not (
            set(encoder.inputs) == _ENCODER_INPUTS
            and set(encoder.outputs) >= _ENCODER_OUTPUTS
            and set(decoder.inputs) == takes
            and set(decoder.outputs) >= gives
        ):
            raise ModelError(
                f"{encoder.name} and {decoder.name} don't have TinyReceiptVQA's inputs and outputs."
            )

    def encode(
        self,
        image: NDArray[np.float32],
        questions: Sequence[Sequence[int]],
        families: Sequence[int],
    ) -> list[Tensors]:
        """The encoder's outputs for each question, as if it had been asked alone."""
        outputs = self.encoder.run(encoder_inputs(image, questions, families))
        longest = max(map(len, questions))
        encoded = []
        for row, question in enumerate(questions):
            length = outputs["memory"].shape[1] - longest + len(question)
            own = {}
            for name, batch in outputs.items():
                tensor = batch[row : row + 1]
                if name.startswith("memory"):
                    tensor = tensor[:, :length]
                elif name.startswith("cross_"):
                    tensor = tensor[:, :, :length]
                own[name] = np.ascontiguousarray(tensor)
            encoded.append(own)
        return encoded

    def step(self, encoded: Tensors) -> PrefixStep | CachedStep:
        """A new decoding of one question. After each call, its `inputs` are what the graph took."""
        return (CachedStep if self.cached else PrefixStep)(self.decoder, encoded)
