"""The sums under the goods: charges, tax, the total, and how it was paid."""

from glimt.receipt.tagging.roles import Role
from glimt.synth.till.goods import Bought
from glimt.synth.till.sheet import REPEAT, mark
from glimt.synth.till.style import Style

_TAX_NAMES = {
    "GB": "VAT",
    "IE": "VAT",
    "ZA": "VAT",
    "MY": "GST",
    "SG": "GST",
    "AU": "GST",
    "NZ": "GST",
}
_LEVIES = {
    "US": ("Tax|Sales Tax|State Tax|TAX 1|Food Tax", "City Tax|TAX 2|Local Tax|Liquor Tax"),
    "CA": ("GST|HST|TPS", "PST|QST|TVQ"),
    "IN": ("CGST|CGST|VAT", "SGST|SGST|Service Tax"),
}
#: r rate, n net, t tax, g gross.
_TABLES = ("rntg", "rntg", "rtng", "rgnt", "rngt", "rnt", "rnt", "rgt", "rtg", "nrt", "rt")


class Sums:
    """Printing leaves the amount due in `total`."""

    def __init__(self, style: Style, rates: list[float], is_negative: bool) -> None:
        self._style, self._rates, rng = style, rates, style.rng
        self._is_negative = is_negative or (style.is_refund and rng.chance(0.3))
        self._is_added = rng.chance(
            0.85 if style.country.tax_added else 0.6 if style.is_invoice else 0.1
        )
        self._has_signs = rng.chance(0.8 if style.language == "ja" else 0.3)
        self._indent = " " * (rng.pick((0, 0, style.sheet.columns // 3)) + 25 * style.is_invoice)
        self._joint = rng.one("\t|\t|\t|\t|\t|:\t|:\t| :\t|  |: |........")
        self._tax_name = _TAX_NAMES.get(style.country.code) if style.language == "en" else None
        self._tax_name = self._tax_name or style.word("vat")
        self._taxes: list[tuple[float, int, int]] = []  # rate, net, tax
        self._tax_role = Role.TAX
        self._service: int | None = None
        self.total = 0

    def print(self, bought: Bought) -> None:
        style, rng = self._style, self._style.rng
        self.total = cost = max(sum(bought.by_rate), 1)
        changes = [
            (role, sign * max(1, cost * rng.between(3, 22) // 100))
            for role, sign, chance in ((Role.DISCOUNT, -1, 0.12), (Role.SERVICE, 1, 0.1))
            if rng.chance(chance) and not style.is_refund
        ]
        if bought.pieces and rng.chance(0.12):
            self._entry(style.word("count"), rng.one("{}|{}|{}.00").format(bought.pieces))
        if rng.chance(0.85 if changes or self._is_added else 0.2):
            is_named = rng.chance(0.75)
            label = style.word("subtotal" if is_named else "total")
            if self._is_added and rng.chance(0.15):
                label, is_named = (
                    f"{style.word('total')} {style.word('excl')} {self._tax_name}",
                    True,
                )
            is_step = bool(changes) or (self._is_added and bool(self._rates))
            self.amount(
                label, Role.SUBTOTAL if is_named else Role.SUM if is_step else Role.TOTAL, cost
            )
        for role, change in changes:
            label = style.word(role.name.lower()) if rng.chance(0.85) else style.sentence(2)
            label = rng.one("{}|{}|{}|{} {}%|{1}% {0}").format(label, 100 * abs(change) // cost)
            self.amount(label, role, abs(change), change < 0 and rng.chance(0.7))
            self.total += change
        for role in (Role.DISCOUNT, Role.SERVICE, Role.ROUNDING) * rng.chance(0.06):
            if rng.chance(0.6) and role not in dict(changes):
                self.amount(style.word(role.name.lower()), role, 0)
        self._service = dict(changes).get(Role.SERVICE)
        self._levy(bought.by_rate, cost)
        is_early = self._is_added or rng.chance(0.55 if style.is_asian else 0.2)
        if self._is_added and self._taxes and style.is_invoice and rng.chance(0.2):
            self._print_column_sums()
        elif is_early:
            self._print_taxes(rng.chance(0.05))
        self._print_total(bought.pieces)
        is_late = rng.chance(0.45)
        if not is_early and not is_late:
            self._print_taxes(rng.chance(0.5))
        if rng.chance(0.3 if style.is_invoice else 0.85):
            self._print_payment()
        if is_late and (not is_early or rng.chance(0.25)):
            self._print_taxes(rng.chance(0.75))
        self._print_notes()

    def amount(self, label: str, role: int, units: int, is_negative: bool | None = None) -> None:
        is_negative = self._is_negative and units > 0 if is_negative is None else is_negative
        figures = mark(role, self._style.figures(units))
        self._entry(label, self._style.signed(figures, is_negative, self._has_signs))

    def _entry(self, label: str, value: str) -> None:
        sheet = self._style.sheet
        if self._style.rng.chance(0.015):
            sheet.add(label)
            sheet.add(value, 1)
        else:
            sheet.add(self._indent + label + self._joint + value)

    def _levy(self, by_rate: list[int], cost: int) -> None:
        """Work out the tax: on each rate's goods, or on all of them for each levy."""
        is_stacked = self._is_added and self._style.country.code in _LEVIES
        for rate, part in zip(self._rates, by_rate, strict=False):
            base = self.total if is_stacked else part * self.total // cost
            tax = round(base * rate / (100 + rate * (not self._is_added)))
            if base or self._style.rng.chance(0.2):
                self._taxes.append((rate, base - tax * (not self._is_added), tax))
        self.total += sum(tax for *_, tax in self._taxes) * self._is_added

    def _print_column_sums(self) -> None:
        style, tax = self._style, sum(tax for *_, tax in self._taxes)
        sums = ((Role.SUM, self.total - tax), (Role.TAX, tax))
        cells = (
            style.signed(mark(role, style.figures(v)), False, self._has_signs) for role, v in sums
        )
        style.sheet.add(f"{style.word('total')}\t{'        '.join(cells)}")

    def _print_total(self, pieces: int) -> None:
        style, rng = self._style, self._style.rng
        steps = []
        if rng.chance(0.5 if style.country.code in ("MY", "IN") else 0.06) and not style.is_refund:
            step = rng.pick((5, 5, 10, 100))
            steps.append((Role.ROUNDING, round(self.total / step) * step - self.total))
        if style.kind == "dining" and rng.chance(0.15 if style.language == "en" else 0.03):
            steps.append((Role.TIP, self.total * rng.between(5, 22) // 100))
        elif rng.chance(0.15 if style.language == "ko" else 0.03) and not style.is_refund:
            steps.append((Role.DISCOUNT, -self.total * rng.pick((0, 5, 10, 20, 100)) // 100))
        is_rounded = False  # whether the total's own label says so
        for role, change in steps:
            is_rounded = role is Role.ROUNDING and rng.chance(0.25)
            if is_rounded or rng.chance(0.7):
                before = self._total_label(rng.one("total|total|payable"))
                self.amount(before, Role.SUM if change else Role.TOTAL, self.total)
            if not is_rounded:
                self.amount(style.word(role.name.lower()), role, change, change < 0)
            self.total += change
        label = self._total_label("payable" if rng.chance(0.7 if steps else 0.2) else "total")
        if is_rounded:
            label = rng.one("{} ({})|{1} {0}|{1}|{0}").format(label, style.word("rounded"))
        if style.is_refund and rng.chance(0.4):
            label = rng.one("{} {}|{1} {0}").format(style.word("total"), style.word("refund"))
        elif not pieces and rng.chance(0.25):  # a ticket
            label = style.word(rng.pick(("unit", "price", style.kind)))
        elif rng.chance(0.04):
            label = rng.pick(
                (f"{label} {pieces} {style.word('pieces')}", style.word("serving"), "")
            )
        figures = mark(Role.TOTAL, style.figures(self.total))
        value = style.signed(figures, self._is_negative, self._has_signs or rng.chance(0.2))
        if rng.chance(0.04):
            value = f"{pieces}    {value}"
        size = rng.uniform(1.2, 1.9) if rng.chance(0.35) else 1
        style.sheet.add(self._indent + label + self._joint + value, size=size)
        if rng.chance(0.3 if style.language == "ko" else 0.08):
            self.amount(style.word("payable"), Role.TOTAL, self.total)
        style.sheet.skip(0.4)

    def _total_label(self, key: str) -> str:
        style, rng = self._style, self._style.rng
        label = style.word(key if style.knows(key) else "total")
        if not style.is_asian and not style.knows("total") and rng.chance(0.5):
            label = style.case("Total")
        if rng.chance(0.1) and self._taxes:
            return f"{label} {rng.one('{}|({})').format(style.word('incl') + f' {self._tax_name}')}"
        return f"{label} {style.sign}" if rng.chance(0.15) and not self._has_signs else label

    def _print_taxes(self, as_table: bool) -> None:
        style, rng = self._style, self._style.rng
        if not self._taxes:
            return
        if as_table and not style.is_asian:
            self._print_table()
        else:
            self._print_lines()
            if len(self._taxes) > 1 and rng.chance(0.3):
                label = rng.one("{} {}|{1} {0}").format(style.word("total"), self._tax_name)
                self.amount(label, Role.TAX_SUM, sum(tax for *_, tax in self._taxes))
        self._tax_role = Role.TAX if len(self._taxes) > 1 and as_table else Role.TAX_SUM

    def _print_lines(self) -> None:
        style, rng = self._style, self._style.rng
        levies = _LEVIES.get(style.country.code) if self._is_added else None
        forms = "{t}|{t} {r}|{t} {r}|{r} {t}|{t} ({r})|{t} @ {r}|{t} {r} {o} {n}|{f} {t} {r}"
        if not self._is_added:
            forms += "|{i} {t} {r}|{t} {i}|{t} {f} {r}|{r} {t} {o} {g}|{total} {i} {t}|{total} {t}"
        form = (
            "{t}" if rng.chance(0.75 if style.is_asian else 0.5 * bool(levies)) else rng.one(forms)
        )
        with_net = rng.chance(0.85 if style.is_asian else 0.3 * (not self._is_added))
        for index, (rate, net, tax) in enumerate(self._taxes):
            if with_net:
                shown = net + tax * (style.language in ("ja", "pl"))
                lead = f"{rate:g}% " * (len(self._taxes) > 1 or style.language == "ja")
                self.amount(lead + style.word("taxable"), Role.SUM, shown)
            label = form.format(
                t=style.case(rng.one(levies[min(index, 1)])) if levies else self._tax_name,
                r=self._rate(rate), o=style.word("on"), i=style.word("incl"), f="ABCD"[index],
                n=mark(Role.SUM, style.figures(net)), g=style.figures(net + tax),
                total=style.word("total"),
            )  # fmt: skip
            self.amount(label, self._tax_role if len(self._taxes) == 1 else Role.TAX, tax)
        if style.language == "ko" and rng.chance(0.3):
            self.amount(style.word("exempt"), Role.OTHER, 0)

    def _print_table(self) -> None:
        style, rng = self._style, self._style.rng
        columns, sheet = rng.pick(_TABLES), style.sheet
        titles = {
            "r": rng.pick((self._tax_name, f"{self._tax_name}%", style.word("percent"))),
            "n": style.word("taxable"), "t": self._tax_name, "g": style.word("gross"),
        }  # fmt: skip
        sheet.skip(0.6)
        if rng.chance(0.25):
            sheet.add(f"{self._tax_name} {style.word('summary')}")
        if rng.chance(0.9):
            sheet.add("".join(f"{titles[column]:>9}  " for column in columns).strip())
        lead, percent = rng.one("||{}= |{} |{}: |({}) "), rng.pick(("%", "%", "%", " %", ""))
        rows = [
            (lead.format("ABCD"[at]) + self._rate(rate, percent), net, tax, Role.TAX)
            for at, (rate, net, tax) in enumerate(self._taxes)
        ]
        if self._service and rng.chance(0.2):
            rows.insert(0, (style.word("service"), self._service * 10, self._service, Role.OTHER))
        if rng.chance(0.3):
            sums = sum(net for _, net, _ in self._taxes), sum(tax for *_, tax in self._taxes)
            rows.append((style.word("total"), sums[0], sums[1], Role.TAX_SUM))
        for label, net, tax, role in rows:
            amounts = {"n": (Role.SUM, net), "t": (role, tax), "g": (Role.OTHER, net + tax)}
            cells = {key: mark(own, f"{style.figures(v):>9}") for key, (own, v) in amounts.items()}
            sheet.add("  ".join(cells.get(column, label) for column in columns))

    def _rate(self, rate: float, percent: str = "%") -> str:
        figures = f"{rate:g}" if self._style.day.day % 3 else f"{rate:.2f}"
        return mark(Role.RATE, figures.replace(".", self._style.point)) + percent

    def _print_payment(self) -> None:
        style, rng = self._style, self._style.rng
        due = self.total
        if rng.chance(0.04) and due > 4:
            due -= (part := rng.between(1, due // 2))
            self.amount(style.word("gift"), Role.OTHER, part)
            if rng.chance(0.5):
                self.amount(style.word("payable"), Role.OTHER, due)
        is_cash = rng.chance(0.4) and not style.is_refund
        note = 10 ** max(1, len(str(due)) - rng.between(1, 2)) * rng.pick((1, 1, 5))
        paid = -(-due // note) * note if is_cash and rng.chance(0.8) else due
        label = style.word("cash" if is_cash else rng.one("card|brand"))
        self.amount(label, Role.PAID, paid, self._is_negative or rng.chance(0.03))
        if paid > due or rng.chance(0.2):
            self.amount(style.word("change"), Role.CHANGE, paid - due, rng.chance(0.1))
        elif rng.chance(0.1):
            self.amount(style.word("payable"), Role.OTHER, 0)
        if paid > due and rng.chance(0.05):
            self.amount(f"{style.word('total')} {style.word('cash')}", Role.PAID, paid)

    def _print_notes(self) -> None:
        """Amounts that are no part of the sum."""
        style, rng = self._style, self._style.rng
        for _ in range(rng.pick((0, 0, 0, 1, 2))):
            self.amount(style.word("saving"), Role.OTHER, rng.between(0, 2 * self.total + 1), False)
        if rng.chance(0.03):
            code, rate = rng.one("USD|EUR|GBP|CHF"), rng.uniform(0.5, 9)
            style.sheet.add(f"{style.word('rate')} {rate:.4f}" * rng.chance(0.7))
            self._entry(f"{style.word('total')} {code}", style.figures(round(self.total * rate)))
        if style.kind == "dining" and style.language == "en" and rng.chance(0.2):
            style.sheet.add(style.word("advice") * rng.chance(0.8), 0.5)
            form = rng.one("{}% Tip {}  Total {}|{}%: {}|{}% = {}  ({})|[ ] {}% (Tip {} Total {})")
            for share in (15, 18, 20):
                tip = self.total * share // 100
                style.sheet.add(
                    form.format(share, style.figures(tip), style.figures(self.total + tip))
                )

    def restate(self) -> None:
        """As a card slip does."""
        style = self._style
        self.amount(style.word(style.rng.one("total|charged")), Role.TOTAL + REPEAT, self.total)
        if style.language == "ko" and self._taxes and style.rng.chance(0.3):
            self.amount(self._tax_name or "", Role.TAX_SUM, self._taxes[0][2])
