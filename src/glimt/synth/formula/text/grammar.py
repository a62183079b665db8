"""Invented formulas of the kinds that are rare in any corpus but must be read all the same."""

from collections.abc import Callable
from string import digits

from glimt.synth.formula.text import layouts, tree
from glimt.synth.formula.text.formulas import FormulaSource
from glimt.synth.formula.text.layouts import side
from glimt.synth.formula.text.parts import SPACE, WORDS, Parts, bracketed, upright
from glimt.synth.formula.text.symbols import HYPHEN
from glimt.synth.formula.text.tree import Node, Row

_THIN = tree.Gap(0.17)
_BEFORE_UNIT = tree.Gap(0.22)
_BEST = ("argmax", "argmin", "max", "min", "sup", "inf")
_WIDE_ACCENTS = ("overline", "overline", "underline", "hat", "tilde", "arrow", "cancel")


def invent(parts: Parts, formulas: FormulaSource) -> Row:
    """A formula of a random kind."""
    (kind,) = parts.rng.choices(list(_KINDS), list(_KINDS.values()))
    return kind(parts, formulas)


def _equation(parts: Parts, formulas: FormulaSource) -> Row:
    """An equation round an integral, or another operator with limits."""
    rng = parts.rng
    if parts.chance(0.75):
        return [*parts.head(), parts.relation(), *_with_limits(parts), *side(parts, formulas)]
    sign = rng.choice("∫∫∫∫∬∭∮∯")
    integral = tree.Scripts(sign, parts.term(0), parts.term(0) if sign == "∫" else [])
    differential: Row = [_THIN, "d" if parts.chance(0.5) else tree.Word("d"), parts.variable()]
    return [integral, *side(parts, formulas), *differential, "=", *side(parts, formulas)]


def _with_limits(parts: Parts) -> Row:
    rng, draw, name = parts.rng, parts.rng.random(), parts.variable()
    if draw < 0.23:
        start: Row = [name, "=", rng.choice("01")]
        return [tree.Scripts(rng.choice("∑∑∑∏⋃⋂⨁"), start, [rng.choice("nN∞")])]
    if draw < 0.38:
        limit = tree.Operator(rng.choice(("lim", "lim", "limsup", "liminf")))
        return [tree.Scripts(limit, [name, "→", rng.choice("0∞a")])]
    if draw < 0.52:
        best = tree.Operator(rng.choice(_BEST))
        return [tree.Scripts(best, [name])]
    if draw < 0.76:
        stack = tree.Stack([_condition(parts) for _ in range(rng.choice((2, 2, 2, 2, 3)))])
        base: Node = rng.choice("∑∑∑∏⋃") if parts.chance(0.8) else tree.Operator(rng.choice(_BEST))
        return [tree.Scripts(base, [stack], parts.sometimes(0.25 * (base == "∑"), *parts.index()))]
    if draw < 0.89:
        value = tree.Fenced("", [tree.Fraction(parts.sum(0), parts.term(0))], "|", tree.TALL)
        upper = parts.sometimes(0.4, *parts.term(0))
        return [tree.Scripts(value, [name, "=", *parts.term(0)], upper), "="]
    return []


def _condition(parts: Parts) -> Row:
    """One line of a limit."""
    draw, name = parts.rng.random(), parts.variable()
    if draw < 0.25:
        return [name, *parts.sometimes(0.7, ",", parts.variable())]
    if draw < 0.45:
        return [name, parts.rng.choice("+−"), *parts.index(), parts.relation(), *parts.index()]
    if draw < 0.6:
        return [*parts.index(), parts.rng.choice("≤<"), name, parts.rng.choice("≤<"), "n"]
    return [name, parts.relation(), *parts.index()]


def _congruence(parts: Parts, formulas: FormulaSource) -> Row:
    """With its modulus at the end, or within brackets."""
    gap = tree.Gap(parts.rng.choice((0.33, 0.44, 1)))
    modulus = bracketed([tree.Operator("mod"), _THIN, *parts.term(0)])
    residue = [*side(parts, formulas), gap, modulus]
    if parts.chance(0.3):
        residue = [parts.fenced(residue, tree.PLAIN)]
    return [*parts.sum(0), parts.rng.choice("≡≡≡=≢"), *residue, *parts.sometimes(0.3, ".")]


def _nested(parts: Parts, _: FormulaSource) -> Row:
    """A continued fraction, nested roots, or a tower of powers."""
    rng = parts.rng
    row: Row = parts.sum(0) if parts.chance(0.7) else [rng.choice("⋯⋱")]
    kind = rng.choice(("fraction", "fraction", "root", "power"))
    for _level in range(2 if kind == "power" else rng.randint(2, 4)):
        if kind == "power":
            row = [tree.Scripts(parts.variable(), sup=row)]
        else:
            inner = (
                tree.Root(row)
                if kind == "root"
                else tree.Fraction(parts.term(0), row, tree.DISPLAY)
            )
            row = [*parts.term(0), rng.choice("++−"), inner]
    return [*parts.head(), "=", *row]


