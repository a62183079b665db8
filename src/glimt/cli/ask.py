"""`glimt ask`: questions about receipts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glimt.cli.console import say, tell
from glimt.cli.options import (
    json_option,
    model_option,
    output_option,
    precision_option,
    ray_option,
    reading_options,
    workers_option,
)
from glimt.cli.receipt import part_option
from glimt.receipt.operations import FAMILIES

if TYPE_CHECKING:
    from glimt.batch.reading import Reading


@click.command()
@click.argument("image", required=False)
@click.argument("questions", nargs=-1, metavar="[QUESTION]...")
@click.option(
    "--batch",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help='JSON Lines of {"image", "question"}, in place of both.',
)
@json_option
@click.option(
    "--reader",
    type=click.Choice(["auto", "vqa", "ocr"]),
    default="auto",
    help="ocr answers from the whole receipt's record, vqa with TinyReceiptVQA.",
)
@click.option("--family", metavar="F", help=f"The model's adapter: auto, {', '.join(FAMILIES)}.")
@model_option
@precision_option
@part_option
@reading_options
@output_option
@workers_option
@ray_option
def ask(
    image: str | None,
    questions: Sequence[str],
    batch: Path | None,
    as_json: bool,
    reader: str,
    family: str | None,
    model: str | None,
    precision: str | None,
    part: int | None,
    reading: "Reading",
    output: Path | None,
    workers: int | None,
    ray: str | None,
) -> None:
    """Answer questions about a receipt.

    IMAGE: A picture, a PDF, a folder, or - for stdin.

    QUESTION: In English or Korean.
    """
    if batch and image is not None:
        raise click.UsageError("Give either IMAGE and QUESTION, or --batch.")
    if not (batch or questions):
        raise click.UsageError("Give IMAGE and at least one QUESTION, or --batch.")
    if family not in (None, "auto", *FAMILIES):
        raise click.UsageError(f"--family must be one of auto, {', '.join(FAMILIES)}.")
    from glimt.batch.formats import JsonLines
    from glimt.batch.jobs import find_jobs
    from glimt.batch.questions import AskTask, question_jobs
    from glimt.cli.running import Batch, run

    task = AskTask(model, precision, reader, family, reading, part)
    asked = tuple(questions)
    several = bool(batch) or Path(image or "").is_dir()
    run(
        task,
        lambda: question_jobs(batch) if batch else find_jobs([image or ""], asked),
        Batch(output, workers, ray),
        JsonLines(task.key) if as_json else None,
        partial(
            _show, labels=("image", "question") if several else ("question",) * (len(asked) > 1)
        ),
        several=several,
    )


def _show(row: dict[str, Any], labels: tuple[str, ...]) -> None:
    """A lone answer stands alone, so that a script can take it; if there is none, nothing does."""
    if labels:
        answer = "(not found)" if row["answer"] is None else row["answer"]
        say("\t".join([*(row[label] for label in labels), answer]))
    elif row["answer"] is None:
        tell("(not found)")
    else:
        say(row["answer"])
