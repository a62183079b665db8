"""The decoder's memory: each glyph's state, with features that are computed from the tags."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.train.models.glyphs.network.layers import FeedForward, one_hot
from glimt.train.models.glyphs.network.tagger import FLAGS, MOST_ROWS, ROLES, Tagged

KEY_WIDTH = 64
#: A glyph's role, cell, index in that cell, and row.
PLACES = 4

_ROWS, _EXTREMES = MOST_ROWS + 1, 6
_FEATURES = len(ROLES) + len(FLAGS) + _ROWS + _EXTREMES + 6 * 10
_QUANTITY, _AMOUNT = ROLES.index("quantity"), ROLES.index("amount")


class Memory(NamedTuple):
    """Each field is [B, 1 + N, ...]. Slot 0 is no glyph: it sums up the receipt."""

    real: Tensor
    keys: Tensor
    values: Tensor
    places: Tensor
    #: The tokens that copying the glyph may write, and their probabilities.
    candidates: Tensor
    spellings: Tensor


class MemoryEncoder(nn.Module):
    def __init__(self, states: int, width: int, tokens: Sequence[str]) -> None:
        super().__init__()
        digits = [float(token) if token in set("0123456789") else 0.0 for token in tokens]
        self.digit_of = nn.Buffer(torch.tensor(digits), persistent=False)
        self.states, self.facts = nn.Linear(states, states), nn.Linear(_FEATURES, states)
        self.summary = nn.Linear(len(ROLES) + _ROWS, states)
        self.mix = FeedForward(states)
        self.parts = [KEY_WIDTH, width]
        self.out = nn.Linear(states, KEY_WIDTH + width)
        nn.init.normal_(self.states.weight, std=0.005)
        nn.init.normal_(self.facts.weight, std=0.3)
        nn.init.normal_(self.summary.weight, std=0.3)

    def forward(self, tagged: Tagged, real: Tensor) -> Memory:
        with torch.no_grad():
            row = tagged.rows.argmax(-1) * (tagged.role > 0)
            features = self._features(tagged, row)
            present = (tagged.roles.softmax(-1) * real[..., None]).amax(1)
            summary = torch.cat([present, one_hot(row.amax(1), _ROWS)], dim=-1)
        x = self.states(tagged.states) + self.facts(features)
        x = self.mix(torch.cat([self.summary(summary)[:, None], x], dim=1))
        keys, values = self.out(x).split(self.parts, dim=-1)
        places = torch.stack([tagged.role.float(), tagged.cell, tagged.offset, row.float()], dim=-1)
        rest = (places, tagged.candidates, tagged.spellings.detach().softmax(-1))
        slots = F.pad(real.float(), (1, 0), value=1.0) > 0
        return Memory(slots, keys, values, *(F.pad(each, (0, 0, 1, 0)) for each in rest))

    def _features(self, tagged: Tagged, row: Tensor) -> Tensor:
        """Tags, whether the row holds a column's extreme, and the cell's counts and digit sum."""
        same_cell, index = tagged.same_cell, tagged.offset
        length = same_cell.sum(-1)
        left = (length - index - 1).clamp(min=0)
        digit = self.digit_of[tagged.token]
        digit_sum = (same_cell @ digit)[..., 0]
        # A point counts as a 0, which keeps the order of amounts that have the same decimals.
        size = (same_cell * (digit[..., 0] * 10 ** left.clamp(max=12))[:, None]).sum(-1)

        is_price = (tagged.flags[..., FLAGS.index("price")] > 0) & (tagged.role > 0)
        extremes = []
        for column in (is_price, tagged.role == _QUANTITY, tagged.role == _AMOUNT):
            for signed in (-size, size):
                most = torch.where(column, signed, -1e30).amax(1, keepdim=True)
                extremes.append((column & (signed >= most)).float())
        same_row = ((row[:, :, None] == row[:, None]) & (row > 0)[:, None]).float()
        in_extreme_row = (same_row @ torch.stack(extremes, dim=-1)).clamp(max=1)

        counts = [index, left]
        for number in (length, digit_sum):
            tens = ((number + 0.5) / 10).floor()
            counts += [tens, (number - 10 * tens).round()]
        tags = [tagged.roles.softmax(-1), tagged.flags.sigmoid(), tagged.rows.softmax(-1)]
        return torch.cat([*tags, in_extreme_row, *(one_hot(n, 10) for n in counts)], dim=-1)
