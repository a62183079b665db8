"""A formula as LaTeX (amsmath and amssymb), written from the MathML that Typst makes of it."""

import re
import unicodedata
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby
from xml.etree.ElementTree import Element

from glimt.formula.mathml import tree

_SYMBOLS = {
    entry[0]: f"\\{entry[1:]} "
    for entry in files(__package__).joinpath("latex-symbols.txt").read_text("utf-8").split()
} | {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    "\\": "\\backslash ", "^": "\\hat{}", "~": "\\sim ", "−": "-", "∗": "*", "‖": "\\|", "∶": ":",
    "′": "\\prime ", "″": "\\prime\\prime ", "‴": "\\prime\\prime\\prime ", "°": "^\\circ ",
    "≔": ":=", "≕": "=:", "⟦": "[\\![", "⟧": "]\\!]", "≢": "\\not\\equiv ", "≉": "\\not\\approx ",
    "≄": "\\not\\simeq ", "∌": "\\not\\ni ", "⊄": "\\not\\subset ", "⊅": "\\not\\supset ",
    "\u00a0": "~", "\u200b": "",
}  # fmt: skip
_IN_TEXT = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": "\\textbackslash{}", "^": "\\textasciicircum{}", "~": "\\textasciitilde{}",
}  # fmt: skip
#: By the words in a letter's Unicode name; the first that fits.
_STYLES = (
    ("BOLD SCRIPT", "\\boldsymbol{\\mathcal{%s}}"), ("BOLD ITALIC", "\\boldsymbol{%s}"),
    ("SCRIPT", "\\mathcal{%s}"), ("FRAKTUR", "\\mathfrak{%s}"), ("BLACK-LETTER", "\\mathfrak{%s}"),
    ("DOUBLE-STRUCK", "\\mathbb{%s}"), ("SANS-SERIF", "\\mathsf{%s}"),
    ("MONOSPACE", "\\mathtt{%s}"), ("BOLD", "\\mathbf{%s}"),
)  # fmt: skip
#: Each accent's command on one symbol, and on several.
_ACCENTS = {
    "\u0300": ("grave",), "\u0301": ("acute",), "\u0302": ("hat", "widehat"),
    "\u0303": ("tilde", "widetilde"), "\u0304": ("bar", "overline"), "\u0305": ("overline",),
    "\u0306": ("breve",), "\u0307": ("dot",), "\u0308": ("ddot",), "\u20db": ("dddot",),
    "\u030a": ("mathring",), "\u030c": ("check",), "\u0332": ("underline",), "\u0338": ("cancel",),
    "\u20d6": ("overleftarrow",), "\u20d7": ("vec", "overrightarrow"),
    "\u20e1": ("overleftrightarrow",), "\u20d1": ("overset{\\rightharpoonup}",),
    "⏞": ("overbrace",), "⏟": ("underbrace",),
}  # fmt: skip
_OPERATORS = re.compile(
    "arccos|arcsin|arctan|arg|cosh?|coth?|csc|deg|det|dim|exp|gcd|hom|inf|ker|lg|lim|liminf|limsup"
    "|ln|log|max|min|Pr|sec|sinh?|sup|tanh?"
)
_TAKES_LIMITS = re.compile(
    r"\\(sum|prod|coprod|big[a-z]+|lim|m(ax|in)|sup|inf|det|gcd|Pr|(ov|und)erbrace)\b"
)
_MATRICES = {"()": "pmatrix", "[]": "bmatrix", "{}": "Bmatrix", "||": "vmatrix", "‖‖": "Vmatrix"}
_OPENING, _CLOSING = frozenset("([{⟨⌊⌈|‖"), frozenset(")]}⟩⌋⌉|‖")
_TALL = frozenset({"mfrac", "mtable", "munder", "munderover"})
_ARROWS = {"→": "xrightarrow", "←": "xleftarrow"}


def to_latex(formula: str) -> str:
    """Without `$`. Raises InputError if the formula does not compile."""
    latex = re.sub(" +", " ", _row(tree(formula)))
    latex = re.sub(
        r"(^|[{(\[&,=]|\\\\) ?([-+]) ", lambda m: m[1] + " " * (m[1] in "&,=\\\\") + m[2], latex
    )
    return re.sub(r"(?<!\\) (?=[}_^,)\]'])", "", latex).strip()


def _row(elements: Iterable[Element]) -> str:
    return "".join(map(_latex, elements))


def _latex(element: Element) -> str:
    match element.tag, list(element):
        case "mi" | "mn" | "mo" | "mtext", _:
            return _token(element)
        case "mspace", _:
            width = float(element.get("width", "0").removesuffix("em"))
            return "\\qquad " if width >= 2 else "\\quad " if width >= 0.9 else "\\, " * (width > 0)
        case "mfrac", [top, bottom]:
            command = "genfrac{}{}{0pt}{}" if element.get("linethickness") == "0" else "frac"
            return f"\\{command}{{{_latex(top)}}}{{{_latex(bottom)}}}"
        case "msqrt", _:
            return f"\\sqrt{{{_row(element)}}}"
        case "mroot", [radicand, index]:
            return f"\\sqrt[{_grouped(index)}]{{{_latex(radicand)}}}"
        case "msub", [base, below]:
            return _scripted(base, below, None)
        case "msup", [base, above]:
            return _scripted(base, None, above)
        case "msubsup", [base, below, above]:
            return _scripted(base, below, above)
        case "munder", [base, below]:
            return _stacked(base, below, None)
        case "mover", [base, above]:
            return _stacked(base, None, above)
        case "munderover", [base, below, above]:
            return _stacked(base, below, above)
        case "mmultiscripts", [base, below, above, _, below_left, above_left]:
            return "{}" + _scripts(below_left, above_left) + _scripted(base, below, above)
        case "mtable", _:
            return _table(element) if len(element) else ""
    return _fenced(list(element))


