"""One view of a page becomes its blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from glimt.formula.recognising import Recogniser
from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, bounds
from glimt.page.blocks import Block, Content, Note, Text
from glimt.page.columns import find_columns, find_margins
from glimt.page.displays import Display, find_displays
from glimt.page.figures import find_figures
from glimt.page.footnotes import find_footnotes, with_marks
from glimt.page.joining import merged
from glimt.page.letters import Letters, Ocr
from glimt.page.lines import Line, as_line, find_lines, gutters, is_rule, prose_share
from glimt.page.paper import Paper
from glimt.page.paragraphs import Group, Grouping
from glimt.page.reading import Reading, TextLine
from glimt.page.tables import Table, find_tables
from glimt.page.words import Word, find_words
from glimt.pdf import Character

_SAMPLE = 3  # lines that settle the script and which way is up
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:(?:page|seite|p\.) ?)?(?:\d{1,4}|[ivxl]{1,6})(?: ?(?:/|of|von) ?\d+)?\W*"
)
_TABLE = "A table is not plain and ruled, so it is kept as a picture."

Item = Line | Display | Table | list[Piece]  # the last is a figure


@dataclass(frozen=True)
class _Column:
    items: list[Item]
    left: float
    right: float


class Composer:
    """Making one lays the page out, and reads only enough of it to tell its `clarity`."""

    def __init__(self, paper: Paper, ocr: Ocr, characters: Sequence[Character]) -> None:
        self._paper, em = paper, paper.em
        pieces = paper.sheet.pieces
        tables = find_tables(paper, pieces)
        pieces = _without(pieces, [table.pieces for table in tables])
        figures = find_figures(
            paper, [*pieces, *(p for p in paper.sheet.frames if p.kinds[Kind.FIGURE] > 0.5)]
        )
        pieces = _without(pieces, figures)
        self._rules = [p for p in pieces if is_rule(p, em) and p.math < 0.5]
        text = _legible(_without(pieces, [self._rules]), paper)
        #: A float goes through the columns as one piece.
        floats: dict[Piece, Item] = {_box(each.pieces): each for each in tables}
        floats |= {_box(figure): figure for figure in figures}
        self._margins = [
            [] if set(row) & floats.keys() else row
            for row in find_margins([*text, *floats], em, len(paper.layout.ink))
        ]
        body = _without(text, self._margins)
        self._columns = [self._column(own, floats) for own in find_columns([*body, *floats], em)]
        lines = [
            item for column in self._columns for item in column.items if isinstance(item, Line)
        ]
        sample = sorted(
            lines, key=lambda line: -(line.right - line.left) * prose_share(line.pieces) ** 2
        )
        self._letters = Letters(paper, ocr, characters, sample[:_SAMPLE])
        self.clarity = self._letters.clarity

    def blocks(self, recogniser: Recogniser) -> tuple[list[Block], list[str]]:
        """In reading order; and the warnings."""
        self._keep_text_in_margins()
        lines = {
            i: self._text_line(i) for c in self._columns for i in c.items if isinstance(i, Line)
        }
        self._reading = Reading(self._paper, recogniser, list(lines.values()))
        parts = [part for column in self._columns for part in self._parts(column, lines)]
        footnotes = [p for p in parts if isinstance(p, Group) and p.kind == "footnote"]
        notes = [self._text_block(group, {}) for group in footnotes]
        unplaced = {str(note.number): Note(note.content) for note in notes}
        blocks = [
            self._block(part, unplaced)
            for part in parts
            if not any(part is each for each in footnotes)
        ]
        blocks = _with_notes(
            [block for block in blocks if block.content or block.cells], list(unplaced.values())
        )
        head, foot = (
            [self._text_block(Group("margin", [self._margin(row)]), {})] if row else []
            for row in self._margins
        )
        return [*head, *blocks, *notes, *foot], list(dict.fromkeys(self._reading.warnings))

    def _column(self, pieces: Sequence[Piece], floats: dict[Piece, Item]) -> _Column:
        em, lines = (
            self._paper.em,
            find_lines([p for p in pieces if p not in floats], self._paper.em),
        )
        left, _, right, _ = bounds(pieces)
        if len(prose := [line for line in lines if prose_share(line.pieces) > 0.4]) > 4:
            left = int(np.percentile([line.left for line in prose], 15, method="lower"))
            end = np.percentile([line.right for line in prose], 85, method="higher")
            right = int(max(end, right - em))
        items: list[tuple[float, Item]] = [(p.y, floats[p]) for p in pieces if p in floats]
        for item in _with_tables(find_displays(lines, left, right, em), em):
            items.append((sum(bounds(item.pieces)[1::2]) / 2, item))
        return _Column([item for _, item in sorted(items, key=lambda pair: pair[0])], left, right)

    def _margin(self, row: Sequence[Piece]) -> TextLine:
        line = self._text_line(as_line(row, self._paper.em))
        return replace(line, words=[replace(word, is_math=False) for word in line.words])

    def _keep_text_in_margins(self) -> None:
        """What stands apart there may be a heading, a formula or a paragraph's last line."""
        for side, row in enumerate(self._margins):
            if row and not self._is_running(self._margin(row), is_head=not side):
                self._margins[side] = []
                near = self._columns[-side]
                added = (
                    self._column(row, {}).items
                    if len(self._columns) > 1 and gutters(row, 3 * self._paper.em)
                    else None
                )
                items = added or find_displays(
                    find_lines(row, self._paper.em), near.left, near.right, self._paper.em
                )
                self._columns[-side] = replace(
                    near, items=[*near.items, *items] if side else [*items, *near.items]
                )

    def _is_running(self, line: TextLine, is_head: bool) -> bool:
        em, own = self._paper.em, line.line
        ends = [w.text for w in (line.words[0], line.words[-1])]
        is_apart = bool(gutters(own.pieces, 2 * em)) and any(
            map(_PAGE_NUMBER.fullmatch, (e for e in ends if e[:1] != "("))
        )
        is_tiny = own.right - own.left < 2 * em and not re.search(r"[^\W\d]{2}|[.,]", line.text)
        if _PAGE_NUMBER.fullmatch(line.text) or is_apart or is_tiny:
            return True
        is_ruled = any(
            0 < (rule.y - own.bottom) < em and rule.right - rule.left > 20 * em
            for rule in self._rules
        )
        is_plain = (
            prose_share(own.pieces) > 0.6
            and not re.search(r"[.,:;-]$", line.text)
            and own.size < 1.08 * em
        )
        is_italic = all(
            word.slant > 0 for word in line.words if len(word.text) > 3 and word.text.isalpha()
        )
        is_modest = own.size < 0.9 * em or line.text.isupper()
        is_numbered = re.match(r"[\d.]+ ", line.text) and own.left < self._columns[0].left + em
        return is_head and is_plain and (is_ruled or ((is_modest or is_italic) and not is_numbered))

    def _text_line(self, line: Line) -> TextLine:
        return TextLine(line, find_words(self._paper, line, self._letters.of(line)))

    def _parts(self, column: _Column, lines: dict[Line, TextLine]) -> Iterator[Group | Item]:
        own = [lines[item] for item in column.items if isinstance(item, Line)]
        grouping = Grouping(own, column.left, column.right, self._reading)
        runs = [list(run) for _, run in groupby(column.items, lambda item: isinstance(item, Line))]
        for run in runs:
            text = [lines[item] for item in run if isinstance(item, Line)]
            if not text:
                yield from run
                continue
            notes = (
                find_footnotes(text, self._rules, grouping, self._paper.em)
                if run is runs[-1]
                else []
            )
            yield from grouping.groups(text[: len(text) - sum(len(note.lines) for note in notes)])
            yield from notes

    def _block(self, part: Group | Item, notes: dict[str, Note]) -> Block:
        paper, reading = self._paper, self._reading
        if isinstance(part, Group):
            return self._text_block(part, notes)
        if isinstance(part, Display):
            number = reading.number(part.number)
            content, confidence = reading.display(
                part.pieces if number else part.pieces + part.number
            )
            return Block(
                "formula",
                paper.box(part.pieces + part.number),
                content,
                confidence,
                number=number,
                continues=True,
            )
        if isinstance(part, Table) and part.cells:
            read = [[self._cell(cell) for cell in row] for row in part.cells]
            cells = tuple(tuple(content for content, _ in row) for row in read)
            return Block(
                "table",
                paper.box(part.pieces),
                (),
                min(c for row in read for _, c in row),
                cells=cells,
            )
        if isinstance(part, Table):
            reading.warnings.append(_TABLE)
            return Block("table", paper.box(part.pieces), (paper.picture(part.pieces),))
        assert isinstance(part, list)
        return Block("figure", paper.box(part), (paper.picture(part),))

    def _cell(self, pieces: Sequence[Piece]) -> tuple[Content, float]:
        lines = [
            replace(line, size=self._reading.size) for line in find_lines(pieces, self._paper.em)
        ]
        return self._reading.text(list(map(self._text_line, lines)), {})

    def _text_block(self, group: Group, notes: dict[str, Note]) -> Block:
        """The footnotes whose marks it holds leave `notes`."""
        lines, placed = [], dict[Word, Note]()
        for line in group.lines:
            marked, marks = with_marks(line, set(notes)) if notes else (line, {})
            lines.append(marked)
            placed |= {word: notes.pop(number) for word, number in marks.items()}
        content, confidence = self._reading.text(lines, placed)
        if group.kind == "heading":
            content = merged(
                Text(part.text) if isinstance(part, Text) else part for part in content
            )
        box = self._paper.box([piece for each in group.lines for piece in each.line.pieces])
        number = None if group.kind == "paragraph" else group.number
        return Block(
            group.kind, box, content, confidence, group.level, number, continues=group.continues
        )


