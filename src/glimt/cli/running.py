"""What `formula`, `ask` and `receipt` do alike: run jobs, show progress, print or store rows."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from glimt.batch.formats import Format, JsonLines
from glimt.batch.jobs import Job, Row, Task
from glimt.batch.local import run_local
from glimt.cli.console import tell
from glimt.errors import InputError


@dataclass(frozen=True)
class Batch:
    """The options under "Batches"."""

    output: Path | None = None
    workers: int | None = None
    ray: str | None = None


def run(
    task: Task,
    jobs: Callable[[], Iterable[Job]],
    batch: Batch,
    layout: Format | None,
    show: Callable[[Row], None],
    *,
    several: bool,
) -> None:
    """Write the rows in `layout`, or `show` the good ones to a person; exit with 1 if any failed.

    `several` says that there may be more than one picture, which gets a bar and a closing count.
    """
    count = failures = 0
    if batch.ray and not batch.output:
        raise InputError("--ray needs --output.")
    with ExitStack() as stack:
        output, todo = None, jobs()
        if batch.output:
            from glimt.batch.output import open_output

            output = stack.enter_context(open_output(batch.output, layout or JsonLines(task.keys)))
            todo = output.remaining(todo)
        elif layout:
            sys.stdout.buffer.write(layout.header)
        advance = stack.enter_context(
            _progress(several and (bool(output) or not sys.stdout.isatty()))
        )
        for rows in run_local(task, todo, batch.workers):
            if output:
                output.write(rows)
            for row in rows:
                _report(row, with_warnings=not (layout or output))
                if layout and not output:
                    sys.stdout.buffer.write(layout.encode(row))
                elif not output and not row["error"]:
                    show(row)
                count, failures = count + 1, failures + bool(row["error"])
            sys.stdout.flush()
            advance()
    if output:
        count, failures = count + output.skipped, failures + output.skipped_failures
    if several or output:
        earlier = f" ({output.skipped} from an earlier run)" if output and output.skipped else ""
        tell(f"{count} done{earlier}, {failures} failed.")
    if failures:
        raise typer.Exit(1)


def _report(row: Row, with_warnings: bool) -> None:
    if row["error"]:
        tell(f"{row['image']}: {row['error']}")
    for warning in row["warnings"] if with_warnings else ():
        tell(f"{row['image']}: warning: {warning}")


@contextmanager
def _progress(wanted: bool) -> Iterator[Callable[[], None]]:
    if not wanted or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda: bar.advance(task)
