"""Scores records and answers against labels. A null is right only where the label is null."""

from __future__ import annotations

import datetime
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from glimt import jsonl
from glimt.receipt.fields import FIELDS

Row = Mapping[str, Any]
Report = dict[str, dict[str, float]]

SCORED_FIELDS = ("store", "address", "phone", "date", "total", "tax")
_KEY_FIELDS = [name for name, field in FIELDS.items() if field.is_key]
_TEXTS = ("store", "address", "phone", "date", "item_name", "most_expensive")
_NEAR = 0.8  # how alike an item's name must be, to count as near


def read_labels(path: Path) -> list[tuple[Path, Row]]:
    """Each row of a label file with its picture's path, once its shape is known to be right."""
    labels: list[tuple[Path, Row]] = []
    for line, row in jsonl.read_rows(path, ["image"]):
        items, also = row.get("items") or [], row.get("also", [] if "question" in row else {})
        if "question" in row:
            if not line.fields("question")["question"].strip() or "answer" not in row:
                raise line.error('needs a "question" and its "answer"')
        elif not row.keys() & {*SCORED_FIELDS, "currency", "items"}:
            raise line.error(f"has no question, and none of {', '.join(SCORED_FIELDS)} or items")
        if not isinstance(items, list) or not all(
            isinstance(item, dict) and item.keys() >= {"name", "total"} for item in items
        ):
            raise line.error('needs a "name" and a "total" for each of its items')
        if not isinstance(also, list if "question" in row else dict):
            raise line.error('needs "also" to be a list of answers, or such lists by field')
        dates = _dates(row)
        if wrong := [date for date in dates if date is not None and not _is_iso_date(date)]:
            raise line.error(f'has the date "{wrong[0]}", which must be written as 2025-03-14')
        labels.append((line.resolve(row["image"]), row))
    return labels


def _dates(row: Row) -> list[object]:
    if "question" in row:
        return [row["answer"], *row.get("also", [])] if row.get("kind") == "date" else []
    return [row.get("date"), *row.get("also", {}).get("date", [])]


def _is_iso_date(value: object) -> bool:
    try:
        return datetime.date.fromisoformat(str(value)).isoformat() == value
    except ValueError:
        return False


def score_fields(pairs: Iterable[tuple[Row, Row]]) -> Report:
    """Percentages for each labelled field of (truth, record) pairs, and for each `subset`."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for truth, record in pairs:
        for name in (name for name in SCORED_FIELDS if name in truth):
            verdict = judge_field(truth, name, record.get(name))
            for group in (name, *_groups(truth)):
                counts[group][verdict] += 1
    return _rates(counts)


def score_receipts(pairs: Iterable[tuple[Row, Row]]) -> Report:
    """Percentages of receipts: with all their labelled key fields right, and with no `review`."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for truth, record in pairs:
        verdicts = [judge_field(truth, name, record[name]) for name in _KEY_FIELDS if name in truth]
        whole, passed = set(verdicts) == {"right"}, bool(record["text"]) and not record["review"]
        for group in _groups(truth) if verdicts else ():
            counts[group].update(n=1, whole=whole, passed=passed, both=whole and passed)
    return {
        group: {"n": count["n"]}
        | {key: _percent(count[key], count["n"]) for key in ("whole", "passed")}
        | {"among": _percent(count["both"], count["passed"])}
        for group, count in sorted(counts.items())
    }


def judge_field(truth: Row, name: str, actual: object) -> str:
    """`right`, `wrong` or `null`."""
    return _judge(name, [truth[name], *truth.get("also", {}).get(name, [])], actual)


def score_answers(pairs: Iterable[tuple[Row, str | None]]) -> Report:
    """Percentages for (labelled question, answer) pairs, by `kind` and by `subset`."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for truth, answer in pairs:
        verdict = _judge(truth.get("kind"), [truth["answer"], *truth.get("also", [])], answer)
        for group in filter(None, (str(truth.get("kind", "")), *_groups(truth))):
            counts[group][verdict] += 1
    return _rates(counts)


def score_items(pairs: Iterable[tuple[Row, Row]]) -> Report:
    """F1 of item rows: `exact` needs every labelled cell, `near` the total and a like name."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for truth, record in pairs:
        if "items" in truth:
            expected, actual = truth["items"] or [], record.get("items") or []
            for group in _groups(truth):
                counts[group].update(
                    n=len(expected),
                    found=len(actual),
                    exact=_matches(expected, actual, _is_exact),
                    near=_matches(expected, actual, _is_near),
                )
    return {
        group: {"n": count["n"]}
        | {key: _percent(2 * count[key], count["n"] + count["found"]) for key in ("exact", "near")}
        for group, count in sorted(counts.items())
    }


def _groups(truth: Row) -> list[str]:
    return ["all", *([f"all {truth['subset']}"] if truth.get("subset") else [])]


def _judge(kind: str | None, accepted: Sequence[object], actual: object) -> str:
    if actual is None:
        return "right" if accepted[0] is None else "null"
    matches = (_same(kind, value, actual) for value in accepted if value is not None)
    return "right" if any(matches) else "wrong"


def _same(kind: str | None, expected: object, actual: object) -> bool:
    """Numbers are compared by value, and texts by their letters and digits."""
    if kind not in _TEXTS:
        try:
            return Decimal(str(expected)) == Decimal(str(actual))
        except InvalidOperation:
            pass
    return _letters(expected) == _letters(actual)


def _letters(value: object) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(value)).casefold()))


def _is_exact(expected: Row, actual: Row) -> bool:
    cells = (key for key in ("quantity", "unit_price", "total") if key in expected)
    return _same("item_name", expected["name"], actual["name"]) and all(
        _same(key, expected[key], actual[key]) for key in cells
    )


def _is_near(expected: Row, actual: Row) -> bool:
    names = _letters(expected["name"]), _letters(actual["name"])
    likeness = SequenceMatcher(None, *names, autojunk=False).ratio()
    return likeness >= _NEAR and _same("total", expected["total"], actual["total"])


def _matches(
    expected: Sequence[Row], actual: Sequence[Row], fits: Callable[[Row, Row], bool]
) -> int:
    unused = list(actual)
    for item in expected:
        if found := next((other for other in unused if fits(item, other)), None):
            unused.remove(found)
    return len(actual) - len(unused)


def _rates(counts: Mapping[str, Counter[str]]) -> Report:
    return {
        group: {"n": count.total()}
        | {key: _percent(count[key], count.total()) for key in ("right", "wrong", "null")}
        for group, count in sorted(counts.items())
    }


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0.0