def _without(pieces: Sequence[Piece], groups: Sequence[Sequence[Piece]]) -> list[Piece]:
    taken = {piece for group in groups for piece in group}
    return [piece for piece in pieces if piece not in taken]


def _box(pieces: Sequence[Piece]) -> Piece:
    return Piece(0, *bounds(pieces), 1, 255, np.eye(len(Kind))[Kind.FIGURE].tolist())


def _legible(pieces: Sequence[Piece], paper: Paper) -> list[Piece]:
    """Without slivers, specks and stray lines. Any small mark beside a letter is kept."""
    em, (rows, columns) = paper.em, paper.layout.ink.shape
    sure = [p for p in pieces if p.kinds[Kind.CLUTTER] < 0.5 and p.size > 0.25 * em]
    boxes = np.array([(p.left, p.top, p.right, p.bottom) for p in sure]).reshape(-1, 4)

    def is_mark(p: Piece) -> bool:
        is_clutter = p.kinds[Kind.CLUTTER] >= 0.5
        if is_clutter and (
            p.size > 1.2 * em or not (p.left and p.top and p.right < columns and p.bottom < rows)
        ):
            return False
        reach = (0.5 if is_clutter else 1.5) * em
        near = (boxes[:, 0] - reach < p.x) & (p.x < boxes[:, 2] + reach)
        near &= (boxes[:, 1] - reach / 2 < p.y) & (p.y < boxes[:, 3] + reach / 3)
        return bool(near.any()) and p.kinds[Kind.CLUTTER] < 0.9

    return sure + [piece for piece in _without(pieces, [sure]) if is_mark(piece)]


def _with_tables(items: Sequence[Line | Display], em: float) -> Iterator[Line | Display | Table]:
    """Three or more lines in three or more columns are a table without rules."""
    for is_parted, group in groupby(
        items, lambda i: isinstance(i, Line) and len(gutters(i.pieces, 1.1 * em)) > 1
    ):
        run = list(group)
        pieces = [piece for item in run for piece in item.pieces]
        if is_parted and len(run) > 2 and len(gutters(pieces, 0.8 * em)) > 1:
            yield Table(pieces, None)
        else:
            yield from run


def _with_notes(blocks: list[Block], notes: Sequence[Note]) -> list[Block]:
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
