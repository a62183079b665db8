"""Finds ruled tables, and their cells where each row has every column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, bounds, share
from glimt.page.lines import find_lines, gutters, is_rule, prose_share
from glimt.page.paper import Paper

_SHORTEST_RULE, _GUTTER = 6.0, 0.75  # ems
_RULED = 0.97  # of a grid's width or height; a shorter line leaves a cell that spans others
_PARTLY = 0.25
_PAGE = 1200  # pieces

Cells = list[list[list[Piece]]]


@dataclass(frozen=True)
class Table:
    pieces: list[Piece]  # with its rules
    cells: Cells | None  # None unless it is plain


def find_tables(paper: Paper, pieces: Sequence[Piece]) -> list[Table]:
    grids = [
        p
        for p in (*paper.sheet.frames, *pieces)
        if min(p.right - p.left, p.bottom - p.top) > 2 * paper.em
    ]
    tables = [table for piece in grids if (table := _from_grid(paper, piece, pieces))]
    taken = {piece for table in tables for piece in table.pieces}
    return tables + _between_rules([piece for piece in pieces if piece not in taken], paper.em)


def is_ruled_page(table: Table, em: float) -> bool:
    """Whether its rules only frame and part long columns of prose, as a newsletter's do."""
    text = [piece for piece in table.pieces if piece.size < _SHORTEST_RULE * em]
    if len(text) < _PAGE or prose_share(text) < 0.85:
        return False
    rules = [piece for piece in table.pieces if piece.size >= _SHORTEST_RULE * em]
    is_framed = len(rules) == 2 and all(is_rule(piece, em) for piece in rules)
    if table.cells and not (is_framed and len(text) > 20 * sum(map(len, table.cells))):
        return False
    return median(len(gutters(line.pieces, 1.2 * em)) for line in find_lines(text, em)) <= 2


def _from_grid(paper: Paper, grid: Piece, pieces: Sequence[Piece]) -> Table | None:
    """Lines that cross, with text between them. A frame alone is only a box round something."""
    own, inside = paper.sheet.mask(grid), _within(bounds([grid]), pieces, grid)
    across, down = own.mean(1), own.mean(0)
    rows, columns = _spaces(across > _RULED, paper.em), _spaces(down > _RULED * 0.8, paper.em)
    is_text = bool(inside) and share(inside, Kind.FIGURE) < 0.5 and own.mean() < 0.25
    if (
        not is_text
        or len(rows) < 2
        or (len(columns) < 2 and not gutters(inside, _GUTTER * paper.em))
    ):
        return None
    if (
        _is_partly_ruled(across, rows)
        or _is_partly_ruled(down, columns)
        or any(0.8 * _RULED < s < 0.9 for s in down)
    ):
        return Table([grid, *inside], None)
    edges = [grid.left + start for start, _ in columns[1:]] or gutters(inside, _GUTTER * paper.em)
    bands = [[p for p in inside if start <= p.y - grid.top < end] for start, end in rows]
    cells = _cells(bands, edges, paper.em)
    filled = (
        sum(bool(cell) for row in cells for cell in row) / sum(map(len, cells) or [1])
        if cells
        else 0
    )
    return Table([grid, *inside], cells) if filled > 0.3 else None


def _spaces(is_line: np.ndarray, em: float) -> list[tuple[int, int]]:
    """The stretches between lines that are wide enough for text."""
    places = [-1, *np.flatnonzero(is_line).tolist(), len(is_line)]
    return [(start + 1, end) for start, end in pairwise(places) if end - start > 0.7 * em]


def _is_partly_ruled(shares: np.ndarray, spaces: Sequence[tuple[int, int]]) -> bool:
    return any(shares[start + 2 : end - 2].max(initial=0) > _PARTLY for start, end in spaces)


def _between_rules(pieces: Sequence[Piece], em: float) -> list[Table]:
    """Rules of one length, with columns between each two."""
    rules = [p for p in pieces if is_rule(p, em) and p.right - p.left > _SHORTEST_RULE * em]
    tables, rules = [], sorted(rules, key=lambda piece: piece.top)
    while rules:
        first, *rules = rules
        own = [first]
        for rule in [
            r for r in rules if abs(r.left - first.left) + abs(r.right - first.right) < em
        ]:
            between = _within((first.left, own[-1].bottom, first.right, rule.top), pieces)
            text = [piece for piece in between if not is_rule(piece, em)]
            if text and not _has_columns(text, em):
                break
            own.append(rule)
        rules = [rule for rule in rules if rule not in own]
        inside = _within(bounds(own), pieces, *own)
        text = [piece for piece in inside if not (is_rule(piece, em) and piece.math < 0.5)]
        if len(find_lines(text, em)) > 1 and share(text, Kind.FIGURE) < 0.5:
            edges = gutters(text, _GUTTER * em)
            is_plain = (
                bool(edges) and len(text) == len(inside) and _share_columns(own, text, edges, em)
            )
            bands = [_within(bounds(pair), text) for pair in pairwise(own)]
            tables.append(Table([*own, *inside], _cells(bands, edges, em) if is_plain else None))
    return tables


def _has_columns(pieces: Sequence[Piece], em: float) -> bool:
    """Unlike the text of a page between its head and its foot, in one column or two."""
    lines = find_lines(pieces, em)
    parted = [gutters(line.pieces, _GUTTER * em) for line in lines]
    if len(lines) == 1:
        return bool(parted[0])
    is_page = (
        len(lines) > 12
        and len(gutters(pieces, _GUTTER * em)) == 1
        and len(pieces) > 45 * len(lines)
    )
    return sum(map(bool, parted)) > 0.7 * len(lines) and not is_page


def _share_columns(
    rules: Sequence[Piece], text: Sequence[Piece], edges: Sequence[float], em: float
) -> bool:
    """Whether no heading spans columns that the rows under it keep apart."""
    bands = (_within(bounds(pair), text) for pair in pairwise(rules))
    many = [band for band in bands if len(find_lines(band, em)) > 2]
    return all(len(gutters(band, _GUTTER * em)) <= len(edges) for band in many)


def _cells(bands: Sequence[Sequence[Piece]], edges: Sequence[float], em: float) -> Cells:
    """A line starts a row, unless it leaves cells empty and so only goes on with the one above."""
    rows: Cells = []
    for band in bands:
        for at, line in enumerate(find_lines(band, em)):
            row: list[list[Piece]] = [[] for _ in range(len(edges) + 1)]
            for piece in line.pieces:
                row[int(np.searchsorted(edges, piece.x))].append(piece)
            if at and (not row[0] or sum(map(bool, row)) == 1):
                row = [upper + lower for upper, lower in zip(rows.pop(), row, strict=True)]
            rows.append(row)
    return rows


def _within(box: Sequence[float], pieces: Sequence[Piece], *others: Piece) -> list[Piece]:
    left, top, right, bottom = box
    return [p for p in pieces if left <= p.x <= right and top <= p.y <= bottom and p not in others]
