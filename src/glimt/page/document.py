"""Pages as one document, with its pictures in a folder beside it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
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

    if not replace and path.exists():
        raise InputError(f"{path} exists already: name another file, or add --force to replace it.")
    if not path.parent.is_dir():
        raise InputError(f"{path} can't be written: its folder does not exist.")
    rest, stops = iter(blocks), list[BaseException]()
    first = list(islice(rest, 1))  # a file is not replaced for a page that can't be read

    def until_stopped() -> Iterator[Block]:
        try:
            yield from chain(first, rest)
        except (Exception, KeyboardInterrupt) as stop:
            stops.append(stop)

    writer = WRITERS[NOTATIONS[path.suffix.lower()]](save)
    with path.open("w" if replace else "x", encoding="utf-8", newline="\n") as file:
        file.write(writer.opening)
        for piece in writer.body(until_stopped()):
            file.write(piece)
            file.flush()
        file.write(f"\n{writer.closing}")
    if stops:
        raise stops[0]
