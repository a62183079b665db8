"""From generated tokens to a checked result."""

import codecs
import math
from collections.abc import Sequence

from glimt.decoding import Generation
from glimt.errors import DecodingError
from glimt.formula import compiler
from glimt.formula.release import RESERVED
from glimt.formula.result import Doubt, Formula

_DOUBTFUL_TOKEN = 0.8
_LOOP_TOKENS, _LOOP_ROUNDS, _LONGEST_LOOP = 96, 6, 48


def to_formula(generation: Generation, pieces: Sequence[bytes]) -> Formula:
    """The text is kept literally. An unfinished one only loses a character that was cut in two."""
    if generation.complete and any(token < RESERVED for token in generation.tokens):
        raise DecodingError("The model wrote a reserved token.")
    decoder = codecs.getincrementaldecoder("utf-8")()
    text, doubts = "", []
    try:
        for token, probability in zip(generation.tokens, generation.probabilities, strict=False):
            start, piece = len(text), decoder.decode(pieces[token])
            text += piece
            if probability < _DOUBTFUL_TOKEN and piece.strip():
                doubts.append(Doubt(start + piece.startswith(" "), len(text), probability))
        decoder.decode(b"", final=generation.complete)
    except UnicodeDecodeError:
        raise DecodingError("The model wrote invalid UTF-8.") from None
    if not text.strip():
        raise DecodingError("The model found no formula in the picture.")
    if not generation.complete:
        warning = "The reading is incomplete: crop the picture to one formula, or to a part."
        return Formula(text, False, False, 0.0, tuple(doubts), (warning,))
    if problem := compiler.problem(text):
        return Formula(text, True, False, 0.0, tuple(doubts), (problem,))
    return Formula(text, True, True, math.prod(generation.probabilities), tuple(doubts))


def is_looping(tokens: Sequence[int]) -> bool:
    """Whether the tokens end in more repetition than a row of zeros or a matrix has."""
    if len(tokens) < _LOOP_TOKENS or len(tokens) % 8:
        return False
    for period in range(1, _LONGEST_LOOP + 1):
        span = max(_LOOP_TOKENS, period * _LOOP_ROUNDS) * (1 + (period > 6))
        if span <= len(tokens) and tokens[-span:-period] == tokens[period - span :]:
            return True
    return False
