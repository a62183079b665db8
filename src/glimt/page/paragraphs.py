"""Groups a column's lines into headings, paragraphs, list items and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median

from glimt.layout.pieces import bounds
from glimt.page.blocks import BlockKind
from glimt.page.lines import gutters, is_bullet
from glimt.page.reading import Reading, TextLine
from glimt.page.words import Word

_BULLET = re.compile(r"[•●▪■◦○‣∙·►▸–*-]")
_ITEM = re.compile(r"(\d\d?)\.|\(?(?:\d\d?|[a-z]|[ivx]{1,4})\)|\[\d{1,3}\]")
_SECTION = re.compile(r"(?:§ ?)?((?:\d+|[A-Z](?=\.))(?:\.\d+)*)\.? ")
_NUMBERED = r" ?[\dIVX.-]+ ?[:.—–|]? (?-i:[^a-z])"
FIGURE_CAPTION = re.compile(rf"(?i)(?:fig(?:ure|ura|\.)|abb(?:ildung|\.)|图|図|그림){_NUMBERED}")
_CAPTION = re.compile(rf"{FIGURE_CAPTION.pattern}|(?:tab(?:le|elle|leau|la|\.)|表|표){_NUMBERED}")
_THEOREM = re.compile(
    r"(?i)(?:theorem|lemma|proposition|corollary|definition|remark|example|proof|satz|beweis|beispiel|bemerkung)\b"
)
_ENDED = re.compile(r"[.!?:。]\W{0,2}$")
_INDENT = 0.6  # ems
_LARGER, _SMALLER = 1.14, 0.93


@dataclass
class Group:
    kind: BlockKind
    lines: list[TextLine] = field(default_factory=list)
    level: int = 1
    number: str | None = None
    continues: bool = False
    is_cut: bool = False
    indent: int = 0


class Grouping:
    """Of one column, whose text runs from `left` to `right`."""

    def __init__(
        self, lines: Sequence[TextLine], left: float, right: float, reading: Reading
    ) -> None:
        self._left, self._right, self._reading, self._em = left, right, reading, reading.size
        steps = [lower.line.baseline - upper.line.baseline for upper, lower in pairwise(lines)]
        steps = sorted(step for step in steps if 0.9 * self._em < step < 2.4 * self._em)
        self._pitch = median(steps[: 1 + 2 * len(steps) // 3]) if steps else 1.25 * self._em
        self._bullets: list[float] = []  # where the text of each open list starts

    def groups(self, lines: Sequence[TextLine]) -> list[Group]:
        """Of lines that nothing else stands between."""
        groups: list[Group] = []
        for line, after in zip(lines, [*lines[1:], None], strict=False):
            last = groups[-1] if groups else None
            if self._is_item(marked := _with_whole_mark(line), last, after):
                groups.append(self._item(marked))
            elif last and self._goes_on(last, line):
                last.lines.append(line)
            else:
                kind: BlockKind = "caption" if _CAPTION.match(line.text) else "paragraph"
                is_level = not last and line.line.left < self._left + _INDENT * self._em
                groups.append(
                    Group(
                        kind, [line], continues=is_level or (not last and line.text[:1].islower())
                    )
                )
                self._bullets = [x for x in self._bullets if x - 0.3 * self._em < line.line.left]
                if (
                    not last
                    and self._bullets
                    and line.line.left < self._bullets[-1] + 0.3 * self._em
                ):
                    groups[-1].indent = len(self._bullets)
        for group in groups[-1:]:
            end = group.lines[-1]
            group.is_cut = self._right - end.line.right < 6 * self._em and not self._is_entry(end)
        return [self._as_heading(group) for group in groups]

    def is_small(self, line: TextLine) -> bool:
        return line.line.size < _SMALLER * self._em

    def _is_item(self, line: TextLine, last: Group | None, after: TextLine | None) -> bool:
        first, *rest = line.words
        if not rest or self._is_prominent(line):
            return False
        right = bounds(first.pieces)[2]
        is_dot = len(first.pieces) == 1 and is_bullet(first.pieces[0], self._em)
        if not (
            is_dot
            or _ITEM.fullmatch(first.text)
            or (
                _BULLET.fullmatch(first.text)
                and bounds(rest[0].pieces)[0] - right > 0.35 * self._em
            )
        ):
            return False
        hangs = (
            after is not None and abs(after.line.left - bounds(rest[0].pieces)[0]) < 0.3 * self._em
        )
        is_new = (
            last is None
            or not self._goes_on(last, line)
            or bool(_ENDED.search(last.lines[-1].text))
        )
        return is_dot or hangs or is_new

    def _item(self, line: TextLine) -> Group:
        """Marks that Typst's lists don't have, such as (a), stay in the text."""
        mark, x = _ITEM.fullmatch(line.words[0].text), bounds(line.words[1].pieces)[0]
        outer = (
            each
            for each in self._bullets
            if each < min(x - self._em / 2, line.line.left + 0.4 * self._em)
        )
        self._bullets = [*outer, x]
        if mark and not mark[1]:
            return Group(
                "paragraph",
                [replace(line, words=[replace(line.words[0], is_math=False), *line.words[1:]])],
                number=mark[0],
            )
        return Group(
            "item",
            [replace(line, words=line.words[1:])],
            len(self._bullets),
            mark[1] if mark else None,
        )

    def _goes_on(self, group: Group, line: TextLine) -> bool:
        upper, lower, em = group.lines[-1].line, line.line, self._em
        size, text = max(upper.size, lower.size), group.lines[-1].text
        if self._is_entry(group.lines[-1]):
            return False
        is_large = min(upper.size, lower.size) > _LARGER * em
        pitch = self._pitch * (size / em if is_large else 1)
        is_tall = lower.top - upper.bottom < 0.3 * em
        if lower.baseline - upper.baseline > 1.17 * pitch and not is_tall:
            return False
        if (
            self._is_prominent(group.lines[-1]) != self._is_prominent(line)
            and upper.right < self._right - 2 * em
        ):
            return False
        if is_large:
            shift = lower.left - upper.left
            is_centred = abs(shift + lower.right - upper.right) < em
            return (is_centred or -em < shift < 4 * em) and not _SECTION.match(line.text)
        if (group.kind == "caption" and not _ENDED.search(text)) or re.search(r"\w-$", text):
            return True
        first = bounds(line.words[0].pieces)
        has_room = self._right - upper.right > first[2] - first[0] + 1.2 * em
        if has_room and (
            _ENDED.search(text) or self._right - upper.right > 0.3 * (self._right - self._left)
        ):
            return (
                not (_ENDED.search(text) or line.text[:1].isupper())
                and abs(lower.left - upper.left) < 3 * em
            )
        indent = lower.left - upper.left
        if len(group.lines) == 1:  # it may hang
            return (
                indent < _INDENT * em
                or (abs(self._right - upper.right) < 0.3 * em and upper.left < self._left + em / 4)
                or group.kind == "item"
                or bool(group.number)
                or not _ENDED.search(text)
            )
        return abs(indent) < _INDENT * em or not _ENDED.search(text)

    def _is_entry(self, line: TextLine) -> bool:
        """Of a table of contents: a page number ends it, far from its words."""
        return line.words[-1].text.isdigit() and bool(gutters(line.line.pieces, 4 * self._em))

    def _is_prominent(self, line: TextLine) -> bool:
        words = [
            word for word in line.words if not word.is_math and re.search(r"[^\W\d]{3}", word.text)
        ]
        is_bold = sum(len(w.text) for w in words if self._reading.is_bold(w)) > 0.8 * sum(
            len(w.text) for w in words
        )
        is_end = line.text[:1].islower() and line.text.endswith(".")  # too few letters to measure
        return bool(words) and (is_bold or (line.line.size > _LARGER * self._em and not is_end))

    def _as_heading(self, group: Group) -> Group:
        first, text = group.lines[0], " ".join(each.text for each in group.lines)
        size, section = first.line.size / self._em, _SECTION.match(text)
        is_titled = (
            section is not None
            and (text.isupper() or "." in section[1])
            and len(group.lines) == 1
            and len(text) < 70
            and not re.search(r"[.,:]$", text)
            and text[section.end() :][:1].isupper()
        )
        is_heading = is_titled or (
            all(map(self._is_prominent, group.lines)) and len(group.lines) <= 3
        )
        is_heading &= not (text[:1].islower() and text.endswith("."))
        is_heading &= not self._is_entry(first)
        if group.kind != "paragraph" or not is_heading or (_THEOREM.match(text) and size < _LARGER):
            return group
        level = (
            section[1].count(".") + 1
            if section
            else 1
            if size > 1.3
            else 2
            if size > _LARGER
            else 3
        )
        return replace(group, kind="heading", level=min(level, 5), continues=False)


def _with_whole_mark(line: TextLine) -> TextLine:
    """Before a formula, an item's number passes for math, and its point for the sentence's."""
    if len(line.words) < 3 or not line.words[0].text.isdigit() or line.words[1].text != ".":
        return line
    number, point, *rest = line.words
    mark = Word([*number.pieces, *point.pieces], [*number.letters, *point.letters])
    return replace(line, words=[mark, *rest])
