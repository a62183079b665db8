"""What the training loop needs from each model: its network, data, loss and export."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from PIL import Image
from torch import Tensor, nn

from glimt.errors import ModelError

Batch = Sequence[Any]
"""The first part has one entry for each picture. Parts that are tensors are moved to the device."""


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies bfloat16 natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.cpu._is_avx512_bf16_supported()


@dataclass(frozen=True)
class Options:
    """The user's choices about data and network. None leaves a choice to the recipe."""

    seed: int = 0
    batch: int | None = None
    """Pictures in one step of one process; of a typical size, where their sizes vary."""
    reuse: float | None = None
    """How often each rendering is augmented and used, to keep a fast device fed."""
    data: tuple[Path, ...] = ()
    """The user's own labelled pictures."""
    data_share: float = 0.5
    """The share of training pictures drawn from `data`, if any. At 1 nothing is synthesised."""
    fonts: tuple[Path, ...] = ()
    corpus: tuple[Path, ...] = ()
    lora: bool = False
    new_vocabulary: bool = False
    compile: bool = True
    """Whether a recipe may use `torch.compile` on CUDA."""


@dataclass(frozen=True)
class Checkpoint:
    """A stored network. A bare file of weights has None for its config and vocabulary."""

    recipe: str
    weights: dict[str, Tensor]
    config: dict[str, Any] | None = None
    vocabulary: Any = None
    training: dict[str, Any] = field(default_factory=dict)
    """How far its run had come: the fields of `loop.TrainState`."""

    def load_into(self, network: nn.Module, kind: str) -> None:
        """`kind` names the network in the error for weights that don't fit it."""
        try:
            network.load_state_dict(self.weights)
        except RuntimeError:
            raise ModelError(f"The weights are not those of a {kind}.") from None


@dataclass(frozen=True)
class Stream:
    """One worker's part of the training data."""

    seed: int
    """Differs between workers, processes and restarts of a run. Below 2**32."""
    shard: int = 0
    shards: int = 1
    progress: Callable[[], float] = lambda: 1.0
    """The share of the run that is over, for a curriculum."""


@dataclass(frozen=True)
class Sample:
    """A training picture as the network sees it, and its label as fields for JSON."""

    picture: Image.Image
    label: Mapping[str, Any]


@dataclass(frozen=True)
class ExportOptions:
    """What a release is to hold."""

    precisions: tuple[str, ...] = ("fp32", "int8")
    kv_cache: bool = True
    """For TinyReceiptVQA, whose two published formats differ in this."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """The checkpoint's `training`, for the model card."""


class Recipe(ABC):
    """One model's side of training. Making one must be cheap: export makes one too."""

    name: ClassVar[str]
    """Stored in checkpoints: a key of `runs.RECIPES`."""
    sizes: ClassVar[Sequence[str]]

    network: nn.Module
    """All that is trained and stored, training-only heads included. Frozen parameters are kept."""
    learning_rate: float
    """The peak rate from scratch. A run that starts from trained weights uses a third of it."""
    device = torch.device("cpu")

    @classmethod
    @abstractmethod
    def from_size(cls, size: str, options: Options) -> Self:
        """An untrained network of one of `sizes`; torch is already seeded."""

    @classmethod
    @abstractmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        """The stored network with its weights loaded: to resume, fine-tune or export."""

    @classmethod
    @abstractmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        """Trainable weights recovered from a release's folder, or from the bundled one for None."""

    @abstractmethod
    def config(self) -> dict[str, Any]:
        """What `from_checkpoint` needs to rebuild the network, as JSON values."""

    @abstractmethod
    def vocabulary(self) -> Any:
        """The vocabulary as JSON values."""

    def move_to(self, device: torch.device) -> None:
        """Called once before training. Extend it for memory formats and compilation."""
        self.device = device
        self.network.to(device)

    def autocast(self) -> torch.autocast:
        """The context for a forward pass: bfloat16 where the device has it, else float32."""
        # With its cache, a weight that is first used under `no_grad` would get no gradient.
        enabled = has_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16, enabled, cache_enabled=False)

    @abstractmethod
    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        """A function that yields batches for ever.

        It is pickled and called in each data worker, so it must not hold the network: use
        `functools.partial` of a module's function. Check the user's files before returning it.
        """

    @abstractmethod
    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss to minimise at `progress` (0 to 1), and scalar metrics to log.

        Give at least the figure `loss`. Avoid `.item()` and the like, which wait for the device.
        """

    @abstractmethod
    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        """True for hidden matrices and convolutions; AdamW trains the rest."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Shares from 0 to 1, `exact` among them, from really generating on a fixed set.

        Called in eval mode without gradients, about ten times a run. Keep it to a few seconds.
        """

    @abstractmethod
    def samples(self) -> Iterator[Sample]:
        """Training pictures to look at, for ever, seeded by the options."""

    @abstractmethod
    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        """Write a release into an empty folder, check it, and return the checks' metrics.

        Called on the CPU in eval mode. The folder is renamed afterwards.
        """
