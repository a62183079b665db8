"""Tells plain Typst math from text that could run code.

Typst math runs code even without `#` (`std.read` reads a file), has no time limit and always has a
package downloader attached. So nothing is compiled until it is known to be math alone.
"""

import re

MAX_LENGTH = 8000
MAX_DEPTH = 40

#: Typst's math functions that only lay out their arguments.
FUNCTIONS = frozenset(
    """abs accent attach bb binom bold cal cancel cases class display frac frak inline italic limits
    lr mat mid mono norm op overbrace overbracket overline overparen overshell primes root round
    sans scr script scripts serif sqrt sscript stretch text underbrace underbracket underline
    underparen undershell upright vec""".split()  # noqa: SIM905
)
#: Names of ready-made content, such as operators and spaces. Every other name is a symbol.
CONTENT = frozenset(
    """arccos arcsin arctan arg cos cosh cot coth csc csch ctg deg det dif Dif dim exp gcd hom id im
    inf ker lcm lg lim liminf limsup ln log max med min mod Pr quad sec sech sin sinc sinh sup tan
    tanh tg thick thin tr wide""".split()  # noqa: SIM905
)

_STRING_OR_ESCAPE = re.compile(r'"(?:[^"\\]|\\.)*"|\\u\{\w*\}|\\.', re.DOTALL)
_LINES = r"(?:hline|vline): *(?:-?\d{1,2}|\(-?\d{1,2}(?:, *-?\d{1,2})*,?\))"
_LITERAL = re.compile(
    r"(?:delim *: *#none|align *: *#(?:left|center|right)|(?:reverse|limits) *: *#(?:true|false)"
    rf"|augment *: *#(?:-?\d{{1,2}}|\({_LINES}(?:, *{_LINES})?\)))(?= *[,;)])"
)
_GAP = re.compile(r"#h\(-?\d{1,2}(?:\.\d+)?(?:em|pt|mm|cm)\)(?![.(\[])")
#: A bracket, a sign that nests, or what parts two terms.
_NESTING = re.compile(r"[()\[\]{}/!]|(?<=[\w)!])(?<!_)[\s+=,;-]+(?=[^\W_]|\()")
_FIELD = re.compile(r"([A-Za-z]{2,})\.[^\W\d]")


def objection(formula: str) -> str | None:
    """Why this text must not be compiled, or None if it is plain math."""
    if len(formula) > MAX_LENGTH:
        return f"it is longer than {MAX_LENGTH:,} characters"
    if re.search("[\ud800-\udfff]", formula):
        return "it is not valid Unicode"
    math = _GAP.sub(" ", _LITERAL.sub(" ", _STRING_OR_ESCAPE.sub(" ", formula)))
    if '"' in math:
        return "a string is not closed"
    if found := re.search(r"#|\$|//|/\*|std|equation", math):
        return f"{found[0]} is not allowed in a formula"
    for name in _FIELD.findall(math):
        if name in FUNCTIONS or name in CONTENT:
            return f"{name} has no variants"
    if _depth(math) > MAX_DEPTH:
        return f"its brackets, fractions and factorials nest more than {MAX_DEPTH} deep"
    return None


def _depth(math: str) -> int:
    """In `a/b/c` and `a!'!` each sign nests all before it, and Typst's stack can overflow."""
    terms, groups = [0], [0]  # for each open bracket: its last term's depth, and its deepest's
    deepest = 0
    for sign in _NESTING.findall(math):
        if sign in "([{":
            terms, groups = [*terms, 0], [*groups, 0]
        elif sign in "/!":
            terms[-1] += 1
        elif sign not in ")]}":
            groups[-1], terms[-1] = max(groups[-1], terms[-1]), 0
        elif len(terms) > 1:
            inner = max(terms.pop(), groups.pop())
            terms[-1] = max(terms[-1], inner)
        deepest = max(deepest, len(terms) - 1, terms[-1])
        if deepest > MAX_DEPTH:
            break
    return deepest
