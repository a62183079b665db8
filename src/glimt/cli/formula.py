"""`glimt formula`: pictures of formulas into Typst."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from glimt.cli.options import (
    JsonOption,
    LayoutOption,
    ModelOption,
    OutputOption,
    PrecisionOption,
    RayOption,
    WorkersOption,
)
from glimt.errors import InputError

_PREVIEWS: dict[str, Literal["png", "svg", "pdf"]] = {".png": "png", ".svg": "svg", ".pdf": "pdf"}
_DELIMITERS: dict[tuple[str, str | None], str] = {
    ("typst", "inline"): "${}$",
    ("typst", "block"): "$ {} $",
    ("latex", "inline"): "${}$",
    ("latex", "block"): r"\[ {} \]",
}


def formula(
    images: Annotated[
        list[str] | None,
        Argument(metavar="IMAGE...", help="Pictures, PDFs, folders, or - for stdin."),
    ] = None,
    as_json: JsonOption = False,
    to: Annotated[
        Literal["typst", "latex", "mathml"], Option(help="The notation to print.")
    ] = "typst",
    wrap: Annotated[
        Literal["inline", "block"] | None, Option(help="Add the delimiters of such a formula.")
    ] = None,
    tag: Annotated[bool, Option("--tag", help="In LaTeX, keep its number as a \\tag.")] = False,
    clipboard: Annotated[bool, Option("--clipboard", help="Read the copied picture.")] = False,
    copy: Annotated[bool, Option("--copy", help="Also copy the result.")] = False,
    page: Annotated[int | None, Option(min=1, help="The page of a PDF or TIFF.")] = None,
    box: Annotated[
        str | None,
        Option(
            metavar="L,T,R,B",
            help="The part to read, from the top left: in pixels, or a PDF's points.",
        ),
    ] = None,
    preview: Annotated[
        Path | None, Option(metavar="FILE", help="Typeset the result as PNG, SVG or PDF.")
    ] = None,
    model: ModelOption = None,
    precision: PrecisionOption = None,
    layout_model: LayoutOption = None,
    output: OutputOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
) -> None:
    """Read pictures of printed formulas into Typst."""
    from glimt import clipboard as desktop
    from glimt.batch.formats import JsonLines
    from glimt.batch.formulas import FormulaTask
    from glimt.batch.jobs import Job, find_jobs
    from glimt.cli.one_formula import show
    from glimt.cli.running import Batch, run

    names = list(images or ())
    if not names and not clipboard:
        raise BadParameter("Give a picture, a folder, - or --clipboard.")
    pasted = desktop.paste() if clipboard else []
    names += [name for name in pasted if isinstance(name, str)]
    pictures = [Job("-", picture) for picture in pasted if not isinstance(picture, str)]
    several = len(names) + len(pictures) > 1 or any(Path(name).is_dir() for name in names)
    if preview:
        _check_preview(preview, names, several)
    if ray and (copy or preview):
        raise BadParameter("--copy and --preview don't go with --ray.")
    if tag and (to != "latex" or wrap == "inline"):
        raise BadParameter("--tag needs --to latex, and a formula that isn't inline.")
    if wrap and (to == "mathml" or as_json or output):
        raise BadParameter("--wrap is for printed Typst or LaTeX, not MathML, --json or --output.")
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
            lambda row: show(row, f"{row['image']}\t" * several + text(row)),
            several=several,
            also=deliver,
            again=lambda *_: copy or preview is not None,
        )
    finally:
        if results:
            desktop.copy("\n".join(results))


def _parse_box(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.replace(",", " ").split())
    except ValueError:
        raise BadParameter("--box takes four numbers: left,top,right,bottom.") from None
    return left, top, right, bottom


def _check_preview(path: Path, names: list[str], several: bool) -> None:
    if several:
        raise BadParameter("--preview takes one picture.")
    if path.suffix.lower() not in _PREVIEWS:
        raise BadParameter("--preview must end in .png, .svg or .pdf.")
    if path.exists() and any(Path(name).exists() and path.samefile(name) for name in names):
        raise BadParameter("--preview would overwrite the picture itself.")


def _write_preview(path: Path, typst: str) -> None:
    from glimt.formula.compiler import render

    try:
        path.write_bytes(render(typst, _PREVIEWS[path.suffix.lower()]))
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None
