"""`glimt page`: paragraphs, pages and papers into Typst."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glimt.cli.console import say, tell
from glimt.cli.options import (
    json_option,
    layout_option,
    model_option,
    output_to,
    precision_option,
    ray_option,
    workers_option,
)

if TYPE_CHECKING:
    from glimt.batch.jobs import Row
    from glimt.page.blocks import Block

notation_option = click.option(
    "--to",
    type=click.Choice(["typst", "markdown", "latex"]),
    help="The markup to write.",
    show_default="typst",
)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--pages", default="1-", metavar="2-5,8", help="The pages of each file.", show_default="all"
)
@notation_option
@json_option
@output_to(help="Write one document (.typ, .md or .tex), or add rows to .jsonl or .parquet.")
@click.option("--force", is_flag=True, help="Replace the document if it exists.")
@model_option
@precision_option
@layout_option
@workers_option
@ray_option
def page(
    files: Sequence[str],
    pages: str,
    to: str | None,
    as_json: bool,
    output: Path | None,
    force: bool,
    model: str | None,
    precision: str | None,
    layout_model: str | None,
    workers: int | None,
    ray: str | None,
) -> None:
    """Read paragraphs, pages and whole papers into Typst.

    FILE: Pictures, PDFs, folders, or - for stdin.
    """
    from glimt.batch.formats import JsonLines
    from glimt.batch.jobs import Job, find_jobs
    from glimt.batch.pages import PageTask, page_jobs, parse_pages
    from glimt.cli.running import Batch, run, stream
    from glimt.page.document import NOTATIONS, write_document
    from glimt.page.markup import WRITERS

    ranges, notation = parse_pages(pages), NOTATIONS.get(output.suffix.lower()) if output else None
    if output and notation and (as_json or to not in (None, notation)):
        raise click.UsageError(
            f"{output.name} would be {notation}; its ending must fit --json and --to."
        )

    def jobs() -> Iterator[Job]:
        return page_jobs(find_jobs(files), ranges)

    is_whole, batch = bool(notation or not (as_json or output)), Batch(output, workers, ray)
    task = PageTask(model, precision, layout_model, to or "typst", is_whole)
    several = len(files) > 1 or Path(files[0]).is_dir() or Path(files[0]).suffix.lower() == ".pdf"
    if not is_whole:
        run(task, jobs, batch, JsonLines(task.key), print, several=several)
        return
    failures: list[Row] = []
    blocks = _blocks(
        stream(task, jobs(), batch, several and (bool(output) or not sys.stdout.isatty())), failures
    )
    if output:
        write_document(output, blocks, force)
    else:
        for piece in filter(None, WRITERS[task.to]().body(blocks)):
            say(piece.removeprefix("\n"))  # whole lines, as warnings may come between them
            sys.stdout.flush()
    if failures:
        sys.exit(1)


def _blocks(rows: "Iterator[Row]", failures: "list[Row]") -> "Iterator[Block]":
    """A page that failed is named in its place, unless none could be read."""
    from glimt.page.blocks import Block, Text

    told = good = 0
    for row in rows:
        where = row["image"] + (f", page {row['page']}" if (row["page"] or 1) > 1 else "")
        for warning in row["warnings"]:
            tell(f"{where}: warning: {warning}")
        if row["error"]:
            tell(f"{row['image']}: {row['error']}")
            failures.append(row | {"where": where})
        good += not row["error"]
        for failure in failures[told:] if good else ():
            yield Block("paragraph", (0, 0, 0, 0), (Text(f"[Not read: {failure['where']}.]"),))
            told += 1
        yield from () if row["error"] else row["result"].blocks
    if not good:
        sys.exit(1)
