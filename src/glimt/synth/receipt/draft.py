"""A receipt being laid out: its till's style, and the lines so far."""

from glimt.synth.receipt import addresses, dates, money
from glimt.synth.receipt.page import CENTRE, LEFT, RIGHT, Cell, Line, Part, Span, printed, width
from glimt.synth.receipt.words import is_korean, load
from glimt.synth.rng import Rng

_LABELS: dict[str, dict[str, list[str]]] = load("labels")


class Draft:
    """The sections of a receipt each append their lines to one of these."""

    def __init__(self, rng: Rng, locale: str, compact: bool) -> None:
        self.rng, self.locale, self.compact = rng, locale, compact
        self.korean = is_korean(locale)
        self.columns = (
            rng.between(36, 62) if compact else rng.between(32 if self.korean else 30, 48)
        )
        self.capitals = rng.chance(0.15 if locale in ("en", "ko") else 0.5)
        self.align = (
            LEFT if rng.chance(0.7 if locale == "kr" else 0.4 if compact else 0.15) else CENTRE
        )
        self.colon = rng.one(
            "{}: |{}: |{} : |{}:|{} |[{}] " if self.korean else "{}: |{}: |{}: |{} : |{}:|{} "
        )
        self.money = money.currency(rng, locale)
        self.address = addresses.address(rng, locale, long=self.often(0.25, 0.05))
        self.date, self.deadline = dates.purchase_and_deadline(rng, locale)
        self.lines: list[Line] = []
        self._rule_style = rng.one("||||-|-|=" if compact else "|-|-|-|=|- |*|_|.")

    def often(self, tall: float, compact: float) -> bool:
        """True with one probability on a tall receipt and another on a compact one."""
        return self.rng.chance(compact if self.compact else tall)

    def case(self, text: str) -> str:
        """The text as this till prints it."""
        return text.upper() if self.capitals else text

    def word(self, name: str) -> str:
        """One wording of an entry of labels.toml."""
        text = self.rng.pick(_LABELS[name]["ko" if self.korean else "en"])
        return self.case(self.rng.fill(text) if "9" in text else text)

    def label(self, name: str) -> str:
        """A wording with this till's colon."""
        return self.colon.format(self.word(name))

    def amount(self, key: str, amount: int, signed: bool) -> list[Part]:
        """An amount that can be asked about, with its currency sign if `signed`."""
        span = Span(key, self.money.printed(amount), self.money.plain(amount))
        return [self.money.prefix, span, self.money.suffix] if signed else [span]

    def add(self, parts: list[Part], align: float | None = None) -> Line:
        """Append a line of one cell."""
        line = Line([Cell(parts, 0, self.columns, self.align if align is None else align)])
        self.lines.append(line)
        return line

    def flow(self, groups: list[list[Part]], share: float, align: float) -> None:
        """Append a line for each group; with probability `share`, two that fit share one."""
        waiting = list(groups)
        while waiting:
            first = waiting.pop(0)
            room = self.columns - width(printed(first)) - 2
            if not waiting or width(printed(waiting[0])) > room or not self.rng.chance(share):
                self.add(first, align)
            elif align == CENTRE or self.rng.chance(0.3):
                self.add([*first, self.rng.one(" |  |  | / "), *waiting.pop(0)], align)
            else:
                split = self.columns - room - 1
                self.lines.append(
                    Line(
                        [
                            Cell(first, 0, split),
                            Cell(waiting.pop(0), split + 1, self.columns, RIGHT),
                        ]
                    )
                )

    def rule(self, probability: float) -> None:
        """Append a rule with that probability; otherwise perhaps a gap."""
        if not self.rng.chance(probability):
            if self.often(0.5, 0.2):
                self.lines.append(Line(kind="gap", pitch=self.rng.uniform(0.3, 1.0)))
        elif self._rule_style:
            line = self.add([(self._rule_style * self.columns)[: self.columns].strip()], CENTRE)
            line.kind, line.wide = "dashes", 3.0
            line.pitch = 0.55 if self.compact or self.rng.chance(0.3) else 1.0
        else:
            self.lines.append(Line(kind="rule", pitch=0.35))
