"""Which roles each word may have. A generated receipt says; a real one's record only narrows it."""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from glimt.receipt.fields import CATEGORIES, FIELDS
from glimt.receipt.locales.words import fold
from glimt.receipt.parsing.dates import printed_dates
from glimt.receipt.parsing.layout import Row, Span
from glimt.receipt.tagging.features import Features, describe
from glimt.receipt.tagging.roles import ITEM_ROLES, Role
from glimt.synth.till.generator import Printed
from glimt.synth.till.sheet import REPEAT

Flags = NDArray[np.bool_]

#: How alike a record's text and the recogniser's must be, in percent.
_ALIKE, _ALIKE_ITEM = 82, 72
_TAXES = [Role.TAX, Role.TAX_SUM]
_GOES_ON = {Role.STORE: Role.STORE_GOES_ON, Role.NAME: Role.NAME_GOES_ON}


@dataclass(frozen=True)
class Example:
    features: Features
    allowed: Flags  # [words, roles]
    #: Words, and roles of which at least one of them has one: a total may be printed thrice.
    claims: Sequence[tuple[Flags, Sequence[Role]]]
    category: int  # -1 if unknown


def from_printed(printed: Printed) -> Example:
    features, marks = describe(printed.rows), dict(zip(printed.rows, printed.marks, strict=True))
    own = np.array([max(marks[w.row][w.start : w.end]) for w in features.words], np.int64)
    allowed = np.eye(len(Role), dtype=np.bool_)[own % REPEAT]
    allowed[own >= REPEAT, Role.OTHER] = True
    return Example(features, allowed, (), _category(printed.category))


def from_record(rows: Sequence[Row], record: Mapping[str, Any]) -> Example:
    """A key that the record lacks, or a value that was misread, leaves its role open."""
    aligner = _Aligner(describe(rows), record)
    aligner.align()
    category = _category(record.get("category", record.get("kind")))
    return Example(aligner.features, aligner.allowed(), aligner.claims, category)


def _category(name: str | None) -> int:
    return CATEGORIES.index(name) if name in CATEGORIES else -1


def _key(text: object) -> str:
    return re.sub(r"[\W_]", "", fold(str(text)))


