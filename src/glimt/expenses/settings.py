"""The user's own rules and exchange rates, each from a TOML file."""

import datetime
import re
import tomllib
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from babel.numbers import is_currency

from glimt.errors import InputError
from glimt.expenses.expense import smallest_unit
from glimt.receipt.locales.words import UNSPACED, fold

_ACCOUNT = re.compile(r"(?:Expenses|Assets|Liabilities|Income|Equity)(?::[A-Z0-9][A-Za-z0-9-]*)+")


@dataclass(frozen=True)
class Rule:
    """What becomes of the receipts whose store's name holds the words of `match`."""

    match: str
    store: str | None = None
    category: str | None = None
    account: str | None = None

    def fits(self, store: str) -> bool:
        return bool(self._pattern.search(_plain(store)))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Whole words, in scripts that have spaces."""
        words = _plain(self.match)
        edge = r"\b" * (words < UNSPACED)
        return re.compile(edge + re.escape(words) + edge)


@lru_cache(maxsize=4)
def _plain(name: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", fold(name))))


def read_rules(path: Path) -> list[Rule]:
    rules = []
    for match, given in _load(path).items():
        keys = ("store", "category", "account")
        if not isinstance(given, dict) or not all(
            k in keys and isinstance(v, str) for k, v in given.items()
        ):
            raise InputError(
                f'In {path}, "{match}" must be a table of store, category and account, as text.'
            )
        if not _ACCOUNT.fullmatch(given.get("account", "Expenses:Other")):
            raise InputError(
                f'In {path}, the account of "{match}" must be written as Expenses:Travel.'
            )
        if not _plain(match):
            raise InputError(f'In {path}, "{match}" has no word to seek in a store\'s name.')
        category = given.get("category", "").strip().lower() or None
        rules.append(Rule(match, given.get("store"), category, given.get("account")))
    return rules


@dataclass(frozen=True)
class Rates:
    """For each currency, what one of it is worth in `currency`, from each day on."""

    currency: str
    worth: Mapping[str, Sequence[tuple[datetime.date, Decimal]]]

    def convert(
        self, amount: Decimal, currency: str | None, day: datetime.date | None
    ) -> Decimal | None:
        """None without a rate for that day."""
        if currency == self.currency:
            return amount
        rates = self.worth.get(currency or "", ())
        if not (at := bisect(rates, day or datetime.date.min, key=lambda pair: pair[0])):
            return None
        return (amount * rates[at - 1][1]).quantize(smallest_unit(self.currency), ROUND_HALF_UP)


def read_rates(path: Path) -> Rates:
    given = _load(path)
    if not isinstance(target := given.pop("to", None), str) or not is_currency(target):
        raise InputError(f'{path} must name the currency to convert to, as in to = "EUR".')
    worth = {}
    for code, own in given.items():
        try:
            dated = own if isinstance(own, dict) else {str(datetime.date.min): own}
            worth[code] = sorted(
                (datetime.date.fromisoformat(day), +Decimal(str(rate)))
                for day, rate in dated.items()
            )
            is_sound = is_currency(code) and all(0 < rate < 10**9 for _, rate in worth[code])
        except (ValueError, TypeError, ArithmeticError):
            is_sound = False
        if not is_sound:
            raise InputError(
                f"In {path}, {code} must be a currency's code with a rate, "
                "or with a table of dates and rates."
            )
    return Rates(target, worth)


def _load(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
