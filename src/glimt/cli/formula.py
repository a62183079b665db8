"""`glimt formula`: pictures of formulas into Typst."""

import gc
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import click

from glimt.cli.console import say, tell
from glimt.cli.options import (
    json_option,
    layout_option,
    model_option,
    output_option,
    precision_option,
    ray_option,
    workers_option,
)
from glimt.errors import InputError

_PREVIEWS: dict[str, Literal["png", "svg", "pdf"]] = {".png": "png", ".svg": "svg", ".pdf": "pdf"}
_DELIMITERS: dict[tuple[str, str | None], str] = {
    ("typst", "inline"): "${}$",
    ("typst", "block"): "$ {} $",
    ("latex", "inline"): "${}$",
    ("latex", "block"): r"\[ {} \]",
}


@click.command()
@click.argument("images", nargs=-1, metavar="[IMAGE]...")
@json_option
@click.option(
    "--to",
    type=click.Choice(["typst", "latex", "mathml"]),
    default="typst",
    help="The notation to print.",
)
@click.option(
    "--wrap", type=click.Choice(["inline", "block"]), help="Add the delimiters of such a formula."
)
@click.option("--tag", is_flag=True, help="In LaTeX, keep its number as a \\tag.")
@click.option("--clipboard", is_flag=True, help="Read the copied picture.")
@click.option("--copy", is_flag=True, help="Also copy the result.")
@click.option("--page", type=click.IntRange(min=1), help="The page of a PDF or TIFF.")
@click.option(
    "--box",
    metavar="L,T,R,B",
    help="The part to read, from the top left: in pixels, or a PDF's points.",
)
@click.option(
    "--preview",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Typeset the result as PNG, SVG or PDF.",
)
@model_option
@precision_option
@layout_option
@output_option
@workers_option
@ray_option
def formula(
    images: Sequence[str],
    as_json: bool,
    to: str,
    wrap: str | None,
    tag: bool,
    clipboard: bool,
    copy: bool,
    page: int | None,
    box: str | None,
    preview: Path | None,
    model: str | None,
    precision: str | None,
    layout_model: str | None,
    output: Path | None,
    workers: int | None,
    ray: str | None,
) -> None:
    """Read pictures of printed formulas into Typst.

    IMAGE: Pictures, PDFs, folders, or - for stdin.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or idle threads spin while numpy loads
    gc.disable()  # it would search the modules again and again as they load
    from glimt.batch.formats import JsonLines
    from glimt.batch.formulas import FormulaTask
    from glimt.batch.jobs import Job, find_jobs
    from glimt.cli.running import Batch, run

    gc.freeze()
    gc.enable()
    if clipboard or copy:
        from glimt import clipboard as desktop

    names = list(images)
    if not names and not clipboard:
        raise click.UsageError("Give a picture, a folder, - or --clipboard.")
    pasted = desktop.paste() if clipboard else []
    names += [name for name in pasted if isinstance(name, str)]
    pictures = [Job("-", picture) for picture in pasted if not isinstance(picture, str)]
    several = len(names) + len(pictures) > 1 or any(Path(name).is_dir() for name in names)
    if preview:
        _check_preview(preview, names, several)
    if ray and (copy or preview):
        raise click.UsageError("--copy and --preview don't go with --ray.")
    if tag and (to != "latex" or wrap == "inline"):
        raise click.UsageError("--tag needs --to latex, and a formula that isn't inline.")
    if wrap and (to == "mathml" or as_json or output):
        raise click.UsageError(
            "--wrap is for printed Typst or LaTeX, not MathML, --json or --output."
        )
    results: list[str] = []

    def text(row: dict[str, Any]) -> str:
        notation = to if row.get(to) else "typst"
        return _DELIMITERS.get((notation, wrap), "{}").format(row[notation])

    def jobs() -> Iterator[Job]:
        yield from pictures
        yield from find_jobs(names)

    def deliver(row: dict[str, Any]) -> None:
        if copy:
            results.append(text(row))
        if preview and row["compiles"]:
            _write_preview(preview, row["typst"])

    task = FormulaTask(
        model, precision, to, page, _parse_box(box) if box else None, tag, layout_model
    )
    try:
        run(
            task,
            jobs,
            Batch(output, workers, ray),
            JsonLines(task.key) if as_json else None,
            lambda row: _show(row, f"{row['image']}\t" * several + text(row)),
            several=several,
            also=deliver,
            again=lambda *_: copy or preview is not None,
        )
    finally:
        if results:
            desktop.copy("\n".join(results))


def _show(row: dict[str, Any], line: str) -> None:
    say(line)
    for alternative in row.get("alternatives") or ():
        tell(f"{row['image']}: or perhaps {alternative}")


def _parse_box(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.replace(",", " ").split())
    except ValueError:
        raise click.UsageError("--box takes four numbers: left,top,right,bottom.") from None
    return left, top, right, bottom


def _check_preview(path: Path, names: list[str], several: bool) -> None:
    if several:
        raise click.UsageError("--preview takes one picture.")
    if path.suffix.lower() not in _PREVIEWS:
        raise click.UsageError("--preview must end in .png, .svg or .pdf.")
    if path.exists() and any(Path(name).exists() and path.samefile(name) for name in names):
        raise click.UsageError("--preview would overwrite the picture itself.")


def _write_preview(path: Path, typst: str) -> None:
    from glimt.formula.compiler import render

    try:
        path.write_bytes(render(typst, _PREVIEWS[path.suffix.lower()]))
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None