class _Aligner:
    def __init__(self, features: Features, record: Mapping[str, Any]) -> None:
        self.features, self._record = features, record
        self._keys = [_key(word.text) for word in features.words]
        self._text = "".join(self._keys)
        self._starts = np.cumsum([0, *map(len, self._keys)])
        self._open = np.ones((len(self._keys), len(Role)), np.bool_)
        self._open[[not key.isdigit() for key in self._keys], Role.QUANTITY :] = False
        self._fixed = np.zeros_like(self._open)
        self.claims: list[tuple[Flags, Sequence[Role]]] = []

    def allowed(self) -> Flags:
        return np.where(self._fixed.any(1, keepdims=True), self._fixed, self._open)

    def align(self) -> None:
        record = self._record
        for name in FIELDS.keys() & record.keys():
            if name.upper() in Role.__members__ and FIELDS[name].kind == "amount" and name != "tax":
                self._amounts([Role[name.upper()]], [record[name]])
        if "tax" in record:
            lines = [line["amount"] for line in record.get("taxes") or ()]
            self._amounts(_TAXES, lines or [record["tax"]], record["tax"])
        if record.get("items") is not None:
            self._items(record["items"])
        for name in ("address", "store", "date", "time", "phone", "tax_id", "number", "card"):
            if name in record:
                self._field(name)

    def _field(self, name: str) -> None:
        """The likeliest printing of the value has its role. Any other may."""
        role, value = Role[name.upper()], self._record[name]
        others = self._record.get("also", {}).get(name, [])
        found = [run for each in filter(None, [value, *others]) for run in self._runs(name, each)]
        if value and not found:
            return
        roles = [role, _GOES_ON.get(role, role)]
        self._open[:, roles] = False
        for run in found:
            self._open[run, roles] = True
        free = [run for run in found if not self._fixed[run].any()]
        if free and (len(found) == 1 or len(_key(value)) > 3):
            self._fix(free[0], role)
        for run in free[1:] if name == "store" else ():  # any of its names that fills a row will do
            rows = self.features.rows
            if np.isin(rows, rows[run]).sum() == len(rows[run]) and not self._fixed[run].any():
                self._fix(run, role)

    def _runs(self, name: str, value: str) -> list[slice]:
        """The runs of words that print a value, the likest first."""
        if name == "date":
            day = datetime.date.fromisoformat(value)
            rows = dict.fromkeys(word.row for word in self.features.words)
            dated = (found for row in rows for found in printed_dates(row))
            return [self._within(span) for span, days in dated if day in days]
        if name == "time":
            hour, minute = map(int, value.split(":")[:2])
            clock = re.compile(rf"0?(?:{hour}|{hour % 12 or 12})[:.]{minute:02}(?:[:.]\d\d)?")
            matches = (clock.fullmatch(word.text) for word in self.features.words)
            return [slice(at, at + 1) for at, match in enumerate(matches) if match]
        key = _key(value)
        if FIELDS[name].kind == "text" and name not in ("number", "tax_id"):
            return [run for _, run in sorted(self._alike(key, _ALIKE), key=lambda each: -each[0])]
        places = (match.span() for match in re.finditer(re.escape(key), self._text))
        return [self._covering(*place) for place in places if np.isin(place, self._starts).all()]

    def _within(self, span: Span) -> slice:
        inside = [at for at, word in enumerate(self.features.words) if word.overlaps(span)]
        return slice(inside[0], inside[-1] + 1)

    def _covering(self, start: int, end: int) -> slice:
        """The words whose middles lie in this stretch of the text."""
        middles = (self._starts[:-1] + self._starts[1:]) / 2
        return slice(*map(int, np.searchsorted(middles, [start, end])))

    def _alike(self, key: str, least: int) -> Iterator[tuple[float, slice]]:
        text = self._text
        while key and (match := fuzz.partial_ratio_alignment(key, text, score_cutoff=least)):
            start, end = match.dest_start, match.dest_end
            run, text = self._covering(start, end), text[:start] + " " * (end - start) + text[end:]
            score = fuzz.ratio(key, "".join(self._keys[run]))
            if score >= least:
                yield score, run

    def _fix(self, run: slice, role: Role) -> None:
        rows = self.features.rows[run]
        roles = np.where(rows == rows[0], role, _GOES_ON.get(role, role))
        self._fixed[np.arange(run.start, run.stop), roles] = True

    def _printing(self, amount: str) -> Flags:
        value = abs(Decimal(amount))
        forms = {
            _key(f"{each:f}").lstrip("0") for each in (value, value.normalize(), round(value, 2))
        }
        return np.array(
            [key.isdigit() and key.lstrip("0") in forms for key in self._keys], np.bool_
        )

    def _amounts(
        self, roles: list[Role], amounts: Sequence[str | None], also: str | None = None
    ) -> None:
        printings = [self._printing(amount) for amount in amounts if amount is not None]
        if all(printing.any() for printing in printings):
            others = [self._printing(each) for each in ("0", also) if each is not None]
            self._open[:, roles] &= np.any([*printings, *others], axis=0)[:, None]
        self.claims += [(printing, roles) for printing in printings if printing.any()]

    def _items(self, items: Sequence[Mapping[str, Any]]) -> None:
        """Each name after the one before, with its figures in the nearest rows."""
        rows, after, missed = self.features.rows, 0, 0
        near = np.zeros(len(rows), np.bool_)
        for item in items:
            runs = [run for _, run in self._alike(_key(item["name"]), _ALIKE_ITEM)]
            totals = self._printing(item["total"]) & ~self._fixed.any(1)
            pairs = [
                (run.start, abs(rows[at] - rows[run.start]), -at, run)
                for run in runs
                for at in np.flatnonzero(totals)
                if run.start >= after and abs(rows[at] - rows[run.start]) < 3
            ]
            if not pairs:
                missed += 1
                continue
            _, _, at, run = min(pairs, key=lambda pair: pair[:3])
            self._fix(run, Role.NAME)
            self._fix(slice(-at, 1 - at), Role.PRICE)
            after = run.stop
            own = np.isin(rows, [rows[run.start], rows[-at]])
            near |= abs(rows - rows[run.start]) <= 1
            for key, role in (("unit_price", Role.UNIT_PRICE), ("quantity", Role.QUANTITY)):
                if item.get(key) is not None:
                    places = np.flatnonzero(self._printing(item[key]) & own & ~self._fixed.any(1))
                    self._fixed[places[:1], role] = True
        if not missed:
            self._open[:, ITEM_ROLES] = False
            self._open[np.ix_(near, np.array([Role.QUANTITY, Role.UNIT_PRICE]))] = True
