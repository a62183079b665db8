"""Typeset sampled formulas with Typst or pdflatex, in many fonts and sizes."""

import functools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from glimt.errors import InputError
from glimt.formula.latex import to_latex
from glimt.formula.preprocessing import Gray
from glimt.formula.words import FOREIGN
from glimt.synth.formula import tex
from glimt.synth.formula.alignment import align
from glimt.synth.formula.faces import Face, Foundry, Style
from glimt.synth.formula.keypoints import (
    Glyph,
    Keypoint,
    keypoints_of,
    read_pages,
    whole_delimiters,
)
from glimt.synth.formula.matching import transfer
from glimt.synth.formula.text import PREAMBLE, tokenize

_BLOCKS = (" \\ ", "&", "mat(", "cases(")


@dataclass(frozen=True)
class Rendering:
    label: str
    font: str
    ink: Gray
    em: float  # in pixels
    keypoints: list[Keypoint]
    pointers: list[int]  # each lexeme's keypoint


class Typesetter:
    def __init__(self, font_paths: Sequence[Path], faces: Sequence[Face]) -> None:
        # A user's own font files are to have half of all pictures, and only Typst can use them.
        self.tex_fonts = () if any(map(Path.is_file, font_paths)) else tex.installed_fonts()
        self._foundry = Foundry(font_paths, faces)
        self._draws = functools.cache(self._drawn_by)

    def typeset(self, formulas: Sequence[tuple[str, str]], rng: random.Random) -> list[Rendering]:
        """Pairs of label and source, all in one font and size. Any that fails is left out."""
        style = self._foundry.style(rng)
        return self._typeset([each for each in formulas if style.shows(each[0])], style, rng)

    def _typeset(
        self, formulas: Sequence[tuple[str, str]], style: Style, rng: random.Random
    ) -> list[Rendering]:
        em = _em(rng)
        rules = (
            f"#set par(leading: {rng.uniform(0.2, 0.95):.2f}em)\n"
            f"#show math.equation: set text({style.font})\n"
        )
        pages = [
            f"${source}$" if _is_inline(label, rng) else f"$ {source} $"
            for label, source in formulas
        ]
        read = self._render(rules, pages, em)
        if len(read) != len(formulas):
            if len(formulas) <= 1:
                return []
            halves = formulas[::2], formulas[1::2]
            return [found for half in halves for found in self._typeset(half, style, rng)]
        return [
            self._rendering(label, style.name, ink, glyphs, em)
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
            if not re.search(FOREIGN, label) and (latex := _latex(label, rng)) and font.shows(latex)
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
            _tex_spacing(rng),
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

    def _render(self, rules: str, pages: list[str], em: float) -> list[tuple[Gray, list[Glyph]]]:
        document = (
            "#set page(width: auto, height: auto, fill: white, margin: 4pt)\n"
            '#set text(size: 10pt, top-edge: "bounds", bottom-edge: "bounds")\n'
            f"{rules}{PREAMBLE}\n" + "\n#pagebreak()\n".join(pages)
        )
        if (pdf := self._foundry.compile(document)) is None:
            return []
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
    return rng.uniform(11.5, 22) if rng.random() < 0.36 else rng.uniform(22, 36)


def _tex_spacing(rng: random.Random) -> str:
    """A journal's own spaces and index sizes, or an author's squeezed to fit a column."""
    if rng.random() < 0.6:
        return ""
    spread = rng.choice((0, 0.3, 0.6, 1, 1, 1.5, 2.5))
    return (
        f"\\medmuskip={4 * min(spread, 1.4):.1f}mu \\thickmuskip={5 * spread:.1f}mu "
        f"\\thinmuskip={rng.choice((1, 3, 3))}mu \\arraycolsep={rng.uniform(2.5, 7):.1f}pt "
        f"\\jot={rng.uniform(-1, 5):.1f}pt \\def\\arraystretch{{{rng.uniform(0.9, 1.4):.2f}}}"
        + rng.choice(
            ("", "", r"\DeclareMathSizes{10}{10}{8}{6}", r"\DeclareMathSizes{10}{10}{6}{5}")
        )
    )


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
