"""Decides which of a line's words are math.

The layout network judges by shape alone, and takes a short word for math as easily as a lone
letter for a word. What the word spells, its slant and a PDF's fonts put that right.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from glimt.formula.guard import CONTENT
from glimt.layout.pieces import bounds
from glimt.page.joining import UNSPACED
from glimt.page.layer import Letter
from glimt.page.lines import Line
from glimt.page.words import STROKE, Word

_MOST_WORDS = 5  # of prose in a formula's brackets
_CODE = -20.0  # the odds of a word that no formula takes in
_GREEK_LETTER = re.compile("[ΓΔΘΛΞΠΣΦΨΩα-ω\u2126∆][\u0300-\u036f]?")
_PUNCTUATION = "“”„\"‘’'()[].,;:?!"
#: Short words that are seldom a product of letters.
_COMMON = frozenset(
    """al an as at be by do he if in is it no of on or so to up us we all and any are but can for
    has its let may not now one our see set the two use was am da es im ob um wo zu als auf aus
    bei das dem den der des die ein für ist mit sei und von wir au ce de du en et il la le on ou
    où si un une les par pour que el se con del los por di che per""".split()  # noqa: SIM905
)
_SIGNS = re.compile(
    r"[=<>+×÷±·|^_{}\u0370-\u03ff\u2100-\u214f\u2190-\u22ff\u27c0-\u2aff\U0001d400-\U0001d7ff]"
)
_OPERATOR = re.compile(r"[-=<>+×÷±·/:,(\[{\u2190-\u22ff]")
_WORD = re.compile(r"[^\W\d_]+(?:[-'’/.—–][^\W\d_]+)*")
_NOUN = re.compile(r"(?!(?:with|that|such|into|onto|from|[a-z]*[^sui]s)\b)[a-z]{3}")
_STARTS = re.compile(r"(?:[^\W\d]{3}|\d)\)?[.:]$|^[•·]$|^\(?\w{1,3}\)$")  # a sentence, after it
_CONSONANTS = frozenset("bcdfghjkmnqrstvwxz")
_LEAD = re.compile(r"\(?(?:[“„\"«]|,,|‘‘?)|[^\W\d_]{3,}-(?=.)")
_TAIL = re.compile(r"(?<=.)(?:[.,;:]?[”“\"»][.,;:)]*|[-–—][^\W\d_]{2,}\W*|-|[.,;?])$")


def with_math(measured: Sequence[Word], line: Line, has_math_font: bool) -> list[Word]:
    words = list(measured)
    long = [word for word in words if len(word.text) > 3 and word.looks_like_math < 0.3]
    is_upright = 2 * sum(word.slant > 0 for word in long) <= len(long)
    usual = median([word.weight for word in long] or [1])
    odds = [_log_odds(word, is_upright) + _by_shape(word, line, usual) for word in words]
    odds = [_by_fonts(word, own, has_math_font) for word, own in zip(words, odds, strict=True)]
    for at, word in enumerate(words):
        if word.text.strip(_PUNCTUATION) == "A":
            odds[at] += _as_article(word, words[:at][-1:], words[at + 1 :][:1])
        elif word.text == "a" and 0 < at < len(words) - 1 and max(odds[at - 1], odds[at + 1]) < 0:
            after = words[at + 1]  # among italics, its own say nothing
            odds[at] -= 6 * (
                after.slant > 0.1 and after.text not in _COMMON and bool(_NOUN.match(after.text))
            )
    if len(words) > 1 and _ends_proof(words[-1], words[-2], line.size):
        words[-1], odds[-1] = replace(words[-1], letters=[Letter("□", line.right)]), -9
    flags = [each > 0 for each in odds]
    for step in (1, -1):  # a number or a sign goes with the math that it is tied to
        for at in range(1, len(words))[::step] if step > 0 else range(len(words) - 1)[::step]:
            flags[at] |= flags[at - step] and _is_tied(words[at - step], words[at], odds[at], step)
    for at in range(1, len(words) - 1):  # OCR takes a ring for an o, and a cross for an x
        is_sign = len(words[at].text) < 2 and words[at].text not in "aAI—–.ye" and odds[at] > -5
        flags[at] |= flags[at - 1] and flags[at + 1] and is_sign
        if (
            flags[at - 1]
            and _is_minus(words[at], line.size)
            and (flags[at + 1] or words[at + 1].text[:1].isdigit())
        ):
            flags[at] = flags[at + 1] = True
    words = [replace(word, is_math=flag) for word, flag in zip(words, flags, strict=True)]
    ends = [at + 1 == len(words) or not words[at + 1].is_math for at in range(len(words))]
    return [
        part
        for word, is_end in zip(words, ends, strict=True)
        for part in _trimmed(word, line, is_end)
    ]


def with_words_in_brackets(words: Sequence[Word]) -> list[Word]:
    """Words join the formula whose own brackets are round them, as in {x : x > 0 and x < 1}."""
    joined = list(words)
    runs = [list(run) for _, run in groupby(range(len(words)), lambda at: words[at].is_math)]
    texts = ["".join(words[at].text for at in run) for run in runs]
    for first in (at for at, run in enumerate(runs) if words[run[0]].is_math):
        # A round bracket at its start is the sentence's, as in (x and y).
        depth = _depth(texts[first].lstrip("(["))
        for last in range(first + 2, len(runs), 2):
            if (
                depth <= 0
                or len(runs[last - 1]) > _MOST_WORDS
                or re.search(r"[.;()]", texts[last - 1])
            ):
                break
            if (depth := depth + _depth(texts[last])) <= 0:
                between = slice(runs[first][-1], runs[last][0])
                joined[between] = [replace(word, is_math=True) for word in words[between]]
    return joined


def _depth(text: str) -> int:
    """How many more brackets it opens than it closes."""
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _log_odds(word: Word, is_upright: bool) -> float:
    """That it is math. `is_upright` says that the prose round it is."""
    chance = min(max(word.looks_like_math, 0.01), 0.99)
    odds, text = math.log(chance / (1 - chance)), word.text
    core = text.strip(_PUNCTUATION)
    if not text:  # OCR passed over it, which the formula reader does not
        return 9 if chance > 0.02 or len(word.pieces) > 1 else odds
    if re.search(f"[{UNSPACED}가-힣]", text) or re.fullmatch(r"[—–•]|\W*[“”„\"]\W*", text):
        return -9 if chance < 0.9 or len(text) > 1 or text in "—–•" else odds
    if re.fullmatch(r"[^\W\d_][a-zß-ÿ]+-", core):  # the start of a broken word
        return odds - 6
    if len(core) == 1 and core.isalpha():
        sure = 6 if word.is_exact else 2.5
        by_slant = sure * (1 if word.slant > 0 else -0.5) * is_upright
        return (
            odds
            + by_slant
            + (0 if core in "aAIàye" else 2.5)
            - 3 * (core == "a" and word.slant < -0.1)
        )
    if _WORD.fullmatch(core) and not (_SIGNS.search(core) and len(core) < 4):
        if len(core) == 2 and core.lower() not in _COMMON and word.slant > 0 and is_upright:
            return odds + 3
        if re.match(r"[^\W\d]-[^\W\d]{3}", core):  # as in n-connected
            first = [p for p in word.pieces if p.x < word.letters[text.index("-")].x - 1]
            return _log_odds(
                Word(
                    first,
                    word.letters[text.index("-") - 1 :][:1],
                    slant=word.slant + 0.2 * (not word.is_exact),
                ),
                False,
            )
        if re.fullmatch(r"(?:[a-z]\.)+[a-z]", core):  # as in i.e.
            return odds - 6
        is_clear = min(each.probability for each in word.letters) > 0.7 and core not in CONTENT
        is_usual = core.lower() in _COMMON or (
            len(core) > 3 and (core[1:].islower() or core.isupper())
        )
        return odds - (5 if is_clear and is_usual else 1 if len(core) > 2 else 0)
    if _SIGNS.search(text) or re.search(r"[^\W\d]\((?![^\W\d]{3}|s\))", text):
        return odds + 3
    return odds


def _by_fonts(word: Word, odds: float, has_math_font: bool) -> float:
    """The odds of a PDF's word, whose fonts say more than its shape."""
    letters = [(each.text, each.font) for each in word.letters if each.font]
    core = word.text.strip(_PUNCTUATION)
    if any(font.is_code for _, font in letters):
        return _CODE
    if any((font.is_math and text not in ".,;:•∗†§") or text == "\u20d7" for text, font in letters):
        return 9
    if any(font.is_math and text in ".," for text, font in letters[:-1]):
        return 9
    heights = [
        font.box[3] - font.box[1]
        for text, font in letters
        if text.isalnum() and font.is_bold == letters[0][1].is_bold
    ]
    if _GREEK_LETTER.match(core) and core[0].isupper() and not re.match(r".[Ͱ-Ͽἀ-ῼ]", core):
        return 9
    if not heights or min(heights) < 0.8 * max(heights) or core in CONTENT:
        return odds
    if _GREEK_LETTER.fullmatch(core) and word.slant > 0:
        return odds + 5
    if _SIGNS.search(core) and not re.search(r"[^\W\d]{4}", core):
        return odds
    if word.slant > 0 and has_math_font and not re.search("[\u0300-\u036f\u20d0-\u20ff]", core):
        return -9
    if _WORD.fullmatch(core) and (len(core) > 3 or core.lower() in _COMMON):
        is_variable = re.match(r"[^\W\d]-", core) and letters[0][1].is_italic  # as in n-fold
        return odds if is_variable else -9
    return min(odds, -2) if word.slant <= 0 and (len(core) > 1 or word.weight == STROKE) else odds


