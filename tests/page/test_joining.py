import pytest

from glimt.page.blocks import Block, Text
from glimt.page.hyphens import vocabulary
from glimt.page.joining import after_break
from glimt.page.markup import write


@pytest.mark.parametrize(
    ("first", "second", "around", "joined"),
    [
        ("an equiva-", "lence", "", "an equivalence"),
        ("with-", "out", "with it or out of it", "without"),
        ("a data-", "driven rule", "", "a data-driven rule"),
        ("the hom-", "functor", "each hom-functor", "the hom-functor"),
        ("the phase-", "space", "a space for each phase", "the phase-space"),
        ("a data-", "base", "a database has data and a base", "a database"),
        ("state-of-the-", "art", "", "state-of-the-art"),
        ("Newey-", "West", "", "Newey-West"),
        ("first-", "and second-order", "", "first- and second-order"),
        ("the data", "—at least", "", "the data—at least"),
        ("最大值和", "最小值", "", "最大值和最小值"),
        ("이 성질", "은 자주", "", "이 성질은 자주"),
        ("닫힌", "구간", "", "닫힌 구간"),
    ],
)
def test_broken_words(first, second, around, joined):
    known = vocabulary([around, first, second])
    assert after_break((Text(first),), (Text(second),), known) == (Text(joined),)


def block(kind, text, **options):
    return Block(kind, (0, 0, 1, 1), (Text(text),), **options)


def test_a_caption_follows_the_paragraph_that_it_broke():
    blocks = [
        block("paragraph", "It is due to", is_cut=True),
        block("margin", "7"),
        block("caption", "Figure 1: Forces."),
        block("paragraph", "Galileo.", continues=True),
    ]
    assert write(blocks, "typst") == "It is due to Galileo.\n\nFigure 1: Forces."


def test_a_short_line_ends_its_paragraph():
    blocks = [block("paragraph", "Innsbruck"), block("paragraph", "It rains.", continues=True)]
    assert write(blocks, "typst") == "Innsbruck\n\nIt rains."
