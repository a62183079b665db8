from random import Random

import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st

from glimt.synth.formula.text import PREAMBLE, Sampler, tokenize
from glimt.synth.formula.text.formulas import FormulaSource
from glimt.synth.formula.text.grammar import invent
from glimt.synth.formula.text.idioms import Idioms
from glimt.synth.formula.text.labels import label_of
from glimt.synth.formula.text.latex import definitions, parse
from glimt.synth.formula.text.mutation import Mutation
from glimt.synth.formula.text.parts import Parts
from glimt.synth.formula.text.source import source_of
from glimt.synth.formula.text.stored import read_tree, write_tree
from glimt.synth.formula.text.tree import UnusableFormula

quick = settings(max_examples=300)

LABELS = {
    r"\frac{-b \pm \sqrt{b^2-4ac}}{2a}": "frac(-b plus.minus sqrt(b^2 - 4 a c), 2 a)",
    r"{a \over b} + {n \choose k}": "frac(a, b) + binom(n, k)",
    r"\sqrt[3]{x, y}": r"root(3, x\, y)",
    r"\int_0^\infty f''(x)\,\mathrm{d}x": "integral_0^oo f''(x) dif x",
    r"\left| x \right| + \big\|y\big\|_2": "abs(x) + norm(y)_2",
    r"\left.\frac{df}{dx}\right|_{x=0}": "lr(frac(d f, d x) |)_(x = 0)",
    r"\langle a | b \rangle": "chevron.l a|b chevron.r",
    r"x \in \mathbb{R}, \quad \text{for all } y": 'x in RR, quad "for all" y',
    r"\operatorname*{arg\,max}_\theta \mathcal{L}": "arg max_theta cal(L)",
    r"\underset{x}{\min} \hat{x_i}": "min_x hat(x)_i",
    r"\underbrace{a+b}_{n}": "underbrace(a + b, n)",
    r"a \overset{?}{=} b \xrightarrow{a+b} c": "a =^(?) b stretch(->)^(a + b) c",
    r"\sum_{\substack{i<n \\ j<m}} 1": r"sum_(i < n \ j < m) 1",
    r"{}^{14}\mathrm{C}": "attach(upright(C), tl: 14)",
    r"x := 90^\circ \not= 1, ..., 3.5 % a comment": "x := 90 degree != 1, dots.h, 3.5",
    r"a \equiv b \pmod{n}": "a equiv b quad (mod n)",
    r"\begin{bmatrix} 1 & 2 \\[2pt] 3 & 4 \end{bmatrix}": 'mat(delim: "[", 1, 2; 3, 4)',
    r"\left(\begin{array}{c|c} 1 & 2 \\ 3 & 4 \end{array}\right)": "mat(augment: #1, 1, 2; 3, 4)",
    r"\begin{cases} 1 & \text{if $x>0$} \\ 0 \end{cases}": 'cases(1 & quad "if" x > 0, 0)',
    r"\begin{eqnarray} a &=& b \\ &=& c \end{eqnarray}": r"a &= b \ &= c",
}


def invented(count):
    rng = Random(0)
    parts, formulas = Parts(rng), FormulaSource(rng, [], 0)
    for _ in range(count):
        yield invent(parts, formulas)
        yield Mutation(parts, formulas).row(formulas.formula())


@pytest.mark.parametrize(("latex", "label"), LABELS.items())
def test_latex_gets_its_canonical_label(latex, label):
    assert label_of(parse(latex)) == label


@pytest.mark.parametrize(
    ("latex", "reason"),
    [
        (r"\frac{a}{b", "} is missing"),
        (r"\frac{a}", "ends too early"),
        (r"a}", "stray }"),
        (r"x_1_2", "double subscript"),
        (r"\left( x", r"\\right is missing"),
        (r"\input{secret}", r"\\input is unknown"),
        (r"\begin{tikzcd} a \end{tikzcd}", "tikzcd is unknown"),
        (r"\quad", "shows nothing"),
        ("x + ☃", "no spelling for '☃'"),
        ("{" * 2000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_unusable_latex_is_named(latex, reason):
    with pytest.raises(UnusableFormula, match=reason):
        label_of(parse(latex))


def test_macros_expand_but_not_for_ever():
    text = r"\newcommand{\ip}[2]{\langle #1, #2\rangle} \DeclareMathOperator{\Tr}{Tr}"
    macros = dict(definitions(text + r" \def\more#1{\more{#1#1}}"))
    assert label_of(parse(r"\Tr \ip{a}{b}", macros)) == '"Tr" chevron.l a, b chevron.r'
    with pytest.raises(UnusableFormula, match="without end"):
        parse(r"\more x", macros)


@quick
@given(st.lists(st.sampled_from([t for latex in LABELS for t in latex.split()] + list("{}^_&'$"))))
def test_any_latex_gives_a_label_or_a_reason(pieces):
    try:
        row = read_tree(write_tree(parse(" ".join(pieces))))
        assert isinstance(label_of(row) + source_of(row, Random(0)), str)
    except UnusableFormula as error:
        assert str(error)


@quick
@given(st.text(' "\\(.:#<=->|abfrcx\né'))
def test_lexemes_lose_nothing(text):
    assert "".join(tokenize(text)) == text


def test_lexemes_keep_names_whole_and_spell_strings_out():
    expected = ["frac(", "alpha", ",", " 1", "2", ")", " <=", ' "', "i", "f", '"']
    assert tokenize('frac(alpha, 12) <= "if"') == expected


def test_trees_are_stored_without_loss():
    for row in invented(200):
        assert read_tree(write_tree(row)) == row


@pytest.mark.parametrize(
    "line",
    [
        '[["w", "x\\") #read(\\"f", "rm"]]',
        '[["a", "std.read", ["x"]]]',
        '[["h", "1) + read(2"]]',
        '["#panic()"]',
        '[["m", [], "c", [], []]]',
        '[["f", ["a"]]]',
        "[1",
    ],
)
def test_a_stored_tree_can_hold_only_what_we_know(line):
    with pytest.raises(UnusableFormula):
        read_tree(line.encode())


def test_every_idiom_gives_a_label():
    idioms = Idioms(Random(0))
    assert all(label_of(idioms.formula()) for _ in range(3000))


def test_without_a_corpus_formulas_are_varied():
    sampler = Sampler([], seed=0)
    labels = [sampler.sample()[0] for _ in range(2000)]
    lengths = sorted(len(tokenize(label)) for label in labels)
    assert len(set(labels)) > 1980
    assert 25 < lengths[1000] < 45
    assert lengths[-1] <= 250
    for part in ("integral", "sum_", "lim", "mat(", "cases(", " \\ ", "frac(", "forall", "RR", '"'):
        assert sum(part in label for label in labels) >= 10, part


def test_labels_and_sources_compile(tmp_path):
    sampler = Sampler([], seed=1)
    formulas = [text for _ in range(300) for text in sampler.sample()]
    document = PREAMBLE + "\n".join(f"$ {text} $" for text in formulas)
    assert typst.compile(document.encode(), root=tmp_path, ignore_system_fonts=True)


def test_a_seed_repeats_and_shards_differ():
    def first(seed, shard):
        sampler = Sampler([], seed, shard, shards=2)
        return [sampler.sample() for _ in range(5)]

    assert first(1, 0) == first(1, 0) != first(1, 1) != first(2, 1)
