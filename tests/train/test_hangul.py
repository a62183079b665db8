import json
import pickle
from itertools import islice

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont

from glimt.errors import InputError, ModelError
from glimt.ocr.detection import RotatedBox
from glimt.ocr.recognition import Recogniser
from glimt.runtime import Graph
from glimt.synth import fonts
from glimt.synth.lines import crops
from glimt.synth.lines.alphabet import CLASSES
from glimt.synth.rng import Rng
from glimt.train import runs
from glimt.train.checkpoints import load_checkpoint
from glimt.train.loop import Schedule
from glimt.train.models.hangul.data import FREE, Tensors, collate, read_photos
from glimt.train.models.hangul.loss import narrow_ctc
from glimt.train.models.hangul.network import SIZES, LineNet, frames_of
from glimt.train.models.hangul.recipe import HangulRecipe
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
    state = runs.train("hangul", folder / "run", schedule, options, size="tiny")
    runs.export(folder / "run", folder / "release")
    return folder, state


def test_a_tiny_recogniser_learns_its_lines_and_the_reader_reads_them(trained):
    folder, state = trained
    assert state.validation == {"exact": 1, "characters": 1}
    recogniser = Recogniser(Graph(folder / "release" / "recogniser.onnx"))
    for text in TEXTS:
        picture = draw(text)
        box = RotatedBox(picture.width / 2, picture.height / 2, *picture.size, 0.0)
        glyphs = recogniser.read(np.asarray(picture), box)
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
    state = runs.train("hangul", tmp_path / "run", schedule, options, start="bundled")
    assert state.validation["characters"] > 0.8
    assert state.validation["data_exact"] >= 0.75


@pytest.mark.parametrize(("size", "parameters"), [("small", 1_071_496), ("full", 3_154_432)])
def test_a_bare_file_of_weights_is_known_by_its_tensors(size, parameters):
    weights = LineNet(SIZES[size]).state_dict()
    network = HangulRecipe.from_checkpoint(Checkpoint("hangul", weights), Options()).network
    assert sum(parameter.numel() for parameter in network.parameters()) == parameters
    assert network(torch.zeros(2, 1, 32, 64)).shape == (2, 16, len(CLASSES))


def test_the_narrow_loss_and_its_gradient_are_those_of_plain_ctc():
    batch = collate(list(islice(crops(Rng(0)), 4)))
    shape, generator = (*batch.alignments.shape, len(CLASSES)), torch.Generator().manual_seed(0)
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


def test_the_alignments_spell_their_lines():
    lines = list(islice(crops(Rng(1)), 200))
    batch = collate(lines)
    spelled = [
        "".join(CLASSES[label] for label in classes[frames[frames != FREE]]) == line.text
        for line, classes, frames in zip(lines, batch.classes, batch.alignments, strict=True)
    ]
    assert sum(spelled) > 190  # two narrow characters can share a frame


def test_a_reused_line_is_augmented_anew():
    make = HangulRecipe.from_size("tiny", Options(batch=2, reuse=2)).batches()
    first, again = (Tensors(*batch) for batch in islice(make(Stream(0)), 2))
    assert first.classes.equal(again.classes) and not first.pixels.equal(again.pixels)


def test_the_users_lines_take_their_share_of_each_batch(tmp_path):
    options = Options(data=(labelled(tmp_path, TEXTS),), data_share=0.25, batch=64)
    make = pickle.loads(pickle.dumps(HangulRecipe.from_release(None, options).batches()))
    batches = [Tensors(*batch) for batch in islice(make(Stream(0)), 3)]
    unaligned = torch.cat([(batch.alignments == FREE).all(1) for batch in batches])
    assert 0.15 < unaligned.float().mean() < 0.35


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
