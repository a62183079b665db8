"""`glimt ask`: questions about receipts."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from glimt.cli.console import say, tell
from glimt.cli.options import (
    JsonOption,
    ModelOption,
    OutputOption,
    PrecisionOption,
    RayOption,
    WorkersOption,
)
from glimt.cli.receipt import (
    CountryOption,
    CurrencyOption,
    DateOrderOption,
    HangulOption,
    PartOption,
    TaggerOption,
)
from glimt.receipt.operations import FAMILIES


def ask(
    image: Annotated[
        str | None, Argument(help="A picture, a PDF, a folder, or - for stdin.")
    ] = None,
    questions: Annotated[
        list[str] | None, Argument(metavar="[QUESTION]...", help="In English or Korean.")
    ] = None,
    batch: Annotated[
        Path | None,
        Option(metavar="FILE", help='JSON Lines of {"image", "question"}, in place of both.'),
    ] = None,
    as_json: JsonOption = False,
    reader: Annotated[
        Literal["auto", "vqa", "ocr"],
        Option(help="ocr answers from the whole receipt's record, vqa with TinyReceiptVQA."),
    ] = "auto",
    family: Annotated[
        str | None,
        Option(metavar="F", help=f"The model's adapter: auto, {', '.join(FAMILIES)}."),
    ] = None,
    model: ModelOption = None,
    precision: PrecisionOption = None,
    part: PartOption = None,
    date_order: DateOrderOption = None,
    currency: CurrencyOption = None,
    country: CountryOption = None,
    hangul_model: HangulOption = None,
    tagger_model: TaggerOption = None,
    output: OutputOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
) -> None:
    """Answer questions about a receipt."""
    if batch and image is not None:
        raise BadParameter("Give either IMAGE and QUESTION, or --batch.")
    if not (batch or questions):
        raise BadParameter("Give IMAGE and at least one QUESTION, or --batch.")
    if family not in (None, "auto", *FAMILIES):
        raise BadParameter(f"--family must be one of auto, {', '.join(FAMILIES)}.")
    from glimt.batch.formats import JsonLines
    from glimt.batch.jobs import find_jobs
    from glimt.batch.questions import AskTask, question_jobs
    from glimt.batch.reading import Reading
    from glimt.cli.running import Batch, run

    reading = Reading(date_order, currency, country, hangul_model, tagger_model)
    task = AskTask(model, precision, reader, family, reading, part)
    asked = tuple(questions or ())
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
