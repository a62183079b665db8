"""Characters as LaTeX that pdflatex, with amsmath and amssymb, and KaTeX both print."""

import re
import unicodedata
from importlib.resources import files
from itertools import groupby

#: A circle for the next symbol to overprint, with the step back in each of the four math styles.
_RING = r"\;{\bigcirc}\mathchoice" + r"{\mkern-%dmu}" * 4
#: What neither package has a command for is put together from what they have.
_COMPOSED = {
    "≔": ":=", "≕": "=:", "⩴": "::=", "∷": "::", "‼": "!!",
    "⟦": r"[\![", "⟧": r"]\!]", "⟪": r"\langle\!\langle ", "⟫": r"\rangle\!\rangle ",
    "⦀": r"|\!|\!|", "⨌": r"\iint\!\!\!\iint ",
    "∯": _RING % (28, 22, 22, 22) + r"\iint ", "∰": _RING % (32, 25, 25, 25) + r"\iiint ",
    "⋰": r"\mathinner{\raisebox{0.1em}{.}\,\raisebox{0.4em}{.}\,\raisebox{0.7em}{.}}",
    "≝": r"\overset{\mathrm{def}}{=}", "≞": r"\overset{\mathrm{m}}{=}", "≟": r"\overset{?}{=}",
    "≙": r"\overset{\wedge}{=}", "≚": r"\overset{\vee}{=}", "≛": r"\overset{\star}{=}",
    "°": r"{}^\circ ", "′": "{}'", "″": "{}''", "‴": "{}'''", "⁗": "{}''''",
}  # fmt: skip
_SYMBOLS = {
    **{
        entry[0]: f"\\{entry[1:]} "
        for entry in files(__package__).joinpath("latex-symbols.txt").read_text("utf-8").split()
    },
    **_COMPOSED,
    **{char: f"\\{char}" for char in "#$%&_{}"},
    "\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", "−": "-", "∗": "*", "‖": r"\|", "∶": ":",
    "∕": "/", "‐": r"\text{-}", "–": r"\text{--}", "—": r"\text{---}", "\u00a0": "~", "\u200b": "",
    "𝓁": r"\ell ", "𝓵": r"\boldsymbol{\ell}", "𝕜": r"\Bbbk ",
}  # fmt: skip
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
#: Stands for a space that is printed, until the spaces of the source have been tidied.
TEXT_SPACE = "\0"
_IN_TEXT = str.maketrans({char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "°": r"\textdegree{}",
    "‐": "-", "–": r"\textendash{}", "—": r"\textemdash{}", " ": TEXT_SPACE,
})  # fmt: skip
#: By the words in a character's Unicode name, the first that fit: the form of a Latin capital, of a
#: small Latin letter or digit, and of a Greek letter. TeX's script and blackboard fonts have only
#: capitals, with unrelated symbols in the other places.
_BOLD = r"\boldsymbol{%s}"
_STYLES = {
    "BOLD SCRIPT": (r"\boldsymbol{\mathcal{%s}}", _BOLD, _BOLD),
    "SCRIPT": (r"\mathcal{%s}", "%s", "%s"),
    "BOLD FRAKTUR": (r"\boldsymbol{\mathfrak{%s}}",) * 3,
    "FRAKTUR": (r"\mathfrak{%s}",) * 3,
    "BLACK-LETTER": (r"\mathfrak{%s}",) * 3,
    "DOUBLE-STRUCK": (r"\mathbb{%s}", r"\mathbf{%s}", _BOLD),
    "SANS-SERIF BOLD": (r"\textbf{\textsf{%s}}", r"\textbf{\textsf{%s}}", _BOLD),
    "SANS-SERIF": (r"\mathsf{%s}",) * 3,
    "MONOSPACE": (r"\mathtt{%s}",) * 3,
    "BOLD ITALIC": (_BOLD,) * 3,
    "BOLD": (r"\mathbf{%s}", r"\mathbf{%s}", _BOLD),
    "ITALIC": ("%s",) * 3,
}
_TEXT_COMMANDS = {
    "BOLD": "textbf", "ITALIC": "textit", "SANS-SERIF": "textsf", "MONOSPACE": "texttt",
}  # fmt: skip
_ROUNDHAND, _SLASH = "\ufe01", "\u0338"
_SELECTORS = re.compile("[\ufe00-\ufe0f]")
_LIGATURE = re.compile("-(?=-)|[!?](?=`)")


def in_math(text: str) -> str:
    spelt = map(_form_and_body, _SELECTORS.sub("", text))
    latex = "".join(
        form % "".join(body for _, body in run) for form, run in groupby(spelt, lambda one: one[0])
    )
    return latex.replace(r"\mathcal", r"\mathscr") if _ROUNDHAND in text else latex


def in_text(text: str) -> str:
    """Quoted text. A symbol in it steps out into math."""
    style = next(filter(None, map(_style, text)), "")
    is_word = style != "ITALIC" and unicodedata.normalize("NFKC", text).isalnum()
    if style and (is_word or style not in _TEXT_COMMANDS):
        return f"\\{TEXT_SPACE}".join(map(in_math, text.split(" ")))
    latex = ""
    for is_math, chars in groupby(_SELECTORS.sub("", text), _needs_math):
        if is_math:
            latex += in_math("".join(chars))
        else:
            run = _LIGATURE.sub(r"\g<0>{}", "".join(map(_unstyled, chars)).translate(_IN_TEXT))
            latex += f"\\{_TEXT_COMMANDS.get(style, 'text')}{{{run}}}"
    return latex


def _needs_math(char: str) -> bool:
    plain = _unstyled(char)
    return (
        not plain.isascii()
        and ord(plain) not in _IN_TEXT
        and _form_and_body(char)[0] != r"\text{%s}"
    )


def _form_and_body(char: str) -> tuple[str, str]:
    if char in _SYMBOLS:
        return "%s", _SYMBOLS[char]
    base, slash, _ = unicodedata.normalize("NFD", char).partition(_SLASH)
    if base and slash:
        return "%s", "\\not" + _SYMBOLS.get(base, f" {base}")
    style, plain = _style(char), _unstyled(char)
    if plain in _LIKE_LATIN:
        plain = _LIKE_LATIN[plain]
        if not style:
            return r"\mathrm{%s}", plain
    if not style:
        return "%s" if char.isascii() else r"\text{%s}", char
    capital, small, greek = _STYLES[style]
    if plain.isascii():
        return capital if plain.isupper() else small, plain
    body = _SYMBOLS.get(plain, plain)
    return greek, body.replace("\\", "\\var") if "ITALIC" in _name(
        char
    ) and plain in "ΓΔΘΛΞΠΣΥΦΨΩ" else body


def _name(char: str) -> str:
    return unicodedata.name(char, "")


def _style(char: str) -> str:
    if _unstyled(char) == char:
        return ""
    return next((words for words in _STYLES if words in _name(char)), "ITALIC")  # as ℎ is


def _unstyled(char: str) -> str:
    """One step of decomposition: a full one would also lose the difference of ϕ from φ."""
    kind, _, code = unicodedata.decomposition(char).partition(" ")
    return chr(int(code, 16)) if kind == "<font>" else char
