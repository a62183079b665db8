"""What was bought."""

from collections.abc import Callable
from dataclasses import dataclass

from glimt.receipt.tagging.roles import Role
from glimt.synth.receipt.words import made_up
from glimt.synth.till.sheet import mark
from glimt.synth.till.style import Style

#: n name, q quantity, m its measure, u unit price, p price, c code, f tax flag, r tax rate,
#: t tax, i row number, d date, e the end of the name; a bar starts a row.
_LAYOUTS = {
    "n\tp": 12, "n\tp f": 10, "q n\tp": 16, "q x n\tp": 3, "qx n\tp f": 2, "n xq\tp": 2,
    "q n\tu   p": 5, "n\tq   u   p": 8, "n\tu   q   p": 5, "n\tq     p": 6, "n|\tq   u   p": 4,
    "n|c\tu   q   p": 4, "c\tq   u   p|n": 2, "n| q x u\tp f": 5, "n\tp f|  q x u": 4,
    "  q x u|n\tp f": 2, "n\tp|  q @ u": 3, "c n\tp f": 3, "n  c f\tp f": 2, "c n| q x u\tp": 3,
    "n\tr   p": 2, "n\tq x u  p f": 3, "n (q @u)\tp": 2, "i n\tu   q   p": 3, "i n|c\tu   q   p": 2,
    "i c n|  q x u\tp": 2, "f c n\tp f": 1, "n\tp r": 1, "n\tq x  u  p  f": 1,
}  # fmt: skip
_INVOICE_LAYOUTS = (
    "n\tq    u    p    r    t",
    "n\tp",
    "n\tq      u      p",
    "i  n\tq      u    r      p",
    "d  n\tp",
    "q   n\tu      p",
)
_MEASURES = "500g|1kg|330ml|0,5l|1L|12oz|6x|250G|(L)|(R)|2PK|16GB|No.5|3.5%|XL|0,4l|300 ml|^^-999"


@dataclass(frozen=True)
class Bought:
    """The net of the rows at each of the sale's tax rates, and how many things they hold."""

    by_rate: list[int]
    pieces: int


