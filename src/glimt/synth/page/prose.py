"""Paragraphs with math in them: from a corpus, or made up."""

import json
import lzma
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

from glimt.errors import InputError
from glimt.synth.formula.text import Sampler, grammar, latex
from glimt.synth.formula.text.formulas import FormulaSource
from glimt.synth.formula.text.labels import label_of
from glimt.synth.formula.text.parts import SCRIPTS, Parts
from glimt.synth.formula.text.source import source_of
from glimt.synth.formula.text.tree import UnusableFormula
from glimt.synth.rng import Rng

#: "text" and plain text, or "inline" or "display" and Typst math for use after PREAMBLE.
Part = tuple[str, str]

_CYRILLIC = str.maketrans(ascii_lowercase, "абцдефгхижклмнопщрстувшюыз")
_CORPUS_SHARE = 0.9


def read_prose(paths: Sequence[Path]) -> list[list[Part]]:
    """JSON Lines, which may be xz-compressed, of `parts`. The math is still LaTeX."""
    rows = []
    for path in paths:
        try:
            with (lzma.open if path.suffix.lower() == ".xz" else open)(path, "rb") as file:
                lines = [line for line in file if line.strip()]
        except (OSError, lzma.LZMAError, EOFError) as error:
            raise InputError(f"The corpus {path} can't be read ({error}).") from error
        for number, line in enumerate(lines, 1):
            try:
                parts = [next(iter(part.items())) for part in json.loads(line)["parts"]]
            except (ValueError, TypeError, KeyError, AttributeError, StopIteration):
                parts = []
            known = ("text", "inline", "display")
            if not parts or not all(k in known and isinstance(v, str) for k, v in parts):
                raise InputError(
                    f"{path}, row {number}: it has no parts of text, inline or display."
                )
            rows.append(parts)
    return rows


class Prose:
    """Draws what a page says."""

    def __init__(self, rng: Rng, corpus: Sequence[Sequence[Part]]) -> None:
        self._rng, self._corpus = rng, corpus
        self.parts = Parts(rng)
        self._sampler = Sampler([], rng.getrandbits(32))
        self._idioms = FormulaSource(rng, [], 0)
        self._at = 0
        self._script = ""

    def begin_page(self) -> None:
        """A page's paragraphs follow each other in the corpus, so they share a language."""
        self._at = self._rng.randrange(len(self._corpus) or 1)
        self._script = self._rng.choices(("", "cyrillic", *SCRIPTS), (88, 4, 4, 2, 2))[0]

    def paragraph(self) -> list[Part]:
        if not self._corpus or not self._rng.chance(_CORPUS_SHARE):
            return self._made_up()
        self._at = (self._at + 1) % len(self._corpus)
        parts = []
        for kind, text in self._corpus[self._at]:
            try:
                parts.append((kind, self._spelt(text) if kind == "text" else self._math(text)))
            except UnusableFormula:
                break
        return parts

    def words(self, most: int) -> str:
        """A few words of the page's language."""
        texts = [text for kind, text in self.paragraph() if kind == "text"]
        words = max(texts, key=len, default="").split() or [self.parts.word()]
        count = self._rng.between(1, most)
        start = self._rng.between(0, max(len(words) - count, 0))
        chosen = " ".join(words[start : start + count])
        return chosen[: 12 * count if chosen.isascii() else 4 * count]

    def formula(self) -> str:
        """A formula to display."""
        if self._rng.chance(0.15):  # words and braces in a formula are easily taken for prose
            row = self._rng.pick((grammar.in_words, grammar.decorated))(self.parts, self._idioms)
            return source_of(row, self._rng)
        for _ in range(3 * self._rng.chance(0.5)):
            if found := [text for kind, text in self.paragraph() if kind == "display"]:
                return found[0]
        return self._sampler.sample()[1]

    def _math(self, text: str) -> str:
        row = latex.parse(text)
        label_of(row)  # refuses characters that have no spelling
        return source_of(row, self._rng)

    def _made_up(self) -> list[Part]:
        rng, parts = self._rng, []
        for _ in range(rng.between(1, 6)):
            words = " ".join(self.parts.word() for _ in range(rng.between(1, 12)))
            row = self.parts.sum(0) if rng.chance(0.5) else self.parts.head()
            parts += [("text", self._spelt(f" {words} ")), ("inline", source_of(row, rng))]
        return [*parts, ("text", ".")]

    def _spelt(self, text: str) -> str:
        """In the page's script, which makes nonsense with the right look."""
        if self._script in ("", "cyrillic"):
            return text.translate(_CYRILLIC) if self._script else text
        space = " " * (self._script == SCRIPTS[2])
        return space.join(
            "".join(self._rng.choices(self._script, k=1 + len(word) // 3)) for word in text.split()
        )
