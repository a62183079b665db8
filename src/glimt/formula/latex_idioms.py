"""Finds in a row of MathML what a person would type as `\\mid`, `\\pmod` or `\\operatorname`."""

from copy import deepcopy
from xml.etree.ElementTree import Element

DEFINED_OPERATORS = frozenset(
    """arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf
    limsup ln log max min Pr sec sin sinh sup tan tanh""".split()  # noqa: SIM905
)
#: Operators even with no bracket after them. Any other word before a symbol may be prose or a unit.
_USUAL_OPERATORS = frozenset(
    """ad adj arccot arcosh argmax argmin arsinh artanh aut card codim coker colim corr cov curl
    diag diam dist div dom erf erfc ext gal grad hom im ker logit ord proj rank re relu res rot sgn
    sign softmax span spec supp tor tr trace var vol""".split()  # noqa: SIM905
)
_SCRIPTED = frozenset({"msub", "msup", "msubsup", "munder", "mover", "munderover"})
_WORD_SPACE = "0.2222em"  # what Typst keeps of a space beside quoted text or a bar


def with_idioms(row: list[Element], is_bracketed: bool) -> list[Element]:
    """The row with those parts replaced, and without the spaces that LaTeX then adds itself."""
    places = [at for at, part in enumerate(row) if part.tag != "mspace"]
    parts: list[Element | None] = [None, *(row[at] for at in places), None]
    bars = sum(part.text == "|" for part in row)
    found: list[Element | None] = list(row)
    for at, before, part, after in zip(places, parts, parts[1:], parts[2:], strict=False):
        assert part is not None
        spaces = [
            place
            for place in (at - 1, at + 1)
            if 0 <= place < len(row) and row[place].get("width") == _WORD_SPACE
        ]
        is_between = before is not None and after is not None
        if part.tag == "mo" and part.text == "|":
            is_alone = is_bracketed and bars == 1
            if is_between and (is_alone or len(spaces) == 2 or part.get("fence") == "false"):
                found[at] = _spelt(" \\mid ")
        elif part.tag == "mo" and part.text == "mod" and is_between:
            found[at] = _spelt(" \\bmod ")
        elif before is not None and (modulus := _modulus(part)):
            found[at] = pmod = Element("pmod")
            pmod.extend(modulus)
            spaces = [at - 1] * (row[at - 1].tag == "mspace")
        elif after is not None and _is_operator(part, after, row[at + 1] is after):
            found[at] = operator = deepcopy(part)
            _base(operator).tag, _base(operator).attrib = "mo", {}
        else:
            continue
        for place in spaces:
            found[place] = None
    return [part for part in found if part is not None]


def _spelt(latex: str) -> Element:
    token = Element("latex")
    token.text = latex
    return token


def _base(part: Element) -> Element:
    is_accent = "true" in (part.get("accent"), part.get("accentunder"))
    return part[0] if part.tag in _SCRIPTED and not is_accent else part


def _modulus(part: Element) -> list[Element]:
    """The n of (mod n)."""
    match part.tag, [child.text for child in part]:
        case "mrow", ["(", None, ")"] if len(part[1]) > 1 and part[1].tag == "mrow":
            first, *rest = part[1]
            if first.text == "mod":
                return rest[rest[0].tag == "mspace" :]
    return []


def _is_operator(part: Element, after: Element, touches: bool) -> bool:
    word = _base(part).text or ""
    if _base(part).tag != "mtext" or not (word.isascii() and word.isalpha() and len(word) > 1):
        return False
    after = _base(after)
    is_call = after.tag == "mrow" and len(after) > 0 and after[0].text in ("(", "[")
    is_operand = after.tag not in ("mo", "mtext") and after.text not in (".", "/")
    return (is_call and touches) or (is_operand and word.lower() in _USUAL_OPERATORS)
