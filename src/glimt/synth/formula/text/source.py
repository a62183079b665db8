"""Typst math that looks like a formula as LaTeX might set it, with random variation."""

import re
from random import Random
from typing import assert_never

from glimt.synth.formula.text import symbols, tree
from glimt.synth.formula.text.labels.items import CHARACTERS
from glimt.synth.formula.text.labels.tables import matrix_cells
from glimt.synth.formula.text.tree import Node, Row

# Most math fonts have only one script alphabet, so `cal` and `scr` name their own fonts:
# otherwise the same picture would get either label.
PREAMBLE = """\
#let calA(x) = text(font: "New Computer Modern Math", math.cal(x))
#let calB(x) = text(font: "Latin Modern Math", math.cal(x))
#let calC(x) = text(font: "STIX Two Math", math.cal(x))
#let scrA(x) = text(font: "New Computer Modern Math", math.scr(x))
#let scrB(x) = text(font: "TeX Gyre Termes Math", math.cal(x))
#let scrC(x) = text(font: "XITS Math", math.cal(x))
#let ord(x) = math.class("normal", x)
#let nil = ord(sym.zws)
#let gap(x) = h(x * 1em)
"""

_GLUE = "\0"  # removes the spaces next to it, which Typst would show beside quoted text
_GLUED = re.compile(f" *{_GLUE}[ {_GLUE}]*")
_GLYPHS = {char: char if char.isalnum() else "\\" + char for char in CHARACTERS} | {
    "|": "ord(\\|)",
    "‖": "ord(\\‖)",
    "/": "ord(\\/)",
    symbols.HYPHEN: f'{_GLUE}"-"{_GLUE}',
    "⊥": "⟂",
    "ο": "o",
    "!": "ord(\\!)",
    "ı": "dotless.i",
    "ȷ": "dotless.j",
}
_HEIGHTS = (1.0, 1.2, 1.8, 2.4, 3.0)  # of a delimiter, in em, by its size


def source_of(row: Row, rng: Random) -> str:
    """Typst math for use after PREAMBLE."""
    look = _Look(rng)
    match row:
        case [tree.Aligned(rows)]:
            text = " \\ ".join(map(look.line, rows))
        case _:
            text = look.row(row)
    # A line break must keep the space after its backslash.
    return _GLUED.sub("", text.replace(" \\ ", " \\\n")).replace("\\\n", "\\ ")


def _variants(rng: Random) -> dict[str, str]:
    """The characters that this formula draws in another way than usual."""
    variants = {}
    if rng.random() < 0.6:
        variants["∅"] = "emptyset.zero"
    if rng.random() < 0.5:
        variants["≔"] = 'class("relation", \\:) class("relation", \\=)'
    dots = rng.random()
    if dots < 0.7:  # LaTeX spaces three dots out; Unicode fonts have a narrower glyph
        variants["…"] = "ord(\\. thin \\. thin \\. thin nil)"
        variants["⋯"] = "ord(ord(dot) thin ord(dot) thin ord(dot))"
    elif dots < 0.8:
        variants["…"] = "ord(\\. \\. \\.)"
    if rng.random() < 0.25:
        variants[":"] = 'class("punctuation", \\:)'
    if rng.random() < 0.3:
        variants["∙"] = 'class("binary", •)'
    return variants


