"""What an export must show before it is written: that its graphs compute what the network does."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from glimt.errors import ModelError
from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.graphs import AUTO, Graphs, encoder_inputs
from glimt.train.models.receipt.export.calibration import Record
from glimt.train.models.receipt.network import ReceiptNet

#: A record for these checks has a question for each: the router's choice, then every family.
ROUTINGS = (AUTO, *range(len(FAMILIES)))

_FP32_TOLERANCE = 5e-3  # of the largest output; GroupNorm sums up to 160,000 values in float32
_INT8_TOLERANCE = 0.25


@dataclass(frozen=True)
class Outputs:
    """A record's results, with the positions of all its questions joined."""

    memory: Tensor
    router_logits: Tensor
    families: list[int]
    logits: Tensor


@torch.no_grad()
def run_network(net: ReceiptNet, record: Record) -> Outputs:
    """Each question alone and unpadded, and each prefix whole, with no cache."""
    features, _ = net.vision(torch.from_numpy(record.image))
    rows = []
    for question, prefix, routing in zip(record.questions, record.prefixes, ROUTINGS, strict=True):
        memory, padding, routes, family = net.encode(
            features, torch.tensor([question]), torch.tensor([routing])
        )
        logits, _ = net.decode(torch.tensor([prefix]), memory, padding, family)
        rows.append((memory[0], routes, family, logits[0]))
    memory, routes, family, logits = map(torch.cat, zip(*rows, strict=True))
    return Outputs(memory, routes, family.tolist(), logits)


def run_graphs(graphs: Graphs, record: Record) -> Outputs:
    """As the reader runs them: the questions in one padded batch, then a token at a time."""
    encoded = graphs.encode(record.image, record.questions, ROUTINGS)
    logits: list[NDArray[np.float32]] = []
    for question, prefix in zip(encoded, record.prefixes, strict=True):
        logits += map(graphs.step(question), prefix)

    def joined(name: str) -> Tensor:
        return torch.cat([torch.from_numpy(question[name]).flatten(0, -2) for question in encoded])

    families = [int(question["selected_family_ids"][0]) for question in encoded]
    return Outputs(
        joined("memory"), joined("router_logits"), families, torch.tensor(np.array(logits))
    )


def check_fold(before: Outputs, after: Outputs) -> dict[str, float]:
    return {"lora_fold_difference": _difference("Folding LoRA", after.logits, before.logits)}


def check_fp32(graphs: Graphs, record: Record, expected: Outputs) -> dict[str, float]:
    """The largest differences from torch; for KV graphs the logits' is cached against uncached."""
    found = run_graphs(graphs, record)
    if found.families != expected.families:
        raise ModelError("The exported encoder selects other families than the network.")
    return {
        "memory_difference": _difference("The exported encoder", found.memory, expected.memory),
        "router_difference": _difference(
            "The exported router", found.router_logits, expected.router_logits
        ),
        "logits_difference": _difference("The exported decoder", found.logits, expected.logits),
        "picture_batch_difference": _check_picture_batch(graphs, record),
    }


def check_int8(graphs: Graphs, record: Record, expected: Outputs) -> dict[str, float]:
    """How far quantisation moves the logits, and how often the best token stays the same."""
    found = run_graphs(graphs, record)
    error = float((found.logits - expected.logits).norm() / expected.logits.norm())
    if found.families[1:] != expected.families[1:] or not error <= _INT8_TOLERANCE:
        raise ModelError(f"The INT8 logits are off by {error:.0%}; export with --precision fp32.")
    agreement = (found.logits.argmax(-1) == expected.logits.argmax(-1)).float().mean()
    return {"int8_logits_relative_error": error, "int8_token_agreement": float(agreement)}


def _check_picture_batch(graphs: Graphs, record: Record) -> float:
    """A picture for each question, as the card's consumers send, must equal asking one by one."""
    pictures = [record.image, np.ascontiguousarray(record.image[..., ::-1])]
    question = record.questions[:1]
    together = graphs.encoder.run(
        encoder_inputs(np.concatenate(pictures), question * 2, [AUTO] * 2)
    )
    alone = [graphs.encode(picture, question, [AUTO])[0]["memory"] for picture in pictures]
    return _difference(
        "A batch of pictures", torch.tensor(together["memory"]), torch.tensor(np.concatenate(alone))
    )


def _difference(subject: str, found: Tensor, expected: Tensor) -> float:
    difference = float((found - expected).abs().max())
    if not difference <= _FP32_TOLERANCE * max(1.0, float(expected.abs().max())):
        raise ModelError(f"{subject} changes the network's outputs by {difference:.3g}.")
    return difference
