"""The nodes that an environment makes of its cells."""

import re

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.latex.commands import LINE_ENVIRONMENTS, MATRIX_ENVIRONMENTS
from glimt.synth.formula.text.tree import Row, UnusableFormula, trim

Cells = list[list[Row]]

_CASES = {"cases": ("{", ""), "dcases": ("{", ""), "rcases": ("", "}")}
_ALIGNING = tuple("=≤≥<>≡≈≔∼")


def environment(name: str, columns: str, cells: Cells, hlines: list[int]) -> Row:
    """`columns` is an array's specification, such as `cc|c`."""
    if name in LINE_ENVIRONMENTS or (name == "array" and _is_equation(columns, cells)):
        return lines(cells, three_columns=name == "eqnarray" or columns == "rcl")
    cells = [[trim(cell) for cell in row] for row in cells]
    if name == "subarray":
        return [tree.Stack([row[0] for row in cells])]
    if name in _CASES:
        left, right = _CASES[name]
        return [tree.Fenced(left, [tree.Table(cells, "l")], right, tree.TALL)]
    if name in MATRIX_ENVIRONMENTS:
        pair, table = MATRIX_ENVIRONMENTS[name], tree.Table(cells)
        return [tree.Fenced(pair[0], [table], pair[1], tree.TALL) if pair else table]
    if name == "array":
        return [_array(columns, cells, hlines)]
    raise UnusableFormula(f"the environment {name} is unknown")


def lines(cells: Cells, three_columns: bool = False) -> Row:
    """Lines aligned before their relation, or a plain row if there is only one."""
    rows = [_line(row, three_columns) for row in cells]
    if len(rows) > 1:
        return [tree.Aligned(rows)]
    flat: Row = []
    for column, cell in enumerate(rows[0]):
        if column and column % 2 == 0:
            flat.append(tree.Gap(2))
        flat += cell
    return flat


def _line(row: list[Row], three_columns: bool) -> list[Row]:
    if three_columns and len(row) >= 3:
        row = [row[0], row[1] + row[2], *row[3:]]
    left, *rest = trim(row[0]), *row[1:]
    while rest and not trim(rest[-1]):
        rest.pop()
    if rest and left and left[-1] in _ALIGNING:
        return [trim(left[:-1]), [left[-1], *trim(rest[0])], *rest[1:]]
    return [left, *rest]


def _is_equation(columns: str, cells: Cells) -> bool:
    seconds = [row[1] for row in cells if len(row) > 1 and row[1]]
    return columns in ("rcl", "rl") and all(cell[0] in ("=", "≤", "≡", "≈") for cell in seconds)


def _array(columns: str, cells: Cells, hlines: list[int]) -> tree.Table:
    if not re.fullmatch(r"\|*[lcr][lcr|]*", columns):
        raise UnusableFormula("an array's columns must be l, c or r")
    vlines = {len(columns[:at].replace("|", "")) for at, char in enumerate(columns) if char == "|"}
    if vlines - set(range(1, max(map(len, cells)))) or set(hlines) - set(range(1, len(cells))):
        raise UnusableFormula("an array has rules on its outside")
    return tree.Table(cells, columns.strip("|")[0], sorted(vlines), sorted(set(hlines)))
