"""What reading a formula gives."""

from dataclasses import dataclass, replace
from typing import Any

from glimt.formula import compiler
from glimt.pdf import Box


@dataclass(frozen=True, order=True)
class Doubt:
    """A stretch `typst[start:end]` that the model gave this low probability."""

    start: int
    end: int
    probability: float


@dataclass(frozen=True)
class Formula:
    typst: str  # without `$`
    complete: bool
    compiles: bool
    confidence: float
    doubts: tuple[Doubt, ...] = ()
    warnings: tuple[str, ...] = ()
    number: str | None = None  # as printed beside it, without brackets; several are joined by ", "
    box: Box | None = None  # the part that was read, in pixels or a PDF's points
    alternatives: tuple[str, ...] = ()  # other readings of a doubtful one, the likeliest first

    def edited(self, start: int, end: int, text: str) -> "Formula":
        """With `text` in place of `typst[start:end]`. A doubt in that stretch covers all of it."""
        shift = len(text) - (end - start)
        lowest: dict[tuple[int, int], float] = {}
        for doubt in self.doubts:
            first = doubt.start + shift if doubt.start >= end else min(doubt.start, start)
            last = max(doubt.end, end) + shift if doubt.end > start else doubt.end
            lowest[first, last] = min(doubt.probability, lowest.get((first, last), 1))
        doubts = tuple(Doubt(*span, probability) for span, probability in lowest.items())
        return replace(self, typst=self.typst[:start] + text + self.typst[end:], doubts=doubts)

    def to_latex(self, *, tag: bool = False) -> str:
        """Raises InputError unless it compiles, as do `to_mathml` and `render`.

        `tag` ends it with its number, if it has one.
        """
        from glimt.formula.latex import to_latex

        number = (self.number or "").replace("†", r"\dag{}").replace("⋆", r"$\star$")
        return to_latex(self.typst) + (f" \\tag{{{number}}}" if tag and number else "")

    def to_mathml(self) -> str:
        from glimt.formula.mathml import to_mathml

        return to_mathml(self.typst)

    def render(self, kind: compiler.PictureFormat = "png") -> bytes:
        return compiler.render(self.typst, kind)

    def to_dict(self) -> dict[str, Any]:
        return {
            "typst": self.typst,
            "number": self.number,
            "box": self.box and [round(side, 1) for side in self.box],
            "complete": self.complete,
            "compiles": self.compiles,
            "confidence": round(self.confidence, 4),
            "doubts": [[d.start, d.end, round(d.probability, 4)] for d in self.doubts],
            "alternatives": list(self.alternatives),
            "warnings": list(self.warnings),
        }
