"""Gives the totals their signs. They are chosen by size alone, as few tills sign every row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from glimt.receipt.locales import words
from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.parsing.layout import Found, Row
from glimt.receipt.parsing.solver import Solution
from glimt.receipt.sums import add
from glimt.receipt.tagging.roles import Role

#: What a title may hold beside the word for a refund.
_TITLE = re.compile(
    r"receipt|sales?|tax|invoice|transaction|merchandise|customer|copy|slip|card|cash|no|nr|number"
    r"|approved|beleg|bon|ticket|de|영수증|전표|신용|카드"
)
#: A "return" is also a journey.
_TRAVEL = re.compile(r"(?i)\b(?:adult|outward|outbound|depart\w*|fare|class|route|journey|peak)\b")
#: A deposit or tax that comes back is no refund of the sale.
_SMALL_REFUND = re.compile(r"(?i)\b(?:tax|vat|deposit|bottle|change|policy)\b")


def signed(
    solution: Solution, amounts: Sequence[Amount], rows: Sequence[Row]
) -> dict[str, Found[Decimal]]:
    """The values with a minus on a refund's total, and on a subtotal or tax that goes back."""
    values = solution.values
    if "total" not in values:
        return dict(values)
    sign = -1 if _is_refund(solution, amounts, rows) else 1
    minus = {amount.span for amount in amounts if amount.is_negative}
    signs = {"total": sign, "subtotal": sign, "tax": sign, "paid": sign}
    if "subtotal" in values and "tax" in values:  # in an exchange, they may go opposite ways
        subtotal, tax = (
            -found.value if minus.issuperset(found.spans) else found.value
            for found in (values["subtotal"], values["tax"])
        )
        if subtotal * tax < 0 and subtotal + tax == sign * values["total"].value:
            signs |= {"subtotal": -1 if subtotal < 0 else 1, "tax": -1 if tax < 0 else 1}
    return {
        name: replace(found, value=-found.value) if signs.get(name, 1) < 0 else found
        for name, found in values.items()
        if not (name == "discount" and sign < 0 and minus.issuperset(found.spans))  # goods returned
    }


def _is_refund(solution: Solution, amounts: Sequence[Amount], rows: Sequence[Row]) -> bool:
    total = solution.values["total"]
    same = [each for each in amounts if each.value == total.value]
    sums = [each for each in same if each.span in total.spans and each.chance(Role.PAID) < 0.5]
    if sums and sums[0].is_negative:
        return True
    changes = (each.value for each in amounts if each.chance(Role.CHANGE) > 0.5)
    if any(change not in (0, total.value) for change in changes):
        return False
    if any(_names_refund(each.span.row.text) for each in same if each.chance(Role.PRICE) < 0.5):
        return not any(a.chance(Role.PAID) > 0.5 and a.value == 2 * total.value for a in amounts)
    line = rows.index(total.spans[0].row)
    above, prices = (each for each in amounts if each.line < line), set(solution.prices)
    goods = [a for a in above if a in prices or a.chance(Role.PRICE, Role.DISCOUNT) > 0.5]
    minus = [each.value for each in amounts if each.line < line and each.is_negative]
    if minus and add(each.value for each in goods if not each.is_negative) > add(minus):
        return False  # an exchange, in which the customer pays the difference
    first = goods[0].line + 1 if goods else line
    under_goods = rows[goods[-1].line + 1 : line] if goods else []
    bare = [row for row in under_goods if not re.search(r"\d", row.text)]
    titles = [text for row in (*rows[:first], *bare) for text in row.texts if _is_title(text)]
    journey = any(_TRAVEL.search(row.text) for row in rows)
    return any(not (journey and words.split(title) == ["return"]) for title in titles)


def _names_refund(label: str) -> bool:
    is_return = "return" in words.split(label) and not re.search("(?i)total|amount", label)
    is_label = len(words.split(label)) < 6 and not _SMALL_REFUND.search(label)
    return words.mentions(label, "refund") and is_label and not is_return


def _is_title(text: str) -> bool:
    if re.search(r"\d[./-]\d", text):  # "Return 04/13/2025" is a deadline or a journey
        return False
    rest = [word for word in words.split(text) if not _TITLE.fullmatch(word)]
    whole = "".join(words.split(text))
    return bool({"".join(rest), whole, whole.removesuffix("영수증")} & words.phrases("refund"))
