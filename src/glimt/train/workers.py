"""Processes that make batches while the network trains."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from multiprocessing.context import BaseContext
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from glimt.errors import GlimtError
from glimt.runtime import cores
from glimt.train.distributed import Distributed
from glimt.train.recipe import Batch, Recipe, Stream


@dataclass(eq=False)
class _Batches(IterableDataset[Batch | GlimtError]):
    make: Callable[[Stream], Iterator[Batch]]
    group: Distributed
    seeds: tuple[int, ...]
    progress: Tensor

    def __iter__(self) -> Iterator[Batch | GlimtError]:
        worker = get_worker_info()
        index, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        shard = self.group.rank * workers + index
        seed = int(np.random.SeedSequence([*self.seeds, shard]).generate_state(1)[0])
        try:
            yield from self.make(Stream(seed, shard, self.group.size * workers, self.progress.item))
        except GlimtError as error:
            yield error  # raised, it would reach the user wrapped in a traceback


def default_workers(group: Distributed) -> int:
    """Nearly all cores beside a GPU; a quarter where the network needs them too."""
    share = cores() // group.local_size
    if share < 2:
        return 0
    return max(1, share - 2 if group.device.type == "cuda" else share // 4)


def feed(
    recipe: Recipe, group: Distributed, workers: int, seeds: tuple[int, ...], progress: Tensor
) -> Generator[Batch]:
    """The recipe's batches on this process's device. Workers follow the scalar `progress`."""
    source = _Batches(recipe.batches(), group, seeds, progress)
    pinned = group.device.type == "cuda"
    if workers:
        progress.share_memory_()
        loader = DataLoader(
            source,
            batch_size=None,
            collate_fn=_identity,
            num_workers=workers,
            pin_memory=pinned,
            prefetch_factor=4,
            in_order=False,
            worker_init_fn=_start_worker,
            multiprocessing_context=_context(type(recipe).__module__),
        )
    else:
        loader = DataLoader(source, batch_size=None, collate_fn=_identity, pin_memory=pinned)
    for batch in loader:
        if isinstance(batch, GlimtError):
            raise batch
        yield [
            part.to(group.device, non_blocking=True) if isinstance(part, Tensor) else part
            for part in batch
        ]


def _identity(batch: Any) -> Any:
    return batch


def _context(module: str) -> BaseContext:
    """A plain fork would copy the locks of Typst's and torch's threads in any state.

    A fork server has no threads, and imports torch once for all the workers.
    """
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, module])
    return context


def _start_worker(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the trainer's, which saves first
    os.environ["RAYON_NUM_THREADS"] = "1"  # Typst's thread pool
    cv2.setNumThreads(0)
    torch.set_num_threads(1)
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=_end_with_trainer, daemon=True).start()


def _end_with_trainer() -> None:
    """A killed trainer can't stop its workers, and torch only watches the fork server."""
    if trainer := multiprocessing.parent_process():
        trainer.join()
        os._exit(1)