def _as_article(word: Word, before: Sequence[Word], after: Sequence[Word]) -> float:
    """What its place adds to the odds of a capital A, whose slant can't be told."""
    if word.is_exact and word.slant < 0:
        return 0
    if before and re.search(r"[a-z,]$", before[0].text):
        return 3
    noun = after[0].text if after else ""
    if word.is_exact or word.text != "A" or noun in _COMMON or not _NOUN.match(noun):
        return 0
    return -12 * bool(_STARTS.search(before[0].text)) if before else -3


def _by_shape(word: Word, line: Line, usual: float) -> float:
    """What an index, or a lone letter in bold among plain words, adds to those odds."""
    core = word.text.strip(_PUNCTUATION)
    small = [
        p
        for p in word.pieces
        if 0.25 < (p.bottom - p.top) / line.size < 0.62 and p.right - p.left > 0.17 * line.size
    ]
    if word.text.endswith((",", ";")):  # some fonts' commas are as large as an index
        small = [piece for piece in small if piece.right < bounds(word.pieces)[2] - 1]
    is_lowered = any(
        p.bottom > line.baseline + 0.09 * line.size and p.top > line.baseline - 0.37 * line.size
        for p in small
    )
    if is_lowered and re.search(r"\w\w", core):
        return 11
    is_raised = any(
        p.bottom < line.baseline - 0.25 * line.size
        and min(p.bottom - p.top, p.right - p.left) > 0.2 * line.size
        for p in word.pieces
    )
    if is_raised and re.fullmatch("[A-Z][a-zⁿ]", core) and core.lower() not in _COMMON:
        return 11
    is_bold = word.weight > 1.12 * usual
    is_alone = core == word.text.rstrip(",.;:") and core in _CONSONANTS and not word.is_exact
    return 5 * (len(core) == 1 and core.isalpha() and is_bold) + 2 * is_alone


