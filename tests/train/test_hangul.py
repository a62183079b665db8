import json
import pickle
from itertools import islice

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont

from glimt.errors import GlimtError, InputError, ModelError
from glimt.ocr.detection import RotatedBox
from glimt.ocr.recognition import Recogniser
from glimt.runtime import Graph
from glimt.synth import fonts
from glimt.synth.lines.alphabet import CLASSES, NARROW, SYLLABLES, WIDE
from glimt.synth.lines.atlas import CELLS, Atlas
from glimt.synth.lines.lines import LONGEST, WIDTH, LinePrinter
from glimt.synth.lines.text import Writer
from glimt.synth.lines.words import read_corpus, unknown
from glimt.synth.rng import Rng
from glimt.train import runs
from glimt.train.checkpoints import load_checkpoint
from glimt.train.loop import Schedule
from glimt.train.models.hangul.batches import FREE, Tensors, collate
from glimt.train.models.hangul.network import SIZES, LineNet, frames_of
from glimt.train.models.hangul.photos import read_photos
from glimt.train.models.hangul.recipe import HangulRecipe, narrow_ctc
from glimt.train.models.hangul.wear import wear
from glimt.train.recipe import Checkpoint, Options, Stream

TEXTS = ["합계 4,500", "우유", "Tel 02", "부 가 세"]


@pytest.fixture(scope="module", autouse=True)
def only_the_bundled_fonts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLIMT_FONTS", "")
        yield


def draw(text):
    text = text.replace(" ", "  ")  # as wide as a till's space
    font = ImageFont.truetype(fonts.BUNDLED / "NotoSansCJK-Regular.otf", 34)
    picture = Image.new("RGB", (round(font.getlength(text)) + 16, 48), "white")
    ImageDraw.Draw(picture).text((8, 24), text, "black", font, "lm")
    return picture


def labelled(folder, texts, *more_rows):
    for index, text in enumerate(texts):
        draw(text).save(folder / f"{index}.png")
    rows = [{"image": f"{index}.png", "text": text} for index, text in enumerate(texts)]
    path = folder / "labels.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in [*rows, *more_rows]), "utf-8")
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hangul")
    options = Options(data=(labelled(folder, TEXTS),), data_share=1, batch=4)
    schedule = Schedule(steps=200, learning_rate=0.02, workers=0)
    tally = runs.train("hangul", folder / "run", schedule, options, size="tiny")
    runs.export(folder / "run", folder / "release")
    return folder, tally


def test_a_tiny_recogniser_learns_its_lines_and_the_reader_reads_them(trained):
    folder, tally = trained
    assert tally.validation == {"exact": 1, "characters": 1}
    recogniser = Recogniser(Graph(folder / "release" / "recogniser.onnx"))
    for text in TEXTS:
        picture = draw(text)
        strip = RotatedBox(picture.width / 2, picture.height / 2, *picture.size, 0.0)
        glyphs = recogniser.read(np.asarray(picture), strip)
        assert "".join(glyph.character for glyph in glyphs) == text


def test_a_release_gives_back_its_trainable_weights(trained):
    folder, _ = trained
    weights = load_checkpoint(folder / "run" / "model.safetensors").weights
    recovered = HangulRecipe.from_release(str(folder / "release"), Options()).network.state_dict()
    assert recovered.keys() == weights.keys()
    for name, tensor in weights.items():
        if tensor.is_floating_point():
            assert torch.equal(
                recovered[name], tensor.half().float() if tensor.dim() > 1 else tensor
            )


def test_a_release_holds_no_path_of_the_machine_that_made_it(trained):
    assert b".py" not in (trained[0] / "release" / "recogniser.onnx").read_bytes()


