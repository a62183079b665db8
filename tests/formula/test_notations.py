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
        ("bb(1) bb(k) cal(l) cal(a)", r"\mathbf{1}\Bbbk \ell a"),
        ("x^2 degree + 30 degree + x^degree", r"x^2{}^\circ + 30^\circ + x^{\circ}"),
        ("attach(hat(x)^2, t: 3) attach(alpha, tl: 2) x", r"\hat{x}^2{}^3{}^2\alpha x"),
        ("a eq.def b", r"a \overset{\mathrm{def}}{=} b"),
        ("mat(augment: #1, 1, 2)", r"\left(\begin{array}{c|c} 1 & 2 \end{array}\right)"),
        (
            "mat(delim: #none, augment: #(hline: 1, vline: -1), 1, 2, 3; 4, 5, 6)",
            r"\begin{array}{cc|c} 1 & 2 & 3 \\ \hline 4 & 5 & 6 \end{array}",
        ),
        (r"sum_(a \ b)", r"\sum_{\substack{a \\ b}}"),
        ("P(A|B) {x | x > 0} p | q", r"P(A \mid B)\{x \mid x > 0\}p \mid q"),
        ("f(a |x| b) lr(chevron.l a|b chevron.r)", r"f(a|x|b)\langle a|b\rangle"),
        ("(|a| + frac(1, 2) |b|)", r"\left(|a| + \frac{1}{2}|b|\right)"),
        ("a equiv b quad (mod n) + a mod b", r"a \equiv b \pmod{n} + a \bmod b"),
        ('"Var"(x) + "rank" A', r"\operatorname{Var}(x) + \operatorname{rank}A"),
        ('limits("argmax")_x f', r"\operatorname*{argmax}_x f"),
        ('"if" (x) 5 "kg" x_"rank"', r"\text{if}\, (x)5\, \text{kg}\, x_{\text{rank}}"),
        ('" a , - b "', r"\text{ a , - b }"),
    ],
)  # fmt: skip
def test_latex(typst, latex):
    assert to_latex(typst) == latex


def test_mathml_is_xml_that_keeps_lines_over_and_text_as_text():
    math = ElementTree.fromstring(to_mathml('overline(x) "<b>&"'))
    assert math.tag == "{http://www.w3.org/1998/Math/MathML}math"
    assert "".join(math.itertext()) == "𝑥‾<b>&"


def test_mathml_keeps_the_rules_of_a_matrix():
    math = ElementTree.fromstring(
        to_mathml("mat(augment: #(hline: 1, vline: 2), 1, 2, 3; 4, 5, 6)")
    )
    assert math.find(".//{*}mtable").attrib == {"rowlines": "solid", "columnlines": "none solid"}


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
