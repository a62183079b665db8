"""Which of the releases named with `--model` reads formulas, and which answers questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from glimt import releases
from glimt.errors import InputError
from glimt.receipt.vqa.release import FORMATS


@dataclass(frozen=True)
class Models:
    """None stands for the bundled model; the server then answers questions from the record."""

    formula: str | None = None
    vqa: str | None = None
    precision: str | None = None

    @property
    def formula_precision(self) -> str | None:
        """A precision given with a receipt release alone is not meant for the bundled model."""
        return None if self.vqa and not self.formula else self.precision

    @property
    def vqa_precision(self) -> str | None:
        """The bundled TinyReceiptVQA has one precision, whatever is asked of a formula release."""
        return self.precision if self.vqa else None


def sort_models(names: Sequence[str], precision: str | None) -> Models:
    """Each release's manifest tells its kind."""
    found: dict[str, str] = {}
    for name in names:
        kind = "receipt" if _is_vqa(name) else "formula"
        if kind in found:
            raise InputError(f"Give one {kind} model, not both {found[kind]} and {name}.")
        found[kind] = name
    return Models(found.get("formula"), found.get("receipt"), precision)


def _is_vqa(name: str) -> bool:
    path = releases.locate(name, "", ["*.json"]) / "manifest.json"
    manifest = releases.read_json(path) if path.is_file() else None
    return isinstance(manifest, dict) and manifest.get("format") in FORMATS
