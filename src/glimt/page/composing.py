"""One view of a page becomes its blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean, median

from glimt.formula.recognising import Recogniser
from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, bounds
from glimt.page.blocks import Block, BlockKind, Content, Math, Note, Text
from glimt.page.columns import find_columns
from glimt.page.dirt import small_print, without_dirt
from glimt.page.displays import Display
from glimt.page.figures import box_of, find_figures, is_border
from glimt.page.footnotes import find_footnotes, with_marks, with_notes
from glimt.page.inline_math import with_math
from glimt.page.items import Column, Item, as_column, find_items, pieces_of, with_whole_figures
from glimt.page.joining import merged, with_displays_in_items
from glimt.page.layer import Layer
from glimt.page.letters import Letters, Ocr
from glimt.page.lines import Line, as_line, find_lines, gutters, is_rule, prose_share
from glimt.page.listings import Listing, is_typed, with_code
from glimt.page.margins import Body, find_margins, is_running
from glimt.page.paper import Paper
from glimt.page.paragraphs import Group, Grouping
from glimt.page.reading import Reading, TextLine, is_prose
from glimt.page.tables import Table, find_tables, is_ruled_page
from glimt.page.words import Word, find_words, share_read
from glimt.pdf import Print

_SAMPLE = 3  # lines that settle the script and which way is up
_WORD = 2  # ems
_LEGIBLE, _SURE = 0.4, 0.8  # on a page of less clarity, text of less confidence is not kept
_ILLEGIBLE = (
    "Some text is not legible, or is in a script that glimt can't read, and is kept as a picture."
)
_HALF_READ, _MOSTLY_READ = 0.6, 0.87
_SKIPPED = "Some letters were not read: compare the text with the page."
#: A number that stood so close to its formula that it was read with it.
_NUMBERED = re.compile(r"(.*[^\\\s]) quad \((\d+(?:\.\d+)*)\)")
_TABLE = "A table is not plain and ruled, so it is kept as a picture."


class Composer:
    """Making one lays the page out, and reads only enough of it to tell its `clarity`."""

    def __init__(self, paper: Paper, ocr: Ocr, page: Print) -> None:
        self._paper, em = paper, paper.em
        layer = Layer(paper, page)
        pieces, self._typed = layer.pieces, layer.typed
        self._has_math_font = layer.has_math_font
        tables = [
            each for each in find_tables(paper, pieces) if not is_typed(each.pieces, self._typed)
        ]
        frames = [frame for frame in paper.sheet.frames if frame.kinds[Kind.FIGURE] > 0.5]
        rulings = [[p for p in t.pieces if p.size > 6 * em] for t in tables if is_ruled_page(t, em)]
        tables = [table for table in tables if not is_ruled_page(table, em)]
        pieces = _without([*pieces, *frames], [*rulings, *(table.pieces for table in tables)])
        pieces = [piece for piece in pieces if not is_border(paper, piece, pieces)]
        figures = find_figures(paper, pieces, layer.pictures)
        pieces = _without(pieces, [*figures, frames])
        self._rules = [p for p in pieces if is_rule(p, em) and p.math < 0.5]
        text = without_dirt(_without(pieces, [self._rules]), paper)
        figures += small_print(_without(pieces, [self._rules, text]), em)
        #: A float goes through the columns as one piece.
        floats: dict[Piece, Item] = {box_of(each.pieces): each for each in tables}
        floats |= {box_of(figure): figure for figure in figures}
        self._margins = [
            [] if set(row) & floats.keys() else row
            for row in find_margins([*text, *floats], em, len(paper.layout.ink))
        ]
        body = _without(text, self._margins)
        if not body and not floats:
            self._margins, body = [[], self._margins[1]], self._margins[0]
        self._columns = [
            as_column(own, floats, layer.typed, em)
            for own in find_columns([*body, *floats], layer.typed, em)
        ]
        lines = [
            item for column in self._columns for item in column.items if isinstance(item, Line)
        ]
        sample = sorted(
            lines, key=lambda line: -(line.right - line.left) * prose_share(line.pieces) ** 2
        )
        self._letters = Letters(paper, ocr, layer, sample[:_SAMPLE])
        self.clarity = self._letters.clarity
        # A line on its side makes a line of each letter, and some look like others.
        self.has_text = any(line.right - line.left > _WORD * em for line in sample)

    def blocks(self, recogniser: Recogniser) -> tuple[list[Block], list[str]]:
        """In reading order; and the warnings."""
        lines = self._text_lines({})
        self._keep_text_in_margins([word for line in lines.values() for word in line.words])
        lines = self._text_lines(lines)
        self._reading = Reading(self._paper, recogniser, list(lines.values()))
        self._formulas: dict[Display, Block] = {}
        columns = [
            self._with_formulas(with_whole_figures(c, lines, self._paper.em), lines)
            for c in self._columns
        ]
        parts = [part for column in columns for part in self._parts(column, lines)]
        footnotes = [p for p in parts if isinstance(p, Group) and p.kind == "footnote"]
        notes = [self._text_block(group, {}) for group in footnotes]
        unplaced: dict[str, Note] = {}
        for at, note in enumerate(notes):  # a number that comes twice has no second mark
            key = str(note.number)
            unplaced[f"{key} {at}" if key in unplaced else key] = Note(note.content)
        blocks = [
            self._block(part, unplaced)
            for part in parts
            if not any(part is each for each in footnotes)
        ]
        blocks = with_displays_in_items([block for block in blocks if block.content or block.cells])
        blocks = with_notes(blocks, list(unplaced.values()))
        head, foot = (
            [self._text_block(Group("margin", [self._margin(row)]), {})] if row else []
            for row in self._margins
        )
        return [*head, *blocks, *notes, *foot], list(dict.fromkeys(self._reading.warnings))

    def _with_formulas(self, column: Column, lines: dict[Line, TextLine]) -> Column:
        """Reads its displays. One that is only words, such as a centred heading, joins `lines`."""
        items: list[Item] = []
        for item in column.items:
            if isinstance(item, Display):
                block = self._formulas[item] = self._formula(item)
                first = block.content[0]
                if not item.number and isinstance(first, Math) and is_prose(first.typst):
                    own = [self._as_prose(each) for each in find_lines(item.pieces, self._paper.em)]
                    lines |= {each.line: each for each in own}
                    items += [each.line for each in own]
                    continue
            items.append(item)
        return replace(column, items=items)

    def _formula(self, display: Display) -> Block:
        number, whole = self._reading.number(display.number), display.pieces + display.number
        content, confidence = self._reading.display(display.pieces if number else whole)
        first = content[0]
        if not number and isinstance(first, Math) and (found := _NUMBERED.fullmatch(first.typst)):
            content, number = (replace(first, typst=found[1]),), found[2]
        if not isinstance(first, Math):
            content = (self._paper.picture(whole),)
        box = self._paper.box(whole)
        return Block("formula", box, content, confidence, number=number, continues=True)

    def _margin(self, row: Sequence[Piece]) -> TextLine:
        return self._as_prose(as_line(row, self._paper.em))

    def _as_prose(self, line: Line) -> TextLine:
        return TextLine(
            line, [replace(word, is_math=False) for word in self._text_line(line).words]
        )

    def _text_lines(self, known: dict[Line, TextLine]) -> dict[Line, TextLine]:
        lines = (i for column in self._columns for i in column.items if isinstance(i, Line))
        return {line: known.get(line) or self._text_line(line) for line in lines}

    def _keep_text_in_margins(self, body: Sequence[Word]) -> None:
        """What stands apart there may be a heading, a formula or a paragraph's last line."""
        start = min((bounds(pieces_of(c.items[0]))[1] for c in self._columns if c.items), default=0)
        weight = median([word.weight for word in body if len(word.text) > 3] or [1])
        left = min((column.left for column in self._columns), default=0)
        page = Body(left, start, weight, self._rules, self._paper.em, len(self._paper.layout.ink))
        for side, row in enumerate(self._margins):
            if row and not is_running(self._margin(row), not side, page):
                self._margins[side] = []
                near, em = self._columns[-side], self._paper.em
                if len(self._columns) > 1 and gutters(row, 3 * em):
                    near = as_column(row, {}, self._typed, em)
                items = list(
                    find_items(find_lines(row, em), near.left, near.right, self._typed, em)
                )
                near = self._columns[-side]
                self._columns[-side] = replace(
                    near, items=[*near.items, *items] if side else [*items, *near.items]
                )

    def _text_line(self, line: Line) -> TextLine:
        words = find_words(self._paper, line, self._letters.of(line))
        return TextLine(line, with_code(with_math(words, line, self._has_math_font), line))

    def _parts(self, column: Column, lines: dict[Line, TextLine]) -> Iterator[Group | Item]:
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
            return self._formulas[part]
        if isinstance(part, Listing):
            letters = [self._letters.of(line) for line in part.lines]
            confidence = fmean([each.probability for own in letters for each in own] or [0])
            code = Text(part.text(letters, paper.em), is_code=True)
            return Block("code", paper.box(part.pieces), (code,), confidence)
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
        read = share_read([word for line in lines for word in line.words], lines[0].line.size)
        content, confidence = self._reading.text(lines, placed) if read > _HALF_READ else ((), 0)
        if _HALF_READ < read < _MOSTLY_READ and group.kind != "margin":
            self._reading.warnings.append(_SKIPPED)
            confidence = min(confidence, read - _HALF_READ)
        if group.kind == "heading":
            content = merged(
                Text(part.text, is_code=part.is_code) if isinstance(part, Text) else part
                for part in content
            )
        pieces = [piece for each in group.lines for piece in each.line.pieces]
        box = self._paper.box(pieces)
        is_lost = read <= _HALF_READ or (self.clarity < _LEGIBLE and confidence < _SURE)
        if is_lost and group.kind != "margin":
            self._reading.warnings.append(_ILLEGIBLE)
            kind: BlockKind = "footnote" if group.kind == "footnote" else "figure"
            return Block(
                kind,
                box,
                (self._paper.picture(pieces), *placed.values()),
                confidence,
                number=group.number,
            )
        number = None if group.kind == "paragraph" else group.number
        return Block(
            group.kind,
            box,
            content,
            confidence,
            group.level,
            number,
            continues=group.continues,
            is_cut=group.is_cut,
            indent=group.indent,
        )


def _without(pieces: Sequence[Piece], groups: Sequence[Sequence[Piece]]) -> list[Piece]:
    taken = {piece for group in groups for piece in group}
    return [piece for piece in pieces if piece not in taken]
