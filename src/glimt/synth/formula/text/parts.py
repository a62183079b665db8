"""Random small parts of formulas, from one letter up to a sum."""

from random import Random
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from glimt.synth.formula.text import symbols, tree
from glimt.synth.formula.text.tree import Node, Row

WORDS: dict[str, list[str]] = {
    name: text.split() for name, text in symbols.load_data("words").items()
}
VARIABLES = ascii_letters + "".join(symbols.GREEK) + "".join(symbols.GREEK_CAPITALS) + "ℓ"
SPACE = tree.Gap(0.33)

_CONFUSABLE = {char: group for group in WORDS["confusable"] for char in group}
_FUNCTION_NAMES = sorted(symbols.OPERATORS - symbols.LIMIT_OPERATORS - {"mod"})
_FUNCTION_NAMES += ["sin", "cos", "log", "ln"] * 5
_BINARY = [char for char in symbols.BINARY if char != "⨿"]  # too like the large coproduct
_RELATIONS = list(symbols.RELATION)
_MATRIX_BRACKETS = ("()", "()", "()", "[]", "[]", "[]", "{}", "||", "‖‖")
_BRACKETS = (*_MATRIX_BRACKETS, "()", "⟨⟩", "⟨⟩", "⌊⌋", "⌈⌉", "[)", "(]", "⟦⟧")
_STYLED_LETTERS = {
    "bi": VARIABLES + "01∇",
    "it": "".join(symbols.GREEK_CAPITALS),
    "bb": ascii_uppercase + "1k",
    "cal": ascii_uppercase,
    "bcal": ascii_uppercase,
    "scr": ascii_uppercase,
}
_ACCENTED = {group[0]: group[1:] for group in WORDS["accented"]}
#: Every fifth of GB 2312's common characters, its kana, and every ninth syllable of KS X 1001.
SCRIPTS = [
    b"".join(bytes((row, cell)) for row in rows for cell in range(0xA1, end)).decode(codec)[::step]
    for rows, end, codec, step in (
        (range(0xB0, 0xD7), 0xFF, "gb2312", 5),
        (range(0xA4, 0xA6), 0xF4, "gb2312", 1),
        (range(0xB0, 0xC9), 0xFF, "euc-kr", 9),
    )
]


def upright(text: str) -> Row:
    """Words set as text."""
    row: Row = [node for word in text.split() for node in (SPACE, tree.Word(word))]
    return row[1:]


def bracketed(body: Row, pair: str = "()") -> Node:
    """A row between brackets of plain size."""
    return tree.Fenced(pair[0], body, pair[1])


