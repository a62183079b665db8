"""The whole network: picture to glyphs, glyphs and question to memory, memory to tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from glimt.receipt.vqa.tokenizer import BOS, EOS, MAX_TOKENS, PAD
from glimt.train.models.glyphs.network import vision
from glimt.train.models.glyphs.network.decoder import (
    LAST_TAG,
    DecoderInput,
    PointerDecoder,
    token_probabilities,
)
from glimt.train.models.glyphs.network.memory import Memory, MemoryEncoder
from glimt.train.models.glyphs.network.order import arrange
from glimt.train.models.glyphs.network.question import Matcher, QuestionEncoder
from glimt.train.models.glyphs.network.tagger import TOP_K, Glyphs, Tagger
from glimt.train.models.glyphs.network.vision import (
    DUMMY_SCORE,
    Detections,
    GlyphDetector,
    GlyphEncoder,
)

#: A peak that is likelier than this to be background is dropped. The tagger judges the rest.
MAX_BACKGROUND = 0.8


@dataclass(frozen=True)
class Config:
    """The widths of a network's parts. `asdict` gives its JSON form."""

    finder: int = 48  # the glyph detector
    namer: tuple[int, ...] = (24, 32, 64, 96)  # the glyph encoder
    tagger: int = 128
    tagger_layers: int = 6
    asker: int = 96  # the question encoder
    writer: int = 160  # the decoder

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "namer": tuple(values["namer"])})


SIZES = {"glyphs": Config()}


class Encoded(NamedTuple):
    """A row for each question."""

    memory: Memory
    intent: Tensor
    family: Tensor
    similarity: Tensor


class State(NamedTuple):
    """The decoder's recurrent state, as `DecoderInput` describes it. It starts as zeros."""

    history: Tensor
    run: Tensor
    cursor: Tensor
    #: Whether the last token was copied.
    copied: Tensor


class GlyphNet(nn.Module):
    """Its attributes and `Config`'s fields are keys of stored checkpoints, and can't be renamed."""

    def __init__(self, config: Config, tokens: Sequence[str]) -> None:
        super().__init__()
        self.config = config
        self.finder = GlyphDetector(config.finder)
        self.namer = GlyphEncoder(config.namer, tokens)
        self.tagger = Tagger(config.tagger, config.tagger_layers, tokens)
        self.describer = MemoryEncoder(config.tagger, config.writer, tokens)
        self.asker = QuestionEncoder(config.asker, config.writer, len(tokens))
        self.matcher = Matcher(tokens)
        self.writer = PointerDecoder(config.writer, len(tokens))

    def recognise(self, image: Tensor) -> tuple[Glyphs, Detections]:
        """The glyphs of one picture [1, 1, H, W]. A blank one has only the dummy glyph."""
        detected = vision.peaks(self.finder(vision.normalise_contrast(image))[0])
        logits, space = self.namer(vision.crops(image, detected))
        probabilities = logits.softmax(-1)
        real = (probabilities[:, PAD] < MAX_BACKGROUND) & (detected.score > DUMMY_SCORE)
        kept = (real | ((real.sum() == 0) & (detected.score == DUMMY_SCORE))).nonzero()[:, 0]
        order, line, measures = arrange(detected.take(kept))
        kept = kept[order]
        best, tokens = probabilities[kept].topk(TOP_K)
        fields = (real[kept], line, measures, tokens, best, space[kept].sigmoid())
        return Glyphs(*(field[None] for field in fields)), detected.take(kept)

    def encode(self, glyphs: Glyphs, question: Tensor, family: Tensor) -> tuple[Encoded, Tensor]:
        """Any number of questions about one picture, and the router's logits."""
        tagged, asked = self.tagger(glyphs), self.asker(question, family)
        similarity = self.matcher(question[None], asked.mentioned[None] > 0, tagged)[0]
        rows = torch.zeros_like(family)
        memory = Memory(*(field[rows] for field in self.describer(tagged, glyphs.real)))
        return Encoded(memory, asked.intent, asked.family, similarity), asked.router_logits

    def step(self, token: Tensor, state: State, encoded: Encoded) -> tuple[Tensor, State]:
        """The log-probabilities [B, vocabulary] after one more token [B]."""
        memory, intent, family, similarity = encoded
        token = torch.where(state.copied, self.writer.copy, token)
        history = torch.maximum(state.history, self.writer.trace(token))
        run = torch.where(token <= LAST_TAG, 0, state.run + 1)
        inputs = (token, history, run, state.cursor, intent, family, similarity)
        output = self.writer(DecoderInput(*(field[:, None] for field in inputs)), memory)
        probabilities = token_probabilities(output, memory)

        # The likeliest token counts as copied if most of its chance comes from copying.
        best = probabilities.argmax(-1, keepdim=True)
        generated = output.choices[:, 0].softmax(-1).gather(1, best)
        copied = (2 * generated < probabilities.gather(1, best))[:, 0]
        spelled_so = (memory.spellings * (memory.candidates == best[..., None])).sum(-1)
        source = (output.pointer[:, 0] + (spelled_so + 1e-30).log()).argmax(-1)
        cursor = torch.where(copied, source, state.cursor)
        return (probabilities + 1e-12).log(), State(history, run, cursor, copied)

    @torch.no_grad()
    def generate(self, encoded: Encoded, limit: int = MAX_TOKENS - 1) -> Tensor:
        """Up to `limit` greedy ids a row, without <bos>; a row that ends early repeats <eos>."""
        zeros = torch.zeros_like(encoded.family)
        state = State(torch.zeros_like(encoded.intent), zeros, zeros, zeros.bool())
        tokens = [zeros + BOS]
        while len(tokens) <= limit and not (tokens[-1] == EOS).all():
            logits, state = self.step(tokens[-1], state, encoded)
            tokens.append(torch.where(tokens[-1] == EOS, EOS, logits.argmax(-1)))
        return torch.stack(tokens[1:], dim=1)
