"""`glimt snip`: a part of the screen, into the clipboard as Typst."""

import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from glimt.cli.console import say, tell
from glimt.cli.options import layout_option, model_option, precision_option
from glimt.cli.page import notation_option
from glimt.errors import GlimtError

if TYPE_CHECKING:
    from glimt.images import Source
    from glimt.page.snippet import SnippetReader


@click.command()
@click.option("--watch", is_flag=True, help="Read each picture that reaches the clipboard instead.")
@notation_option
@model_option
@precision_option
@layout_option
def snip(
    watch: bool, to: str | None, model: str | None, precision: str | None, layout_model: str | None
) -> None:
    """Drag a box on the screen, and copy its formula or its text."""
    from glimt import desktop

    def load() -> "SnippetReader":
        from glimt import FormulaReader, PageReader
        from glimt.page.snippet import SnippetReader

        pages = PageReader(model, precision, layout_model=layout_model)
        return SnippetReader(pages, FormulaReader(model, precision, layout_model=layout_model))

    if watch:
        reader, pictures = load(), desktop.copied()
        tell("Watching the clipboard. Ctrl+C stops.")
        with suppress(KeyboardInterrupt):
            for copied in pictures:
                _deliver(reader, copied, to or "typst")
        return
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)  # while the user drags
        try:
            picture, reader = desktop.pick(), loading.result()
        except GlimtError as error:  # started by a key, it has no terminal
            desktop.notify("Nothing was copied", str(error))
            raise
    if picture is None:
        tell("Nothing was picked.")
    if picture is None or not _deliver(reader, picture, to or "typst"):
        sys.exit(1)


def _deliver(reader: "SnippetReader", picture: "Source", notation: str) -> bool:
    from glimt import clipboard, desktop

    try:
        snippet = reader.read(picture, notation)
        say(snippet.markup)
        sys.stdout.flush()
        clipboard.copy(snippet.markup)
    except GlimtError as error:
        tell(f"glimt: {error}")
        desktop.notify("Nothing was copied", str(error))
        return False
    title = f"{'Formula' if snippet.is_formula else 'Text'} copied"
    title += ", but it is doubtful: check it" * snippet.is_doubtful
    tell(f"{title}.")
    desktop.notify(title, textwrap.shorten(snippet.markup, 200, placeholder=" …"))
    return True
