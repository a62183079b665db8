"""Word lists: our own, and larger ones from installed packages, which glimt may not carry."""

import os
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import wordfreq

from glimt.errors import GlimtError
from glimt.synth.lines.alphabet import INDEX, SYLLABLES

WORDS: dict[str, list[str]] = tomllib.loads(
    (Path(__file__).parent / "data" / "words.toml").read_text(encoding="utf-8")
)

_SYLLABLES = frozenset(SYLLABLES)


@cache
def common_korean() -> list[str]:
    """The commonest first."""
    return [word for word in wordfreq.iter_wordlist("ko", "small") if _SYLLABLES.issuperset(word)]


@cache
def common_english() -> list[str]:
    """The commonest first."""
    return [
        word for word in wordfreq.iter_wordlist("en", "small") if word.isascii() and word.isalpha()
    ][:15000]


@cache
def korean_nouns() -> list[str]:
    """Hunspell's Korean headwords less the verbs, or the common words if it is not installed."""
    for folder in (
        *filter(None, os.environ.get("DICPATH", "").split(os.pathsep)),
        "/usr/share/hunspell",
    ):
        if (path := Path(folder, "ko.dic")).is_file():
            entries = unicodedata.normalize("NFC", path.read_text(encoding="utf-8")).splitlines()
            headwords = sorted({entry.partition("/")[0] for entry in entries})
            return [
                word
                for word in headwords
                if 1 < len(word) < 7 and word[-1] != "다" and _SYLLABLES.issuperset(word)
            ]
    return common_korean()


def tidy(text: str) -> str:
    """Text as the recogniser writes it: composed syllables, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def unknown(text: str) -> str:
    """The characters of `text` that the recogniser has no class for."""
    return "".join(dict.fromkeys(character for character in text if character not in INDEX))


def read_corpus(paths: Iterable[Path]) -> Sequence[str]:
    """The lines of the user's text files, less those with a character that the recogniser lacks."""
    corpus: list[str] = []
    for path in paths:
        try:
            lines = map(tidy, path.read_text(encoding="utf-8-sig").splitlines())
        except (OSError, UnicodeError) as error:
            raise GlimtError(f"{path} can't be read as UTF-8 text: {error}.") from error
        usable = [line for line in lines if line and not unknown(line)]
        if not usable:
            raise GlimtError(
                f"{path} has no line made only of characters that the recogniser knows."
            )
        corpus += usable
    return corpus
