"""Which spellings are one store."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from glimt.receipt.locales import brands, trades
from glimt.receipt.locales.words import fold
from glimt.receipt.record import Receipt

_ALIKE = str.maketrans("01i58", "ollsb")  # what a recogniser confuses
_BRANCH = re.compile(r"#\s*\d+|\b(?:store|no\.?|nr\.?|filiale)\s*\d+|\s\d{3,}\b|\(\d[\w -]*\)")
_LONG = 9  # letters; of two names so long, one may have lost a letter


def store_key(name: str) -> str:
    """Without case, accents, punctuation, a branch's number or a legal form."""
    words = re.findall(r"[^\W_]+", _BRANCH.sub(" ", fold(name).replace("'", "").replace("’", "")))
    words = words[
        len(words) > 1 and (words[0] == "the" or (words[0] >= "\u3040" and _is_form(words[:1]))) :
    ]
    while ends := [at for at in range(max(1, len(words) - 4), len(words)) if _is_form(words[at:])]:
        words = words[: ends[0]]
    if len(words) > 1 and re.search("[점店]$", words[-1]) and brands.find("".join(words[:-1])):
        words.pop()
    return "".join(words).replace("rn", "m").translate(_ALIKE) or name


def _is_form(words: list[str]) -> bool:
    return "company" in trades.known().get("".join(words), ())


def one_spelling(receipts: Iterable[Receipt]) -> dict[str, str]:
    """For each store's name, the commonest spelling of that store.

    Names that differ by a letter may be two stores, unless they share a tax number or a phone.
    """
    counts: Counter[str] = Counter()
    owners: dict[object, str] = {}  # by a key or a variant of it, the first name that had it
    groups: dict[str, str] = {}
    for receipt in (each for each in receipts if each.store):
        name = str(receipt.store)
        counts[name] += 1
        key = store_key(name)
        shorter = [key[:at] + key[at + 1 :] for at in range(len(key)) if not key[at].isdigit()] * (
            len(key) < 80
        )
        marks = [each for each in (receipt.tax_id, receipt.phone) if each]
        own: list[object] = [
            key,
            *((mark, each) for mark in marks for each in (key, key[:8], *shorter)),
        ]
        sought = [*own, *(each for each in shorter if len(each) >= _LONG), ("longer", key)]
        first = groups.get(name) or next((owners[each] for each in sought if each in owners), name)
        groups[name] = first
        for each in (*own, *(("longer", each) for each in shorter if len(each) >= _LONG)):
            owners.setdefault(each, first)
    members = defaultdict(list)
    for name, first in groups.items():
        members[first].append(name)
    best = {
        first: max(own, key=lambda name: (counts[name], -len(name)))
        for first, own in members.items()
    }
    return {name: best[first] for name, first in groups.items()}
