"""Prices, and how a receipt prints them."""

from dataclasses import dataclass

from glimt.train.dice import Dice
from glimt.train.receipt.synth.words import is_korean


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

    def price(self, dice: Dice) -> int:
        """A price, more often low than high."""
        return self.step * int((self.dearest / self.step) ** dice.uniform(0.3, 1.0))


def currency(dice: Dice, locale: str) -> Money:
    """A currency, range of prices and number format that suit the locale."""
    if locale in ("us", "uk", "eu", "my") or (locale == "en" and dice.chance(0.25)):
        step, dearest = dice.pick((1, 1, 5, 10)), dice.pick((1500, 5000, 30000))
        if locale == "eu" or dice.chance(0.04):
            prefix, suffix = dice.pick(
                (("€", ""), ("€ ", ""), ("", " €"), ("", " EUR"), ("", " kr"))
            )
            return Money(",", dice.one("||.|.| "), prefix, suffix, step, dearest)
        sign = dice.one({"uk": "£|£|£|€", "my": "RM|RM "}.get(locale, "$|$|$ "))
        return Money(".", dice.one("|,"), sign, "", step, dearest)
    if locale == "id":
        return Money(
            "",
            dice.one(".|.|,|,|"),
            dice.one("Rp|Rp |Rp.|Rp. "),
            "",
            dice.pick((100, 500, 1000)),
            150000,
        )
    prefix, suffix = dice.pick(
        (("₩", ""), ("", "원"), ("", " 원")) if is_korean(locale) else (("$", ""), ("₩", ""))
    )
    if locale == "kr":
        return Money("", dice.one(",|,|,|,|"), prefix, suffix, dice.pick((10, 10, 100, 500)), 60000)
    return Money(
        "", dice.one("||,"), prefix, suffix, dice.pick((1, 10, 100, 100)), dice.pick((2000, 9900))
    )
