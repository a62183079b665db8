"""One safetensors file holds a network, its config and vocabulary, and what resuming needs."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from glimt.errors import ModelError
from glimt.train.recipe import Checkpoint

FILE_NAME = "model.safetensors"
VERSION = 1

_METADATA_KEY = "glimt"
_OPTIMISER = "optimiser/"
# A bare file of weights says nothing about itself, but each network has a tensor of its own.
_RECIPE_OF_TENSOR = {
    "lexeme_embedding": "formula",
    "encoder.embeddings.distillation_token": "typlens",
    "coarse_head.name.weight": "receipt",
    "head.weight": "hangul",
}


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file so that a crash at any moment leaves the old content or the new."""
    partial = path.with_name(path.name + ".part")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def save_checkpoint(
    path: Path, checkpoint: Checkpoint, optimiser: Mapping[str, Tensor] | None = None
) -> None:
    """Write a checkpoint, with the optimiser's state if its run is to go on."""
    tensors = checkpoint.weights | {_OPTIMISER + name: t for name, t in (optimiser or {}).items()}
    header = {
        "version": VERSION,
        "recipe": checkpoint.recipe,
        "config": checkpoint.config,
        "vocabulary": checkpoint.vocabulary,
        "training": checkpoint.training,
    }
    # Copies, because safetensors refuses tied weights.
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    write_atomically(path, save(copies, {"format": "pt", _METADATA_KEY: json.dumps(header)}))


def load_checkpoint(path: Path) -> Checkpoint:
    """Read one of our checkpoints, or a bare file of weights, as float32."""
    tensors, metadata = _read(path, optimiser=False)
    weights = {name: t.float() if t.is_floating_point() else t for name, t in tensors.items()}
    if _METADATA_KEY not in metadata:
        return Checkpoint(_recognise(path, weights), weights)
    header = json.loads(metadata[_METADATA_KEY])
    if header["version"] > VERSION:
        raise ModelError(f"{path} was written by a newer glimt; upgrade to open it.")
    return Checkpoint(
        header["recipe"], weights, header["config"], header["vocabulary"], header["training"]
    )


def load_optimiser(path: Path) -> dict[str, Tensor]:
    """The optimiser's state, which is empty once a run has finished."""
    return _read(path, optimiser=True)[0]


def _read(path: Path, optimiser: bool) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            # Copied out of the file's memory map, so that the file can be replaced.
            tensors = {
                name.removeprefix(_OPTIMISER): file.get_tensor(name).clone()
                for name in names
                if name.startswith(_OPTIMISER) == optimiser
            }
            return tensors, file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path} can't be read as a safetensors file ({error}).") from error


def _recognise(path: Path, names: Iterable[str]) -> str:
    for name in names:
        if name in _RECIPE_OF_TENSOR:
            return _RECIPE_OF_TENSOR[name]
    raise ModelError(f"{path} holds none of the networks that glimt trains.")
