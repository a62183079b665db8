"""The processes that train one network together: one, or several under torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Distributed:
    """This process's place among the others. Only the leader writes files and prints."""

    device: torch.device
    rank: int = 0
    size: int = 1
    on_this_machine: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def hardware(self) -> str:
        """What the team computes on, in words."""
        if self.device.type == "cuda":
            return f"{self.size} x {torch.cuda.get_device_name(self.device)}"
        return f"CPU, {self.size * torch.get_num_threads()} thread(s)"

    def largest(self, *values: float) -> list[float]:
        """Each value's maximum over the team, so that all decide alike. The GPU isn't involved."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def total(self, count: int) -> int:
        """The sum of a count over the team."""
        shared = torch.tensor(count)
        if self.size > 1:
            distributed.all_reduce(shared)
        return int(shared)

    def wait(self) -> None:
        """Return when every process has come this far."""
        self.total(0)

    def average(self, gradients: list[Tensor]) -> None:
        """Replace gradients by their mean over the team, in one exchange.

        DistributedDataParallel would need each loss to be one `forward` that always uses the same
        parameters, and ours drop their guiding heads as they go.
        """
        if self.size == 1:
            return
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.size
        distributed.all_reduce(flat)
        parts = flat.split([gradient.numel() for gradient in gradients])
        means = [part.view(old.shape) for part, old in zip(parts, gradients, strict=True)]
        torch._foreach_copy_(gradients, means)


@contextmanager
def init_distributed() -> Iterator[Distributed]:
    """Take a GPU if there is one, and meet the other processes if torchrun started any."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield Distributed(device)
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        neighbours = int(os.environ["LOCAL_WORLD_SIZE"])
        yield Distributed(device, distributed.get_rank(), distributed.get_world_size(), neighbours)
    finally:
        distributed.destroy_process_group()
