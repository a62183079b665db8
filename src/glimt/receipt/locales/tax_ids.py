"""The check digits of tax and business numbers."""

import re
from collections.abc import Callable, Iterator, Sequence

from stdnum import get_cc_module
from stdnum.exceptions import InvalidChecksum, ValidationError

from glimt.receipt.locales.country import Country

_ALIKE = {"0": "O", "O": "0", "1": "I", "I": "1", "2": "Z", "Z": "2", "5": "S", "S": "5", "B": "8"}


def verified(number: str, countries: Sequence[Country]) -> tuple[str, bool | None]:
    """The number and its `check_digit`. A letter read for a digit, or the reverse, is mended."""
    if (holds := check_digit(number, countries)) is not None or number.isdigit():
        return number, holds
    swapped = (
        number[:at] + _ALIKE[c] + number[at + 1 :] for at, c in enumerate(number) if c in _ALIKE
    )
    mended = [each for each in swapped if check_digit(each, countries)]
    return (mended[0], True) if len(mended) == 1 else (number, None)


def check_digit(number: str, countries: Sequence[Country]) -> bool | None:
    """Whether it holds; None for a number of no kind that has one in these countries."""
    verdict = None
    for validate in (each for country in countries for each in _validators(country.code)):
        try:
            validate(number)
        except InvalidChecksum:
            verdict = False
        except ValidationError:
            continue
        else:
            return True
    return verdict


def _validators(country: str) -> Iterator[Callable[[str], object]]:
    if country == "KR":
        yield _korean
        return
    for kind in ("vat", "businessid"):
        if module := get_cc_module(country, kind):
            yield module.validate


def _korean(number: str) -> None:
    """python-stdnum checks only the form of a business registration number."""
    digits = list(map(int, re.findall("[0-9]", number)))
    if len(digits) != 10:
        raise ValidationError
    weighted = sum(map(int.__mul__, digits, (1, 3, 7, 1, 3, 7, 1, 3, 5, 1)))
    if (weighted + digits[8] * 5 // 10) % 10:
        raise InvalidChecksum
