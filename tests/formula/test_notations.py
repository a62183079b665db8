import json
import runpy
from xml.etree import ElementTree

import pytest

from glimt import InputError
from glimt.formula.content import content
from glimt.formula.latex import to_latex
from glimt.formula.mathml import to_mathml


@pytest.mark.parametrize(
    ("typst", "latex"),
    [
        ("frac(-b plus.minus sqrt(b^2), 2 a)", r"\frac{-b \pm \sqrt{b^2}}{2a}"),
        ("x ^ ( 2 ) space.nobreak y zws", "x^2~y"),
        ("cal(A) scr(A) RR", r"\mathcal{A}\mathscr{A}\mathbb{R}"),
        ("bold(upright(x)) bold(alpha) frak(g)", r"\mathbf{x}\boldsymbol{\alpha}\mathfrak{g}"),
        ("phi phi.alt epsilon epsilon.alt", r"\varphi \phi \varepsilon \epsilon"),
        ("dot.double(x) overline(a b) arrow(v)", r"\ddot{x}\overline{ab}\vec{v}"),
        ('vec(delim: "[", 1, 2)', r"\begin{bmatrix} 1 \\ 2 \end{bmatrix}"),
        ("cases(1 & quad x, 0 & quad y)", r"\begin{cases} 1 & x \\ 0 & y \end{cases}"),
        ("a &= b \\ &= c", r"\begin{aligned} a & = b \\ & = c \end{aligned}"),
        ("sum_(i = 1)^n binom(n, i)", r"\sum_{i = 1}^n \binom{n}{i}"),
        ("(frac(a, b))^2 f'", r"\left(\frac{a}{b}\right)^2f'"),
        (r'"50% \\input{x}"', r"\text{50\% \textbackslash{}input\{x\}}"),
    ],
)  # fmt: skip
def test_latex(typst, latex):
    assert to_latex(typst) == latex


def test_mathml_is_xml_that_keeps_lines_over_and_text_as_text():
    math = ElementTree.fromstring(to_mathml('overline(x) "<b>&"'))
    assert math.tag == "{http://www.w3.org/1998/Math/MathML}math"
    assert "".join(math.itertext()) == "𝑥‾<b>&"


@pytest.mark.parametrize("convert", [to_latex, to_mathml])
def test_broken_text_is_not_converted(convert):
    with pytest.raises(InputError, match="does not compile"):
        convert("frac(a")


def test_content_ignores_spelling_and_nothing_else():
    assert content("a/b + x_i^2") == content("frac( a , b )+x ^ ( 2 ) _ i")
    different = ["x_i", "x^i", "x i", "bold(x)_i", "hat(x)_i", "X_i", "x_j"]
    assert len({tuple(content(formula)) for formula in different}) == len(different)


def test_content_is_the_reference_scorers(shared):
    scorer = runpy.run_path(str(shared / "eval/formula/score.py"), run_name="__test__")
    for path in (shared / "eval/formula").glob("*/truth.jsonl"):
        for line in path.read_text("utf-8").splitlines():
            formula = json.loads(line)["typst"]
            assert content(formula) == scorer["canonical"](formula), formula
