"""Reads the numbers of a question that are not listed words: 8.50, 2nd, 6 pm, 2만 5천원."""

import re
from collections.abc import Iterator
from decimal import Decimal

_NUMBER = re.compile(
    r"(\d{1,3}(?:,\d{3}){1,3}(?:\.\d{1,4})?|\d{0,12}\.\d{1,4}|\d{1,12}(?:,\d\d)?)(?![.,]?\d)"
    r"(?:(?P<nth>(?:st|nd|rd|th)\b| ?번(?!호)(?: ?째)?| ?째)|(?![a-z]))",
    re.ASCII,
)
_DIGITS_KO = str.maketrans("일이삼사오육칠팔구", "123456789")
_WON = re.compile(
    r"(?:([\d일이삼사오육칠팔구]{0,4}|십) ?(만))? ?(?:([\d일이삼사오육칠팔구]?) ?(천))?"
    r" ?(?:([\d이삼사오육칠팔구]?)(백))?(?= ?원)",
    re.ASCII,
)
_CLOCK = re.compile(
    r"(\d{1,2})(?::(\d\d))? ?([ap])\.?m\b\.?|(\d{1,2})(?::(\d\d)| ?시(?!간)(?: ?(\d{1,2})분)?)",
    re.ASCII,
)


def numbers_at(text: str, start: int) -> Iterator[tuple[str, int, Decimal | int | str]]:
    """Each way to read one there: its tag, its end and its value."""
    if (won := _WON.match(text, start)) and (won[2] or won[4] or won[6]):
        parts = ((won[1], won[2], 10_000), (won[3], won[4], 1000), (won[5], won[6], 100))
        amount = sum(
            int(count.replace("십", "10").translate(_DIGITS_KO) or 1) * size
            for count, unit, size in parts
            if unit
        )
        yield "cardinal", won.end(), Decimal(amount)
    if clock := _CLOCK.match(text, start):
        hour, minute = int(clock[1] or clock[4]), clock[2] or clock[5] or clock[6] or 0
        if clock[3]:
            hour = hour % 12 + 12 * (clock[3] == "p")
        tag = "clock" if clock[3] or hour > 11 else "either_clock"  # 6:30 may be 18:30
        yield tag, clock.end(), f"{hour:02}:{minute:0>2}"
    if number := _NUMBER.match(text, start):
        figures = re.sub(r",(?=\d\d$)", ".", number[1]).replace(",", "")
        value = Decimal(figures)
        if not number["nth"]:
            yield "money" if "." in figures else "cardinal", number.end(), value
        elif number[1].isdigit() and value:
            yield "place", number.end(), int(value)