def _ends_proof(word: Word, before: Word, size: float) -> bool:
    left, top, right, bottom = bounds(word.pieces)
    is_square = len(word.pieces) == 1 and abs(right - left - bottom + top) < 0.15 * size < 0.4 * (
        right - left
    )
    return (
        is_square
        and left - bounds(before.pieces)[2] > size
        and (
            before.text.endswith(".")
            or (left - bounds(before.pieces)[2] > 2.5 * size and not word.text.isalnum())
        )
    )


def _is_minus(word: Word, size: float) -> bool:
    """A dash is longer, or shorter."""
    left, top, right, bottom = bounds(word.pieces)
    return (
        bottom - top < 0.2 * size and 0.5 * size < right - left < 0.8 * size and not word.is_exact
    )


def _is_tied(math_word: Word, other: Word, odds: float, step: int) -> bool:
    """`other` follows it for a `step` of 1, and comes before it for -1."""
    before, after = (math_word, other)[::step]
    if odds == _CODE:
        return False
    is_name = other.text in CONTENT and step < 0 and odds > -4
    if not is_name and re.search(r"[^\W\d]{2}|[“”„\"—–•□]", other.text):
        return False
    is_open = bool(_OPERATOR.match(before.text[-1:])) and before.text[-1] not in ",:"
    return (
        is_name
        or is_open
        or bool(step < 0 and re.fullmatch(r"[(\[{]\w{1,2},", other.text))
        or (odds > -2.5 and before.text[-1:] != ".")
        or bool(re.match(r"[=<>+×±\u2190-\u22ff]|-\d", after.text))
    )


