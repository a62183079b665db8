"""Changes a formula's symbols, so that a network must read them and can't recite them."""

from dataclasses import replace
from string import digits

from glimt.synth.formula.text import symbols, tree
from glimt.synth.formula.text.formulas import FormulaSource
from glimt.synth.formula.text.parts import VARIABLES, WORDS, Parts
from glimt.synth.formula.text.tree import Node, Row

_RATES = (0.04, 0.1, 0.1, 0.25, 0.5)
_NAME_STYLES = ("sf", "sf", "sf", "sf", "tt", "bf", "rm")
_LARGE = list(symbols.LARGE)
_SLANTED = {"≤": "⩽", "≥": "⩾"}
_GRAFTS = (tree.Fraction, tree.Binomial, tree.Root, tree.Fenced, tree.Accent, tree.Scripts)


def _typed(node: Node) -> Row:
    """Type theory writes a colon for membership, and marks a definition."""
    return [":"] if node == "∈" else [":", "≡"] if node == "=" else [node]


class Mutation:
    """One formula's changes: letters are renamed throughout, and single nodes are replaced."""

    def __init__(self, parts: Parts, formulas: FormulaSource) -> None:
        self._parts, self._formulas, self._rng = parts, formulas, parts.rng
        self._renamed: dict[str, Node] = {}
        self._rate = self._rng.choice(_RATES)
        # Logic and computing set whole names in one style.
        self._name_style = self._rng.choice(_NAME_STYLES) if parts.chance(0.09) else ""
        self._is_typed = self._name_style == "sf" and parts.chance(0.7)
        # Physics accents many of its letters, indices too; linear algebra sets many in bold.
        self._accent_share = 0.3 if parts.chance(0.2) else 0
        self._bold_style = self._rng.choice(("bf", "bf", "bi")) if parts.chance(0.12) else ""
        # School books and slides name quantities by words.
        self._word_share = 0.35 if parts.chance(0.08) else 0
        # Statistics and engineering tell quantities apart by short words in their indices.
        self._tags = [parts.tag(), parts.tag()] if parts.chance(0.14) else []
        # Word's equation editors draw every bracket taller than its contents.
        self._least_size = int(parts.chance(0.12))
        self._slants_greek, self._slants_signs = parts.chance(0.15), parts.chance(0.2)

    def row(self, row: Row) -> Row:
        """A changed copy of a row."""
        if self._is_typed:
            row = [part for node in row for part in _typed(node)]
        return [self._node(node) for node in row]

    def _node(self, node: Node, is_base: bool = False) -> Node:
        parts, each = self._parts, self.row
        hit = self._rng.random() < self._rate
        if isinstance(node, str):
            return self._letter(node, hit, is_base) if node in VARIABLES else self._sign(node, hit)
        match node:
            case tree.Scripts(base, sub, sup):
                base = base and self._node(base, is_base=True)
                return tree.Scripts(base, self._index(sub), self._index(sup))
            case tree.Fenced(left, body, right, size):
                if hit and left and right and parts.chance(0.5):
                    return parts.fenced(each(body), size)
                least = self._least_size * (left + right in ("()", "[]", "||"))
                return tree.Fenced(left, each(body), right, max(size, least))
            case tree.Word() | tree.Operator():
                return self._name(node, hit)
            case tree.Fraction(top, bottom) | tree.Binomial(top, bottom):
                return replace(node, top=each(top), bottom=each(bottom))
            case tree.Root(body, index):
                return tree.Root(each(body), each(index))
            case tree.Accent(_, [str(letter)]) if letter in VARIABLES:
                return parts.accented(parts.variable()) if hit else node
            case tree.Accent(name, body):
                return tree.Accent(name, each(body))
            case tree.Stack(lines):
                return tree.Stack([each(line) for line in lines])
            case tree.Table(rows) | tree.Aligned(rows):
                return replace(node, rows=[[each(cell) for cell in row] for row in rows])
            case tree.Brace(name, body, note):
                return tree.Brace(name, each(body), each(note))
        return node

    def _index(self, row: Row) -> Row:
        is_tagged = self._tags and len(row) == 1 and self._parts.chance(0.4)
        return [self._rng.choice(self._tags)] if is_tagged else self.row(row)

    def _letter(self, char: str, hit: bool, is_base: bool) -> Node:
        if hit and not is_base and self._parts.chance(0.1):
            return self._graft()
        if self._tags and not is_base and self._parts.chance(0.12):
            tag: Row = [self._rng.choice(self._tags)]
            return tree.Scripts(char, *self._rng.choice(((tag, []), ([], tag))))
        if char not in self._renamed:
            self._renamed[char] = self._dressed(char)
        return self._instead_of(char) if hit else self._renamed[char]

    def _dressed(self, char: str) -> Node:
        parts = self._parts
        if parts.chance(self._word_share):
            return tree.Word(parts.foreign_word())
        if parts.chance(self._accent_share):
            return parts.accented(char)
        if self._slants_greek and char in symbols.GREEK_CAPITALS:
            return tree.Word(char, "it")
        if self._bold_style and parts.chance(0.4):
            # Few fonts have upright bold Greek in lower case.
            is_slanted = char in symbols.GREEK and parts.chance(0.9)
            return tree.Word(char, "bi" if is_slanted else self._bold_style)
        return self._instead_of(char) if parts.chance(0.45) else char

    def _sign(self, char: str, hit: bool) -> Node:
        rng = self._rng
        if char in digits and self._bold_style and self._parts.chance(0.08):
            return tree.Word(char, "bf")
        if char in digits:
            return rng.choice(digits) if hit or rng.random() < 0.2 else char
        if not hit:
            return _SLANTED.get(char, char) if self._slants_signs else char
        if char in symbols.BINARY:
            return self._parts.binary()
        if char in symbols.RELATION:
            return self._parts.relation()
        for family in (_LARGE, WORDS["rare"]):
            if char in family:
                return rng.choice(family)
        return char

    def _name(self, node: tree.Word | tree.Operator, hit: bool) -> Node:
        parts = self._parts
        if isinstance(node, tree.Word) and len(node.text) == 1:
            return parts.styled() if hit else node
        if self._name_style and parts.chance(0.6):
            return tree.Word(parts.word(), self._name_style)
        if isinstance(node, tree.Word):
            word = parts.foreign_word if node.style == "rm" and parts.chance(0.15) else parts.word
            return tree.Word(word(), node.style) if hit else node
        return parts.function() if hit and node.name not in symbols.LIMIT_OPERATORS else node

    def _instead_of(self, char: str) -> Node:
        parts = self._parts
        if not self._name_style or parts.chance(0.5):
            return parts.instead_of(char)
        name = parts.word()[: self._rng.choice((1, 2, 2, 3, 4, 9, 9))]
        if parts.chance(0.2):
            name += parts.word()[:5].capitalize()
        return tree.Word(name, self._name_style)

    def _graft(self) -> Node:
        """A compound node of another formula."""
        found = [
            node
            for node in self._formulas.short()
            if isinstance(node, _GRAFTS) and not (isinstance(node, tree.Scripts) and not node.base)
        ]
        return self._rng.choice(found) if found else self._parts.factor(1)
