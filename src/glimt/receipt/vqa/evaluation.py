"""The model card's measures: exact matches, character error rates, agreement of variants."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from rapidfuzz.distance import Levenshtein

from glimt.errors import DecodingError, InputError
from glimt.images import open_image
from glimt.receipt.operations import ABSENT, FAMILIES
from glimt.receipt.vqa.labelled import Labelled
from glimt.receipt.vqa.model import VqaModel
from glimt.receipt.vqa.rationale import parse
from glimt.receipt.vqa.replies import Reply

#: A row's reply, or why it has none.
Outcome = Reply | InputError
Measures = dict[str, float | None]


def ask_all(
    model: VqaModel, rows: Sequence[Labelled], *, explicit: bool
) -> Iterator[tuple[int, Outcome]]:
    """Every row's index and outcome, picture by picture. `explicit` routes by the row's family."""
    groups: dict[tuple[Path, str | None], list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        try:
            model.check(row.question)
        except InputError as error:
            yield index, _failure(row, error)
        else:
            groups[row.image, row.family if explicit else None].append(index)
    for (image, family), indices in groups.items():
        questions = [rows[index].question for index in indices]
        outcomes: Sequence[Outcome]
        try:
            outcomes = model.ask(open_image(image), questions, family)
        except (InputError, DecodingError) as error:
            outcomes = [_failure(rows[index], error) for index in indices]
        yield from zip(indices, outcomes, strict=True)


def summarise(rows: Sequence[Labelled], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The measures `overall` and for each of `families`: a row's own, else the router's."""
    pairs = list(zip(rows, outcomes, strict=True))
    by_family = defaultdict(list)
    for row, outcome in pairs:
        selected = outcome.family if isinstance(outcome, Reply) else None
        by_family[row.family or selected].append((row, outcome))
    families = {name: _measure(by_family[name]) for name in FAMILIES if name in by_family}
    return {"overall": _measure(pairs), "families": families}


def agreement(first: Sequence[Outcome], second: Sequence[Outcome]) -> Measures:
    """How often two variants write the same, answer the same, and select the same family."""
    pairs = [
        (one, other)
        for one, other in zip(first, second, strict=True)
        if isinstance(one, Reply) and isinstance(other, Reply)
    ]

    def share(part: Callable[[Reply], object]) -> float | None:
        return _share([part(one) == part(other) for one, other in pairs])

    return {
        "questions": len(pairs),
        "prediction_agreement": share(lambda reply: reply.generated),
        "answer_agreement": share(_own_answer),
        "family_agreement": share(lambda reply: reply.family),
    }


def _failure(row: Labelled, error: Exception) -> InputError:
    return row.error(f"can't be asked: {str(error).removesuffix('.')}")


def _measure(pairs: Sequence[tuple[Labelled, Outcome]]) -> Measures:
    """A row that could not be asked counts as an empty output. None: no row has such a label."""
    answers, recomputed, targets, values, routed = [], [], [], [], []
    for row, outcome in pairs:
        reply = outcome if isinstance(outcome, Reply) else None
        answers.append((_own_answer(reply) if reply else "", row.answer))
        recomputed.append((_final_answer(reply) if reply else "", row.answer))
        if row.target is not None:
            targets.append((reply.generated if reply else "", row.target))
            if value := parse(row.target).value:
                values.append(((reply.value or "") if reply else "", value))
        if row.family is not None:
            routed.append(reply is not None and reply.family == row.family)
    return {
        "questions": len(pairs),
        "answer_exact": _exact(answers),
        "recomputed_exact": _exact(recomputed),
        "target_exact": _exact(targets),
        "target_cer": _error_rate(targets),
        "value_cer": _error_rate(values),
        "answer_cer": _error_rate(answers),
        "family_exact": _share(routed),
    }


def _own_answer(reply: Reply) -> str:
    """As in the published scoring, an output with no answer block stands for the answer."""
    return reply.generated_answer if reply.well_formed else reply.generated


def _final_answer(reply: Reply) -> str:
    if reply.answer is not None:
        return reply.answer
    return ABSENT if reply.generated_answer else ""


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _share(hits: Sequence[bool]) -> float | None:
    return fmean(hits) if hits else None


def _exact(pairs: Sequence[tuple[str, str]]) -> float | None:
    return _share([_tidy(found) == _tidy(truth) for found, truth in pairs])


def _error_rate(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Edits over true characters, each summed over the rows."""
    edits = sum(Levenshtein.distance(_tidy(found), _tidy(truth)) for found, truth in pairs)
    characters = sum(len(_tidy(truth)) for _, truth in pairs)
    return edits / characters if characters else None
