"""Formulas set by pdflatex get the classes and pointers that Typst's would."""

import random

import pytest

from glimt.synth.formula import tex
from glimt.synth.formula.faces import installed_faces
from glimt.synth.formula.keypoints import Glyph
from glimt.synth.formula.matching import transfer
from glimt.synth.formula.text import tokenize
from glimt.synth.formula.typesetting import Typesetter

needs_tex = pytest.mark.skipif(not tex.installed_fonts(), reason="needs pdflatex")
LABELS = ["x_x^x != sum_i hat(y)", "mat(1, 1; 1, 1)", "frac(a, sqrt(b)) + dots.c"]


@pytest.fixture(scope="module")
def typesetter():
    return Typesetter((), installed_faces(()))


def places(rendering, lexeme):
    pairs = zip(tokenize(rendering.label), rendering.pointers, strict=True)
    return [rendering.keypoints[at] for each, at in pairs if each.strip() == lexeme]


@needs_tex
@pytest.mark.parametrize("font", tex.installed_fonts(), ids=lambda font: font.name)
def test_each_symbol_is_found_in_its_place(font, typesetter):
    scripts, matrix, fraction = typesetter.typeset_with_tex(LABELS, font, random.Random(2))
    base, lower, upper = places(scripts, "x")
    (unequal,), (total,) = places(scripts, "!="), places(scripts, "sum")
    assert upper.y < base.y < lower.y and lower.x < unequal.x < total.x
    assert (base.char, unequal.char) == ("𝑥", "≠")
    a, b, c, d = places(matrix, "1")
    assert max(a.y, b.y) < min(c.y, d.y) and max(a.x, c.x) < min(b.x, d.x)
    assert places(fraction, "a")[0].y < places(fraction, "frac(")[0].y < places(fraction, "b")[0].y


@needs_tex
def test_a_formula_that_tex_gets_wrong_spoils_no_other():
    pdf, sound = tex.compile_pages(["a", r"\nosuch b", "c"], tex.installed_fonts()[0])
    assert pdf.startswith(b"%PDF") and sound == {0, 2}


def test_a_glyph_too_many_or_too_few_is_no_match():
    def row(text):
        return [Glyph(char, (10 * at, 0, 10 * at + 8, 10)) for at, char in enumerate(text)]

    assert [glyph.char for glyph in transfer(row("𝑎+𝑏"), row("a+b"), 20)] == list("𝑎+𝑏")
    assert transfer(row("a+b"), row("a+bc"), 20) is None
    assert transfer(row("a+bc"), row("a+b"), 20) is None
