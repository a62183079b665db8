"""The formula reader: prepare, encode once, decode, check."""

from collections import defaultdict
from dataclasses import replace

from PIL import Image

from glimt.decoding import greedy
from glimt.errors import DecodingError, InputError
from glimt.formula.cleaning import clean, is_blank
from glimt.formula.graphs import Graphs
from glimt.formula.preprocessing import (
    Gray,
    content_box,
    luminance,
    scale_glyphs,
    to_ink,
    to_pixels,
)
from glimt.formula.release import find_release
from glimt.formula.result import Formula
from glimt.formula.text import is_looping, to_formula
from glimt.images import Source, open_image
from glimt.pdf import Box
from glimt.releases import Model

MAX_TOKENS = 1023
ZOOMS = (1.1, 1.0, 1.22, 0.9, 1.35, 1.05, 1.16, 0.82)
SURE = 0.9  # no more zooms are tried once a text's probabilities add up to this
DOUBTFUL = 0.3  # a confidence below this gets a warning

_BLANK = "The picture is blank."


class FormulaReader:
    """Reads pictures of single printed formulas. One reader may serve several threads."""

    def __init__(
        self, model: Model = None, precision: str | None = None, threads: int | None = None
    ) -> None:
        """`model` is a release's folder or hub id; by default, the bundled release."""
        self._release = find_release(model, precision)
        self._graphs = Graphs(self._release, threads)

    def read(self, image: Source, *, page: int | None = None, box: Box | None = None) -> Formula:
        """`page` counts from 1; `box` is left, top, right, bottom, in pixels or a PDF's points."""
        picture = open_image(image, page, box)
        if self._release.glyph_height is None:
            return self._read_by_contract(picture)
        gray = clean(picture)
        if is_blank(gray):
            raise InputError(_BLANK)
        best = self._surest(to_ink(gray), self._release.glyph_height)
        if best.compiles and best.confidence < DOUBTFUL:
            return replace(
                best, warnings=("The reading is doubtful: compare it with the picture.",)
            )
        return best

    def _read_by_contract(self, picture: Image.Image) -> Formula:
        gray = luminance(picture)
        if is_blank(gray):
            raise InputError(_BLANK)
        step = self._graphs.start(content_box(gray))
        return to_formula(greedy(step, MAX_TOKENS), self._release.pieces)

    def _surest(self, ink: Gray, glyph_height: float) -> Formula:
        """The text with the most probability over the zooms tried; its mean is the confidence."""
        readings, errors = [], []
        votes: dict[str, float] = defaultdict(float)
        for zoom in ZOOMS:
            scaled = scale_glyphs(ink, zoom * glyph_height)
            if scaled is None:
                raise InputError(_BLANK)
            generation = greedy(self._graphs.start(to_pixels(scaled.ink)), MAX_TOKENS, is_looping)
            try:
                reading = to_formula(generation, self._release.pieces)
            except DecodingError as error:
                errors.append(error)
                continue
            readings.append(reading)
            votes[reading.typst] += reading.confidence
            is_hopeless = len(readings) > 1 and not any(one.complete for one in readings)
            if votes[reading.typst] >= SURE or is_hopeless:
                break
        if not readings:
            raise errors[0]
        best = max(readings, key=lambda one: (votes[one.typst], one.confidence, one.complete))
        return replace(best, confidence=votes[best.typst] / (len(readings) + len(errors)))
