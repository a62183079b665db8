"""The formula reader: clean, locate, read, check."""

import re
from contextlib import suppress
from dataclasses import replace

from PIL import Image

from glimt.decoding import greedy
from glimt.errors import DecodingError, InputError
from glimt.formula.cleaning import MAX_AREA, clean_part, is_blank, to_planes
from glimt.formula.graphs import Graphs
from glimt.formula.isolating import Sheet
from glimt.formula.locating import locate
from glimt.formula.preprocessing import Gray, content_box, guess_em, luminance, to_ink
from glimt.formula.recognising import BLANK, MAX_TOKENS, SURE, Recogniser
from glimt.formula.release import find_release
from glimt.formula.result import Formula
from glimt.formula.text import spell, to_formula, to_number
from glimt.images import Source, in_turn, load, open_part
from glimt.layout.reader import Layout, LayoutReader
from glimt.pdf import Box
from glimt.releases import Model

DOUBTFUL = 0.6  # a confidence below this gets a warning
#: Below the first confidence, other views of the picture are tried. One is taken above the second.
_ILLEGIBLE, _LEGIBLE = 0.25, 0.5
_FLUENT = 20  # characters for each doubt; a long formula's confidence is low from its length alone
_FAINT = 0.1  # above this, the best of the others replaces a first reading half as sure
_GARBLED = 0.02
_MOST = 0.3  # of the ink; a scrap of text can be a good formula upside down

_DOUBT = "The reading is doubtful: compare it with the picture."
_UNREAD_NUMBER = "Something beside the formula looks like its number, but could not be read."
#: A reading that begins or ends so has lost words that were part of it.
_OPEN_ENDED = r"^(?:[=:<>]|approx|equiv|prop|~)|[=+<>]$"
_UNPAIRED = r"\\[()[\]{}]"  # the network escapes a bracket that has no partner
_STRAY = r"^(?:[|:.,;]|\\[)\]}]) | (?:\||\\[([{])$"


class FormulaReader:
    """Reads pictures of single printed formulas. One reader may serve several threads."""

    def __init__(
        self,
        model: Model = None,
        precision: str | None = None,
        threads: int | None = None,
        *,
        layout_model: Model = None,
    ) -> None:
        """`model` and `layout_model` are releases' folders or hub ids; by default, the bundled."""
        self._release = find_release(model, precision)
        if not self._release.is_typlens:
            threads = threads or 1  # its graphs are too small to gain from more
        self._graphs = Graphs(self._release, threads)
        if not self._release.is_typlens:
            self._layout = LayoutReader(layout_model, threads)
            self._recogniser = Recogniser(self._release, self._graphs, threads)

    def read(self, image: Source, *, page: int | None = None, box: Box | None = None) -> Formula:
        """`page` counts from 1; `box` is left, top, right, bottom, in pixels or a PDF's points."""
        content = load(image)
        if self._release.is_typlens:
            picture, frame = open_part(content, page, box)  # its contract reduces nothing
            return replace(self._read_by_contract(picture), box=frame)
        with in_turn(content):
            picture, frame = open_part(content, page, box, MAX_AREA)
            planes, size = to_planes(picture), picture.size
            del picture  # a photo's pixels take as much memory as cleaning them does
            gray, part = clean_part(*planes)
            del planes
        if is_blank(gray):
            raise InputError(BLANK)
        formula, found = self._read_ink(to_ink(gray))
        found = _placed(_placed(found, gray.shape[::-1], part), size, frame)
        if formula.compiles and formula.confidence < DOUBTFUL:
            return replace(formula, box=found, warnings=(*(formula.warnings or [_DOUBT]),))
        return replace(formula, box=found, alternatives=())

    def _read_by_contract(self, picture: Image.Image) -> Formula:
        gray = luminance(picture)
        if is_blank(gray):
            raise InputError(BLANK)
        generation = greedy(self._graphs.start(content_box(gray)), MAX_TOKENS)
        return to_formula(generation, spell(generation, self._release.pieces))

    def _read_ink(self, ink: Gray) -> tuple[Formula, Box]:
        """The first view's reading, or its refusal, unless another view reads far better."""
        views = self._layout.views(ink, guess_em(ink))
        layout, least = next(views), _LEGIBLE
        first: tuple[Formula, Box] | InputError | DecodingError
        try:
            first = self._read_view(layout, 0)
            is_tilted = bool(layout.to_source[1, 0])  # so it may well be a photo, in perspective
            if first[0].confidence >= SURE or (not is_tilted and _is_legible(first[0])):
                return first
            least = max(least, first[0].confidence)
        except (InputError, DecodingError) as error:
            first = error
        others = []
        for layout in views:
            with suppress(InputError, DecodingError):
                formula, box = self._read_view(layout, _ILLEGIBLE)
                if _share(ink, box) > _MOST:
                    if formula.confidence > least:
                        return formula, box
                    others.append((formula, box))
        if isinstance(first, Exception):
            raise first
        best = max(others, key=lambda other: other[0].confidence, default=first)
        return best if best[0].confidence > max(_FAINT, 2 * first[0].confidence) else first

    def _read_view(self, layout: Layout, least: float) -> tuple[Formula, Box]:
        sheet = Sheet(layout)
        if not sheet.pieces:
            raise InputError(BLANK)
        located = locate(sheet.pieces, layout.em, layout.ink.shape)
        cutout = sheet.cut(located.formula)
        formula = self._recogniser.read(cutout.ink, layout.em, least)
        for pieces, symptom in (
            (located.with_words, _OPEN_ENDED),
            (located.with_rules, _UNPAIRED),
            (located.without_scraps, _STRAY),
        ):
            if pieces and re.search(symptom, formula.typst):
                other = sheet.cut(pieces)
                reading = self._recogniser.read(other.ink, layout.em, least)
                if not re.search(symptom, reading.typst):
                    formula, cutout = reading, other
        if located.suspicion and formula.confidence < _GARBLED:
            raise InputError(located.suspicion)
        numbers = [self._number(sheet.cut(each).ink, layout.em) for each in located.numbers]
        warnings = (*formula.warnings, *[_UNREAD_NUMBER] * (None in numbers))
        number = ", ".join(filter(None, numbers)) or None
        return replace(formula, number=number, warnings=warnings), cutout.box

    def _number(self, ink: Gray, em: float) -> str | None:
        try:
            return to_number(self._recogniser.read(ink, em).typst)
        except DecodingError:
            return None


def _is_legible(formula: Formula) -> bool:
    is_fluent = len(formula.typst) > _FLUENT * (len(formula.doubts) + 1)
    return formula.confidence >= _ILLEGIBLE or (formula.complete and is_fluent)


def _share(ink: Gray, box: Box) -> float:
    left, top, right, bottom = (max(round(side), 0) for side in box)
    return float(ink[top:bottom, left:right].sum() / ink.sum())


def _placed(box: Box, size: tuple[int, ...], frame: Box) -> Box:
    """A box in a picture of this size, which shows `frame`, in the frame's own units."""
    left, top, right, bottom = (
        frame[at % 2] + (frame[at % 2 + 2] - frame[at % 2]) * min(max(side / size[at % 2], 0), 1)
        for at, side in enumerate(box)
    )
    return float(left), float(top), float(right), float(bottom)
