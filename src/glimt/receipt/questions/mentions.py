"""Finds where a question names an item of the receipt, or its store."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from glimt.receipt.questions.goods import sort_of
from glimt.receipt.questions.names import LONGEST, Names
from glimt.receipt.questions.terms import PRICED, Term

#: Filler with no more letters than this joins names, and is not their first or last word.
_SHORT = 4


def readings(text: str, terms: list[Term], items: Names, store: Names) -> Iterator[list[Term]]:
    """The terms with names set apart and filler gone, in each way that they can be taken.

    A known word may also be in a name. "The ticket" is first taken for a row so named, and then
    for the whole sale; "the dates" are taken for a row only if nothing else makes sense.
    """
    known = {term.tag for term in terms} - {"filler", "cardinal", "money"}
    terms, seen = _mark_the_store(text, terms, items, store), []
    for tags in ({"unknown", "whole", "vessel", "premises", "rest"}, {"unknown"}, known):
        marked = _mark(text, terms, items, "mention", tags)
        marked = _mark(text, marked, store, "this_store", {"unknown"})
        placed = [_if_a_place(text, term, store, known) for term in marked]
        reading = _without_filler(text, placed)
        if reading not in seen:
            seen.append(reading)
            yield reading


def _mark_the_store(text: str, terms: list[Term], items: Names, store: Names) -> list[Term]:
    """A house dish may have words of the store's name, which are the store's if whole, or at it."""
    marked = _mark(text, terms, store, "this_store", {"unknown"})
    for term in marked:
        if term.tag == "this_store" and not _is_an_item(term.value, items, store):
            is_at = text.endswith(" at ", 0, term.start) or text.startswith("에서", term.end)
            if is_at or store.is_whole(term.value):
                others = [each for each in terms if not term.start <= each.start < term.end]
                return sorted([*others, term], key=lambda each: each.start)
    return terms


def _is_an_item(words: str, items: Names, store: Names) -> bool:
    return items.is_whole(words) and (items.is_spelt(words) or not store.is_spelt(words))


def _mark(
    text: str, terms: Sequence[Term], names: Names, tag: str, naming: Collection[str]
) -> list[Term]:
    """Each longest run that is in a name becomes one term, if one of its tags is `naming`."""
    marked, at = [], 0
    while at < len(terms):
        runs = (terms[at:stop] for stop in range(min(len(terms), at + LONGEST), at, -1))
        run = next((run for run in runs if _is_name(text, run, names, naming)), None)
        if run:
            start, end = run[0].start, run[-1].end
            marked.append(Term(tag, start, end, text[start:end]))
        else:
            marked.append(terms[at])
        at += len(run) if run else 1
    return marked


def _is_name(text: str, run: Sequence[Term], names: Names, naming: Collection[str]) -> bool:
    words = text[run[0].start : run[-1].end]
    if any(term.tag in ("mention", "this_store") for term in run):
        return False
    if any(term.tag in naming for term in run):
        if "cardinal" in (run[0].tag, run[-1].tag):  # a count is no slip in the name
            return names.is_spelt(words)
        idle = [term for term in (run[0], run[-1]) if term.tag == "filler"]
        if not idle:
            return bool(names.rows(words))
        if all(term.end - term.start > _SHORT for term in idle):
            return names.is_spelt(words)
    is_trimmed = "filler" not in (run[0].tag, run[-1].tag) or names.is_spelt(words)
    return len(run) > 1 and is_trimmed and names.is_whole(words)


def _if_a_place(text: str, term: Term, store: Names, known: set[str]) -> Term:
    """Beside a price or a purchase, part of the store's name may be goods, but for "at" or 에서."""
    if term.tag != "this_store" or store.is_whole(term.value):
        return term
    is_a_name = store.begins_with(term.value) and not sort_of(term.value)
    is_place = (
        (is_a_name and not re.search(r"\b(?:the|an?|my|many) $", text[: term.start]))
        or known.isdisjoint((*PRICED, "buy", "get", "listed"))
        or re.search(r"\b(?:at|from|to|pay) (?:the )?$", text[: term.start])
        or re.match(r"에서|'s| ?(?:receipt|bill|invoice|order|trip|visit|영수증)", text[term.end :])
    )
    return term if is_place else term._replace(tag="unknown")


def _without_filler(text: str, terms: Sequence[Term]) -> list[Term]:
    kept: list[Term] = []
    for term in terms:
        if term.tag != "filler":
            lead = text[kept[-1].end if kept else 0 : term.start].strip()
            words = text[term.start : term.end]
            value = words if term.tag == "unknown" else term.value
            kept.append(term._replace(value=value, lead=lead, text=words))
    return kept
