"""Finds the brackets and bars that enclose something, and makes one item of each pair."""

from glimt.synth.formula.text.labels.items import Item, escaped, plain, spell_word
from glimt.synth.formula.text.labels.spacing import join

_PAIRS = frozenset({"()", "[]", "{}", "(]", "[)", "⟨⟩", "⌊⌋", "⌈⌉", "⟦⟧"})
_MATRIX_PAIRS = frozenset({"()", "[]", "{}", "||", "‖‖"})
_FUNCTIONS = {"||": "abs", "‖‖": "norm", "⌊⌋": "floor", "⌈⌉": "ceil"}
_SEPARATORS = frozenset({"binary", "relation", "punctuation", "gap", "opening"})
_BEFORE_OPERAND = _SEPARATORS | {"large", "slash"}
_BEFORE_TERM = _SEPARATORS | {"bar"}
_ENDS_BARS = frozenset({"relation", "gap", "opening", "closing"})


def pair_brackets(items: list[Item]) -> list[Item]:
    """Group what matching brackets enclose, and spell out words."""
    out: list[Item] = []
    opened: list[int] = []
    for item in items:
        if item.kind == "word":
            out += spell_word(item)
            continue
        if item.kind == "opening" and not item.scripts:
            opened.append(len(out))
        elif item.kind == "closing":
            depth = len(opened) - 1
            # A bra has an opening bracket only, which must not hide the one before it.
            while depth >= 0 and item.char != "⟩" and out[opened[depth]].char == "⟨":
                depth -= 1
            if depth >= 0 and out[opened[depth]].char + item.char in _PAIRS:
                start = opened[depth]
                del opened[depth:]
                out[start:] = [_group(out[start], out[start + 1 :], item)]
                continue
        out.append(item)
    return out


def pair_bars(items: list[Item], braket: bool = False) -> list[Item]:
    """Turn bars round an operand into `abs` and `norm`, and a brace by a table into `cases`."""
    out: list[Item] = []
    opened: list[int] = []
    for item in items:
        if item.kind == "bar":
            _add_bar(item, out, opened, braket)
        elif item.grid and out and out[-1].char == "{" and not item.scripts:
            out[-1] = Item("ordinary", item.grid.spell("{", ""), tall=True)
        elif item.char == "}" and out and out[-1].grid:
            out[-1] = Item("ordinary", out[-1].grid.spell("", "}"), item.scripts, tall=True)
        else:
            if item.kind in _ENDS_BARS:
                opened.clear()
            out.append(item)
    return out


def _add_bar(bar: Item, out: list[Item], opened: list[int], braket: bool) -> None:
    start = opened[-1] if opened else None
    after_operand = bool(out) and (
        out[-1].kind not in _BEFORE_OPERAND
        # The placeholder of a norm, as in |.|, is a binary operator.
        or (out[-1].kind == "binary" and out[-1].text in ("dot", "*") and start == len(out) - 2)
    )
    if after_operand and start is not None and out[start].text == bar.text and start < len(out) - 1:
        opened.pop()
        out[start:] = [_group(out[start], out[start + 1 :], bar)]
        return
    if not bar.scripts:
        if not (braket and after_operand):
            opened.append(len(out))
    elif after_operand:  # an evaluation bar grows with the term before it
        start = len(out)
        while start and out[start - 1].kind not in _BEFORE_TERM:
            start -= 1
        if any(item.tall for item in out[start:]):
            text = f"lr({escaped(join(out[start:]))} {bar.text})"
            out[start:] = [Item("ordinary", text, bar.scripts, tall=True)]
            return
    out.append(bar)


def _group(left: Item, inner: list[Item], right: Item) -> Item:
    pair = (left.char + right.char).replace("∣", "|").replace("∥", "‖")
    opening, closing = pair[0], pair[1]
    if len(inner) == 1 and inner[0].grid and not inner[0].scripts and pair in _MATRIX_PAIRS:
        return Item("ordinary", inner[0].grid.spell(opening, closing), right.scripts, tall=True)
    tall = any(item.tall for item in inner)
    braket = pair == "⟨⟩"
    text = join(inner if left.kind == "bar" else pair_bars(inner, braket), braket)
    if pair in _FUNCTIONS and text:
        return Item("ordinary", f"{_FUNCTIONS[pair]}({escaped(text)})", right.scripts, tall)
    if opening in "([{":
        # Typst reads [| and |] as double brackets.
        text = " " * text.startswith("|") + plain(text) + " " * text.endswith("|")
        # A bracket written directly after a name starts a call, which must close to match.
        hugs = pair in ("()", "[]")
        return Item("group" if hugs else "ordinary", opening + text + closing, right.scripts, tall)
    text = " ".join(filter(None, (left.text, text, right.text)))
    return Item("ordinary", f"lr({escaped(text)})" if tall else text, right.scripts, tall)
