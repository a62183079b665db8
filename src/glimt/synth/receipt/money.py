"""Prices, and how a receipt prints them."""

from dataclasses import dataclass

from glimt.synth.receipt.words import is_korean
from glimt.synth.rng import Rng


@dataclass(frozen=True, slots=True)
class Money:
    """One receipt's currency. Amounts are counted in its smallest unit."""

    #: The decimal point or comma; empty for a currency without cents.
    point: str
    thousands: str
    prefix: str
    suffix: str
    step: int
    dearest: int

    def plain(self, amount: int) -> str:
        """The amount as a target writes it: with a decimal point, and no separator or sign."""
        return f"{amount // 100}.{amount % 100:02}" if self.point else str(amount)

    def printed(self, amount: int) -> str:
        """The amount as the till prints it, without its currency sign."""
        whole = f"{amount // 100 if self.point else amount:,}".replace(",", self.thousands)
        return f"{whole}{self.point}{amount % 100:02}" if self.point else whole

    def price(self, rng: Rng) -> int:
        """A price, more often low than high."""
        return self.step * int((self.dearest / self.step) ** rng.uniform(0.3, 1.0))


def currency(rng: Rng, locale: str) -> Money:
    """A currency, range of prices and number format that suit the locale."""
    if locale in ("us", "uk", "eu", "my") or (locale == "en" and rng.chance(0.25)):
        step, dearest = rng.pick((1, 1, 5, 10)), rng.pick((1500, 5000, 30000))
        if locale == "eu" or rng.chance(0.04):
            prefix, suffix = rng.pick(
                (("€", ""), ("€ ", ""), ("", " €"), ("", " EUR"), ("", " kr"))
            )
            return Money(",", rng.one("||.|.| "), prefix, suffix, step, dearest)
        sign = rng.one({"uk": "£|£|£|€", "my": "RM|RM "}.get(locale, "$|$|$ "))
        return Money(".", rng.one("|,"), sign, "", step, dearest)
    if locale == "id":
        return Money(
            "",
            rng.one(".|.|,|,|"),
            rng.one("Rp|Rp |Rp.|Rp. "),
            "",
            rng.pick((100, 500, 1000)),
            150000,
        )
    prefix, suffix = rng.pick(
        (("₩", ""), ("", "원"), ("", " 원")) if is_korean(locale) else (("$", ""), ("₩", ""))
    )
    if locale == "kr":
        return Money("", rng.one(",|,|,|,|"), prefix, suffix, rng.pick((10, 10, 100, 500)), 60000)
    return Money(
        "", rng.one("||,"), prefix, suffix, rng.pick((1, 10, 100, 100)), rng.pick((2000, 9900))
    )
