"""Run a task on this machine's cores, in input order and in bounded memory."""

import ctypes
import platform
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

from glimt.batch.jobs import Job, Row, Task
from glimt.runtime import cores

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

#: glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.
_HEAP = {-8: 1, -3: 6 * 2**20, -1: 32 * 2**20}


def run_local(
    task: Task, jobs: Iterable[Job], workers: int | None = None
) -> Generator[list[Row], None, None]:
    """Each job's rows. A lone job gets all the cores; of several, each gets one."""
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    if len(first) < 2:
        yield from (task.start(workers)(job) for job in first)
        return
    work, workers = task.start(1), workers or cores()
    if workers == 1:
        yield from map(work, chain(first, jobs))
        return
    running: deque[Future[list[Row]]] = deque()
    with thread_pool(workers) as pool:
        for job in chain(first, jobs):
            running.append(pool.submit(work, job))
            while running and (len(running) > 8 * workers or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def thread_pool(workers: int) -> Iterator["ThreadPoolExecutor"]:
    """One that is not waited for after an error, so that a long file can't hold up Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor  # and logging, which one job needn't wait for

    share_heap()
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def share_heap() -> None:
    """Call before starting threads. glibc would keep each one's freed memory from the others.

    A photo's planes are kept out of the heap, where they would leave holes.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting in _HEAP.items():
            ctypes.CDLL(None).mallopt(*setting)
