"""The folders that training and export write. None replaces anything else of the user's."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from glimt.errors import InputError
from glimt.train.checkpoints import FILE_NAME, write_atomically

RUN_VERSION = 1

_RUN_FILE, _LOCK_FILE = "run.json", ".lock"


@contextmanager
def claim_run(folder: Path, asked: dict[str, Any], inputs: list[str]) -> Iterator[None]:
    """Hold a folder that is new, empty or this same run's, and that nobody is training in.

    `inputs` names the options that bring the user's own material, which a restart must not forget.
    """
    ours = {_LOCK_FILE, _RUN_FILE + ".part"}
    if (folder / _RUN_FILE).is_file():
        run_settings(folder)
    elif folder.is_file() or {path.name for path in folder.glob("*")} - ours:
        raise InputError(f"{folder} holds something other than a run; choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is training in {folder}.") from None
    with lock:
        if (folder / FILE_NAME).exists():
            _check_same_run(folder, asked, inputs)
        else:
            settings = {"format": "glimt-run", "version": RUN_VERSION, **asked, "inputs": inputs}
            write_atomically(folder / _RUN_FILE, json.dumps(settings, indent=2).encode())
        yield


def run_settings(folder: Path) -> dict[str, Any]:
    """What a run was first asked for."""
    try:
        settings = json.loads((folder / _RUN_FILE).read_bytes())
    except ValueError:
        settings = None
    if not isinstance(settings, dict) or settings.get("format") != "glimt-run":
        raise InputError(f"{folder} holds something other than a run; choose another --out.")
    if settings["version"] > RUN_VERSION:
        raise InputError(f"{folder} was written by a newer glimt; upgrade to go on with it.")
    return settings


def _check_same_run(folder: Path, asked: dict[str, Any], inputs: list[str]) -> None:
    settings = run_settings(folder)
    for name, value in asked.items():
        if value is not None and value != settings[name]:
            raise InputError(
                f"{folder} holds another run, whose {name!r} is {json.dumps(settings[name])} and "
                f"not {json.dumps(value)}; repeat its command, or choose another --out."
            )
    if forgotten := [name for name in settings.get("inputs", ()) if name not in inputs]:
        raise InputError(
            f"The run in {folder} began with {' and '.join(forgotten)}: repeat its command, "
            "or start another run --from it."
        )


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `target` only when it is complete."""
    target = target.resolve()
    if target.is_file() or any(target.glob("*")):
        raise InputError(f"{target} exists and is not an empty folder; name a new one.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as scratch:
        folder = Path(scratch, target.name)
        folder.mkdir()
        yield folder
        if target.exists():  # it may be a mount point, or the user's working directory
            for entry in folder.iterdir():
                shutil.move(entry, target)
        else:
            folder.rename(target)
