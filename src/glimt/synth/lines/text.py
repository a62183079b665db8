"""Text that the recogniser must learn and the receipt generator lacks.

That prints 960 syllables and few real words. Lines of these are printed among its own.
"""

import os
import string
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import wordfreq

from glimt.errors import GlimtError
from glimt.synth.lines.alphabet import CHARACTERS, INDEX, SYLLABLES
from glimt.synth.receipt.page import clip, width
from glimt.synth.receipt.words import english
from glimt.synth.rng import Rng

_WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_SYLLABLES = frozenset(SYLLABLES)
_SIGNS = [character for character in CHARACTERS.removesuffix(SYLLABLES) if not character.isalnum()]
_CODE = string.ascii_uppercase + string.digits
_BULLETS = "**-#>+※※★▶▷◆■□●○◎☆→└·☎"
#: These lines make about half of all the text, so a corpus gets half of their phrases.
_CORPUS_SHARE = 0.5


def extra_line(rng: Rng, columns: int, corpus: Sequence[str] = ()) -> str:
    """Phrases that fill a line of a receipt."""
    text = ""
    while width(text) < columns - 4:
        if corpus and rng.chance(_CORPUS_SHARE):
            phrase = _from_any_word(rng, rng.pick(corpus))
        else:
            (kind,) = rng.choices((_rare, _prose, _term, _english, _scrambled), (6, 4, 7, 2, 1.5))
            phrase = kind(rng)
        if rng.chance(0.07):
            phrase = rng.pick(_WORDS["brackets"]).format(phrase)
        elif rng.chance(0.07):
            phrase = rng.pick(_BULLETS) + rng.one("| ") + phrase
        text += phrase + rng.one(" | | |  |   |: ")
    return clip(text, columns)


def _rare(rng: Rng) -> str:
    return "".join(rng.choices(SYLLABLES, k=rng.between(1, 6)))


def _prose(rng: Rng) -> str:
    common = _common_korean()
    word = common[int(len(common) * rng.random() ** 3)] if rng.chance(0.6) else rng.pick(_nouns())
    return word + rng.pick(("", rng.pick(_WORDS["particles"]))) + rng.one("|||||.|,|?")


def _term(rng: Rng) -> str:
    """Words of real Korean receipts."""
    name = rng.one("labels|labels|headings|headings|numbered|timed|named|goods|goods|goods|shops")
    name = rng.pick((name,) * 6 + ("notices", "places"))
    text = rng.pick(_WORDS[name])
    if name == "goods":
        text += rng.one("| ") + rng.pick(_WORDS[name])
    elif len(text) < 8 and rng.chance(0.2):
        text = " ".join(text.replace("_", ""))
    return _from_any_word(rng, text.replace("_", rng.one("|| ")))


def _english(rng: Rng) -> str:
    return rng.pick((str.upper, str.upper, str.title, str.lower))(english(rng))


def _scrambled(rng: Rng) -> str:
    pools = rng.pick(((_CODE,), (_CODE, string.ascii_lowercase), (_CODE, _SIGNS), (_SIGNS,)))
    return "".join([rng.pick(rng.pick(pools)) for _ in range(rng.between(2, 10))])


def _from_any_word(rng: Rng, text: str) -> str:
    """A long text may start at any word, so that its end gets printed too."""
    words = text.split()
    return " ".join(words[rng.between(0, len(words) - 1) :]) if width(text) > 24 else text


@cache
def _common_korean() -> list[str]:
    """The commonest first."""
    return [word for word in wordfreq.iter_wordlist("ko", "small") if _SYLLABLES.issuperset(word)]


@cache
def _nouns() -> list[str]:
    """Hunspell's Korean headwords less the verbs, or the common words if it is not installed."""
    listed = filter(None, os.environ.get("DICPATH", "").split(os.pathsep))
    for folder in (*listed, "/usr/share/hunspell"):
        if (path := Path(folder, "ko.dic")).is_file():
            entries = unicodedata.normalize("NFC", path.read_text(encoding="utf-8")).splitlines()
            headwords = sorted({entry.partition("/")[0] for entry in entries})
            return [
                word
                for word in headwords
                if 1 < len(word) < 7 and word[-1] != "다" and _SYLLABLES.issuperset(word)
            ]
    return _common_korean()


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
