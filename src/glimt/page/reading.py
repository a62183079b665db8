"""Words and displays become content: text with its style, and formulas."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import fmean, median

import numpy as np

from glimt.errors import DecodingError, InputError
from glimt.formula import compiler
from glimt.formula.isolating import Cutout
from glimt.formula.preprocessing import Gray
from glimt.formula.recognising import Recogniser
from glimt.formula.result import Formula
from glimt.formula.text import to_number
from glimt.layout.pieces import Piece, rows_of
from glimt.page.accents import with_accents
from glimt.page.blocks import Content, Inline, Math, Note, Text
from glimt.page.hyphens import vocabulary
from glimt.page.inline_math import with_words_in_brackets
from glimt.page.joining import UNSPACED, after_break, merged
from glimt.page.lines import Line
from glimt.page.paper import Paper
from glimt.page.styles import BOLD, find_styles, styled
from glimt.page.words import Word

DOUBTFUL = 0.5
_SAME_SIZE = 0.13  # a line's own measure of its type is less sure than the page's
_WIDEST_SPACE = 0.42  # ems, in an inline formula
_TOUCHED = 0.45  # times the confidence of a formula that may have shared an accent with other ink
_UPRIGHT, _HEAVY = re.compile(r"upright\([A-Za-z]\)"), 1.04
_PLAIN = re.compile(r"[\d.,;:%()\[\] ]*")
_CLOSING = re.compile(r"(?<![.\\a-z])\.$|(?<=[a-z])(?<!\.)\.$|(?<!\\)[,;:?]$")


@dataclass(frozen=True, eq=False)
class TextLine:
    line: Line
    words: Sequence[Word]

    @property
    def text(self) -> str:
        return "".join(" " * word.is_spaced + word.text for word in self.words).strip()


class Reading:
    """Of one page. It gathers the `warnings`."""

    def __init__(self, paper: Paper, recogniser: Recogniser, lines: Sequence[TextLine]) -> None:
        self._paper, self._recogniser = paper, recogniser
        self._lines = [each.line for each in lines]
        prose = [w for each in lines for w in each.words if not w.is_math and len(w.text) > 2]
        self._weights = {
            own: median([w.weight for w in prose if w.is_exact is own] or [1])
            for own in (True, False)
        }
        sizes = [each.line.size for each in lines for _ in each.words]
        self.size = median(sizes or [paper.em])  # of the body's type, as a Line measures it
        self._known = vocabulary(each.text for each in lines)
        self.warnings: list[str] = []

    def is_bold(self, word: Word) -> bool:
        return word.weight > BOLD * self._weights[word.is_exact]

    def text(self, lines: Sequence[TextLine], notes: Mapping[Word, Note]) -> tuple[Content, float]:
        """The lines as one, and its confidence. `notes` stand in for the words that mark them."""
        lines = [*lines[:1], *(_after(*pair) for pair in pairwise(lines))]
        owners = [each.line for each in lines for _ in each.words]
        words = with_words_in_brackets([word for each in lines for word in each.words])
        placed = list(zip(owners, words, strict=True))
        starts = {next(own)[1] for _, own in groupby(placed, lambda pair: pair[0])}
        styles = find_styles([word for _, word in placed if not word.is_math], self._weights[False])
        content: Content = ()
        chances = [e.probability for _, w in placed if not w.is_math for e in w.letters]
        confidence = fmean(chances or [1])
        for _, group in groupby(
            placed, lambda pair: (pair[1].is_math and pair[1] not in notes) or pair[1]
        ):
            run = list(group)
            first = run[0][1]
            parts: Sequence[Inline] = (
                [notes[first]] if first in notes else styled(first, styles.get(first, ()))
            )
            if first.is_math and first not in notes:
                parts, chance = self._inline(run)
                confidence = min(confidence, chance)
            if first in starts:
                content = after_break(content, tuple(parts), self._known)
            else:
                is_spaced = (
                    first.is_spaced and first not in notes and not _is_unspaced(content, parts)
                )
                content = (
                    *content[:-2],
                    *merged([*content[-2:], *[Text(" ")] * is_spaced, *parts]),
                )
        return merged(content), confidence

    def display(self, pieces: Sequence[Piece]) -> tuple[Content, float]:
        formula = self._read(self._paper.sheet.cut(pieces).ink, self._paper.em)
        if formula is None:
            return (self._unread(pieces),), 0.0
        return (Math(formula.typst, formula.confidence < DOUBTFUL),), formula.confidence

    def number(self, pieces: Sequence[Piece]) -> str | None:
        """Several are joined by hyphens. None unless each is a number in brackets."""
        rows = rows_of(pieces, 0) if pieces else []
        formulas = [self._read(self._paper.sheet.cut(row).ink, self._paper.em) for row in rows]
        numbers = [to_number(formula.typst) if formula else None for formula in formulas]
        return "-".join(filter(None, numbers)) if numbers and all(numbers) else None

    def _inline(self, run: Sequence[tuple[Line, Word]]) -> tuple[Sequence[Inline], float]:
        """A formula that a line's end breaks is put together before it is read."""
        parts = [
            (line, [p for _, w in own for p in w.pieces])
            for line, own in groupby(run, lambda pair: pair[0])
        ]
        scale = run[0][0].size / self.size
        em = self._paper.em * (scale if abs(scale - 1) > _SAME_SIZE else 1)
        cutouts, touched = [], False
        for line, pieces in parts:
            cutout, touches = with_accents(self._paper, pieces, line, self._lines)
            cutouts.append((cutout, line))
            touched |= touches
        formula = self._read(_without_stretch(self._side_by_side(cutouts), em), em)
        if formula and touched:
            formula = replace(formula, confidence=formula.confidence * _TOUCHED)
        printed = " ".join(word.text for _, word in run)
        if (
            formula
            and _PLAIN.fullmatch(formula.typst.replace("\\", ""))
            and _PLAIN.fullmatch(printed)
        ):
            return [Text(printed or formula.typst.replace("\\", ""))], formula.confidence
        if formula and is_prose(formula.typst) and all(word.text for _, word in run):
            content: Content = ()
            for _, own in groupby(run, lambda pair: pair[0]):
                text = " ".join(word.text for _, word in own)
                content = after_break(content, (Text(text),), self._known)
            return content, formula.confidence
        if formula is None:
            return [self._unread(pieces) for _, pieces in parts], 0.0
        before, typst, after = _without_punctuation(formula.typst)
        word = run[0][1]
        if _UPRIGHT.fullmatch(typst) and word.weight > _HEAVY * self._weights[word.is_exact]:
            typst = f"bold({typst})"  # a lone letter shows its weight only beside the prose
        return merged(
            [Text(before), Math(typst, formula.confidence < DOUBTFUL), Text(after)]
        ), formula.confidence

    def _side_by_side(self, cutouts: Sequence[tuple[Cutout, Line]]) -> Gray:
        rises = [round(line.baseline) - cutout.origin[1] for cutout, line in cutouts]
        inks = [
            np.pad(c.ink, ((max(rises) - rise, 0), (0, 0)))
            for (c, _), rise in zip(cutouts, rises, strict=True)
        ]
        height, trim = max(map(len, inks)), round(0.17 * self._paper.em)
        inks = [np.pad(ink, ((0, height - len(ink)), (0, 0))) for ink in inks]
        return np.hstack(
            [
                ink[:, trim * (at > 0) : ink.shape[1] - trim * (at + 1 < len(inks))]
                for at, ink in enumerate(inks)
            ]
        )

    def _read(self, ink: Gray, em: float) -> Formula | None:
        try:
            formula = self._recogniser.read(ink, em)
        except (DecodingError, InputError):
            return None
        return formula if formula.compiles else None

    def _unread(self, pieces: Sequence[Piece]) -> Inline:
        self.warnings.append("A formula could not be read, and is kept as a picture.")
        return self._paper.picture(pieces)


