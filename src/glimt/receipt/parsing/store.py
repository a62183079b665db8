"""The names that the store may have, each with the cues by which `calibration` weighs it."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales import brands, trades, words
from glimt.receipt.parsing.layout import Found, Span
from glimt.receipt.parsing.runs import Run, find_runs, stretch
from glimt.receipt.parsing.texts import is_greek
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged, Word

_MOST_ROWS, _MOST_RUNS = 4, 12
_LOOSE = 0.07  # a name mostly fills its row
_DOUBT = 0.03  # the least chance that the tagger is wrong
_CUT = re.compile(r"&$|[^sS]'$|\w: ")  # a name that breaks off, or runs on into a label
#: Capitals, digits or strokes in the middle of a word.
_GARBLED = re.compile(
    r"[a-z][A-Z]{2}|[A-Z]{2}[a-z]\b|[^\W\d]\d+[^\W\d]|[a-z]\d|\b\d+[a-z]{3}|[|\u0370-\u03ff]"
)
#: The name in a web or e-mail address.
_SITE = re.compile(r"(?i)(?<![\w-])([\w-]{3,})(?=@|\. ?(?:com|net|org|co|[a-z]{2})\b(?!\.?\w{4}))")
_LONG_WORD = re.compile(r"\b[A-Za-z]{10,}\b")
_LONG = 9  # letters; a name so long that is one letter from a chain's is that chain's


@dataclass(frozen=True)
class _Name:
    parts: tuple[Run, ...]  # a row each
    chance: float  # the tagger's, of these words and no more

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        return (*(run.span for run in self.parts[:-1]), self.parts[-1].span.trimmed(","))

    @cached_property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @cached_property
    def key(self) -> str:
        return brands.key(self.text)

    @cached_property
    def clarity(self) -> float:
        return math.prod(span.clarity for span in self.spans)

    @cached_property
    def lines(self) -> set[int]:
        return {run.line for run in self.parts}


def find_stores(tagged: Tagged) -> list[Found[str]]:
    names = [name for name in _names(tagged) if name.key[1:] and any(map(str.isalpha, name.key))]
    context = _Context(tagged, names)
    return [context.found(name) for name in names]


def _names(tagged: Tagged) -> Iterator[_Name]:
    """Each run, alone and with those under it."""
    found = find_runs(tagged, Role.STORE, Role.STORE_GOES_ON, loose=_LOOSE)
    found.sort(key=lambda run: -run.chance)
    runs, rows = {run.line: run for run in found[:_MOST_RUNS]}, list(tagged.rows.values())
    for line, run in runs.items():
        for first in (run, *_other_bounds(run, rows[line])):
            parts, chance = [first], _chance(first, Role.STORE) * first.bounds
            while len(parts) <= _MOST_ROWS:
                below = runs.get(line + len(parts))
                goes_on = _chance(below, Role.STORE_GOES_ON) if below else 0
                yield _Name(tuple(parts), chance * (1 - goes_on))
                if below is None or _says_again(below, parts):
                    break
                parts, chance = [*parts, below], chance * goes_on * below.bounds


def _other_bounds(run: Run, row: Sequence[Word]) -> Iterator[Run]:
    """Each line of print in the run's row that is mostly the run's."""
    for cell in run.span.row.cells:
        own = [word for word in row if word.span.row.owner(word.span.start)[0] is cell]
        if own != list(run.words) and 2 * len(set(own) & set(run.words)) >= len(own) > 0:
            yield replace(run, span=stretch(own), words=own, bounds=0.1)


def _says_again(below: Run, parts: Sequence[Run]) -> bool:
    """A row that repeats a word is another name for the store, and not more of the same one."""
    said = {brands.key(word.span.text) for run in parts for word in run.words}
    return any(len(key := brands.key(w.span.text)) > 4 and key in said for w in below.words)


def _chance(run: Run, role: Role) -> float:
    own = [word.roles[role] for word in run.words]
    return min(max((fmean(own) + max(own)) / 2, _DOUBT), 1 - _DOUBT)


class _Context:
    """What the rest of a receipt says of a name."""

    def __init__(self, tagged: Tagged, names: Sequence[_Name]) -> None:
        self._names = names
        self._keys = [[brands.key(word.span.text) for word in row] for row in tagged.rows.values()]
        sites = (site for row in tagged.rows for site in _SITE.findall(row.text))
        self._sites = {brands.key(site) for site in sites} - {"www"}
        self._is_greek = is_greek(tagged)

    def found(self, name: _Name) -> Found[str]:
        text, key = _LONG_WORD.sub(_near_trade, name.text), name.key
        meanings = trades.meanings(tuple(words.split(text)))
        is_generic = text < words.UNSPACED and all(m & {"company", "trade"} for m in meanings)
        chain = brands.find(key) or (None if is_generic else _near_chain(key))
        if chain and brands.key(chain.name) != key:
            text = chain.name.upper() if text.isupper() else chain.name
        mentions = self._mentions(name)
        is_borne_out = chain or mentions["repeated"] or mentions["site"]
        clarity = 1 - (1 - name.clarity) / 10 if is_borne_out else name.clarity
        cues = {
            "chain": bool(chain) and not text.islower(),
            "generic": is_generic and not chain,
            "cut": text.count("(") != text.count(")") or bool(_CUT.search(text)),
            "garbled": bool(_GARBLED.search(text)) and not chain,
            "form": any("company" in each for each in meanings[-1:]),
            "trade": any("trade" in each for each in meanings) and not is_generic,
            "brand": any("brand" in each for each in meanings[:1]),
            "greek": self._is_greek,
            "short": len(key.encode()) < 5,
            "clarity": math.log(max(clarity, 0.05)),
        }
        return Found(text, name.spans, name.chance * clarity, cues | mentions | _place(name))

    def _mentions(self, name: _Name) -> dict[str, float]:
        key = name.key
        rest = (each for at, row in enumerate(self._keys) if at not in name.lines for each in row)
        again = " ?".join(map(re.escape, key[:60]))
        is_repeated = re.search(f" {again} " if key.isascii() else again, " ".join(["", *rest, ""]))
        rivals = [
            each
            for each in self._names
            if each.chance > 0.3 and each.key != key and not each.lines & name.lines
        ]
        return {
            "repeated": len(key.encode()) > 3 and bool(is_repeated),
            "site": len(key) > 3 and any(key in site for site in self._sites),
            "holds_site": any(site in key for site in self._sites if len(site) > 3),
            "holds_rival": any(each.key in key for each in rivals),
            "rivals": min(len({each.parts[0].line for each in rivals}), 3),
        }


def _place(name: _Name) -> dict[str, float]:
    return {
        "bounds": math.log(max(math.prod(run.bounds for run in name.parts), 0.01)),
        "rows": len(name.parts) - 1,
        "fills": all(_fills(run.span) for run in name.parts),
        "top": math.exp(-name.parts[0].line / 4),
    }


def _fills(span: Span) -> bool:
    """Whether it is all of its row, or all that follows a label."""
    before, after = span.row.text[: span.start], span.row.text[span.end :]
    return not re.search(r"\w", re.split(r"[:\]]", before)[-1] + after)


def _near_trade(match: re.Match[str]) -> str:
    """The word for a trade, if one inner letter differs. Endings differ between languages."""
    word, known = match[0].lower(), trades.known()
    alike = (each for each in known if each[-3:] == word[-3:] and len(each) == len(word))
    near = [
        each for each in alike if "trade" in known[each] and Levenshtein.distance(each, word) == 1
    ]
    if word in known or len(near) != 1:
        return match[0]
    return near[0].upper() if match[0].isupper() else match[0][0] + near[0][1:]


@lru_cache(maxsize=256)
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
