"""Run a task on a Ray cluster. Ray Data schedules the actors, and retries what a dead one held."""

import logging
import os
import pickle
from collections.abc import Generator, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from glimt.batch.jobs import Job, Row, Task
from glimt.errors import GlimtError

_JOBS_A_BLOCK = 16


class _Actor:
    def __init__(self, task: Task) -> None:
        self.work = task.start(threads=1)

    def __call__(self, block: dict[str, Any]) -> dict[str, bytes]:
        return {"rows": pickle.dumps([self.work(job) for job in pickle.loads(block["jobs"])])}


def run_on_ray(
    task: Task, jobs: Iterable[Job], address: str, workers: int | None = None
) -> Generator[list[Row], None, None]:
    """Each job's rows, in input order. Workers open the pictures, so must see the same paths."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
        import ray.data
    except ImportError:
        raise GlimtError("--ray needs Ray: install glimt with its ray extra.") from None
    task.start(threads=1)  # a bad model fails here, once, rather than in every actor
    listed = [_with_absolute_path(job) for job in jobs]
    blocks = [
        {"jobs": pickle.dumps(listed[at : at + _JOBS_A_BLOCK])}
        for at in range(0, len(listed), _JOBS_A_BLOCK)
    ]
    if not blocks:
        return
    local: dict[str, Any] = (
        {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
    )
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError) as error:
        raise GlimtError(f"No Ray cluster answers at {address}.") from error
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        size = min(workers or int(ray.cluster_resources().get("CPU", 1)), len(blocks))
        done = ray.data.from_items(blocks, override_num_blocks=len(blocks)).map(
            _Actor,
            fn_constructor_args=(task,),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=max(size, 1)),
            num_cpus=1,
        )
        for batch in done.iter_batches(batch_size=1, batch_format="pyarrow"):
            yield from pickle.loads(batch["rows"][0].as_py())
    finally:
        ray.shutdown()


def _with_absolute_path(job: Job) -> Job:
    return (
        replace(job, source=Path(job.source).absolute())
        if isinstance(job.source, str | Path)
        else job
    )
