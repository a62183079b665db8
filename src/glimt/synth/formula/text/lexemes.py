"""Splits a label into the units that the formula vocabulary is made of."""

import re

from glimt.synth.formula.text.symbols import FUNCTIONS

MOST_LEXEMES = 250
"""In the label of a synthetic formula."""

_CALL = "|".join(re.escape(name) for name in sorted(FUNCTIONS))
_SHORTHAND = r"<==>|<-->|<=>|<->|<--|<==|-->|==>|\|->|->>|>->|->|<-|=>|<=|>=|!=|:=|=:|<<|>>|~>"
_LEXEME = re.compile(
    rf"""[ ]?(?:
        "[^"]*"?                                # a string, which is then spelt out
      | \\[^ ]                                  # an escaped character
      | \#(?:none|true)
      | (?=[a-z.]+\()(?:{_CALL})\(              # a function with its bracket
      | [A-Za-z]{{2,}}(?:\.[A-Za-z]+)*:?        # a symbol's or an argument's name
      | {_SHORTHAND}
      | .
    )""",
    re.DOTALL | re.VERBOSE,
)
_CHARACTER = re.compile(" ?.", re.DOTALL)


def tokenize(label: str) -> list[str]:
    """A label's lexemes, each with its leading space. Joined, they give the label back."""
    lexemes: list[str] = []
    for lexeme in _LEXEME.findall(label):
        if lexeme.startswith(('"', ' "')):
            lexemes += _CHARACTER.findall(lexeme)
        else:
            lexemes.append(lexeme)
    return lexemes
