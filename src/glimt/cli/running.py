"""What the reading commands do alike: run jobs, show progress, print or store rows."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from glimt.batch.formats import Format, JsonLines
from glimt.batch.jobs import Job, Row, Task
from glimt.batch.local import run_local
from glimt.cli.console import tell
from glimt.errors import InputError

if TYPE_CHECKING:
    from glimt.batch.output import Output

_JSON_FORMATS = (".json", ".jsonl", ".ndjson", ".parquet")
#: Endings that promise another program a format that `--output` does not write.
_OTHER_FORMATS = frozenset(
    """
    .xlsx .xlsm .xlsb .xls .ods .numbers .tsv .doc .docx .odt .rtf .pdf .htm .html .xml .yaml .yml
    .toml .md .typ .tex .svg .png .jpg .jpeg .db .sqlite .feather .arrow .zip .gz .xz .bz2 .zst
    .beancount .qif .ofx
    """.split()  # noqa: SIM905
)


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
    also: Callable[[Row], None] = lambda _: None,
    again: Callable[[Job, str], bool] = lambda *_: False,
) -> None:
    """Write the rows in `layout`, or `show` the good ones to a person; exit with 1 if any failed.

    `several` says that there may be more than one picture, which gets a bar and a closing count.
    `also` gets each good row, wherever it is written. `again` says of a job and its digest that it
    must run even if the output file holds its rows.
    """
    count = failures = earlier = 0
    with ExitStack() as stack:
        output, todo = None, jobs()
        if batch.output:
            output = stack.enter_context(_open(batch.output, layout or JsonLines(task.key), task))
            todo = output.remaining(todo, again)
        elif layout:
            sys.stdout.buffer.write(layout.header)
        advance = stack.enter_context(
            _progress(several and (bool(output) or not sys.stdout.isatty()))
        )
        for rows in stack.enter_context(closing(_results(task, todo, batch))):
            if output:
                earlier += output.write(rows)
                while output.notes:
                    tell(output.notes.pop(0))
            for row in rows:
                _report(row, with_warnings=not (layout or output))
                if layout and not output:
                    sys.stdout.buffer.write(layout.encode(row))
                elif not output and not row["error"]:
                    show(row)
                if not row["error"]:
                    also(row)
                count, failures = count + 1, failures + bool(row["error"])
            sys.stdout.flush()
            advance()
    if output:
        count, earlier = count + output.skipped, earlier + output.skipped
    if several or output:
        held = f" ({earlier} from an earlier run)" if earlier else ""
        tell(f"{count} done{held}, {failures} failed.")
    if output:
        output.raise_conflicts()
    if failures:
        sys.exit(1)


def stream(task: Task, jobs: Iterable[Job], batch: Batch, with_bar: bool) -> Iterator[Row]:
    """The rows, for a command that makes one thing of them all."""
    with _progress(with_bar) as advance, closing(_results(task, jobs, batch)) as results:
        for rows in results:
            yield from rows
            advance()


def _open(path: Path, layout: Format, task: Task) -> AbstractContextManager["Output"]:
    from glimt.batch.output import open_output
    from glimt.batch.parquet import open_parquet

    suffix, is_json = path.suffix.lower(), isinstance(layout, JsonLines)
    if suffix in _OTHER_FORMATS or suffix in ((".csv",) if is_json else _JSON_FORMATS):
        fitting = "JSON Lines (.jsonl) or .parquet" if is_json else "a table (.csv)"
        raise InputError(f"These results are written as {fitting}, and not as {suffix}.")
    if suffix == ".parquet":
        return open_parquet(path, task)
    return open_output(path, layout, task)


def _results(task: Task, jobs: Iterable[Job], batch: Batch) -> Generator[list[Row], None, None]:
    if batch.ray is None:
        return run_local(task, jobs, batch.workers)
    from glimt.batch.cluster import run_on_ray

    return run_on_ray(task, jobs, batch.ray, batch.workers)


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
