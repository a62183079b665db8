"""Matches the words of a question with the names read from the receipt."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, takewhile

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glimt.receipt.questions import lexicon

#: No name is matched by more words than this, each Korean syllable being one.
LONGEST = 24

_LOOKALIKES = str.maketrans("01l5", "oiis")
#: A sign that is more than punctuation, and so counts as a word.
_MARK = re.compile(r"""[^\w\s.,;:'"()\[\]/&#$*?!-]""")
_CODE = re.compile(r"[A-Za-z]{1,3}\d{2,}(?: \w{1,3})?")
_LINKS = ("and", "with", "of")
_WHOLE, _PART, _SCATTERED = range(3)
#: One letter in so many may be misread. A short word with a letter changed is another word.
_LETTERS_PER_SLIP = {_WHOLE: 5, _PART: 7}
#: What must be left of a name that a till or the reader cut short.
_CLIPPED_LETTERS, _CLIPPED_SHARE = 12, 0.7

#: How well words fit a name: the letters that differ, and how much of the name they are.
Fit = tuple[int, int]


class Names:
    """The names of a receipt's rows, to be found by all of their words or by some.

    `text` is the receipt's. A name may go on there, in the next lines that hold no number. One
    that is only a code has its words on the line above.
    """

    def __init__(self, names: Sequence[str], text: str = "") -> None:
        lines = text.splitlines()
        #: The name that every row has, if there is one.
        self.only = names[0] if len(set(names)) == 1 else ""
        self._words = [words_of(_fuller(name, lines)) for name in names]
        self._runs: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for row, (name, words) in enumerate(zip(names, self._words, strict=True)):
            self._runs[_key(words_of(name))].append((_WHOLE, row))
            for longer in _continued(name, lines):
                self._runs[_key(words_of(longer))].append((_WHOLE, row))
            for start in range(len(words)):
                for stop in range(start + 1, min(start + LONGEST, len(words)) + 1):
                    # Korean compounds have no spaces, so any two syllables count as a word.
                    if stop > start + 1 or len(words[start]) > 1 or words[start] in name.split():
                        self._runs[_key(words[start:stop])].append((_PART, row))
        self._keys = list(self._runs)
        self._marks = set(_MARK.findall("".join(names)))
        self._fits: dict[str, tuple[Fit, list[int]] | None] = {}

    def rows(self, wanted: str) -> list[int]:
        """The rows, from 0, that fit `wanted` best. Often just one."""
        found = self.fit(wanted)
        return found[1] if found else []

    def begins_with(self, wanted: str) -> bool:
        """Whether these are the first words of some name."""
        words = words_of(wanted)
        return any(own[: len(words)] == words for own in self._words)

    def ending_with(self, wanted: str) -> list[int]:
        """The rows whose names end with these words, as a double espresso is an espresso."""
        words = words_of(wanted)
        return [
            row for row, own in enumerate(self._words) if _key(own[-len(words) :]) == _key(words)
        ]

    def nearly_ending_with(self, wanted: str) -> dict[int, str]:
        """By row, the last words that may be a misreading of this one."""
        key = _key([wanted])
        most = min(len(wanted) // 4, 2) if wanted.isascii() and wanted.isalpha() else 0
        return {
            row: own[-1]
            for row, own in enumerate(self._words)
            if own and 0 < Levenshtein.distance(key, _key(own[-1:])) <= most and len(own[-1]) > 3
        }

    def clipped(self, wanted: str) -> list[int]:
        """The rows whose long name is most of `wanted`, cut off in the middle of a word."""
        words = [_letters(word) for word in wanted.split()]
        asked, breaks = "".join(words), {0, *accumulate(map(len, words))}
        return [
            row
            for row, name in enumerate(_letters("".join(own)) for own in self._words)
            if len(name) >= max(_CLIPPED_LETTERS, _CLIPPED_SHARE * len(asked))
            and (
                (asked.startswith(name) and len(name) not in breaks)
                or (asked.endswith(name) and len(asked) - len(name) not in breaks)
            )
        ]

    def is_spelt(self, wanted: str) -> bool:
        """Whether these words are in some name with no letter different."""
        found = self.fit(wanted)
        return found is not None and found[0] in ((0, _WHOLE), (0, _PART))

    def is_whole(self, wanted: str) -> bool:
        """Whether these words are all of some name."""
        found = self.fit(wanted)
        return found is not None and found[0][1] == _WHOLE

    def fit(self, wanted: str) -> tuple[Fit, list[int]] | None:
        """The best fit and its rows. Every word of `wanted` must be in the name."""
        if wanted not in self._fits:
            vessel, _, goods = wanted.partition(" of ")  # a glass of wine is a "Wine Glass"
            turned = self._fit(f"{goods} {vessel}") if goods else None
            self._fits[wanted] = self._fit(wanted) or turned
        return self._fits[wanted]

    def _fit(self, wanted: str) -> tuple[Fit, list[int]] | None:
        words = words_of(wanted)
        key = _key(words)
        if not key or not self._marks.issuperset(_MARK.findall(wanted)):
            return None
        size = len(_letters(wanted))
        most = size // _LETTERS_PER_SLIP[_WHOLE] if len(key) > 5 else 0
        near = process.extract(
            key, self._keys, scorer=Levenshtein.distance, score_cutoff=most, limit=None
        )
        fits = [
            ((slips, share), row)
            for run, slips, _ in near
            for share, row in self._runs[run]
            if slips <= size // _LETTERS_PER_SLIP[share] and _spares(wanted, run, slips)
        ]
        if not fits:
            fits = [((0, _SCATTERED), row) for row in self._scattered(words)]
        if not fits:
            return None
        best = min(fit for fit, _ in fits)
        return best, sorted({row for fit, row in fits if fit == best})

    def _scattered(self, words: list[str]) -> list[int]:
        """The rows that have these words apart, or shortened."""
        rows = list(enumerate(self._words))
        if not words[0].isascii():
            return [row for row, own in rows if _with_a_gap("".join(words), "".join(own))]
        if len(words) == 1:
            return [row for row, own in rows if any(_contracts(each, words[0]) for each in own)]
        words = [word for word in words if word not in _LINKS]
        sharing = {row for word in words for _, row in self._runs.get(_key([word]), ())}
        return [row for row in sharing if _among(words, self._words[row])]


def _fuller(name: str, lines: Sequence[str]) -> str:
    at = next((at for at, line in enumerate(lines) if line.startswith(name)), 0)
    is_described = at and _CODE.fullmatch(name) and not re.search(r"\d", lines[at - 1])
    return f"{lines[at - 1]} {name}" if is_described else name


def _continued(name: str, lines: Sequence[str]) -> Iterator[str]:
    at = next((at for at, line in enumerate(lines) if name in line), len(lines))
    if _CODE.fullmatch(name):
        return
    for line in takewhile(lambda line: not re.search(r"\d", line), lines[at + 1 : at + 3]):
        name = f"{name} {line}"
        yield name


def _spares(wanted: str, run: str, slips: int) -> bool:
    """Whether the slips leave something of each word, so that none is merely passed over."""
    keys = (_letters(word) for word in wanted.split())
    return not slips or all(len(key) > slips + 1 or key in run for key in keys)


def _among(words: list[str], own: list[str]) -> bool:
    """Whether each word is in a name, perhaps shortened as a till does, or misread."""
    if not 2 <= len(words) <= len(own) or any(word.isdigit() for word in words):
        return False
    left = list(own)
    for word in words:
        if (found := next((each for each in left if _stands_for(each, word)), None)) is None:
            return False
        left.remove(found)
    return True


def _contracts(short: str, word: str) -> bool:
    """Whether one word is plainly another, without its vowels or its end: CHKN, FETT."""
    if len(short) < 4 or short[0] != word[0] or not _stands_for(short, word):
        return False
    is_cut = word.startswith(short) and short[-1] == short[-2]
    return is_cut or not re.search("[aeiou]", short[1:])


def _with_a_gap(asked: str, name: str) -> bool:
    """Whether a Korean compound is in a longer one: 들깨칼국수 in 들깨닭칼국수."""
    cuts = range(2, len(asked) - 1)
    return any(asked[:at] in name and asked[at:] in name.partition(asked[:at])[2] for at in cuts)


def _stands_for(short: str, word: str) -> bool:
    letters, keys = iter(word), (_key([short]), _key([word]))
    is_enough = len(short) > 1 and (2 * len(short) >= len(word) or word.startswith(short))
    if is_enough and short[0] == word[0] and all(each in letters for each in short):
        return True
    return Levenshtein.distance(*keys) <= (len(keys[1]) >= _LETTERS_PER_SLIP[_WHOLE])


def words_of(text: str) -> list[str]:
    """Each Korean syllable counts as one."""
    text = (
        re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text))
        .lower()
        .replace("&", " and ")
    )
    text = re.sub(r"[a-z]+", lambda word: _shortened().get(word[0], word[0]), text)
    return re.findall(r"[가-힣]|[^\W_가-힣]+", re.sub(r"'(?=s\b)", "", text))


@cache
def _shortened() -> dict[str, str]:
    return lexicon.pairs(lexicon.table("en")["spelling"]["goods"])


def key_of(text: str) -> str:
    """What is left of a text when case, spaces and a plural ending don't count."""
    return _key(words_of(text))


def _key(words: Sequence[str]) -> str:
    """The words run together, less a plural ending."""
    return _letters(re.sub(r"(?<=[a-z]{3})(?:ies|ie|y|es|e|(?<!s)s)$", "", "".join(words)))


def _letters(text: str) -> str:
    """Letters and digits only, with Hangul taken apart so that one wrong stroke costs little."""
    decomposed = unicodedata.normalize("NFKD", text)
    return "".join(filter(str.isalnum, decomposed)).translate(_LOOKALIKES)
