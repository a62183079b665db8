"""Trees as lines of JSON: a node is a character, or a list of its tag and its fields.

An absent part is empty, null or 0. Names end up in Typst sources, so reading accepts only those
that we know.
"""

import json
from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass
from typing import Any

from glimt.synth.formula.text import symbols, tree
from glimt.synth.formula.text.labels.items import CHARACTERS
from glimt.synth.formula.text.tree import Node, Row, UnusableFormula

_DELIMITERS = {*symbols.OPENING, *symbols.CLOSING, *"|‖/∖"}


def read_tree(line: bytes) -> Row:
    """The tree that a line holds."""
    try:
        return _row(json.loads(line))
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise UnusableFormula(f"it is not a formula's tree ({error})") from None


def write_tree(row: Row) -> bytes:
    """A tree's line, without a line end."""
    return json.dumps(_plain(row), ensure_ascii=False, separators=(",", ":")).encode()


def has_table(line: bytes) -> bool:
    """Whether a line holds a table or aligned lines, without parsing it."""
    return b'["A",[' in line or b'["m",[' in line


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        parts = (getattr(value, field.name) for field in fields(value))
        return [_TAGS[type(value)], *map(_plain, parts)]
    return [_plain(part) for part in value] if isinstance(value, list) else value


def _node(value: Any) -> Node:
    if isinstance(value, str):
        return CHARACTERS[value].char
    build, readers = _FIELDS[value[0]]
    return build(*[read(part) for read, part in zip(readers, value[1:], strict=True)])


def _row(value: Any) -> Row:
    return [_node(part) for part in value or ()]


def _rows(value: Any) -> list[Row]:
    if not value:
        raise ValueError("no rows")
    return [_row(row) for row in value]


def _cells(value: Any) -> list[list[Row]]:
    return [_rows(row) for row in value or [[]]]


def _base(value: Any) -> Node | None:
    return _node(value) if value else None


def _letters(value: str) -> str:
    if not str.replace(value, "’", "").isalnum() and value != "∇":
        raise ValueError(f"{value!r} is not a word")
    return value


def _em(value: float) -> float:
    if not -10 < value < 1000:
        raise ValueError(f"a gap of {value} em")
    return value


def _places(value: Any) -> list[int]:
    return [int(place) for place in value or ()]


def _one_of(allowed: Collection[Any]) -> Callable[[Any], Any]:
    return {value: value for value in allowed}.__getitem__


_size = _one_of(range(tree.TALL + 1))
_fence = _one_of(_DELIMITERS | {""})
_FIELDS: dict[str, tuple[Callable[..., Node], tuple[Callable[[Any], Any], ...]]] = {
    "w": (tree.Word, (_letters, _one_of(symbols.LETTER_STYLES))),
    "o": (tree.Operator, (_letters,)),
    "h": (tree.Gap, (_em,)),
    "s": (tree.Scripts, (_base, _row, _row)),
    "f": (tree.Fraction, (_row, _row, _size)),
    "b": (tree.Binomial, (_row, _row)),
    "r": (tree.Root, (_row, _row)),
    "a": (tree.Accent, (_one_of(symbols.ACCENTS), _row)),
    "l": (tree.Fenced, (_fence, _row, _fence, _size)),
    "d": (tree.Delimiter, (_one_of(_DELIMITERS), _size)),
    "u": (tree.Brace, (_one_of(("underbrace", "overbrace")), _row, _row)),
    "k": (tree.Stack, (_rows,)),
    "v": (tree.Overset, (_row, _row, _row)),
    "x": (tree.Arrow, (_one_of(symbols.RELATION), _row, _row)),
    "m": (tree.Table, (_cells, _one_of("lcr"), _places, _places)),
    "A": (tree.Aligned, (_cells,)),
}
_TAGS: dict[object, str] = {build: tag for tag, (build, _) in _FIELDS.items()}
