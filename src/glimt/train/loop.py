"""The one training loop."""

import ctypes
import math
import platform
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor

from glimt.errors import GlimtError, InputError
from glimt.train.checkpoints import FILE_NAME, save_checkpoint
from glimt.train.distributed import Distributed
from glimt.train.metrics import MetricsLog
from glimt.train.optimiser import Optimiser
from glimt.train.recipe import Batch, Checkpoint, Recipe
from glimt.train.workers import default_workers, feed

_WARM_UP_STEPS, _WARM_UP_SHARE = 200, 0.05  # whichever is over first
_DECAY_SHARE = 0.7  # the rate falls to zero over this last part of the run
_LOG_STEPS, _LOG_SECONDS = 50, 10  # metrics are read this rarely, as that stalls a GPU
_VALIDATIONS = 10
_VALIDATION_SHARE = 0.05  # of the time, at most
_BACK_OFF, _MOST_DIVERGENCES = 0.7, 8  # each divergence multiplies the rate by the first
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


@dataclass(frozen=True)
class Schedule:
    """How long a run lasts, over all its restarts, and how it is driven.

    With both bounds it ends at the first. With `steps` alone and no workers it is repeatable.
    """

    minutes: float | None = None
    steps: int | None = None
    learning_rate: float | None = None
    workers: int | None = None
    save_every: float = 45
    """Seconds between checkpoints."""

    def __post_init__(self) -> None:
        bounds = [bound for bound in (self.minutes, self.steps) if bound is not None]
        if not bounds or not all(0 < bound < math.inf for bound in bounds):
            raise InputError("Say how long to train with a positive --minutes or --steps.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise InputError("The --learning-rate must be a positive number.")

    def progress(self, seconds: float, steps: int) -> float:
        """The share of the run that is over."""
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        by_steps = steps / self.steps if self.steps else 0.0
        return min(1.0, max(by_time, by_steps))


@dataclass
class TrainState:
    """How far a run has come; a checkpoint's `training`."""

    steps: int = 0
    pictures: int = 0
    seconds: float = 0.0
    divergences: int = 0
    hardware: str = ""
    fine_tuned: bool = False
    """Whether it began with trained weights, whose own steps and pictures are not counted here."""
    validation: dict[str, float] = field(default_factory=dict)


class Loop:
    """Trains a recipe's network into a run folder, from wherever `state` says it stands."""

    def __init__(
        self,
        recipe: Recipe,
        schedule: Schedule,
        group: Distributed,
        folder: Path,
        state: TrainState,
    ) -> None:
        self.recipe, self.schedule, self.group = recipe, schedule, group
        self.folder, self.state = folder, state
        state.hardware = group.hardware
        recipe.move_to(group.device)
        recipe.network.train()
        self.optimiser = Optimiser(recipe.network, recipe.takes_muon)
        self._log: MetricsLog | None = None
        self._began_at = self._validated_at = self.progress
        self._logged = self._saved = self._validation_allowed = state.seconds
        self._metrics: dict[str, list[Tensor]] = defaultdict(list)
        self._pictures, self._waited = 0, 0.0

    @property
    def progress(self) -> float:
        return self.schedule.progress(self.state.seconds, self.state.steps)

    def run(self, seed: int) -> None:
        """Train to the end of the schedule. Ctrl-C saves, then raises KeyboardInterrupt."""
        group, state = self.group, self.state
        workers = default_workers(group) if self.schedule.workers is None else self.schedule.workers
        progress = torch.tensor(self.progress)
        batches = feed(self.recipe, group, workers, (seed, state.steps), progress)
        torch.manual_seed(hash((seed, state.steps, group.rank)))
        self._last_good = self._snapshot()
        with ExitStack() as stack:
            if group.is_main:
                self._log = stack.enter_context(MetricsLog(self.folder, state.steps))
            stack.enter_context(closing(batches))
            stack.enter_context(_fast_kernels(group.device))
            ready = chain([next(batches)], batches)  # starting the workers is not training time
            stop = stack.enter_context(_stop_requests())
            began = time.monotonic() - state.seconds
            while self.progress < 1:
                asked = time.monotonic()
                batch = next(ready)
                self._waited += time.monotonic() - asked
                self._step(batch)
                state.seconds, stopping = group.all_max(time.monotonic() - began, stop.is_set())
                progress.fill_(self.progress)
                self._after_step(last=bool(stopping) or self.progress == 1)
                if stopping and self.progress < 1:
                    raise KeyboardInterrupt

    def _rate(self) -> float:
        peak = self.schedule.learning_rate or self.recipe.learning_rate
        warm_up = max(
            (int(self.optimiser.steps) + 1) / _WARM_UP_STEPS,
            (self.progress - self._began_at) / _WARM_UP_SHARE,
        )
        decay = (1 - self.progress) / _DECAY_SHARE
        return peak * _BACK_OFF**self.state.divergences * min(1, warm_up) * min(1, decay)

    def _step(self, batch: Batch) -> None:
        loss, metrics = self.recipe.loss(batch, self.progress)
        loss.backward()
        self.group.average(self.optimiser.gradients())
        metrics["gradient"] = self.optimiser.step(self._rate())
        for name, value in metrics.items():
            self._metrics[name].append(value.detach())
        self.state.steps += 1
        self._pictures += len(batch[0])

    def _after_step(self, last: bool) -> None:
        """Log, validate and save, each when it is due."""
        state = self.state
        if self._log:
            self._log.advance(self.progress)
        saving = last or state.seconds - self._saved >= self.schedule.save_every
        overdue = state.seconds - self._logged >= _LOG_SECONDS
        if not (saving or overdue or state.steps % _LOG_STEPS == 0):
            return
        self._log_metrics()
        due = self.progress - self._validated_at >= 1 / _VALIDATIONS
        if self.progress == 1 or (due and not last and state.seconds >= self._validation_allowed):
            self._validate()
        if saving:
            self._save()

    def _log_metrics(self) -> None:
        """Log the mean metrics since the last row, and go back if training has diverged."""
        state = self.state
        means = {name: float(torch.stack(v).float().mean()) for name, v in self._metrics.items()}
        state.pictures += self.group.all_sum(self._pictures)
        waiting = self._waited / max(state.seconds - self._logged, 1e-9)
        extras = {"rate": self._rate(), "waiting": waiting, "pictures": state.pictures}
        self._metrics.clear()
        self._pictures, self._waited, self._logged = 0, 0.0, state.seconds

        weights = [t for t in self.recipe.network.state_dict().values() if t.is_floating_point()]
        size = float(torch.nn.utils.get_total_norm(weights))
        (diverged,) = self.group.all_max(not math.isfinite(size + means["gradient"]))
        if not diverged:
            self._record("train", means | extras)
            return
        state.divergences += 1
        if state.divergences > _MOST_DIVERGENCES or (self.progress == 1 and not self._has_saved):
            raise GlimtError("Training diverged; run it again with a lower --learning-rate.")
        restore(self._tensors(), self._last_good)
        self._record("diverged", {"rate": self._rate()})

    def _validate(self) -> None:
        if not self._log:
            return
        began = time.monotonic()
        self.recipe.network.eval()
        # Whether a validation ran depends on the clock, so it must leave the random state alone.
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            self.state.validation = {k: float(v) for k, v in self.recipe.validate().items()}
        self.recipe.network.train()
        self._record("validation", self.state.validation)
        if self.progress < 1:
            self._log.plot()
        self._validated_at = self.progress
        self._validation_allowed = (
            self.state.seconds + (time.monotonic() - began) / _VALIDATION_SHARE
        )

    def _save(self) -> None:
        self._saved, self._last_good = self.state.seconds, self._snapshot()
        if self.group.is_main:
            recipe = self.recipe
            weights = dict(recipe.network.state_dict())
            checkpoint = Checkpoint(
                recipe.name, weights, recipe.config(), recipe.vocabulary(), asdict(self.state)
            )
            unfinished = self.optimiser.state if self.progress < 1 else None
            save_checkpoint(self.folder / FILE_NAME, checkpoint, unfinished)

    @property
    def _has_saved(self) -> bool:
        return (self.folder / FILE_NAME).exists()

    def _tensors(self) -> dict[str, Tensor]:
        return dict(self.recipe.network.state_dict()) | self.optimiser.state

    def _snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self._tensors().items()}

    def _record(self, kind: str, metrics: Mapping[str, float]) -> None:
        if self._log:
            self._log.record(kind, self.state.steps, self.state.seconds, metrics)


def restore(live: Mapping[str, Tensor], stored: Mapping[str, Tensor]) -> None:
    """Copy stored values into live tensors, which keep their device and memory format.

    What is stored for a part that the network lacks is left out.
    """
    for name in live.keys() & stored.keys():
        live[name].copy_(stored[name])


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into an event, so that the step in hand can end."""
    stop = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.getsignal(number) for number in numbers}

    def request(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, before[signal.Signals(number)])

    for number in numbers:
        signal.signal(number, request)
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _fast_kernels(device: torch.device) -> Iterator[None]:
    if device.type == "cuda":
        torch.set_num_threads(1)  # the cores belong to the data workers
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape
    elif platform.libc_ver()[0] == "glibc":
        # Otherwise each step's tensors go back to the kernel, and the next pays to fault them in.
        for threshold, size in ((_M_MMAP_THRESHOLD, 2**25), (_M_TRIM_THRESHOLD, 2**30)):
            ctypes.CDLL(None).mallopt(threshold, size)
    torch.set_flush_denormal(True)  # decayed moments would slow a CPU severalfold
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