def test_a_damaged_release_is_refused(trained, tmp_path):
    (tmp_path / "manifest.json").write_bytes((trained[0] / "release/manifest.json").read_bytes())
    (tmp_path / "recogniser.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match="SHA-256"):
        HangulRecipe.from_release(str(tmp_path), Options())


def test_fine_tuning_starts_from_a_bundled_network_that_reads(tmp_path):
    options = Options(data=(labelled(tmp_path, TEXTS),), batch=16)
    schedule = Schedule(steps=2, workers=0)
    tally = runs.train("hangul", tmp_path / "run", schedule, options, start="bundled")
    assert tally.validation["characters"] > 0.8
    assert tally.validation["data_exact"] >= 0.75


@pytest.mark.parametrize(("size", "parameters"), [("small", 1_071_496), ("full", 3_154_432)])
def test_a_bare_file_of_weights_is_known_by_its_tensors(size, parameters):
    weights = LineNet(SIZES[size]).state_dict()
    network = HangulRecipe.from_checkpoint(Checkpoint("hangul", weights), Options()).network
    assert sum(parameter.numel() for parameter in network.parameters()) == parameters
    assert network(torch.zeros(2, 1, 32, 64)).shape == (2, 16, len(CLASSES))


def test_the_narrow_loss_and_its_gradient_are_those_of_plain_ctc():
    printer = LinePrinter(Rng(0))
    batch = collate([printer.line() for _ in range(4)])
    shape, generator = (*batch.guides.shape, len(CLASSES)), torch.Generator().manual_seed(0)
    logits = torch.randn(shape, dtype=torch.float64, generator=generator, requires_grad=True)
    scores = logits.log_softmax(-1)
    own = scores.gather(2, batch.classes[:, None].expand(-1, shape[1], -1))
    labels, frames = batch.classes.gather(1, batch.targets), frames_of(batch.widths)
    narrow = narrow_ctc(own, batch.targets, frames, batch.lengths)
    plain = F.ctc_loss(scores.transpose(0, 1), labels, frames, batch.lengths, reduction="sum")
    torch.testing.assert_close(narrow, plain)
    gradients = [torch.autograd.grad(loss, logits, retain_graph=True) for loss in (narrow, plain)]
    torch.testing.assert_close(*gradients)


def test_a_line_that_its_frames_cannot_hold_adds_no_loss():
    scores = torch.randn(1, 3, 2).log_softmax(-1) - 5
    assert narrow_ctc(scores, torch.tensor([[1, 1, 1]]), torch.tensor([3]), torch.tensor([3])) == 0


def test_every_class_can_be_printed_at_every_size():
    assert len(SYLLABLES) == 2350
    rng = Rng(0)
    for size in CELLS:
        atlas = Atlas(size)
        for _ in range(12):
            hangul, latin = atlas.choose(rng)
            glyphs = [latin[c] for c in NARROW] + [hangul[c] for c in WIDE[:15] + WIDE[15::97]]
            assert all(glyph.any() and glyph.shape[1] == CELLS[size] for glyph in glyphs)


def test_the_writer_keeps_to_the_alphabet_and_quotes_the_corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("\ufeff똠얌꿍\r\n漢字\r\n\r\n쫄깃한QZ\r\n", "utf-8")
    corpus = read_corpus([tmp_path / "corpus.txt"])
    assert corpus == ["쫄깃한QZ"]  # 똠 is not in KS X 1001
    writer = Writer(Rng(0), corpus)
    lines = [writer.line(20) for _ in range(3000)]
    assert not unknown("".join(lines))
    assert 0.2 < np.mean([corpus[0] in line for line in lines]) < 0.6


def test_a_corpus_with_no_usable_line_is_refused(tmp_path):
    (tmp_path / "corpus.txt").write_text("漢字\n", "utf-8")
    with pytest.raises(GlimtError, match=r"corpus\.txt has no line"):
        read_corpus([tmp_path / "corpus.txt"])


def test_lines_fit_their_crops_and_their_guides_spell_them():
    printer = LinePrinter(Rng(1))
    lines = [printer.line() for _ in range(200)]
    batch = collate(lines)
    assert batch.pixels.shape == (200, 1, 32, WIDTH)
    spelled = 0
    for line, classes, guide in zip(lines, batch.classes, batch.guides, strict=True):
        assert len(line.text) <= LONGEST
        assert line.text == " ".join(line.text.split())
        assert all(-1 < centre < line.pixels.shape[1] + 1 for centre in line.centres)
        spelled += "".join(CLASSES[label] for label in classes[guide[guide != FREE]]) == line.text
    assert spelled > 190  # two narrow characters can share a frame


def test_a_rule_is_taught_as_no_text():
    printer = LinePrinter(Rng(3))
    lines = [printer.line() for _ in range(1000)]
    inked = [
        line for line in lines if not line.text and line.pixels[10:22].any(axis=0).mean() > 0.4
    ]
    assert len(inked) >= 5


@pytest.mark.parametrize("count", [1, 7, 16])
def test_wear_is_repeatable_for_any_batch(count):
    printer = LinePrinter(Rng(2))
    ink = collate([printer.line() for _ in range(count)]).pixels
    first, again, other = (wear(ink, torch.Generator().manual_seed(seed)) for seed in (0, 0, 1))
    assert first.shape == ink.shape and first.min() >= 0 and first.max() <= 1
    assert torch.equal(first, again) and not torch.equal(first, other)


def test_the_users_lines_take_their_share_of_each_batch(tmp_path):
    options = Options(data=(labelled(tmp_path, TEXTS),), data_share=0.25, batch=64)
    make = pickle.loads(pickle.dumps(HangulRecipe.from_release(None, options).batches()))
    batches = [Tensors(*batch) for batch in islice(make(Stream(0)), 3)]
    assert 0.65 < torch.cat([batch.printed for batch in batches]).float().mean() < 0.85
    assert all((batch.guides[~batch.printed] == FREE).all() for batch in batches)


def test_samples_can_be_read_back_as_data(tmp_path):
    runs.sample("hangul", tmp_path / "out", 40, size="tiny")
    rows = (tmp_path / "out" / "labels.jsonl").read_text("utf-8").splitlines()
    texts = [line.text for line in read_photos([tmp_path / "out"])]
    assert texts == [json.loads(row)["text"] for row in rows]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"image": "0.png"}, 'no text under "text"'),
        ({"image": "0.png", "text": "合計"}, "no class for '合計'"),
        ({"image": "0.png", "text": "가나" * 30}, "too narrow"),
        ({"image": "gone.png", "text": "가"}, "can't be used"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, problem):
    with pytest.raises(InputError, match=rf"Line 2 of .*labels\.jsonl .*{problem}"):
        read_photos([labelled(tmp_path, ["우유"], row)])
