"""Finds the footnotes under a column, and their marks in its text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from glimt.layout.pieces import Piece, bounds
from glimt.page.blocks import Block, Note, Text
from glimt.page.lines import Line
from glimt.page.paragraphs import Group, Grouping
from glimt.page.reading import TextLine
from glimt.page.words import Word

_MARK = re.compile(r"[\d¹²³⁴-⁹*∗†‡]{1,2}|['l]")  # the last are what OCR makes of a raised 1
_PLAIN = str.maketrans("¹²³⁴⁵⁶⁷⁸⁹∗'l", "123456789*11")


def find_footnotes(
    lines: Sequence[TextLine], rules: Sequence[Piece], grouping: Grouping, em: float
) -> list[Group]:
    """Of the lines that end a column: small print after a raised mark, or under a rule."""
    starts = [at for at, each in enumerate(lines) if _split_mark(each.line, each.words[0], True)]
    for at in starts:
        top, left = lines[at].line.top, lines[at].line.left
        is_ruled = any(
            0 < top - rule.y < 1.5 * em and abs(rule.left - left) < 3 * em for rule in rules
        )
        is_small = 2 * sum(map(grouping.is_small, lines[at:])) > len(lines) - at
        if is_ruled or (is_small and at and lines[at].text[:1] != "'"):
            ends = [each for each in starts if each >= at]
            return [_note(lines[a:b]) for a, b in zip(ends, [*ends[1:], len(lines)], strict=True)]
    return []


def with_marks(line: TextLine, numbers: set[str]) -> tuple[TextLine, dict[Word, str]]:
    """The line with each mark of these footnotes as a word of its own; and those words."""
    words = []
    marks: dict[Word, str] = {}
    for word in line.words:
        stem, stop = _without_stop(word)
        cut = _split_mark(line.line, stem, False)
        number = cut[1].text.translate(_PLAIN) if cut else ""
        is_prose = cut is not None and bool(re.search(r"[^\W\d]{3}\W*$|[.,]$", cut[0].text))
        if cut and is_prose and number in numbers - set(marks.values()):
            words += [replace(cut[0], is_math=word.is_math and len(cut[0].text) < 4), cut[1], *stop]
            marks[cut[1]] = number
        else:
            words.append(word)
    return replace(line, words=words), marks


def with_notes(blocks: list[Block], notes: Sequence[Note]) -> list[Block]:
    """Those whose marks were not found end the page's last paragraph that is itself ended."""
    if not notes:
        return blocks
    texts = [at for at, block in enumerate(blocks) if block.kind in ("paragraph", "item")]
    ended = [
        at
        for at in texts
        if isinstance(last := blocks[at].content[-1], Text) and last.text[-1:] in ".!?"
    ]
    if not texts:
        return [*blocks, Block("paragraph", (0, 0, 0, 0), tuple(notes))]
    at = (ended or texts)[-1]
    return [
        *blocks[:at],
        replace(blocks[at], content=(*blocks[at].content, *notes)),
        *blocks[at + 1 :],
    ]


def _without_stop(word: Word) -> tuple[Word, list[Word]]:
    """A mark may stand before the sentence's stop."""
    if len(word.pieces) < 3 or not word.text.endswith((".", ",")):
        return word, []
    *pieces, last = sorted(word.pieces, key=lambda piece: piece.x)
    stop = Word([last], word.letters[-1:], is_spaced=False)
    return replace(word, pieces=pieces, letters=word.letters[:-1]), [stop]


def _note(lines: Sequence[TextLine]) -> Group:
    first = lines[0]
    rest, mark = _split_mark(first.line, first.words[0], True) or (first.words[0],) * 2
    words = [
        *[replace(rest, is_math=rest.is_math and len(rest.text) < 3)] * bool(rest.pieces),
        *first.words[1:],
    ]
    return Group(
        "footnote", [replace(first, words=words), *lines[1:]], number=mark.text.translate(_PLAIN)
    )


def _split_mark(line: Line, word: Word, at_start: bool) -> tuple[Word, Word] | None:
    """A word and the raised digits or signs at one of its ends."""
    pieces = sorted(word.pieces, key=lambda piece: piece.x, reverse=not at_start)
    raised = []
    while pieces and pieces[0].bottom < line.baseline - 0.2 * line.size:
        raised.append(pieces.pop(0))
    if not raised or bounds(raised)[3] - bounds(raised)[1] < 0.3 * line.size:
        return None
    text = word.text if at_start else word.text[::-1]
    if not (found := _MARK.match(text)):
        return None
    at = min(found.end(), len(raised)) * (1 if at_start else -1)
    letters = (
        (word.letters[at:], word.letters[:at])
        if at_start
        else (word.letters[:at], word.letters[at:])
    )
    return replace(word, pieces=pieces, letters=letters[0]), Word(
        raised, letters[1], is_spaced=False
    )
