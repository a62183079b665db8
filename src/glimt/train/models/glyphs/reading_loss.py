"""Teaches the tagger and the writer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.glyphs.lessons import IGNORED, Script, Sheet
from glimt.train.models.glyphs.network import MOST_DOUBT, GlyphNet
from glimt.train.models.glyphs.sight_loss import Named
from glimt.train.models.glyphs.tagger import READINGS, Seen, Tagged
from glimt.train.models.glyphs.writer import Steps

_KEPT = 64  # readings of each token
_SPACE_ERRORS = 0.015


class Misreadings(nn.Module):
    """The namer's latest readings of each token, to stand in for it where there are no pixels."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        own = F.pad(torch.arange(vocabulary)[:, None, None], (0, READINGS - 1))
        self.tokens = nn.Buffer(own.repeat(1, _KEPT, 1).short())
        self.probabilities = nn.Buffer(torch.eye(READINGS)[0].repeat(vocabulary, _KEPT, 1).half())

    @torch.no_grad()
    def note(self, named: Named) -> None:
        shares = named.logits.softmax(-1)
        passed = shares[:, PAD] < MOST_DOUBT
        best, tokens = shares[passed].topk(READINGS)
        true = named.token[passed]
        places = torch.randint_like(true, _KEPT)
        # A place that is drawn twice must get both halves of one reading.
        _, inverse = (true * _KEPT + places).unique(return_inverse=True)
        order = torch.arange(len(true), device=true.device)
        last = torch.zeros_like(order).scatter_reduce(0, inverse, order, "amax")[inverse]
        self.tokens[true, places] = tokens[last].short()
        self.probabilities[true, places] = best[last].half()

    def seen(self, sheet: Sheet) -> Seen:
        """The glyphs as the namer might have read them."""
        # A character that is misread once in a print is likely to be misread all through it.
        habits = torch.randint(
            _KEPT, (len(sheet.token), len(self.tokens)), device=self.tokens.device
        )
        fresh = torch.randint_like(sheet.token, 2 * _KEPT)
        places = torch.where(fresh < _KEPT, fresh, habits.gather(1, sheet.token))
        tokens, shares = self.tokens[sheet.token, places], self.probabilities[sheet.token, places]
        unsure = torch.rand_like(sheet.spaced) < 4 * _SPACE_ERRORS
        sureness = torch.where(unsure, 1.3, 7.0) + 2 * torch.randn_like(sheet.spaced)
        space = ((2 * sheet.spaced - 1) * sureness).sigmoid()
        return Seen(sheet.real, sheet.line, sheet.measures, tokens.long(), shares.float(), space)


def reading_loss(
    net: GlyphNet, seen: Seen, sheet: Sheet, script: Script
) -> tuple[Tensor, dict[str, Tensor]]:
    """The tagger's and the writer's loss together, and its parts."""
    tagged = net.tagger(seen)
    losses, exact = writing_loss(net, tagged, sheet.real, script)
    losses |= tagging_loss(tagged, sheet)
    return torch.stack(list(losses.values())).sum(), losses | {"forced_exact": exact}


def tagging_loss(tagged: Tagged, sheet: Sheet) -> dict[str, Tensor]:
    """Each loss is a mean over the glyphs that it applies to."""
    valued = sheet.role > 0
    right = tagged.candidates == sheet.spelling[..., None]
    spelling = -(tagged.spellings.softmax(-1) * right).sum(-1).clamp(min=1e-9).log()
    flags = F.binary_cross_entropy_with_logits(tagged.flags, sheet.flags, reduction="none")
    return {
        "roles": _mean(_entropy(tagged.roles, sheet.role), sheet.real),
        "flags": _mean(flags.sum(-1), valued),
        "rows": _mean(_entropy(tagged.rows, sheet.row), valued),
        "spelling": _mean(spelling, valued & right.any(-1)),
    }


def writing_loss(
    net: GlyphNet, tagged: Tagged, real: Tensor, script: Script
) -> tuple[dict[str, Tensor], Tensor]:
    """The losses, and the share of questions whose every weighty step is right."""
    receipts = torch.arange(len(real), device=real.device)[:, None]
    asked = net.asker(script.questions.flatten(0, 1), script.families.flatten())
    mentioned = asked.mentioned.view(script.mentioned.shape)
    known = script.mentioned != IGNORED
    with torch.no_grad():
        chosen = torch.where(known, script.mentioned, mentioned) > 0
        likeness = net.matcher(script.questions, chosen, tagged)

    # Raising each question's traces above the last one's starts its history afresh.
    floor = 2 * script.owner[..., None]
    history = (net.writer.trace(script.previous) + floor).cummax(1)[0] - floor
    meaning = asked.meaning.unflatten(0, script.families.shape)
    own = (each[receipts, script.owner] for each in (meaning, script.families, likeness))
    steps = Steps(script.previous, history, script.run, script.cursor, *own)
    written = net.writer(steps, net.describer(tagged, real))

    mention = F.binary_cross_entropy_with_logits(
        mentioned, script.mentioned.clamp(min=0).float(), reduction="none"
    )
    losses = {
        "loss": _mean(_entropy(written.choices, script.choice), script.weight),
        "pointer": _mean(_entropy(written.pointer, script.pointer), script.weight),
        "router": 0.1 * F.cross_entropy(asked.router_logits, script.families.flatten()),
        "mention": _mean(mention, known & (script.questions != PAD)),
    }
    astray = (written.pointer.argmax(-1) != script.pointer) & (script.choice == net.writer.copy)
    wrong = ((written.choices.argmax(-1) != script.choice) | astray) & (script.weight == 1)
    mistakes = torch.zeros_like(script.families).scatter_add(1, script.owner, wrong.long())
    return losses, (mistakes == 0).float().mean()


def _entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    each = F.cross_entropy(logits.flatten(0, -2), wanted.flatten(), reduction="none")
    return each.view(wanted.shape)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
