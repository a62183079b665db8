import pytest

from glimt.formula.content import content
from glimt.formula.result import Doubt, Formula
from glimt.formula.style import restyled
from glimt.formula.text import to_number
from glimt.synth.formula.text import Sampler


def styled(typst, *doubts):
    return restyled(Formula(typst, True, True, 1, doubts))


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("frac(1, 2) m v^2 - frac(pi, 3.5)", "1/2 m v^2 - pi/3.5"),
        ("frac(a + b, 2) frac(x, y)^2 frac(1, 2 n)", "frac(a + b, 2) frac(x, y)^2 frac(1, 2 n)"),
        ("x_1, dots.h, x_n tilde N, tilde(x) tilde.eq y", "x_1, ..., x_n ~ N, tilde(x) tilde.eq y"),
        (
            "overline(x) + overline(bold(mu)) overline(A B)",
            "macron(x) + macron(bold(mu)) overline(A B)",
        ),
        ("N lt.closed.eq G gt.closed H eq.dot K", "N ⊴ G ⊳ H ≐ K"),
        ('"tilde frac(1, 2)"', '"tilde frac(1, 2)"'),
    ],
)
def test_a_reading_is_spelt_as_a_person_types(written, typed):
    assert styled(written).typst == typed


def test_respelling_never_changes_what_a_formula_shows():
    sampler = Sampler([], seed=5)
    pairs = [(label, styled(label).typst) for label in (sampler.sample()[0] for _ in range(1500))]
    changed = [(label, typed) for label, typed in pairs if label != typed]
    assert len(changed) > 200
    assert [typed for label, typed in changed if content(typed) != content(label)] == []


def test_doubts_stay_on_their_symbols():
    found = styled(
        "a frac(1, 2) b", Doubt(0, 1, 0.1), Doubt(7, 8, 0.3), Doubt(10, 11, 0.2), Doubt(13, 14, 0.4)
    )
    marked = [(found.typst[doubt.start : doubt.end], doubt.probability) for doubt in found.doubts]
    assert marked == [("a", 0.1), ("1/2", 0.2), ("b", 0.4)]


@pytest.mark.parametrize(
    ("reading", "number"),
    [
        ("(4.12)", "4.12"),
        ("(upright(A) - 3)", "A-3"),
        ("(2 upright(b))", "2b"),
        ("(bold(upright(2)))", "2"),
        ('("ii")', "ii"),
        ("(* *)", "**"),
        ("(x > 0)", None),
        (r"\( 4", None),
    ],
)
def test_a_number_is_plain_text(reading, number):
    assert to_number(reading) == number