class Goods:
    def __init__(self, style: Style, rates: list[float]) -> None:
        self._style, self._rates, rng = style, rates, style.rng
        self._layout = rng.choices(list(_LAYOUTS), list(_LAYOUTS.values()))[0]
        if style.language == "ko" and rng.chance(0.6):
            self._layout = rng.pick(
                [each for each in _LAYOUTS if "q   p" in each or "q     p" in each]
            )
        if style.is_invoice:
            self._layout = rng.pick(_INVOICE_LAYOUTS)
        self._has_signs = rng.chance(0.8 if style.language == "ja" else 0.2)
        self._flags = rng.pick(("ABC", "ABC", "123", "TNF", ("SR", "ZR", "ES"), "* #"))
        self._count = rng.one("{}|{}|{}|{}|{}|{}.00|{}.000") if "\tq" in self._layout else "{}"
        self._hides_ones = " x u" in self._layout or "@" in self._layout
        self.is_negative = style.is_refund and rng.chance(0.6)

    def print(self) -> Bought:
        style, rng = self._style, self._style.rng
        if rng.chance(0.8 if style.is_invoice or style.language == "ko" else 0.25):
            self._titles()
        most = {"groceries": 16, "dining": 8, "shopping": 5}.get(style.kind, 3)
        most, unit = most * rng.between(5, 25) if rng.chance(0.015) else most, 0
        repeats = rng.pick((0.05, 0.05, 0.05, 0.3, 0.9))  # the chance of the same price again
        by_rate, pieces = [0] * max(len(self._rates), 1), 0
        count, page_ends = 1 + int(most * rng.random() ** 1.5), rng.between(0, 60)
        has_sections = rng.chance(0.06)
        for index in range(count):
            if has_sections and rng.chance(0.5):
                style.sheet.add(style.filler(2).upper())
            rate, quantity = (
                rng.randrange(len(by_rate)),
                rng.pick((1, 1, 1, 1, 1, 1, 2, 2, 3, rng.between(4, 12))),
            )
            if not (unit and rng.chance(repeats)):
                step = style.scale * rng.pick((50, 50, 10, 10, 5, 1))
                unit = step * rng.between(1, rng.pick((12, 40, 100, 400)))
            by_rate[rate] += self._item(index, quantity, unit, rate)
            pieces += quantity
            if index == page_ends < count - 1:
                self._turn_page(sum(by_rate))
        return Bought(by_rate, pieces)

    def _titles(self) -> None:
        keys = {"n": "name", "q": "quantity", "u": "unit", "p": "price"}
        layout = "".join(char for char in self._layout if char in "nqup\t")
        left, _, right = layout.partition("\t")
        titles = (
            "   ".join(self._style.word(keys[char]) for char in part) for part in (left, right)
        )
        self._style.sheet.add("\t".join(titles))
        self._style.sheet.skip(0.5)

    def _name(self) -> str:
        style, rng = self._style, self._style.rng
        is_known = style.knows(style.kind) or rng.chance(0.2)
        name = style.word(style.kind).replace("  ", "") if is_known and rng.chance(0.55) else ""
        if not name or rng.chance(0.5):
            more = made_up(rng) if rng.chance(0.2) else style.filler(2 if name else 4).title()
            name = rng.one("{} {}|{1} {0}").format(name, more).strip()
        if rng.chance(0.03):  # an item may be called Colgate Total or Birthday Card
            name += " " + style.word(rng.one("total|card|tip|cash|service")).split()[0]
        if rng.chance(0.3 if style.kind == "groceries" else 0.1):
            name = rng.one("{} {}|{} {}|{} {}|{1} {0}").format(name, rng.fill(rng.one(_MEASURES)))
        return style.case(name)

    def _item(self, index: int, quantity: int, unit: int, rate: int) -> int:
        """Print one thing with its options or its discount; return what it adds."""
        style, rng, sheet = self._style, self._style.rng, self._style.sheet
        price, layout, count = quantity * unit, self._layout, self._count.format(quantity)
        is_weighed = rng.chance({"groceries": 0.1, "fuel": 0.8 * (index == 0)}.get(style.kind, 0))
        if is_weighed:
            weight = rng.uniform(5, 60) if style.kind == "fuel" else rng.uniform(0.1, 2.5)
            price, count = max(1, round(weight * unit)), f"{weight:.3f}".replace(".", style.point)
            layout = rng.pick(("n\tp f|  q m x u /m", "n|  q m @ u/m\tp", "  q m x u|n\tp"))
        elif self._hides_ones and quantity == 1 and rng.chance(0.8):
            layout = "n\tp f" if "f" in layout else "n\tp"
        name, rest = self._name(), ""
        if " " in name and len(name) > sheet.columns // 2 and rng.chance(0.4):
            name, _, rest = name.rpartition(" ")
        measure = rng.one("l|L|gal" if style.kind == "fuel" else "kg|kg|lb")
        parts: dict[str, Callable[[], str]] = {
            "m": lambda: measure,
            "n": lambda: mark(Role.NAME, name),
            "q": lambda: (
                mark(Role.QUANTITY, count) + "개" * (style.language == "ko" and index % 7 == 6)
            ),
            "u": lambda: self._amount(Role.UNIT_PRICE, unit),
            "p": lambda: self._amount(Role.PRICE, price, self.is_negative),
            "c": lambda: rng.digits(rng.pick((4, 6, 8, 12, 13, 13))),
            "f": lambda: self._flags[rate % 3],
            "r": lambda: f"{(self._rates or [0])[rate]:g}%",
            "t": lambda: style.figures(round(price * (self._rates or [0])[rate] / 100)),
            "i": lambda: f"{index + 1:0{len(self._layout) % 3 + 1}}",
            "d": lambda: style.date(-index),
        }
        if rest and "|" not in layout and rng.chance(0.35):  # the figures follow the name's end
            layout, last = layout.replace("n", "n|" + " " * layout.index("n") + "e", 1), rest
            parts["e"], rest = lambda: mark(Role.NAME_GOES_ON, last), ""
        for row in layout.split("|"):
            sheet.add("".join(parts[char]() if char in parts else char for char in row))
            if rest and "n" in row:
                sheet.add(" " * (2 * (row[0] != "n")) + mark(Role.NAME_GOES_ON, rest))
        return price + self._extras(price)

    def _extras(self, price: int) -> int:
        style, rng, sheet = self._style, self._style.rng, self._style.sheet
        if rng.chance(0.15 if style.kind == "dining" or style.is_invoice else 0.02):
            lead, extra = (
                rng.one("  |   |  + |  - | >"),
                style.scale * 50 * rng.pick((0, 0, 0, 0, 1, 2)),
            )
            if extra and not self.is_negative:
                sheet.add(
                    f"{lead}{mark(Role.NAME, self._name())}\t{self._amount(Role.PRICE, extra)}"
                )
                return extra
            option = f"{style.word('option')} " * (style.knows("option") and rng.chance(0.5))
            sheet.add(lead + option + self._name() + f"\t{style.figures(0)}" * rng.chance(0.3))
        elif rng.chance(0.05) and not style.is_refund:
            off = max(1, price * rng.between(5, 40) // 100)
            label = rng.pick((style.word("discount"), style.word("discount"), self._name()))
            sheet.add(f"{rng.one('| |  ')}{label}\t{self._amount(Role.DISCOUNT, off, True)}")
            return -off
        elif rng.chance(0.02):
            sheet.add(f"  {style.word('saving')}  {style.figures(rng.between(1, 2 * price))}")
        return 0

    def _turn_page(self, so_far: int) -> None:
        style, figures = self._style, self._style.figures(so_far)
        style.sheet.add(f"{style.word(style.rng.one('carried|carried|subtotal|total'))}\t{figures}")
        style.sheet.page += 1
        if style.rng.chance(0.6):
            style.sheet.add(f"{style.word('carried')}\t{figures}")

    def _amount(self, role: Role, units: int, is_negative: bool = False) -> str:
        return self._style.signed(
            mark(role, self._style.figures(units)), is_negative, self._has_signs
        )
