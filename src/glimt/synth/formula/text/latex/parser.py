"""A recursive-descent parser. A `style` is the letter style in force; empty for math italic."""

import re
from collections.abc import Mapping
from itertools import takewhile

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.latex import commands, nodes
from glimt.synth.formula.text.latex.environments import Cells, environment, lines
from glimt.synth.formula.text.latex.tidying import clean, tidy
from glimt.synth.formula.text.latex.tokens import Macro, Tokens
from glimt.synth.formula.text.symbols import CLOSING, HYPHEN, OPENING
from glimt.synth.formula.text.tree import Row, UnusableFormula

_ROW_ENDS = frozenset({"", "}", "&", r"\\", r"\right", r"\end"})
_SCRIPT_MARKS = ("^", "_", "'", "’")
_DELIMITERS = {char: char for char in (*OPENING, *CLOSING, *"|‖/∖")} | {
    "<": "⟨",
    ">": "⟩",
    "∣": "|",
    "∥": "‖",
    ".": "",
}
_WITH_COLUMNS = ("array", "subarray", "alignat", "alignedat")
_BEFORE_CENTRED_DOTS = tuple("+-=<>×⋅≤≥⊕⊗∧∨∪∩→⊂⊆∘")
_NESTED_STYLES = {("bi", "rm"): "bf", ("bi", "cal"): "bcal"}
_LENGTH = re.compile(rf"(-?\d*\.?\d+)\.? *({'|'.join(commands.EM_PER_UNIT)})")
_ROW_SPACING = re.compile(rf"\[ *{_LENGTH.pattern} *\]")


