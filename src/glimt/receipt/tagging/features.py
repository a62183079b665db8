"""A receipt's rows as the tagger's input: words, with hashed spellings and measures."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from glimt.receipt.locales import trades, words
from glimt.receipt.parsing.layout import Row, Span

#: Changing any of this, or what is hashed, needs a new version of the tagger's format.
BUCKETS, SLOTS, MEASURES = 2**14, 23, 27
#: The slots for a word's own letters, and for what our lists say of it. Between them is its shape.
SPELLING, MEANINGS = slice(0, 14), slice(17, SLOTS)

_WORD = re.compile(r"[^\W\d_\u3040-\ud7a3]+|[\u3040-\ud7a3]+|\d+(?:[-./:,']\d+)*")
_MONEY = re.compile(r"\d{1,7}(?:[.,']\d{3})*(?:[.,]\d\d?)?")
_MOST_SUMMED = 100  # amounts, from the end


@dataclass(frozen=True)
class Features:
    words: list[Span]
    ids: NDArray[np.int64]  # [words, SLOTS]; 0 is none
    measures: NDArray[np.float32]  # [words, MEASURES]
    rows: NDArray[np.int64]  # each word's, counting only rows that have words


def describe(rows: Sequence[Row]) -> Features:
    found = [(row, matches) for row in rows if (matches := list(_WORD.finditer(row.text)))]
    spans = [row.span(*match.span()) for row, matches in found for match in matches]
    ids = [each for row, matches in found for each in _row_ids(row.text, matches)]
    numbers = np.repeat(np.arange(len(found)), [len(matches) for _, matches in found])
    measures = np.zeros((0, MEASURES))
    if spans:
        texts = [match[0] for _, matches in found for match in matches]
        places = _places([row for row, _ in found], spans, numbers)
        measures = np.column_stack([*places, *_echoes(texts), *_arithmetic(texts, numbers)])
    shaped = np.array(ids, np.int64).reshape(-1, SLOTS)
    return Features(spans, shaped, measures.astype(np.float32), numbers)


def _row_ids(text: str, matches: Sequence[re.Match[str]]) -> list[tuple[int, ...]]:
    folded = [words.fold(match[0]) for match in matches]
    meanings = iter(words.meanings(tuple(word for word in folded if not word[:1].isdigit())))
    sellers = trades.meanings(tuple(folded))
    ends = [0, *(match.end() for match in matches)]
    starts = [*(match.start() for match in matches), len(text)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    ids = []
    for at, (match, word) in enumerate(zip(matches, folded, strict=True)):
        known = (*sorted(() if word[:1].isdigit() else next(meanings)), *sorted(sellers[at]))
        # Letters that are spaced out, as in T O T A L, make their word with their neighbours.
        joined = "".join(folded[at : at + 3]) if len(word) == 1 and word.isalpha() else ""
        ids.append(_ids(match[0], joined, gaps[at][-3:], gaps[at + 1][:3], known))
    return ids


@lru_cache(maxsize=2**15)
def _ids(
    text: str, joined: str, before: str, after: str, known: tuple[str, ...]
) -> tuple[int, ...]:
    if text[0].isdigit():
        shape = re.sub(r"\d", "9", text)
        spelling = [shape, f"^{text[:2]}{len(text)}", f"{text[-2:]}$", re.sub("9+", "9", shape)]
        spelling += [f"{shape[-4:]}$", f"#{text}" if len(text) < 3 else f"#{min(len(text), 16)}"]
        kind = "9"
    else:
        word = words.fold(text)
        letters = re.sub(r"\d", "", joined) or word
        if word >= "\u3040":
            parts = [letters[at : at + size] for size in (2, 1) for at in range(len(letters))]
            kind = "가" if word >= "가" else "字" if word >= "\u3400" else "あ"
        else:
            parts = [f"^{letters}$"[at : at + 3] for at in range(len(letters))]
            kind = "A" if text.isupper() else "Aa" if text.istitle() else "a"
        room = SPELLING.stop - 1
        spelling = [f"={word}", *(parts if len(parts) <= room else parts[:7] + parts[7 - room :])]
    context = [f"<{before}", f">{after}", f"{kind}{min(len(text), 9)}", *(f"!{k}" for k in known)]
    slots = [*spelling, *[""] * (SPELLING.stop - len(spelling)), *context, *[""] * SLOTS][:SLOTS]
    return tuple((each and 1 + zlib.crc32(each.encode()) % (BUCKETS - 1)) or 0 for each in slots)


def _places(
    rows: Sequence[Row], spans: Sequence[Span], numbers: NDArray[np.int64]
) -> list[NDArray[np.floating]]:
    """Where each word stands, how large its print is, and how sure the recogniser was."""
    starts = np.array([row.cells[0].left for row in rows])
    ends = np.array([max(cell.right for cell in row.cells) for row in rows])
    heights, ys = np.array([(row.height, row.y) for row in rows]).T
    usual = float(np.median(heights))
    edge, width = starts.min(), max(ends.max() - starts.min(), 1)
    left, right, height, sureness = np.array([span.measures() for span in spans]).T
    is_first, is_last = np.diff(numbers, prepend=-1) > 0, np.diff(numbers, append=len(rows)) > 0
    apart = np.clip(np.diff(ys, prepend=ys[0] - usual, append=ys[-1] + usual) / usual, 0, 4) / 2
    gaps = np.clip((left[1:] - right[:-1]) / usual, 0, 6) / 3
    pages = np.array([row.page for row in rows])
    of_rows = [
        (starts - edge) / width,
        np.abs(starts + ends - 2 * edge - width) / width,
        np.clip(np.diff(starts, prepend=starts[0]) / usual, -2, 2) / 2,
        apart[:-1],
        apart[1:],
        np.arange(len(rows)) / len(rows),
        np.exp(-np.arange(len(rows)) / 4),
        pages < pages[-1],
    ]
    return [
        (left - edge) / width,
        (right - edge) / width,
        np.clip(np.log(height / usual), -1, 1) * 2,
        np.sqrt(1 - np.minimum(sureness, 1)) * 2,
        np.append(0, gaps) * ~is_first,
        np.append(gaps, 0) * ~is_last,
        is_first * 1.0,
        is_last * 1.0,
        *(each[numbers] for each in of_rows),
    ]


def _echoes(texts: Sequence[str]) -> list[list[float]]:
    """Whether a word is printed again: earlier, later, or inside another, as in a web address."""
    keys = [re.sub(r"[.,']", "", text).lower() if len(text) > 2 else "" for text in texts]
    counts, whole = Counter(keys), " ".join(sorted(set(keys[:200] + keys[-200:])))
    seen: Counter[str] = Counter()
    earlier, later = [], []
    for key in keys:
        earlier.append(min(seen[key], 3) / 2 * bool(key))
        seen[key] += 1
        later.append(min(counts[key] - seen[key], 3) / 2 * bool(key))
    return [earlier, later, [len(key) > 3 and whole.count(key) > 1 for key in keys]]


def _arithmetic(texts: Sequence[str], rows: NDArray[np.int64]) -> NDArray[np.floating]:
    """How each amount relates to the others. Separators are ignored, so no notation is needed."""
    digits = {
        at: re.sub(r"\D", "", text) for at, text in enumerate(texts) if _MONEY.fullmatch(text)
    }
    amounts = {at: int(each) for at, each in digits.items() if 2 < len(each) < 11}
    grouped = {at: value for at, value in amounts.items() if not texts[at].isdigit()}
    amounts = grouped if len(grouped) > 2 else amounts
    found = np.zeros((8, len(texts)))
    if not amounts:
        return found
    last_of_rows = {rows[at]: at for at in amounts}.values()
    running = list(accumulate((amounts[at] for at in last_of_rows), initial=0))
    for count, at in enumerate(last_of_rows):  # the sum of two or more rows directly above it
        found[0, at] = (
            running[count] - amounts[at] in running[max(count - 300, 0) : max(count - 1, 0)]
        )
    places = list(amounts)[-_MOST_SUMMED:]
    values = np.array([amounts[at] for at in places])
    distinct = np.unique(values[values > 0])
    is_sum = np.isin(values[:, None] - distinct, distinct) & (values[:, None] != 2 * distinct)
    is_part = np.isin(values[:, None] + distinct, distinct) & (values[:, None] != distinct)
    beside = np.abs(rows[places][:, None] - rows[places]) < 4
    near = np.where(beside, values, -1)
    is_near_part = [
        np.isin(row[row > 0] + own, row).any() for row, own in zip(near, values, strict=True)
    ]
    found[1:, places] = [
        is_sum.any(1),
        (is_part & (values[:, None] < distinct)).any(1),
        (is_part & (values[:, None] > distinct)).any(1),
        is_near_part & (values > 0),
        values == values.max(),
        values / max(values.max(), 1),
        values == 0,
    ]
    return found
