"""The whole network: picture to glyphs, glyphs and question to memory, memory to tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from glimt.receipt.vqa.tokenizer import BOS, EOS, MAX_TOKENS, PAD
from glimt.train.models.glyphs import sight
from glimt.train.models.glyphs.asking import Asker, Matcher
from glimt.train.models.glyphs.memory import Describer, Memory
from glimt.train.models.glyphs.order import arrange
from glimt.train.models.glyphs.sight import SPARE_SCORE, Finder, Found, Namer
from glimt.train.models.glyphs.tagger import READINGS, Seen, Tagger
from glimt.train.models.glyphs.writer import LAST_TAG, Steps, Writer, probabilities

#: A peak that is likelier than this to be nothing is dropped. The tagger judges the rest.
MOST_DOUBT = 0.8


@dataclass(frozen=True)
class Shape:
    """The dimensions of a network. `asdict` gives its JSON form."""

    finder: int = 48
    namer: tuple[int, ...] = (24, 32, 64, 96)
    tagger: int = 128
    tagger_layers: int = 6
    asker: int = 96
    writer: int = 160

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "namer": tuple(values["namer"])})


SIZES = {"glyphs": Shape()}


class Encoded(NamedTuple):
    """A row for each question."""

    memory: Memory
    meaning: Tensor
    family: Tensor
    likeness: Tensor


class State(NamedTuple):
    """What the writer carries from step to step. It starts as zeros."""

    history: Tensor
    run: Tensor
    cursor: Tensor
    #: Whether the last token was copied.
    copied: Tensor


class GlyphNet(nn.Module):
    def __init__(self, shape: Shape, tokens: Sequence[str]) -> None:
        super().__init__()
        self.shape = shape
        self.finder, self.namer = Finder(shape.finder), Namer(shape.namer, tokens)
        self.tagger = Tagger(shape.tagger, shape.tagger_layers, tokens)
        self.describer = Describer(shape.tagger, shape.writer, tokens)
        self.asker, self.matcher = Asker(shape.asker, shape.writer, len(tokens)), Matcher(tokens)
        self.writer = Writer(shape.writer, len(tokens))

    def see(self, image: Tensor) -> tuple[Seen, Found]:
        """The glyphs of one picture [1, 1, H, W]. A blank one has one glyph, which isn't real."""
        found = sight.peaks(self.finder(sight.evened(image))[0])
        logits, space = self.namer(sight.views(image, found))
        shares = logits.softmax(-1)
        real = (shares[:, PAD] < MOST_DOUBT) & (found.score > SPARE_SCORE)
        kept = (real | ((real.sum() == 0) & (found.score == SPARE_SCORE))).nonzero()[:, 0]
        order, line, measures = arrange(found.take(kept))
        kept = kept[order]
        best, tokens = shares[kept].topk(READINGS)
        fields = (real[kept], line, measures, tokens, best, space[kept].sigmoid())
        return Seen(*(field[None] for field in fields)), found.take(kept)

    def encode(self, seen: Seen, question: Tensor, family: Tensor) -> tuple[Encoded, Tensor]:
        """Any number of questions about one picture, and the router's logits."""
        tagged, asked = self.tagger(seen), self.asker(question, family)
        likeness = self.matcher(question[None], asked.mentioned[None] > 0, tagged)[0]
        rows = torch.zeros_like(family)
        memory = Memory(*(field[rows] for field in self.describer(tagged, seen.real)))
        return Encoded(memory, asked.meaning, asked.family, likeness), asked.router_logits

    def step(self, token: Tensor, state: State, encoded: Encoded) -> tuple[Tensor, State]:
        """The log-probabilities [B, vocabulary] after one more token [B]."""
        memory, meaning, family, likeness = encoded
        token = torch.where(state.copied, self.writer.copy, token)
        history = torch.maximum(state.history, self.writer.trace(token))
        run = torch.where(token <= LAST_TAG, 0, state.run + 1)
        known = (token, history, run, state.cursor, meaning, family, likeness)
        written = self.writer(Steps(*(field[:, None] for field in known)), memory)
        shares = probabilities(written, memory)

        # The likeliest token counts as copied if most of its chance comes from copying.
        best = shares.argmax(-1, keepdim=True)
        own = written.choices[:, 0].softmax(-1).gather(1, best)
        copied = (2 * own < shares.gather(1, best))[:, 0]
        spells = (memory.spellings * (memory.candidates == best[..., None])).sum(-1)
        source = (written.pointer[:, 0] + (spells + 1e-30).log()).argmax(-1)
        cursor = torch.where(copied, source, state.cursor)
        return (shares + 1e-12).log(), State(history, run, cursor, copied)

    @torch.no_grad()
    def generate(self, encoded: Encoded, limit: int = MAX_TOKENS - 1) -> Tensor:
        """Up to `limit` greedy ids a row, without <bos>; a row that ends early repeats <eos>."""
        zeros = torch.zeros_like(encoded.family)
        state = State(torch.zeros_like(encoded.meaning), zeros, zeros, zeros.bool())
        tokens = [zeros + BOS]
        while len(tokens) <= limit and not (tokens[-1] == EOS).all():
            logits, state = self.step(tokens[-1], state, encoded)
            tokens.append(torch.where(tokens[-1] == EOS, EOS, logits.argmax(-1)))
        return torch.stack(tokens[1:], dim=1)
