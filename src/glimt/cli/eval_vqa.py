"""`glimt eval vqa`: TinyReceiptVQA's own measures on labelled questions."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from glimt.cli.console import say, tell
from glimt.cli.options import json_option, model_option, precision_of
from glimt.errors import InputError

_FORMAT, _VERSION = "glimt-vqa-eval", 1
#: The published release's names.
_FILES = {"fp32": "heldout_summary", "int8": "int8_w8a8_summary", "comparison": "comparison"}
_COLUMNS = {
    "answer_exact": "answer",
    "recomputed_exact": "recomputed",
    "target_exact": "target",
    "target_cer": "target CER",
    "value_cer": "value CER",
    "answer_cer": "answer CER",
    "family_exact": "family",
}


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@model_option
@precision_of(help="Measure only this one.", show_default="both")
@click.option(
    "--routing",
    type=click.Choice(["auto", "explicit"]),
    default="auto",
    help="By the router, or by each row's family.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The folder for the reports.",
    show_default="eval in a --model folder",
)
@json_option
def eval_vqa(
    data: Path,
    model: str | None,
    precision: str | None,
    routing: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Measure TinyReceiptVQA by family, in FP32 and INT8.

    DATA: JSON Lines of image, question and answer; or a labelled folder.
    """
    from rich.console import Console
    from rich.progress import track

    from glimt.receipt.vqa import evaluation
    from glimt.receipt.vqa.labelled import read_labelled
    from glimt.receipt.vqa.model import VqaModel
    from glimt.receipt.vqa.release import open_release

    rows = read_labelled(data)
    for row in rows:
        if routing == "explicit" and row.family is None:
            raise row.error('has no "family" to route by')
    precisions = [precision] if precision else sorted(open_release(model).precisions())
    names = [*precisions, "comparison"] if len(precisions) == 2 else precisions
    if out is None and model is not None and Path(model).is_dir():
        out = Path(model) / "eval"
    suffix = "_explicit" if routing == "explicit" else ""
    files = {name: out / f"{_FILES[name]}{suffix}.json" for name in names} if out else {}
    for file in files.values():
        _check_replaceable(file)

    outcomes = []
    reports = {}
    for name in precisions:
        asked = evaluation.ask_all(VqaModel(model, name), rows, explicit=routing == "explicit")
        bar = Console(stderr=True)
        done = dict(track(asked, name, len(rows), console=bar, disable=not sys.stderr.isatty()))
        outcomes.append([done[index] for index in range(len(rows))])
        reports[name] = evaluation.summarise(rows, outcomes[-1])
    if "comparison" in names:
        reports["comparison"] = evaluation.agreement(*outcomes)

    failures = [str(each) for found in outcomes for each in found if isinstance(each, InputError)]
    for failure in dict.fromkeys(failures):
        tell(failure)
    about = {"format": _FORMAT, "version": _VERSION, "data": data.name, "routing": routing}
    for name, report in reports.items():
        say(json.dumps({**about, "variant": name, **report}) if as_json else _table(name, report))
    for name, file in files.items():
        _write(file, {**about, "variant": name, **reports[name]})
    if files:
        tell(f"The reports are in {out}.")
    if failures:
        sys.exit(1)


def _check_replaceable(file: Path) -> None:
    """A published release's own reports can't be made again, so they are never replaced."""
    if file.is_file() and _FORMAT not in file.read_text("utf-8", "replace"):
        raise InputError(f"{file} was not written by glimt; name another folder with --out.")


def _write(file: Path, report: Mapping[str, Any]) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(report, indent=2) + "\n", "utf-8")
    except OSError as error:
        raise InputError(f"{file} can't be written: {error.strerror}.") from None


def _table(name: str, report: Mapping[str, Any]) -> str:
    if name == "comparison":
        parts = ("prediction", "answer", "family")
        shares = (f"{part} {_percent(report[f'{part}_agreement'])}" for part in parts)
        return f"Agreement of fp32 and int8: {', '.join(shares)}"
    lines = [f"{name:<12}{'questions':>10}" + "".join(f"{head:>12}" for head in _COLUMNS.values())]
    for scope, measures in {**report["families"], "overall": report["overall"]}.items():
        cells = "".join(f"{_percent(measures[key]):>12}" for key in _COLUMNS)
        lines.append(f"{scope:<12}{measures['questions']:>10}{cells}")
    return "\n".join(lines) + "\n"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
