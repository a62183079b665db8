"""Turns a row as it was typed into the row that is seen: whole words and paired brackets."""

from dataclasses import replace

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.symbols import WORD_STYLES
from glimt.synth.formula.text.tree import Node, Row

_CLOSERS = {"(": ")]", "[": "])", "{": "}", "⟨": "⟩", "⌊": "⌋", "⌈": "⌉", "⟦": "⟧"}
_ELLIPSES = {".": "…", "⋅": "⋯"}


def tidy(row: Row) -> Row:
    """Merge neighbouring gaps, letters and dots, and pair plain brackets."""
    out: Row = []
    opened: list[tuple[int, str, int]] = []  # place, character and size
    for node in row:
        core = node.base if isinstance(node, tree.Scripts) and node.base else node
        char, size = _as_delimiter(core)
        last = out[-1] if out else None
        if isinstance(node, tree.Gap) and isinstance(last, tree.Gap):
            out[-1] = tree.Gap(round(last.em + node.em, 2))
        elif word := _joined(last, core):
            out[-1] = _with_scripts_of(node, word)
        elif node == "=" and last == ":":
            out[-1] = "≔"
        elif char in _ELLIPSES and node is core and out[-2:] == [char, char]:
            out[-2:] = [_ELLIPSES[char]]
        elif char and opened and char in _CLOSERS[opened[-1][1]]:
            start, left, size = opened.pop()
            out[start:] = [_with_scripts_of(node, tree.Fenced(left, out[start + 1 :], char, size))]
        else:
            if char in _CLOSERS and node is core:
                opened.append((len(out), char, size))
            out.append(node)
    return out


def clean(row: Row) -> Row:
    """A tidy row without gaps at its ends."""
    return tree.trim(tidy(row))


def _as_delimiter(node: Node) -> tuple[str, int]:
    if isinstance(node, tree.Delimiter):
        return node.char, node.size
    return node if isinstance(node, str) else "", tree.PLAIN


def _joined(first: Node | None, second: Node) -> tree.Word | None:
    if not isinstance(first, tree.Word) or not isinstance(second, tree.Word):
        return None
    text = first.text + second.text
    if first.style == second.style in WORD_STYLES and text.isalpha() and text.isascii():
        return tree.Word(text, first.style)
    return None


def _with_scripts_of(node: Node, base: Node) -> Node:
    return replace(node, base=base) if isinstance(node, tree.Scripts) else base
