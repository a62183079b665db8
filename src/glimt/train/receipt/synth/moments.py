"""Dates and times of day."""

from datetime import date, timedelta

from glimt.train.dice import Dice
from glimt.train.receipt.synth.words import WORDS, is_korean, listed

_FIRST_DAY, _DAYS = date(2005, 1, 1), 28 * 365


def dates(dice: Dice, locale: str) -> tuple[str, str]:
    """The day of a purchase, and a later deadline in the same format."""
    style = "ko" if is_korean(locale) else locale if locale in ("us", "eu") else "en"
    pattern = listed(dice, f"dates_{style}")

    def printed(day: date) -> str:
        return pattern.format(
            y=day.year, s=day.year % 100, m=day.month, b=WORDS["months"][day.month - 1], d=day.day
        )

    bought = _FIRST_DAY + timedelta(dice.between(0, _DAYS))
    return printed(bought), printed(bought + timedelta(dice.pick((7, 14, 30, 30, 90))))


def time(dice: Dice, locale: str) -> str:
    """A time on the 12- or 24-hour clock."""
    rest = f":{dice.between(0, 59):02}" + (f":{dice.between(0, 59):02}" if dice.chance(0.5) else "")
    if is_korean(locale):
        if dice.chance(0.1):
            return f"{dice.one('오전|오후')} {dice.between(1, 12)}{rest}"
    elif dice.chance(0.7 if locale == "us" else 0.25):
        return (
            dice.one("{}|{:02}").format(dice.between(1, 12))
            + rest
            + dice.one(" AM| PM| PM|AM|PM| pm|am")
        )
    return f"{dice.between(0, 23):02}{rest}"
