"""`glimt formula FILE` with no option, which need not wait for the parser to load."""

from functools import partial

from glimt.batch.formulas import FormulaTask
from glimt.batch.jobs import Row, find_jobs
from glimt.cli.console import say, tell
from glimt.cli.running import Batch, run


def read_one(name: str) -> None:
    jobs = partial(find_jobs, [name])
    run(FormulaTask(), jobs, Batch(), None, lambda row: show(row, row["typst"]), several=False)


def show(row: Row, line: str) -> None:
    say(line)
    for alternative in row.get("alternatives") or ():
        tell(f"{row['image']}: or perhaps {alternative}")
