"""What a results file already holds, and so what need not be read or written again."""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from glimt.batch.fingerprint import Fingerprint
from glimt.batch.formats import Stored
from glimt.batch.jobs import Job, Task
from glimt.errors import InputError

_Key = tuple[str, str, str | None]  # the content's digest, the options and the question


class History:
    """An index of the rows that were in the file when the run began."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._parts: dict[_Key, dict[str, Counter[int]]] = {}  # the rows under each name, by part
        self._part_counts: dict[_Key, int] = {}
        self._options: dict[str, str] = {}
        self._failures: set[tuple[str, Any]] = set()
        self._unmarked: defaultdict[tuple[str, Any], list[Stored]] = defaultdict(list)

    def __bool__(self) -> bool:
        """Whether any input could be known by its content."""
        return bool(self._parts)

    def add(self, row: Stored) -> None:
        name, question = stored_name(row["image"]), row.get("question")
        if row["error"]:
            self._failures.add((name, question or row.get("page")))
        elif mark := Fingerprint.parse(row.get("fingerprint")):
            key = mark.digest, mark.options, question
            self._parts.setdefault(key, {}).setdefault(name, Counter())[mark.part] += 1
            self._part_counts[key], self._options[mark.digest] = mark.parts, mark.options
        else:
            values = {key: row[key] for key in self._task.compared if key in row}
            self._unmarked[name, question].append(values)

    def remaining(self, job: Job, digest: str) -> tuple[Job | None, int]:
        """What is left to do of a job, and how many of its rows are here."""
        if job.questions:
            left = tuple(q for q in job.questions if not self._take(job, digest, q))
            return replace(job, questions=left) if left else None, len(job.questions) - len(left)
        key = digest, self._task.options, None
        wanted = [job.part] if job.part else self._task.wanted_parts(self._part_counts.get(key, 1))
        held = self._held(job, key)
        return (None, len(wanted)) if all(held[part] for part in wanted) else (job, 0)

    def other_options(self, digest: str) -> str | None:
        """The options that this content was read with, if it was never read with the task's."""
        return (
            None if (digest, self._task.options, None) in self._parts else self._options.get(digest)
        )

    def holds(self, job: Job, row: Stored) -> bool:
        """Whether a fresh row is here already: by its fingerprint, or as a failure again."""
        if row["error"]:
            which = row.get("question") or row.get("page")
            return (stored_name(row["image"]), which) in self._failures
        if (mark := Fingerprint.parse(row["fingerprint"])) is None:
            return False
        return self._held(job, (mark.digest, mark.options, row.get("question")))[mark.part] > 0

    def take_unmarked(self, row: Stored) -> Stored | None:
        """The row without a fingerprint that has this one's name and, near enough, its values."""
        rows = self._unmarked.get((stored_name(row["image"]), row.get("question")), [])
        same = next((each for each in rows if self._task.is_same(each, row)), None)
        if same is not None:
            rows.remove(same)
        return same

    def _take(self, job: Job, digest: str, question: str) -> bool:
        """A question that is asked twice has two rows."""
        held = self._held(job, (digest, self._task.options, question))
        if held[1] < 1:
            return False
        held[1] -= 1
        return True

    def _held(self, job: Job, key: _Key) -> Counter[int]:
        """The rows under the job's name, or under one that the same file had or also has."""
        names = self._parts.get(key, {})
        if (name := stored_name(job.image)) in names or not isinstance(job.source, str):
            return names.get(name, Counter())
        former = (rows for name, rows in names.items() if not _is_copy(name, job.source, key[0]))
        return next(former, Counter())


def stored_name(image: object) -> str:
    """As every format can store it. A table guards some names with an apostrophe."""
    return os.path.normpath(str(image).encode("utf-8", "backslashreplace").decode().lstrip("'"))


def _is_copy(name: str, path: str, digest: str) -> bool:
    """Whether a name still leads to this content in another file, so that each gets its row."""
    with suppress(OSError, ValueError, InputError):
        return not Path(name).samefile(path) and Job(name, name).peek_digest() == digest
    return False
