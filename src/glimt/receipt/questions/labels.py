"""Finds a label in a receipt's lines, and the value that goes with it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales.words import fold

Found = tuple[str, str]  # a value, and the line that it is on

#: What may stand between a label and its value. Any of it shows that the word is a label.
_LINK = (
    r"(?P<link>(?:\.?-? ?(?:(?:n[o0r]|num|number|nu[mn]{2}er|id|code|name)\b|n[°º]|번 ?호|#))*"
    r"\.? {0,2}(?:[:#=\]]|-(?= ))*)"
)
_LABEL_END = r"(?:(?![^\W\d])|(?=번|nr\b|no\b|nu[mn]{2}er))"
_NEXT_LABEL = re.compile(
    r" [^\s\d]+ ?[:#].*| #[A-Za-z].*|(?<=\d)(?:,| [가-힣]) .*|(?<=\d)[^\x00-ⷿ]+:.*|[《》<>]+$"
    r"| / .*|(?<=\S)\(.*| \(.*\)$"
)
_LABEL = re.compile(r"(?i)[^\W\d]+(?: no)?\.? *[:#]|(?:date|time|cashier|ref)\b")
#: A card network's name before an approval code; a staff number, a phone or a date beside a name.
_NETWORK = re.compile(r"^[A-Z]{2,5}  (?=\d+$)")
_BESIDE_A_NAME = re.compile(r"^\d+/(?=\D)|(?<=^[가-힣]{3}) .*| \d+/\d+/\d.*")
#: Words after a long number are no part of it.
_AFTER_A_NUMBER = re.compile(r"(?<=\d[\d./-]{4}\d) [^\W\d]{3}.*")
_NAME = "[A-Z]|[가-힣]{3}$"
_SHAPES = {
    "count": r"^0?[1-9]\d{0,5}$",
    "name": r"[^\W\d]{2}",
    "number": r"\d",
    "id": r"^(?:\D{0,6}\d){7}(?![.,]\d\d$)",
    "date": r"\d{2}",
}
#: Between a label and its amount there may be a rate, a note in brackets and a currency's sign.
_BEFORE_AN_AMOUNT = re.compile(
    r"(?:[ @:]*(?:\(.*?\)|[\d.,]+ ?%))*[^\w%]*(?:[A-Z][A-Za-z]{0,2}\W*)?"
)
_AMOUNT = re.compile(
    r"(?:\d{1,3}  +)?(?:-?([\d.,]+)  +-?(?=\1))?([\d.,]+) ?[A-Z원]{0,3}\W*(?: [가-힣].*)?"
)
#: Words that a till may put before any label.
_OWN = re.compile(r"(?i)\b(?:your?|our|less|add|tota[l1i]|총) $")
_LOOKALIKES = str.maketrans("01l5", "oiis")
#: A label with so many letters is known with one of them misread.
_LONG = 6


def spelt(words: str) -> str:
    """A pattern for these very words, however they are spaced, or for their plurals."""
    own = re.findall(r"\w+", _folded(words))
    spaced = (f"{'[ -]?'.join(word)}s?" if word.isascii() else word for word in own)
    return r"\W{0,2}".join(spaced) or "(?!)"


def beside(
    words: str, lines: Sequence[str], shape: str, is_person: bool = False, is_known: bool = False
) -> Iterator[Found]:
    """The values of the label that the pattern `words` fits. It is matched without accents."""
    label = _label(words)
    for line, below in zip_longest(lines, lines[1:], fillvalue=""):
        for match in label.finditer(_folded(line)):
            rest = line[match.end() :]
            rest = _NETWORK.sub("", rest) if shape == "number" else rest
            value = _under(line, match, below) or _value(rest, is_person)
            is_marked, is_own = bool(match["link"].strip(". ")), _opens_cell(line, match)
            is_set_off = match.start() == 0 and (match[0].endswith("  ") or " " in match[0].strip())
            is_a_name = (is_person or is_set_off) and re.match(_NAME, value)
            is_plain = re.match(r"[(+]?\w?\d", value) or is_a_name or (is_person and is_set_off)
            is_label = (is_marked and (is_own or is_known)) or (is_plain and is_own)
            if is_label and re.search(_SHAPES.get(shape, r"\w"), value):
                yield value.lstrip("0") if shape == "count" else value, line


def amounts_beside(words: str, lines: Sequence[str]) -> Iterator[Found]:
    """The amount that ends the label's line, if nothing else of weight stands between them."""
    label = _label(words)
    for line in lines:
        for match in label.finditer(_folded(line)):
            before = _BEFORE_AN_AMOUNT.match(line, match.end())
            amount = before and _AMOUNT.fullmatch(line, before.end())
            if amount and _opens_cell(line, match):
                yield amount[2], line


