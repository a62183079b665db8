"""Joins text that a line, a column, a page or a display has broken."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from glimt.page.blocks import Block, Content, Inline, Math, Text
from glimt.page.hyphens import is_broken_korean, is_compound, vocabulary

UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # scripts that put no space between words

_FLOATS = ("figure", "table", "caption")
_MOST_FLOATS = 12  # that a paragraph may run past
#: A hyphen before these stands for a word that is left out, as in "first- and second-order".
_SUSPENDED = re.compile(r"(?:and|or|to|und|oder|bzw|en|och|og)\b")


def after_break(before: Content, after: Content, known: Set[str]) -> Content:
    """Two lines as one, with a word's hyphenation undone. `known` are the words round them."""
    if not before or not after:
        return (*before, *after)
    last, first = before[-1], after[0]
    start = first.text if isinstance(first, Text) else ""
    if re.match(r"—\S", start):
        return merged((*before, *after))
    if isinstance(last, Text):
        if is_broken_korean(last.text, start, known):
            return merged((*before, *after))
        if last.is_code and re.search(r"(?:://|www\.|doi:)(?:\S*[-./_=:])?$", last.text):
            return merged((*before, *after))
        if re.search(r"[^\W\d_]{2}-$", last.text) and start[:1].islower() and start[0].isalpha():
            if not _SUSPENDED.match(start):
                stays = last.is_code or is_compound(last.text, start, known)
                whole = replace(last, text=last.text[: None if stays else -1])
                return merged((*before[:-1], whole, *after))
        elif re.search(rf"(?:\S[-–—/]|^-|[{UNSPACED}])$", last.text):
            return merged((*before, *after))
    return merged((*before, Text(" "), *after))


def merged(content: Iterable[Inline]) -> Content:
    """With neighbours of one style as one. A space between two of one style takes it."""
    parts: list[Inline] = []
    for part in content:
        match parts[-2:], part:
            case _, Text(text=""):
                continue
            case [Text() as first, Text(text=" ")], Text() if _style(first) == _style(part):
                parts[-2:] = [replace(first, text=f"{first.text} {part.text}")]
            case [*_, Text() as last], Text() if _style(last) == _style(part):
                parts[-1] = replace(last, text=last.text + part.text)
            case _:
                parts.append(part)
    return tuple(parts)


def flowed(blocks: Iterable[Block]) -> Iterator[Block]:
    """The body's blocks. A broken paragraph is whole, and the floats that broke it follow it."""
    held: list[Block] = []
    for block in blocks:
        if block.kind in ("margin", "footnote"):
            continue
        if held and block.kind in _FLOATS and len(held) <= _MOST_FLOATS:
            held.append(block)
        elif held and _goes_on(held[0], block):
            first, second = held[0].content, block.content
            known = vocabulary(
                "".join(p.text for p in own if isinstance(p, Text)) for own in (first, second)
            )
            content = after_break(first, second, known)
            held[0] = replace(held[0], content=content, is_cut=block.is_cut)
        else:
            yield from held
            held = [block]
    yield from held


def with_displays_in_items(blocks: Sequence[Block]) -> list[Block]:
    """A list item holds the displays that it leads into, and the text that hangs under them."""
    found: list[Block] = []
    for at, block in enumerate(blocks):
        last = found[-1] if found else None
        level = 0 if not last else last.level if last.kind == "item" else last.indent
        if last and block.kind == "formula":
            after = next((each for each in blocks[at:] if each.kind != "formula"), block)
            is_inside = after.kind == "item" or after.indent > 0 or _is_open(last, ".!?。")
            block = replace(block, indent=level if is_inside else 0)
        elif block.indent:
            is_inside = last is not None and last.kind == "formula" and block.kind == "paragraph"
            block = replace(block, indent=min(level, block.indent) if is_inside else 0)
        found.append(block)
    return found


def _is_open(block: Block, stops: str) -> bool:
    """Whether its sentence goes on."""
    last = block.content[-1]
    return isinstance(last, Math) or (
        isinstance(last, Text) and not re.search(rf"[{stops}]\W{{0,2}}$", last.text)
    )


def _goes_on(before: Block, after: Block) -> bool:
    if before.kind not in ("paragraph", "item") or after.kind != "paragraph" or not after.continues:
        return False
    is_open, first = _is_open(before, ".!?:。"), after.content[0]
    return (is_open and before.is_cut) or (isinstance(first, Text) and first.text[:1].islower())


def _style(text: Text) -> tuple[bool, bool, bool]:
    return text.is_bold, text.is_italic, text.is_code
