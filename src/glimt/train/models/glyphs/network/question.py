"""Encodes a question, and compares the name or amount that it mentions with every cell."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.glyphs.network.layers import (
    HEADS,
    MASKED,
    Attention,
    FeedForward,
    Neighbours,
    one_hot,
)
from glimt.train.models.glyphs.network.tagger import Tagged
from glimt.train.models.receipt.network.layers import Adapters

#: How many similarities `Matcher` gives.
SIMILARITIES = 5

_LONGEST_MENTION, _LONGEST_TOKEN = 32, 12  # characters


class EncodedQuestion(NamedTuple):
    """A row for each question."""

    #: The question as one vector.
    intent: Tensor
    router_logits: Tensor
    family: Tensor
    #: For each token, the logit of its being part of the name or amount that is looked up.
    mentioned: Tensor


class QuestionEncoder(nn.Module):
    def __init__(self, width: int, out: int, vocabulary: int) -> None:
        super().__init__()
        self.pairs = width // HEADS // 2
        self.embedding = nn.Parameter(torch.randn(vocabulary, width) * 0.3)
        self.near, self.nearer = Neighbours(width, 3), Neighbours(width, 2)
        self.first, self.second = FeedForward(width), FeedForward(width)
        self.attention = Attention(width)
        self.norm = nn.LayerNorm(width)
        self.mention, self.router = nn.Linear(width, 1), nn.Linear(width, len(FAMILIES))
        self.out = nn.Linear(width, out)
        self.adapters = Adapters(out, 16)

    def forward(self, question: Tensor, family: Tensor) -> EncodedQuestion:
        """`question` is tokens, <eos>, then padding. A `family` of -1 asks the router."""
        real = (question != PAD)[..., None].float()
        rates = 1.5 * 200 ** -torch.linspace(0, 1, self.pairs, device=question.device)
        x = self.first(self.near(F.embedding(question, self.embedding), real))
        x = self.attention(
            x, real.cumsum(1) * rates, (1 - real.transpose(-1, -2)[:, None]) * MASKED
        )
        x = self.norm(self.second(self.nearer(x, real)))
        pooled = (x + (1 - real) * MASKED).amax(1)
        routes = self.router(pooled)
        family = torch.where(family < 0, routes.argmax(-1), family)
        intent = self.adapters(self.out(pooled)[:, None], family)[:, 0]
        return EncodedQuestion(intent, routes, family, self.mention(x)[..., 0])


class Matcher(nn.Module):
    """Compares texts by their shared letters and pairs of letters, less case, spaces and commas."""

    def __init__(self, tokens: Sequence[str]) -> None:
        super().__init__()
        spelled = torch.zeros(len(tokens), _LONGEST_TOKEN)
        for row, token in zip(spelled, tokens, strict=True):
            if len(token) == 1 or not token.startswith("<"):
                codes = [ord(each) for each in token.lower().replace(",", "")][:_LONGEST_TOKEN]
                row[: len(codes)] = torch.tensor(codes)
        self.spelled = nn.Buffer(spelled, persistent=False)

    def forward(self, question: Tensor, mentioned: Tensor, tagged: Tagged) -> Tensor:
        """[B, Q, SIMILARITIES, 1 + N], of questions [B, Q, T] and which tokens of them count."""
        codes = (self.spelled[question] * mentioned[..., None]).flatten(2)
        place = (codes > 0).float().cumsum(-1) * (codes > 0)
        mention = (one_hot(place, _LONGEST_MENTION + 2) * codes[..., None]).sum(2)[..., 1:-1]
        wanted = (mention > 0).float()[:, :, None]

        printed = self.spelled[tagged.candidates][:, None, :, :, :1]
        equal = printed == mention[:, :, None, None]
        unigrams = (equal * tagged.spellings.softmax(-1)[:, None, ..., None]).sum(3) * wanted
        before = tagged.same_cell * (tagged.offset[:, :, None] - 1 == tagged.offset[:, None])
        bigrams = unigrams[..., 1:] * (before[:, None] @ unigrams)[..., :-1]

        cells, count = tagged.same_cell[:, None], wanted.sum(-1)
        missing_unigrams = count - (cells @ unigrams).clamp(max=1).sum(-1)
        missing_bigrams = (count - 1).clamp(min=0) - (cells @ bigrams).clamp(max=1).sum(-1)
        shares = [1 - each / count.clamp(min=1) for each in (missing_unigrams, missing_bigrams)]
        similarities = [
            (-missing_unigrams).exp(),
            (-missing_bigrams).exp(),
            *shares,
            (cells.sum(-1) == count).float(),
        ]
        return F.pad(torch.stack(similarities, dim=2) * (count > 0)[..., None], (1, 0))
