"""What the user says of receipts that don't show it themselves."""

from dataclasses import dataclass
from typing import Self

from babel.core import get_global
from babel.numbers import is_currency

from glimt.errors import InputError

ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Hints:
    date_order: str | None = None
    currency: str | None = None
    country: str | None = None

    @classmethod
    def of(cls, date_order: str | None, currency: str | None, country: str | None) -> Self:
        """With codes in either case."""
        return cls(date_order, currency and currency.upper(), country and country.upper())

    def __post_init__(self) -> None:
        if self.date_order is not None and self.date_order not in ORDERS:
            raise InputError(f"The date order must be dmy, mdy or ymd, not {self.date_order!r}.")
        if self.currency is not None and not is_currency(self.currency):
            raise InputError(f"The currency must be a code such as EUR, not {self.currency!r}.")
        if self.country is not None and not (
            self.country.isalpha() and self.country in get_global("territory_currencies")
        ):
            raise InputError(f"The country must be a code such as GB or US, not {self.country!r}.")
