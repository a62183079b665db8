"""From generated tokens to a checked result."""

import codecs
import math
import re
from collections.abc import Sequence

from glimt.decoding import Generation
from glimt.errors import DecodingError
from glimt.formula import compiler
from glimt.formula.release import RESERVED
from glimt.formula.result import Doubt, Formula

_DOUBTFUL_TOKEN = 0.8
_LOOP_TOKENS, _LOOP_ROUNDS, _LONGEST_LOOP = 96, 6, 48
_NUMBER_MARKUP = r'(?:(?:upright|bold|sans|mono)\()+"?([A-Za-z0-9]+)"?\)(?:\)(?!$))?|[ "\\]'
_NUMBER_SIGNS = {"dif": "d", "dot": ".", "dagger": "†", "star": "⋆"}
_NUMBER = r"^\(([A-Za-z0-9.'*†⋆-]{1,12})\)$"


def spell(generation: Generation, pieces: Sequence[bytes]) -> list[str]:
    """Each token's text. A character that is cut in two goes with the token that ends it."""
    if generation.complete and any(token < RESERVED for token in generation.tokens):
        raise DecodingError("The model wrote a reserved token.")
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        texts = [decoder.decode(pieces[token]) for token in generation.tokens]
        decoder.decode(b"", final=generation.complete)
    except UnicodeDecodeError:
        raise DecodingError("The model wrote invalid UTF-8.") from None
    return texts


def to_formula(generation: Generation, texts: Sequence[str]) -> Formula:
    """The tokens' texts, literally."""
    text, doubts = "", []
    for piece, probability in zip(texts, generation.probabilities, strict=False):
        start, text = len(text), text + piece
        if probability < _DOUBTFUL_TOKEN and piece.strip():
            doubts.append(Doubt(start + piece.startswith(" "), len(text), probability))
    if not text.strip():
        raise DecodingError("The model found no formula in the picture.")
    if not generation.complete:
        warning = "The reading is incomplete: crop the picture to one formula, or to a part."
        return Formula(text, False, False, 0.0, tuple(doubts), (warning,))
    if problem := compiler.problem(text):
        return Formula(text, True, False, 0.0, tuple(doubts), (problem,))
    return Formula(text, True, True, math.prod(generation.probabilities), tuple(doubts))


def to_number(typst: str) -> str | None:
    """What stands between the brackets of an equation number, as plain text."""
    plain = re.sub(_NUMBER_MARKUP, lambda found: found[1] or "", typst)
    for name, sign in _NUMBER_SIGNS.items():
        plain = plain.replace(name, sign)
    found = re.match(_NUMBER, plain)
    return found[1] if found else None


def is_looping(tokens: Sequence[int]) -> bool:
    """Whether the tokens end in more repetition than a row of zeros or a matrix has."""
    if len(tokens) < _LOOP_TOKENS or len(tokens) % 8:
        return False
    for period in range(1, _LONGEST_LOOP + 1):
        span = max(_LOOP_TOKENS, period * _LOOP_ROUNDS) * (1 + (period > 6))
        if span <= len(tokens) and tokens[-span:-period] == tokens[period - span :]:
            return True
    return False
