"""Matches the item that a question names with the names read from the receipt."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from rapidfuzz import fuzz

_ALIKE = 80  # of 100; one wrong letter in five
_LOOKALIKES = str.maketrans("01l5", "oiis")
_PARTICLES = re.compile(r"(?<=[가-힣])(?:[은는이가을를의에도]|에는|에서)$")


def find_mention(question: str, names: Sequence[str]) -> tuple[int, int, int] | None:
    """The row whose whole name occurs best in the question, and where that starts and ends."""
    places = [index for index, char in enumerate(question) for _ in _letters(char)]
    letters = _letters(question)
    best: tuple[float, int, int, int] | None = None
    for row, name in enumerate(map(_letters, names)):
        found = fuzz.partial_ratio_alignment(name, letters, score_cutoff=90)
        if found is None or not 2 <= len(name) <= len(letters):
            continue
        start, end = places[found.dest_start], places[found.dest_end - 1] + 1
        inside_word = re.match(r"\w", question[start - 1 : start]) or re.match(
            "(?!e?s\\b)[a-z]", question[end:]
        )
        merit = len(name) * (found.score - 60)
        if not inside_word and (best is None or merit > best[0]):
            best = (merit, row, start, end)
    return best[1:] if best else None


def matching_rows(wanted: str, names: Sequence[str]) -> list[int]:
    """The rows that fit `wanted` best, as their whole name or as words of it. Often just one."""
    forms = {wanted, _PARTICLES.sub("", wanted), re.sub(r"(?<=[a-z]{3})e?s$", "", wanted)}
    scores = [max(_likeness(form, name) for form in forms) for name in names]
    best = max(scores, default=0)
    return [row for row, score in enumerate(scores) if score == best >= _ALIKE]


def _likeness(wanted: str, name: str) -> float:
    letters = _letters(wanted)
    if not letters:
        return 0
    # A short word with one letter changed is another word.
    least = 100 if len(letters) < 5 else _ALIKE if len(letters) > 7 else 83
    whole = fuzz.ratio(letters, _letters(name), score_cutoff=least)
    # Korean compounds have no spaces, so there any run of syllables counts as a word.
    words = re.findall(r"[가-힣]|[^\W가-힣]+", name)
    size = len(re.findall(r"[가-힣]|[^\W가-힣]+", wanted))
    parts = (
        "".join(words[start : start + count])
        for count in range(max(1, size - 1), size + 2)
        for start in range(len(words))
    )
    part = max((fuzz.ratio(letters, _letters(part)) for part in parts), default=0)
    return max(whole, part - 8 if part >= max(least, 88) else 0)


def _letters(text: str) -> str:
    """Letters and digits only, with Hangul taken apart so that one wrong stroke costs little."""
    decomposed = unicodedata.normalize("NFKD", text.lower())
    return "".join(filter(str.isalnum, decomposed)).translate(_LOOKALIKES)
