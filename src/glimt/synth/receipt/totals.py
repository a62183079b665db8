"""The sums at the foot of a receipt, and how it was paid."""

from glimt.synth.receipt.draft import Draft
from glimt.synth.receipt.page import LEFT, RIGHT, Cell, Line, Part, Span, printed, width

_TAX_RELATIONS = {
    "subtotal": "Excl.|Excluding|Before|ex|w/o|Exclusive of",
    "total": "Incl.|Including|After|inc|with|Inclusive of",
}


class Totals:
    """Prints labelled amounts in one style."""

    def __init__(self, draft: Draft) -> None:
        self.draft, rng = draft, draft.rng
        self._signed = rng.chance(0.3)
        self._start = rng.pick((0, 0, draft.columns * rng.uniform(0.1, 0.35)))
        self._colon, self._align = rng.one("||:| :"), RIGHT if rng.chance(0.2) else LEFT
        self._inline = draft.often(0.03, 0.2)
        self._rate = 10 if draft.korean else rng.pick((5, 6, 6, 7, 8, 10, 11, 20))
        #: Korean tills often stretch every short label to one width, in columns.
        self._stretch = rng.between(8, 13) if draft.korean and draft.often(0.35, 0.1) else 0
        self._levy = rng.one("GST|VAT|Tax|SST")
        #: Some tills name all three sums after the tax, so that "total" stands in each.
        self._after_tax = not draft.korean and draft.often(0.2, 0.05)
        #: The net amount and the tax, where they are left to a table below the payment.
        self._tabled: tuple[int, int] | None = None

    def sums(self, cost: int, pieces: int) -> int:
        """Print the subtotal, any discount or charge, the tax and the total; return the total."""
        draft, rng = self.draft, self.draft.rng
        detailed = draft.often(0.85, 0.3)
        included = rng.chance(0.8 if draft.korean else 0.2)
        if pieces and draft.often(0.15, 0.02):
            self._entry([self._label("count")], [str(pieces)])
        total_label = "total"
        if included and detailed and rng.chance(0.25 if draft.korean else 0.1):
            # The line labelled "total" comes before a discount; the real total follows that.
            self._entry([self._label("gross")], [draft.money.printed(cost)])
            cost, total_label = cost + self._adjust("discount", cost), "due"
        tax = (
            cost * self._rate // (100 + self._rate * included)
            if detailed and rng.chance(0.85)
            else None
        )
        total = cost if included else cost + (tax or 0)
        total_first = included and rng.chance(0.4)
        if total_first:
            self._total(total_label, total)
        if detailed and rng.chance(0.85):
            self._amount("subtotal", total - (tax or 0))
        for name in ("discount", "service"):
            if detailed and not included and rng.chance(0.12):
                total += self._adjust(name, cost)
        if tax is not None and included and not draft.korean and draft.often(0.6, 0):
            self._tabled = total - tax, tax
        elif tax is not None:
            self._amount("tax", tax)
        for name in ("discount", "rounding"):
            if detailed and draft.often(0.12, 0.02):
                self._entry([self._label(name)], [draft.money.printed(0)])
        if not total_first and draft.often(1.0, 0.9):
            self._total(total_label, total)
        return total

    def payment(self, total: int, cash: bool) -> None:
        """Print the method, what was handed over, and the change."""
        draft, rng = self.draft, self.draft.rng
        if not draft.compact:
            draft.rule(0.3)
        note = 10 ** max(1, len(str(total)) - rng.between(1, 2)) * rng.pick((1, 1, 5))
        paid = -(-total // note) * note if cash else total
        text = self._label("cash" if cash else "card")
        method = Span("payment", text, text.replace(" ", "") if draft.korean else text)
        if rng.chance(0.65):
            self._entry([method], draft.amount("paid", paid, self._signed))
        else:
            self._entry([self._label("payment")], [method])
            if rng.chance(0.7):
                self._amount("paid", paid)
        if cash or rng.chance(0.25):
            self._amount("change", paid - total)
        if not cash and not draft.compact:
            draft.flow([[draft.word("approval")] for _ in range(rng.between(0, 2))], 0.3, LEFT)

    def tax_table(self) -> None:
        """Print the tax in columns, if `sums` left it for that."""
        if self._tabled is None:
            return
        draft, rng, (net, tax) = self.draft, self.draft.rng, self._tabled
        draft.rule(0.5)
        titles = [rng.one("{}|{} Rate|{} Summary|Code|{} Analysis"), rng.one("Net|Amount|Taxable")]
        titles.append(rng.one("{}|Tax|{} Amt"))
        rate = rng.one("|A |SR |S = |1 @ ") + f"{self._rate}{rng.one('%|.00%| %')}"
        rows: list[list[list[Part]]] = [
            [[draft.case(title.format(self._levy))] for title in titles],
            [[rate], [draft.money.printed(net)], draft.amount("tax", tax, signed=False)],
        ]
        third = draft.columns * rng.uniform(0.27, 0.33)
        boxes = [(0, third, LEFT), (third + 1, 2 * third, RIGHT), (2 * third + 1, 3 * third, RIGHT)]
        for row in rows:
            cells = [Cell(parts, *box) for parts, box in zip(row, boxes, strict=True)]
            draft.lines.append(Line(cells))

    def _label(self, name: str) -> str:
        rng = self.draft.rng
        if self._after_tax and name == "tax":
            return self.draft.case(rng.one("Total {}|{} Total|Add {}|{} Amount").format(self._levy))
        if self._after_tax and name in _TAX_RELATIONS:
            relation = rng.one("{}|({})").format(f"{rng.one(_TAX_RELATIONS[name])} {self._levy}")
            return self.draft.case(f"{rng.one('Total|Total|Total Sales|Amount')} {relation}")
        text = self.draft.word(name).format(self._rate)
        letters = text.replace(" ", "")
        if self._stretch and not text.isascii() and 1 < len(letters) < 5:
            return (" " * ((self._stretch - width(letters)) // (len(letters) - 1))).join(letters)
        return text

    def _entry(self, label: list[Part], value: list[Part], wide: float = 1.0) -> Line:
        draft = self.draft
        if self._inline:
            line = draft.add([*label, self._colon + " ", *value], self._align)
        else:
            split = draft.columns - min(
                draft.columns * 0.6, max(11, width(printed(value)) * wide + 1)
            )
            left = Cell(
                [*label, self._colon], self._start if wide == 1 else 0, split - 0.5, self._align
            )
            line = Line([left, Cell(value, split, draft.columns, RIGHT)])
            draft.lines.append(line)
        line.wide = wide
        return line

    def _amount(self, key: str, amount: int) -> None:
        self._entry([self._label(key)], self.draft.amount(key, amount, self._signed))

    def _adjust(self, name: str, cost: int) -> int:
        """Print a discount or a service charge, and return what it adds."""
        amount = cost * self.draft.rng.between(3, 20) // 100
        sign = "-" if name == "discount" else ""
        self._entry([self._label(name)], [sign + self.draft.money.printed(amount)])
        return -amount if sign else amount

    def _total(self, label: str, total: int) -> None:
        """The total, often in a thermal printer's double width, double height or both."""
        draft, rng = self.draft, self.draft.rng
        wide = tall = 1.0
        if draft.often(0.5 if draft.korean else 0.15, 0.05):
            wide, tall = rng.pick(((2.0, 1.0), (1.0, 2.0), (2.0, 2.0)))
        elif draft.often(0.2, 0.1):
            tall = rng.uniform(1.1, 1.4 if draft.compact else 1.9)
        line = self._entry([self._label(label)], draft.amount("total", total, self._signed), wide)
        line.bold = rng.chance(0.4)
        line.pitch = line.tall = tall
