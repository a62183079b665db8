"""A small head that guesses a whole reading at once, for the decoder to check.

For each visit to a keypoint it guesses a leg: the keypoint that is pointed at next, the markup that
comes first, and that keypoint's token. It only saves time, and has no say in the reading.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.decoding import EOS
from glimt.train.models.formula.detection import IGNORED
from glimt.train.models.formula.layers import POINTER_WIDTH, RELATION, pointing, select
from glimt.train.models.formula.vocabulary import PAD, Vocabulary

VISITS = 2  # a fraction's rule is pointed at again by its comma

#: A leg's markup has slots for what it closes, from its start, and for the rest, from its end.
_CLOSING, _OPENING = 3, 5


class Legs(NamedTuple):
    """The targets for each of a batch's tokens [B, T]; IGNORED where no leg starts."""

    visits: Tensor
    ends: Tensor  # the keypoint, or 0 for the end of the formula
    markup: Tensor  # [B, T, slots], as indices of `DraftHead.markup`
    tokens: Tensor


class DraftHead(nn.Module):
    markup: Tensor
    markup_of_token: Tensor
    is_closing: Tensor

    def __init__(self, width: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        markup, hidden = torch.tensor(vocabulary.markup()), 2 * width
        of_token = torch.full((len(vocabulary.pieces),), IGNORED)
        of_token[markup] = torch.arange(len(markup))
        is_closing = torch.tensor([piece in (b")", b'"') for piece in vocabulary.pieces])
        self.register_buffer("markup", markup, persistent=False)
        self.register_buffer("markup_of_token", of_token, persistent=False)
        self.register_buffer("is_closing", is_closing, persistent=False)
        self.visit_embedding = nn.Parameter(torch.randn(VISITS, width) * 0.5)
        self.start = nn.Linear(width, hidden)
        self.query = nn.Linear(hidden, POINTER_WIDTH + RELATION)
        self.key = nn.Linear(width, POINTER_WIDTH, bias=False)
        self.join = nn.Linear(hidden + width + RELATION, hidden)
        self.mix = nn.Linear(hidden, width)
        self.slots = nn.Linear(width, (_CLOSING + _OPENING) * len(markup))
        self.glyph = nn.Linear(width, width)

    def point(
        self, states: Tensor, relations: Tensor, starts: Tensor, visits: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For legs [B, L]: their features, their relations and the scores of their ends."""
        x = F.gelu(self.start(select(states, starts) + F.embedding(visits, self.visit_embedding)))
        relations = select(relations, starts)
        return x, relations, pointing(self.query(x), self.key(states), relations, 1.0)

    def spell(
        self, x: Tensor, relations: Tensor, states: Tensor, ends: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The markup's logits, and what to add to the end's own state to tell its token."""
        places = ends[..., None, None] + torch.zeros(RELATION, dtype=ends.dtype, device=ends.device)
        offsets = relations.gather(2, places).squeeze(2)
        x = x + F.gelu(self.join(torch.cat([x, select(states, ends), offsets], dim=-1)))
        x = F.gelu(self.mix(x))
        slots = self.slots(x)
        return slots.reshape(*slots.shape[:2], _CLOSING + _OPENING, -1), self.glyph(x)

    def legs(self, tokens: Tensor, pointers: Tensor) -> Legs:
        """Of labels from BOS on, whose pointers are 0 for no keypoint and negative if unknown."""
        count = tokens.shape[1]
        steps = torch.arange(count, device=tokens.device)

        def following(is_stop: Tensor) -> Tensor:
            stops = F.pad(steps.where(is_stop, count - 1)[:, 1:], (0, 1), value=count - 1)
            return stops.flip(1).cummin(1).values.flip(1)

        last = following((pointers != 0) | (tokens == EOS))
        middle = following(~self.is_closing[tokens]).minimum(last)
        visits = (pointers[..., None] == pointers[:, None]).tril(-1).sum(-1)
        ends = pointers.gather(1, last)
        is_leg = ((pointers > 0) | (steps == 0)) & (ends >= 0) & (visits < VISITS)
        slots = torch.arange(_OPENING, device=tokens.device)
        closing = steps[:, None] + 1 + slots[:_CLOSING]
        opening = last[..., None] - _OPENING + slots
        places = torch.cat([closing.expand(len(tokens), -1, -1), opening], dim=-1)
        is_used = torch.cat([closing < middle[..., None], opening >= middle[..., None]], dim=-1)
        markup = tokens.gather(1, places.clamp(0, count - 1).flatten(1)).view_as(places)
        return Legs(
            visits.clamp(max=VISITS - 1),
            ends.where(is_leg, IGNORED),
            self.markup_of_token[markup.where(is_used, PAD)].where(is_leg[..., None], IGNORED),
            tokens.gather(1, last).where(is_leg, IGNORED),
        )
