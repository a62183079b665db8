"""`glimt receipt`: whole receipts into records."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glimt.cli.console import harmless
from glimt.cli.options import (
    json_option,
    output_option,
    ray_option,
    reading_options,
    workers_option,
)
from glimt.errors import InputError

if TYPE_CHECKING:
    from glimt.batch.reading import Reading


part_option = click.option(
    "--part", type=click.IntRange(min=1), help="Which receipt, of a file that holds several."
)


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table with a row a receipt.")
@click.option("--items", is_flag=True, help="Print a CSV table with a row an item.")
@click.option(
    "--annotate",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Save each picture with its values marked.",
)
@part_option
@reading_options
@output_option
@workers_option
@ray_option
def receipt(
    images: Sequence[str],
    as_json: bool,
    as_csv: bool,
    items: bool,
    annotate: Path | None,
    part: int | None,
    reading: "Reading",
    output: Path | None,
    workers: int | None,
    ray: str | None,
) -> None:
    """Read receipts: store, date, amounts and items.

    IMAGE: Pictures, PDFs, folders, or - for stdin.
    """
    if as_json and (as_csv or items):
        raise click.UsageError("Choose either --json or --csv.")
    from glimt.batch.formats import Format, JsonLines
    from glimt.batch.receipts import ReceiptTask, receipt_jobs
    from glimt.batch.tables import item_table, receipt_table
    from glimt.cli.running import Batch, run

    task = ReceiptTask(reading, annotate, part)
    layout: Format | None = JsonLines(task.key) if as_json else None
    if items:
        layout = item_table()
    elif as_csv or (not as_json and output and output.suffix.lower() == ".csv"):
        layout = receipt_table()
    several = len(images) > 1 or Path(images[0]).is_dir()
    unsaved: list[str] = []

    def check_pictures(row: dict[str, Any]) -> None:
        if row.get("annotated") == []:
            unsaved.append(row["warnings"][-1])

    batch = Batch(output, workers, ray)
    run(
        task,
        lambda: receipt_jobs(images),
        batch,
        layout,
        _show,
        several=several,
        also=check_pictures,
        again=task.lacks_pictures,
    )
    if unsaved:
        raise InputError(unsaved[0])


def _show(row: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from glimt.batch.tables import spell_taxes
    from glimt.receipt.fields import FIELDS

    console = Console(markup=False, emoji=False, highlight=False)
    title = row["image"]
    if row["pages"] != [1] or row["part"] > 1:
        title += f", part {row['part']}, page {', '.join(map(str, row['pages']))}"
    console.print(harmless(title), style="bold", soft_wrap=True)
    fields = Table(Column(style="dim"), Column(overflow="fold"), box=None, show_header=False)
    for name in FIELDS:
        if row[name] is not None:
            fields.add_row(name, harmless(row[name]))
    if any(tax["rate"] for tax in row["taxes"]):
        fields.add_row("taxes", spell_taxes(row["taxes"]))
    if row["review"]:
        fields.add_row("review", ", ".join(row["review"]), style="yellow")
    console.print(fields)
    if row["items"]:
        numbers = (Column(title, justify="right") for title in ("quantity", "unit price", "total"))
        table = Table(Column("item", overflow="fold"), *numbers, box=box.SIMPLE_HEAD)
        for item in row["items"]:
            table.add_row(*(harmless(cell or "") for cell in item.values()))
        console.print(table)