def parse(latex: str, macros: Mapping[str, Macro] | None = None) -> Row:
    """The tree of a formula, given without its dollar signs."""
    tokens = Tokens(latex, macros or {})
    try:
        cells, _ = _Parser(tokens).table("")
    except RecursionError:
        raise UnusableFormula("it is nested too deeply") from None
    if stray := tokens.peek():
        raise UnusableFormula(f"it has a stray {stray}")
    row = clean(lines(cells)) if cells else []
    match row:
        case []:
            raise UnusableFormula("it shows nothing")
        case [tree.Aligned() as aligned, *rest] if all(
            node in (",", ".") or isinstance(node, tree.Gap) for node in rest
        ):
            return [aligned]
        case [tree.Table(rows, align)] if all(len(line) == 1 for line in rows):
            return lines([[[], *line] if align == "l" else line for line in rows])
    return row


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens

    def table(self, style: str) -> tuple[Cells, list[int]]:
        """Rows of cells, and the numbers of the rows that have a rule above them."""
        tokens = self.tokens
        rows: Cells = []
        hlines = []
        while True:
            while tokens.accept(r"\hline", r"\hdashline"):
                hlines.append(len(rows))
            cells = [tidy(self.row(style))]
            while tokens.accept("&"):
                cells.append(tidy(self.row(style)))
            if any(map(tree.trim, cells)):
                rows.append(cells)
            if not tokens.accept(r"\\"):
                return rows, hlines
            if tokens.ahead(1) == "*":
                tokens.take()
            if _ROW_SPACING.match(tokens.ahead(12)):
                tokens.optional()

    def row(self, style: str) -> Row:
        tokens = self.tokens
        out: Row = []
        has_base = False
        while (token := tokens.peek()) not in _ROW_ENDS:
            if token in _SCRIPT_MARKS:
                sub, sup = self.scripts(style)
                if sub or sup:
                    usable = has_base and not isinstance(out[-1], tree.Gap)
                    out += nodes.scripted(out.pop() if usable else None, sub, sup)
                    has_base = True
                continue
            tokens.take()
            if token in commands.FONT_SWITCHES:
                style = commands.FONT_SWITCHES[token]
            elif token in (r"\over", r"\choose", r"\atop"):
                top, bottom = _filled(clean(out), token), _filled(clean(self.row(style)), token)
                if token == r"\atop":
                    return [tree.Stack([top, bottom])]
                return [(tree.Fraction if token == r"\over" else tree.Binomial)(top, bottom)]
            elif token not in commands.IGNORED:
                atom = self.atom(token, style)
                out += atom
                has_base = bool(atom)
        return out

    def scripts(self, style: str) -> tuple[Row, Row]:
        sub: Row = []
        sup: Row = []
        while mark := self.tokens.accept(*_SCRIPT_MARKS, r"\limits", r"\nolimits"):
            if mark == "_":
                if sub:
                    raise UnusableFormula("it has a double subscript")
                sub = self.argument(style)
            elif mark == "^":
                match self.argument(style):
                    case [tree.Scripts(None, [], primes), *rest]:  # as in x^{'}
                        sup += primes + rest
                    case argument:
                        sup += argument
            elif mark in _SCRIPT_MARKS:
                sup.append("′")
        return sub, sup

    def argument(self, style: str) -> Row:
        return clean(self.atom(self.tokens.take(), style))

    def required(self, command: str, style: str) -> Row:
        return _filled(self.argument(style), command)

    def optional(self, style: str) -> Row:
        return clean(self.reread(self.tokens.optional(), style))

    def reread(self, tokens: list[str], style: str) -> Row:
        """Parse tokens that were taken as they stood."""
        self.tokens.push([*tokens, "}"])
        return self.atom("{", style)

    def atom(self, token: str, style: str) -> Row:
        """What one token makes, with its arguments."""
        tokens = self.tokens
        if token == "{":
            row = self.row(style)
            tokens.expect("}")
            return row
        if token in commands.SPACES:
            return [tree.Gap(commands.SPACES[token])]
        if token in commands.SYMBOLS:
            return [nodes.character(commands.SYMBOLS[token], style)]
        if len(token) == 1:
            if token in "^_&}$#\\":
                raise UnusableFormula(f"it has a stray {token}")
            return [nodes.character(commands.CHARACTERS.get(token, token), style)]
        if token in commands.OPERATORS:
            return [tree.Operator(token[1:])]
        if token in commands.FONTS:
            inner = commands.FONTS[token]
            return self.atom(tokens.take(), _NESTED_STYLES.get((style, inner), inner))
        if token in commands.FONT_SWITCHES:
            return self.atom(tokens.take(), commands.FONT_SWITCHES[token])
        if token in commands.TEXT_FONTS:
            return self.text(tokens.group(), commands.TEXT_FONTS[token])
        if token in commands.FRACTIONS:
            top, bottom = self.required(token, style), self.required(token, style)
            return [tree.Fraction(top, bottom, commands.FRACTIONS[token])]
        if token in commands.ACCENTS:
            return [nodes.accented(token, self.required(token, style))]
        if token in commands.SIZED_DELIMITERS:
            char = self.delimiter()
            return [tree.Delimiter(char, commands.SIZED_DELIMITERS[token])] if char else []
        if token in commands.ARROWS:
            char, under, over = commands.ARROWS[token], self.optional(style), self.argument(style)
            return [tree.Arrow(char, under, over) if under or over else char]
        if token in commands.TRANSPARENT:
            row = self.argument(style)
            return nodes.operator_names(row) if token == r"\mathop" and len(row) == 1 else row
        if token in commands.IGNORED_WITH_ARGUMENT:
            tokens.accept("*")
            tokens.group()
            return []
        return [] if token in commands.IGNORED else self.command(token, style)

    def command(self, token: str, style: str) -> Row:
        """The commands that have a syntax of their own."""
        tokens = self.tokens
        match token[1:]:
            case "left":
                left, body = self.delimiter(), clean(self.row(style))
                tokens.expect(r"\right")
                return nodes.fenced(left, body, self.delimiter())
            case "sqrt":
                index = self.optional(style)
                return [tree.Root(self.required(token, style), index)]
            case "begin":
                return self.environment(style)
            case "operatorname":
                tokens.accept("*")
                return nodes.operator_names(self.argument("rm"))
            case "binom" | "dbinom" | "tbinom":
                return [tree.Binomial(self.required(token, style), self.required(token, style))]
            case "underbrace" | "overbrace" as name:
                return [tree.Brace(name, self.required(token, style))]
            case "overset" | "stackrel" | "underset" as name:
                note, body = self.argument(style), self.required(token, style)
                under, over = (note, []) if name == "underset" else ([], note)
                return nodes.annotated(body, under, over)
            case "not":
                while tokens.peek() in commands.SPACES:
                    tokens.take()
                return [nodes.negated(self.argument(style))]
            case "dots":
                following = commands.SYMBOLS.get(tokens.peek(), tokens.peek())
                return ["⋯" if following in _BEFORE_CENTRED_DOTS else "…"]
            case "substack":
                tokens.expect("{")
                rows = [tree.trim(cells[0]) for cells in self.table(style)[0]]
                tokens.expect("}")
                return [tree.Stack(rows)] if len(rows) > 1 else [n for row in rows for n in row]
            case "hspace" | "mspace":
                tokens.accept("*")
                return [_gap(self.name())]
        raise UnusableFormula(f"the command {token} is unknown")

    def name(self) -> str:
        return "".join(self.tokens.group()).replace(" ", "")

    def delimiter(self) -> str:
        braced = self.tokens.accept("{")
        token = self.tokens.take()
        if braced:
            self.tokens.expect("}")
        char = commands.SYMBOLS.get(token, token)
        if char not in _DELIMITERS:
            raise UnusableFormula(f"{token} is not a delimiter")
        return _DELIMITERS[char]

    def environment(self, style: str) -> Row:
        tokens = self.tokens
        name, columns = self.name().rstrip("*"), ""
        if name in _WITH_COLUMNS:
            tokens.optional()
            columns = re.sub(r"@\{.*?\}", "", self.name())
        elif name == "aligned" and tokens.ahead(3) in ("[t]", "[b]"):
            tokens.optional()
        cells, hlines = self.table(style)
        tokens.expect(r"\end")
        tokens.group()
        if not cells:
            raise UnusableFormula(f"its {name} is empty")
        return environment(name, columns, cells, hlines)

    def text(self, tokens: list[str], style: str) -> Row:
        """Text mode, where spaces count and dollar signs go back to math."""
        out: Row = []
        remaining = iter(tokens)
        for token in remaining:
            if token == "$":
                out += self.reread(list(takewhile("$".__ne__, remaining)), "")
            elif token == " ":
                out.append(tree.Gap(commands.SPACES["~"]))
            elif token == "-":
                out.append(HYPHEN)
            elif token in commands.FONT_SWITCHES:
                style = commands.FONT_SWITCHES[token]
            elif token in commands.TEXT_FONTS:
                style = commands.TEXT_FONTS[token]
            elif token in ("'", "`", '"'):
                raise UnusableFormula("labels can't hold quotation marks in text")
            elif token not in ("{", "}"):
                is_letter = len(token) == 1 or token in commands.SYMBOLS
                out += self.reread([token], style if is_letter else "")
        return out


def _filled(row: Row, command: str) -> Row:
    if not row:
        raise UnusableFormula(f"an argument of {command} is empty")
    return row


def _gap(length: str) -> tree.Gap:
    found = _LENGTH.fullmatch(length)
    if not found:
        raise UnusableFormula(f"{length} is not a length")
    em = float(found[1]) * commands.EM_PER_UNIT[found[2]]
    return tree.Gap(round(max(-0.17, min(3, em)), 2))
