"""Dates and times of day."""

from datetime import date, timedelta

from glimt.synth.receipt.words import WORDS, is_korean, listed
from glimt.synth.rng import Rng

_FIRST_DAY, _DAYS = date(2005, 1, 1), 28 * 365


def dates(rng: Rng, locale: str) -> tuple[str, str]:
    """The day of a purchase, and a later deadline in the same format."""
    style = "ko" if is_korean(locale) else locale if locale in ("us", "eu") else "en"
    pattern = listed(rng, f"dates_{style}")

    def printed(day: date) -> str:
        return pattern.format(
            y=day.year, s=day.year % 100, m=day.month, b=WORDS["months"][day.month - 1], d=day.day
        )

    bought = _FIRST_DAY + timedelta(rng.between(0, _DAYS))
    return printed(bought), printed(bought + timedelta(rng.pick((7, 14, 30, 30, 90))))


def time(rng: Rng, locale: str) -> str:
    """A time on the 12- or 24-hour clock."""
    rest = f":{rng.between(0, 59):02}" + (f":{rng.between(0, 59):02}" if rng.chance(0.5) else "")
    if is_korean(locale):
        if rng.chance(0.1):
            return f"{rng.one('오전|오후')} {rng.between(1, 12)}{rest}"
    elif rng.chance(0.7 if locale == "us" else 0.25):
        return (
            rng.one("{}|{:02}").format(rng.between(1, 12))
            + rest
            + rng.one(" AM| PM| PM|AM|PM| pm|am")
        )
    return f"{rng.between(0, 23):02}{rest}"
