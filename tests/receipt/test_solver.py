"""The solver, on amounts whose roles are given."""

from decimal import Decimal

import till

from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.parsing.layout import arrange
from glimt.receipt.parsing.solver import solve
from glimt.receipt.parsing.taxes import Taxes
from glimt.receipt.tagging.roles import Role


def total_of(*printed):
    rows = arrange(till.lines("\n".join(text for text, _ in printed)))
    amounts = [
        Amount(Decimal(text), False, row.span(), line, [odds.get(r, 0) for r in Role], False, None)
        for line, (row, (text, odds)) in enumerate(zip(rows, printed, strict=True))
    ]
    found = solve(amounts, [Taxes((), 0.0)]).values.get("total")
    return found and str(found.value)


def test_one_amount_is_not_both_what_was_paid_and_the_change():
    unclear = {Role.PAID: 0.4, Role.CHANGE: 0.4}
    printed = ("40.50", {Role.TOTAL: 0.9}), ("0.00", {Role.TOTAL: 0.1}), ("9.00", unclear)
    assert total_of(*printed) == "40.50"


def test_paid_less_change_outweighs_a_likelier_total():
    totals = ("18.00", {Role.TOTAL: 0.7}), ("13.00", {Role.TOTAL: 0.2})
    assert total_of(*totals, ("20.00", {Role.PAID: 1}), ("7.00", {Role.CHANGE: 1})) == "13.00"
