"""Whether a record adds up. The solver, the page and the exports all take this verdict."""

from collections.abc import Iterable
from decimal import Decimal

from glimt.receipt.record import Receipt

ZERO = Decimal(0)
ROUNDING = Decimal("0.05")  # a till may round a total by less than this, and not say so
_ROUNDED_WHOLE = 100  # and from this sum on to a whole unit, as with rupees and kronor
#: The fields that are in doubt if the charges don't add up.
SUMMED = ("subtotal", "tax", "total")
CHARGES_FAIL = "The subtotal, tax and other charges do not add up to the total."
_CHANGE_FAILS = "What was paid, less the change, is not the total."
_ITEMS_FAIL = "The items add up to "


def add(amounts: Iterable[Decimal | None]) -> Decimal:
    return sum(filter(None, amounts), ZERO)


def steps(*charges: Decimal | None) -> set[Decimal]:
    """What these may add to a sum. Any of them may be in the prices already."""
    reached = {ZERO}
    for charge in filter(None, charges):
        reached |= {step + charge for step in reached}
    return reached


def rounds_to(exact: Decimal, total: Decimal) -> bool:
    """Whether a till might print this total for the exact sum, with no line for the rounding."""
    is_whole = abs(total) >= _ROUNDED_WHOLE and not total % 1
    return abs(exact - total) < (Decimal("0.51") if is_whole else ROUNDING)


def items_add_up(receipt: Receipt) -> bool:
    """Whether the items come to the subtotal or, with the charges, to the total."""
    goods, charges = add(item.total for item in receipt.items), (receipt.discount, receipt.tax)
    subtotals = {goods - step for step in steps(*charges)}
    return receipt.subtotal in subtotals or _reaches(goods, receipt)


def charges_add_up(receipt: Receipt) -> bool:
    """Whether the subtotal leads to the total. One discount may come before it, and one after."""
    if receipt.subtotal is None or receipt.total is None or _reaches(receipt.subtotal, receipt):
        return True
    goods, off = add(item.total for item in receipt.items), receipt.discount or ZERO
    return goods - off < receipt.subtotal < goods and _reaches(goods, receipt)


def check(receipt: Receipt) -> list[str]:
    """A warning for each sum that fails."""
    warnings = []
    # A refund's items are printed without their sign, or are only the goods taken in exchange.
    if (
        receipt.total is not None
        and receipt.total >= 0
        and receipt.items
        and not items_add_up(receipt)
    ):
        goods = add(item.total for item in receipt.items)
        warnings.append(f"{_ITEMS_FAIL}{goods}, which matches no sum on the receipt.")
    if not charges_add_up(receipt):
        warnings.append(CHARGES_FAIL)
    if receipt.paid and receipt.change and receipt.total and receipt.total > 0:
        kept = receipt.paid - receipt.change - receipt.total
        if all(abs(kept - step) >= ROUNDING for step in steps(receipt.tip, receipt.rounding)):
            warnings.append(_CHANGE_FAILS)
    return warnings


def is_verdict(warning: str) -> bool:
    """Whether a warning is one of `check`'s."""
    return warning.startswith((_ITEMS_FAIL, CHARGES_FAIL, _CHANGE_FAILS))


def _reaches(start: Decimal, receipt: Receipt) -> bool:
    if receipt.total is None:
        return False
    own = (receipt.service, receipt.tip, receipt.discount and -receipt.discount)
    sign = -1 if receipt.total < 0 else 1
    charges = receipt.tax, receipt.rounding, *(each and sign * each for each in own)
    return any(rounds_to(start + step, receipt.total) for step in steps(*charges))
