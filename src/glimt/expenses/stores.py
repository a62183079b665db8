"""Which spellings are one store."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from glimt.receipt.locales import brands, trades
from glimt.receipt.locales.words import UNSPACED, fold
from glimt.receipt.record import Receipt

_ALIKE = str.maketrans("01i58", "ollsb")  # what a recogniser confuses
_BRANCH = re.compile(r"(?<=.)(?:\b(?:store|filiale)\s*#?|#|\bn[or]\b\.?)\s*\d+|\(\d[\w -]*\)")
_LONG_NAME, _LONG_WORD, _LONGEST = 9, 5, 80  # in letters


def store_key(name: str) -> str:
    """Without case, accents, punctuation, a branch's number or a legal form."""
    return "".join(_words(name))


def one_spelling(receipts: Iterable[Receipt]) -> dict[str, str]:
    """For each store's name, the commonest spelling of that store.

    A long name may have lost a letter. Names that differ otherwise may be two stores, unless they
    share a tax number or a phone.
    """
    named = [(each.store, each.tax_id, each.phone) for each in receipts if each.store]
    counts = Counter(name for name, _, _ in named)
    keys = {name: store_key(name) for name in counts}
    parents = {key: key for key in keys.values()}

    def root(key: str) -> str:
        while parents[key] != key:
            parents[key] = parents[parents[key]]
            key = parents[key]
        return key

    owners: dict[tuple[str, str], str] = {}  # by a number, and a name or the most of one
    for name, *numbers in dict.fromkeys(named):
        key, shorter = keys[name], list(_shorter(name))
        kin = [each for each in shorter if len(key) >= _LONG_NAME and each in parents]
        if re.search("[점店]$", name) and (bare := "".join(_words(name)[:-1])) in parents:
            kin.append(bare)
        for number in filter(None, numbers):
            kin += [owners.setdefault((number, each), key) for each in (key, key[:8], *shorter)]
        for other in kin:
            parents[root(other)] = root(key)
    groups = defaultdict(list)
    for name in counts:
        groups[root(keys[name])].append(name)
    best = {
        key: min(names, key=lambda name: (-counts[name], len(name), name))
        for key, names in groups.items()
    }
    return {name: best[root(keys[name])] for name in counts}


def _shorter(name: str) -> Iterator[str]:
    """Its key without each letter of its long words."""
    key, start = store_key(name), 0
    for word in _words(name) if len(key) < _LONGEST else ():
        if len(word) >= _LONG_WORD and word.isalpha():
            yield from (key[:at] + key[at + 1 :] for at in range(start, start + len(word)))
        start += len(word)


@lru_cache(maxsize=2**16)
def _words(name: str) -> tuple[str, ...]:
    plain = re.sub("['’`]", "", fold(unicodedata.normalize("NFKC", name)))
    words = re.findall(r"[^\W_]+", _BRANCH.sub(" ", plain))
    if words[1:] and (words[0] == "the" or (words[0] >= UNSPACED and _is_form(words[:1]))):
        del words[0]
    while ends := [at for at in range(max(1, len(words) - 4), len(words)) if _is_form(words[at:])]:
        del words[ends[0] :]
    # A chain's name may be followed by its branch. Cafe 101 is not Cafe 202.
    if words[1:] and re.search(r"^\d{3,}$|[점店]$", words[-1]) and brands.find("".join(words[:-1])):
        words.pop()
    return tuple(_evened(word) for word in words if word != "and") or (name,)


def _evened(word: str) -> str:
    is_number = 2 * sum(map(str.isdigit, word)) >= len(word)
    return word if is_number else word.replace("rn", "m").translate(_ALIKE)


def _is_form(words: list[str]) -> bool:
    return "company" in trades.known().get("".join(words), ())
