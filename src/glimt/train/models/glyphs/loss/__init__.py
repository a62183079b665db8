"""The loss of a step: detection, tagging without pixels, and end to end."""

import math

import torch
from torch import Tensor

from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.train.models.glyphs.data import Step, to_device
from glimt.train.models.glyphs.loss.detection import Autocast, detection_loss
from glimt.train.models.glyphs.loss.end_to_end import end_to_end_loss, user_loss
from glimt.train.models.glyphs.loss.tagging import ConfusionBank, tagging_loss
from glimt.train.models.glyphs.network import GlyphNet

#: After this much of a run, this share of the pictures goes through the whole network.
_END_TO_END_BEGINS, _END_TO_END_SHARE = 0.3, 0.25


def step_loss(
    net: GlyphNet,
    confusions: ConfusionBank,
    tokenizer: Tokenizer,
    step: Step,
    progress: float,
    autocast: Autocast,
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss and its parts. The step's images are already normalised."""
    images, synthetic, device = step.images, len(step.labels), step.images.device
    loss = images.new_zeros(())
    metrics: dict[str, Tensor] = {}
    if synthetic:
        printed = [to_device(device, labels.printed) for labels in step.labels]
        loss, metrics, predicted = detection_loss(net, images[:synthetic], printed, autocast)
        confusions.record(predicted)
    if step.targets:
        tags, steps = to_device(device, step.targets[0]), to_device(device, step.targets[1])
        tagging, parts = tagging_loss(net, confusions.replay(tags), tags, steps)
        loss, metrics = loss + tagging, metrics | parts
    if synthetic and progress > _END_TO_END_BEGINS:
        count = math.ceil(synthetic * _END_TO_END_SHARE)
        pictures = zip(images[:count], step.labels, step.questions, strict=False)
        end_to_end, parts = end_to_end_loss(net, tokenizer, pictures)
        loss, metrics["end_to_end_exact"] = loss + end_to_end / 2, parts["forced_exact"]
    if synthetic < len(images):
        own = zip(images[synthetic:], step.questions[synthetic:], strict=True)
        losses = torch.stack([user_loss(net, tokenizer, *picture) for picture in own])
        metrics["data_loss" if step.targets else "loss"] = losses.mean()
        loss = loss + losses.sum() / len(images)
    return loss, metrics
