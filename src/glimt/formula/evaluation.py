"""How well a reader's formulas match the truth, by what they show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rapidfuzz.distance import Levenshtein

from glimt.formula.compiler import problem
from glimt.formula.content import content


@dataclass(frozen=True)
class Outcome:
    compiles: bool
    matches: bool
    similarity: float
    confidence: float


def objection(truth: str) -> str | None:
    return None if content(truth) else problem(truth) or "It is empty."


def judge(truth: str, row: Mapping[str, Any]) -> Outcome:
    """A reading that is missing, unfinished or does not compile scores zero on every measure."""
    expected = content(truth) or []
    found = (content(row["typst"]) if row["compiles"] else None) or []
    similarity = Levenshtein.normalized_similarity(expected, found)
    return Outcome(bool(found), found == expected, similarity, row["confidence"] or 0.0)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float]:
    surest = sorted(outcomes, key=lambda outcome: -outcome.confidence)[: (len(outcomes) + 1) // 2]
    return {
        "pictures": len(outcomes),
        "compiles": sum(outcome.compiles for outcome in outcomes) / len(outcomes),
        "content_match": sum(outcome.matches for outcome in outcomes) / len(outcomes),
        "similarity": sum(outcome.similarity for outcome in outcomes) / len(outcomes),
        "surer_half": sum(outcome.matches for outcome in surest) / len(surest),
    }