def _arithmetic(parts: Parts, _: FormulaSource) -> Row:
    rng = parts.rng
    most_digits = rng.choice((1, 2, 2, 3, 4, 7, 12))
    signs = [*rng.choices("++−−××÷⋅/", k=rng.randint(0, 4)), rng.choice("=====≈<>≠")]
    row = _operand(parts, most_digits)
    for sign in signs:
        row += [sign, *_operand(parts, most_digits)]
    return _with_decimal_commas(row) if parts.chance(0.25) else row


def _with_decimal_commas(row: Row) -> Row:
    def changed(node: Node) -> Row:
        if isinstance(node, tree.Fraction):
            return [
                tree.Fraction(_with_decimal_commas(node.top), _with_decimal_commas(node.bottom))
            ]
        return [",", tree.Gap(-0.08)] if node == "." else [node]

    return [part for node in row for part in changed(node)]


def _operand(parts: Parts, most_digits: int) -> Row:
    rng, draw = parts.rng, parts.rng.random()
    if draw < 0.55:
        return parts.number(most_digits)
    if draw < 0.72:
        top, bottom = (parts.number(min(most_digits, 4)) for _ in range(2))
        return [*parts.sometimes(0.18, rng.choice("123456789")), tree.Fraction(top, bottom)]
    if draw < 0.78:
        return [tree.Root(parts.number(3))]
    if draw < 0.86:
        *leading, last = parts.number()
        return [*leading, tree.Scripts(last, sup=["∘"] if parts.chance(0.5) else parts.index())]
    if draw < 0.9:
        return [*parts.number(), rng.choice("%!")]
    if draw < 0.93:
        return [*str(rng.randrange(1, 999)), ",", *rng.choices(digits, k=3)]
    return [bracketed([*parts.number(), rng.choice("+−"), *parts.number()])]


def decorated(parts: Parts, formulas: FormulaSource) -> Row:
    """Braces with notes, wide accents, and relations with notes."""
    rng = parts.rng
    row: Row = []
    for _ in range(rng.randint(1, 3)):
        note = parts.phrase(2) if parts.chance(0.5) else parts.term(0)
        draw = rng.random()
        if draw < 0.33:
            name = "underbrace" if draw < 0.24 else "overbrace"
            row += ["+"] if row else []
            body = side(parts, formulas)
            if parts.chance(0.25 if name == "underbrace" else 0.5):
                inner = tree.Brace("underbrace", body, parts.phrase(2))
                body = [*parts.sometimes(0.3, *parts.term(0)), inner, "⋅", *parts.term(0)]
            row.append(tree.Brace(name, body, parts.sometimes(0.9, *note)))
        elif draw < 0.6:
            body = parts.sometimes(0.6, parts.variable(), parts.variable()) or parts.sum(0)
            body = parts.sometimes(0.25, tree.Word(rng.choice(WORDS["names"]))) or body
            row += [parts.binary()] if row else parts.sometimes(0.4, rng.choice("−−2"))
            accent = tree.Accent(rng.choice(_WIDE_ACCENTS), body)
            row.append(tree.Scripts(accent, parts.index()) if parts.chance(0.25) else accent)
        else:
            row = [
                *(row or side(parts, formulas)),
                _noted_relation(parts, note),
                *side(parts, formulas),
            ]
    return row


def _noted_relation(parts: Parts, note: Row) -> Node:
    rng = parts.rng
    if parts.chance(0.5):
        return tree.Arrow(rng.choice("→→→→←⇒↦"), parts.sometimes(0.25, *parts.index()), note)
    notes: list[Row] = [upright("def"), upright("iid"), ["?"], ["!"], note]
    sign: Row = [rng.choice("===≤∼≈→⟶⟹")]
    if parts.chance(0.75):
        return tree.Overset(sign, [], rng.choice(notes))
    return tree.Overset(sign, rng.choice(notes), [])


def _chemistry(parts: Parts, _: FormulaSource) -> Row:
    """An equilibrium constant or a reaction."""
    rng = parts.rng
    if parts.chance(0.2):
        first, second, third = (bracketed(_molecule(parts), "[]") for _ in range(3))
        constant = tree.Scripts("K", [rng.choice("acbp")])
        return [constant, "=", tree.Fraction([first, second], [third])]
    body = _nuclide if parts.chance(0.3) else _molecule
    left, right = (body(parts) + parts.sometimes(0.7, "+", *body(parts)) for _ in range(2))
    return [*left, rng.choice("→→⟶⇌⇄"), *right]


