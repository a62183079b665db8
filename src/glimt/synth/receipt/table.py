"""The items of a receipt: in columns, on two lines each, or with `2 @ 1.50` below the name."""

from dataclasses import dataclass

from glimt.synth.receipt import names
from glimt.synth.receipt.draft import Draft
from glimt.synth.receipt.page import (
    CENTRE,
    LEFT,
    RIGHT,
    Cell,
    Line,
    Part,
    Span,
    clip,
    printed,
    width,
)

NAME, PRICE, QUANTITY, TOTAL = "name", "unit_price", "quantity", "total"

_Order = tuple[str, ...]
_NAME_FIRST: list[_Order] = [(NAME, PRICE, QUANTITY, TOTAL), (NAME, QUANTITY, PRICE, TOTAL)]
_FULL: list[_Order] = [*_NAME_FIRST * 2, (QUANTITY, NAME, PRICE, TOTAL)]
_SHORT: list[_Order] = [
    (NAME, QUANTITY, TOTAL),
    (QUANTITY, NAME, TOTAL),
    (QUANTITY, NAME, TOTAL),
    (NAME, TOTAL),
]
#: These can't be understood without their headings.
_ODD: list[_Order] = [
    (NAME, QUANTITY, TOTAL, PRICE),
    (NAME, TOTAL, PRICE, QUANTITY),
    (PRICE, QUANTITY, NAME, TOTAL),
]

#: A column's start, end and alignment.
_Box = tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class _Item:
    index: int
    name: str
    quantity: int
    total: int
    discount: int
    figures: dict[str, list[Part]]

    def named(self, room: float) -> Span:
        text = clip(self.name, int(room))
        return Span(f"{self.index}.{NAME}", text, text)


def items(draft: Draft) -> tuple[int, int]:
    """Print the items; return their cost after their own discounts, and their count of pieces."""
    bought = _shop(draft)
    spare_lines = len(bought) < 5
    if draft.often(0.1 if draft.korean else 0.25, 0.06 * spare_lines):
        _stacked(draft, bought)
    else:
        _columns(
            draft, bought, two_lines=draft.often(0.4 if draft.korean else 0.3, 0.06 * spare_lines)
        )
    return sum(item.total - item.discount for item in bought), sum(item.quantity for item in bought)


def _shop(draft: Draft) -> list[_Item]:
    rng = draft.rng
    signed, singles = rng.chance(0.15), rng.pick((0.1, 0.3) if draft.compact else (0.3, 0.6, 0.8))
    decimals = ".00" if draft.locale == "my" and rng.chance(0.15) else ""
    on_sale = draft.often(0.25 if draft.korean else 0.1, 0.03)
    bought = []
    for index in range(rng.pick((1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8))):
        quantity = 1 if rng.chance(singles) else rng.between(2, rng.pick((3, 5, 5, 9, 9, 24)))
        price, count = draft.money.price(rng), f"{quantity}{decimals}"
        total = price * quantity
        discount = total * rng.pick((10, 20, 30, 50)) // 100 if on_sale and rng.chance(0.35) else 0
        figures: dict[str, list[Part]] = {
            PRICE: draft.amount(f"{index}.{PRICE}", price, signed),
            QUANTITY: [Span(f"{index}.{QUANTITY}", count, count)],
            TOTAL: draft.amount(f"{index}.{TOTAL}", total, signed),
        }
        bought.append(
            _Item(
                index, draft.case(names.item(rng, draft.locale)), quantity, total, discount, figures
            )
        )
    return bought


def _order(draft: Draft, headed: bool, two_lines: bool) -> _Order:
    rng = draft.rng
    odd = headed and draft.often(0.08 if draft.korean else 0.02, 0.08)
    if two_lines:
        return rng.pick(_ODD[:2] if odd else _NAME_FIRST)
    if draft.often(0.25 if draft.locale in ("kr", "my") else 0.7, 0.1):
        return rng.pick(_SHORT)
    return rng.pick(_ODD if odd else _FULL)


def _boxes(
    draft: Draft, bought: list[_Item], titles: dict[str, str], right: int, name_room: int
) -> dict[str, _Box]:
    """Share the columns up to `right`: the figures get what they need, and the name the rest."""
    rng = draft.rng
    gap = rng.uniform(1, 4 if draft.columns > 44 else 2)
    widths = {
        key: max(width(title), *(width(printed(item.figures[key])) for item in bought)) + gap
        for key, title in titles.items()
        if key != NAME
    }
    shrink = min(1.0, (right - name_room) / sum(widths.values()))
    widths = {key: needed * shrink for key, needed in widths.items()}
    widths[NAME] = right - sum(widths.values())
    align = rng.pick((RIGHT, RIGHT, LEFT, CENTRE)) if draft.compact else RIGHT
    boxes, start = {}, 0.0
    for position, key in enumerate(titles):
        if key == NAME or position == 0:
            boxes[key] = (start + (position > 1), start + widths[key] - 0.5, LEFT)
        else:
            boxes[key] = (start + 0.8, start + widths[key], align)
        start += widths[key]
    return boxes


