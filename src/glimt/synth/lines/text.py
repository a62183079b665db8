"""The text of receipt lines."""

import string
from collections.abc import Callable, Sequence

from glimt.synth.lines.alphabet import CHARACTERS, SYLLABLES
from glimt.synth.lines.words import WORDS, common_english, common_korean, korean_nouns
from glimt.synth.rng import Rng

_SIGNS = [character for character in CHARACTERS.removesuffix(SYLLABLES) if not character.isalnum()]
_CODE = string.ascii_uppercase + string.digits
_GAPS = (" ", " ", " ", " ", "  ", "  ", "   ", "     ")
_COLONS = (":", ":", ": ", ": ", " : ", " :", " ", "  ", "] ")
_BULLETS = "**-#>+※※★▶▷◆■□●○◎☆→└·"


class Writer:
    """Makes up what a receipt prints; a quarter comes from the user's `corpus`, if any."""

    def __init__(self, rng: Rng, corpus: Sequence[str] = ()) -> None:
        self._rng, self._corpus = rng, corpus
        shares: dict[Callable[[], str], int] = {
            self._amount: 10,
            self._price: 8,
            self._figures: 5,
            self._item: 14,
            self._numbered: 6,
            self._timed: 5,
            self._phone: 2,
            self._address: 5,
            self._shop: 4,
            self._person: 2,
            self._heading: 7,
            self._notice: 3,
            self._prose: 10,
            self._english: 9,
            self._scrambled: 3,
            self._syllables: 15,
            self._quoted: 36 if corpus else 0,
        }
        self._kinds = [kind for kind, share in shares.items() for _ in range(share)]

    def line(self, room: float) -> str:
        """One field, or enough to fill `room` half-width cells. It may hold runs of spaces."""
        text = self._field()
        if self._rng.chance(0.7):
            while len(text.encode("euc-kr", "replace")) < room - 2:
                text += self._gap() + self._field()
        return text.strip()

    def _field(self) -> str:
        rng = self._rng
        text, draw = rng.pick(self._kinds)(), rng.random()
        if draw < 0.07:
            return self._listed("brackets").format(text)
        if draw < 0.13:
            return rng.pick(_BULLETS) + rng.one("| ") + text
        return text

    def _gap(self) -> str:
        return self._rng.pick(_GAPS)

    def _listed(self, name: str) -> str:
        return self._rng.pick(WORDS[name])

    def _digits(self, pattern: str) -> str:
        """Each # becomes a digit, 0 more often than the others."""
        return "".join([self._rng.pick("00123456789") if mark == "#" else mark for mark in pattern])

    def _common(self, words: list[str]) -> str:
        return words[int(len(words) * self._rng.random() ** 3)]

    def _noun(self) -> str:
        return (
            self._common(common_korean())
            if self._rng.chance(0.6)
            else self._rng.pick(korean_nouns())
        )

    def _term(self, name: str) -> str:
        """A listed term: spaced out letter by letter, with its optional spaces, or without."""
        text, draw = self._listed(name), self._rng.random()
        if draw < 0.25 and len(text) < 8:
            return (self._gap() if len(text) < 4 else " ").join(text.replace("_", ""))
        return text.replace("_", " " if draw > 0.7 else "")

    def _labelled(self, name: str, value: str, bare: float) -> str:
        return (
            value if self._rng.chance(bare) else self._term(name) + self._rng.pick(_COLONS) + value
        )

    def _price(self) -> str:
        rng = self._rng
        draw = rng.random()
        if draw < 0.12:
            return rng.one("|||$|-|RM") + f"{10 ** rng.uniform(0, 3):.2f}"
        if draw < 0.16:
            return rng.one("0|0|0원|1|1|2|3|10")
        unit = rng.pick((1, 1, 10, 10, 100, 100, 500, 1000))
        value = max(1, int(10 ** (2 + 2.2 * rng.random() + 2.2 * rng.random() ** 3)) // unit) * unit
        separator = "," if draw < 0.9 else "" if draw < 0.97 else "."
        return self._listed("prices").format(f"{value:,}".replace(",", separator))

    def _amount(self) -> str:
        label = self._term("labels") + self._rng.one("||:| :")
        return label + self._gap() + self._price() if self._rng.chance(0.6) else label

    def _figures(self) -> str:
        rng = self._rng
        count = rng.pick((1, 1, 1, 2, 2, 3, rng.between(4, 30)))
        parts = (
            self._price(),
            f"{rng.one('||||x|×|X |*')}{count}{rng.one('|||개')}",
            self._price(),
        )
        return self._gap().join(parts[rng.between(0, 1) : rng.between(2, 3)])

    def _item(self) -> str:
        rng = self._rng
        parts = [
            self._listed("goods") if rng.chance(0.75) else self._noun()
            for _ in range(rng.between(1, 3))
        ]
        text, draw = rng.one("|| ").join(parts), rng.random()
        if draw < 0.35:
            size = rng.pick((rng.between(1, 12), rng.between(1, 99) * 10, rng.between(1, 29) / 10))
            text += rng.one("{}| {}|({})|/{}|*{}").format(f"{size}{self._listed('units')}")
        elif draw < 0.5:
            text += f"({rng.one('대|중|소|R|L|M|ICE|HOT|포장|1+1|' + self._noun())})"
        elif draw < 0.6:
            text = (
                rng.one("CJ|ICE|HOT|I|PB|" + self._listed("goods")) + rng.one(")|)| |-|_|") + text
            )
        return self._digits(rng.one("||||||0# |00# |#.|0##*")) + text

    def _numbered(self) -> str:
        return self._labelled("numbered", self._digits(self._listed("numbers")), bare=0.35)

    def _date(self) -> str:
        rng = self._rng
        year, month, day = rng.between(2005, 2035), rng.between(1, 12), rng.between(1, 31)
        mark, draw = rng.pick("---//."), rng.random()
        if draw < 0.12:
            date = f"{year}년 {month:0{rng.between(1, 2)}}월 {day:02}일".replace(" ", rng.one("| "))
        elif draw < 0.22:
            date = f"{day:02}{mark}{month:02}{mark}{year}"
        else:
            date = f"{year if draw < 0.85 else year % 100:02}{mark}{month:02}{mark}{day:02}"
        return f"{date}{rng.one('| ')}({rng.pick('월화수목금토일')})" if rng.chance(0.2) else date

    def _timed(self) -> str:
        rng = self._rng
        date, time = self._date(), f"{rng.between(0, 23):02}:{rng.between(0, 59):02}"
        if rng.chance(0.6):
            time += f":{rng.between(0, 59):02}"
        if rng.chance(0.25):
            time = rng.one("오후 {}|오전 {}|{} PM").format(time)
        return self._labelled(
            "timed", rng.pick((date, time, f"{date} {time}", f"{date} {time}")), bare=0.6
        )

    def _phone(self) -> str:
        return self._listed("phone_labels") + self._digits(self._listed("phones"))

    def _place(self) -> str:
        district = self._listed("districts")[:-1]
        return self._rng.pick(
            (self._listed("places"), self._listed("roads"), district, self._noun())
        )

    def _address(self) -> str:
        rng = self._rng
        parts = (
            rng.one("주소:|주소 : |") + self._listed(rng.one("regions|short_regions")),
            self._listed("districts"),
            self._place() + self._digits(rng.one("로|로|대로|동|동|읍|면|로1#길|로 2#번길|1가")),
            str(rng.between(1, 999)) + rng.one(f"||,|번지|-{rng.between(1, 40)}"),
            self._digits(
                rng.one(f"1층|지하1층|10#호|2층 20#호|B1|({self._place()}동)|{self._noun()}빌딩")
            ),
        )
        return " ".join(parts[rng.pick((0, 0, 1, 2)) :])

    def _shop(self) -> str:
        rng = self._rng
        name = rng.pick(
            (self._noun(), self._listed("companies"), self._listed("goods"), "")
        ) + self._listed("shops")
        name = self._listed("companies_framed").format(name)
        return (
            name + rng.one("| ") + self._place() + rng.one("점|점|역점")
            if rng.chance(0.5)
            else name
        )

    def _person(self) -> str:
        given = self._listed("names")
        middle = self._rng.pick((given[0], given[0], self._listed("names")[0], "*"))
        return self._labelled("named", self._listed("surnames") + middle + given[-1], bare=0.3)

    def _heading(self) -> str:
        joint = self._rng.pick((self._gap(), self._gap(), ":", "/", " : "))
        return joint.join([self._term("headings") for _ in range(self._rng.between(1, 3))])

    def _tail(self, sentence: str) -> str:
        """From a random word on, so that the ends of long sentences get printed too."""
        words = sentence.split()
        return " ".join(words[self._rng.between(0, len(words) - 1) :])

    def _notice(self) -> str:
        return self._tail(self._listed("notices")) + self._rng.one("|.|.|!|~|^^")

    def _quoted(self) -> str:
        line = self._rng.pick(self._corpus)
        return self._tail(line) if self._rng.chance(0.5) else line

    def _prose(self) -> str:
        rng = self._rng
        words = [
            self._noun()
            + rng.pick(("", "", self._listed("particles"), self._common(common_korean())))
            for _ in range(rng.between(1, 4))
        ]
        return rng.one(" | | | ||, |/|·").join(words) + rng.one("|||.|,|?")

    def _english(self) -> str:
        rng = self._rng
        words = [
            self._listed("english") if rng.chance(0.3) else self._common(common_english())
            for _ in range(rng.between(1, 4))
        ]
        if rng.chance(0.08):
            return self._listed("sites").format(words[0].lower())
        text = (" " if rng.chance(0.6) else rng.one(", | & |-|/|'s ")).join(words).replace("_", " ")
        return rng.pick((text.upper(),) * 3 + (text.title(),) * 2 + (text.lower(),)) + rng.one(
            "|||:|."
        )

    def _scrambled(self) -> str:
        rng = self._rng
        if rng.chance(0.1):
            return rng.pick("-=*") * rng.between(2, 5)
        mixes: tuple[Sequence[Sequence[str]], ...] = (
            (_CODE,),
            (_CODE, string.ascii_lowercase),
            (_CODE, _SIGNS),
            (_SIGNS, SYLLABLES, string.ascii_letters),
        )
        pools = rng.pick(mixes)
        return "".join([rng.pick(rng.pick(pools)) for _ in range(rng.between(2, 12))])

    def _syllables(self) -> str:
        rng = self._rng
        return " ".join(
            ["".join(rng.choices(SYLLABLES, k=rng.between(1, 6))) for _ in range(rng.between(1, 3))]
        )
