"""LaTeX as a stream of tokens, with macros expanded."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from glimt.synth.formula.text.latex.commands import MACROS
from glimt.synth.formula.text.tree import UnusableFormula

_TOKEN = re.compile(r"%[^\n]*|\\[A-Za-z]+\s*|\\.|\s+|#[1-9]|.", re.DOTALL)
_PARAMETER = re.compile(r"#[1-9]")
_DEFINITION = re.compile(
    r"""\\(?: (?:re)?newcommand | providecommand | def | (?P<operator>DeclareMathOperator) )\*?
        \s* \{? (?P<name>\\[A-Za-z]+) \}? \s*
        (?: \[(?P<count>\d)\] | (?P<parameters>(?:\#\d)*) ) \s* (?=\{)""",
    re.VERBOSE,
)
_MOST_EXPANDED = 20_000  # tokens; a macro that calls itself gets no further


@dataclass(frozen=True)
class Macro:
    """A command that stands for other tokens."""

    parameters: int
    body: list[str]


def split(text: str) -> list[str]:
    """Commands and characters, without comments. A run of whitespace is one space."""
    tokens = []
    for token in _TOKEN.findall(text):
        if token.isspace():
            tokens.append(" ")
        elif token[0] == "\\" and token[1:].isspace():
            tokens.append("\\ ")
        elif token[0] != "%":
            tokens.append(token.rstrip())
    return tokens


_BUILT_IN = {
    name: Macro(max((int(p[1]) for p in _PARAMETER.findall(body)), default=0), split(body))
    for name, body in MACROS.items()
}


def definitions(text: str) -> Iterator[tuple[str, Macro]]:
    """The macros and operators that a text defines."""
    for found in _DEFINITION.finditer(text):
        body = Tokens(text[found.end() :], {}).group()
        if found["operator"]:
            body = [r"\operatorname", "{", *body, "}"]
        count = int(found["count"] or len(found["parameters"]) // 2)
        yield found["name"], Macro(count, body)


class Tokens:
    """The tokens still to be read."""

    def __init__(self, text: str, macros: Mapping[str, Macro]) -> None:
        self._pending = split(text)[::-1]  # the next one is last
        self._macros = macros
        self._expanded = 0

    def peek(self) -> str:
        """The next token that is neither a space nor a macro; empty at the end."""
        while token := self._peek_unexpanded():
            macro = self._macros.get(token) or _BUILT_IN.get(token)
            if not macro:
                return token
            self._pending.pop()
            self._expand(token, macro)
        return ""

    def take(self) -> str:
        """The next token, which must exist."""
        if not self.peek():
            raise UnusableFormula("it ends too early")
        return self._pending.pop()

    def accept(self, *wanted: str) -> str:
        """Take the next token if it is one of these; otherwise the empty string."""
        return self._pending.pop() if self.peek() in wanted else ""

    def expect(self, wanted: str) -> None:
        """Take a token that must come next."""
        if not self.accept(wanted):
            raise UnusableFormula(f"a {wanted} is missing")

    def push(self, tokens: list[str]) -> None:
        """Put tokens in front of the rest."""
        self._pending += reversed(tokens)

    def ahead(self, count: int) -> str:
        """The text of the next few tokens as they stand."""
        return "".join(self._pending[: -count - 1 : -1])

    def group(self) -> list[str]:
        """An argument as it stands: one token, or those between braces."""
        if not self._peek_unexpanded():
            raise UnusableFormula("it ends too early")
        first = self._pending.pop()
        return self._until("}") if first == "{" else [first]

    def optional(self) -> list[str]:
        """An argument in square brackets, if one comes next."""
        if self._peek_unexpanded() != "[" or "]" not in self._pending:
            return []
        self._pending.pop()
        return self._until("]")

    def _until(self, closing: str) -> list[str]:
        tokens: list[str] = []
        depth = 0
        while self._pending:
            token = self._pending.pop()
            if token == closing and depth == 0:
                return tokens
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        raise UnusableFormula(f"a {closing} is missing")

    def _peek_unexpanded(self) -> str:
        pending = self._pending
        while pending and pending[-1] == " ":
            pending.pop()
        return pending[-1] if pending else ""

    def _expand(self, name: str, macro: Macro) -> None:
        arguments = {f"#{number + 1}": self.group() for number in range(macro.parameters)}
        for token in reversed(macro.body):
            part = arguments.get(token, [token])
            self._expanded += len(part) + 1
            if self._expanded > _MOST_EXPANDED:
                raise UnusableFormula(f"{name} expands without end")
            self.push(part)