def _trimmed(word: Word, line: Line, is_end: bool) -> list[Word]:
    """Math without the quotes, the punctuation or the half of a compound that touches it."""
    if not word.is_math:
        return [word]
    parts, lead = [], _LEAD.match(word.text)
    if (
        lead
        and (cut := _cut(word, lead.end()))
        and (lead[0][-1] != "-" or cut[0].looks_like_math < 0.8)
    ):
        parts, word = [replace(cut[0], is_math=False)], cut[1]
    tail = _TAIL.search(word.text)
    if tail and (cut := _cut(word, tail.start())) and _is_prose(tail[0], cut, line, is_end):
        return [*parts, cut[0], replace(cut[1], is_math=False)]
    return [*parts, word]


def _is_prose(tail: str, cut: tuple[Word, Word], line: Line, is_end: bool) -> bool:
    left, top, right, bottom = bounds(cut[1].pieces)
    if tail in ".,":
        is_stop = tail == "." and bool(re.search(r"[^.,]$", cut[0].text))
        is_low = line.baseline - 0.3 * line.size < top < line.baseline
        return (is_end or is_stop) and is_low and right - left < 0.3 * line.size
    if tail == "-":  # a minus is longer
        return right - left < 0.45 * line.size and bottom - top < 0.25 * line.size
    is_text = all(each.font and not each.font.is_math for each in cut[1].letters)
    return is_end if tail in ";?" else is_text or cut[1].looks_like_math < 0.8


def _cut(word: Word, at: int) -> tuple[Word, Word] | None:
    """Before that character of its text, if some pieces fall on either side."""
    count = next(
        (
            n
            for n in range(len(word.letters))
            if len("".join(e.text for e in word.letters[:n])) >= at
        ),
        0,
    )
    if not count:
        return None
    before, after = word.letters[count - 1].x, word.letters[count].x
    middles = sorted(piece.x for piece in word.pieces)
    places = [(a + b) / 2 for a, b in pairwise(middles) if b > a]
    if not places:
        return None
    is_mark = count == len(word.letters) - 1 and word.text[-1] in ".,-"
    x = places[-1] if is_mark else min(places, key=lambda place: abs(place - (before + after) / 2))
    first = replace(word, pieces=[p for p in word.pieces if p.x < x], letters=word.letters[:count])
    rest = [piece for piece in word.pieces if piece.x > x]
    return first, replace(word, pieces=rest, letters=word.letters[count:], is_spaced=False)
