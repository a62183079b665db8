"""Chooses questions about a picture and works out their targets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import accumulate, count
from typing import Any

from glimt.receipt.operations import ABSENT, FAMILIES, derive, published_name
from glimt.synth.receipt import names
from glimt.synth.receipt.facts import Facts, Row, Text, join, uncopied
from glimt.synth.receipt.words import english, syllables
from glimt.synth.rng import Rng

PHONE, ADDRESS, STORE, ITEM_ROW, ITEM_MATH, ITEM_LOOKUP, MATH, OTHER = FAMILIES

_ABSENT_SHARE, _UNKNOWN_SHARE = 0.06, 0.05
#: Of asking a window for a sum that lies elsewhere, as the reader does of every window.
_ELSEWHERE_SHARE = 0.2
#: After this many failed draws a subject may repeat; after four times as many, any task is taken.
_RETRIES = 10
_NOTHING, _EMPTY = uncopied(ABSENT), uncopied("")
_COLUMNS = ("total", "unit_price", "quantity")
_PHONE_OPS = (
    ["identity"] * 9 + ["front", "back"] * 4 + ["prefix", "suffix", "digit_count", "digit_sum"]
)
_ADDRESS_OPS = (
    ["identity"] * 13
    + ["street_no"] * 7
    + ["road_name"] * 2
    + ["first_word", "second_word", "front", "back"]
)
_STORE_OPS = ["identity"] * 9 + ["first_word", "last_word", "char_count", "front", "back"]
_ROW_OPS = ["name"] * 5 + ["unit_price", "quantity", "total"] * 2 + ["first_char", "count"]
_ITEM_MATH_OPS = (
    ["product"] * 3
    + ["sum"] * 4
    + ["min", "max", "min_name", "max_name", "sum_first_2", "diff_first_2"]
)
_OTHER_FIELDS = (
    ["date"] * 2 + ["total"] * 3 + ["time", "subtotal", "tax", "payment", "paid", "change"]
)
_SUMS = {
    "total_minus_tax": ("total", "tax"),
    "subtotal_plus_tax": ("subtotal", "tax"),
    "paid_minus_total": ("paid", "total"),
}

_published_name = cache(published_name)


@dataclass(frozen=True, slots=True)
class Task:
    """A question before it is put into words. `subject` is the part of the receipt it reads."""

    family: str
    subject: str
    field_name: str
    op: str
    value: Text | None
    answer: Text
    #: The question's key in questions.toml, and what its wordings need.
    phrase: str
    arguments: dict[str, Any] = field(default_factory=dict)

    def target(self) -> Text:
        """What the model is to write."""
        return target(
            self.field_name, self.value, _published_name(self.field_name, self.op), self.answer
        )


def target(field_name: str, value: Text | None, op: str, answer: Text) -> Text:
    """A rationale in the published form."""
    pieces = [uncopied(f"<field>{field_name}</field>")]
    if value is not None:
        pieces += [uncopied("<value>"), value, uncopied("</value>")]
    return join("", [*pieces, uncopied(f"<op>{op}</op><answer>"), answer, uncopied("</answer>")])


def tasks(rng: Rng, facts: Facts) -> Iterator[Task]:
    """Endless questions: on new subjects while there are any, and some with no answer."""
    topics = _TaskSampler(rng, facts).topics()
    makers = list(topics)
    anywhere = list(accumulate(weight for weight, _ in topics.values()))
    answerable = list(accumulate(weight * in_view for weight, in_view in topics.values()))
    subjects: set[str] = set()
    asked: set[tuple[str, str]] = set()

    def draw(absent: bool) -> Task:
        attempts = count(1)
        while True:
            attempt = next(attempts)
            give_up = attempt > 4 * _RETRIES
            task = rng.choices(makers, cum_weights=anywhere if absent or give_up else answerable)[
                0
            ]()
            if task is None:
                continue
            fresh = task.subject not in subjects or (
                attempt > _RETRIES and (task.subject, task.op) not in asked
            )
            if give_up or (fresh and (task.answer.text == ABSENT) == absent):
                return task

    while True:
        if rng.chance(_UNKNOWN_SHARE):
            yield _unknown(rng)
        key = rng.one("total|total|tax|subtotal")
        is_elsewhere = not (facts.page.compact or key in facts.fields or key in facts.cut)
        if is_elsewhere and rng.chance(_ELSEWHERE_SHARE):
            yield Task(OTHER, key, key, "identity", None, _NOTHING, key)
        task = draw(absent=rng.chance(_ABSENT_SHARE) or not answerable[-1])
        subjects.add(task.subject)
        asked.add((task.subject, task.op))
        yield task


def _unknown(rng: Rng) -> Task:
    """A question about something else, so that the model does not answer the nearest one."""
    korean = rng.chance(0.4)
    words = [syllables(rng, 2, 3) if korean else english(rng) for _ in range(2)]
    name = " ".join(words[: rng.between(1, 2)])
    phrase = "unknown" if rng.chance(0.3) else "untaught"
    return Task(OTHER, "unknown", "other", "absent", None, _NOTHING, phrase, {"name": name})


def _derived(op: str, value: Text) -> Text:
    result = derive(op, value.text)
    if result is None:
        raise ValueError(f"{op} has no answer for {value.text!r}")
    if isinstance(result, str):
        return uncopied(result)
    return Text(
        "".join([value.text[index] for index in result]), [value.glyphs[index] for index in result]
    )


def _listed(texts: list[Text | None], separator: str = ",") -> Text:
    """The texts joined, or nothing if one is missing."""
    present = [text for text in texts if text is not None]
    return join(separator, present) if present and len(present) == len(texts) else _EMPTY


class _TaskSampler:
    """Each topic method draws a question, or None if the picture leaves its answer in doubt."""

    def __init__(self, rng: Rng, facts: Facts) -> None:
        self.rng, self.facts, self.rows = rng, facts, facts.rows
        self.visible = [row for row in self.rows if row.cells]
        self.no_rows = all(row.hidden for row in self.rows)
        self.all_rows = len(self.visible) == len(self.rows)
        self.first_row = bool(self.rows and self.rows[0].cells)

    def topics(self) -> dict[Callable[[], Task | None], tuple[float, bool]]:
        """Each topic's weight, and whether anything it asks about is in view."""
        fields = self.facts.fields
        return {
            self._phone: (3.5, "phone" in fields),
            self._address: (5.0, "addr" in fields),
            self._store: (3.5, "store" in fields),
            self._row: (3.2, self.first_row),
            self._item_math: (2.4, self.first_row),
            self._lookup: (2.2, bool(self.visible)),
            self._math: (0.9, "total" in fields and ("tax" in fields or "paid" in fields)),
            self._other: (1.8, any(key in fields for key in _OTHER_FIELDS)),
        }

    def _read(self, family: str, key: str, op: str, phrase: str, n: int = 0) -> Task | None:
        if key in self.facts.cut:
            return None
        text, arguments = self.facts.fields.get(key), {"n": n} if n else {}
        if op == "identity":
            return Task(family, key, key, op, None, text or _NOTHING, phrase, arguments)
        op, value = f"{op}_{n}" if n else op, text or _EMPTY
        return Task(family, key, key, op, value, _derived(op, value), phrase, arguments)

    def _position(self, op: str, common: int, most: int) -> int:
        if op in ("prefix", "suffix"):
            return self.rng.between(2, 4)
        if op in ("front", "back"):
            return self.rng.between(1, common if self.rng.chance(0.5) else most)
        return 0

    def _phone(self) -> Task | None:
        op = self.rng.pick(_PHONE_OPS)
        return self._read(PHONE, "phone", op, f"phone.{op}", self._position(op, 4, 8))

    def _address(self) -> Task | None:
        op, address = self.rng.pick(_ADDRESS_OPS), self.facts.page.address
        task = self._read(ADDRESS, "addr", op, f"addr.{op}", self._position(op, 3, 4))
        truth = {"street_no": address.number, "road_name": address.road or ABSENT}.get(op)
        if (
            task
            and truth
            and "addr" in self.facts.fields
            and task.answer.text.upper() != truth.upper()
        ):
            return None  # the operation misreads this address; a wrong answer is not taught
        return task

    def _store(self) -> Task | None:
        op = self.rng.pick(_STORE_OPS)
        return self._read(STORE, "store", op, f"store.{op}", self._position(op, 4, 4))

    def _other(self) -> Task | None:
        key = self.rng.pick(_OTHER_FIELDS)
        return self._read(OTHER, key, "identity", key)

    def _math(self) -> Task | None:
        op = self.rng.pick(list(_SUMS))
        if self.facts.cut.intersection(_SUMS[op]):
            return None
        value = _listed([self.facts.fields.get(key) for key in _SUMS[op]])
        if not value.text and self.rng.chance(0.7):
            return None
        return Task(MATH, "totals", "totals", op, value, _derived(op, value), op)

    def _cells(self, n: int) -> dict[str, Text] | None:
        """Row `n`: empty if it is not in the picture, None if it is cut or cannot be counted to."""
        if self.no_rows:
            return {}
        if not self.first_row:
            return None
        if n > len(self.rows) or self.rows[n - 1].hidden:
            return {}
        return self.rows[n - 1].cells or None

    def _row_number(self) -> int:
        return self.rng.between(1, 8 if self.rng.chance(0.35) else len(self.visible) or 3)

    def _row(self) -> Task | None:
        column = self.rng.pick(_ROW_OPS)
        if column == "count":
            if not (self.all_rows or self.no_rows):
                return None
            return Task(
                ITEM_ROW,
                "count",
                "items",
                "count",
                None,
                uncopied(str(len(self.visible) or ABSENT)),
                "count",
            )
        n = self._row_number()
        if (cells := self._cells(n)) is None:
            return None
        op, value, answer = f"item_{n}_{column}", None, cells.get(column, _NOTHING)
        if column == "first_char":
            value = cells.get("name", _EMPTY)
            answer = _derived(op, value)
        return Task(ITEM_ROW, f"row {n}", "item", op, value, answer, f"row.{column}", {"n": n})

    def _item_math(self) -> Task | None:
        op = self.rng.pick(_ITEM_MATH_OPS)
        if op == "product":
            n = self._row_number()
            if (cells := self._cells(n)) is None:
                return None
            value = _listed([cells.get("unit_price"), cells.get("quantity")], "*")
            return Task(ITEM_MATH, f"row {n}", "item", op, value, _derived(op, value), op, {"n": n})
        if op.endswith("first_2"):
            first, second = self._cells(1), self._cells(2)
            if first is None or second is None:
                return None
            value = _listed([first.get("total"), second.get("total")])
            return Task(ITEM_MATH, "column total", "items", op, value, _derived(op, value), op)
        if not (self.all_rows or self.no_rows):
            return None
        return self._aggregate(op, self.rng.pick(("total", *_COLUMNS)))

    def _aggregate(self, kind: str, column: str) -> Task | None:
        texts = [row.cells.get(column) for row in self.visible]
        if any(texts) and not all(texts):
            return None
        function, _, named = kind.partition("_")
        op = "_".join(
            part for part in (function, "" if column == "total" else column, named) if part
        )
        value = _listed(texts)
        if named and value.text:
            numbers = [Decimal(row.truth[column]) for row in self.visible]
            best = min(numbers) if function == "min" else max(numbers)
            if numbers.count(best) > 1:
                return None
            row = numbers.index(best)
            value = join(f";{row + 1}=", [value, self.visible[row].cells["name"]])
        phrase, arguments = (
            "extreme.name" if named else "extreme",
            {"column": column, "extreme": function},
        )
        if function == "sum":
            phrase, arguments = f"sum.{column}", {}
        elif named and column == "unit_price" and self.rng.chance(0.4):
            phrase = "cheapest" if function == "min" else "dearest"
        return Task(
            ITEM_MATH,
            f"column {column}",
            "items",
            op,
            value,
            _derived(op, value),
            phrase,
            arguments,
        )

    def _lookup(self) -> Task | None:
        rng = self.rng
        column = rng.pick(_COLUMNS)
        row = rng.pick(self.visible) if self.visible and rng.chance(0.6) else None
        if self.rows and rng.chance(0.22):
            return self._reverse(column, row)
        name = row.truth["name"] if row else names.item(rng, self.facts.page.locale)
        if rng.chance(0.25):
            name = rng.pick(
                [word for word in name.split() if word.isalpha() and len(word.encode()) > 2]
                or [name]
            )
        if sum(name.lower() in other.truth["name"].lower() for other in self.rows) != (
            row is not None
        ):
            return None
        if rng.chance(0.3):
            name = rng.pick((name.lower(), name.lower(), name.title(), name.upper()))
        value, answer = (
            (row.cells["name"], row.cells.get(column, _NOTHING))
            if row
            else (uncopied(name), _NOTHING)
        )
        op, phrase = f"lookup_{column}", f"lookup.{column}"
        return Task(
            ITEM_LOOKUP, self._subject(row), "item", op, value, answer, phrase, {"name": name}
        )

    def _reverse(self, column: str, row: Row | None) -> Task | None:
        if row is None:
            amount = (
                str(self.rng.between(1, 9)) + self.rng.pick(self.rows).truth.get(column, "1")[1:]
            )
        elif column in row.truth:
            amount = row.truth[column]
        else:
            return None
        if sum(other.truth.get(column) == amount for other in self.rows) != (row is not None):
            return None
        value, answer = (
            (row.cells[column], row.cells["name"]) if row else (uncopied(amount), _NOTHING)
        )
        spoken = f"{Decimal(amount):,}" if self.rng.chance(0.25) else amount
        op, phrase = f"reverse_{column}", f"reverse.{column}"
        return Task(
            ITEM_LOOKUP, self._subject(row), "item", op, value, answer, phrase, {"amount": spoken}
        )

    def _subject(self, row: Row | None) -> str:
        return f"row {self.rows.index(row) + 1}" if row else "missing item"
