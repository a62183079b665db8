"""Which keypoint each lexeme of a label stands for.

Typst draws glyphs in a fixed order, which differs from the label's in two ways: an upper script
comes before a lower one, and a table is drawn column by column. So the label is put into that order
and matched character by character. Rules are matched by where they lie.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from glimt.synth.formula.keypoints import RULE_START, Keypoint

NO_KEYPOINT, UNMATCHED = -1, -2  # the lexeme draws nothing; what it draws was not found

_ALIKE = str.maketrans(
    {
        "∥": "‖",
        "∣": "|",
        "⟂": "⊥",
        "•": "∙",
        "-": "−",
        "⋯": "⋅⋅⋅",
        "≔": ":=",
        "∶": ":",
        "°": "∘",
        "⊧": "⊨",
    }
)
_FENCES = {
    "abs(": "||", "norm(": "‖‖", "floor(": "⌊⌋", "ceil(": "⌈⌉", "binom(": "()", "mat(": "()",
    "vec(": "()", "cases(": "{",
}  # fmt: skip
_FENCE_OPTIONS = {"[": "[]", "{": "{}", "|": "||", "‖": "‖‖", "#none": "", "#true": " }"}
_TABLE_OPTIONS = ("delim:", "augment:", "reverse:")
_RULED = ("frac(", "sqrt(", "root(", "overline(", "underline(")

Strokes = list[tuple[int, str]]  # lexemes by index, each with the characters that it draws


@dataclass
class _Rule:
    """A rule that a call draws, and the lexemes above and below it."""

    starts: list[int]
    end: int
    above: list[int]
    below: list[int]


@dataclass
class _DrawingOrder:
    """Walks a label's lexemes and lists them in drawing order."""

    lexemes: list[str]
    draws: Callable[[str], str]
    at: int = 0
    rules: list[_Rule] = field(default_factory=list)

    def peek(self) -> str:
        return self.lexemes[self.at] if self.at < len(self.lexemes) else ""

    def row(self, stops: tuple[str, ...] = ()) -> Strokes:
        strokes: Strokes = []
        depth = 0
        while self.at < len(self.lexemes) and (depth > 0 or self.peek() not in stops):
            if self.peek() == "_":
                lower = self.script()
                strokes += (self.script() if self.peek() == "^" else []) + lower
            elif self.peek() == "^":
                strokes += self.script()
            else:
                depth += (self.peek() in ("(", "[", "{")) - (self.peek() in (")", "]", "}"))
                strokes += self.atom()
        return strokes

    def script(self) -> Strokes:
        self.at += 1
        if self.peek() == "(":
            self.at += 1
            strokes = self.row((")",))
            self.at += 1
            return strokes
        strokes = self.atom()
        while strokes and strokes[-1][1].isdigit() and self.peek().isdigit():
            strokes += self.atom()
        return strokes

    def atom(self) -> Strokes:
        start, lexeme = self.at, self.peek()
        self.at += 1
        if lexeme == '"':
            while self.peek() != '"' and self.at < len(self.lexemes):
                self.at += 1
            self.at += 1
            return list(enumerate(self.lexemes[start + 1 : self.at - 1], start + 1))
        if len(lexeme) > 2 and lexeme.endswith("("):
            return self.call(start, lexeme)
        return [(start, self.draws(lexeme))]

    def call(self, start: int, name: str) -> Strokes:
        fence = _FENCES.get(name, "")
        while self.peek() in _TABLE_OPTIONS:
            option, first = self.peek(), self.at + 1
            self.row((",",))
            self.at += 1
            if option != "augment:":
                fence = _FENCE_OPTIONS.get(
                    "".join(self.lexemes[first : self.at - 1]).strip('"'), ""
                )
        across, down = ("&", ",") if name == "cases(" else (",", ";")
        rows: list[list[Strokes]] = [[]]
        separators = []
        while True:
            rows[-1].append(self.row((across, down, ")")))
            separator, self.at = self.peek(), self.at + 1
            if separator not in (across, down):
                break
            separators.append(self.at - 1)
            if separator == down:
                rows.append([])
        end = min(self.at, len(self.lexemes)) - 1
        body = [stroke for cells in zip_longest(*rows) for cell in cells for stroke in cell or ()]
        if name in _RULED:
            self.note_rule(name, [start, *separators], end, rows[0])
        if name in _FENCES:
            return [(start, fence[:1].strip()), *body, (end, fence[1:])]
        if name in ("sqrt(", "root("):
            return [(start, "√"), *body, (end, "")]
        return [*body, (start, "" if name in _RULED else self.draws(name)), (end, "")]

    def note_rule(self, name: str, starts: list[int], end: int, cells: list[Strokes]) -> None:
        first, last = ([index for index, _ in cell] for cell in (cells[0], cells[-1]))
        if name == "frac(":
            self.rules.append(_Rule(starts, end, first, last))
        elif name == "underline(":
            self.rules.append(_Rule(starts, end, last, []))
        else:
            self.rules.append(_Rule(starts if name == "overline(" else [], end, [], last))


def align(
    lexemes: Sequence[str], keypoints: Sequence[Keypoint], draws: Callable[[str], str]
) -> list[int]:
    """For each lexeme the index of its keypoint, NO_KEYPOINT or UNMATCHED.

    `draws` gives the characters that Typst draws for a lexeme on its own.
    """
    order = _DrawingOrder([lexeme.strip() for lexeme in lexemes], draws)
    strokes = [(index, _plain(chars)) for index, chars in order.row()]
    drawn = defaultdict(list)
    for index, keypoint in enumerate(keypoints):
        for char in _plain(keypoint.char):
            drawn[char].append(index)
    wanted = Counter(char for _, chars in strokes for char in chars)
    queues = {char: iter(found) for char, found in drawn.items() if len(found) == wanted[char]}
    pointers = [NO_KEYPOINT] * len(lexemes)
    for index, chars in strokes:
        if taken := [next(queues[char]) if char in queues else UNMATCHED for char in chars]:
            pointers[index] = taken[0]
    free = [index for index, keypoint in enumerate(keypoints) if keypoint.kind == RULE_START]
    for rule in order.rules:  # inner ones first
        above, below = (
            [keypoints[pointers[index]] for index in side if pointers[index] >= 0]
            for side in (rule.above, rule.below)
        )
        found = _rule_between(above, below, keypoints, free)
        if found >= 0:
            free.remove(found)
        for index in rule.starts:
            pointers[index] = found
        pointers[rule.end] = found + 1 if found >= 0 else UNMATCHED
    return pointers


def _rule_between(
    above: list[Keypoint], below: list[Keypoint], keypoints: Sequence[Keypoint], free: list[int]
) -> int:
    """The nearest free rule that spans both groups and parts them."""
    near = above + below
    if not near:
        return UNMATCHED
    left, right = min(keypoint.x for keypoint in near) + 3, max(keypoint.x for keypoint in near) - 3
    top = max((keypoint.y for keypoint in above), default=-1e9)
    bottom = min((keypoint.y for keypoint in below), default=1e9)
    fitting = [
        index
        for index in free
        if top < keypoints[index].y < bottom
        and keypoints[index].x < left
        and keypoints[index + 1].x > right
    ]
    return min(fitting, key=lambda index: abs(keypoints[index].y - near[0].y), default=UNMATCHED)


def _plain(chars: str) -> str:
    return unicodedata.normalize("NFKC", chars).translate(_ALIKE)