def mended(lines: Sequence[str], words: Sequence[str], may_be_short: bool = False) -> list[str]:
    """The lines with these words in place of their misreadings, and perhaps their short forms."""

    def meant(printed: re.Match[str]) -> str:
        own, after = fold(printed[0]), printed.string[printed.end() :]
        for word in words:
            if _is_misread(own, word) or (may_be_short and _is_short(own, word, after)):
                return word
        return printed[0]

    return [
        re.sub(r"(?:[가-힣] (?=[가-힣]\b))+[가-힣]|[^\W\d]\w{2,}", meant, line) for line in lines
    ]


def _is_misread(printed: str, word: str) -> bool:
    """Hangul is taken apart, so that a wrong stroke is one wrong letter."""
    first, second = (
        unicodedata.normalize("NFD", each.replace(" ", "")).translate(_LOOKALIKES)
        for each in (printed, word)
    )
    is_long = min(len(first), len(second)) >= _LONG
    return Levenshtein.distance(first, second, score_cutoff=1) <= is_long


def _is_short(printed: str, word: str, after: str) -> bool:
    """As "Shf" and "Dept." are."""
    letters = iter(word)
    is_marked = after.startswith(".") or not re.search("[aeiou]", printed[1:])
    is_within = printed[0] == word[0] and all(each in letters for each in printed)
    return printed.isascii() and is_marked and is_within


def _folded(line: str) -> str:
    """Each character stays in its place."""
    if line.isascii():
        return line.lower()
    return "".join(plain if len(plain := fold(char)) == 1 else char for char in line)


def _label(words: str) -> re.Pattern[str]:
    """Korean tills space out their labels."""
    words = re.sub("(?<=[가-힣])(?=[가-힣][^?])|(?<=[가-힣])(?=[가-힣]$)", " {0,3}", words)
    words = words.replace("\n", "")
    return re.compile(rf"(?<![^\W\d])(?:{words}){_LABEL_END}{_LINK} *")


def _opens_cell(line: str, label: re.Match[str]) -> bool:
    before = line[: label.start()]
    while _OWN.search(before):
        before = _OWN.sub("", before)
    return not re.search(r"[^\W\d]\.? ?$", before)


def _under(line: str, label: re.Match[str], below: str) -> str:
    """A number on the next line, where the label ends its own or heads a column."""
    heads, cells = re.split("  +", line), re.split("  +", below)
    if label.end() == len(line) and re.fullmatch(r"[\d-]+", below):
        return below
    at = len(re.findall("  +", line[: label.start()]))
    if (at and len(heads) != len(cells)) or len(heads) < 2 or re.search(r"[\d:]", line):
        return ""
    is_head = len(heads[at]) == len(label[0].strip()) and re.fullmatch(r"#?\d[\d/-]*", cells[at])
    return cells[at].lstrip("#") if is_head else ""


def _value(rest: str, is_person: bool) -> str:
    """What follows a label, up to the next one. That may come at once, where a value is blank."""
    if _LABEL.match(rest):
        return ""
    value = _AFTER_A_NUMBER.sub("", _NEXT_LABEL.sub("", rest.split("  ")[0])).strip(" .,:*")
    is_bracketed = re.fullmatch(r"\([^()]*\)", value) or not re.search(r"[(\[]", value)
    value = value.strip("()]") if is_bracketed else value
    return _BESIDE_A_NAME.sub("", value) if is_person else value
