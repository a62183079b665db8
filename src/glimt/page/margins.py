"""Finds a page's running head and foot, and tells them from text that only stands apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from glimt.layout.pieces import Piece, bounds, rows_of
from glimt.page.lines import gutters, prose_share
from glimt.page.reading import TextLine

_SHORTEST_PAGE = 40  # ems
_MARGIN, _TOP = 0.17, 0.09  # of a page's height: where its head or foot may lie, and its text not
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:(?:page|seite|p\.) ?)?(?:\d{1,4}|[ivxl]{1,6})(?: ?(?:/|of|von) ?\d+)?\W*"
)


@dataclass(frozen=True)
class Body:
    """What a head or a foot is compared with."""

    left: float
    top: float
    weight: float  # of its words' strokes
    rules: Sequence[Piece]
    em: float
    page_height: int


def find_margins(
    pieces: Sequence[Piece], em: float, height: int
) -> tuple[list[Piece], list[Piece]]:
    """The rows that stand apart at the top and at the bottom of a whole page, if any do."""
    rows = [row for row in rows_of(pieces, 0.3 * em) if max(piece.size for piece in row) > 0.4 * em]
    if height < _SHORTEST_PAGE * em or len(rows) < 2:
        return [], []
    head, foot = bounds(rows[0]), bounds(rows[-1])
    has_head = head[3] < _MARGIN * height and bounds(rows[1])[1] - head[3] > 0.8 * em
    margin = _MARGIN * (1.5 if foot[2] - foot[0] < 2.5 * em else 1)  # a small page on a large scan
    has_foot = foot[1] > (1 - margin) * height and foot[1] - bounds(rows[-2])[3] > 0.6 * em
    has_head &= head[3] - head[1] < 1.3 * em
    has_foot &= foot[3] - foot[1] < 1.3 * em
    return rows[0] * has_head, rows[-1] * has_foot


def is_running(line: TextLine, is_head: bool, body: Body) -> bool:
    """Of a row that `find_margins` gave."""
    em, own = body.em, line.line
    ends = [word.text for word in (line.words[0], line.words[-1]) if word.text[:1] != "("]
    has_number = bool(gutters(own.pieces, 2 * em)) and any(map(_PAGE_NUMBER.fullmatch, ends))
    is_tiny = own.right - own.left < 2 * em and not re.search(r"[^\W\d]{2}|[.,]", line.text)
    if _PAGE_NUMBER.fullmatch(line.text) or has_number or is_tiny:
        return True
    if prose_share(own.pieces) < 0.5:
        return False
    if own.size < 0.9 * em and gutters(own.pieces, 6 * em):
        return True
    return (
        is_head
        and own.size < 1.14 * em
        and not line.text.endswith(tuple(".,:;-"))
        and _is_title(line, body)
    )


def _is_title(line: TextLine, body: Body) -> bool:
    """Whether it is set as a running title is, and not as a heading."""
    em, own = body.em, line.line
    if any(
        0 < rule.y - own.bottom < em and rule.right - rule.left > 20 * em for rule in body.rules
    ):
        return True
    if re.match(r"[\d.]+ ", line.text) and own.left < body.left + em:
        return False
    words = [word for word in line.words if len(word.text) > 3 and word.text.isalpha()]
    is_light = median([word.weight for word in words] or [body.weight]) < 1.15 * body.weight
    is_high = own.bottom < _TOP * body.page_height and body.top - own.bottom > 1.5 * em
    is_italic = all(word.slant > 0 for word in words)
    is_modest = own.size < 0.9 * em or line.text.isupper()
    return is_modest or is_italic or (is_light and is_high and line.text[:1].isupper())
