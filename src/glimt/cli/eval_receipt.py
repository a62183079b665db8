"""`glimt eval receipt`: the whole-receipt reader against labels."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glimt.cli.console import say, tell
from glimt.cli.options import json_option, reading_options, workers_option

if TYPE_CHECKING:
    from glimt.batch.reading import Reading
    from glimt.receipt.evaluation import Report


@click.command()
@click.argument("labels", type=click.Path(path_type=Path), nargs=-1, required=True)
@json_option
@reading_options
@workers_option
def eval_receipt(
    labels: Sequence[Path],
    as_json: bool,
    reading: "Reading",
    workers: int | None,
) -> None:
    """Measure `glimt receipt` and `glimt ask` on labelled receipts.

    LABELS: JSON Lines of {"image", fields...} or of {"image", "question", "answer"}.
    """
    from glimt.batch.local import thread_pool
    from glimt.errors import InputError
    from glimt.receipt import evaluation
    from glimt.receipt.reader import ReceiptReader
    from glimt.receipt.record import Receipt
    from glimt.runtime import cores

    rows = [row for path in labels for row in evaluation.read_labels(path)]
    reader = ReceiptReader(**reading.arguments(), threads=1, remember=0)
    failed = []

    def read(path: Path) -> Receipt:
        try:
            return reader.read(path)
        except InputError as error:
            tell(f"{path}: {error}")
            failed.append(path)
            return Receipt()

    paths = list(dict.fromkeys(path for path, _ in rows))
    with thread_pool(workers or cores()) as pool:
        receipts = dict(zip(paths, pool.map(read, paths), strict=True))
    records = [(row, receipts[path].to_dict()) for path, row in rows if "question" not in row]
    answers = [
        (row, reader.ask(receipts[path], row["question"]).answer)
        for path, row in rows
        if "question" in row
    ]
    reports = {
        "fields": evaluation.score_fields(records),
        "receipts": evaluation.score_receipts(records),
        "items": evaluation.score_items(records),
        "questions": evaluation.score_answers(answers),
    }
    say(json.dumps(reports) if as_json else _tables(reports))
    if failed:
        sys.exit(1)


def _tables(reports: "dict[str, Report]") -> str:
    tables = []
    for title, report in reports.items():
        if report:
            lines: list[tuple[str, Any]] = [(title, report["all"])]
            lines += [(group, rates.values()) for group, rates in report.items()]
            rows = (
                f"{name:<18}" + "".join(f"{cell:>8}" for cell in cells) for name, cells in lines
            )
            tables.append("\n".join(rows))
    return "\n\n".join(tables)
