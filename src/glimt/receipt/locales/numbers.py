"""Amounts of money as countries print them: grouping, decimals and signs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from babel.numbers import get_currency_precision

from glimt.errors import InputError

_LOOKALIKES = str.maketrans("‐‑‒–—−▲△’‘`´ʼ<>", "--------'''''()")
_SIGN = (
    r"(?P<minus>(?<![\w-])[-(] ?)?"
    r"(?:(?:R[MHNp]\.?|[$£€₩¥₹\\]|(?<![A-Za-z])[fW](?=\d)) ?)?(?P<inner>-)?"
)
_AFTER = r"(?! ?%)(?P<trailing>-(?![\w-])|(?<=[.,]\d\d)-(?=[A-Z]\b)| ?(?:[€$] ?)?-$| ?CR$)?"
_LAKHS = r"\d\d?(?:,\d\d){1,3},\d{3}"
_GROUPED = rf"\d{{1,3}}(?:(?:[,.]|''?)\d{{3}}){{1,3}}|{_LAKHS}"
_WHOLE = re.compile(
    rf"{_SIGN}(?<![\d/*A-LO-QS-VX-Za-eg-z])(?<!\d[.,:'-])"
    rf"(?P<whole>{_LAKHS}|\d{{1,3}}(?:(?:[,.] ?|,  | {{1,2}},|''?)\d{{3}}){{1,3}}|[1-9]\d{{0,6}}|0)"
    r"(?:[.,:/]-|(?![\d/:*]|[.,'-]\d|(?!F[tT]\b|[kK][rR]\b|[A-Z]{3}\b)[A-Za-z]{2}|[gmGL]"
    rf"|(?!원)[가-힣])){_AFTER}"
)
#: Among amounts with decimals, one printed without: 12.-, 1'299, Rs 525, 250 Kč or $12.
_ROUND = [
    re.compile(rf"{_SIGN}(?<![\d.,:'/-])(?P<whole>{whole})(?P<cents>){after}")
    for whole, after in (
        (rf"{_GROUPED}|\d{{1,7}}", r"[.,:/]--?(?![\d-])"),
        (r"\d{1,3}(?:''?\d{3}){1,3}", r"(?= ?\D{0,3}$)"),
        (rf"(?:(?<=₹)|(?<=₹ )|(?<=Rs\.)|(?<=Rs )|(?<=Rs\. ))(?:{_GROUPED}|\d{{1,7}})", "$"),
        (r"\d{1,7}", r"(?= ?(?:K[čc]|CZK|Ft|HUF|kr)\.?$)"),
        (r"(?:(?<=[$£€])|(?<=[$£€] ))\d{1,2}", "$"),
    )
]
#: At a row's end, an amount whose point was lost or misread.
_BLURRED = re.compile(
    rf"{_SIGN}(?<![\w.,/:*#-])(?P<whole>\d{{1,4}})[ :;'\"°-]?(?P<cents>\d\d)"
    rf"(?= *[A-Z]{{0,2}}$){_AFTER}"
)
_MOMENT = re.compile(r"\d[/-]\d+[/-]\d|[AaPp][Mm]$")
_SPACED = re.compile(r"(?<![\d.,:/#-])[1-9]\d{0,2}(?: {1,2}\d{3}){1,3}(?![\d/]|[.,]\d{3}| \d{3})")
_MINUS_AND_CURRENCY = re.compile(r"(?:^|(?<= ))[-(](?:[A-Z]{1,3}\$?|Rs|kr|[^\w\s-])\.? ?$")
_WITH_CENTS = re.compile(rf"(?<![\d.,])(?:{_GROUPED}|\d+)(?:,|\. ?)\d\d(?![\d.,%/]|-\d)")
_CURRENCY = r"(?:[A-Z]{0,3}[^\w\s.,'()%/+=-]|[A-Z]{3}|R[Mps]?\.?|kr\.?|Fr\.?|Ft|Kč|zł|lei|[원円元])"
_TYPED = re.compile(
    rf"(?P<before>[-(+]?\s*{_CURRENCY}?\s*[-(]?\s*)(?P<figures>[.,]?[0-9](?:[0-9.,'\s]*[0-9])?)"
    rf"(?P<after>(?:\.-)?\s*\)?\s*{_CURRENCY}?\s*[-)]?)"
)
_WITH_TENTHS = re.compile(r"(?m)\d[.,]\d$")
_WITH_THREE = re.compile(r"\d[.,]\d{3}(?![\d.,])")


@dataclass(frozen=True)
class Number:
    """An amount at `text[start:end]`. A `blurred` one needs arithmetic to confirm it."""

    value: Decimal
    start: int
    end: int
    blurred: bool = False


def plain(text: str) -> str:
    """The text with one kind of dash, apostrophe and bracket, character for character."""
    return text.translate(_LOOKALIKES)


def group_spaces(text: str) -> list[tuple[int, int]]:
    """The runs of spaces that may group thousands, as in 1 299.00. They may also follow a count."""
    return [
        (number.start() + space.start(), number.start() + space.end())
        for number in _SPACED.finditer(plain(text).replace(" -", "  "))
        for space in re.finditer(" +", number[0])
    ]


def find_decimals(lines: Sequence[str], sums: Sequence[str], places: int | None) -> int:
    """The decimal places of a receipt's amounts: 0, 2 or 3.

    `sums` are the lines that are labelled as a total, and `places` are those of the currency.
    """
    text, totals = plain("\n".join(lines)), plain("\n".join(sums))
    cents, threes = len(_WITH_CENTS.findall(text)), len(_WITH_THREE.findall(text))
    total_cents, total_threes = len(_WITH_CENTS.findall(totals)), len(_WITH_THREE.findall(totals))
    if places != 0 and total_cents > total_threes:  # whatever fuel prices and weights there are
        return 2
    if places != 0 and not threes and _WITH_TENTHS.search(totals):
        return 2
    if threes and (places == 3 or (not places and _shows_thousandths(totals, text))):
        return 3
    if places == 0 and total_threes > total_cents:
        return 0
    return 2 if cents > threes / 2 and cents > (places == 0) else 0


def _shows_thousandths(totals: str, text: str) -> bool:
    """No one writes 0.750 for seven hundred and fifty."""
    return bool(_WITH_THREE.search(totals) and re.search(r"(?m) 0[.,]\d{3}$", text))


def find_numbers(text: str, decimals: int) -> list[Number]:
    """The amounts of a `plain` line from the left. With no decimals, any whole number is one."""
    matches = list((_fractional(decimals) if decimals else _WHOLE).finditer(text))
    if decimals and not matches:
        matches = [match for pattern in _ROUND if (match := pattern.search(text))][:1]
    numbers = [_number(match, decimals) for match in matches]
    last = _BLURRED.search(text, matches[-1].end() if matches else 1) if decimals == 2 else None
    if last and not _MOMENT.search(text):
        numbers.append(_number(last, decimals, blurred=True))
    return numbers


def decimal_mark(typed: Sequence[str]) -> str | None:
    """The one that these amounts show they have, if they agree."""
    marks = {
        found[1] for text in typed if (found := re.search(r"([.,])(?:\d\d?|\d{4,})\D*$", text))
    }
    return marks.pop() if len(marks) == 1 else None


def typed_amount(text: str, currency: str | None, mark: str | None = None) -> Decimal:
    """An amount as a person or a spreadsheet writes it: 7,000, ₩7000, 1 234,50 € or (12.00).

    Before three digits, a mark groups thousands unless the currency has thousandths, or it is the
    decimal `mark` of the amounts round it.
    """
    found = _TYPED.fullmatch(unicodedata.normalize("NFKC", plain(text)).strip())
    whole, last, cents = (
        re.split(r"([.,])(?=\d*$)|$", found["figures"], maxsplit=1) if found else "   "
    )
    places = get_currency_precision(currency) if currency else 2
    if len(cents) == 3 and whole.strip("0") and not re.search(f"[^\\d{last}]", whole):
        is_decimal = last not in whole and (mark == last or (places == 3 and mark is None))
        if is_decimal and currency and places == 2:
            raise InputError(f'The amount "{text}" may have thousands or thousandths.')
        if not is_decimal or not places:
            whole, last, cents = whole + last + cents, "", ""
    is_grouped = re.fullmatch(
        r"\d{0,18}|\d{1,3}(?:([ .,'])\d\d)*(?:[ .,']\d{3}){1,5}", re.sub(r"\s", " ", whole)
    )
    if not (found and is_grouped) or (last and last in whole) or len(cents) > 9:
        raise InputError(f'"{text}" is not an amount.')
    value = Decimal(f"{re.sub('[^0-9]', '', whole) or 0}.{cents}")
    return (
        -value if re.search("[-(]", found["before"] + found["after"].removeprefix(".-")) else value
    )


@cache
def _fractional(decimals: int) -> re.Pattern[str]:
    cents = r"\d\d" + r"\d?" * (decimals - 2)
    return re.compile(
        rf"{_SIGN}(?<![\d/])(?<!\d[.,:])(?P<whole>{_GROUPED}|\d{{1,7}}|(?<![\w.])(?=\.))"
        rf"(?:[.,]|\. |, (?=\d\d$)| [.,](?!\d\d .*\d))(?P<cents>{cents})(?:00)?"
        rf"(?![.,/:]\d|\d\d|\d\b(?! *$)){_AFTER}"
    )


def _number(match: re.Match[str], decimals: int, blurred: bool = False) -> Number:
    parts = match.groupdict()
    digits = re.sub(r"\D", "", parts["whole"]) or "0"
    value = Decimal(f"{digits}.{parts['cents']:0<{decimals}}" if decimals else digits)
    before, after = match.string[: match.start()], match.string[match.end() :]
    ahead = _MINUS_AND_CURRENCY.search(before[-8:])
    minus = (parts["minus"] or (ahead[0] if ahead else ""))[:1]
    if parts["minus"] == "- " and re.search(r"[^\W\d] $", before):  # Total - 12.00
        minus = ""
    bracketed = minus == "(" and decimals and re.match(r" ?\D{0,3}\)", after)
    negative = bracketed or minus == "-" or parts["inner"] or parts.get("trailing")
    return Number(-value if negative and value else value, *match.span(), blurred)
