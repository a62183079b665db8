"""Blocks as Markdown with LaTeX math, as GitHub and pandoc read it."""

import re
from collections.abc import Callable, Iterable, Iterator

from glimt.page.blocks import Block, Math, Picture
from glimt.page.markup.writer import DOUBTFUL, NO_PICTURE, Writer, as_latex, fenced

_SPECIAL = re.compile(r"[\\`*_\[\]<>#$|~&^@]|!$")
_STARTS_BLOCK = re.compile(r"^( ?)([-+=:])|^( ?\d+)([.)])")


class Markdown(Writer):
    step = "    "

    def __init__(self, save: Callable[[Picture], str] | None = None) -> None:
        super().__init__(save)
        self._notes: list[str] = []

    def body(self, blocks: Iterable[Block]) -> Iterator[str]:
        yield from super().body(blocks)
        yield from (f"\n\n[^{at}]: {note}" for at, note in enumerate(self._notes, 1))

    def between(self, before: Block | None, after: Block | None) -> str:
        is_list = before and after and before.kind == after.kind == "item"
        return "\n" if is_list else "\n\n" if before and after else ""

    def escape(self, text: str, before: str) -> str:
        markup = _SPECIAL.sub(r"\\\g<0>", text)
        if before.endswith("$") and markup[:1].isdigit():  # or the formula would be a price
            return f"<!-- -->{markup}"
        if before.strip():
            return f"\\{markup}" if markup[:1] in ("(", ":") and before[-1] == "]" else markup
        return _STARTS_BLOCK.sub(lambda m: f"{m[1] or m[3] or ''}\\{m[2] or m[4]}", markup)

    def stress(self, markup: str, is_bold: bool, is_italic: bool, is_apart: bool) -> str:
        for wanted, sign, tag in ((is_italic, "*", "em"), (is_bold, "**", "strong")):
            if wanted:
                markup = f"{sign}{markup}{sign}" if is_apart else f"<{tag}>{markup}</{tag}>"
        return markup

    def code(self, text: str, before: str) -> str:
        if re.search(r"[`|$]", text) or before.endswith("`"):
            return f"<code>{self.escape(text, '>')}</code>"
        return f"`{text}`"

    def listing(self, text: str) -> str:
        return fenced(text)

    def math(self, math: Math) -> str:
        latex = as_latex(math)
        markup = f"${latex.strip()}$" if latex else self.escape(math.typst, " x")
        return markup + f"<!-- {DOUBTFUL} -->" * (math.is_doubtful or not latex)

    def display(self, math: Math, number: str | None) -> str:
        if (latex := as_latex(math)) is None:
            return self.math(math)
        tag = f" \\tag{{{number}}}" if number else ""
        return f"$$\n{latex}{tag}\n$$" + f"\n<!-- {DOUBTFUL} -->" * math.is_doubtful

    def picture(self, picture: Picture, path: str | None) -> str:
        return f"![]({path})" if path else f"<!-- {NO_PICTURE} -->"

    figure = picture

    def note(self, markup: str) -> str:
        self._notes.append(markup)
        return f"[^{len(self._notes)}]"

    def heading(self, markup: str, level: int) -> str:
        return f"{'#' * level} {markup}"

    def item(self, markup: str, level: int, number: str | None) -> str:
        return f"{self.step * (level - 1)}{f'{number}.' if number else '-'} {markup}"

    def table(self, rows: list[list[str]]) -> str:
        rows = [[re.sub(r"(?<!\\)\|", r"\\vert ", cell) for cell in row] for row in rows]
        head, *body = (f"| {' | '.join(row)} |" for row in rows)
        return "\n".join([head, "|" + "---|" * len(rows[0]), *body])
