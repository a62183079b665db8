"""A formula as LaTeX (amsmath and amssymb), written from the MathML that Typst makes of it."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from glimt.formula.latex_idioms import DEFINED_OPERATORS, with_idioms
from glimt.formula.latex_symbols import TEXT_SPACE, in_math, in_text
from glimt.formula.mathml import tree

#: Each accent's command on one symbol, and on several.
_ACCENTS = {
    "\u0300": ("grave",), "\u0301": ("acute",), "\u0302": ("hat", "widehat"),
    "\u0303": ("tilde", "widetilde"), "\u0304": ("bar", "overline"), "\u0305": ("overline",),
    "\u0306": ("breve",), "\u0307": ("dot",), "\u0308": ("ddot",), "\u20db": ("dddot",),
    "\u20dc": ("ddddot",), "\u030a": ("mathring",), "\u030c": ("check",), "\u0332": ("underline",),
    "\u0338": ("cancel",), "\u20d6": ("overleftarrow",), "\u20d7": ("vec", "overrightarrow"),
    "\u20e1": ("overleftrightarrow",), "\u20d0": ("overset{\\leftharpoonup}",),
    "\u20d1": ("overset{\\rightharpoonup}",), "\u030b": ("overset{\\prime\\prime}",),
    "⏜": ("overset{\\frown}",), "⏝": ("underset{\\smile}",),
    **dict.fromkeys("⏞⎴⏠", ("overbrace",)), **dict.fromkeys("⏟⎵⏡", ("underbrace",)),
}  # fmt: skip
_TAKES_LIMITS = re.compile(
    r"\\(sum|prod|coprod|big(?!star|circ)[a-z]+|lim(inf|sup)?|m(ax|in)|sup|inf|det|gcd|Pr)"
    r"|\\(ov|und)erbrace\{.*\}"
)
_MATRICES = {
    "": "matrix", "()": "pmatrix", "[]": "bmatrix", "{}": "Bmatrix", "||": "vmatrix",
    "‖‖": "Vmatrix",
}  # fmt: skip
_MOST_MATRIX_COLUMNS = 10  # amsmath's MaxMatrixCols
_DELIMITERS = frozenset("([{⟨⌊⌈⟦|‖⟧⌉⌋⟩}])")
_DOUBLED = {"⟦": "[", "⟧": "]"}
_TALL = frozenset({"mfrac", "mtable", "munder", "munderover"})
_ARROWS = {"→": "xrightarrow", "←": "xleftarrow"}
_RAISED = {"°": "\\circ ", **{char: "\\prime " * n for n, char in enumerate("′″‴⁗", 1)}}
_POINTS_IN_AN_EM = 11


def to_latex(formula: str) -> str:
    """Without `$`. Raises InputError if the formula does not compile."""
    latex = re.sub(" +", " ", _row(tree(formula)))
    latex = re.sub(
        r"(^|[{(\[&,=]|\\\\) ?([-+]) ", lambda m: m[1] + " " * (m[1] in "&,=\\\\") + m[2], latex
    )
    return re.sub(r"(?<!\\) (?=[}_^,)\]'])", "", latex).strip().replace(TEXT_SPACE, " ")


def _row(elements: Iterable[Element], is_bracketed: bool = False) -> str:
    latex = ""
    for element in with_idioms(list(elements), is_bracketed):
        piece = _latex(element)
        if element.text in _RAISED and latex and not _ends_in_script(latex):
            piece = piece.strip().removeprefix("{}") + " "
        latex += " " * bool(piece[:1].isalpha() and re.search(r"\\[A-Za-z]+$", latex)) + piece
    return latex


def _latex(element: Element) -> str:
    match element.tag, list(element):
        case "mi" | "mn" | "mo", _:
            return _token(element)
        case "mtext", _:
            return in_text(element.text or "")
        case "mspace", _:
            return _space(element.get("width", ""))
        case "pmod", _:
            return f" \\pmod{{{_row(element).strip()}}}"
        case "latex", _:  # spelt already
            return element.text or ""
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
            before = "{}" + _scripts(below_left, above_left)
            return before + _scripted(base, below, above)
        case "mtable", _:
            return _table(element) if len(element) else ""
    return _fenced(list(element))


def _token(element: Element) -> str:
    text = element.text or ""
    name = "".join(text.split())
    if element.tag == "mo" and name.isascii() and name[:1].isalpha():
        if name in DEFINED_OPERATORS:
            return f"\\{name} "
        if name in ("d", "D"):
            return f"\\mathrm{{{name}}}"
        return "\\operatorname{" + "\\,".join(map(in_math, text.split())) + "}"
    if element.get("mathvariant") == "normal" and text.isascii() and text.isalpha():
        return f"\\mathrm{{{text}}}"
    latex = in_math(text)
    is_infix = (
        element.tag == "mo" and element.get("form") != "prefix" and text not in "()[]{}|‖⟨⟩,;.!/′″‴"
    )
    return f" {latex} " if is_infix else latex + " " * (text in ",;")


def _space(width: str) -> str:
    ems = sum(
        float(number) / (_POINTS_IN_AN_EM if unit == "pt" else 1)
        for number, unit in re.findall(r"(-?[\d.]+)(em|pt)", width)
    )
    if ems >= 0.9:
        return "\\qquad " if ems >= 2 else "\\quad "
    return "\\, " if ems > 0 else "\\! " * (ems < 0)


def _grouped(element: Element) -> str:
    if element.get("class") == "multiline-equation" and len(element):
        return f"{{\\substack{{{_cells(element)}}}}}"
    latex = _latex(element).strip()
    return latex if len(latex) == 1 and latex.isalnum() else f"{{{latex}}}"


def _superscript(element: Element) -> str:
    """Degrees and primes are raised already."""
    for part in element if element.tag == "mrow" else [element]:
        if part.text in _RAISED and part.tag != "mtext":
            part.tag, part.text = "latex", _RAISED[part.text]
    return _grouped(element)


def _scripts(below: Element | None, above: Element | None) -> str:
    lower = "" if below is None else _grouped(below)
    upper = "" if above is None else _superscript(above)
    upper = (
        "'" * upper.count("prime")
        if re.fullmatch(r"\{(\\prime ?)+\}", upper)
        else "^" * bool(upper) + upper
    )
    return re.sub(r"^_\{\}|\^\{\}$", "", "_" * bool(lower) + lower + upper)


def _ends_in_script(latex: str) -> bool:
    """Whether another script would be a double one."""
    latex, count = re.sub(r"\\[^A-Za-z]", "x", latex), 1
    while count:
        latex, count = re.subn(r"\{[^{}]*\}", "x", latex)
    return bool(re.search(r"('|[_^](\w|\\[A-Za-z]+)) *$", latex))


def _scripted(base: Element, below: Element | None, above: Element | None) -> str:
    latex = _latex(base).strip()
    # Braces would not always do: TeX drops them round an accent with its scripts.
    anchor = "{}" * (not latex or _ends_in_script(latex))
    return latex + anchor + _scripts(below, above) + " " * (base.tag == "mo")


def _stacked(base: Element, below: Element | None, above: Element | None) -> str:
    body = _latex(base).strip()
    marks = [script for script in (below, above) if script is not None]
    if len(marks) == 1 and (commands := _ACCENTS.get(marks[0].text or "")):
        return f"\\{commands[-(base.tag == 'mrow')]}{{{body}}}"
    if base.tag != "mrow" and not _ends_in_script(body):
        if _TAKES_LIMITS.fullmatch(body):
            return f"{body}{_scripts(below, above)} "
        if base.tag == "mo" and body.startswith("\\operatorname"):
            return f"{body.replace('{', '*{', 1)}{_scripts(below, above)} "
        if re.search(r"\\[io]*int$", body):
            return f"{body}\\limits{_scripts(below, above)} "
    if base.text in _ARROWS:
        under = "" if below is None else f"[{_grouped(below)}]"
        return f" \\{_ARROWS[base.text]}{under}{{{'' if above is None else _latex(above)}}} "
    for command, script in (("underset", below), ("overset", above)):
        if script is not None:
            label = _grouped(script)
            body = f"\\{command}{label if label[0] == '{' else f'{{{label}}}'}{{{body}}}"
    return body


def _cells(table: Element) -> str:
    rows = [" & ".join(_row(cell).strip() for cell in row) for row in table]
    rows = ["{}" * row.startswith(("[", "*")) + row for row in rows]  # either would extend `\\`
    lines = [*table.get("rowlines", "").split(), *["none"] * len(rows)]
    breaks = [" \\\\ " + "\\hline " * (line == "solid") for line in lines[: len(rows) - 1]]
    return "".join(start + row for start, row in zip(["", *breaks], rows, strict=True))


def _table(table: Element, left: str = "", right: str = "") -> str:
    kinds, width = table.get("class", "").split(), max(map(len, table))
    bars = [*table.get("columnlines", "").split(), *["none"] * width][:width]
    align = "l" if {"cases", "left-align"} & {*kinds} else "r" if "right-align" in kinds else "c"
    cells, columns = re.sub("^([-+]) ", r"\1", _cells(table)), ""
    if "cases" in kinds and (left, right) == ("{", "") and width <= 2:
        name, cells, left = "cases", cells.replace("& \\quad ", "& "), ""
    elif "aligned" in kinds and "cases" not in kinds and "\\hline" not in cells:
        name = "aligned"
    elif "multiline-equation" in kinds:
        name = "gathered"
    elif align != "c" or width > _MOST_MATRIX_COLUMNS or "solid" in bars or "\\hline" in cells:
        name, columns = "array", "{" + "".join(align + "|" * (bar == "solid") for bar in bars) + "}"
    elif left + right in _MATRICES:
        name, left, right = _MATRICES[left + right], "", ""
    else:
        name = "matrix"
    return _grown(left, f"\\begin{{{name}}}{columns} {cells} \\end{{{name}}}", right)


def _fenced(parts: list[Element]) -> str:
    """A row, with any delimiters at its ends grown to fit."""
    if len(parts) < 2:
        return _row(parts)
    # Typst marks a delimiter that it did not pair as not stretchy, or gives it its own spacing.
    left, right = (
        part.text
        if part.tag == "mo"
        and part.text in _DELIMITERS
        and part.get("stretchy") != "false"
        and not (part.text in "|‖" and part.get("lspace") and part.get("rspace"))
        else ""
        for part in (parts[0], parts[-1])
    )
    inner = parts[bool(left) : len(parts) - bool(right)]
    if len(inner) == 1 and inner[0].tag == "mtable" and len(inner[0]):
        return _table(inner[0], left, right)
    if len(inner) == 1 and inner[0].get("linethickness") == "0" and left + right == "()":
        return f"\\binom{{{_latex(inner[0][0])}}}{{{_latex(inner[0][1])}}}"
    if len(inner) == 1 and inner[0].tag == "mrow" and left + right in ("()", "[]", "{}"):
        body = _fenced_content(inner[0])
    else:
        body = _row(inner)
    if any(_is_tall(below) for part in inner for below in part.iter()):
        return _grown(left, body, right)
    return in_math(left) + body + in_math(right)


def _is_tall(element: Element) -> bool:
    return element.tag in _TALL and element.get("accentunder") != "true"


def _fenced_content(row: Element) -> str:
    is_plain = len(row) < 2 or not {row[0].text, row[-1].text} & _DELIMITERS
    return _row(row, is_bracketed=True) if is_plain else _latex(row)


def _grown(left: str, body: str, right: str) -> str:
    if not left + right:
        return body
    if left in _DOUBLED or right in _DOUBLED:
        inner = _grown(_DOUBLED.get(left, ""), body, _DOUBLED.get(right, ""))
        body = "\\!\\!" * (left in _DOUBLED) + inner + "\\!\\!" * (right in _DOUBLED)
    left, right = (in_math(_DOUBLED.get(side, side)) or "." for side in (left, right))
    return f"\\left{left}{body}\\right{right}"
