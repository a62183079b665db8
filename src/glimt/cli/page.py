"""`glimt page`: paragraphs, pages and papers into Typst."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from glimt.cli.console import say, tell
from glimt.cli.options import (
    JsonOption,
    LayoutOption,
    ModelOption,
    PrecisionOption,
    RayOption,
    WorkersOption,
)

if TYPE_CHECKING:
    from glimt.batch.jobs import Row
    from glimt.page.blocks import Block

NotationOption = Annotated[
    Literal["typst", "markdown", "latex"] | None,
    Option("--to", help="The markup to write.", show_default="typst"),
]


def page(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Pictures, PDFs, folders, or - for stdin.")
    ],
    pages: Annotated[
        str, Option(metavar="2-5,8", help="The pages of each file.", show_default="all")
    ] = "1-",
    to: NotationOption = None,
    as_json: JsonOption = False,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write one document (.typ, .md or .tex), or add rows to .jsonl or .parquet.",
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the document if it exists.")] = False,
    model: ModelOption = None,
    precision: PrecisionOption = None,
    layout_model: LayoutOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
) -> None:
    """Read paragraphs, pages and whole papers into Typst."""
    from glimt.batch.formats import JsonLines
    from glimt.batch.jobs import Job, find_jobs
    from glimt.batch.pages import PageTask, page_jobs, parse_pages
    from glimt.cli.running import Batch, run, stream
    from glimt.page.document import NOTATIONS, write_document
    from glimt.page.markup import WRITERS

    ranges, notation = parse_pages(pages), NOTATIONS.get(output.suffix.lower()) if output else None
    if output and notation and (as_json or to not in (None, notation)):
        raise BadParameter(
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
        raise Exit(1)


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
        raise Exit(1)
