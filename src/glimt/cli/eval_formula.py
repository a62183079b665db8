"""`glimt eval formula`: content match on labelled pictures."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from glimt.cli.console import say, tell
from glimt.cli.options import json_option, model_option, precision_option, workers_option

_COLUMNS = (
    "{pictures:5d}  {compiles:8.1%}  {content_match:13.1%}  {similarity:10.4f}  {surer_half:19.1%}"
)


@click.command()
@click.argument(
    "truths", type=click.Path(path_type=Path), nargs=-1, required=True, metavar="TRUTH.jsonl..."
)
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
    from glimt.batch.jobs import Job
    from glimt.batch.local import run_local
    from glimt.formula.compiler import problem
    from glimt.formula.content import content
    from glimt.formula.evaluation import Outcome, judge, summarise
    from glimt.jsonl import read_rows

    jobs, wanted = [], []
    for line, truth in (row for path in truths for row in read_rows(path, ("image", "typst"))):
        if not (expected := content(truth["typst"])):
            cause = (problem(truth["typst"]) or "It is empty.").rstrip(".")
            raise line.error(f"has a formula that can't serve as the truth ({cause})")
        if not (path := line.resolve(truth["image"])).is_file():
            raise line.error(f"names {path}, which does not exist")
        jobs.append(Job(truth["image"], path))
        wanted.append((expected, str(truth.get("subset") or "")))
    groups: dict[str, list[Outcome]] = {}
    for (row,), (expected, subset) in zip(
        run_local(FormulaTask(model, precision), jobs, workers), wanted, strict=True
    ):
        if row["error"]:
            tell(f"{row['image']}: {row['error']}")
        groups.setdefault(subset, []).append(judge(expected, row))
    lines = [(subset, summarise(group)) for subset, group in sorted(groups.items()) if subset]
    lines.append(
        ("overall", summarise([outcome for group in groups.values() for outcome in group]))
    )
    if as_json:
        for subset, figures in lines:
            print(json.dumps({"subset": subset, **figures}))
        return
    width = max(len(subset) for subset, _ in lines)
    say(f"{'subset':<{width}}      n  compiles  content match  similarity  match in surer half")
    for subset, figures in lines:
        say(f"{subset:<{width}}  " + _COLUMNS.format(**figures))
