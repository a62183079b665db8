"""Walks a tree and spells each node, forgetting sizes and thin spaces."""

import re

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.labels.items import CHARACTERS, Item, escaped, plain
from glimt.synth.formula.text.labels.pairing import pair_bars, pair_brackets
from glimt.synth.formula.text.labels.spacing import join
from glimt.synth.formula.text.labels.tables import Grid, aligned_line
from glimt.synth.formula.text.symbols import HYPHEN, RELATION, WORD_STYLES
from glimt.synth.formula.text.tree import Node, Row

_BARE_SCRIPT = re.compile(
    r"""[A-Za-z]+(?:\.[a-z]+)* | \d+ | "[^"]+" | [*+-] | ℘
      | (?:[a-z.]+\()+ (?:[A-Za-z0-9.]+|"[^"]+") \)+  # the same inside calls, such as a style's
    """,
    re.VERBOSE,
)
_LEADING_SIGN = re.compile(r"^([+-])(?=[^ >-])")
_LIGATURES = {":=": "≔", "=:": "≕", "||": "‖", "<<": "≪", ">>": "≫"}
_UPRIGHT_D: Row = [tree.Word("d")]
_ADOPTS_SCRIPTS = frozenset({"letter", "digit", "word", "closing", "bar"})


def label_of(row: Row) -> str:
    """The canonical Typst math for a formula."""
    try:
        match row:
            case [tree.Aligned(rows)]:
                return _lines(rows)
        return plain(_text(row))
    except KeyError as error:
        raise tree.UnusableFormula(f"labels have no spelling for {error}") from None


def _lines(rows: list[list[Row]]) -> str:
    lines = [[plain(_text(cell)) for cell in line] for line in rows]
    for line in lines[1:]:  # a sign that starts a continuation line is not unary
        line[:2] = [_LEADING_SIGN.sub(r"\1 ", cell) for cell in line[:2]]
    return " \\ ".join(map(aligned_line, lines))


def _text(row: Row, script: bool = False) -> str:
    if len(row) == 1 and isinstance(row[0], str) and row[0] != "⊥":
        return CHARACTERS[row[0]].text
    items: list[Item] = []
    _flatten(row, items)
    if items and items[-1].kind == "gap":
        items.pop()
    return join(pair_bars(pair_brackets(items)), script=script)


def _argument(row: Row) -> str:
    return escaped(_text(row))


def _call(name: str, *rows: Row) -> str:
    return f"{name}({', '.join(map(_argument, rows))})"


def _script(mark: str, row: Row) -> str:
    if not row:
        return ""
    if row == _UPRIGHT_D:  # not a differential here
        return mark + "upright(d)"
    text = plain(_text(row, script=True))
    return mark + text if _BARE_SCRIPT.fullmatch(text) else f"{mark}({text})"


def _scripts(node: tree.Scripts) -> str:
    primes, sup = tree.split_primes(node.sup)
    return primes + _script("_", node.sub) + _script("^", sup)


def _flatten(row: Row, out: list[Item]) -> None:
    """Append the visible items of a row."""
    spaced = False
    for node in row:
        if isinstance(node, str):
            if not (node in "=:.|<>" and _merge_character(node, out, spaced)):
                out.append(CHARACTERS[node])
                spaced = False
        elif isinstance(node, tree.Gap):
            spaced = node.em > 0
            if node.em >= tree.WIDE_GAP and out and out[-1].kind != "gap":
                out.append(Item("gap", "quad"))
        else:
            if isinstance(node, tree.Scripts):
                _add_scripts(node, out, spaced)
            elif isinstance(node, tree.Fenced):
                _flatten(list(node.left), out)
                _flatten(node.body, out)
                _flatten(list(node.right), out)
            elif isinstance(node, (tree.Word, tree.Operator)):
                _add_word(node, out, spaced)
            elif isinstance(node, tree.Delimiter):
                _flatten([node.char], out)
            else:
                out.append(_compound(node))
            spaced = isinstance(node, tree.Operator)


