"""Finds the drawings and photos of a page, with the labels that belong to them."""

from collections.abc import Sequence

import cv2
import numpy as np

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, area, bounds, share
from glimt.layout.reader import wide_ink
from glimt.page.lines import prose_share
from glimt.page.paper import Paper
from glimt.shapes import Shapes

_SMALLEST = 3.0  # ems, both ways
_REACH = 1.6  # ems from a figure to its labels, and to its other panels
_LINE = 8.0  # ems; prose that runs on for so long is no label
_FORMULA = 3.5  # and neither is a display that is so wide
_TINT = 20


def find_figures(
    paper: Paper, pieces: Sequence[Piece], embedded: Sequence[Sequence[float]]
) -> list[list[Piece]]:
    """Each with all the pieces in its box. A photo is one more piece, as it makes none itself."""
    em = paper.em
    seeds = [piece for piece in pieces if _is_drawn(piece, em)] + _photos(paper, pieces)
    seeds += [
        box_of(own) for box in embedded if _is_figure(own := _inside(_as_piece(box), pieces), em)
    ]
    if not seeds:
        return []
    figures, runs = [[seed] for seed in seeds], _runs(paper, set(pieces) - set(seeds))
    text = [run for run in runs if prose_share(run) > 0.5 and _width(run) > _LINE * em]
    ends = [
        run
        for run in runs
        if (prose_share(run) > 0.8 or _width(run) < 0.4 * em)
        and any(_ends(run, line, em) for line in text)
    ]
    formulas = [
        bounds(r) for r in runs if share(r, Kind.DISPLAY) > 0.7 and _width(r) > _FORMULA * em
    ]
    ends += [run for run in runs if any(_is_in_row(run, box, em) for box in formulas)]
    loose = [run for run in runs if not any(run is each for each in (*text, *ends))]
    done: list[list[Piece]] = []
    while figures:
        figure = figures.pop()
        while near := [
            each for each in (*figures, *done, *loose) if _gap(figure, each) < _REACH * em
        ]:
            figure = [*figure, *(piece for each in near for piece in each)]
            figures, done, loose = (
                [e for e in own if not any(e is n for n in near)] for own in (figures, done, loose)
            )
        done.append(figure)
    return [_filled(figure, pieces) for figure in done if _is_figure(figure, em)]


def box_of(pieces: Sequence[Piece]) -> Piece:
    """One piece of a figure that covers them."""
    return _as_piece(bounds(pieces))


def _as_piece(box: Sequence[float]) -> Piece:
    left, top, right, bottom = map(round, box)
    kinds = np.eye(len(Kind))[Kind.FIGURE].tolist()
    return Piece(0, left, top, right, bottom, (right - left) * (bottom - top), 255, kinds)


def is_border(paper: Paper, piece: Piece, pieces: Sequence[Piece]) -> bool:
    """Whether it is a box round text, or the part of one that a column's end has left."""
    inset = round(0.6 * paper.em)
    if min(piece.right - piece.left, piece.bottom - piece.top) < 2 * inset + 2:
        return False
    if piece.size < _LINE * paper.em or paper.sheet.mask(piece)[inset:-inset, inset:-inset].any():
        return False
    inside = [each for each in _inside(piece, pieces) if each is not piece]
    return len(inside) > 8 and share(inside, Kind.FIGURE) < 0.2 and prose_share(inside) > 0.4


def _is_drawn(piece: Piece, em: float) -> bool:
    sides = piece.right - piece.left, piece.bottom - piece.top
    if piece.kinds[Kind.FIGURE] > 0.6 and max(sides) > 2 * em:
        return min(sides) > 0.3 * em or piece.kinds[Kind.FIGURE] > 0.9
    return min(sides) > _SMALLEST * em and piece.math < 0.3 and piece.kinds[Kind.PROSE] < 0.5


def _is_figure(pieces: Sequence[Piece], em: float) -> bool:
    left, top, right, bottom = bounds(pieces) if pieces else (0, 0, 0, 0)
    return min(right - left, bottom - top) > _SMALLEST * em and share(pieces, Kind.DISPLAY) < 0.7


def _photos(paper: Paper, pieces: Sequence[Piece]) -> list[Piece]:
    """Wide tints, unless they are only behind text, or are the shadows at a page's edge."""
    step = max(1, round(paper.em / 4))
    ink = np.ascontiguousarray(paper.layout.ink[::step, ::step])
    shapes, photos = Shapes(wide_ink(ink, 1.2 * paper.em / step) > _TINT), []
    for left, top, width, height in np.stack(
        [shapes.left, shapes.top, shapes.width, shapes.height], 1
    )[1:].tolist():
        box = [step * side for side in (left, top, left + width, top + height)]
        photo = _as_piece(box)
        text = area(p for p in _inside(photo, pieces) if p.kinds[Kind.PROSE] + p.math > 0.5)
        is_at_edge = not (left and top and left + width < ink.shape[1] and top + height < len(ink))
        if (
            min(width, height) * step > _SMALLEST * paper.em
            and text < 0.012 * photo.area
            and not is_at_edge
        ):
            photos.append(photo)
    return photos


def _runs(paper: Paper, pieces: set[Piece]) -> list[list[Piece]]:
    """Pieces that follow each other as the words of a line do."""
    ordered = sorted(pieces, key=lambda piece: piece.label)
    mask, reach = np.zeros(paper.layout.ink.shape, np.uint8), round(0.45 * paper.em)
    for piece in ordered:
        quarter = (piece.bottom - piece.top) // 4
        mask[
            piece.top + quarter : piece.bottom - quarter,
            max(piece.left - reach, 0) : piece.right + reach,
        ] = 1
    labels, runs = cv2.connectedComponents(mask)[1], dict[int, list[Piece]]()
    for piece in ordered:
        runs.setdefault(int(labels[int(piece.y), int(piece.x)]), []).append(piece)
    return list(runs.values())


def _width(pieces: Sequence[Piece]) -> int:
    left, _, right, _ = bounds(pieces)
    return right - left


def _ends(run: Sequence[Piece], line: Sequence[Piece], em: float) -> bool:
    """Whether it is the short last line of a paragraph or a caption, or a dot over one."""
    return _gap(run, line) < 0.8 * em


def _is_in_row(run: Sequence[Piece], formula: Sequence[int], em: float) -> bool:
    """Whether it is level with a displayed formula, or is a limit under or over it."""
    _, top, _, bottom = bounds(run)
    reach = 0.9 * em * (share(run, Kind.DISPLAY) > 0.5)
    return top < formula[3] + reach and formula[1] - reach < bottom


def _gap(one: Sequence[Piece], other: Sequence[Piece]) -> int:
    a, b = bounds(one), bounds(other)
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])


def _inside(box: Piece, pieces: Sequence[Piece]) -> list[Piece]:
    return [p for p in pieces if box.left <= p.x <= box.right and box.top <= p.y <= box.bottom]


def _filled(figure: Sequence[Piece], pieces: Sequence[Piece]) -> list[Piece]:
    return list(dict.fromkeys([*figure, *_inside(box_of(figure), pieces)]))
