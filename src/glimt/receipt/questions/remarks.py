"""Finds the question among remarks: "I'm doing my expenses, what's the tax? I can't read it"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from glimt.receipt.questions import lexicon
from glimt.receipt.questions.goods import sort_of
from glimt.receipt.questions.lexicon import grammar
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.terms import Term, split_terms

_MOST_CLAUSES = 8
#: With one of these, a clause bears on any answer, or is a question itself.
_BEARING = frozenset(
    """
    cardinal money count heads place clock either_clock denomination foreign split half share evenly
    budget minus minus_after with with_after sum times difference rate digit char word
    how_much how_many which
    """.split()  # noqa: SIM905
)
#: What a remark may name, for the question to call "it".
_SUBJECTS = frozenset(("charge", "total", "field", "label", "phone", "address", "date", "time"))
#: With these, a remark only tells of the sale.
_NARRATIVE = frozenset(("filler", "item", "buy", "pay", "get", "store", "premises"))
#: A question of these alone does not say what it is about.
_VAGUE = frozenset(
    "filler what how_much how_many amount price pay unit each buy get numeral".split()  # noqa: SIM905
)


class Core(NamedTuple):
    """A question without some of its words."""

    text: str
    #: Those of them that are not known to be harmless.
    aside: str = ""
    #: Whether they might bear on an amount, as goods do, or "in doubloons".
    bears_on_amounts: bool = False


def cores(text: str, items: Names) -> Iterator[Core]:
    """The question itself, and then what may be left of it, the longest first."""
    yield Core(text)
    for core in (Core(text), *_among_remarks(text, items)):
        if core.text != text:
            yield core
        if (found := grammar("description").search(core.text)) and found.lastindex:
            words, (start, end) = found[found.lastindex].strip(), found.span(found.lastindex)
            if {term.tag for term in split_terms(words, items)} <= {"unknown", "premises"}:
                aside = " … ".join(filter(None, (core.aside, words)))
                yield core._replace(text=core.text[:start] + core.text[end:], aside=aside)


def _among_remarks(text: str, items: Names) -> Iterator[Core]:
    cuts = [0, *(found.end() for found in grammar("break").finditer(text)), len(text)]
    cuts = list(dict.fromkeys(cuts))
    if len(cuts) > _MOST_CLAUSES:
        return
    clauses = [_Clause(text[start:end], items) for start, end in pairwise(cuts)]
    for size in range(len(clauses) - 1, 0, -1):
        for first in range(len(clauses) - size + 1):
            sides = clauses[:first], clauses[first + size :]
            others = [*sides[0], *sides[1]]
            if all(map(_is_remark, others)):
                question = _Clause(text[cuts[first] : cuts[first + size]], items)
                is_apart = all(_adds_nothing(each, question) for each in others)
                if is_apart and (core := _core(question, others)):
                    yield core


class _Clause:
    def __init__(self, text: str, items: Names) -> None:
        self.text = text.strip(" ,;:(-–—")
        self.terms = split_terms(self.text, items)
        self.tags = {term.tag for term in self.terms}
        unknown = [term for term in self.terms if term.tag == "unknown"]
        self.strange = [term for term in unknown if not _is_small_talk(self.words(term))]
        self.named = [term for term in self.strange if items.rows(self.words(term))]

    def words(self, term: Term) -> str:
        return self.text[term.start : term.end]

    @property
    def bears_on_amounts(self) -> bool:
        return bool(self.named) or any(
            sort_of(self.words(term)) or self.text.endswith(" in ", 0, term.start)
            for term in self.strange
        )

    @property
    def is_idle(self) -> bool:
        is_chat = len(self.terms) > 1 and not self.strange and self.tags <= {"filler", "unknown"}
        return is_chat or self.tags <= {"filler"}


def _is_remark(clause: _Clause) -> bool:
    """Small talk, or a statement that holds nothing to reckon with."""
    is_statement = not clause.text.endswith("?") and grammar("remark").search(clause.text)
    return clause.is_idle or (clause.tags.isdisjoint(_BEARING) and bool(is_statement))


def _adds_nothing(remark: _Clause, question: _Clause) -> bool:
    """One of known words alone may be a second question, unless it is about what the first is."""
    own, asked = ({(t.tag, t.value) for t in each.terms} for each in (remark, question))
    return "unknown" in remark.tags or all(tag in _NARRATIVE for tag, _ in own - asked)


def _core(question: _Clause, remarks: list[_Clause]) -> Core | None:
    aside = " … ".join(each.text.rstrip(".!)") for each in remarks if not each.is_idle)
    named = [" ".join(map(each.words, each.named)) for each in remarks if each.named]
    if not question.tags <= _VAGUE:
        return Core(question.text, aside, any(each.bears_on_amounts for each in remarks))
    # "How much was it?" is about whatever the remarks are about.
    if any(len(each.strange) > len(each.named) for each in remarks):
        return None
    fields = [each.words(term) for each in remarks for term in each.terms if term.tag in _SUBJECTS]
    if not named and not fields:
        return Core(question.text, aside)
    is_referred_to = grammar("pronoun").search(question.text) or not question.text.isascii()
    if len(named + fields) > 1 or not is_referred_to:
        return None
    return Core(f"{(named + fields)[0]}: {question.text}", aside)


def _is_small_talk(word: str) -> bool:
    return _small_talk(lexicon.language_of(word)).fullmatch(word) is not None


@cache
def _small_talk(language: str) -> re.Pattern[str]:
    return re.compile(lexicon.expanded(lexicon.table(language)["small_talk"]["words"], language))