class Parts:
    """Draws parts of formulas. A `depth` is how many more levels may nest inside."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sometimes(self, probability: float, *nodes: Node) -> Row:
        """These nodes, or none."""
        return list(nodes) if self.chance(probability) else []

    def variable(self) -> str:
        return self.rng.choice(VARIABLES if self.chance(0.5) else "abcxyztnkijmfguv")

    def styled(self) -> Node:
        style = self.rng.choice(WORDS["letter_styles"])
        return tree.Word(self.rng.choice(_STYLED_LETTERS.get(style, ascii_letters)), style)

    def accented(self, letter: Node) -> Node:
        return tree.Accent(self.rng.choice(WORDS["accents"]), [letter])

    def instead_of(self, char: str) -> Node:
        """Another letter-like node, often one that looks like this letter."""
        rng, draw = self.rng, self.rng.random()
        if draw < 0.3:
            return rng.choice(_CONFUSABLE.get(char, VARIABLES))
        if draw < 0.78:
            return rng.choice(VARIABLES)
        if draw < 0.88:
            return self.styled()
        if draw < 0.97:
            return self.accented(rng.choice((char, self.variable())))
        return self.accented(self.styled()) if draw < 0.985 else rng.choice(WORDS["rare"])

    def word(self) -> str:
        """A word of two letters or more; a fifth are nonsense, so that letters get read."""
        rng, draw = self.rng, self.rng.random()
        if draw < 0.2:
            letters = ascii_uppercase if draw < 0.07 else ascii_lowercase
            return "".join(rng.choices(letters, k=rng.randint(3, 6)))
        word = rng.choice(WORDS["prose"])
        if len(word) == 1:
            return "any"
        return word.capitalize() if draw < 0.35 else word

    def tag(self) -> Node:
        """A word that is short enough for an index."""
        return tree.Word(self.word()[: self.rng.choice((2, 3, 3, 4, 5))])

    def foreign_word(self) -> str:
        """With accents or an apostrophe, or in Chinese, Japanese or Korean."""
        rng = self.rng
        if self.chance(0.6):
            (script,) = rng.choices(SCRIPTS, (7, 1, 2))
            return "".join(rng.choices(script, k=rng.choice((1, 2, 2, 3, 4))))
        if self.chance(0.3):
            return rng.choice(WORDS["foreign"])
        word = "".join(
            rng.choice(_ACCENTED[char]) if char in _ACCENTED and self.chance(0.3) else char
            for char in self.word()
        )
        return rng.choice((f"{word}’s", f"l’{word}", f"d’{word}")) if self.chance(0.2) else word

    def phrase(self, most: int = 3) -> Row:
        word = self.foreign_word if self.chance(0.25) else self.word
        return upright(" ".join(word() for _ in range(self.rng.randint(1, most))))

    def function(self) -> Node:
        names = _FUNCTION_NAMES if self.chance(0.65) else WORDS["names"]
        return tree.Operator(self.rng.choice(names))

    def binary(self) -> str:
        return self.rng.choice("+−+−±×⋅" if self.chance(0.55) else _BINARY)

    def relation(self) -> str:
        return self.rng.choice("===<>≤≥≠≈≡∼∈→" if self.chance(0.5) else _RELATIONS)

    def fenced(self, body: Row, size: int) -> tree.Fenced:
        """A row between any brackets that suit it."""
        is_table = bool(body) and isinstance(body[0], (tree.Table, tree.Aligned))
        pair = self.rng.choice(_MATRIX_BRACKETS if is_table else _BRACKETS)
        return tree.Fenced(pair[0], body, pair[1], size)

    def number(self, most_digits: int = 2) -> Row:
        rng = self.rng
        text = str(rng.randrange(10 ** rng.randint(1, most_digits)))
        if self.chance(0.2):
            text += "." + "".join(rng.choices(digits, k=rng.randint(1, most_digits)))
        return list(text)

    def index(self) -> Row:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.4:
            return [rng.choice("0112223345")]
        if draw < 0.7:
            return [self.variable()]
        if draw < 0.8:
            return [self.variable(), self.variable()]
        if draw < 0.92:
            return [self.variable(), rng.choice("+−"), rng.choice("1123")]
        return ["−", rng.choice("1123")] if draw < 0.96 else [tree.Word(self.word())]

    def factor(self, depth: int) -> Node:
        rng = self.rng
        draw = rng.random() * (1 if depth > 0 else 0.6)
        if draw < 0.3:
            return self.variable()
        if draw < 0.36:
            return self.instead_of("x")
        if draw < 0.6:
            return self._indexed()
        if draw < 0.76:
            return tree.Fraction(self.sum(depth - 1), self.sum(depth - 1))
        if draw < 0.85:
            return tree.Root(self.sum(depth - 1), self.sometimes(0.3, rng.choice("3345nk")))
        if draw < 0.87:
            return tree.Binomial(self.index(), self.index())
        group = self.fenced(self.sum(depth - 1), tree.TALL if self.chance(2 / 3) else tree.PLAIN)
        return tree.Scripts(group, sup=self.index()) if self.chance(0.4) else group

    def term(self, depth: int) -> Row:
        draw = self.rng.random()
        if draw < 0.2:
            return self.number()
        if draw < 0.28:
            return [self.function(), bracketed(self.sum(0))]
        coefficient = self.number() if draw < 0.5 else []
        return coefficient + [self.factor(depth) for _ in range(self.rng.choice((1, 1, 2)))]

    def sum(self, depth: int) -> Row:
        rng = self.rng
        row = self.sometimes(0.12, "−") + self.term(depth)
        for _ in range(rng.choice((0, 0, 1, 1, 2))):
            row += [rng.choice("+−") if self.chance(0.8) else self.binary(), *self.term(depth)]
        return row

    def head(self) -> Row:
        """What an equation defines: a name, perhaps with an argument."""
        name = self.rng.choice((self.variable(), self.styled(), self.factor(0)))
        return [name, *self.sometimes(0.4, bracketed([self.variable()]))]

    def _indexed(self) -> Node:
        draw = self.rng.random()
        sub = self.index() if draw < 0.6 else []
        if draw > 0.94:
            return tree.Scripts(self.variable(), sub, ["′"] * self.rng.randint(1, 3))
        return tree.Scripts(self.variable(), sub, self.index() if draw > 0.45 else [])
