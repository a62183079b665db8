"""Which words are bold or italic."""

import re
from collections.abc import Sequence

from glimt.page.blocks import Content, Text
from glimt.page.joining import merged
from glimt.page.words import Word

BOLD = 1.09  # times the page's usual width of strokes

_MATH_ACCENT = re.compile("[\u20d0-\u20ff]")
_STEM, _DIAGONAL = re.compile("[bdfhi-np-rtuBDEFHI-NPRT]"), re.compile("[vwyAVWY]")


def find_styles(words: Sequence[Word], usual: float) -> dict[Word, tuple[bool, bool]]:
    """A word in a picture shows little of its own, so its neighbours have a say."""
    bold = [(w.weight / usual - BOLD) * min(sum(map(str.isalnum, w.text)), 6) for w in words]
    italic = [  # only stems show a slant, and diagonals feign one
        (w.slant - 0.05) * min(len(_STEM.findall(w.text)), 4)
        - 0.05 * len(_DIAGONAL.findall(w.text)) * (0 < w.slant < 0.3)
        for w in words
    ]
    return dict(zip(words, zip(_runs(bold, 0.1), _runs(italic, 0.2), strict=True), strict=True))


def styled(word: Word, style: Sequence[bool]) -> Content:
    """In a PDF each letter has its own style. What is left of a formula's accent is no text."""
    if word.is_code:
        return (Text(word.text, is_code=True),)
    return merged(
        Text(text, *style)
        if font is None
        else Text(text, is_code=True)
        if font.is_code
        else Text(text, font.is_bold, font.is_italic)
        for text, _, _, font in word.letters
        if not _MATH_ACCENT.fullmatch(text)
    )


def _runs(scores: Sequence[float], cost: float) -> list[bool]:
    """The flags with the highest sum of scores, where each change from or to plain has a cost."""
    plain, styled = (0.0, list[bool]()), (-cost / 2, list[bool]())
    for score in scores:
        off, on = (
            max(plain, (styled[0] - cost, styled[1])),
            max(styled, (plain[0] - cost, plain[1])),
        )
        plain, styled = (off[0], [*off[1], False]), (on[0] + score - 1e-6, [*on[1], True])
    return max(plain, (styled[0] - cost / 2, styled[1]))[1]
