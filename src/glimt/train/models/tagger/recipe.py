"""Training the tagger."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from glimt.errors import InputError
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import to_inputs
from glimt.synth.rng import Rng
from glimt.train.data import VALIDATION_SEED, UserData
from glimt.train.models.tagger.data import Tensors, batches, collate, generated
from glimt.train.models.tagger.export import export_release, recover
from glimt.train.models.tagger.loss import is_right, tagger_loss
from glimt.train.models.tagger.network import SIZES, Config, TaggerNet
from glimt.train.models.tagger.records import read_records
from glimt.train.models.tagger.targets import Example
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_BATCH, _VALIDATION = 16, 96


class TaggerRecipe(Recipe):
    name = "tagger"
    sizes = tuple(SIZES)
    learning_rate = 3e-3

    network: TaggerNet

    def __init__(self, network: TaggerNet, options: Options) -> None:
        self.network, self._options = network, options

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        return cls(TaggerNet(SIZES[size]), options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        config = Config.from_json(checkpoint.config) if checkpoint.config else SIZES["small"]
        network = TaggerNet(config)
        checkpoint.load_into(network, "tagger")
        return cls(network, options)

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(recover(release), options)

    def config(self) -> dict[str, Any]:
        return asdict(self.network.config)

    def vocabulary(self) -> Any:
        return [role.name for role in Role]

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        return partial(batches, self._data, self._options.batch or _BATCH, self._options.reuse)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        tensors = Tensors(*batch)
        with self.autocast():
            roles, categories = self.network(*tensors[:4])
        metrics = tagger_loss(roles, categories, tensors)
        return metrics["loss"], metrics

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() == 2 and name.startswith(("first", "stages", "last", "topic"))

    def validate(self) -> dict[str, float]:
        return self._data.validate(self._measure, lambda: self._validation)

    def samples(self) -> Iterator[Sample]:
        raise InputError("The tagger learns from text, so it has no pictures to draw.")

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        examples = islice(generated(Rng(VALIDATION_SEED)), 2)
        traced, checked = (to_inputs(each.features) for each in examples)
        return export_release(self.network, folder, options, traced, checked)

    def _measure(self, examples: Sequence[Example]) -> dict[str, float]:
        batch = Tensors(*(tensor.to(self.device) for tensor in collate(examples)))
        right, is_word = is_right(self.network(*batch[:4])[0], batch), batch.allowed.any(-1)
        shares = {"exact": right.all(1), "words": right[is_word]}
        return {name: float(torch.mean(flags.float())) for name, flags in shares.items()}

    @cached_property
    def _data(self) -> UserData[Example]:
        return UserData.split(read_records(self._options.data), self._options.data_share)

    @cached_property
    def _validation(self) -> list[Example]:
        return list(islice(generated(Rng(VALIDATION_SEED)), _VALIDATION))
