"""`glimt eval page`: formula F1 and prose error on labelled pages."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from glimt.cli.options import (
    json_option,
    layout_option,
    model_option,
    truths_argument,
    workers_option,
)

_TABLE = (
    "    n  formulas  formula F1  prose error",
    "{pages:5d}  {formulas:8d}  {formula_f1:10.1%}  {prose_error:11.2%}",
)


@click.command()
@truths_argument
@json_option
@model_option
@layout_option
@workers_option
def eval_page(
    truths: Sequence[Path],
    as_json: bool,
    model: str | None,
    layout_model: str | None,
    workers: int | None,
) -> None:
    """Report how well the formulas and the prose of pages are read.

    TRUTH.jsonl: Rows of image (one page), typst and optionally subset.
    """
    from glimt.batch.pages import PageTask
    from glimt.cli.evaluating import read_against, show_subsets
    from glimt.page.evaluation import judge, objection, summarise

    groups: dict[str, list[Counter[str]]] = {}
    task = PageTask(model, layout_model=layout_model)
    for subset, truth, row in read_against(truths, objection, task, workers):
        groups.setdefault(subset, []).append(judge(truth, row["typst"] or ""))
    show_subsets(groups, summarise, None if as_json else _TABLE)
