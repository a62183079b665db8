"""Who sells, and to whom."""

import re
import textwrap
from functools import cache

import phonenumbers

from glimt.receipt.locales import brands
from glimt.receipt.tagging.roles import Role
from glimt.synth.receipt import addresses, names
from glimt.synth.receipt.words import made_up
from glimt.synth.till.facts import flow
from glimt.synth.till.sheet import mark, width
from glimt.synth.till.style import Style

#: Countries whose names and addresses the pictures' generator makes better than Faker.
_OWN_LOCALES = {"KR": "kr", "MY": "my", "US": "us", "GB": "uk", "ID": "id"}


class Seller:
    def __init__(self, style: Style) -> None:
        self._style, rng = style, style.rng
        self._locale = _OWN_LOCALES.get(style.country.code)
        self._align = 0 if style.is_invoice or rng.chance(0.6 if style.is_asian else 0.15) else 0.5
        self._address = self.address()
        self._is_labelled = rng.chance(0.9 if style.is_form else 0.45 if style.is_asian else 0.02)
        chains = _chains(style.country.code, style.kind) if rng.chance(0.7) else []
        chains = (chains or _chains("*", style.kind)) * rng.chance(0.4)
        self.name = self.brand = rng.pick(chains) if chains else self._brand()
        self.shows_its_kind = bool(chains)
        if self._locale in ("kr", "my") and not chains and rng.chance(0.3):
            self.name = self.brand = names.store(rng, str(self._locale))
        elif rng.chance(0.15 if chains else 0.6):
            trade = style.word(f"{style.kind}_trade").replace("  ", "")
            forms = "{0} {1}|{0} {1}|{0} {1}|{1} {0}|{1} {0}|{0} - {1}|{0} {2} & {1}|{1} {2} {0}"
            forms = "{0}{1}|{0} {1}" if style.is_asian else forms
            self.name = rng.one(forms).format(self.brand, trade, style.filler(1).title())
            self.shows_its_kind = True
        if style.is_asian and rng.chance(0.5):
            self.name += rng.one(" | |") + self._branch()
        self.name = style.case(self.name)
        owner, form = rng.pick((self.brand, self.name, self._brand())), style.word("company")
        if rng.chance(0.3) and not style.is_asian:
            owner = style.case(f"{owner} {rng.one('|(')}{style.filler(2).title()}")
            owner += ")" * ("(" in owner)
        is_form_first = style.language in ("ko", "ja", "id") and rng.chance(0.6)
        self.company = f"{form}{rng.one('| ')}{owner}" if is_form_first else f"{owner} {form}"

    def _brand(self) -> str:
        style, draw = self._style, self._style.rng.random()
        if style.is_asian and draw < 0.8:
            return style.filler(3).replace(" ", "")
        if draw < 0.2:
            return str(style.faker.last_name()) + style.rng.one("|||'s")
        if draw < 0.27:
            return str(style.faker.name())
        if draw < 0.37:
            return f"{style.filler(1).title()} {style.word('particle')} {style.filler(2).title()}"
        return style.filler(4).title() if draw < 0.65 else made_up(style.rng)

    def _branch(self) -> str:
        style = self._style
        if style.is_asian:
            return style.filler(2).replace(" ", "") + ("점" if style.language == "ko" else "店")
        town = style.rng.pick((str(style.faker.city()), style.filler(2).title()))
        return style.case(town) + style.rng.fill(style.rng.one("|| #999| 9999| - 999"))

    def print_name(self) -> None:
        style, rng, sheet = self._style, self._style.rng, self._style.sheet
        has_logo = rng.chance(0.4)
        if has_logo and self._print_logo() and rng.chance(0.45):
            self._print_byline(0.6)
            return
        name = self.company if rng.chance(0.6 if style.is_invoice else 0.2) else self.name
        if style.is_asian and rng.chance(0.04):
            name = " ".join(name)
        if self._is_labelled:
            texts = [style.label("store") + mark(Role.STORE, name)]
            texts += [style.label("owner") + style.person()] * rng.chance(0.35)
            flow(style, texts)
            return
        self._print_in_rows(name, 1 if has_logo or rng.chance(0.5) else rng.uniform(1.1, 2))
        self._print_byline(0.3)
        if name != self.company and rng.chance(0.2):
            self.print_company()
        elif name != self.name and rng.chance(0.2):
            sheet.add(mark(Role.STORE, self.name), self._align)

    def _print_in_rows(self, name: str, size: float) -> None:
        style, rng, sheet = self._style, self._style.rng, self._style.sheet
        room = sheet.columns if rng.chance(0.8) else max(9, len(name) * rng.between(2, 4) // 5)
        first, *rest = textwrap.wrap(name, room, break_long_words=False)
        lead = f"{style.word('welcome')} " if rng.chance(0.07) else ""
        if rng.chance(0.4 if style.country.code == "BR" else 0.01):
            lead = f"{self.tax_id()} "
        tail = rng.fill(rng.one(" #9999| (999999-^)| - 999| Store 99|#99999")) * rng.chance(0.1)
        if rng.chance(0.3 if style.language == "ko" else 0.05):
            tail += rng.one(" / | | |\t") + rng.pick((self.tax_id(), self.phone(), self.phone()))
        if style.is_invoice and rng.chance(0.3):
            tail = rng.pick((f"\t{style.word('title')}", self._address_in_a_row()))
        elif rng.chance(0.04):
            lead = rng.one("*|**|***|#|-|=|~") + rng.one(" |")
            tail = lead[::-1]
        elif rng.chance(0.04):  # a picture's letters, or a scribble
            stray = rng.pick((rng.capitals(2), rng.number(5), made_up(rng).lower()))
            lead, tail = rng.pick(((f"{stray}    ", tail), (lead, f"    {stray}")))
        sheet.add(lead + mark(Role.STORE, first) + tail * (not rest), self._align, size)
        for text in rest:
            sheet.add(mark(Role.STORE_GOES_ON, text), self._align, size)

    def _print_byline(self, chance: float) -> None:
        """What stands next to a name, and is none of it."""
        style, rng = self._style, self._style.rng
        if not rng.chance(chance):
            return
        texts = [
            *(self._branch() for _ in range(3)),
            str(style.faker.name()),
            *(style.sentence(5), style.word("slogan"), style.word("title")),
            f"{style.filler(1).title()}: {style.word(f'{style.kind}_trade')}",
            f"({rng.fill(rng.one('^^^|999999-^|^^9999999'))})",
        ]
        for text in rng.sample(texts, rng.pick((1, 1, 1, 2))):
            style.sheet.add(style.case(text), self._align)

    def _print_logo(self) -> bool:
        """Returns whether it could be read."""
        style, rng, sheet = self._style, self._style.rng, self._style.sheet
        logo = rng.pick((self.brand, self.brand, self.name))
        logo, size = rng.pick((logo, logo.upper(), logo.lower())), rng.uniform(1.2, 3)
        is_legible = rng.chance(0.7)
        if not is_legible:
            letters = "".join(rng.sample(logo, min(len(logo), rng.between(2, 6)))).strip()
            remains = rng.pick((logo[-rng.between(1, 3) :], rng.capitals(2), letters))
            sheet.add(remains, self._align, size, is_blurred=rng.chance(0.8))
        else:
            first, *rest = logo.split(" ", 2) if rng.chance(0.4) else [logo]
            sheet.add(mark(Role.STORE, first), self._align, size)
            for text in rest:
                sheet.add(mark(Role.STORE_GOES_ON, text), self._align, size * rng.uniform(0.6, 1.2))
        if rng.chance(0.3):
            trade = f"{style.filler(2).title()} {style.word(f'{style.kind}_trade')}"
            sheet.add(
                rng.pick((style.sentence(5), style.word("slogan"), trade)),
                self._align,
                rng.uniform(0.8, 1.3),
            )
        sheet.skip(0.6)
        return is_legible

    def print_company(self) -> None:
        """The legal name, which may have its number or its seat beside it."""
        rng = self._style.rng
        tail = rng.pick(("", "", "", rng.one(" |, |  ") + self.tax_id()))
        label = self._style.label("store") * rng.chance(0.4 if self._style.is_asian else 0.05)
        self._style.sheet.add(label + mark(Role.STORE, self.company) + tail, self._align)

    def _address_in_a_row(self) -> str:
        joint = self._style.rng.one(" - |, | · ")
        return joint + mark(Role.ADDRESS, joint.join(self._address))

    def print_contact(self) -> None:
        """The address, among the numbers that could be taken for each other."""
        style, rng = self._style, self._style.rng
        site = (
            re.sub(r"\W", "", self.brand.lower())
            + "."
            + rng.pick(("com", style.country.code.lower()))
        )
        others = [
            text
            for chance, text in (
                (0.75, self.phone()),
                (0.12, style.label("fax") + self._number()),
                (0.6, self.tax_id()),
                (0.5 if style.language == "ko" else 0.04, style.label("owner") + style.person()),
                (0.2, rng.one("www.|www.|info@") + site),
                (0.08, style.word("hours")),
                (0.12, style.word("registry")),
                (0.1, rng.fill(rng.one("9999999|99999|(99-9)|9999 9999 9999|^^9999999-^"))),
                (0.1, style.case(style.filler(3).title()) + rng.one("|| 99999")),
            )
            if text and rng.chance(chance)
        ]
        if rng.chance(0.4):
            rng.shuffle(others)
        before = rng.between(0, len(others)) if rng.chance(0.6 if style.is_asian else 0.15) else 0
        flow(style, others[:before], self._align)
        if rng.chance(0.9):
            label = style.label("address") * (self._is_labelled and rng.chance(0.85))
            for at, line in enumerate(self._address, 1 - len(self._address)):
                tail = f" {others.pop()}" if others[before:] and not at and rng.chance(0.08) else ""
                style.sheet.add(
                    label + mark(Role.ADDRESS, line) + tail, 0 if label else self._align
                )
                label = " " * width(label)
        if rng.chance(0.08):
            self.print_company()
        flow(style, others[before:], self._align)

    def print_buyer(self) -> None:
        style = self._style
        style.sheet.skip()
        if style.rng.chance(0.7):
            style.sheet.add(style.word("buyer"))
        buyer = style.rng.pick((style.person(), f"{self._brand()} {style.word('company')}"))
        for line in (buyer, *self.address()):
            style.sheet.add(line)
        style.sheet.skip()

    def address(self) -> list[str]:
        style, rng = self._style, self._style.rng
        if self._locale:
            lines = list(addresses.address(rng, self._locale, long=rng.chance(0.25)).parts)
        else:
            lines = style.faker.address().split("\n")
        if rng.chance(0.9 if self._locale in ("kr", "my") else 0.25):
            joint = " " if style.is_asian or self._locale else rng.one(", | | - ")
            lines = [joint.join(lines)]
        room = style.sheet.columns * (2 if style.is_asian else 4) // 4 + 4 * style.is_asian
        return [part for line in lines for part in textwrap.wrap(style.case(line), room)]

    def phone(self) -> str:
        rng = self._style.rng
        label = self._style.label(rng.one("phone|phone|phone|phone|line")) * rng.chance(0.7)
        second = rng.one(", |/| / ") + rng.pick((self._number(), rng.digits(rng.between(2, 4))))
        return label + mark(Role.PHONE, self._number()) + second * rng.chance(0.1)

    def tax_id(self) -> str:
        forms, rng = self._style.country.tax_ids, self._style.rng
        if not forms:
            return ""
        before, number, after = re.split("[{}]", rng.fill(rng.pick(forms)))
        return before + mark(Role.TAX_ID, number) + after

    def _number(self) -> str:
        rng = self._style.rng
        if self._locale:
            return addresses.phone(rng, self._locale)
        usual = _phone_number(self._style.country.code, rng.chance(0.25))
        number = usual[:2] + rng.fill(re.sub(r"\d", "9", usual[2:]))
        return number.replace(" ", rng.one(" | | |-|/|.|"), 1).replace(" ", rng.one(" | |-|"))


@cache
def _chains(country: str, category: str) -> list[str]:
    """Those whose names the recognisers can read."""
    lines = (line for line in brands.listed().values() if f"\t{category}\t" in line)
    found = (brands.Brand(*line.split("\t")) for line in lines)
    own = [brand.name for brand in found if country in brand.countries.split()]
    return [name for name in own if not re.search("[\u0370-\u1dff]", name)]


@cache
def _phone_number(country: str, is_international: bool) -> str:
    forms = phonenumbers.PhoneNumberFormat
    example = phonenumbers.example_number(country) or phonenumbers.PhoneNumber()
    form = forms.INTERNATIONAL if is_international else forms.NATIONAL
    return phonenumbers.format_number(example, form)
