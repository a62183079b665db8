"""What reading a page gives."""

from dataclasses import dataclass
from typing import Any

from glimt.page.blocks import Block
from glimt.page.markup import write


@dataclass(frozen=True)
class Page:
    """Markup has no preamble, and an empty frame for each picture."""

    page: int  # from 1
    size: tuple[float, float]  # width and height, measured as the boxes are
    blocks: tuple[Block, ...]  # in reading order
    warnings: tuple[str, ...] = ()

    @property
    def typst(self) -> str:
        return write(self.blocks, "typst")

    def to_markdown(self) -> str:
        """With LaTeX math."""
        return write(self.blocks, "markdown")

    def to_latex(self) -> str:
        return write(self.blocks, "latex")

    def to_dict(self) -> dict[str, Any]:
        blocks = [
            {
                "kind": block.kind,
                "box": [round(side, 1) for side in block.box],
                "typst": block.typst,
                "confidence": round(block.confidence, 4),
            }
            for block in self.blocks
        ]
        size = [round(side, 1) for side in self.size]
        return {
            "page": self.page,
            "typst": self.typst,
            "size": size,
            "blocks": blocks,
            "warnings": list(self.warnings),
        }
