"""What `glimt eval formula` and `glimt eval page` do alike."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from glimt.batch.jobs import Job, Row, Task
from glimt.batch.local import run_local
from glimt.cli.console import say, tell
from glimt.jsonl import read_rows

Outcome = TypeVar("Outcome")


def read_against(
    truths: Sequence[Path], objection: Callable[[str], str | None], task: Task, workers: int | None
) -> Iterator[tuple[str, str, Row]]:
    """Each picture's subset, true Typst and reading. Every truth is checked before any is read."""
    jobs, labels = [], []
    for line, truth in (row for path in truths for row in read_rows(path, ("image", "typst"))):
        if cause := objection(truth["typst"]):
            raise line.error(f"has a formula that can't serve as the truth ({cause.rstrip('.')})")
        if not (path := line.resolve(truth["image"])).is_file():
            raise line.error(f"names {path}, which does not exist")
        jobs.append(Job(truth["image"], path))
        labels.append((str(truth.get("subset") or ""), truth["typst"]))
    for (row,), label in zip(run_local(task, jobs, workers), labels, strict=True):
        if row["error"]:
            tell(f"{row['image']}: {row['error']}")
        yield *label, row


def show_subsets(
    groups: Mapping[str, Sequence[Outcome]],
    summarise: Callable[[Sequence[Outcome]], dict[str, Any]],
    table: tuple[str, str] | None,
) -> None:
    """A line for each subset, and for all. `table` is a header and a row's format; None is JSON."""
    lines = [(subset, summarise(group)) for subset, group in sorted(groups.items()) if subset]
    lines.append(("overall", summarise([*chain(*groups.values())])))
    width = max(len(subset) for subset, _ in lines)
    if table:
        say(f"{'subset':<{width}}  {table[0]}")
    for subset, figures in lines:
        row = f"{subset:<{width}}  {table[1].format(**figures)}" if table else None
        say(row or json.dumps({"subset": subset, **figures}))