def _token(element: Element) -> str:
    text = element.text or ""
    plain = unicodedata.normalize("NFKC", text)
    style = _style(text[:1])
    if element.tag == "mo" and plain.isascii() and plain[:1].isalpha():
        name = plain.replace(" ", "")
        if _OPERATORS.fullmatch(name):
            return f"\\{name} "
        return "\\mathrm{d}" if name == "d" else f"\\operatorname{{{_characters(plain)}}}"
    if element.tag == "mtext" and (not style or " " in text or not plain.isalnum()):
        command = {
            "\\mathbf{%s}": "textbf",
            "\\mathsf{%s}": "textsf",
            "\\mathtt{%s}": "texttt",
        }.get(style, "text")
        return f"\\{command}{{{''.join(_IN_TEXT.get(char, char) for char in plain)}}}" * bool(text)
    if element.get("mathvariant") == "normal" and text.isascii() and text.isalpha():
        return f"\\mathrm{{{text}}}"
    latex = _characters(text)
    is_infix = (
        element.tag == "mo" and element.get("form") != "prefix" and text not in "()[]{}|‖⟨⟩,;.!/′″‴"
    )
    return f" {latex} " if is_infix else latex + " " * (text in ",;")


def _characters(text: str) -> str:
    latex = ""
    for style, chars in groupby(re.sub("[\ufe00-\ufe0f]", "", text), _style):
        run = "".join(
            _SYMBOLS.get(char) or _SYMBOLS.get(_unstyled(char), _unstyled(char)) for char in chars
        )
        if style == "\\mathbf{%s}" and "\\" in run:
            style = "\\boldsymbol{%s}"
        latex += (style or "%s") % run
    return latex.replace("mathcal", "mathscr") if "\ufe01" in text else latex


def _style(char: str) -> str:
    name = unicodedata.name(char, "") if char and char not in _SYMBOLS else ""
    return next((style for words, style in _STYLES if words in name), "")


def _unstyled(char: str) -> str:
    """One step of decomposition: a full one would also lose the difference of ϕ from φ."""
    kind, _, code = unicodedata.decomposition(char).partition(" ")
    return chr(int(code, 16)) if kind == "<font>" else char


def _grouped(element: Element) -> str:
    latex = _latex(element).strip()
    return latex if len(latex) == 1 and latex.isalnum() else f"{{{latex}}}"


def _scripts(below: Element | None, above: Element | None) -> str:
    lower = "" if below is None else _grouped(below)
    upper = "" if above is None else _grouped(above)
    upper = (
        "'" * upper.count("prime")
        if re.fullmatch(r"\{(\\prime ?)+\}", upper)
        else "^" * bool(upper) + upper
    )
    return re.sub(r"^_\{\}|\^\{\}$", "", "_" * bool(lower) + lower + upper)


def _scripted(base: Element, below: Element | None, above: Element | None) -> str:
    latex = _latex(base).strip()
    if (
        not latex
        or base.tag in ("msub", "msup", "msubsup", "mmultiscripts")
        or latex.startswith("^")
    ):
        latex = f"{{{latex}}}"
    return latex + _scripts(below, above) + " " * (base.tag == "mo")


def _stacked(base: Element, below: Element | None, above: Element | None) -> str:
    body = _latex(base).strip()
    mark = above if below is None else below
    if mark is not None and (commands := _ACCENTS.get(mark.text or "")):
        return f"\\{commands[-(base.tag == 'mrow')]}{{{body}}}"
    if _TAKES_LIMITS.match(body) and base.tag != "mrow":
        return f"{body}{_scripts(below, above)} "
    if base.text in _ARROWS:
        under = "" if below is None else f"[{_grouped(below)}]"
        return f" \\{_ARROWS[base.text]}{under}{{{'' if above is None else _latex(above)}}} "
    for command, script in (("underset", below), ("overset", above)):
        if script is not None:
            body = f"\\{command}{{{_latex(script)}}}{{{body}}}"
    return body


def _table(table: Element, environment: str = "matrix") -> str:
    kinds = table.get("class", "").split()
    if "multiline-equation" in kinds and environment == "matrix":
        environment = "aligned" if "aligned" in kinds else "gathered"
    rows = [" & ".join(_row(cell).strip() for cell in row) for row in table]
    rows = ["{}" * row.startswith("[") + row for row in rows]  # `\\[` would begin a length
    return f"\\begin{{{environment}}} " + " \\\\ ".join(rows) + f" \\end{{{environment}}}"


def _fenced(parts: list[Element]) -> str:
    """A row, with any delimiters at its ends grown to fit."""
    if len(parts) < 2:
        return _row(parts)
    left, right = (
        part.text or ""
        if part.tag == "mo" and part.text in allowed and part.get("stretchy") != "false"
        else ""
        for part, allowed in ((parts[0], _OPENING), (parts[-1], _CLOSING))
    )
    inner = parts[bool(left) : len(parts) - bool(right)]
    if len(inner) == 1 and inner[0].tag == "mtable":
        if left + right in _MATRICES:
            return _table(inner[0], _MATRICES[left + right])
        if left + right == "{" and len(inner[0][0]) <= 2:
            return _table(inner[0], "cases").replace("& \\quad ", "& ")
    if len(inner) == 1 and inner[0].get("linethickness") == "0" and left + right == "()":
        return f"\\binom{{{_latex(inner[0][0])}}}{{{_latex(inner[0][1])}}}"
    if not left + right or not any(below.tag in _TALL for part in inner for below in part.iter()):
        return _row(parts)
    return f"\\left{_characters(left) or '.'}{_row(inner)}\\right{_characters(right) or '.'}"
