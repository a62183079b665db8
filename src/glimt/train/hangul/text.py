"""The text of receipt lines."""

import string
from collections.abc import Callable, Sequence

from glimt.train.dice import Dice
from glimt.train.hangul.alphabet import CHARACTERS, SYLLABLES
from glimt.train.hangul.words import WORDS, common_english, common_korean, korean_nouns

_SIGNS = [character for character in CHARACTERS.removesuffix(SYLLABLES) if not character.isalnum()]
_CODE = string.ascii_uppercase + string.digits
_GAPS = (" ", " ", " ", " ", "  ", "  ", "   ", "     ")
_COLONS = (":", ":", ": ", ": ", " : ", " :", " ", "  ", "] ")
_BULLETS = "**-#>+※※★▶▷◆■□●○◎☆→└·"


class Writer:
    """Makes up what a receipt prints; a quarter comes from the user's `corpus`, if any."""

    def __init__(self, dice: Dice, corpus: Sequence[str] = ()) -> None:
        self._dice, self._corpus = dice, corpus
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
        if self._dice.chance(0.7):
            while len(text.encode("euc-kr", "replace")) < room - 2:
                text += self._gap() + self._field()
        return text.strip()

    def _field(self) -> str:
        dice = self._dice
        text, draw = dice.pick(self._kinds)(), dice.random()
        if draw < 0.07:
            return self._listed("brackets").format(text)
        if draw < 0.13:
            return dice.pick(_BULLETS) + dice.one("| ") + text
        return text

    def _gap(self) -> str:
        return self._dice.pick(_GAPS)

    def _listed(self, name: str) -> str:
        return self._dice.pick(WORDS[name])

    def _digits(self, pattern: str) -> str:
        """Each # becomes a digit, 0 more often than the others."""
        return "".join(
            [self._dice.pick("00123456789") if mark == "#" else mark for mark in pattern]
        )

    def _common(self, words: list[str]) -> str:
        return words[int(len(words) * self._dice.random() ** 3)]

    def _noun(self) -> str:
        return (
            self._common(common_korean())
            if self._dice.chance(0.6)
            else self._dice.pick(korean_nouns())
        )

    def _term(self, name: str) -> str:
        """A listed term: spaced out letter by letter, with its optional spaces, or without."""
        text, draw = self._listed(name), self._dice.random()
        if draw < 0.25 and len(text) < 8:
            return (self._gap() if len(text) < 4 else " ").join(text.replace("_", ""))
        return text.replace("_", " " if draw > 0.7 else "")

    def _labelled(self, name: str, value: str, bare: float) -> str:
        return (
            value
            if self._dice.chance(bare)
            else self._term(name) + self._dice.pick(_COLONS) + value
        )

    def _price(self) -> str:
        dice = self._dice
        draw = dice.random()
        if draw < 0.12:
            return dice.one("|||$|-|RM") + f"{10 ** dice.uniform(0, 3):.2f}"
        if draw < 0.16:
            return dice.one("0|0|0원|1|1|2|3|10")
        unit = dice.pick((1, 1, 10, 10, 100, 100, 500, 1000))
        value = (
            max(1, int(10 ** (2 + 2.2 * dice.random() + 2.2 * dice.random() ** 3)) // unit) * unit
        )
        separator = "," if draw < 0.9 else "" if draw < 0.97 else "."
        return self._listed("prices").format(f"{value:,}".replace(",", separator))

    def _amount(self) -> str:
        label = self._term("labels") + self._dice.one("||:| :")
        return label + self._gap() + self._price() if self._dice.chance(0.6) else label

    def _figures(self) -> str:
        dice = self._dice
        count = dice.pick((1, 1, 1, 2, 2, 3, dice.between(4, 30)))
        parts = (
            self._price(),
            f"{dice.one('||||x|×|X |*')}{count}{dice.one('|||개')}",
            self._price(),
        )
        return self._gap().join(parts[dice.between(0, 1) : dice.between(2, 3)])

    def _item(self) -> str:
        dice = self._dice
        parts = [
            self._listed("goods") if dice.chance(0.75) else self._noun()
            for _ in range(dice.between(1, 3))
        ]
        text, draw = dice.one("|| ").join(parts), dice.random()
        if draw < 0.35:
            size = dice.pick(
                (dice.between(1, 12), dice.between(1, 99) * 10, dice.between(1, 29) / 10)
            )
            text += dice.one("{}| {}|({})|/{}|*{}").format(f"{size}{self._listed('units')}")
        elif draw < 0.5:
            text += f"({dice.one('대|중|소|R|L|M|ICE|HOT|포장|1+1|' + self._noun())})"
        elif draw < 0.6:
            text = (
                dice.one("CJ|ICE|HOT|I|PB|" + self._listed("goods")) + dice.one(")|)| |-|_|") + text
            )
        return self._digits(dice.one("||||||0# |00# |#.|0##*")) + text

    def _numbered(self) -> str:
        return self._labelled("numbered", self._digits(self._listed("numbers")), bare=0.35)

    def _date(self) -> str:
        dice = self._dice
        year, month, day = dice.between(2005, 2035), dice.between(1, 12), dice.between(1, 31)
        mark, draw = dice.pick("---//."), dice.random()
        if draw < 0.12:
            date = f"{year}년 {month:0{dice.between(1, 2)}}월 {day:02}일".replace(
                " ", dice.one("| ")
            )
        elif draw < 0.22:
            date = f"{day:02}{mark}{month:02}{mark}{year}"
        else:
            date = f"{year if draw < 0.85 else year % 100:02}{mark}{month:02}{mark}{day:02}"
        return (
            f"{date}{dice.one('| ')}({dice.pick('월화수목금토일')})" if dice.chance(0.2) else date
        )

    def _timed(self) -> str:
        dice = self._dice
        date, time = self._date(), f"{dice.between(0, 23):02}:{dice.between(0, 59):02}"
        if dice.chance(0.6):
            time += f":{dice.between(0, 59):02}"
        if dice.chance(0.25):
            time = dice.one("오후 {}|오전 {}|{} PM").format(time)
        return self._labelled(
            "timed", dice.pick((date, time, f"{date} {time}", f"{date} {time}")), bare=0.6
        )

    def _phone(self) -> str:
        return self._listed("phone_labels") + self._digits(self._listed("phones"))

    def _place(self) -> str:
        district = self._listed("districts")[:-1]
        return self._dice.pick(
            (self._listed("places"), self._listed("roads"), district, self._noun())
        )

    def _address(self) -> str:
        dice = self._dice
        parts = (
            dice.one("주소:|주소 : |") + self._listed(dice.one("regions|short_regions")),
            self._listed("districts"),
            self._place() + self._digits(dice.one("로|로|대로|동|동|읍|면|로1#길|로 2#번길|1가")),
            str(dice.between(1, 999)) + dice.one(f"||,|번지|-{dice.between(1, 40)}"),
            self._digits(
                dice.one(f"1층|지하1층|10#호|2층 20#호|B1|({self._place()}동)|{self._noun()}빌딩")
            ),
        )
        return " ".join(parts[dice.pick((0, 0, 1, 2)) :])

    def _shop(self) -> str:
        dice = self._dice
        name = dice.pick(
            (self._noun(), self._listed("companies"), self._listed("goods"), "")
        ) + self._listed("shops")
        name = self._listed("companies_framed").format(name)
        return (
            name + dice.one("| ") + self._place() + dice.one("점|점|역점")
            if dice.chance(0.5)
            else name
        )

    def _person(self) -> str:
        given = self._listed("names")
        middle = self._dice.pick((given[0], given[0], self._listed("names")[0], "*"))
        return self._labelled("named", self._listed("surnames") + middle + given[-1], bare=0.3)

    def _heading(self) -> str:
        joint = self._dice.pick((self._gap(), self._gap(), ":", "/", " : "))
        return joint.join([self._term("headings") for _ in range(self._dice.between(1, 3))])

    def _tail(self, sentence: str) -> str:
        """From a random word on, so that the ends of long sentences get printed too."""
        words = sentence.split()
        return " ".join(words[self._dice.between(0, len(words) - 1) :])

    def _notice(self) -> str:
        return self._tail(self._listed("notices")) + self._dice.one("|.|.|!|~|^^")

    def _quoted(self) -> str:
        line = self._dice.pick(self._corpus)
        return self._tail(line) if self._dice.chance(0.5) else line

    def _prose(self) -> str:
        dice = self._dice
        words = [
            self._noun()
            + dice.pick(("", "", self._listed("particles"), self._common(common_korean())))
            for _ in range(dice.between(1, 4))
        ]
        return dice.one(" | | | ||, |/|·").join(words) + dice.one("|||.|,|?")

    def _english(self) -> str:
        dice = self._dice
        words = [
            self._listed("english") if dice.chance(0.3) else self._common(common_english())
            for _ in range(dice.between(1, 4))
        ]
        if dice.chance(0.08):
            return self._listed("sites").format(words[0].lower())
        text = (
            (" " if dice.chance(0.6) else dice.one(", | & |-|/|'s ")).join(words).replace("_", " ")
        )
        return dice.pick((text.upper(),) * 3 + (text.title(),) * 2 + (text.lower(),)) + dice.one(
            "|||:|."
        )

    def _scrambled(self) -> str:
        dice = self._dice
        if dice.chance(0.1):
            return dice.pick("-=*") * dice.between(2, 5)
        mixes: tuple[Sequence[Sequence[str]], ...] = (
            (_CODE,),
            (_CODE, string.ascii_lowercase),
            (_CODE, _SIGNS),
            (_SIGNS, SYLLABLES, string.ascii_letters),
        )
        pools = dice.pick(mixes)
        return "".join([dice.pick(dice.pick(pools)) for _ in range(dice.between(2, 12))])

    def _syllables(self) -> str:
        dice = self._dice
        return " ".join(
            [
                "".join(dice.choices(SYLLABLES, k=dice.between(1, 6)))
                for _ in range(dice.between(1, 3))
            ]
        )