def _columns(draft: Draft, bought: list[_Item], two_lines: bool) -> None:
    """Rows in aligned columns; with `two_lines` the name has a line to itself."""
    rng, columns = draft.rng, draft.columns
    headed = draft.often(0.9 if draft.locale in ("kr", "my") else 0.35, 0.85)
    order = _order(draft, headed, two_lines)
    if not headed and rng.chance(0.25):
        before, after = rng.pick(
            (("", "x"), ("x", ""), ("", " x"), ("", "개" if draft.korean else " EA"))
        )
        for item in bought:
            item.figures[QUANTITY] = [before, *item.figures[QUANTITY], after]
    titles = {
        key: draft.word("row_total" if key == TOTAL else key) if headed else "" for key in order
    }
    tax_flags = ""
    if draft.often(0.2, 0):
        tax_flags = "SR|ZR" if draft.locale == "my" else "*|#" if draft.korean else "T|F|N|A|X"
    right = columns - 3 * bool(tax_flags)
    boxes = _boxes(draft, bought, titles, right, name_room=5 if two_lines else 11)
    if headed:
        draft.lines.append(
            Line([Cell([titles[key]], *boxes[key]) for key in order], bold=rng.chance(0.2))
        )
        draft.rule(0.5 if draft.compact else 0.8)

    numbered = order[0] == NAME and QUANTITY in order and draft.often(0.15, 0.05)
    numbering = rng.one("{:02} |{:03} |{}. ") if numbered else ""
    coded, name_below = (
        draft.often(0.7 if two_lines else 0.2, 0),
        not draft.korean and rng.chance(0.25),
    )
    with_options = draft.often(0.2 if draft.korean else 0.08, 0.03)
    for item in bought:
        cells = [Cell(item.figures[key], *boxes[key]) for key in order if key != NAME]
        if tax_flags:
            cells.append(Cell([rng.one(tax_flags)], right + 1, columns))
        lead = numbering.format(item.index + 1)
        start, end, _ = boxes[NAME]
        if two_lines:
            if coded:
                barcode = rng.digits(rng.pick((4, 6, 8, 12, 13, 13)))
                cells.append(Cell([barcode[: int(end - start)]], *boxes[NAME]))
            pair = [Line([Cell([lead, item.named(columns - len(lead))], 0, columns)]), Line(cells)]
            draft.lines += pair[::-1] if name_below and coded else pair
        else:
            if coded and end - start > 24:
                cells.append(Cell([rng.digits(12)], end - 12, end))
                end -= 13
            draft.lines.append(
                Line([*cells, Cell([lead, item.named(end - start - len(lead))], start, end)])
            )
        _remarks(draft, item, boxes, with_options)


def _remarks(draft: Draft, item: _Item, boxes: dict[str, _Box], with_options: bool) -> None:
    """Rows below an item that are not items: a free option, its discount, a note."""
    rng = draft.rng

    def remark(text: str, figures: dict[str, str]) -> None:
        cells = [Cell([figure], *boxes[key]) for key, figure in figures.items() if key in boxes]
        draft.lines.append(Line([Cell([text], *boxes[NAME]), *cells]))

    if with_options and rng.chance(0.5):
        free = draft.money.printed(0)
        remark(
            rng.one(" - | + | > |  -|  *") + draft.word("option"),
            {PRICE: free, QUANTITY: "1", TOTAL: free},
        )
    if item.discount:
        remark(
            rng.one("  | * | - ") + draft.word("discount"),
            {TOTAL: "-" + draft.money.printed(item.discount)},
        )
    if draft.often(0.05, 0):
        draft.add(["  " + draft.word("note")], LEFT)


def _stacked(draft: Draft, bought: list[_Item]) -> None:
    """A name, with `2 @ 1.50` on the next line."""
    rng, columns = draft.rng, draft.columns
    times, indent = rng.one(" @ | @ | x | X |x| * | x @"), " " * rng.between(0, 5)
    total_below, price_first = rng.chance(0.5), "@" not in times and rng.chance(0.25)
    each = "" if draft.korean or price_first else draft.case(rng.one("||| ea| each"))
    first, second = (PRICE, QUANTITY) if price_first else (QUANTITY, PRICE)
    for item in bought:
        split = columns - width(printed(item.figures[TOTAL])) - 1
        top = Line([Cell([item.named(split - 1)], 0, split - 0.5)])
        below = Line(
            [
                Cell(
                    [indent, *item.figures[first], times, *item.figures[second], each],
                    0,
                    split - 0.5,
                )
            ]
        )
        (below if total_below else top).cells.append(
            Cell(item.figures[TOTAL], split, columns, RIGHT)
        )
        draft.lines += [top, below] if total_below or item.quantity > 1 else [top]
        _remarks(
            draft,
            item,
            {NAME: (0, split - 2, LEFT), TOTAL: (split - 1, columns, RIGHT)},
            with_options=False,
        )
