"""A results file that grows as rows come, and that the same command picks up again."""

import hashlib
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from glimt.batch.formats import Format, Key
from glimt.batch.jobs import Job, Row
from glimt.errors import InputError


class Output:
    def __init__(self, file: BinaryIO, layout: Format) -> None:
        """Take stock of the file. If it isn't ours, raise ValueError and change nothing."""
        self.skipped = self.skipped_failures = 0
        self._file, self._layout = file, layout
        self._done: Counter[Key] = Counter()
        self._failed: set[Key] = set()
        self._last: tuple[Key, int] | None = None  # a row of several lines may have lost some
        header = file.read(len(layout.header))
        if not layout.header.startswith(header):
            raise ValueError("another header")
        end = file.tell()
        for record in layout.records(file):
            if layout.one_record_a_row or not self._last or self._last[0] != record.key:
                self._done[record.key] += 1
                self._last = None if layout.one_record_a_row else (record.key, end)
            if record.failed:
                self._failed.add(record.key)
            end = record.end
        file.seek(max(end - 1, 0))
        is_open = end > len(layout.header) and file.read(1) != b"\n"
        self._cut(end)
        self._append(layout.header[len(header) :] + b"\n" * is_open)

    def remaining(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """The jobs, less the rows that are in the file."""
        for job in jobs:
            if job.image == "-":  # standard input and the clipboard are new each time
                yield job
            elif not job.questions:
                if not self._take((job.image, None)):
                    yield job
            elif left := tuple(q for q in job.questions if not self._take((job.image, q))):
                yield replace(job, questions=left)

    def write(self, rows: Iterable[Row]) -> None:
        self._last = None
        self._append(b"".join(map(self._layout.encode, rows)))

    def _take(self, key: Key) -> bool:
        key = self._layout.stored_key(key)
        if not self._done[key]:
            return False
        self._done[key] -= 1
        if self._last and self._last[0] == key:
            self._cut(self._last[1])
            self._last = None
            return False
        self.skipped += 1
        self.skipped_failures += key in self._failed
        return True

    def _cut(self, length: int) -> None:
        self._file.truncate(length)
        self._file.seek(length)

    def _append(self, data: bytes) -> None:
        """All of it or, on a full disk, none of it."""
        descriptor = self._file.fileno()
        start = os.lseek(descriptor, 0, os.SEEK_END)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        except BaseException:
            os.ftruncate(descriptor, start)
            raise


def unrelated(path: Path) -> InputError:
    return InputError(
        f"{path} holds something other than this command's results; it was left alone."
    )


@contextmanager
def open_output(path: Path, layout: Format) -> Iterator[Output]:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
    try:
        with (
            FileLock(Path(tempfile.gettempdir(), f"glimt-{name}.lock"), 0),
            path.open("a+b") as file,
        ):
            file.seek(0)
            try:
                output = Output(file, layout)
            except (ValueError, TypeError):
                raise unrelated(path) from None
            yield output
            os.fsync(file.fileno())
    except Timeout:
        raise InputError(f"Another glimt is writing to {path}.") from None
    except OSError as error:
        raise InputError(
            f"{path} can't be written: {error.strerror}; the same command resumes the run."
        ) from None
