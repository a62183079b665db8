"""Blocks as LaTeX."""

import re
from collections.abc import Callable

from glimt.page.blocks import Block, Math, Picture
from glimt.page.markup.writer import DOUBTFUL, NO_PICTURE, Writer, as_latex, depth_in_list, label

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    | {char: f"{{{char}}}" for char in "[]`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"□": r"\(\square\)", "−": r"\(-\)"}
)
_HEADINGS = ("section", "subsection", "subsubsection")
_WIDEST = 34  # ems
_DEEPEST = 4  # lists in lists


class Latex(Writer):
    opening = """\
% LuaLaTeX reads every script for which it is given a font; pdfLaTeX only Latin.
\\documentclass{article}
\\usepackage{amsmath, amssymb, mathtools, mathrsfs, bm, cancel, graphicx}
\\begin{document}

"""
    closing = "\n\\end{document}\n"

    def __init__(self, save: Callable[[Picture], str] | None = None) -> None:
        super().__init__(save)
        self._lists = 0  # that are open

    def between(self, before: Block | None, after: Block | None) -> str:
        depth = min(depth_in_list(after), self._lists + 1, _DEEPEST) if after else 0
        ends, starts = max(self._lists - depth, 0), max(depth - self._lists, 0)
        self._lists = depth
        space = super().between(before, after)
        return "\n\\end{itemize}" * ends + space + "\\begin{itemize}\n" * starts

    def escape(self, text: str, before: str) -> str:
        markup = re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))
        return "{}" * (before[-1:] == markup[:1] == "-") + markup

    def stress(self, markup: str, is_bold: bool, is_italic: bool, is_apart: bool) -> str:
        markup = f"\\emph{{{markup}}}" if is_italic else markup
        return f"\\textbf{{{markup}}}" if is_bold else markup

    def code(self, text: str, before: str) -> str:
        return f"\\texttt{{{self.escape(text, before)}}}"

    def listing(self, text: str) -> str:
        if "\\end{verbatim}" in text:
            return "\n\n".join(self.code(line, "").replace(" ", "~") for line in text.split("\n"))
        return f"\\begin{{verbatim}}\n{text}\n\\end{{verbatim}}"

    def math(self, math: Math) -> str:
        latex = as_latex(math)
        markup = f"\\({latex}\\)" if latex else self.escape(math.typst, "")
        return markup + f"% {DOUBTFUL}\n{{}}" * (math.is_doubtful or not latex)

    def display(self, math: Math, number: str | None) -> str:
        if (latex := as_latex(math)) is None:
            return self.math(math)
        tag = number and number.replace("†", r"\dag{}").replace("⋆", r"$\star$")
        tagged = f" \\tag{{{tag}}} \\label{{{label(number)}}}" if number else ""
        return f"\\[ {latex}{tagged} \\]" + f" % {DOUBTFUL}" * math.is_doubtful

    def picture(self, picture: Picture, path: str | None) -> str:
        scale = min(1, _WIDEST / picture.width, 1.4 * _WIDEST / picture.height)
        width, height = (f"{scale * side:.1f}em" for side in (picture.width, picture.height))
        if path is None:
            return f"\\framebox[{width}]{{\\rule{{0pt}}{{{height}}}}}"
        return f"\\includegraphics[width={width}]{{{path}}}"

    def figure(self, picture: Picture, path: str | None) -> str:
        note = f" % {NO_PICTURE}" * (not path)
        return f"\\begin{{center}}\n{self.picture(picture, path)}{note}\n\\end{{center}}"

    def note(self, markup: str) -> str:
        return f"\\footnote{{{markup}}}"

    def heading(self, markup: str, level: int) -> str:
        return f"\\{_HEADINGS[min(level, len(_HEADINGS)) - 1]}*{{{markup}}}"

    def item(self, markup: str, level: int, number: str | None) -> str:
        return f"\\item{f'[{number}.]' if number else ''} {markup}"

    def table(self, rows: list[list[str]]) -> str:
        lines = "".join(f"{{}}{' & '.join(row)} \\\\ \\hline\n" for row in rows)
        return f"\\begin{{tabular}}{{{'|l' * len(rows[0])}|}}\n\\hline\n{lines}\\end{{tabular}}"
