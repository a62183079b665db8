"""A random page as Typst markup, in which each object has a colour of its own."""

from collections.abc import Collection
from dataclasses import dataclass
from string import ascii_letters

from glimt.layout.network import Kind
from glimt.synth.formula.faces import Style
from glimt.synth.formula.text import PREAMBLE
from glimt.synth.formula.text.grammar import equation_number
from glimt.synth.formula.text.source import source_of
from glimt.synth.page.figures import figure
from glimt.synth.page.prose import Prose
from glimt.synth.rng import Rng

LEVELS = 16  # of green and of blue, which together give an object's index. Red is 0 for all ink.
CLUTTER, PROSE, FIGURE = range(3)  # the first objects of every page

_TEXT_FONTS = (
    "New Computer Modern", "Libertinus Serif", "TeX Gyre Termes", "TeX Gyre Pagella",
    "TeX Gyre Schola", "TeX Gyre Bonum", "Liberation Serif", "Liberation Sans", "Caladea",
    "Carlito", "Open Sans", "DejaVu Sans", "Latin Modern Roman", "Latin Modern Sans",
)  # fmt: skip
_MOST_CHARACTERS = 600  # of a paragraph
_RULES = f"""
#let colour(n) = rgb(0, calc.rem(n, {LEVELS}) * 17, calc.quo(n, {LEVELS}) * 17)
#let o(n, body) = text(fill: colour(n), body)
#let rule = colour({CLUTTER})
#let shown(body, number, side, gap, place) = layout(size => {{
  let spare = size.width - measure(body).width
  if spare < 0pt {{ return }}
  if spare < measure(number).width + 20pt {{ return align(center, body) }}
  let cells = if side == right {{ (body, number) }} else {{ (number, body) }}
  if gap != none {{ return align(place, grid(columns: 2, gutter: gap, align: horizon, ..cells)) }}
  let columns = if side == right {{ (1fr, auto) }} else {{ (auto, 1fr) }}
  grid(columns: columns, gutter: 1em, align: place + horizon, ..cells)
}})
"""


@dataclass(frozen=True)
class Object:
    """A formula, its number, or all of a page's prose, figures or rules."""

    kind: Kind
    #: Equations that follow each other directly, and their numbers, share a group.
    group: int = -1
    owner: int = -1  # a number's equation


