"""Typeset formulas with pdflatex, in the font packages that papers and slides really use."""

import re
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

_SECONDS = 120  # for one document
_HEAD = r"\documentclass{article}\usepackage{amsmath,amssymb}"
#: Each formula is a page of its own size, after a line in the log that parts their errors.
_BODY = r"""
\pdfcompresslevel=0 \pdfobjcompresslevel=0 \pdfhorigin=4pt \pdfvorigin=4pt \hoffset=0pt \voffset=0pt
\makeatletter\@ifundefined{mathscr}{\IfFileExists{mathrsfs.sty}{\usepackage{mathrsfs}}{}}{}\makeatother
\def\page#1{\typeout{@formula}\setbox0\hbox{$#1$}\pdfpagewidth=\dimexpr\wd0+8pt\relax
\pdfpageheight=\dimexpr\ht0+\dp0+8pt\relax\pdfprimitive\shipout\box0}
\begin{document}
"""


@dataclass(frozen=True)
class TexFont:
    """An entry of `tex-fonts.toml`."""

    name: str
    weight: float
    needs: Sequence[str]
    preamble: str
    lacks: str = ""

    def shows(self, latex: str) -> bool:
        return not (self.lacks and re.search(self.lacks, latex))


@cache
def installed_fonts() -> tuple[TexFont, ...]:
    """Those whose files TeX finds; none without pdflatex."""
    if not (shutil.which("pdflatex") and shutil.which("kpsewhich")):
        return ()
    table = tomllib.loads(files(__package__).joinpath("tex-fonts.toml").read_text("utf-8"))
    fonts = [TexFont(name, **entry) for name, entry in table.items()]
    needed = {"amssymb.sty", *(name for font in fonts for name in font.needs)}
    paths = subprocess.run(["kpsewhich", *needed], capture_output=True, text=True).stdout
    found = {Path(path).name for path in paths.splitlines()}
    return tuple(font for font in fonts if found >= {"amssymb.sty", *font.needs})


def compile_pages(
    formulas: Sequence[str], font: TexFont, settings: str = ""
) -> tuple[bytes, set[int]]:
    """A PDF with a page for each LaTeX formula, and the indices of those set without a fault."""
    pages = "".join(f"\\page{{{formula}}}\n" for formula in formulas)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "formulas.tex")
        document = f"{_HEAD}\n{font.preamble}\n{settings}{_BODY}{pages}\\end{{document}}"
        source.write_text(document, "utf-8")
        command = ["pdflatex", "-interaction=batchmode", "-no-shell-escape", "-no-mktex=pk"]
        quiet = subprocess.DEVNULL
        try:
            subprocess.run(
                [*command, source], cwd=folder, stdout=quiet, stderr=quiet, timeout=_SECONDS
            )
            pdf = source.with_suffix(".pdf").read_bytes()
        except (subprocess.TimeoutExpired, FileNotFoundError):
            return b"", set()
        _, *reports = source.with_suffix(".log").read_text("latin-1").split("@formula\n")
    if len(reports) != len(formulas) or f"({len(formulas)} page" not in reports[-1].replace(
        "\n", ""
    ):
        return b"", set()
    faulty = re.compile(r"^!|^Missing character", re.MULTILINE)
    return pdf, {at for at, report in enumerate(reports) if not faulty.search(report)}
