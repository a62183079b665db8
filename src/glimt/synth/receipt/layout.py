"""Arranges a random receipt on the character grid."""

from glimt.synth.receipt import header, table
from glimt.synth.receipt.draft import Draft
from glimt.synth.receipt.page import CENTRE, LEFT, Line, Page
from glimt.synth.receipt.totals import Totals
from glimt.synth.rng import Rng

_COMPACT_SHARE = 0.45
_COMPACT_LINES = 16.5


def compose(rng: Rng, locale: str | None = None, compact: bool | None = None) -> Page:
    """A whole receipt. Left to chance, half are Korean and nearly half compact."""
    if compact is None:
        compact = rng.chance(_COMPACT_SHARE)
    if locale is None:
        locale = _locale(rng, compact)
    odd_share = {"en": 0.0, "ko": 0.0, "kr": 0.12}.get(locale, 0.04)
    kind = rng.one("slip|slip|ticket") if rng.chance(odd_share) else "receipt"
    while True:
        draft = Draft(rng, locale, compact)
        {"receipt": _receipt, "slip": _card_slip, "ticket": _order_ticket}[kind](draft)
        page = Page(locale, compact, kind, draft.columns, draft.lines, draft.address)
        if not compact or page.length <= _COMPACT_LINES:
            return page


def _locale(rng: Rng, compact: bool) -> str:
    if rng.chance(0.5):
        return "ko" if rng.chance(0.7 if compact else 0.08) else "kr"
    return "en" if rng.chance(0.65 if compact else 0.04) else rng.one("us|us|us|my|my|my|uk|id|eu")


def _receipt(draft: Draft) -> None:
    rng = draft.rng
    contact_last, date_last = rng.chance(0.05), rng.chance(0.25)
    header.title(draft)
    if not contact_last:
        header.contact(draft)
    header.details(draft, with_date=not date_last)
    draft.rule(0.6)
    cost, pieces = table.items(draft)
    draft.rule(0.7)
    totals = Totals(draft)
    total = totals.sums(cost, pieces)
    if draft.often(0.9, 0.25):
        totals.payment(total, cash=rng.chance(0.6))
    totals.tax_table()
    if date_last and draft.often(0.9, 0.4):
        draft.flow(header.date_and_time(draft), 0.8, rng.pick((LEFT, CENTRE)))
    if contact_last:
        header.contact(draft)
    _footer(draft)


def _card_slip(draft: Draft) -> None:
    """A card terminal's slip: a store and a total, but no items."""
    header.heading(draft, "slip")
    header.title(draft)
    header.contact(draft)
    draft.flow([*header.date_and_time(draft), [draft.word("approval")]], 0.3, LEFT)
    draft.rule(0.7)
    totals = Totals(draft)
    totals.payment(
        totals.sums(draft.money.price(draft.rng) * draft.rng.between(1, 9), pieces=0), cash=False
    )
    totals.tax_table()
    _footer(draft)


def _order_ticket(draft: Draft) -> None:
    """A kitchen or pick-up ticket: items, but no store."""
    header.heading(draft, "ticket")
    draft.flow(header.date_and_time(draft), 0.8, LEFT)
    draft.rule(0.8)
    cost, pieces = table.items(draft)
    draft.rule(0.8)
    if draft.rng.chance(0.6):
        totals = Totals(draft)
        totals.sums(cost, pieces)
        totals.tax_table()


def _footer(draft: Draft) -> None:
    rng = draft.rng
    if not draft.compact:
        draft.rule(0.5)
    if draft.often(0.12, 0.01):
        draft.add(header.deadline(draft))
    if draft.often(0.25 if draft.korean else 0.05, 0.02):
        draft.add([draft.word("hotline")])
    for _ in range(2):
        if draft.often(0.3, 0.02):
            header.notice(draft)
        if draft.often(0.7, 0.07):
            draft.add([draft.word("farewell")], CENTRE)
    if draft.often(0.35, 0.02):
        draft.lines.append(Line(kind="barcode", pitch=rng.uniform(1.2, 2.2)))
        draft.add([rng.digits(rng.between(12, 20))], CENTRE)
