"""The processes that train one network together: one, or several under torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Distributed:
    """This process's place among the others. Only the main one writes files and prints."""

    device: torch.device
    rank: int = 0
    size: int = 1
    local_size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    @property
    def hardware(self) -> str:
        """What they compute on, in words."""
        if self.device.type == "cuda":
            return f"{self.size} x {torch.cuda.get_device_name(self.device)}"
        return f"CPU, {self.size * torch.get_num_threads()} thread(s)"

    def all_max(self, *values: float) -> list[float]:
        """Each value's maximum over all processes, so that they decide alike; on the CPU."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def all_sum(self, count: int) -> int:
        """The sum of a count over all processes."""
        shared = torch.tensor(count)
        if self.size > 1:
            distributed.all_reduce(shared)
        return int(shared)

    def barrier(self) -> None:
        """Return when every process has come this far."""
        self.all_sum(0)

    def average(self, gradients: list[Tensor]) -> None:
        """Replace gradients by their mean over all processes, in one exchange.

        DistributedDataParallel would need each loss to be one `forward` that always uses the same
        parameters, and ours leave some out in some steps.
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
