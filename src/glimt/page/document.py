"""Pages as one document, with its pictures in a folder beside it."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from glimt.errors import InputError
from glimt.page.blocks import Block, Picture
from glimt.page.markup import WRITERS

NOTATIONS = {".typ": "typst", ".md": "markdown", ".tex": "latex"}


def write_document(path: Path, blocks: Iterable[Block], replace: bool = False) -> None:
    """It grows as the blocks come, and is whole even if they stop. No picture is overwritten."""
    folder = path.with_name(re.sub(r"[^\w-]+", "-", path.stem) + "-figures")
    names = (folder / f"{number}.png" for number in count(1))

    def save(picture: Picture) -> str:
        folder.mkdir(exist_ok=True)
        file = next(name for name in names if not name.exists())
        file.write_bytes(picture.png)
        return f"{folder.name}/{file.name}"

    writer = WRITERS[NOTATIONS[path.suffix.lower()]](save)
    pieces = writer.body(blocks)
    if not replace and path.exists():
        raise InputError(f"{path} exists already: name another file, or add --force to replace it.")
    first = next(pieces)  # a file is not replaced for a page that can't be read
    with path.open("w" if replace else "x", encoding="utf-8", newline="\n") as file:
        try:
            file.write(writer.opening + first)
            for piece in pieces:
                file.write(piece)
                file.flush()
        finally:
            file.write(f"\n{writer.closing}")