def _merge_character(char: str, out: list[Item], spaced: bool) -> bool:
    """Join a character to the item before where the two read as one, as in := and i.e."""
    if not out or out[-1].scripts:
        return False
    last = out[-1]
    if char == "." and last.kind == "word" and "." in last.text[-3:-1] and not spaced:
        out[-1] = Item("word", last.text + ".", style=last.style)
    elif ligature := _LIGATURES.get((last.char if char == "|" else last.text) + char):
        out[-1] = CHARACTERS[ligature]
    else:
        return False
    return True


def _add_word(node: tree.Word | tree.Operator, out: list[Item], spaced: bool) -> None:
    """Append letters, to the word before if it has their style."""
    if isinstance(node, tree.Operator):
        text, style, joint = node.name, "rm", " "
    else:
        text, style, joint = node.text, node.style, " " if spaced else ""
    if style in WORD_STYLES and out:
        at = len(out) - 1
        inner_mark = out[at].char in (".", HYPHEN) and not out[at].scripts  # s.t., p-value
        if at and inner_mark and style == "rm" and not joint:
            joint = out[at].text
            at -= 1
        if out[at].style == style and not out[at].scripts:
            out[at:] = [Item("word", out[at].text + joint + text, style=style)]
            return
    out.append(Item("word", text, style=style))


def _add_scripts(node: tree.Scripts, out: list[Item], spaced: bool) -> None:
    if isinstance(node.base, (tree.Word, tree.Operator)):
        _add_word(node.base, out, spaced)
    elif node.base:
        _flatten([node.base], out)
    has_base = bool(out) and (node.base or (not spaced and out[-1].kind in _ADOPTS_SCRIPTS))
    if not has_base or out[-1].scripts:
        places = (("bl", node.sub), ("tl", node.sup))
        corners = ", ".join(f"{name}: {_argument(row)}" for name, row in places if row)
        out.append(Item("empty", '""', _scripts(node), corners=corners))
    elif out[-1].kind == "digit" and not node.sub and node.sup == ["∘"]:
        out.append(Item("postfix", "degree"))
    else:
        base, scripts = out[-1], _scripts(node)
        if base.kind == "relation" and scripts.strip("'"):  # Typst would set them as limits
            base = Item("relation", f"scripts({base.text})")
        out[-1] = base.with_scripts(scripts)


def _compound(node: Node) -> Item:
    match node:
        case tree.Fraction(top, bottom):
            return Item("ordinary", _call("frac", top, bottom), tall=True)
        case tree.Accent(name, body):
            return Item("letter", _call("overline" if name == "bar" else name, body))
        case tree.Root(body, index):
            inside = _argument(body)
            text = f"root({_argument(index)}, {inside})" if index else f"sqrt({inside})"
            return Item("ordinary", text, tall="frac(" in inside)
        case tree.Binomial(top, bottom):
            return Item("ordinary", _call("binom", top, bottom), tall=True)
        case tree.Brace(name, body, note):
            return Item("ordinary", _call(name, body, note) if note else _call(name, body))
        case tree.Overset(body, under, over):
            return _annotated(body, under, over, stretched=False)
        case tree.Arrow(char, under, over):
            return _annotated([char], under, over, tree.stretches(node))
        case tree.Stack(rows):
            return Item("ordinary", " \\ ".join(map(_text, rows)))
        case tree.Table(rows, _, vlines, hlines):
            return Item("table", "", tall=True, grid=Grid(_cells(rows), False, vlines, hlines))
        case tree.Aligned(rows):
            return Item("table", "", tall=True, grid=Grid(_cells(rows), aligned=True))
    raise TypeError(node)


def _annotated(body: Row, under: Row, over: Row, stretched: bool) -> Item:
    text, scripts = _argument(body), _script("_", under) + _script("^", over)
    if len(body) == 1 and isinstance(body[0], str) and body[0] in RELATION:
        return Item("relation", f"stretch({text})" if stretched else text, scripts)
    return Item("ordinary", f"limits({text})", scripts)


def _cells(rows: list[list[Row]]) -> list[list[str]]:
    return [[_argument(cell) for cell in row] for row in rows]
