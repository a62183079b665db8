"""When a sale was made and under which numbers, and how such short facts fill rows."""

import re

from glimt.receipt.tagging.roles import Role
from glimt.synth.till.sheet import REPEAT, is_plain, mark, width
from glimt.synth.till.style import Style


def flow(style: Style, texts: list[str], align: float = 0) -> None:
    """A row for each text, or for two that fit."""
    texts = _tabulate(style, texts) if style.is_form else list(texts)
    while texts:
        text = texts.pop(0)
        if texts and width(text + texts[0]) + 2 < style.sheet.columns and style.rng.chance(0.5):
            text += (style.rng.one(" |  | / ") if align else style.rng.one(" |\t|\t")) + texts.pop(
                0
            )
        style.sheet.add(text, align)


def _tabulate(style: Style, texts: list[str]) -> list[str]:
    """Prints labels side by side, with their values in the row below. Returns what has no label."""
    parts = {text: re.split(r" ?: ?|\t", text, maxsplit=1) for text in texts}
    pairs = {text: pair for text, pair in parts.items() if len(pair) > 1 and is_plain(pair[0])}
    listed, across = list(pairs.values()), style.rng.between(1, 2)
    for start in range(0, len(listed), across):
        for row in zip(*listed[start : start + across], strict=True):
            style.sheet.add("\t".join(text.strip() for text in row))
    return [text for text in texts if text not in pairs]


def moment(style: Style, repeat: int = 0) -> list[str]:
    """The date, and mostly the time."""
    rng = style.rng
    is_labelled = rng.chance(0.9 if style.is_invoice else 0.4)
    date = style.label("date") * is_labelled + mark(Role.DATE + repeat, style.date())
    time = mark(Role.TIME + repeat, style.time())
    if rng.chance(0.8 if style.is_invoice else 0.08):
        return [date]
    return (
        [f"{date} {time}"] if rng.chance(0.7) else [date, style.label("time") * is_labelled + time]
    )


def details(style: Style) -> list[str]:
    """The receipt's number among those of tills, tables and staff."""
    rng = style.rng
    number = rng.fill(
        rng.one(
            "9999|99999|999999|99999999|999|99-9999|9999-9999|^^-99999|^999999999|99999999-99-9999|9999|999999|"
            "^9^^99^^9^^9|^^^/99999|9999/^9/9|^^99999999|^^ 99999 99|^-9999"
        )
    )
    texts = [style.label("number") + mark(Role.NUMBER, number)] * rng.chance(0.75)
    if rng.chance(0.3):
        texts.append(style.label("order") + mark(Role.NUMBER + REPEAT * len(texts), rng.number(5)))
    texts += [f"{style.filler(2).title()}: {rng.number(7)}"] * rng.chance(0.25)
    texts += [style.label("till") + rng.number(3) for _ in range(rng.between(0, 2))]
    texts += [style.label("staff") + style.person()] * rng.chance(0.5)
    texts += [f"{style.filler(1).title()}: {style.person()}"] * rng.chance(0.15)
    if style.kind == "dining":
        texts += [style.label("table") + rng.number(2) for _ in range(rng.between(0, 2))]
    if style.is_invoice and rng.chance(0.6):
        texts.append(style.label("deadline") + style.date(rng.between(7, 30)))
    return texts
