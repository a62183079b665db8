"""Days and times of day, as limits on a part of the date: "in March", "after 6 pm"."""

from __future__ import annotations

from decimal import Decimal

from glimt.receipt.questions.phrases.rules import Rules, Terms, joined, tagged, value_of
from glimt.receipt.questions.query import Limit

RULES = Rules()

#: The hours from which and until which each part of the day surely lasts.
_DAYPARTS = {
    "morning": (0, 12),
    "lunchtime": (11, 14),
    "afternoon": (12, 18),
    "pm": (12, 24),
    "evening": (17, 24),
    "night": (19, 24),
}
_EARLIER = ("before", "prior to", "earlier than", "전", "이전")
_LATER = ("after", "later than", "past", "후", "이후")


def _minutes(clock: str) -> Decimal:
    return Decimal(60 * int(clock[:2]) + int(clock[3:]))


def _is_year(number: Decimal) -> bool:
    return 1900 < number < 2200


@RULES.add("cardinal (time|daypart)")
def _on_the_hour(terms: Terms) -> Terms | None:
    is_an_hour = terms[1].text == "o'clock" or terms[1].lead in ("in the", "at")
    if not is_an_hour or not 0 < terms[0].value < 13:
        return None
    return [joined("either_clock", terms[:1], f"{terms[0].value:02}:00"), *tagged(terms, "daypart")]


@RULES.add("daypart (either_clock|clock)", "either_clock daypart")
def _half_of_the_day(terms: Terms) -> Terms:
    """Six in the evening. Without such a word, 6:30 stays a term that nothing accounts for."""
    clock = value_of(terms, "clock", "either_clock")
    hour = int(clock[:2]) % 12 + 12 * (value_of(terms, "daypart") != "morning")
    return [joined("clock", terms, f"{hour:02}{clock[2:]}")]


@RULES.add("(minus|with) (clock|cardinal)", "clock (minus_after|with_after|bound_after)")
def _before_or_after(terms: Terms) -> Terms | None:
    (moment,) = tagged(terms, "clock", "cardinal")
    (word,) = (term for term in terms if term is not moment)
    is_later = word.text in _LATER or word.value == ">"
    if not (is_later or word.text in _EARLIER):
        return None
    relation = ">" if is_later else "<"
    if moment.tag == "clock":
        return [joined("moment", terms, (Limit(relation, _minutes(moment.value), "minute"),))]
    year = Limit(relation, moment.value, "year")
    return [joined("moment", terms, (year,))] if _is_year(moment.value) else None


@RULES.add("month (cardinal|place)", "(cardinal|place) month")
def _day_of_month(terms: Terms) -> Terms | None:
    (month,), number = tagged(terms, "month"), Decimal(value_of(terms, "cardinal", "place"))
    if not 0 < number < 32:
        return None
    return [month, joined("moment", terms, (Limit("=", number, "day"),))]


@RULES.add("month|day|week|daypart")
def _moment(terms: Terms) -> Terms:
    (term,) = terms
    if term.tag == "daypart":
        start, stop = (Decimal(60 * hour) for hour in _DAYPARTS[term.value])
        limits = [Limit(">=", start, "minute"), Limit("<", stop, "minute")]
    elif term.tag == "week":
        limits = [Limit(">=" if term.value == "weekend" else "<", Decimal(5), "weekday")]
    else:
        limits = [Limit("=", Decimal(term.value), "month" if term.tag == "month" else "weekday")]
    return [joined("moment", terms, tuple(limits))]