def _after(before: TextLine, line: TextLine) -> TextLine:
    """A formula that a line leaves open at a relation goes on, whatever comes next looks like."""
    if not (before.words and line.words and before.words[-1].is_math):
        return line
    first, *rest = line.words
    if before.words[-1].text.endswith(tuple("=<>≤≥∈+")) and len(first.text.rstrip(".,;")) < 2:
        return TextLine(line.line, [replace(first, is_math=True), *rest])
    return line


def is_prose(typst: str) -> bool:
    """Whether what was read as a formula is only words, with at most digits and stops."""
    rest = re.sub(r'(?:(?:bold|upright|italic|sans)\()*"[^"]*"\)*', "", typst)
    has_word = re.search(r'"[^"]*[^\W\d_A-Z]{3}[^"]*"', typst)
    return bool(has_word and re.fullmatch(r"(?:[\d.,;: ]|quad)*", rest))


def _is_unspaced(before: Sequence[Inline], after: Sequence[Inline]) -> bool:
    ends = [
        *(p.text[-1:] for p in before[-1:] if isinstance(p, Text)),
        *(p.text[:1] for p in after[:1] if isinstance(p, Text)),
    ]
    return len(ends) == 2 and all(re.match(f"[{UNSPACED}]", end) for end in ends)


def _without_stretch(ink: Gray, em: float) -> Gray:
    """A justified line widens the spaces in its formulas, which would be read as `quad`."""
    widest = round(_WIDEST_SPACE * em)
    inked = np.flatnonzero(ink.max(0) > 48)
    is_kept = np.ones(ink.shape[1], np.bool_)
    for start, end in zip(inked[:-1].tolist(), inked[1:].tolist(), strict=True):
        if end - start > widest + 1:
            is_kept[start + 1 + widest // 2 : end - widest // 2] = False
    return np.ascontiguousarray(ink[:, is_kept])


def _without_punctuation(typst: str) -> tuple[str, str, str]:
    """The sentence's own brackets and stops, before and after what is left."""
    before, core, after = "", typst.strip(), ""
    while len(core) > 1:
        opened, closed = (len(re.findall(sign, core)) for sign in (r"[(\[]", r"[)\]]"))
        if found := _CLOSING.search(core) or (closed > opened and re.search(r"\\?\)$", core)):
            core, after = core[: found.start()].rstrip(), found[0][-1] + after
        elif found := opened > closed and re.match(r"\\?\(", core):
            before, core = before + "(", core[found.end() :].lstrip()
        else:
            break
    is_sound = core == typst or (core and compiler.problem(core) is None)
    return (before, core, after) if is_sound else ("", typst, "")
