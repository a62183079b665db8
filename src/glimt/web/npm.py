"""The pinned onnxruntime-web, from the user's npm registry, checked against its hash."""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from glimt.errors import GlimtError

PACKAGE, VERSION = "onnxruntime-web", "1.30.0"
SHA512 = "q0y+JrrtukXSzsBWEMccVfqX25LRmosXHF+CaRJmg8pZClzcV7svNc4rKY3jL02Vb7QmRMDs1SigqR4CXAfKYQ=="

#: The plain WASM build. Many static hosts don't know .mjs, and browsers refuse it untyped.
_FILES = {
    "package/dist/ort.wasm.min.mjs": "ort.js",
    "package/dist/ort-wasm-simd-threaded.mjs": "ort-wasm.js",
    "package/dist/ort-wasm-simd-threaded.wasm": "ort-wasm.wasm",
}
_ARCHIVE = f"{PACKAGE}-{VERSION}.tgz"
_LARGEST = 100_000_000


def fetch_runtime() -> dict[str, bytes]:
    """The runtime's files, by the names that the page loads."""
    npm = shutil.which("npm")
    archive = _pack(npm) if npm else _download()
    if base64.b64encode(hashlib.sha512(archive).digest()).decode() != SHA512:
        raise GlimtError(f"The registry's {_ARCHIVE} is not the pinned one: its hash differs.")
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz") as package:
        for member in package:
            if member.name in _FILES and (content := package.extractfile(member)):
                files[_FILES[member.name]] = content.read()
    return files


def _pack(npm: str) -> bytes:
    """npm knows the user's registry, credentials, proxy and cache."""
    with tempfile.TemporaryDirectory(prefix="glimt-") as folder:
        options = [
            "--ignore-scripts",
            "--prefer-offline",
            "--no-update-notifier",
            "--loglevel=error",
        ]
        done = subprocess.run(
            [npm, "pack", f"{PACKAGE}@{VERSION}", f"--pack-destination={folder}", *options],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise _not_fetched(done.stderr.strip().partition("\n")[0])
        return (Path(folder) / _ARCHIVE).read_bytes()


def _download() -> bytes:
    """For a machine without Node.js."""
    named = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY")  # noqa: SIM112
    registry = (named or "https://registry.npmjs.org").rstrip("/")
    try:
        with urllib.request.urlopen(f"{registry}/{PACKAGE}/-/{_ARCHIVE}", timeout=120) as response:
            return bytes(response.read(_LARGEST))
    except (OSError, HTTPException, ValueError) as error:
        raise _not_fetched(str(getattr(error, "reason", error))) from None


def _not_fetched(reason: str) -> GlimtError:
    return GlimtError(f"{PACKAGE} {VERSION} could not be fetched from the npm registry ({reason}).")