class _Look:
    """One random way of typesetting a formula."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.scales_all_brackets = rng.random() < 0.2
        self.keeps_thin_gaps = rng.random() < 0.9
        self.loose = rng.random() < 0.15
        self.cal = "cal" + rng.choice("AAAAAABBC")
        self.scr = "scr" + rng.choice("AAABC")
        self.limits = rng.random()  # near 0 it forces limits, and near 1 side scripts
        self.pads_brackets = rng.random() < 0.5
        self.narrow_accents = rng.random() < 0.6
        self.variants = _variants(rng)

    def row(self, row: Row) -> str:
        parts = [self.node(node) for node in row]
        for at, node in enumerate(row):
            if isinstance(node, tree.Gap) and parts[at] and not _precedes_sign(row, at):
                # In Typst a gap replaces the space round an operator; in LaTeX it adds to it.
                parts[at] = f"nil {parts[at]} nil"
        if self.loose:
            for at, node in enumerate(row[1:], 1):
                if isinstance(node, str) and node.isalpha() and self.rng.random() < 0.12:
                    parts[at] = "nil thin " + parts[at]
        return " ".join(parts)

    def line(self, cells: list[Row]) -> str:
        parts = []
        for column, cell in enumerate(cells):
            lead = "" if column == 0 else "nil " if column % 2 else "wide "
            parts.append(lead + self.row(cell))
        return " & ".join(parts)

    def node(self, node: Node) -> str:
        if isinstance(node, str):
            return self.variants.get(node) or _GLYPHS[node]
        match node:
            case tree.Scripts():
                return self.scripts(node)
            case tree.Fenced():
                return self.fenced(node)
            case tree.Word():
                return self.word(node)
            case tree.Gap():
                return self.gap(node.em)
            case tree.Fraction():
                return self.fraction(node)
            case tree.Operator():
                return _operator(node.name)
            case tree.Accent():
                return self.accent(node)
            case tree.Root(body, index):
                return self.call("root", index, body) if index else self.call("sqrt", body)
            case tree.Binomial(top, bottom):
                return self.call("binom", top, bottom)
            case tree.Delimiter():
                return self.delimiter(node)
            case tree.Brace(name, body, note):
                return self.call(name, body, note) if note else self.call(name, body)
            case tree.Overset(body, under, over):
                return self.attach(self.call("limits", body), under, over)
            case tree.Arrow(char, under, over):
                stretched = f"stretch(\\{char}, size: #(100% + 0.6em))"
                arrow = stretched if tree.stretches(node) else "\\" + char
                return self.attach(f"limits({arrow})", under, over)
            case tree.Stack(rows):
                return " \\ ".join(map(self.row, rows))
            case tree.Table():
                return self.table(node)
            case tree.Aligned(rows):
                return f"mat(delim: #none, row-gap: #0.5em, {'; '.join(map(self.line, rows))})"
        assert_never(node)

    def call(self, name: str, *rows: Row) -> str:
        return f"{name}({', '.join(map(self.row, rows))})"

    def attach(self, base: str, sub: Row, sup: Row) -> str:
        primes, sup = tree.split_primes(sup)
        text = base.rstrip(_GLUE) + primes
        if sub:
            text += f"_({self.row(sub)})"
        if sup:
            text += f"^({self.row(sup)})"
        return text + _GLUE * base.endswith(_GLUE)

    def scripts(self, node: tree.Scripts) -> str:
        text = self.node(node.base) if node.base else f'{_GLUE}""{_GLUE}'
        placement = self.placement(node.base)
        return self.attach(f"{placement}({text})" if placement else text, node.sub, node.sup)

    def placement(self, base: Node | None) -> str | None:
        """The function that puts scripts elsewhere than Typst would, if one is wanted."""
        forced = "limits" if self.limits < 0.5 else "scripts"
        if isinstance(base, str):
            if base in symbols.RELATION or base in "∣∥":
                return "scripts"
            if base in symbols.LARGE and not 0.1 < self.limits < 0.88:
                return forced
        elif isinstance(base, tree.Operator):
            if base.name in symbols.LIMIT_OPERATORS and not 0.25 < self.limits < 0.92:
                return forced
        elif isinstance(base, (tree.Overset, tree.Arrow)):
            return "scripts"
        return None

    def word(self, node: tree.Word) -> str:
        text, style = node.text, node.style
        if len(text) > 1 or (style == "rm" and not text.isascii()):
            glue = _GLUE if style == "rm" else ""
            return glue + symbols.WORD_STYLES[style].format(text) + glue
        if style == "bcal":
            return f"bold({self.cal}({text}))"
        if style in ("cal", "scr"):
            return f"{self.cal if style == 'cal' else self.scr}({text})"
        return symbols.LETTER_STYLES[style].format(text)

    def gap(self, em: float) -> str:
        if em >= tree.WIDE_GAP:
            return f"gap(#{min(max(em, 1), 2.5) * self.rng.uniform(0.95, 1.3):.2f})"
        return f"gap(#({min(max(em, -0.08), 0.5)}))" if self.keeps_thin_gaps or em > 0.1 else ""

    def fraction(self, node: tree.Fraction) -> str:
        text, size = self.call("frac", node.top, node.bottom), node.size
        if size == tree.NATURAL:
            shrunk = self.rng.random() < 0.06 and len(node.top) + len(node.bottom) < 5
            return f"inline({text})" if shrunk else text
        return f"inline({text})" if size == tree.INLINE else f"display({text})"

    def accent(self, node: tree.Accent) -> str:
        name, text, single = node.name, self.row(node.body), len(node.body) == 1
        if name == "bar":
            name = "macron" if single and tree.width(node.body) == 1 else "overline"
        if name in ("hat", "tilde", "arrow") and single and self.narrow_accents:
            return f"{name}({text}, size: #40%)"  # as LaTeX's \hat, not its \widehat
        return f"{name}({text})"

    def delimiter(self, node: tree.Delimiter) -> str:
        if node.size == tree.PLAIN:
            return _GLYPHS[node.char]
        height = self.rng.choice(_HEIGHTS[:3]) if node.size == tree.TALL else _HEIGHTS[node.size]
        text = f"lr(size: #{height}em, \\{node.char})"
        return f"ord({text})" if node.char in "|‖/∖" else text

    def fenced(self, node: tree.Fenced) -> str:
        text, size = self.row(node.body), node.size
        if size == tree.PLAIN and self.loose and self.rng.random() < 0.15:
            size = 1
        table = any(isinstance(inner, (tree.Table, tree.Aligned)) for inner in node.body)
        if size == tree.TALL or table or (self.scales_all_brackets and size == tree.PLAIN):
            if table and self.keeps_thin_gaps:
                text = f"gap(#0.15) {text} gap(#0.15)"
            # A zero-width operand keeps an inner bracket from being taken for a missing one.
            left, right = ("\\" + char if char else "nil" for char in (node.left, node.right))
            text = f"lr({left} {text} {right})"
            return f"nil gap(#0.1) {text}" if size != tree.PLAIN and self.pads_brackets else text
        if size != tree.PLAIN:
            return f"lr(size: #{_HEIGHTS[size]}em, \\{node.left} {text} \\{node.right})"
        return f"{_GLYPHS[node.left]} {text} {_GLYPHS[node.right]}"

    def table(self, node: tree.Table) -> str:
        across, down = self.rng.uniform(0.45, 1.3), self.rng.uniform(0.15, 0.55)
        options = f"column-gap: #{across:.2f}em, row-gap: #{down:.2f}em"
        if node.align != "c":
            options += ", align: #" + ("left" if node.align == "l" else "right")
        if node.vlines or node.hlines:
            options += f", augment: #(vline: {tuple(node.vlines)}, hline: {tuple(node.hlines)})"
        cells = matrix_cells([[self.row(cell) for cell in row] for row in node.rows])
        return f"mat(delim: #none, {options}, {cells})"


def _operator(name: str) -> str:
    if name in symbols.OPERATORS:
        return name
    return f'op("{name}", limits: #true)' if name in symbols.LIMIT_OPERATORS else f'op("{name}")'


def _precedes_sign(row: Row, at: int) -> bool:
    """Whether a gap stands before a unary sign, which an operand beside it would make binary."""
    before = row[at - 1] if at else "="
    after = row[at + 1] if at + 1 < len(row) else ""
    return after in ("+", "−", "±") and isinstance(before, str) and not before.isalnum()
