import pytest
import torch

from glimt.receipt.vqa.tokenizer import BOS, EOS
from glimt.train.checkpoints import FILE_NAME, load_checkpoint
from glimt.train.models.receipt.network import CELLS, SIZES, ReceiptNet
from glimt.train.models.receipt.network.layers import Adapters

QUESTIONS = torch.tensor([[300, 301, 302, EOS], [400, EOS, 0, 0]])
PREFIXES = torch.tensor([[BOS, 4, 500], [BOS, 6, 12]])
FAMILIES = torch.tensor([-1, 3])


@pytest.fixture
def net():
    torch.manual_seed(0)
    return ReceiptNet(SIZES["tiny"]).eval()


def encoded(net):
    cells = torch.linspace(-3, 3, 2 * CELLS * net.config.width).sin().view(2, CELLS, -1)
    memory, padding, _, family = net.encode(cells, QUESTIONS, FAMILIES)
    return memory, padding, family


def logits(net):
    return net.decode(PREFIXES, *encoded(net))[0]


def count(net):
    return sum(parameter.numel() for parameter in net.parameters())


def test_the_full_size_has_the_cards_parameters():
    net = ReceiptNet(SIZES["full"])
    net.add_lora()
    assert count(net) == 21_834_104
    net.fold_lora()
    assert count(net) == 21_834_104 - 256_000


def test_lora_starts_as_nothing_and_folds_to_the_same(net):
    plain = logits(net)
    net.add_lora()
    assert torch.equal(logits(net), plain)
    for name, parameter in net.named_parameters():
        if "lora_up" in name:
            parameter.data.normal_(std=0.1)
    adapted = logits(net)
    net.fold_lora()
    assert not torch.allclose(adapted, plain, atol=1e-2)
    assert torch.allclose(logits(net), adapted, atol=1e-4)


def test_dropout_acts_only_in_training(net):
    plain = logits(net)
    net.set_dropout(0.1)
    assert torch.equal(logits(net), plain)
    assert not torch.equal(logits(net.train()), plain)


def test_generating_with_the_cache_equals_the_whole_prefix(net):
    for parameter in net.decoder.parameters():
        parameter.data.normal_(std=1)  # or the tied head only repeats its input
    inputs = encoded(net)
    tokens = net.generate(*inputs, limit=8)
    prefix = torch.cat([torch.full((2, 1), BOS), tokens[:, :-1]], dim=1)
    assert len(tokens.unique()) > 2
    assert torch.equal(net.decode(prefix, *inputs)[0].argmax(-1), tokens)


def test_a_slot_that_training_never_used_is_an_exact_identity(tiny_run):
    weights = load_checkpoint(tiny_run / FILE_NAME).weights
    shape, x = SIZES["tiny"], torch.randn(1, 5, SIZES["tiny"].width)
    for place in ("memory", "decoder"):
        adapters = Adapters(shape.width, shape.bottleneck)
        adapters.load_state_dict(
            {name: weights[f"net.{place}_adapters.{name}"] for name in adapters.state_dict()}
        )
        unchanged = [torch.equal(adapters(x, torch.tensor([slot])), x) for slot in range(8)]
        assert unchanged == [False] * 7 + [True]
