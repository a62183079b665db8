"""Which of a picture's ink is the formula, and which is its number. Distances are in ems."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from glimt.errors import InputError
from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, area, bounds, rows_of, share

_RECEIPT = "The picture seems to be a receipt, not a formula: use glimt receipt."
_HANDWRITING = "The picture seems to be handwriting, and glimt reads only print: type this one."
_FIGURE = "The picture seems to be a drawing or a photo, not a formula: crop it to one formula."
_TEXT = "The picture seems to be text, not one formula: crop it to one, or use glimt page."
_SEVERAL = "The picture seems to hold several formulas: crop it to one, or use glimt page."

_SURE_PROSE = 0.8  # the probability at which words beside a formula are left out
_POSSIBLE = 0.15  # that it is math, at which ink near a formula is read with it
_LIKELY = 0.35  # the same for faint ink, as paper's grain is faint too
_FEW = 12  # pieces: too few to tell a word or a figure from a formula
_PARAGRAPH = 4  # lines of prose; a crop with more was not meant for one formula
_RIVAL = 0.3  # of a formula's ink, at which a second one is no stray
_ROW_GAP, _ACCENT_GAP, _BESIDE, _PUNCTUATION = 0.12, 0.22, 3.0, 0.45
_SCRAP, _EDGE = 0.3, 0.15  # the width of a glyph's cut-off side; how near the edge it may end
_FAINT = 110


@dataclass(frozen=True)
class Located:
    formula: list[Piece]
    #: The same with the words that were left out on its line, or empty if there are none.
    with_words: list[Piece]
    #: The same with the clutter that touches on its ends, which may be brackets; or empty.
    with_rules: list[Piece]
    #: The same without scraps at the picture's sides, which may be a neighbour's; or empty.
    without_scraps: list[Piece]
    numbers: list[list[Piece]]
    #: What else the picture may be, for when the formula proves unreadable.
    suspicion: str | None


def locate(pieces: Sequence[Piece], em: float, shape: tuple[int, ...]) -> Located:
    """Raises InputError, saying what the picture seems to be, unless it has one formula."""
    text = [piece for piece in pieces if _is_text(piece)] or list(pieces)
    if refusal := _other_picture(text, 1):
        raise InputError(refusal)
    suspicion = _other_picture(text, 1 / 3)
    prose = [piece for piece in text if piece.kinds[Kind.PROSE] >= 0.5]
    lines = sum(len(row) > _FEW for row in rows_of(prose, -_ROW_GAP * em))
    numbers = _numbers(text, em)
    numbered = {piece for number in numbers for piece in number}
    rows = rows_of((p for p in text if p.math > 0.5 and p not in numbered), _ROW_GAP * em)
    displays, inlines = [], []
    for row in rows:
        words = _on_row(prose, row)
        is_inline = share(row, Kind.INLINE) > share(row, Kind.DISPLAY) and _are_words(words)
        if is_inline:
            inlines.append((row, words))
        else:
            displays.append(row)
    if displays and area(max(displays, key=area)) >= _RIVAL * max(
        (area(row) for row, _ in inlines), default=0
    ):
        seeds = _one_display(displays, prose, em, shape)
    elif inlines and lines < _PARAGRAPH - 1:
        seeds = _one_inline(inlines, prose, em)
    elif len(text) <= _FEW:
        return Located(text, [], [], [], [], suspicion)
    else:
        raise InputError(_TEXT)
    _, top, _, bottom = bounds(seeds)
    own = [number for number in numbers if top - em / 2 < number[0].y < bottom + em / 2]
    others = [piece for piece in pieces if piece not in numbered]
    formula, words = _completed(seeds, others, em, shape)
    if bounds(formula) != bounds(seeds):  # a tall bracket brings its own indices
        formula, words = _completed(formula, others, em, shape)
    if lines > _PARAGRAPH or (lines > 1 and share(formula, Kind.PROSE) > _POSSIBLE):
        raise InputError(_TEXT)
    rules = _rules_beside(formula, others, em)
    whole = [p for p in formula if p.right > _SCRAP * em or p.left]
    whole = [p for p in whole if p.left < shape[1] - _SCRAP * em or p.right < shape[1]]
    return Located(
        formula,
        formula + words if words else [],
        formula + rules if rules else [],
        whole if len(whole) < len(formula) else [],
        own,
        suspicion,
    )


def _is_text(piece: Piece) -> bool:
    """Faint ink must be surer, as paper's lines and grain are faint too."""
    return piece.kinds[Kind.CLUTTER] < (0.5 if piece.peak >= _FAINT else _POSSIBLE)


def _other_picture(text: Sequence[Piece], strictness: float) -> str | None:
    for kind, fewest, least, message in (
        (Kind.RECEIPT, 3 * _FEW, 0.5, _RECEIPT),
        (Kind.HANDWRITING, 3, 0.8, _HANDWRITING),
        (Kind.FIGURE, _FEW, 0.8, _FIGURE),
    ):
        if len(text) >= fewest and share(text, kind) > strictness * least:
            return message
    return None


def _on_row(pieces: Sequence[Piece], row: Sequence[Piece]) -> list[Piece]:
    _, top, _, bottom = bounds(row)
    return [piece for piece in pieces if top <= piece.y <= bottom]


def _are_words(pieces: Sequence[Piece]) -> bool:
    return len(pieces) > 1 and share(pieces, Kind.PROSE) > _SURE_PROSE


def _is_cut(piece: Piece, shape: tuple[int, ...]) -> bool:
    return not (piece.top and piece.left and piece.bottom < shape[0] and piece.right < shape[1])


