"""What reading a formula gives."""

from dataclasses import dataclass
from typing import Any

from glimt.formula import compiler


@dataclass(frozen=True)
class Doubt:
    """A stretch `typst[start:end]` that the model gave this low probability."""

    start: int
    end: int
    probability: float


@dataclass(frozen=True)
class Formula:
    typst: str  # exactly as the model wrote it, without `$`
    complete: bool
    compiles: bool
    confidence: float
    doubts: tuple[Doubt, ...] = ()
    warnings: tuple[str, ...] = ()

    def to_latex(self) -> str:
        """Raises InputError unless it compiles, as do `to_mathml` and `render`."""
        from glimt.formula.latex import to_latex

        return to_latex(self.typst)

    def to_mathml(self) -> str:
        from glimt.formula.mathml import to_mathml

        return to_mathml(self.typst)

    def render(self, kind: compiler.PictureFormat = "png") -> bytes:
        return compiler.render(self.typst, kind)

    def to_dict(self) -> dict[str, Any]:
        return {
            "typst": self.typst,
            "complete": self.complete,
            "compiles": self.compiles,
            "confidence": round(self.confidence, 4),
            "doubts": [[d.start, d.end, round(d.probability, 4)] for d in self.doubts],
            "warnings": list(self.warnings),
        }
