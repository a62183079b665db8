"""Whole receipts, card slips and invoices, and parts of them."""

from dataclasses import dataclass
from functools import partial

from glimt.receipt.parsing.layout import Row
from glimt.receipt.tagging.roles import Role
from glimt.synth.rng import Rng
from glimt.synth.till.facts import details, flow, moment
from glimt.synth.till.goods import Bought, Goods
from glimt.synth.till.head import Seller
from glimt.synth.till.sheet import REPEAT, mark
from glimt.synth.till.style import Style
from glimt.synth.till.sums import Sums

_MASKS = (
    "************{}|XXXXXXXXXXXX{}|**** **** **** {}|############{}|...{}|999999******{}|xxxx{}"
)


@dataclass(frozen=True)
class Printed:
    rows: list[Row]
    #: For each character of each row, a Role; plus REPEAT where the same is printed elsewhere.
    marks: list[list[int]]
    category: str | None  # None if too little is printed to tell


def generate(rng: Rng) -> Printed:
    style = Style(rng)
    seller, sheet = Seller(style), style.sheet
    if rng.chance(0.02):  # the back of a slip, or no receipt at all
        _notices(style, None, rng.between(2, 9))
        return Printed(*sheet.read(), None)
    is_bare = rng.chance(0.12)  # as a crop or the simplest till gives
    has_seller, has_goods = rng.chance(0.5 if is_bare else 0.97), rng.chance(0.88)
    is_seller_last, is_dated_last = (
        rng.chance(0.2 if style.is_asian else 0.06),
        rng.chance(0.3) and not style.is_invoice,
    )
    facts = [
        *details(style) * (not is_bare),
        *moment(style) * rng.chance(0.5 if is_bare else 0.97),
    ]
    rng.shuffle(facts)
    late = len(facts) * rng.between(1, 2) // 2 if is_dated_last else 0
    _opening(style, seller if has_seller else None, is_bare)

    def print_seller() -> None:
        if has_seller and (not is_seller_last or rng.chance(0.4)):
            seller.print_name()
        if has_seller and not is_seller_last and rng.chance(0.4 if is_bare else 0.95):
            seller.print_contact()

    def print_facts() -> None:
        if style.is_refund or rng.chance(0.3):
            title = style.word("refund" if style.is_refund else "title")
            sheet.add(title, 0.5, rng.uniform(1, 1.5))
        flow(style, facts[late:])

    blocks = [print_seller, *[seller.print_buyer] * (style.is_invoice and not is_bare), print_facts]
    if rng.chance(0.5 if style.is_form else 0.06):
        blocks.insert(0, blocks.pop())
    if style.is_invoice and rng.chance(0.5):
        at = rng.randrange(len(blocks) - 1)
        blocks[at : at + 2] = [partial(sheet.side_by_side, *rng.sample(blocks[at : at + 2], 2))]
    for block in blocks:
        block()
        sheet.skip(0.6)
    sums = _sale(style, has_goods)
    has_slip = not is_bare and rng.chance(0.4 if has_goods else 0.9)
    if has_slip:
        _card_slip(style, sums, is_dated=bool(facts))
    sheet.skip(0.6)
    flow(style, facts[:late])
    if has_seller and is_seller_last:
        sheet.skip()
        seller.print_name()
        seller.print_contact()
    elif has_seller and rng.chance(0.4 if style.is_invoice else 0.06):
        seller.print_company()
    _notices(style, seller, rng.pick((0, 0, 1) if is_bare else (0, 1, 2, 3, 5, 9)))
    rows, marks = sheet.read()
    end = rng.between(len(rows) // 3, len(rows)) if rng.chance(0.04) else None  # it is torn
    return Printed(
        rows[:end],
        marks[:end],
        style.kind if has_goods or (has_seller and seller.shows_its_kind) else None,
    )


def _opening(style: Style, seller: Seller | None, is_bare: bool) -> None:
    """What may stand above the seller's name."""
    rng, sheet = style.rng, style.sheet
    for _ in range(rng.pick((1, 1, 2, 4)) * rng.chance(0.2)):  # a stamp, a survey or a status bar
        texts = (style.sentence(7), style.sentence(3), rng.number(7), style.word("slogan"))
        sheet.add(rng.pick(texts), rng.random(), is_blurred=rng.chance(0.2))
    if seller and rng.chance(0.7 if style.country.code == "CL" else 0.04):
        sheet.add(seller.tax_id(), 0.5)
    if rng.chance(0.5 if style.is_asian or style.country.code == "CL" else 0.2) and not is_bare:
        sheet.add(style.word(rng.one("title|title|title|slogan")), 0.5, rng.uniform(1, 1.8))
        if rng.chance(0.3):
            sheet.add(rng.pick((style.label("order") + rng.number(3), style.filler(7))), 0.5)
        if rng.chance(0.5) and style.knows("office"):
            town = "" if style.is_asian else f" {style.faker.city()}"
            sheet.add(style.case(style.word("office") + town), 0.5)
    elif rng.chance(0.04):  # the number that is called out
        sheet.add(style.word("order"), 0.5)
        sheet.add(rng.number(3), 0.5, rng.uniform(1, 3))


def _sale(style: Style, has_goods: bool) -> Sums:
    rng, usual = style.rng, list(style.country.tax_rates)
    rates = rng.sample(usual, min(len(usual), rng.pick((0, 1, 1, 1, 1, 2, 2, 3))))
    if style.country.code == "IN" and rates:
        rates = [rates[0] / 2] * 2
    elif style.country.tax_added and rates:
        rates = [
            rng.pick((rate, round(rng.uniform(1, 10), 2))) for rate in rates[: rng.between(1, 2)]
        ]
    rates += [0] * rng.chance(0.04)
    goods = Goods(style, rates)
    if has_goods:
        bought = goods.print()
    else:
        rates = rates[: rng.chance(0.8 if style.language == "ko" else 0.3)]
        bought = Bought([style.scale * 10 * rng.between(10, 2000)], 0)
        for _ in range(rng.between(1, 4) * (style.kind in ("transport", "parking", "fuel"))):
            value = rng.pick(
                (style.time(), rng.number(4), f"{rng.uniform(1, 50):.2f}", style.filler(2))
            )
            style.sheet.add(f"{style.word(style.kind)}:\t{value}")
    style.sheet.skip(0.6)
    sums = Sums(style, rates, goods.is_negative)
    if not has_goods or rng.chance(0.98):
        sums.print(bought)
    return sums


def _card_slip(style: Style, sums: Sums, is_dated: bool) -> None:
    rng = style.rng
    style.sheet.skip()
    if rng.chance(0.5):
        style.sheet.add(style.word("slip"), 0.5)
    card = rng.fill(rng.one(_MASKS)).format(mark(Role.CARD, rng.digits(4)))
    if rng.chance(0.7 if style.language == "ko" else 0.05):
        card = rng.fill(rng.one("9999-99**-****-****|999999**********|9999-9999-****-999*"))
    elif rng.chance(0.15):
        card = (
            f"{style.word('brand')} {rng.one('|ending in |- |#')}{mark(Role.CARD, rng.digits(4))}"
        )
    texts = [rng.pick(("", style.label("card_number"))) + card, style.word("brand")]
    texts += [style.word("terminal") for _ in range(rng.between(1, 8))]
    texts += moment(style, REPEAT * is_dated) * rng.chance(0.5)
    rng.shuffle(texts)
    cut = rng.between(0, len(texts))
    flow(style, texts[:cut])
    if rng.chance(0.7) and sums.total:
        sums.restate()
    flow(style, texts[cut:])


def _notices(style: Style, seller: Seller | None, count: int) -> None:
    rng = style.rng
    for _ in range(count):
        draw = rng.random()
        if draw < 0.25:
            text = style.word("thanks")
            text += (
                f" {mark(Role.STORE + REPEAT, seller.brand)}" if seller and rng.chance(0.3) else ""
            )
        elif draw < 0.35:
            text = f"{style.filler(2)} {style.word('deadline')} {style.date(rng.between(7, 90))}"
        elif draw < (0.42 if seller else 0.5):
            amount = style.figures(rng.between(1, 40) * 50 * style.scale)
            text = f"{style.filler(5)}{rng.one(' |  ')}{amount} {style.filler(2) * rng.chance(0.5)}"
        elif draw < 0.55:
            text = rng.pick(
                (rng.digits(rng.between(8, 22)), style.word("helpline"), style.word("hours"))
            )
        else:
            text = style.sentence(7)
        style.sheet.add(style.case(text), rng.pick((0, 0.5)))
