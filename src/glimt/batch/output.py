"""A results file that grows as rows come, and that the same command picks up again.

Nothing that is in the file is ever removed. A row whose writing was cut short is completed, once
the same input has given the same bytes again.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import portalocker

from glimt.batch.fingerprint import Fingerprint
from glimt.batch.formats import Ending, Format, Stored, Unusable
from glimt.batch.history import History, stored_name
from glimt.batch.jobs import Job, Row, Task
from glimt.errors import InputError


class Output:
    """Give `remaining` the jobs, and then `write` the rows of each job that it lets through."""

    def __init__(
        self, path: Path, file: BinaryIO, task: Task, history: History, ending: Ending
    ) -> None:
        self.skipped = 0  # rows that were in the file, and whose inputs were not read
        self.notes: list[str] = []  # for the user
        self._path, self._file, self._task, self._history = path, file, task, history
        self._layout = ending.layout
        self._ending: Ending | None = ending  # until the first write
        self._running: deque[Job] = deque()
        self._conflicts: list[tuple[str, str]] = []

    def remaining(
        self, jobs: Iterable[Job], again: Callable[[Job, str], bool] = lambda *_: False
    ) -> Iterator[Job]:
        """The jobs less what the file holds, unless `again` wants a job with that digest run."""
        last_image = self._ending and self._ending.last_image
        for job in jobs:
            left: Job | None = job
            digest = job.peek_digest() if self._history else None
            if digest and not (last_image and stored_name(last_image) == stored_name(job.image)):
                if self._conflicts_with(job, digest):
                    continue
                if not again(job, digest):
                    left, held = self._history.remaining(job, digest)
                    self.skipped += held
            if left:
                self._running.append(left)
                yield left

    def write(self, rows: Iterable[Row]) -> int:
        """Add those of a job's rows that the file lacks. Returns how many good ones it had."""
        job, rows, held = self._running.popleft(), list(rows), 0
        data = self._complete(job, rows)
        for row in rows:
            if self._is_held(job, row):
                held += not row["error"]
            else:
                data += self._start() + self._layout.encode(row)
        self._append(data)
        return held

    def finish(self) -> None:
        """Raises `Unusable` if the file still ends in a broken line."""
        if self._ending and (self._ending.fault or not self._file.seek(0, os.SEEK_END)):
            self._append(self._start())
        os.fsync(self._file.fileno())

    def raise_conflicts(self) -> None:
        """Refuse, by their options, the inputs that were passed over for having other ones."""
        if self._conflicts:
            (image, options), others = self._conflicts[0], len(self._conflicts) - 1
            raise InputError(
                f"{self._path} holds {image}{f' and {others} more' if others else ''} as read with "
                f"{options or 'the default options'}, not {self._task.options or 'the defaults'}; "
                "to read again, delete those rows or name another file."
            )

    def _complete(self, job: Job, rows: list[Row]) -> bytes:
        """The rest of the row that the file ends in, if it is among `rows`; it leaves them."""

        def is_held(row: Row) -> bool:
            return self._history.holds(job, self._layout.stored(row))

        for tail in self._ending.tails if self._ending else ():
            if fitting := [row for row in rows if self._layout.encode(row).startswith(tail)]:
                row = min(fitting, key=is_held)  # a file's receipts all start with its name
                rows.remove(row)
                self._ending = None
                self._history.add(self._layout.stored(row))  # its fingerprint may have been cut
                return self._layout.encode(row)[len(tail) :]
        return b""

    def _conflicts_with(self, job: Job, digest: str) -> bool:
        options = None if self._task.rereads else self._history.other_options(digest)
        if options is not None:
            self._conflicts.append((job.image, options))
        return options is not None

    def _is_held(self, job: Job, row: Row) -> bool:
        stored, mark = self._layout.stored(row), Fingerprint.parse(row["fingerprint"])
        if self._history.holds(job, stored) or (mark and self._conflicts_with(job, mark.digest)):
            return True
        earlier = None if row["error"] else self._history.take_unmarked(stored)
        if earlier is not None and (changes := _changes(earlier, stored)):
            self.notes.append(f"{job.image}: its earlier row was kept; it now reads as {changes}.")
        return earlier is not None

    def _start(self) -> bytes:
        """What must come before the first new row."""
        ending, self._ending = self._ending, None
        if ending and ending.fault:
            raise Unusable(ending.fault)
        if ending and ending.note:
            self.notes.append(f"{self._path} {ending.note}.")
        return ending.missing if ending else b""

    def _append(self, data: bytes) -> None:
        """All of it or, on a full disk, none of it."""
        descriptor = self._file.fileno()
        if not os.fstat(descriptor).st_nlink:
            raise InputError(
                f"{self._path} was replaced during the run; the same command goes on with it."
            )
        start = os.lseek(descriptor, 0, os.SEEK_END)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        except OSError:
            os.ftruncate(descriptor, start)
            raise


def _changes(earlier: Stored, fresh: Stored) -> str:
    changed = (
        key for key in ("date", "total") if key in earlier and earlier[key] != fresh.get(key)
    )
    return ", ".join(f"{key} {fresh.get(key) or 'not found'}" for key in changed)


@contextmanager
def open_output(path: Path, layout: Format, task: Task) -> Iterator[Output]:
    """A JSON Lines or CSV file."""
    with locked(path, path) as file:
        history = History(task)
        output = Output(path, file, task, history, layout.scan(file, history.add))
        yield output
        output.finish()


@contextmanager
def locked(path: Path, name: Path) -> Iterator[BinaryIO]:
    """A file to read from its start and add to, alone. Faults are told as those of `name`."""
    try:
        with path.open("a+b") as file:
            portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
            file.seek(0)
            yield file
    except Unusable as cause:
        raise InputError(f"{name} {cause}; it was left alone.") from None
    except portalocker.AlreadyLocked:
        raise InputError(f"Another glimt is writing to {name}.") from None
    except portalocker.LockException:
        raise InputError(f"{name} is on a disk that can't lock files.") from None
    except OSError as error:
        raise InputError(
            f"{name} can't be written: {error.strerror or error}; the same command resumes the run."
        ) from None