def _nuclide(parts: Parts) -> Row:
    rng = parts.rng
    number, mass = (list(str(rng.randint(1, rng.choice((9, most, most))))) for most in (99, 260))
    scripts = tree.Scripts(None, parts.sometimes(0.7, *number), [*mass])
    return [scripts, tree.Word(rng.choice(WORDS["elements"]))]


def _molecule(parts: Parts) -> Row:
    rng = parts.rng
    atoms = [tree.Word(name) for name in rng.choices(WORDS["elements"], k=rng.randint(1, 3))]
    row = parts.sometimes(0.35, rng.choice("23456"))
    for atom in atoms:
        count = parts.sometimes(0.55, rng.choice("222334568"))
        charged = 0.2 if atom is atoms[-1] else 0
        charge = parts.sometimes(charged, *rng.choice(("+", "−", "2+", "2−", "3+")))
        row.append(tree.Scripts(atom, count, charge) if count or charge else atom)
    return row + parts.sometimes(0.2, bracketed(upright(rng.choice(("aq", "s", "g", "l")))))


def _quantities(parts: Parts, _: FormulaSource) -> Row:
    rng = parts.rng
    row = [*parts.head(), rng.choice("==≈")]
    if parts.chance(0.4):
        row += [tree.Fraction(_quantity(parts), _quantity(parts)), rng.choice("=≈")]
    return row + _quantity(parts)


def _quantity(parts: Parts) -> Row:
    rng = parts.rng
    row = parts.number(3)
    if parts.chance(0.4):
        power = [*parts.sometimes(0.5, "−"), *str(rng.randint(1, 34))]
        row += [rng.choice("××⋅"), "1", tree.Scripts("0", sup=power)]
    joints: Row = ["/", "⋅", _BEFORE_UNIT]
    for at in range(rng.choice((1, 1, 2, 3))):
        unit = tree.Word(rng.choice(WORDS["units"]))
        power = parts.sometimes(0.3, *rng.choice(("2", "3", "−1", "−2")))
        row.append(rng.choice(joints) if at else _BEFORE_UNIT)
        row.append(tree.Scripts(unit, sup=power) if power else unit)
    return row


def in_words(parts: Parts, formulas: FormulaSource) -> Row:
    """A formula in words, or two formulas with words between them."""
    if parts.chance(0.3):
        term = parts.phrase(2) if parts.chance(0.5) else parts.sum(0)
        row = [*parts.phrase(2), parts.rng.choice("===:≈"), *term]
        return [*row, parts.binary(), *parts.phrase(2), *parts.sometimes(0.4, "=", *parts.number())]
    if parts.chance(0.5):
        below = parts.phrase() + parts.sometimes(0.5, parts.rng.choice("+−×"), *parts.phrase(2))
        return [*parts.phrase(2), "=", tree.Fraction(parts.phrase(), below)]
    gap = SPACE if parts.chance(0.5) else tree.Gap(1)
    return [*formulas.short(100), gap, *parts.phrase(4), gap, *formulas.short(80)]


def equation_number(parts: Parts) -> Row:
    """As it is printed beside a formula."""
    rng, draw = parts.rng, parts.rng.random()
    count: Row = [*str(rng.randrange(1, rng.choice((10, 30, 100, 300))))]
    if draw < 0.4:
        body = count
    elif draw < 0.75:
        chapter: Row = [*str(rng.randrange(1, 20)), rng.choice("....." + HYPHEN)]
        body = [*chapter, *parts.sometimes(0.25, rng.choice(digits), "."), *count]
    elif draw < 0.9:
        body = [tree.Word(rng.choice("AAABCDPS")), *rng.choice((".", ".", HYPHEN, "")), *count]
    elif draw < 0.95:
        return [bracketed([*rng.choice(("∗", "∗∗", "†", "⋆"))])]
    else:
        return [
            bracketed([tree.Word(rng.choice(("a", "b", "c", "i", "ii", "iv", "I", "II", "III")))])
        ]
    return [bracketed(body + parts.sometimes(0.12, tree.Word(rng.choice("aabbcd"))))]


def _symbols(parts: Parts, _: FormulaSource) -> Row:
    """Symbols in no meaningful order, so that each has to be read."""
    rng = parts.rng
    row: Row = []
    for _group in range(rng.randint(1, 8)):
        if row:
            row.append(rng.choice((parts.binary(), parts.relation(), ",")))
        row += [parts.instead_of(parts.variable()) for _ in range(rng.randint(1, 3))]
    return row


_KINDS: dict[Callable[[Parts, FormulaSource], Row], int] = {
    layouts.matrices: 6,
    layouts.cases: 3,
    layouts.working: 3,
    _equation: 4,
    _arithmetic: 3,
    decorated: 3,
    _chemistry: 2,
    _quantities: 1,
    in_words: 2,
    lambda parts, _: equation_number(parts): 3,
    _symbols: 1,
    _nested: 1,
    _congruence: 1,
}
