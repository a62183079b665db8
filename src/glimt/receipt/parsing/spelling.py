"""Mends the characters that look alike in print, where their neighbours leave no doubt."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from rapidfuzz.distance import Levenshtein

from glimt.ocr.lines import Line
from glimt.ocr.recognition import Glyph

_MENDS = [
    (re.compile(pattern), character)
    for pattern, character in (
        # T0DD, c0ffee, 12 0z
        (
            r"(?<=[A-Z])(?<!\d[A-Z])0(?=[A-Z]{2,}\b)|(?<=[A-Z]{2})0(?=0?[A-Z]+\b)"
            r"|(?<=[A-Z]{2}0)0(?=[A-Z]+\b)",
            "O",
        ),
        (r"(?<![\w.,])0(?=z\b|[A-Za-z]{3}|il\b)|(?<=\bN)0(?=[.: ])", "O"),
        (r"(?<=[A-Za-z])(?<!\d[a-z])0(?=[a-z]+\b)", "o"),
        # J1n, Bi11, Tota1
        (r"(?<=[A-Za-z])(?<!\d[A-Za-z])1(?=1?[a-z]+\b)", "l"),
        (r"(?:(?<=\b[Ll]eve)|(?<=[Tt]ota)|(?<=\bTe)|(?<=\bMal))1\b", "l"),
        # 4320O, RMO.02, 3.O0
        (r"(?<=\d{3})[Oo]\b|(?<=\d)[Oo](?=\d)", "0"),
        (r"(?:(?<=RM)|(?<![A-Za-z]))[OoōD](?= ?[.,] ?[\dOo]{2}\b)", "0"),
        (r"(?<=\d[.,])[OoC](?=[\dOo]\b)|(?<=[.,]\d)[OoōC](?![a-z])|(?<=,\d\d)[OoC]\b", "0"),
        (r"(?<=\d[/.-]2)[CDQ](?=[0-3]\d\b)", "0"),
        (r"(?<=\d/)[Oo](?=\d)|(?<![A-Za-z])O(?=\d[/-])", "0"),
        (r"(?<=\bB)[i1I](?=vd\b)", "l"),
        (r"(?<=\bP\.)0(?=\.)|(?<=\bP)0(?= B[Oo])|(?<=\bC)0(?=\.)", "O"),
        (r"(?<=[가-힣])[0O](?=[가-힣])|^O(?=[가-힣]{2})", "이"),
        # d.0.0., z 0.0.
        (r"(?:(?<=\b[dz][. ])|(?<=\b[dz]\. ))0(?=\. ?[0o]\b(?!\.?\d))", "o"),
        (r"(?:(?<=\b[dz][. ]o\.)|(?<=\b[dz]\. o\.))0\b", "o"),
        # SDN 3HD
        (r"(?:(?<=SDN )|(?<=SDN\.)|(?<=SDN\. ))[38](?=HD)", "B"),
        (r"(?<=SDN BH)[0O]\b|(?<=\bS)[0O](?=N\.? ?BHD)", "D"),
    )
]
_LIKELY, _SURE = 0.6, 0.9  # the probability of a character
_ACCENTED = re.compile("[À-ÖØ-öø-ɏ]")
_LIKE_AN_L = re.compile(r"(?<=[A-Za-z][a-z]{2})11?(?= |$)|(?<=[a-z])(?<!Mc)I(?=[a-z])")
#: Words so common on receipts that a near miss is taken for them.
_COMMON = """
    상호: 주소: 매장: 전화: 상호명 매장명 가맹점 사업자번호 전화번호 영수증 (주) 주식회사 백화점
    편의점 서울특별시 서울시 광역시 특별자치 충청남도 충청북도 전라남도 전라북도 경상남도 경상북도
""".split()  # noqa: SIM905


def correct(glyphs: Sequence[Glyph]) -> str:
    """A line's text, with a character for each glyph."""
    text = "".join(map(_plain, glyphs))
    for pattern, character in _MENDS:
        text = pattern.sub(character, text)
    text = _LIKE_AN_L.sub(partial(_letters_if_doubted, glyphs), text)
    if not text.isascii() and max(text) >= "가":
        for word, pattern in _near_misses().items():
            text = pattern.sub(partial(_snap, word), text)
    return text


@cache
def _near_misses() -> dict[str, re.Pattern[str]]:
    """For each common word, a pattern for it with any one syllable changed. They compile slowly."""
    return {
        word: re.compile(
            "|".join(
                f"{re.escape(word[:at])}[가-힣]{re.escape(word[at + 1 :])}"
                for at in range(len(word))
            )
        )
        for word in _COMMON
    }


def _letters_if_doubted(glyphs: Sequence[Glyph], match: re.Match[str]) -> str:
    """Gril1 is Grill, but a clear Table1 is what it says."""
    is_doubted = min(glyph.probability for glyph in glyphs[slice(*match.span())]) < _SURE
    return "l" * len(match[0]) if is_doubted else match[0]


def _snap(word: str, match: re.Match[str]) -> str:
    """The word, if what matched differs from it in one letter of one syllable."""
    letters = (unicodedata.normalize("NFD", text) for text in (word, match[0]))
    return word if Levenshtein.distance(*letters) == 1 else match[0]


def _plain(glyph: Glyph) -> str:
    """The ordinary form of a full-width character."""
    plain = unicodedata.normalize("NFKC", glyph.character)
    return plain if len(plain) == 1 else glyph.character


def without_specks(lines: Sequence[Line]) -> list[Line]:
    """Less the accents that may be dirt. One sure accent on a page speaks for the others."""
    accents = [g.probability for line in lines for g in line.glyphs if _ACCENTED.match(g.character)]
    least = _LIKELY if max(accents, default=0) >= _SURE else _SURE

    def cleaned(glyph: Glyph) -> Glyph:
        if glyph.probability >= least or not _ACCENTED.match(glyph.character):
            return glyph
        return glyph._replace(character=unicodedata.normalize("NFD", glyph.character)[0])

    return [replace(line, glyphs=tuple(map(cleaned, line.glyphs))) for line in lines]
