"""Mends the characters that look alike in print, where their neighbours leave no doubt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial

from rapidfuzz.distance import Levenshtein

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
        (r"(?<=\d/)[Oo](?=\d)|(?<![A-Za-z])O(?=\d[/-])", "0"),
        (r"(?<=\bB)[i1I](?=vd\b)", "l"),
        (r"(?<=\bP\.)0(?=\.)|(?<=\bP)0(?= B[Oo])|(?<=\bC)0(?=\.)", "O"),
        (r"(?<=[가-힣])[0O](?=[가-힣])|^O(?=[가-힣]{2})", "이"),
        # SDN 3HD
        (r"(?:(?<=SDN )|(?<=SDN\.)|(?<=SDN\. ))[38](?=HD)", "B"),
        (r"(?<=SDN BH)[0O]\b|(?<=\bS)[0O](?=N\.? ?BHD)", "D"),
    )
]
#: Words so common on receipts that a near miss is taken for them.
_COMMON = """
    상호: 주소: 매장: 전화: 상호명 매장명 가맹점 사업자번호 전화번호 영수증 (주) 주식회사 백화점
    편의점 서울특별시 서울시 광역시 특별자치 충청남도 충청북도 전라남도 전라북도 경상남도 경상북도
""".split()  # noqa: SIM905
#: For each common word, a pattern for it with any one syllable changed.
_KOREAN = {
    word: re.compile(
        "|".join(
            f"{re.escape(word[:at])}[가-힣]{re.escape(word[at + 1 :])}" for at in range(len(word))
        )
    )
    for word in _COMMON
}


def correct(glyphs: Sequence[Glyph]) -> str:
    """A line's text, with a character for each glyph."""
    text = "".join(map(_plain, glyphs))
    for pattern, character in _MENDS:
        text = pattern.sub(character, text)
    if not text.isascii():
        for word, pattern in _KOREAN.items():
            text = pattern.sub(partial(_snap, word), text)
    return text


def _snap(word: str, match: re.Match[str]) -> str:
    """The word, if what matched differs from it in one letter of one syllable."""
    letters = (unicodedata.normalize("NFD", text) for text in (word, match[0]))
    return word if Levenshtein.distance(*letters) == 1 else match[0]


def _plain(glyph: Glyph) -> str:
    """The ordinary form of a full-width character; and no accent that may be a speck."""
    if "À" <= glyph.character <= "ɏ" and glyph.probability < 0.9:
        return unicodedata.normalize("NFD", glyph.character)[0]
    plain = unicodedata.normalize("NFKC", glyph.character)
    return plain if len(plain) == 1 else glyph.character
