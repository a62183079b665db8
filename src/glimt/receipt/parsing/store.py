"""Chooses the store's name among those that the tagger offers, by what else speaks for each."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales import brands, trades, words
from glimt.receipt.parsing.layout import Found, Span
from glimt.receipt.parsing.runs import Run, find_runs
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged

_MOST_ROWS, _MOST_NAMES = 4, 30
_LOOSE = 0.07  # a name mostly fills its row
_DOUBT = 0.03  # the least chance that the tagger is wrong
#: The log odds that each of these gives a name.
_IS_CHAIN, _IS_REPEATED, _HAS_FORM, _IS_FRAGMENT, _AFTER_ANOTHER = 0.5, 0.4, 0.3, -3.0, -0.5
_TOLD_TRADE = 10  # the odds that a name gives its trade's category
_CUT = re.compile(r"&$|[^sS]'$|\w: ")  # a name that breaks off, or runs on into a label
_LONG = 9  # letters; a name so long that is one letter from a chain's is that chain's


@dataclass(frozen=True)
class _Name:
    text: str
    spans: tuple[Span, ...]
    chance: float  # the tagger's, of these words and no more
    clarity: float
    support: float  # log odds, from outside the tagger
    score: float


def find_store(tagged: Tagged) -> Found[str] | None:
    names = sorted(_names(tagged), key=lambda name: -name.score)
    if not names:
        return None
    best, key = names[0], brands.key(names[0].text)
    others = (
        each
        for each in names[1:]
        if key not in brands.key(each.text) and brands.key(each.text) not in key
    )
    rival = max((math.exp(each.score - best.score) for each in others), default=0.0)
    doubt = (0.1 + 0.25 * rival) * math.exp(-2 * max(best.support, 0))
    return Found(best.text, best.spans, best.chance**0.5 * best.clarity * (1 - doubt))


def find_category(tagged: Tagged, store: str) -> tuple[str, float]:
    """The tagger's likeliest, with its chance. A name that tells its trade counts for more."""
    told = set().union(*trades.meanings(tuple(words.split(store))))
    odds = {
        name: (chance + _DOUBT) * _TOLD_TRADE if f"{name}_trade" in told else chance
        for name, chance in tagged.categories.items()
    }
    best = max(odds, key=odds.__getitem__)
    return best, odds[best] / sum(odds.values())


def _names(tagged: Tagged) -> Iterator[_Name]:
    """Each run, alone and with those under it."""
    found = find_runs(tagged, Role.STORE, Role.STORE_GOES_ON, loose=_LOOSE)
    runs = {run.line: run for run in sorted(found, key=lambda run: -run.chance)[:_MOST_NAMES]}
    printed = [brands.key(word.span.text) for own in tagged.rows.values() for word in own]
    text = " ".join(["", *printed, ""])
    for line, first in runs.items():
        earlier = sum(run.line < line and _chance(run, Role.STORE) > 0.8 for run in runs.values())
        parts, chance = [first], _chance(first, Role.STORE) * first.bounds
        while len(parts) <= _MOST_ROWS:
            below = runs.get(line + len(parts))
            goes_on = _chance(below, Role.STORE_GOES_ON) if below else 0
            if name := _name(parts, chance * (1 - goes_on), text, min(earlier, 3)):
                yield name
            if below is None or _says_again(below, parts):
                break
            parts, chance = [*parts, below], chance * goes_on * below.bounds


def _says_again(below: Run, parts: Sequence[Run]) -> bool:
    """A row that repeats a word is another name for the store, and not more of the same one."""
    said = {brands.key(word.span.text) for run in parts for word in run.words}
    return any(len(key := brands.key(w.span.text)) > 4 and key in said for w in below.words)


def _chance(run: Run, role: Role) -> float:
    own = [word.roles[role] for word in run.words]
    return min(max((fmean(own) + max(own)) / 2, _DOUBT), 1 - _DOUBT)


def _name(parts: Sequence[Run], chance: float, printed: str, earlier: int) -> _Name | None:
    spans = (*(run.span for run in parts[:-1]), parts[-1].span.trimmed(","))
    text = " ".join(span.text for span in spans)
    key, clarity = brands.key(text), math.prod(span.clarity for span in spans)
    if len(key) < 2 or not any(map(str.isalpha, key)):
        return None
    meanings = trades.meanings(tuple(words.split(text)))
    is_generic = text < words.UNSPACED and all(each & {"company", "trade"} for each in meanings)
    chain = brands.find(key) or (None if is_generic else _near_chain(key))
    if chain and brands.key(chain.name) != key:
        text = chain.name.upper() if text.isupper() else chain.name
    again = re.compile(
        " ?".join(map(re.escape, key[:60])).join(("(?<= )", "(?= )") if key.isascii() else ("", ""))
    )
    is_repeated = len(key.encode()) > 3 and len(again.findall(printed)) > 1
    if chain or is_repeated:  # it was read right
        clarity = 1 - (1 - clarity) / 10
    is_fragment = (
        (is_generic and not chain)
        or text.count("(") != text.count(")")
        or _CUT.search(text) is not None
    )
    support = _IS_CHAIN * bool(chain) + _IS_REPEATED * is_repeated + _IS_FRAGMENT * is_fragment
    support += _HAS_FORM * any("company" in each for each in meanings[-1:])
    score = math.log(max(chance * clarity**0.25, 1e-9)) + support + _AFTER_ANOTHER * earlier
    return _Name(text, spans, chance * (0.2 if is_fragment else 1), clarity, support, score)


def _near_chain(key: str) -> brands.Brand | None:
    if len(key) < _LONG:
        return None
    near = process.extract(
        key, brands.listed().keys(), scorer=Levenshtein.distance, score_cutoff=1, limit=2
    )
    is_slip = len(near) == 1 and [c for c in key if c.isdigit()] == [
        c for c in near[0][0] if c.isdigit()
    ]
    return brands.find(near[0][0]) if is_slip else None
