"""A line's words, and which of them are math.

The layout network judges by shape alone, and takes a short word for math as easily as a lone
letter for a word. What the word spells, its slant and a PDF's fonts put that right.
"""

import math
import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from statistics import fmean, median

import numpy as np

from glimt.formula.guard import CONTENT
from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, area, bounds
from glimt.page.joining import UNSPACED
from glimt.page.layer import Letter
from glimt.page.lines import Line, gaps
from glimt.page.paper import Paper

_SPACE, _THIN = 0.3, 0.06  # ems: a gap that parts words, and one that does if OCR sees a space
_SLANT = 0.23  # of italics
_STROKE = 0.1  # the weight that stands for a PDF's plain font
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


@dataclass(frozen=True, eq=False)
class Word:
    pieces: Sequence[Piece]
    letters: Sequence[Letter]
    is_spaced: bool = True  # whether a space comes before it
    slant: float = 0.0  # above 0 it looks italic
    weight: float = 0.0  # the width of its strokes, in ems
    is_math: bool = False

    @cached_property
    def text(self) -> str:
        return "".join(each.text for each in self.letters)

    @property
    def is_exact(self) -> bool:
        """Whether it is a PDF's own text."""
        return any(each.font for each in self.letters)

    @property
    def looks_like_math(self) -> float:
        mass = sum(p.area * (p.math + p.kinds[Kind.NUMBER] / 2) for p in self.pieces)
        return mass / max(area(self.pieces), 1)


def share_read(words: Sequence[Word], size: float) -> float:
    """How much of the prose in a picture OCR has a letter for. It skips those it doesn't know."""
    prose = [word for word in words if word.looks_like_math < 0.5 and not word.is_exact]
    shapes = sum(p.bottom - p.top > 0.35 * size for word in prose for p in word.pieces)
    letters = sum(1 + 3 * _script(each)[0] for word in prose for each in word.letters)
    return min(1, (letters + 2) / (shapes + 2))


def find_words(
    paper: Paper, line: Line, letters: Sequence[Letter], has_math_font: bool
) -> list[Word]:
    words = [
        _measured(paper, word, max(paper.em, line.size / 1.15)) for word in _split(line, letters)
    ]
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


def _split(line: Line, letters: Sequence[Letter]) -> list[Word]:
    """At wide gaps, at the gap nearest to each space, and where the script changes."""
    blanks, shown = gaps(line.pieces), [each for each in letters if each.text.strip()]
    is_exact = any(each.font for each in shown)
    cuts = {
        (a + b) / 2: True for a, b in blanks if b - a > (2 if is_exact else 1) * _SPACE * line.size
    }
    spaces = [each.x for each in letters if not each.text.strip()]
    for before, after in pairwise(shown):
        is_spaced = bisect(spaces, before.x) < bisect(spaces, after.x)
        is_dash = "—" in (before.text, after.text)
        if not (is_spaced or is_dash or _script(before) != _script(after)) or any(
            before.x < x < after.x for x in cuts
        ):
            continue
        reach = 0 if is_exact else 0.12 * line.size  # OCR's places are rough
        between = [
            (b - a, (a + b) / 2)
            for a, b in blanks
            if before.x - reach < (a + b) / 2 < after.x + reach
        ]
        width, x = max(between, default=(0, (before.x + after.x) / 2))
        if is_exact or not is_spaced or width > _THIN * line.size or before.text in "f,.":
            cuts[x] = is_spaced
    edges = sorted(cuts)
    parts: list[tuple[list[Piece], list[Letter]]] = [([], []) for _ in range(len(edges) + 1)]
    for piece in line.pieces:
        parts[bisect(edges, piece.x)][0].append(piece)
    for token in _tokens(letters):
        places = [bisect(edges, letter.x) for letter in token]
        if len(token) > 2 and all(each.text.isalpha() and each.text < "\u3000" for each in token):
            inner = places[1:-1]  # a narrow letter at a word's end may be placed beyond it
            places = (
                [inner[0], *inner, inner[-1]]
                if min(abs(e.x - x) for e in (token[0], token[-1]) for x in [*edges, 0])
                < 0.2 * line.size
                else places
            )
        for letter, place in zip(token, places, strict=True):
            parts[place][1].append(letter)
    words: list[Word] = []
    for (pieces, own), is_spaced in zip(parts, [True, *map(cuts.__getitem__, edges)], strict=True):
        if pieces:
            words += _with_skipped(Word(pieces, own, is_spaced), line.size)
        elif words and own:  # its ink runs into its neighbour's
            words[-1] = replace(
                words[-1], letters=[*words[-1].letters, *[Letter(" ", own[0].x)] * is_spaced, *own]
            )
    return words


def _with_skipped(word: Word, size: float) -> list[Word]:
    """In East Asian text, OCR may pass over math that touches a word."""
    if word.is_exact or not any(_script(each)[0] for each in word.letters):
        return [word]
    start, end = word.letters[0].x - 0.55 * size, word.letters[-1].x + 0.55 * size
    before, after = [p for p in word.pieces if p.x < start], [p for p in word.pieces if p.x > end]
    before, after = (
        own if own and Word(own, []).looks_like_math > 0.4 else [] for own in (before, after)
    )
    rest = [piece for piece in word.pieces if piece not in before and piece not in after]
    parts = (
        [(before, ()), (rest, word.letters), (after, ())] if rest else [(word.pieces, word.letters)]
    )
    words = [Word(pieces, letters, False) for pieces, letters in parts if pieces]
    return [replace(words[0], is_spaced=word.is_spaced), *words[1:]]


def _script(letter: Letter) -> tuple[bool, bool]:
    """Whether it is East Asian, and whether it is code."""
    is_code = bool(letter.font and letter.font.is_code)
    return bool(re.match(f"[{UNSPACED}가-힣]", letter.text)), is_code


def _tokens(letters: Sequence[Letter]) -> list[list[Letter]]:
    return [
        list(own) for is_shown, own in groupby(letters, lambda each: each.text != " ") if is_shown
    ]


def _measured(paper: Paper, word: Word, size: float) -> Word:
    """Italic stems line up in columns once they are sheared upright."""
    fonts = [each.font for each in word.letters if each.font and each.text.isalpha()]
    fonts = fonts or [each.font for each in word.letters if each.font]
    if fonts:
        italic = fmean(font.is_italic for font in fonts)
        bold = fmean(font.is_bold or "𝐀" <= font.text <= "𝐳" for font in fonts)
        return replace(word, slant=italic - 0.5, weight=_STROKE * (1 + bold / 2))
    ink = paper.sheet.ink_of(word.pieces).astype(np.float32)
    rows, columns = np.nonzero(ink)
    sharpness = []
    for shear in (0, _SLANT):
        places = columns + shear * rows + 0.25
        whole, levels = places.astype(np.intp), ink[rows, columns]
        sums = np.bincount(
            np.append(whole, whole + 1), np.append(levels * (1 - places % 1), levels * (places % 1))
        )
        sharpness.append(
            np.square(np.diff(np.convolve(sums, (1, 1)), prepend=0, append=0)).sum() + 1
        )
    outline = np.hypot(*np.gradient(np.pad(ink, 2))).sum()
    weight = 2 * ink.sum() / max(outline, 1) / size
    return replace(word, slant=math.log(sharpness[1] / sharpness[0]), weight=float(weight))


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
    return min(odds, -2) if word.slant <= 0 and (len(core) > 1 or word.weight == _STROKE) else odds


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
