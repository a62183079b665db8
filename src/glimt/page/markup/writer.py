"""What the three notations share."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

from glimt.errors import InputError
from glimt.formula.latex import to_latex
from glimt.page.blocks import Block, Content, Math, Note, Picture, Text
from glimt.page.joining import flowed, merged

DOUBTFUL = "doubtful"
NO_PICTURE = "A picture stands here. To save it, write a document with --output."


class Writer(ABC):
    """`save` stores a picture and returns its path. Without it, a frame stands in its place."""

    opening: ClassVar[str] = ""  # of a whole document
    closing: ClassVar[str] = ""
    step: ClassVar[str] = "  "  # of indent, for each level of a list

    def __init__(self, save: Callable[[Picture], str] | None = None) -> None:
        self._save = save

    def body(self, blocks: Iterable[Block]) -> Iterator[str]:
        """In pieces, so that a long document is never held whole."""
        before = None
        for block in flowed(blocks):
            yield self.between(before, block) + textwrap.indent(
                self.block(block), self.step * block.indent
            )
            before = block
        yield self.between(before, None)

    def between(self, before: Block | None, after: Block | None) -> str:
        if before is None or after is None:
            return ""
        kinds = {before.kind, after.kind}
        is_one_paragraph = "formula" in kinds and kinds <= {"formula", "paragraph", "item"}
        is_one_list = depth_in_list(before) and depth_in_list(after)
        return "\n" if is_one_list or (is_one_paragraph and after.continues) else "\n\n"

    def block(self, block: Block) -> str:
        match block.content:
            case _ if block.cells:
                return self.table([[self.inline(cell) for cell in row] for row in block.cells])
            case (Picture() as picture,) if block.kind != "item":
                return self.figure(picture, self._save and self._save(picture))
            case (Text() as code,) if block.kind == "code":
                return self.listing("\n".join(map(_printable, code.text.split("\n"))))
            case (Math() as math,) if block.kind == "formula":
                return self.display(math, block.number)
        if block.kind == "heading":
            return self.heading(self.inline(block.content, "= "), block.level)
        text = self.inline(block.content)
        return self.item(text, block.level, block.number) if block.kind == "item" else text

    def inline(self, content: Content, opening: str = "") -> str:
        """`opening` stands for markup that it follows on its line."""
        markup = opening
        content = merged(
            replace(part, text=_printable(part.text)) if isinstance(part, Text) else part
            for part in content
        )
        for at, part in enumerate(content):
            match part:
                case Text(is_code=True) if part.text.strip():
                    start, end = (" " * (part.text[side] == " ") for side in (0, -1))
                    markup += start + self.code(part.text.strip(), markup + start) + end
                case Text():
                    after = content[at + 1] if at + 1 < len(content) else None
                    markup += self._styled(
                        part, markup, after.text if isinstance(after, Text) else ""
                    )
                case Math():
                    markup += self.math(part)
                case Picture():
                    markup += self.picture(part, self._save and self._save(part))
                case Note():
                    markup += self.note(self.inline(part.content))
        return markup[len(opening) :].strip()

    def _styled(self, part: Text, before: str, after: str) -> str:
        """Spaces and punctuation stay outside the marks of a style."""
        text = re.sub(" +", " ", part.text)
        text = text if before.strip() else text.lstrip()
        words = re.search(r"[^\W_](?:.*[^\W_])?", text)
        if not words or not (part.is_bold or part.is_italic):
            return self.escape(text, before)
        lead, core, tail = self.escape(text[: words.start()], before), words[0], text[words.end() :]
        for mark, is_own in ((")", core.count("(") > core.count(")")), (".", "." in core)):
            if is_own and tail[:1] == mark:
                core, tail = core + mark, tail[1:]
        is_apart = not re.match(r"\w", tail or after) and not re.search(
            r"[\w*/]$", (before + lead)[-1:]
        )
        core = self.stress(self.escape(core, ""), part.is_bold, part.is_italic, is_apart)
        return lead + core + self.escape(tail, before + lead + core)

    @abstractmethod
    def escape(self, text: str, before: str) -> str:
        """`before` is the markup that it follows in its block."""

    @abstractmethod
    def stress(self, markup: str, is_bold: bool, is_italic: bool, is_apart: bool) -> str:
        """`is_apart`: no letter touches it."""

    @abstractmethod
    def code(self, text: str, before: str) -> str: ...

    @abstractmethod
    def listing(self, text: str) -> str: ...

    @abstractmethod
    def math(self, math: Math) -> str: ...

    @abstractmethod
    def display(self, math: Math, number: str | None) -> str: ...

    @abstractmethod
    def picture(self, picture: Picture, path: str | None) -> str: ...

    @abstractmethod
    def figure(self, picture: Picture, path: str | None) -> str: ...

    @abstractmethod
    def note(self, markup: str) -> str: ...

    @abstractmethod
    def heading(self, markup: str, level: int) -> str: ...

    @abstractmethod
    def item(self, markup: str, level: int, number: str | None) -> str: ...

    @abstractmethod
    def table(self, rows: list[list[str]]) -> str: ...


def depth_in_list(block: Block) -> int:
    return block.level if block.kind == "item" else block.indent


def _printable(text: str) -> str:
    return "".join(" " if c.isspace() else c for c in text if c.isprintable() or c.isspace())


def fenced(text: str) -> str:
    """Between more backticks than it holds in a row."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def as_latex(math: Math) -> str | None:
    """None for the rare formula that has no such form."""
    try:
        return to_latex(math.typst)
    except InputError:
        return None


def label(number: str) -> str:
    """A formula's number in the characters that a label may have."""
    for sign, name in (("*", "star"), ("⋆", "star"), ("†", "dagger"), ("'", "prime")):
        number = number.replace(sign, name)
    return "eq:" + re.sub(r"[^A-Za-z0-9.-]", "", number)
