"""Typeset sampled formulas with Typst or pdflatex, in many fonts and sizes."""

import functools
import random
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import typst
from fontTools.ttLib import TTFont, TTLibError

from glimt.errors import InputError
from glimt.formula.latex import to_latex
from glimt.formula.preprocessing import Gray
from glimt.synth.formula import tex
from glimt.synth.formula.alignment import align
from glimt.synth.formula.keypoints import (
    Glyph,
    Keypoint,
    keypoints_of,
    read_pages,
    whole_delimiters,
)
from glimt.synth.formula.matching import transfer
from glimt.synth.formula.text import PREAMBLE, tokenize

#: How often each font is chosen, of those that are installed. Typst itself brings the first.
FONTS = {
    "New Computer Modern Math": 36.0,
    "Latin Modern Math": 26.0,
    "TeX Gyre Termes Math": 8.0,
    "XITS Math": 6.0,
    "STIX Two Math": 4.0,
    "TeX Gyre Pagella Math": 8.0,
    "Libertinus Math": 3.0,
    "XCharter Math": 1.5,
    "Erewhon Math": 1.0,
    "TeX Gyre Schola Math": 1.5,
    "TeX Gyre DejaVu Math": 1.0,
    "Fira Math": 1.5,
    "KpMath": 1.0,
    "TeX Gyre Bonum Math": 0.7,
    "Concrete Math": 0.8,
}
_TEX_FONTS = (
    Path("/usr/share/texmf/fonts/opentype"),
    Path("/usr/share/texlive/texmf-dist/fonts/opentype"),
)
_BLOCKS = (" \\ ", "&", "mat(", "cases(")


@dataclass(frozen=True)
class Rendering:
    label: str
    font: str
    ink: Gray
    em: float  # in pixels
    keypoints: list[Keypoint]
    pointers: list[int]  # each lexeme's keypoint


def font_weights(paths: Sequence[Path]) -> dict[str, float]:
    """How often to draw with each family.

    A folder is one more place to look for the usual fonts. Font files share half of all pictures.
    """
    installed = set(_fonts(paths).families())
    weights = {name: weight for name, weight in FONTS.items() if name in installed}
    files = [path for path in paths if path.is_file()]
    share = sum(weights.values()) / max(len(files), 1)
    for path in files:
        try:
            font = TTFont(path, fontNumber=0, lazy=True)
            family = font["name"].getBestFamilyName() if "MATH" in font else None
        except TTLibError:
            family = None
        if family not in installed:
            raise InputError(f"{path} is not an OpenType math font.")
        weights[family] = share
    return weights


def _fonts(paths: Sequence[Path]) -> typst.Fonts:
    folders = [path if path.is_dir() else path.parent for path in paths]  # Typst takes no files
    return typst.Fonts(font_paths=[*folders, *filter(Path.is_dir, _TEX_FONTS)])


