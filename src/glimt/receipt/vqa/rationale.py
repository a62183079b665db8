"""From the model's tagged output to an answer, recomputed from the value that it copied."""

import re
from dataclasses import dataclass, replace

from glimt.receipt.operations import ABSENT, parse_amounts, plain_name, recompute
from glimt.receipt.vqa.tokenizer import TAGS

_NO_TAG = f"(?:(?!{'|'.join(TAGS)}).)*"
#: Operations whose answer is their value, where a model writes both.
_DIRECT = re.compile(r"identity|copy|item_[0-9]+_(?:name|unit_price|quantity|total)")
_NUMBER = r"-?[$£€₩]?[0-9]*(?:[.,][0-9]+)*"
#: What the copied text of a field, or of an item's column, must look like.
SHAPES = {
    "total|subtotal|tax|paid|change|unit_price|price|quantity": _NUMBER,
    "phone": r"[ ()+.-]*(?:[0-9][ ()+.-]*){7,15}",
    "date|time": r".*[0-9].*[0-9].*[0-9].*",
}
_PUBLISHED_ROAD = re.compile(r"(?i)(\S+ (?:st|street|rd|road|ave|avenue|blvd)\.*|\S+) [0-9]+$")


@dataclass(frozen=True)
class Rationale:
    """The text of each block, or None where the output has no complete one."""

    field: str | None
    value: str | None
    op: str | None
    answer: str | None


def parse(generated: str) -> Rationale:
    """Split `<field>..</field>[<value>..</value>]<op>..</op><answer>..</answer>`."""

    def block(name: str) -> str | None:
        match = re.search(f"<{name}>({_NO_TAG})</{name}>", generated, re.DOTALL)
        return " ".join(match[1].split()) if match else None

    return Rationale(block("field"), block("value"), block("op"), block("answer"))


def recomputed_answer(rationale: Rationale, *, published: bool) -> str | None:
    """The answer that follows from the value and the operation, or the model's own where none does.

    `published` selects the rules that the published model was trained on, in place of ours.
    The result is None without an answer block, and `ABSENT` where the receipt doesn't say.
    """
    if rationale.answer is None or rationale.op is None:
        return rationale.answer
    if rationale.op == "absent":
        return ABSENT
    if rationale.value is None:
        return rationale.answer

    op, value = plain_name(rationale.op), rationale.value
    if _DIRECT.fullmatch(op) or (op == "count" and value.isdecimal()):
        return value or rationale.answer
    if rationale.field == "phone":
        value = re.sub(r"[ ()+.-]", "", value)
    derived = _published_answer(op, value, rationale.answer) if published else recompute(op, value)
    return rationale.answer if derived is None else derived


def is_recomputed(rationale: Rationale, *, published: bool) -> bool:
    """Whether the answer is the same whatever the model wrote in its answer block."""
    return bool(recomputed_answer(replace(rationale, answer=""), published=published))


def is_of_its_kind(rationale: Rationale) -> bool:
    """False for a total that is no number, and the like."""
    column = re.fullmatch(r"(?:item_[0-9]+|lookup)_(.*)", rationale.op or "")
    name = column[1] if column else rationale.field
    text = (rationale.answer if column else rationale.value or rationale.answer) or ""
    return all(re.fullmatch(SHAPES[names], text) for names in SHAPES if name in names.split("|"))


def _published_answer(op: str, value: str, own: str) -> str | None:
    if not value:
        return None
    if op == "street_no":
        groups = re.findall("[0-9]+", value)
        if not groups:
            return None
        # Its targets keep leading zeros and its scorer drops them, so both spellings are right.
        return own if own == groups[-1] else groups[-1].lstrip("0") or "0"
    if op == "road_name":
        match = _PUBLISHED_ROAD.search(value)
        return match[1] if match else None
    if re.fullmatch(
        r"(min|max)(_unit_price|_quantity)?_name|reverse_(total|unit_price|quantity)", op
    ):
        return _published_name(op, value, own)
    return recompute(op, value)


def _published_name(op: str, value: str, own: str) -> str | None:
    """The item that `op` picks from `number:name;number:name`."""
    rows = [row.partition(":") for row in re.split(";(?=[0-9]+:)", value)]
    numbers = parse_amounts([number for number, _, _ in rows])
    names = [name for _, _, name in rows]
    if numbers is None or not all(names):
        return None
    if op.startswith("reverse_"):
        return names[0] if len(names) == 1 else None
    best = min(numbers) if op.startswith("min") else max(numbers)
    winners = [name for number, name in zip(numbers, names, strict=True) if number == best]
    return own if own in winners else winners[0]
