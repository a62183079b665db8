"""The nodes that a command makes of its arguments. What looks alike must become the same tree."""

from dataclasses import replace

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.latex import commands
from glimt.synth.formula.text.tree import Node, Row, UnusableFormula

_ACCENT_OF_NOTE = {
    "→": "arrow",
    "↔": "arrow.l.r",
    "←": "arrow.l",
    "∘": "circle",
    "∼": "tilde",
    ".": "dot",
    "⇀": "harpoon",
}
_LIMIT_ENDINGS = ("max", "min", "lim", "sup", "inf")
_TAKING_LIMITS = tuple("∑∏∫⋃⋂⨁⨂∐⋁⋀∬")


def character(char: str, style: str) -> Node:
    """A character in a style, where that style has it."""
    if not style:
        return char
    if char.isascii() and char.isalpha():
        capitals_only = style in ("cal", "scr", "bcal")
        return char if capitals_only and char.islower() else tree.Word(char, style)
    if style in ("bf", "bi") and (char.isdigit() or "Α" <= char <= "ϵ" or char in "∇ℓ"):
        return tree.Word(char, "bi")
    return tree.Word(char, style) if (style, char) == ("bb", "1") else char


def scripted(base: Node | None, sub: Row, sup: Row) -> Row:
    """Scripts on a node, which may have some already or be a brace awaiting its note."""
    if isinstance(base, tree.Scripts):
        if not base.base or (base.sub and sub) or any(node != "′" for node in base.sup):
            return [base, tree.Scripts(None, sub, sup)]
        return scripted(base.base, base.sub or sub, base.sup + sup)
    if isinstance(base, tree.Brace) and not base.note:
        return [replace(base, note=sub if base.name == "underbrace" else sup)]
    return [tree.Scripts(base, sub, sup)]


def accented(command: str, body: Row) -> Node:
    """A narrow accent stands on the letter, not on its scripts."""
    name = commands.ACCENTS[command]
    match body:
        case [tree.Scripts(base, sub, sup)] if base:
            if not command.startswith((r"\wide", r"\over", r"\under")):
                return tree.Scripts(tree.Accent(name, [base]), sub, sup)
    return tree.Accent(name, body)


def annotated(body: Row, under: Row, over: Row) -> Row:
    """An overset or underset, which authors also use to make accents and limits."""
    is_sign = isinstance(body[0], str) and not body[0].isalpha()
    match body, over:
        case _, [] if not under:
            return body
        case [tree.Brace(note=[]) as brace], _:
            return [replace(brace, note=under or over)]
        case _, [str(note)] if note in _ACCENT_OF_NOTE and not is_sign:
            return [tree.Accent(_ACCENT_OF_NOTE[note], body)]
        case [tree.Overset() as inner], _:
            body, under, over = inner.body, under or inner.under, over or inner.over
    match body:
        case [*before, tree.Operator(name)] if name.endswith(_LIMIT_ENDINGS):
            return [*before, tree.Scripts(tree.Operator(name), under, over)]
        case [*before, tree.Word("max" | "min" | "argmax" | "argmin" as name)]:
            return [*before, tree.Scripts(tree.Operator(name), under, over)]
        case [large] if large in _TAKING_LIMITS:
            return [tree.Scripts(large, under, over)]
    return [tree.Overset(body, under, over)]


def fenced(left: str, body: Row, right: str) -> Row:
    """What stands between `left` and `right`; a stack there is a binomial or a column."""
    match body:
        case []:
            return [tree.Delimiter(char, 1) for char in (left, right) if char]
        case [tree.Stack([top, bottom])] if left + right == "()":
            return [tree.Binomial(top, bottom)]
        case [tree.Stack(rows)]:
            body = [tree.Table([[row] for row in rows])]
    return [tree.Fenced(left, body, right, tree.TALL)] if left or right else body


def negated(body: Row) -> Node:
    """A struck-through relation or letter."""
    match body:
        case [str(char)] if char in commands.NEGATIONS:
            return commands.NEGATIONS[char]
        case [str(char)] if char.isalpha() or char == "∂":
            return tree.Accent("cancel", body)
    raise UnusableFormula(r"\not stands before something that has no negated form")


def operator_names(body: Row) -> Row:
    """The upright words of a row as operators."""
    return [
        tree.Operator(node.text) if isinstance(node, tree.Word) and node.style == "rm" else node
        for node in body
        if not isinstance(node, tree.Gap)
    ]
