"""`glimt eval formula`: content match on labelled pictures."""

from collections.abc import Sequence
from pathlib import Path

import click

from glimt.cli.options import (
    json_option,
    model_option,
    precision_option,
    truths_argument,
    workers_option,
)

_TABLE = (
    "    n  compiles  content match  similarity  match in surer half",
    "{pictures:5d}  {compiles:8.1%}  {content_match:13.1%}  {similarity:10.4f}  {surer_half:19.1%}",
)


@click.command()
@truths_argument
@json_option
@model_option
@precision_option
@workers_option
def eval_formula(
    truths: Sequence[Path],
    as_json: bool,
    model: str | None,
    precision: str | None,
    workers: int | None,
) -> None:
    """Report how many formulas are read with the right content.

    TRUTH.jsonl: Rows of image, typst and optionally subset.
    """
    from glimt.batch.formulas import FormulaTask
    from glimt.cli.evaluating import read_against, show_subsets
    from glimt.formula.evaluation import Outcome, judge, objection, summarise

    groups: dict[str, list[Outcome]] = {}
    for subset, truth, row in read_against(
        truths, objection, FormulaTask(model, precision), workers
    ):
        groups.setdefault(subset, []).append(judge(truth, row))
    show_subsets(groups, summarise, None if as_json else _TABLE)