class Typesetter:
    def __init__(self, font_paths: Sequence[Path], weights: dict[str, float]) -> None:
        self.weights = weights
        # A user's own font files are to have half of all pictures, and only Typst can use them.
        self.tex_fonts = () if any(map(Path.is_file, font_paths)) else tex.installed_fonts()
        self._root = tempfile.TemporaryDirectory()
        self._compiler = typst.Compiler(root=self._root.name, font_paths=_fonts(font_paths))
        self._draws = functools.cache(self._drawn_by)

    def typeset(self, formulas: Sequence[tuple[str, str]], rng: random.Random) -> list[Rendering]:
        """Pairs of label and source, all in one font and size. Any that fails is left out."""
        em = _em(rng)
        font = rng.choices(list(self.weights), list(self.weights.values()))[0]
        weight = rng.choice((400, 400, 450)) if font.startswith("New Computer") else 400
        style = (
            f"#set par(leading: {rng.uniform(0.35, 0.95):.2f}em)\n"
            f'#show math.equation: set text(font: ("{font}", "New Computer Modern Math"), '
            f"weight: {weight})\n"
        )
        pages = [
            f"${source}$" if _is_inline(label, rng) else f"$ {source} $"
            for label, source in formulas
        ]
        read = self._render(style, pages, em)
        if len(read) != len(formulas):
            if len(formulas) == 1:
                return []
            return [found for formula in formulas for found in self.typeset([formula], rng)]
        return [
            self._rendering(label, font, ink, glyphs, em)
            for (label, _), (ink, glyphs) in zip(formulas, read, strict=True)
            if glyphs and _fits(ink, em)
        ]

    def typeset_with_tex(
        self, labels: Sequence[str], font: tex.TexFont, rng: random.Random
    ) -> list[Rendering]:
        """Labels in one font and size. Any that fails, or can't be matched, is left out."""
        em = _em(rng)
        chosen = [
            (label, latex)
            for label in labels
            if (latex := _latex(label, rng)) and font.shows(latex)
        ]
        inline = [_is_inline(label, rng) for label, _ in chosen]
        pages = [
            f"${label}$" if small else f"$ {label} $"
            for (label, _), small in zip(chosen, inline, strict=True)
        ]
        models = self._render("", pages, em)
        pdf, sound = tex.compile_pages(
            [
                "\\displaystyle " * (not small) + latex
                for (_, latex), small in zip(chosen, inline, strict=True)
            ],
            font,
        )
        if not sound or len(models) != len(chosen):
            return []
        renderings = []
        for index, (ink, drawn) in enumerate(read_pages(pdf, em / 10)):
            if (
                index in sound
                and _fits(ink, em)
                and (glyphs := transfer(models[index][1], drawn, em))
            ):
                renderings.append(self._rendering(chosen[index][0], font.name, ink, glyphs, em))
        return renderings

    def _rendering(
        self, label: str, font: str, ink: Gray, glyphs: Sequence[Glyph], em: float
    ) -> Rendering:
        keypoints = keypoints_of(glyphs, em)
        return Rendering(
            label, font, ink, em, keypoints, align(tokenize(label), keypoints, self._draws)
        )

    def _render(self, style: str, pages: list[str], em: float) -> list[tuple[Gray, list[Glyph]]]:
        document = (
            "#set page(width: auto, height: auto, fill: white, margin: 4pt)\n"
            '#set text(size: 10pt, top-edge: "bounds", bottom-edge: "bounds")\n'
            f"{style}{PREAMBLE}\n" + "\n#pagebreak()\n".join(pages)
        )
        try:
            pdf = self._compiler.compile(document.encode(), format="pdf", pdf_tags=False)
        except typst.TypstError:
            return []
        assert isinstance(pdf, bytes)
        return [
            (ink, whole_delimiters(glyphs, ink, em)) for ink, glyphs in read_pages(pdf, em / 10)
        ]

    def _drawn_by(self, lexeme: str) -> str:
        if lexeme in ("", "&", "\\") or lexeme[1:].endswith(":"):
            return ""
        is_call = len(lexeme) > 2 and lexeme.endswith("(")
        source = f"{lexeme}zws)" if is_call else "a'" if lexeme == "'" else lexeme
        pages = self._render("", [f"$ {source} $"], 10)
        drawn = [keypoint.char for _, glyphs in pages for keypoint in keypoints_of(glyphs, 10)]
        return "".join(drawn[1:] if lexeme == "'" else drawn)


def _em(rng: random.Random) -> float:
    return rng.uniform(14, 22) if rng.random() < 0.25 else rng.uniform(22, 34)


def _is_inline(label: str, rng: random.Random) -> bool:
    return len(label) < 130 and not any(block in label for block in _BLOCKS) and rng.random() < 0.2


def _fits(ink: Gray, em: float) -> bool:
    return bool(ink.shape[1] < 85 * em and ink.shape[0] < 22 * em)


def _latex(label: str, rng: random.Random) -> str:
    """As an author might have typed it: most use the short bar, and not all let brackets grow."""
    try:
        latex = to_latex(label)
    except InputError:
        return ""
    if rng.random() < 0.7:
        latex = re.sub(r"\\overline(?=\{(?:\w|\\[A-Za-z]+|\\[a-z]+\{\w\})\})", r"\\bar", latex)
    is_lazy = rng.random() < 0.2 and "\\begin" not in latex
    return re.sub(r"\\(?:left|right|middle)\b\.?", "", latex) if is_lazy else latex
