"""Dates and times of day, printed by Babel from the patterns in words.toml."""

import datetime

from babel.dates import format_date, format_time

from glimt.synth.receipt.words import is_korean, listed
from glimt.synth.rng import Rng

_FIRST_DAY, _DAYS = datetime.date(2005, 1, 1), 28 * 365


def purchase_and_deadline(rng: Rng, locale: str) -> tuple[str, str]:
    """The day of a purchase, and a later deadline in the same format."""
    pattern, language = _pattern(rng, "dates", locale)
    bought = _FIRST_DAY + datetime.timedelta(rng.between(0, _DAYS))
    deadline = bought + datetime.timedelta(rng.pick((7, 14, 30, 30, 90)))
    return format_date(bought, pattern, language), format_date(deadline, pattern, language)


def time(rng: Rng, locale: str) -> str:
    """A time on the 12- or 24-hour clock."""
    pattern, language = _pattern(rng, "times", locale)
    clock = datetime.time(rng.between(0, 23), rng.between(0, 59), rng.between(0, 59))
    text = format_time(clock, pattern.replace("mm", rng.one("mm|mm:ss")), locale=language)
    return text.lower() if rng.chance(0.25) else text


def _pattern(rng: Rng, kind: str, locale: str) -> tuple[str, str]:
    style = "ko" if is_korean(locale) else locale if locale in ("us", "eu") else "en"
    return listed(rng, f"{kind}_{style}"), "ko" if style == "ko" else "en"
