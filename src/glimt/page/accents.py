"""An inline formula's accent may touch a descender, and so be a piece of the line above."""

from collections.abc import Sequence

from glimt.formula.isolating import Cutout
from glimt.layout.pieces import Piece
from glimt.page.lines import Line
from glimt.page.paper import Paper

#: In ems: an accent's top and its lowest ink, over a capital; and the depth of a descender.
_TOP, _LOWEST, _DESCENDER = 0.3, 0.2, 0.25
_INK = 100


def with_accents(
    paper: Paper, pieces: Sequence[Piece], line: Line, lines: Sequence[Line]
) -> tuple[Cutout, bool]:
    """Its ink, with what hangs too low for a descender; and whether other ink is that near."""
    cutout, em, touches = paper.sheet.cut(pieces), paper.em, False
    x, y = cutout.origin
    for piece in pieces:
        is_tall = 0.6 * em < piece.bottom - piece.top < em and piece.top < line.baseline - em / 2
        if not is_tall or piece.right - piece.left < 0.3 * em:
            continue
        top = max(piece.top - round(_TOP * em), y)
        own = cutout.ink[top - y : piece.top - y, piece.left - x : piece.right - x]
        above = paper.layout.ink[top : piece.top, piece.left : piece.right].copy()
        if (own > _INK).any() or not (above[-round(_LOWEST * em) :] > _INK).any():
            continue
        touches = True
        over = [o.baseline for o in lines if o.left < piece.x < o.right and o.baseline < piece.top]
        start = max(0, round(max(over, default=0) + _DESCENDER * em) - top)
        if (above[start:] > _INK).any():
            above[: max(0, start - round(0.1 * em))] = 0
            own[:] = above
    return cutout, touches
