"""Finds the amounts in a row, and what the words before each call it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.layout import Found, Row, Span

_SIGN = (
    r"(?P<minus>(?<![\w-])[-−(] ?)?"
    r"(?:(?:R[MHNp]\.?|[$£€₩¥\\]|(?<![A-Za-z])[fW](?=\d)) ?)?(?P<inner>-)?"
)
_AFTER = r"(?! ?%)(?P<trailing>-(?![\w-]))?"
_CENTS = re.compile(
    rf"{_SIGN}(?<![\d/])(?<!\d[.,:])"
    r"(?P<whole>\d{1,3}(?:[,.']\d{3}){1,3}|\d\d? \d{3}(?=,\d\d\b(?! +\d))|\d{1,7}|(?<![\w.])(?=\.))"
    r"(?:[.,]|\. | [.,](?!\d\d .*\d))(?P<cents>\d\d)(?:00)?"
    rf"(?![.,/:]\d|\d\d|\d\b(?! *$)){_AFTER}"
)
_WHOLE = re.compile(
    rf"{_SIGN}(?<![\d/*A-LO-VX-Za-eg-z])(?<!\d[.,:-])"
    r"(?P<whole>\d{1,3}(?:(?:[,.] ?|,  | {1,2},)\d{3}){1,3}|[1-9]\d{0,6}|0)"
    rf"(?![\d/:*]|[.,-]\d|[A-Za-z]{{2}}|[gmGL]|(?!원)[가-힣]){_AFTER}"
)
#: At a row's end, an amount whose point was lost or misread.
_BLURRED = re.compile(
    rf"{_SIGN}(?<![\w.,/:*#-])(?P<whole>\d{{1,4}})[ :;'\"°-]?(?P<cents>\d\d)"
    rf"(?= *[A-Z]{{0,2}}$){_AFTER}"
)
_ROUND = re.compile(rf"(?=-?[$£€]){_SIGN}(?P<whole>\d{{1,2}})(?P<cents>)$(?P<trailing>)")  # $12
_MOMENT = re.compile(r"\d[/-]\d+[/-]\d|[AaPp][Mm]$")
_ROLES = [(role, re.compile(pattern)) for role, pattern in keywords.ROLES.items()]
_KOREAN = {unicodedata.normalize("NFD", word): word for word in keywords.LABEL_WORDS_KO}


@dataclass(frozen=True)
class Amount:
    """A sum of money and its place. A `blurred` one needs arithmetic to confirm it."""

    value: Decimal
    span: Span
    blurred: bool = False

    def found(self, confidence: float | None = None) -> Found[Decimal]:
        """The amount without its sign, as a value of the record."""
        clarity = self.span.clarity * (0.5 if self.blurred else 1)
        return Found(abs(self.value), (self.span,), clarity if confidence is None else confidence)


def has_cents(rows: Sequence[Row]) -> bool:
    """Whether this receipt's amounts have two decimals, as against won or yen."""
    text = "\n".join(row.text for row in rows)
    cents = len(re.findall(r"(?<![\d.,])(?:\d+[.,]\d{3}|\d+)(?:,|\. ?)\d\d(?![\d.,%/]|-\d)", text))
    thousands = len(re.findall(r"\d[.,]\d{3}(?![\d.,])", text))
    return cents > thousands / 2 and cents > bool(re.search("[가-힣]", text))


def find_amounts(row: Row, cents: bool) -> list[Amount]:
    """The amounts of a row from the left. Where money has no cents, any whole number is one."""
    matches = list((_CENTS if cents else _WHOLE).finditer(row.text))
    if cents and not matches and (whole := _ROUND.search(row.text)):
        matches = [whole]
    amounts = [_amount(row, match) for match in matches]
    last = _BLURRED.search(row.text, matches[-1].end() if matches else 1) if cents else None
    if last and not _MOMENT.search(row.text):
        amounts.append(_amount(row, last, blurred=True))
    return amounts


def _amount(row: Row, match: re.Match[str], blurred: bool = False) -> Amount:
    parts = match.groupdict()
    digits = re.sub(r"\D", "", parts["whole"]) or "0"
    value = Decimal(f"{digits}.{parts['cents'] or '00'}" if "cents" in parts else digits)
    minus = (parts["minus"] or "").strip()
    bracketed = minus == "(" and "cents" in parts and row.text[match.end() :].startswith(")")
    negative = bracketed or minus in ("-", "−") or parts["inner"] or parts["trailing"]
    return Amount(-value if negative and value else value, row.span(*match.span()), blurred)


def words_of(text: str) -> list[str]:
    """The words of a label in lower case, with letter-spacing and near misreadings undone."""
    text = text.lower()
    if syllables := re.findall("[가-힣]", text):
        return [_korean_word("".join(syllables)), *re.findall("vat", text)]
    words = re.findall(r"[^\W\d_]+", text)
    if (joined := "".join(words)) in keywords.LABEL_WORDS:
        return [joined]
    return [part for word in words for part in _latin_words(word)]


def role_of(words: Sequence[str]) -> str | None:
    """What a label says its amount is: a key of `keywords.ROLES`."""
    label = " ".join(words[-12:])
    return next((role for role, pattern in _ROLES if pattern.search(label)), None)


def foreign_words(words: Sequence[str]) -> int:
    """How many words are no part of any label, as in the item "Colgate Total"."""
    if syllables := re.findall("[가-힣]", "".join(words)):
        return sum(syllable not in keywords.LABEL_SYLLABLES for syllable in syllables) // 2
    return sum(len(word) > 2 and word not in keywords.LABEL_WORDS for word in words)


@lru_cache(maxsize=4096)
def _latin_words(word: str) -> tuple[str, ...]:
    if len(word) < 5 or len(word) > 24 or word in keywords.LABEL_WORDS:
        return (word,)
    for cut in range(3, len(word) - 2):  # spaces are often lost
        if word[:cut] in keywords.LABEL_WORDS:
            rest = _latin_words(word[cut:])
            if rest[0] in keywords.LABEL_WORDS:
                return (word[:cut], *rest)
    long_words = [known for known in keywords.LABEL_WORDS if len(known) >= 5]
    nearest = process.extractOne(
        word, long_words, scorer=Levenshtein.distance, score_cutoff=1 + (len(word) > 6)
    )
    return (nearest[0] if nearest else word,)


@lru_cache(maxsize=4096)
def _korean_word(word: str) -> str:
    letters = unicodedata.normalize("NFD", word)
    nearest = process.extractOne(
        letters, list(_KOREAN), scorer=Levenshtein.distance, score_cutoff=(len(letters) + 1) // 5
    )
    return _KOREAN[nearest[0]] if nearest else word
