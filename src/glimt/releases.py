"""From a name, folder or hub id to verified files."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from glimt.errors import ModelError

Model = str | os.PathLike[str] | None
PRECISIONS = ("fp32", "int8")
BUNDLED = Path(__file__).parent / "weights"

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)
_PINNED = {
    "dbcccc/TypLens": "f98216362a14a3b218f228ed7c007d31825d0ab1",
    "ivere27/tiny-receipt-vqa-structured-qa-21m": "f536c6ed181ca88929214f0bbc08f126f148c7ae",
}


def locate(model: Model, bundled: str, patterns: Sequence[str]) -> Path:
    """The folder of a release: the bundled one of that name for None, a folder, or a hub id.

    `owner/name` or `owner/name@revision` is fetched from the hub, but only the files that match
    `patterns`, and only if it can't be meant as a path.
    """
    if model is None:
        return BUNDLED / bundled
    path = Path(model)
    if path.is_dir():
        return path
    if path.exists():
        raise ModelError(f"The model {model} is a file: give its folder, unpacked if it is a ZIP.")
    match = _HUB_ID.fullmatch(model) if isinstance(model, str) else None
    if match is None or (match[1] not in _PINNED and Path(path.parts[0]).is_dir()):
        raise ModelError(f"The model folder {model} does not exist.")
    return _download(match[1], match[2] or _PINNED.get(match[1]), patterns)


@cache
def identify(model: Model) -> str | None:
    """A name that changes when the model does: a hub id, or a hash of a folder's graphs."""
    if model is None or not Path(model).is_dir():
        return None if model is None else str(model)
    graphs = sorted(Path(model).glob("**/*.onnx"))
    return hashlib.sha256("".join(map(sha256, graphs)).encode()).hexdigest()[:12]


def _download(repository: str, revision: str | None, patterns: Sequence[str]) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))
    except Exception as error:  # the hub's client passes on its HTTP library's errors too
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise ModelError(
            f"The model {repository} is no folder here and could not be fetched ({reason})."
        ) from error


def check_precision(precision: str | None) -> None:
    if precision is not None and precision not in PRECISIONS:
        raise ModelError(f"The precision must be fp32 or int8, not {precision!r}.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise _unreadable(path, error) from None
    except ValueError:
        raise ModelError(f"The model's {path.name} is not valid JSON.") from None


def sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(path, error) from None


def verify(path: Path, expected: str | None) -> Path:
    """The path, once its file is known to exist and to have this SHA-256, if one is given."""
    if not path.is_file():
        raise ModelError(f"The model in {path.parent} lacks {path.name}.")
    if expected is not None and sha256(path) != expected.lower():
        raise ModelError(f"{path} is damaged or from another release: its SHA-256 does not match.")
    return path


def listed_sums(folder: Path) -> dict[str, str]:
    """The hashes in a folder's SHA256SUMS, by path; none if it has no such file."""
    path = folder / "SHA256SUMS"
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    found = re.findall(r"^([0-9a-fA-F]{64}) [ *]?(?:\./)?(.+?)\s*$", text, re.MULTILINE)
    return {name: digest for digest, name in found}


def read_manifest(folder: Path, kind: str, version: int) -> dict[str, Any]:
    """The manifest of one of our own releases, of this kind and at most this version."""
    manifest = read_json(folder / "manifest.json")
    if not isinstance(manifest, dict) or manifest.get("format") != kind:
        raise ModelError(f"The model in {folder} is not a {kind} release.")
    if not isinstance(manifest.get("version"), int) or not isinstance(manifest.get("files"), dict):
        raise ModelError(f"The manifest.json in {folder} lacks its version or its files.")
    if manifest["version"] > version:
        raise ModelError(f"The model in {folder} needs a newer glimt.")
    return manifest


def write_manifest(
    folder: Path, kind: str, version: int, names: Sequence[str], details: Mapping[str, Any]
) -> None:
    """Describe one of our own releases; `files` maps each of `names` to its SHA-256."""
    files = {name: sha256(folder / name) for name in names}
    manifest = {"format": kind, "version": version, **details, "files": files}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")


def _unreadable(path: Path, error: OSError) -> ModelError:
    if isinstance(error, FileNotFoundError):
        return ModelError(f"The model in {path.parent} lacks {path.name}.")
    return ModelError(f"The model's {path.name} can't be read: {error.strerror}.")
