"""Blocks as Typst, Markdown or LaTeX. Text from the page stays text in each."""

from collections.abc import Iterable

from glimt.page.blocks import Block
from glimt.page.markup.latex import Latex
from glimt.page.markup.markdown import Markdown
from glimt.page.markup.typst import Typst
from glimt.page.markup.writer import Writer

WRITERS: dict[str, type[Writer]] = {"typst": Typst, "markdown": Markdown, "latex": Latex}


def write(blocks: Iterable[Block], notation: str) -> str:
    return "".join(WRITERS[notation]().body(blocks))


def write_block(block: Block, notation: str) -> str:
    return WRITERS[notation]().block(block)
