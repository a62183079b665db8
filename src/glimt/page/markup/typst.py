"""Blocks as Typst."""

import re
from base64 import b64encode
from collections.abc import Iterable

from glimt.page.blocks import Block, Math, Picture
from glimt.page.markup.writer import DOUBTFUL, NO_PICTURE, Writer, fenced, label

_SPECIAL = re.compile(r"[\\#$@<*_`~\[\]]|/(?=[/*]|$)|-(?=[-?])|\.(?=\.)")
_MINUS = re.compile(r"(?<![^\W_])(?<!\\)-(?=\d)|(?<=\\\\)-(?=\d)")
_STARTS_BLOCK = re.compile(r"(?<=^)[-+=/]|(?<=^ )[-+=/]")
_STARTS_ITEM = re.compile(r"^( ?\d+)\.(?= |$)")
_WIDEST = 38  # ems, on the page that the preamble sets


class Typst(Writer):
    opening = """\
#set par(justify: true)
// A formula that is labelled eq:2.1 is numbered (2.1), and so is a reference to it.
#let number(label) = {
  let signs = (star: "*", dagger: "†", prime: "′")
  [(#str(label).slice(3).replace(regex(signs.keys().join("|")), name => signs.at(name.text)))]
}
#show math.equation.where(block: true): it => if it.has("label") {
  grid(columns: (1fr, auto), align: horizon, it, number(it.label))
} else { it }
#show ref: it => if str(it.target).starts-with("eq:") { number(it.target) } else { it }

"""

    def escape(self, text: str, before: str) -> str:
        markup = _MINUS.sub(r"\\-", _SPECIAL.sub(r"\\\g<0>", text))
        if not before.strip():
            return _STARTS_ITEM.sub(r"\1\\.", _STARTS_BLOCK.sub(r"\\\g<0>", markup))
        # After a call these would go on with its code, and after the others make a sign with them.
        is_glued = re.match(r"[(;]|\.\w", markup) and before.endswith(("]", ")"))
        is_glued = is_glued and not before.endswith("\\]") and "#" in before
        is_pair = markup[:1] == before[-1] == "." or (markup[:1] == "/" and before[-1] in "*/")
        is_pair = is_pair or (before[-1] == "-" and markup[:1] in ("-", "?"))
        is_item = markup[:1] == "." and before.strip().isdigit()
        return f"\\{markup}" if (is_glued or is_pair or is_item) and markup[0] != "\\" else markup

    def stress(self, markup: str, is_bold: bool, is_italic: bool, is_apart: bool) -> str:
        for wanted, sign, name in ((is_italic, "_", "emph"), (is_bold, "*", "strong")):
            if wanted:
                markup = f"{sign}{markup}{sign}" if is_apart else f"#{name}[{markup}]"
        return markup

    def code(self, text: str, before: str) -> str:
        if "`" in text or before.endswith("`"):
            return f"#raw({quoted(text)})"
        return f"`{text}`"

    def listing(self, text: str) -> str:
        return fenced(text)

    def math(self, math: Math) -> str:
        typst = math.typst.strip()
        return (
            f"${typst}{' zws' * typst.endswith(chr(92))}$" + f"/* {DOUBTFUL} */" * math.is_doubtful
        )

    def display(self, math: Math, number: str | None) -> str:
        rows = math.typst.replace(" \\ ", " \\\n  ") if '"' not in math.typst else math.typst
        labelled = f" <{label(number)}>" if number else ""
        return f"$ {rows} ${labelled}" + f" // {DOUBTFUL}" * math.is_doubtful

    def picture(self, picture: Picture, path: str | None) -> str:
        return f"#box({_image(picture, path)}, baseline: 25%)"

    def figure(self, picture: Picture, path: str | None) -> str:
        return f"#align(center, {_image(picture, path)})" + f" // {NO_PICTURE}" * (not path)

    def note(self, markup: str) -> str:
        return f"#footnote[{markup}]"

    def heading(self, markup: str, level: int) -> str:
        return f"{'=' * level} {markup}"

    def item(self, markup: str, level: int, number: str | None) -> str:
        return f"{self.step * (level - 1)}{f'{number}.' if number else '-'} {markup}"

    def table(self, rows: list[list[str]]) -> str:
        lines = "".join(f"  {', '.join(f'[{cell}]' for cell in row)},\n" for row in rows)
        return f"#table(\n  columns: {len(rows[0])},\n{lines})"


def quoted(text: str) -> str:
    """As a string in Typst's code."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def embedded(blocks: Iterable[Block]) -> list[tuple[str, str]]:
    """Each picture's empty frame, in the markup's order, and code that holds the picture itself."""
    found = []

    def note(picture: Picture) -> str:
        # Typst can't decode Base64, but its SVG reader can.
        size = f"width='{picture.width:.2f}' height='{picture.height:.2f}'"
        address = f"data:image/png;base64,{b64encode(picture.png).decode()}"
        svg = (
            f"<svg xmlns='http://www.w3.org/2000/svg' {size}><image {size} href='{address}'/></svg>"
        )
        found.append((_image(picture, None), f'image({_size(picture)[0]}, bytes("{svg}"))'))
        return ""

    list(Typst(note).body(blocks))
    return found


def _image(picture: Picture, path: str | None) -> str:
    width, height = _size(picture)
    return f"rect({width}, {height})" if path is None else f'image("{path}", {width})'


def _size(picture: Picture) -> tuple[str, str]:
    scale = min(1, _WIDEST / picture.width, 1.4 * _WIDEST / picture.height)
    return f"width: {scale * picture.width:.1f}em", f"height: {scale * picture.height:.1f}em"
