"""Rows of text become a `Receipt`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from glimt.receipt import sums
from glimt.receipt.fields import FIELDS
from glimt.receipt.locales import words
from glimt.receipt.locales.origin import Origin
from glimt.receipt.parsing import texts
from glimt.receipt.parsing.amounts import Amount, Notation, find_amounts, find_decimals
from glimt.receipt.parsing.calibration import Calibration
from glimt.receipt.parsing.category import find_category
from glimt.receipt.parsing.currency import find_currency, in_own_currency
from glimt.receipt.parsing.dates import Order, find_date, find_time
from glimt.receipt.parsing.hints import Hints
from glimt.receipt.parsing.items import find_items
from glimt.receipt.parsing.layout import Found, Row
from glimt.receipt.parsing.origin import find_date_order, sellers_origin, without_buyer
from glimt.receipt.parsing.payment import find_payment
from glimt.receipt.parsing.review import to_review
from glimt.receipt.parsing.signs import signed
from glimt.receipt.parsing.solver import Solution, solve
from glimt.receipt.parsing.store import find_stores
from glimt.receipt.parsing.taxes import find_taxes
from glimt.receipt.record import Receipt, Tax
from glimt.receipt.tagging.roles import MONEY_ROLES, Role
from glimt.receipt.tagging.tagger import Tagged, Tagger

Values = dict[str, Found[Any]]


@dataclass(frozen=True)
class Parser:
    tagger: Tagger
    hints: Hints = field(default_factory=Hints)
    calibration: Calibration = field(default_factory=Calibration)

    def parse(self, rows: list[Row]) -> Receipt:
        """The record of one receipt, from the rows of all its pages."""
        own = without_buyer(rows)
        tagged, origin = self.tagger.tag(rows), sellers_origin(own, self.hints)
        decimals = find_decimals(tagged, origin)
        amounts, solution = _solve(tagged, decimals, origin)
        items = find_items(tagged, solution.prices, decimals)
        found: Values = {**signed(solution, amounts, rows)}
        warnings = [] if "total" in found else ["No total was found."]
        found |= self._texts(tagged, own, origin)
        found |= self._moment(tagged, amounts, found.get("total"), origin, warnings)
        text = "\n".join(row.text for row in rows)
        kept = {name: each for name, each in found.items() if each.confidence >= FIELDS[name].least}
        is_placed = "address" in kept and len(origin.likely()) == 1
        has_sum = bool(items or solution.values) and any(map(_is_money, amounts))
        if not (has_sum or is_placed or kept.keys() & _SIGNS_OF_A_SALE):
            problem = "The text is not that of a receipt." if rows else "No text was found."
            return Receipt(text=text, warnings=(problem,), review=to_review({"tax": 1}))
        kept |= {
            name: self.calibration.weigh(name, kept[name]) for name in _WEIGHED if name in kept
        }
        kept |= _about_the_whole(tagged, kept, origin)
        listed = {f"items.{row}": item for row, item in enumerate(items)}
        receipt = Receipt(
            **{name: each.value for name, each in kept.items()},
            taxes=_tax_lines(solution, kept),
            items=tuple(item.value for item in items),
            text=text,
            evidence={name: each.evidence() for name, each in (kept | listed).items()},
        )
        warnings += sums.check(receipt)
        warnings += [
            f'The {name} was left out as unsure; it may be "{each.value}".'
            for name, each in found.items()
            if name not in kept and each.confidence >= FIELDS[name].least * _WORTH_NAMING
        ]
        chances = self._chances(kept, solution.untaxed)
        if other := _with_three_decimals(kept):
            warnings.append(f"The total may be {receipt.total} or {other}; a currency settles it.")
            chances["total"] = 0
        review = to_review(chances, sums.charges_add_up(receipt))
        return replace(receipt, warnings=tuple(warnings), review=review)

    def _chances(self, kept: Values, untaxed: float) -> dict[str, float]:
        """That each key field is right. No tax is right too, if none is printed."""
        tax = kept.get("tax") or self.calibration.weigh(
            "tax", Found(None, (), untaxed, {"absent": 1})
        )
        values = kept | {"tax": tax}
        return {name: each.confidence for name, each in values.items() if FIELDS[name].is_key}

    def _texts(self, tagged: Tagged, own: list[Row], origin: Origin) -> Values:
        """The seller's are read with the buyer's out of sight."""
        sellers = tagged if own == list(tagged.rows) else self.tagger.tag(own)
        stores = (self.calibration.weigh("store", each) for each in find_stores(sellers))
        address = texts.find_address(sellers)
        return _present(
            store=max(stores, key=lambda each: each.confidence, default=None),
            address=self.calibration.weigh("address", address) if address else None,
            phone=texts.find_phone(sellers),
            tax_id=texts.find_tax_id(sellers, origin.likely()),
            number=texts.find_number(tagged),
            card=texts.find_card(tagged),
        )

    def _moment(
        self,
        tagged: Tagged,
        amounts: list[Amount],
        total: Found[Decimal] | None,
        origin: Origin,
        warnings: list[str],
    ) -> Values:
        """The date's order follows from the currency, and a country's currency from the date."""
        rows, given = list(tagged.rows), self.hints.date_order
        currency = find_currency(rows, amounts, total, origin)
        order = find_date_order(rows, origin, currency.value if currency else None)
        languages = [language for each in origin.likely() for language in each.languages]
        date, other = find_date(tagged, Order(given, "given") if given else order, languages)
        if date:
            currency = find_currency(rows, amounts, total, origin, date.value)
        if date and other:
            warnings.append(f"The date may be {date.value} or {other}; a date order settles it.")
        time = find_time(tagged, date.spans[0] if date else None)
        payment = find_payment(tagged, total.spans[0].row) if total else None
        return _present(date=date, time=time, currency=currency, payment=payment)


_WEIGHED = ("date", "total", "tax", "currency")  # after `least`; store and address, before it
_SIGNS_OF_A_SALE = {"date", "phone", "tax_id", "card"}
_WORD = re.compile(r"[^\W\d]{3}|[\u3040-\ud7a3] *[\u3040-\ud7a3]")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")
_SPLIT_TOTAL = 2  # the log odds against a total that is only part of what the tagger takes for it
_WORTH_NAMING = 0.6  # of the least confidence, at which a value that is left out gets a warning


def _is_money(amount: Amount) -> bool:
    """The tagger has seen only receipts, so it finds a total among the digits of a formula too."""
    text = amount.span.row.text
    is_labelled = amount.mark or any(words.mentions(text, each) for each in ("total", "payable"))
    is_long = sum(map(str.isdigit, amount.span.text)) > 2
    is_worded = _WORD.search(text) and "=" not in text
    return amount.chance(*MONEY_ROLES) > 0.5 and bool(is_labelled or (is_long and is_worded))


def _with_three_decimals(kept: Values) -> Decimal | None:
    """3.750 is mostly thousands, but dinars are printed so too."""
    total = kept.get("total")
    is_open = total and "currency" not in kept and _THOUSANDS.search(total.spans[0].text)
    return total.value.scaleb(-3) if total and is_open else None


def _present(**values: Found[Any] | None) -> Values:
    return {name: found for name, found in values.items() if found}


def _solve(tagged: Tagged, decimals: int, origin: Origin) -> tuple[list[Amount], Solution]:
    """Only the sums tell "1 299.00" from one thing at 299.00."""
    close, spaced = Notation(decimals), Notation(decimals, spaced=True)
    has_spaces = any(spaced.figures(row) != close.figures(row) for row in tagged.rows)
    ways = [find_amounts(tagged, each, origin) for each in [spaced] * has_spaces + [close]]
    if has_spaces:  # the items may have counts, and the sums thousands
        sums = (a.line for a in ways[1] if a.chance(Role.SUBTOTAL, Role.TOTAL) > 0.5)
        foot = min(sums, default=0)
        ways.insert(
            1, [a for a in ways[1] if a.line < foot] + [a for a in ways[0] if a.line >= foot]
        )
    rates = {rate for country in origin.likely() for rate in country.tax_rates}
    own = (in_own_currency(amounts, list(tagged.rows), origin) for amounts in ways)
    solved = ((amounts, solve(amounts, find_taxes(tagged, amounts, rates))) for amounts in own)
    return max(solved, key=lambda p: round(p[1].score - _SPLIT_TOTAL * _is_split(tagged, p[1])))


def _is_split(tagged: Tagged, solution: Solution) -> bool:
    spans = solution.values["total"].spans if "total" in solution.values else ()
    own = (word for span in spans[:1] for word in tagged.rows[span.row])
    return any(w.roles[Role.TOTAL] > 0.5 and not w.span.overlaps(spans[0]) for w in own)


def _about_the_whole(tagged: Tagged, kept: Values, origin: Origin) -> Values:
    """The country and the category are printed nowhere, so they point at the seller."""
    anchor = next((kept[name] for name in ("address", "store", "total") if name in kept), None)
    if anchor is None:
        return {}
    countries = (
        origin.likely([kept["currency"].value]) if "currency" in kept else []
    ) or origin.likely()
    category, chance = find_category(tagged, kept["store"].value if "store" in kept else "")
    return _present(
        country=Found(countries[0].code, anchor.spans, 0.9) if len(countries) == 1 else None,
        category=Found(category, kept.get("store", anchor).spans, chance)
        if chance >= FIELDS["category"].least
        else None,
    )


def _tax_lines(solution: Solution, kept: Mapping[str, Found[Decimal]]) -> tuple[Tax, ...]:
    if "tax" not in kept:
        return ()
    sign = -1 if kept["tax"].value < 0 else 1
    return tuple(Tax(line.rate, sign * line.amount.value) for line in solution.taxes.lines)
