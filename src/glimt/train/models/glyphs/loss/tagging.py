"""Losses of the tagger and the decoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.glyphs.data.targets import IGNORED, DecoderTargets, TagTargets
from glimt.train.models.glyphs.loss.detection import Predictions
from glimt.train.models.glyphs.network import MAX_BACKGROUND, GlyphNet
from glimt.train.models.glyphs.network.decoder import DecoderInput
from glimt.train.models.glyphs.network.tagger import TOP_K, Glyphs, Tagged

_KEPT = 64  # predictions for each token
_SPACE_ERRORS = 0.015


class ConfusionBank(nn.Module):
    """The glyph encoder's latest predictions for each token, replayed when there are no pixels."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        own = F.pad(torch.arange(vocabulary)[:, None, None], (0, TOP_K - 1))
        self.tokens = nn.Buffer(own.repeat(1, _KEPT, 1).short())
        self.probabilities = nn.Buffer(torch.eye(TOP_K)[0].repeat(vocabulary, _KEPT, 1).half())

    @torch.no_grad()
    def record(self, predicted: Predictions) -> None:
        shares = predicted.logits.softmax(-1)
        passed = shares[:, PAD] < MAX_BACKGROUND
        best, tokens = shares[passed].topk(TOP_K)
        true = predicted.token[passed]
        places = torch.randint_like(true, _KEPT)
        # A place that is drawn twice must get the tokens and probabilities of one prediction.
        _, inverse = (true * _KEPT + places).unique(return_inverse=True)
        order = torch.arange(len(true), device=true.device)
        last = torch.zeros_like(order).scatter_reduce(0, inverse, order, "amax")[inverse]
        self.tokens[true, places] = tokens[last].short()
        self.probabilities[true, places] = best[last].half()

    def replay(self, tags: TagTargets) -> Glyphs:
        """The glyphs as the glyph encoder might have read them."""
        # A character that is misread once in a print is likely to be misread all through it.
        usual = torch.randint(_KEPT, (len(tags.token), len(self.tokens)), device=self.tokens.device)
        fresh = torch.randint_like(tags.token, 2 * _KEPT)
        places = torch.where(fresh < _KEPT, fresh, usual.gather(1, tags.token))
        tokens, shares = self.tokens[tags.token, places], self.probabilities[tags.token, places]
        doubtful = torch.rand_like(tags.spaced) < 4 * _SPACE_ERRORS
        margin = torch.where(doubtful, 1.3, 7.0) + 2 * torch.randn_like(tags.spaced)
        space = ((2 * tags.spaced - 1) * margin).sigmoid()
        return Glyphs(tags.real, tags.line, tags.measures, tokens.long(), shares.float(), space)


def tagging_loss(
    net: GlyphNet, glyphs: Glyphs, tags: TagTargets, steps: DecoderTargets
) -> tuple[Tensor, dict[str, Tensor]]:
    """The sum of the tagger's and the decoder's losses, and its parts."""
    tagged = net.tagger(glyphs)
    losses, exact = decoder_losses(net, tagged, tags.real, steps)
    losses |= _tagger_losses(tagged, tags)
    return torch.stack(list(losses.values())).sum(), losses | {"forced_exact": exact}


def _tagger_losses(tagged: Tagged, tags: TagTargets) -> dict[str, Tensor]:
    """Each loss is a mean over the glyphs that it applies to."""
    valued = tags.role > 0
    right = tagged.candidates == tags.spelling[..., None]
    spelling = -(tagged.spellings.softmax(-1) * right).sum(-1).clamp(min=1e-9).log()
    flags = F.binary_cross_entropy_with_logits(tagged.flags, tags.flags, reduction="none")
    return {
        "roles": _mean(_entropy(tagged.roles, tags.role), tags.real),
        "flags": _mean(flags.sum(-1), valued),
        "rows": _mean(_entropy(tagged.rows, tags.row), valued),
        "spelling": _mean(spelling, valued & right.any(-1)),
    }


def decoder_losses(
    net: GlyphNet, tagged: Tagged, real: Tensor, steps: DecoderTargets
) -> tuple[dict[str, Tensor], Tensor]:
    """The losses, and the share of questions whose every step of full weight is right."""
    receipts = torch.arange(len(real), device=real.device)[:, None]
    asked = net.asker(steps.questions.flatten(0, 1), steps.families.flatten())
    mentioned = asked.mentioned.view(steps.mentioned.shape)
    known = steps.mentioned != IGNORED
    with torch.no_grad():
        chosen = torch.where(known, steps.mentioned, mentioned) > 0
        similarity = net.matcher(steps.questions, chosen, tagged)

    # One cummax serves all the questions: each one's traces are lifted above those before.
    floor = 2 * steps.owner[..., None]
    history = (net.writer.trace(steps.previous) + floor).cummax(1)[0] - floor
    intent = asked.intent.unflatten(0, steps.families.shape)
    own = (each[receipts, steps.owner] for each in (intent, steps.families, similarity))
    inputs = DecoderInput(steps.previous, history, steps.run, steps.cursor, *own)
    output = net.writer(inputs, net.describer(tagged, real))

    mention = F.binary_cross_entropy_with_logits(
        mentioned, steps.mentioned.clamp(min=0).float(), reduction="none"
    )
    losses = {
        "loss": _mean(_entropy(output.choices, steps.choice), steps.weight),
        "pointer": _mean(_entropy(output.pointer, steps.pointer), steps.weight),
        "router": 0.1 * F.cross_entropy(asked.router_logits, steps.families.flatten()),
        "mention": _mean(mention, known & (steps.questions != PAD)),
    }
    misplaced = (output.pointer.argmax(-1) != steps.pointer) & (steps.choice == net.writer.copy)
    wrong = ((output.choices.argmax(-1) != steps.choice) | misplaced) & (steps.weight == 1)
    mistakes = torch.zeros_like(steps.families).scatter_add(1, steps.owner, wrong.long())
    return losses, (mistakes == 0).float().mean()


def _entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    each = F.cross_entropy(logits.flatten(0, -2), wanted.flatten(), reduction="none")
    return each.view(wanted.shape)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
