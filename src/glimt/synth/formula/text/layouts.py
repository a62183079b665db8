"""Invented formulas of several lines: matrices, case distinctions and lines of working."""

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.formulas import FormulaSource
from glimt.synth.formula.text.parts import SPACE, Parts, bracketed, upright
from glimt.synth.formula.text.tree import Node, Row

_ENTRIES = {"small": 20, "numbers": 10, "bits": 10, "terms": 20, "diagonal": 15, "indexed": 30}
_MATRIX_POWERS = ("T", "⊤", "−1", "n")


def side(parts: Parts, formulas: FormulaSource) -> Row:
    """One side of an equation."""
    return formulas.side(220) if parts.chance(0.6) else parts.sum(1)


def matrices(parts: Parts, _: FormulaSource) -> Row:
    """One to three matrices or vectors."""
    rng = parts.rng
    row = parts.sometimes(0.6, *parts.head(), "=")
    count = rng.choice((1, 1, 1, 2, 2, 3))
    sizes = (2, 2, 3, 3, 3, 4, 4, 5, 6) if count == 1 else (2, 2, 2, 3, 3, 4)
    height = rng.choice(sizes)
    for at in range(count):
        if at:
            row += parts.sometimes(0.6, rng.choice("===+−⋅×→∼"))
        width = rng.choice((height, height, height, 1, 1, rng.choice(sizes)))
        if count == 1 and parts.chance(0.12):
            width = rng.randint(7, 11)
        row.append(_Matrix(parts, 1 if width > 1 and parts.chance(0.07) else height, width).node())
    return row


def cases(parts: Parts, formulas: FormulaSource) -> Row:
    """A system of equations, or a definition by cases."""
    rng = parts.rng
    count = rng.choice((2, 2, 2, 3, 3, 4))
    if parts.chance(0.25):
        rows = [[[*parts.sum(0), rng.choice("====≤≥"), *parts.term(0)]] for _ in range(count)]
        left, right = ("", "}") if parts.chance(0.12) else ("{", "")
        return [tree.Fenced(left, [tree.Table(rows, "l")], right, tree.TALL)]
    word = rng.choice(("if", "if", "if", "for", "when", parts.foreign_word()))
    lead = parts.sometimes(5 / 6, tree.Word(word), SPACE)
    comma, name = parts.sometimes(0.4, ","), parts.variable()
    rows = []
    for _ in range(count):
        value = formulas.side(120) if parts.chance(0.4) else parts.term(1)
        test = formulas.short(60) if parts.chance(0.3) else [name, parts.relation(), *parts.term(0)]
        rows.append([value + comma, lead + test])
    if parts.chance(0.5):
        rows[-1][1] = upright(
            rng.choice(("otherwise", "otherwise", "else", "elsewhere", parts.foreign_word()))
        )
    return [*parts.head(), "=", tree.Fenced("{", [tree.Table(rows, "l")], "", tree.TALL)]


def working(parts: Parts, formulas: FormulaSource) -> Row:
    """Lines of a derivation: centred, each with a left side, or continuing the first."""
    draw = parts.rng.random()
    centred, left_sides, remarks = draw < 0.12, draw < 0.45, draw > 0.88
    rows = []
    for at in range(parts.rng.choice((2, 2, 2, 3, 3, 4, 5))):
        left = formulas.side(90) if at == 0 or left_sides else []
        right = ["=" if parts.chance(0.75) else parts.relation(), *side(parts, formulas)]
        rows.append([left + right] if centred else [left, right])
        if remarks and parts.chance(0.6):
            rows[-1] += [[], [bracketed(parts.phrase())]]
    return [tree.Aligned(rows)]


class _Matrix:
    """One matrix, whose entries are all of one kind."""

    def __init__(self, parts: Parts, height: int, width: int) -> None:
        rng = parts.rng
        self.parts, self.height, self.width = parts, height, width
        (self.entries,) = rng.choices(list(_ENTRIES), list(_ENTRIES.values()))
        self.letter = parts.variable()
        if height * width > 30:
            self.entries = rng.choice(("bits", "small", "diagonal"))
        self.zero = [] if min(height, width) > 2 and parts.chance(0.3) else ["0"]
        self.has_rows_of_dots, self.has_functions = parts.chance(0.2), parts.chance(0.2)
        general = self.entries in ("diagonal", "indexed") and max(height, width) > 3
        self.dotted = general and parts.chance(0.7)
        self.last_row, self.last_column = rng.choice(("n n", "m n", "N N", "n p", "k k")).split()
        self.dots = rng.choice("⋯⋯…")
        self.separator = parts.sometimes(0.25, ",")

    def node(self) -> Node:
        parts, rng, height, width = self.parts, self.parts.rng, self.height, self.width
        rows = [[self.cell(i, j) for j in range(width)] for i in range(height)]
        ruled = rng.random() if width > 1 and height > 1 else 1
        vlines = [width - 1 if ruled < 0.1 else rng.randrange(1, width)] if ruled < 0.17 else []
        hlines = [rng.randrange(1, height)] if 0.1 < ruled < 0.18 else []
        align = "r" if self.entries == "small" and parts.chance(0.4) else "c"
        matrix = parts.fenced([tree.Table(rows, align, vlines, hlines)], tree.TALL)
        if parts.chance(0.1):
            return tree.Scripts(matrix, sup=list(rng.choice(_MATRIX_POWERS)))
        return matrix

    def cell(self, i: int, j: int) -> Row:
        parts, rng = self.parts, self.parts.rng
        skips_rows = self.dotted and 0 < i == self.height - 2
        skips_columns = self.dotted and 0 < j == self.width - 2
        if skips_rows:
            return [self.dots if self.has_rows_of_dots else "⋱" if skips_columns else "⋮"]
        if skips_columns:
            return [self.dots]
        match self.entries:
            case "small" | "numbers":
                return parts.sometimes(0.25, "−") + parts.number(
                    1 if self.entries == "small" else 3
                )
            case "bits":
                return [rng.choice("0001")]
            case "terms" if i > j and not self.zero:
                return []
            case "terms" if parts.chance(0.25):
                return ["0"]
            case "terms" if self.has_functions:
                angle = parts.term(0) if parts.chance(0.4) else [self.letter]
                return [
                    *parts.sometimes(0.3, "−"),
                    tree.Operator(rng.choice(("sin", "cos"))),
                    *angle,
                ]
            case "terms":
                roomy = self.height * self.width < 7
                return parts.sum(rng.randint(0, 1)) if roomy else parts.term(0)
            case "diagonal" if i != j and self.width > 1:
                return [*self.zero]
        down = self.last_row if self.dotted and i == self.height - 1 else str(i + 1)
        across = self.last_column if self.dotted and j == self.width - 1 else str(j + 1)
        if self.entries == "diagonal" or 1 in (self.height, self.width):
            return [tree.Scripts(self.letter, list(down if self.height > 1 else across))]
        return [tree.Scripts(self.letter, [*down, *self.separator, *across])]
