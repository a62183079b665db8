"""Every command under one parser. Each imports what it needs only when it runs."""

import typer

from glimt.cli import train
from glimt.cli.ask import ask
from glimt.cli.eval_formula import eval_formula
from glimt.cli.eval_receipt import eval_receipt
from glimt.cli.eval_vqa import eval_vqa
from glimt.cli.export import export
from glimt.cli.formula import formula
from glimt.cli.page import page
from glimt.cli.receipt import receipt as read_receipts
from glimt.cli.report import report
from glimt.cli.serve import serve
from glimt.cli.site import site
from glimt.cli.snip import snip

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
evaluate = typer.Typer(no_args_is_help=True, help="Measure a reader on labelled pictures.")
app.command()(formula)
app.command()(page)
app.command()(snip)
app.command("receipt")(read_receipts)
app.command()(ask)
app.command()(report)
app.add_typer(evaluate, name="eval")
evaluate.command("formula")(eval_formula)
evaluate.command("vqa")(eval_vqa)
evaluate.command("receipt")(eval_receipt)
app.add_typer(train.app, name="train")
app.command()(export)
app.command()(serve)
app.command()(site)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"glimt {version('glimt')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Read pictures on your own CPU: formulas into Typst, receipts into records and answers."""
