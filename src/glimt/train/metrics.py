"""What a run shows of itself: a progress bar, a log of JSON lines and a plot."""

import io
import json
import math
import time
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from glimt.train.checkpoints import write_atomically

LOG_NAME, PLOT_NAME = "metrics.jsonl", "metrics.png"

_QUIET_SECONDS = 10  # between lines, where there is no terminal for a bar

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def describe(metrics: Mapping[str, float]) -> str:
    """Metrics as `name=value` words."""
    return " ".join(f"{name}={value:.4g}" for name, value in metrics.items())


class MetricsLog:
    """A run's log, picked up at `step`: rows from after its last checkpoint are dropped."""

    def __init__(self, folder: Path, step: int) -> None:
        self._log, self._plot = folder / LOG_NAME, folder / PLOT_NAME
        lines = self._log.read_bytes().splitlines(keepends=True) if self._log.exists() else []
        kept = [line for line in lines if line.endswith(b"\n") and json.loads(line)["step"] <= step]
        write_atomically(self._log, b"".join(kept))
        self._rows: list[dict[str, Any]] = [json.loads(line) for line in kept]
        self._printed = -math.inf
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False),
            console=console,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=1)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if console.is_terminal:
            self._bar.stop()
        if self._rows:
            self.plot()

    def advance(self, progress: float) -> None:
        """Move the bar."""
        self._bar.update(self._task, completed=progress)

    def record(self, kind: str, step: int, seconds: float, metrics: Mapping[str, float]) -> None:
        """Log and show metrics of the kind `train`, `validation` or `diverged`."""
        finite = {name: value for name, value in metrics.items() if math.isfinite(value)}
        row = {"kind": kind, "step": step, "seconds": round(seconds, 1), **finite}
        self._rows.append(row)
        with self._log.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        line = f"{seconds:.0f} s, step {step}, {kind}: {describe(finite)}"
        if kind != "train":
            console.print(line)
        elif console.is_terminal:
            self._bar.update(self._task, description=f"step {step}, loss {metrics['loss']:.4g}")
        elif time.monotonic() - self._printed > _QUIET_SECONDS:
            self._printed = time.monotonic()
            console.print(line)

    def plot(self) -> None:
        """Draw the training loss beside the validation metrics."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(10, 4), layout="constrained")
        losses, shares = figure.subplots(1, 2, sharex=True)
        losses.set(title="Training loss", xlabel="step", yscale="log")
        losses.plot(*self._series("train", "loss"))
        shares.set(title="Validation, by generation", xlabel="step", ylim=(-0.02, 1.02))
        names = {name for row in self._rows if row["kind"] == "validation" for name in row}
        for name in sorted(names - {"kind", "step", "seconds"}):
            shares.plot(*self._series("validation", name), marker="o", label=name)
        if names:
            shares.legend()
        picture = io.BytesIO()
        figure.savefig(picture, format="png")
        write_atomically(self._plot, picture.getvalue())

    def _series(self, kind: str, name: str) -> tuple[list[int], list[float]]:
        rows = [row for row in self._rows if row["kind"] == kind and name in row]
        return [row["step"] for row in rows], [row[name] for row in rows]