def _rules_beside(formula: Sequence[Piece], pieces: Sequence[Piece], em: float) -> list[Piece]:
    left, top, right, bottom = bounds(formula)
    return [
        piece
        for piece in pieces
        if (left - em / 2 < piece.right <= left or right <= piece.left < right + em / 2)
        and piece.top < (top + bottom) / 2 < piece.bottom
        and not _is_text(piece)
    ]


def _one_display(
    rows: list[list[Piece]], prose: Sequence[Piece], em: float, shape: tuple[int, ...]
) -> list[Piece]:
    """Rows with no line of prose between them are one formula."""
    blocks = [list(rows[0])]
    for above, row in pairwise(rows):
        start, end = bounds(above)[3], bounds(row)[1]
        if _are_words([piece for piece in prose if start <= piece.top and piece.bottom <= end]):
            blocks.append([])
        blocks[-1] += row
    largest, *others = sorted(blocks, key=area, reverse=True)
    whole = (block for block in others if not any(_is_cut(piece, shape) for piece in block))
    if any(area(block) > _RIVAL * area(largest) for block in whole):
        raise InputError(_SEVERAL)
    return largest


def _one_inline(
    lines: list[tuple[list[Piece], list[Piece]]], prose: Sequence[Piece], em: float
) -> list[Piece]:
    """The formula that outweighs all others in the text; or a line's, with the words between."""
    runs: list[list[Piece]] = []
    for row, words in lines:
        end = None
        for piece in sorted(row, key=lambda piece: piece.left):
            if end is None or _are_words([word for word in words if end <= word.x <= piece.left]):
                runs.append([])
            runs[-1].append(piece)
            end = max(end or 0, piece.right)
    largest = max(runs, key=area)
    row, words = next(line for line in lines if largest[0] in line[0])
    left, _, right, _ = bounds(row)
    if area(row) > area(word for word in words if left < word.x < right):
        largest = largest if area(largest) > (1 - _RIVAL / 2) * area(row) else row
    rivals = sum(area(run) for run in runs) - area(largest)
    if rivals > area(largest) or area(prose) > 12 * area(largest):
        raise InputError(_TEXT)
    return largest


def _completed(
    seeds: list[Piece], pieces: Sequence[Piece], em: float, shape: tuple[int, ...]
) -> tuple[list[Piece], list[Piece]]:
    """With the doubtful ink round it, as losing a mark is worse; and the words left out."""
    left, top, right, bottom = bounds(seeds)
    known = set(seeds)
    near = [p for p in pieces if top - em / 2 < p.y < bottom + em / 2 and p not in known]
    formula = list(seeds)
    sides: tuple[list[Piece], list[Piece]] = [], []
    for piece in near:
        is_beside = not left < piece.x < right
        if _is_text(piece) and is_beside and top < piece.y < bottom + _ROW_GAP * em:
            sides[piece.x > left].append(piece)
        elif left - _BESIDE * em < piece.x < right + _BESIDE * em and _belongs(
            piece, seeds, em, shape, is_within=not is_beside and top < piece.y < bottom
        ):
            formula.append(piece)
    left_out = []
    for side in sides:
        if _are_words(side) or (
            all(
                _is_cut(p, shape) and p.math < _POSSIBLE and p.size > _PUNCTUATION * em
                for p in side
            )
        ):
            left_out += side
        else:
            formula += side
    return formula, left_out


def _belongs(
    piece: Piece, seeds: Sequence[Piece], em: float, shape: tuple[int, ...], is_within: bool
) -> bool:
    is_sliver = not piece.top or piece.bottom == shape[0]
    if is_within and _is_text(piece):
        return True
    if piece.math > (0.5 if is_sliver else _POSSIBLE if piece.peak >= _FAINT else _LIKELY):
        return True
    if piece.peak < _FAINT or piece.kinds[Kind.PROSE] > _SURE_PROSE:
        return False
    is_accent = piece.bottom - piece.top < _PUNCTUATION * em and any(
        seed.left < piece.x < seed.right + _ACCENT_GAP * em
        and 0 <= seed.top - piece.bottom < _ACCENT_GAP * em
        for seed in seeds
    )
    is_clear = _EDGE * em < piece.left and piece.right < shape[1] - _EDGE * em
    is_mark = is_within or (is_clear and 0.07 * em < piece.size < 1.5 * _PUNCTUATION * em)
    return (is_accent and piece.size < em) or (is_mark and not _is_cut(piece, shape))


def _numbers(text: Sequence[Piece], em: float) -> list[list[Piece]]:
    """From the top down: runs of pieces that are mostly a number, and stand apart."""
    numbers = []
    for row in rows_of((piece for piece in text if piece.kinds[Kind.NUMBER] > _POSSIBLE), 0):
        runs: list[list[Piece]] = []
        for piece in sorted(row, key=lambda piece: piece.left):
            if not runs or piece.left - runs[-1][-1].right > em:
                runs.append([])
            runs[-1].append(piece)
        numbers += [run for run in runs if len(run) > 2 and share(run, Kind.NUMBER) > 0.4]
    return [number for number in numbers if not _adjoins_math(number, text, em)]


def _adjoins_math(run: Sequence[Piece], text: Sequence[Piece], em: float) -> bool:
    """As a last argument does, such as (M)."""
    left, top, right, bottom = bounds(run)
    reach = _PUNCTUATION * em
    return any(
        left - reach < p.right and p.left < right + reach and p.top < bottom and top < p.bottom
        for p in text
        if p.kinds[Kind.NUMBER] <= _POSSIBLE and p.math > 0.5
    )