class Document:
    """Making one writes its `markup` and lists its `objects`."""

    def __init__(self, rng: Rng, prose: Prose, style: Style, families: Collection[str]) -> None:
        self._rng, self._prose, self._style = rng, prose, style
        self.objects = [Object(Kind.CLUTTER), Object(Kind.PROSE), Object(Kind.FIGURE)]
        self._space = rng.uniform(0.5, 1.5)  # round a display, in ems
        self._numbered, self._side = (
            rng.pick((0, 0.5, 0.9)),
            "left" if rng.chance(0.15) else "right",
        )
        self._place = "left" if rng.chance(0.25) else "center"
        prose.begin_page()
        kinds = {
            self._paragraph: 46, self._equations: 30, self._led_formula: 10, self._heading: 5,
            self._list: 4, self._figure: 4, self._table: 3, self._rule: 2, self._margin: 2,
        }  # fmt: skip
        blocks = [block() for block in rng.choices(list(kinds), list(kinds.values()), k=9)]
        self.markup = self._preamble(families) + "\n\n".join(blocks)

    def _preamble(self, families: Collection[str]) -> str:
        rng, style = self._rng, self._style
        installed = [name for name in _TEXT_FONTS if name in families]
        matching = [name for name in installed if style.name.startswith(name)]
        family = matching[0] if matching and rng.chance(0.75) else rng.pick(installed)
        font = f'font: ("{family}", "{style.cjk or family}")'
        leading = rng.uniform(0.42, 0.75) if rng.chance(0.8) else rng.uniform(0.75, 1.3)
        return (
            f"#set page(width: {rng.uniform(260, 520):.0f}pt, height: auto, "
            "margin: 20pt, fill: white)\n"
            f"{_RULES}{PREAMBLE}#set text(size: 10pt, fill: colour({PROSE}), "
            f"{style.font if rng.chance(0.25) or style.name.startswith('Hand') else font})\n"
            f"#show math.equation: set text({style.font})\n"
            f"#set par(justify: {str(rng.chance(0.75)).lower()}, leading: {leading:.2f}em, "
            f"spacing: {leading + rng.pick((0, 0.3, 0.7)):.2f}em, "
            f"first-line-indent: {rng.pick((0, 1.5))}em)\n"
        )

    def _add(self, markup: str, kind: Kind, group: int = -1, owner: int = -1) -> str:
        if len(self.objects) == LEVELS**2:
            return ""
        self.objects.append(Object(kind, group, owner))
        return f"#o({len(self.objects) - 1})[{markup}];"

    def _paragraph(self, most: int = _MOST_CHARACTERS) -> str:
        rng, markup = self._rng, ""
        for kind, text in self._prose.paragraph():
            if kind == "display":
                markup += self._equation(text, len(self.objects), self._space, self._space)
            elif kind == "inline":
                markup += self._add(
                    f"#box(${text}$)" if len(text) < 90 else f"${text}$", Kind.INLINE
                )
            else:
                words = text[:most].split(" ")
                at = rng.randrange(len(words))
                if len(words) > 8 and rng.chance(0.25):  # a lone symbol, which is easily missed
                    markup += _text(" ".join(words[:4]) + " ") + self._add(
                        f"${self._symbol()}$", Kind.INLINE
                    )
                    words, at = ["", *words[4:]], max(at - 3, 1)
                stress = rng.pick(("emph", "strong")) if rng.chance(0.15) else "text"
                before, after = " ".join([*words[:at], ""]), " ".join(["", *words[at + 1 :]])
                markup += f"{_text(before)}#{stress}[{_text(words[at])}];{_text(after)}"
            most -= len(text) if kind == "text" else 8
            if most <= 0:
                break
        if rng.chance(0.12):
            name = rng.pick(("Theorem", "Lemma", "Definition", "Satz", "Proof", "Example"))
            return f"#strong[{name} {rng.number(1)}.{rng.number(2)}.] #emph[{markup}]"
        return markup

    def _symbol(self) -> str:
        rng = self._rng
        form = rng.one(
            "{}|{}|{}|bold(upright({}))|bold(upright({}))|bold({})|hat({})|arrow({})|bb({})"
        )
        index = rng.pick(
            ("", "", "", "_0", "_1", "_i", "^n", "'", f'_"{self._prose.parts.word()[:4]}"')
        )
        return form.format(rng.pick(ascii_letters + "aaAAxIi")) + index

    def _equations(self) -> str:
        rng, group = self._rng, len(self.objects)
        count, apart = rng.pick((1, 1, 1, 2, 2, 3)), rng.uniform(0.3, 0.9)
        spaces = [self._space, *[apart] * (count - 1), self._space]
        sources = [self._prose.formula() for _ in range(count)]
        leads = [
            rng.one("=|=|+|<=") if rng.chance(0.4 if row else 0.06) else "" for row in range(count)
        ]
        return "\n".join(
            self._equation(f"{leads[row]} {sources[row]}", group, *spaces[row : row + 2])
            for row in range(count)
        )

    def _equation(self, source: str, group: int, above: float, below: float) -> str:
        rng = self._rng
        if rng.chance(0.04):
            source += " quad " + rng.pick(
                (f"(mod {rng.number(2)})", "(mod n)", "(n > 1)", "(i = 1, 2)")
            )
        elif rng.chance(0.1):
            source += f" {rng.one('thick|thick|quad|wide')} {rng.one(',|.|.|;')}"
        index, body = len(self.objects), self._add(f"$ {source} $", Kind.DISPLAY, group)
        if rng.chance(0.08):
            sides = rng.pick(("rest", "rest", "rest", "left", "y", "x", "bottom"))
            stroke = f"({sides}: {rng.uniform(0.4, 1.2):.1f}pt + rule)"
            body = f"#box(stroke: {stroke}, inset: {rng.uniform(0.25, 0.8):.2f}em)[{body}]"
        number = self._number(group, index) if rng.chance(self._numbered) else ""
        gap = f"{rng.uniform(1.2, 5):.1f}em" if rng.chance(0.3) else "none"
        return (
            f"#block(width: 100%, above: {above:.2f}em, below: {below:.2f}em, "
            f"shown(box[{body}], [{number}], {self._side}, {gap}, {self._place}))"
        )

    def _number(self, group: int, owner: int) -> str:
        rng = self._rng
        if rng.chance(0.4):
            markup = f"${source_of(equation_number(self._prose.parts), rng)}$"
        else:
            count = rng.fill(rng.one("9|9|99|99|9.9|9.99|9.9.9|^.9|^-9|99a|999"))
            is_wide = bool(self._style.cjk) and rng.chance(0.2)
            markup = _text(f"（{count}）" if is_wide else f"({count})")
            markup = f'#text(number-type: "old-style")[{markup}]' if rng.chance(0.2) else markup
        return self._add(markup, Kind.NUMBER, group, owner)

    def _led_formula(self) -> str:
        """A line with a label or a few words, and then a formula."""
        rng, index = self._rng, len(self.objects)
        source = self._prose.formula()
        if "\\ " in source:
            return self._equation(source, index, self._space, self._space)
        is_item = rng.chance(0.25)
        math = f"$display({source})$" if rng.chance(0.3) else f"${source}$"
        body = self._add(f"#box({math})", Kind.DISPLAY if is_item else Kind.INLINE, index)
        if is_item:
            lead = self._number(index, index) if rng.chance(0.6) else _bullet(rng)
            return f"{lead} #h({rng.uniform(0.1, 1):.1f}em) {body}"
        words = _text(self._prose.words(4).rstrip(".,:") + rng.pick(("", "", ":", ",")))
        if rng.chance(0.15):  # a slide's label, which shares no baseline with its formula
            words = f"#box(move(dy: {-rng.uniform(0.2, 1):.1f}em, strong[{words}]))"
        tail = f"#h(1fr){self._number(index, index)}" if rng.chance(0.2) else ""
        return f"{words} {body}{tail}"

    def _heading(self) -> str:
        rng = self._rng
        title = rng.fill(rng.one("9 |9.9 |9.9.9 |")) + self._prose.words(5).capitalize()
        return f"#block(text({rng.uniform(1, 1.7):.2f}em, strong[{_text(title)}]))"

    def _list(self) -> str:
        items = [f"[{self._paragraph(120)}]" for _ in range(self._rng.between(1, 3))]
        kind = self._rng.pick(
            ("list(", "enum(", 'enum(numbering: "(a)", ', 'enum(numbering: "(1)", ')
        )
        return f"#{kind}{', '.join(items)})"

    def _figure(self) -> str:
        def label() -> str:
            if self._rng.chance(0.5):
                return _text(self._prose.words(1))
            return f"${source_of(self._prose.parts.head(), self._rng)}$"

        drawing = figure(self._rng, label)
        caption = _text(f"Figure {self._rng.number(2)}: {self._prose.words(9)}")
        return f"#align(center)[#o({FIGURE})[#let ink = colour({FIGURE});{drawing}]\n\n{caption}]"

    def _table(self) -> str:
        rng, columns = self._rng, self._rng.between(2, 4)
        cells = [_text(self._prose.words(2)) for _ in range(columns)]
        for at in range(columns * rng.between(1, 4)):
            if rng.chance(0.3):
                cells.append(
                    self._add(f"${source_of(self._prose.parts.sum(0), rng)}$", Kind.INLINE)
                )
            else:
                is_number = at % columns and rng.chance(0.8)
                cells.append(_text(rng.fill("99.9") if is_number else self._prose.words(2)))
        stroke = rng.pick(("0.5pt + rule", "(x: none, y: 0.5pt + rule)"))
        body = ", ".join(f"[{cell}]" for cell in cells)
        return f"#align(center, table(columns: {columns}, stroke: {stroke}, {body}))"

    def _rule(self) -> str:
        length, width = self._rng.pick((30, 100, 100)), self._rng.uniform(0.4, 2)
        return f"#line(length: {length}%, stroke: {width:.1f}pt + rule)"

    def _margin(self) -> str:
        """A running head or a page number."""
        title = _text(self._prose.words(4).upper()) + "#h(1fr)" if self._rng.chance(0.5) else ""
        return f"#v(1em)#align(center, text(0.85em)[{title}{self._rng.number(3)}])#v(1em)"


def _text(text: str) -> str:
    """Markup that shows this text, whatever it holds."""
    return '#"' + " ".join(text.replace("\\", "\\\\").replace('"', '\\"').splitlines()) + '";'


def _bullet(rng: Rng) -> str:
    return _text(rng.fill(rng.one("•|•|▪|‣|9.|99.|a)|b)|9)")))
