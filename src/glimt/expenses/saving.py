"""A report as files, in the format that their name asks for. None is replaced unasked."""

import os
from collections.abc import Sequence
from pathlib import Path

from glimt.errors import InputError
from glimt.expenses.ledgers import is_bookable, to_beancount, to_statements
from glimt.expenses.report import Report


def check_output(path: Path, inputs: Sequence[Path], replace: bool) -> None:
    if path.suffix.lower() not in (".xlsx", ".beancount", ".bean", ".csv"):
        raise InputError(f"A report's name must end in .xlsx, .beancount or .csv, unlike {path}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):  # noqa: PTH110
        raise InputError(f"{path} is one of the inputs: name another file.")
    if os.path.lexists(path) and not replace:
        raise InputError(f"{path} exists already: name another file, or add --force to replace it.")


def save(report: Report, path: Path, inputs: Sequence[Path], replace: bool) -> str:
    """Returns what to tell the user. Statements in further currencies go beside `path`."""
    suffix, notes = path.suffix.lower(), {}
    if suffix == ".xlsx":
        from glimt.expenses.workbook import to_workbook

        files = {path: to_workbook(report, path.parent)}
    elif suffix == ".csv":
        files = {}
        for code, table in to_statements(report).items():
            file = path.with_stem(f"{path.stem}-{code}") if files else path
            files[file], notes[file] = table, code and f" in {code}"
    else:
        files = {path: to_beancount(report)}
    for file in files:
        check_output(file, inputs, replace)
    for file, content in files.items():
        _write(file, content)
    names = ", ".join(f"{file}{notes.get(file, '')}" for file in files)
    left = 0 if suffix == ".xlsx" else sum(not is_bookable(each) for each in report.counted)
    return f"Wrote {names}" + (f", less {left} with no date or no currency." if left else ".")


def _write(path: Path, content: bytes) -> None:
    """Whole, or not at all."""
    target = path.resolve()
    partial = target.with_name(f".{os.getpid()}.glimt-part")
    try:
        try:
            partial.write_bytes(content)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror or error}.") from None
