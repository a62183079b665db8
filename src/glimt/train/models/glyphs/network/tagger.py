"""Tags each glyph with its field and item, and chooses among its candidate tokens by context."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.glyphs.network.layers import (
    HEADS,
    MASKED,
    Attention,
    FeedForward,
    Neighbours,
    one_hot,
)
from glimt.train.models.glyphs.network.order import MEASURES

# The order of these two lists is that of stored weights.
#: The field that a glyph is a character of. Labels, currency signs and separators have none.
ROLES = (
    *("none", "store", "addr", "phone", "date", "time"),
    *("subtotal", "tax", "total", "payment", "paid", "change"),
    *("name", "unit_price", "quantity", "amount"),  # of an item; its total is its amount
)
#: `price` is on a unit price, and on an item's total where that stands for one.
FLAGS = ("begins", "spaced", "street_no", "road_name", "price")
MOST_ROWS = 11

#: How many of the glyph encoder's best tokens are kept. A spelling is one of them, or a point.
TOP_K = 4
SPELLINGS = TOP_K + 1

_ROWS = MOST_ROWS + 1
_NAME, _AMOUNT = ROLES.index("name"), ROLES.index("amount")


class Glyphs(NamedTuple):
    """The glyphs of some pictures in reading order, each field [B, N, ...]."""

    real: Tensor
    line: Tensor
    measures: Tensor
    tokens: Tensor
    probabilities: Tensor
    #: The probability of a space before the glyph.
    space: Tensor


class Tagged(NamedTuple):
    """Logits about each glyph, and the cells that the best of them make.

    A cell is the run of glyphs of one role from one that `begins` to the next.
    """

    states: Tensor
    roles: Tensor
    flags: Tensor
    rows: Tensor
    candidates: Tensor
    spellings: Tensor
    #: The best role, and how many cells of that role have begun up to here.
    role: Tensor
    cell: Tensor
    #: [B, N, N]: 1 where two glyphs are in one cell.
    same_cell: Tensor
    #: How many glyphs of its cell come before each glyph.
    offset: Tensor

    @property
    def token(self) -> Tensor:
        """[B, N, 1]: each glyph's likeliest spelling."""
        return self.candidates.gather(-1, self.spellings.argmax(-1, keepdim=True))


class _Layer(nn.Module):
    def __init__(self, width: int, attends: bool) -> None:
        super().__init__()
        self.neighbours = Neighbours(width, 4)
        self.attention = Attention(width) if attends else None
        self.line = None if attends else nn.Linear(width, width)
        self.feed_forward = FeedForward(width)


class Tagger(nn.Module):
    def __init__(self, width: int, layers: int, tokens: Sequence[str]) -> None:
        super().__init__()
        self.point = tokens.index(".")
        self.pairs = width // HEADS // 2
        self.embedding = nn.Parameter(torch.randn(len(tokens), width) * 0.3)
        # What kind of character a token is, which a rare syllable could not learn for itself.
        self.kind_of = nn.Buffer(torch.tensor([_kind(token) for token in tokens]), persistent=False)
        self.measures = nn.Linear(MEASURES + 2 + 5, width)
        self.window = nn.Linear(3 * width, width)
        self.layers = nn.ModuleList(_Layer(width, index not in (0, 2)) for index in range(layers))
        self.norm = nn.LayerNorm(width)
        self.tags = nn.Linear(width, len(ROLES) + len(FLAGS))
        self.spell = nn.Linear(width, width // 2)
        self.spelling_embedding = nn.Parameter(torch.zeros(len(tokens), width // 2))
        self.rows = nn.Sequential(
            nn.Linear(width + 3 * _ROWS, width), nn.GELU(), nn.Linear(width, _ROWS)
        )

    def forward(self, glyphs: Glyphs) -> Tagged:
        real = glyphs.real[..., None].float()
        same_line = (glyphs.line[:, :, None] == glyphs.line[:, None]) * real.transpose(-1, -2)
        states = self._states(glyphs, real, same_line)
        roles, flags = self.tags(states).split([len(ROLES), len(FLAGS)], dim=-1)

        candidates = F.pad(glyphs.tokens, (0, 1), value=self.point)
        fit = F.embedding(candidates, self.spelling_embedding) * self.spell(states)[:, :, None]
        prior = (F.pad(glyphs.probabilities, (0, 1)) + 1e-4).log()
        spellings = prior + fit.sum(-1) + (candidates == PAD) * MASKED

        role = roles.argmax(-1) * glyphs.real
        member = one_hot(role, len(ROLES))
        begins = member * (flags[..., :1] > 0)
        cell = (begins.cumsum(1) * member).sum(-1)
        key = cell * len(ROLES) + role
        same_cell = ((key[:, :, None] == key[:, None]) & (role > 0)[:, None]).float()
        order = torch.arange(role.shape[1], device=role.device)
        offset = (same_cell * (order[:, None] > order)).sum(-1)
        so_far = (glyphs.line[:, :, None] >= glyphs.line[:, None]).float() @ begins
        counts = [one_hot(n, _ROWS) for n in (cell, so_far[..., _NAME], so_far[..., _AMOUNT])]
        rows = self.rows(torch.cat([states, *(2 * count for count in counts)], dim=-1))
        return Tagged(
            states, roles, flags, rows, candidates, spellings, role, cell, same_cell, offset
        )

    def _states(self, glyphs: Glyphs, real: Tensor, same_line: Tensor) -> Tensor:
        shares = glyphs.probabilities[..., None]
        kinds = (one_hot(self.kind_of[glyphs.tokens], 5) * shares).sum(2)
        known = [glyphs.measures, glyphs.space[..., None], glyphs.probabilities[..., :1], kinds]
        x = (F.embedding(glyphs.tokens, self.embedding) * shares).sum(2)
        x = (x + self.measures(torch.cat(known, dim=-1))) * real
        padded = F.pad(x, (0, 0, 1, 1))
        x = x + F.gelu(self.window(torch.cat([padded[:, :-2], x, padded[:, 2:]], dim=-1)))

        across, line = glyphs.measures[..., :1], glyphs.line[..., None]
        slower = torch.linspace(0, 1, self.pairs // 2, device=x.device)
        angles = torch.cat([line * 1.5 * 100**-slower, across * 12 * 100**-slower], dim=-1)
        sideways, lines = ((each - each[:, None, :, 0]).abs() for each in (across, line))
        # The four heads are biased to the glyph's column, its line, the lines around, and nothing.
        biases = torch.stack([-12 * sideways, -2 * lines, -0.5 * lines, 0 * lines], dim=1)
        bias = (biases + (1 - real[:, None, None, :, 0]) * MASKED).contiguous()
        line_mean = same_line / same_line.sum(-1, keepdim=True).clamp(min=1)
        for layer in self.layers:
            assert isinstance(layer, _Layer)
            x = layer.neighbours(x, real)
            if layer.attention:
                x = layer.attention(x, angles, bias)
            if layer.line:
                x = x + layer.line(line_mean @ x)
            x = layer.feed_forward(x)
        states: Tensor = self.norm(x)
        return states


def _kind(token: str) -> int:
    if len(token) > 1 or not token.isalnum():
        return 0
    return 1 if token.isdigit() else 2 if token.isupper() else 3 if token.islower() else 4
