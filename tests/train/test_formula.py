"""The formula networks: keypoints, training, export and fine-tuning."""

import json
import random
from dataclasses import replace
from itertools import islice

import pytest
import torch
from formulas import QUADRATIC, picture
from safetensors.torch import save_file
from torch._subclasses import FakeTensorMode

from glimt import FormulaReader, InputError
from glimt.decoding import BOS, EOS
from glimt.synth.formula.alignment import UNMATCHED
from glimt.synth.formula.faces import installed_faces
from glimt.synth.formula.keypoints import RULE_END, RULE_START
from glimt.synth.formula.text import tokenize
from glimt.synth.formula.typesetting import Typesetter
from glimt.train import runs
from glimt.train.checkpoints import FILE_NAME
from glimt.train.loop import Schedule
from glimt.train.models.formula import detection, loss
from glimt.train.models.formula.batches import collate
from glimt.train.models.formula.data import PictureSource, prepare
from glimt.train.models.formula.drafts import DraftHead
from glimt.train.models.formula.recipe import FormulaRecipe
from glimt.train.models.formula.vision import crops
from glimt.train.models.formula.vocabulary import PAD, Vocabulary
from glimt.train.recipe import ExportOptions, Options, Stream


def keypoints_by_lexeme(label):
    (rendering,) = Typesetter((), installed_faces(())[:1]).typeset(
        [(label, label)], random.Random(0)
    )
    pairs = zip(tokenize(label), rendering.pointers, strict=True)
    return [(lexeme.strip(), rendering.keypoints[at]) for lexeme, at in pairs if at >= 0]


def test_equal_glyphs_are_told_apart_by_place():
    (_, base), (_, lower), (_, upper) = keypoints_by_lexeme("x_x^x")
    assert upper.y < base.y < lower.y
    a, b, c, d = (
        point for lexeme, point in keypoints_by_lexeme("mat(1, 1; 1, 1)") if lexeme == "1"
    )
    assert a.y == b.y < c.y == d.y
    assert a.x == c.x < b.x == d.x


def test_a_fraction_points_at_its_own_rule():
    found = keypoints_by_lexeme("frac(frac(a, b), c)")
    assert [lexeme for lexeme, _ in found] == ["frac(", "frac(", "a", ",", "b", ")", ",", "c", ")"]
    outer, inner, _, inner_comma, b, _, outer_comma, c, end = (point for _, point in found)
    assert (outer, inner, outer.kind, end.kind) == (outer_comma, inner_comma, RULE_START, RULE_END)
    assert inner.y < b.y < outer.y == end.y < c.y


def test_nearly_every_synthetic_label_is_aligned():
    pictures = list(islice(PictureSource(Options()).stream(Stream(0)), 200))
    assert sum(UNMATCHED in drawn.rendering.pointers for drawn in pictures) <= 10


def test_a_label_is_cut_into_legs_from_glyph_to_glyph():
    vocabulary = Vocabulary()
    tokens = [BOS, *vocabulary.encode("frac(x_(i j), bold(y)) z"), EOS, PAD]
    pointers = [0, 1, 2, 0, 0, 3, 4, 0, 1, 0, 5, 0, 6, detection.IGNORED, 0, detection.IGNORED]
    head = DraftHead(8, vocabulary)
    legs = head.legs(torch.tensor([tokens]), torch.tensor([pointers]))
    found = [
        (start, visit, vocabulary.decode([*head.markup[markup].tolist(), token]), end)
        for start, visit, end, markup, token in zip(
            pointers, *(part[0].tolist() for part in legs), strict=True
        )
        if end != detection.IGNORED
    ]
    assert found == [
        (0, 0, "frac(", 1),
        (1, 0, "x", 2),
        (2, 0, "_(i", 3),
        (3, 0, " j", 4),
        (4, 0, "),", 1),
        (1, 1, " bold(y", 5),
        (5, 0, "))", 6),
    ]


def write_labels(folder, labels):
    with (folder / "labels.jsonl").open("w") as file:
        for index, label in enumerate(labels):
            picture(label).save(folder / f"{index}.png")
            file.write(json.dumps({"image": f"{index}.png", "typst": label}) + "\n")
    return folder


def test_a_tiny_network_learns_its_pictures_and_the_public_reader_gets_them(tmp_path):
    labels = ["a + b", "x - 2", "k = n"]
    options = Options(data=(write_labels(tmp_path, labels),), data_share=1, batch=6)
    runs.train(
        "formula",
        tmp_path / "run",
        Schedule(steps=100, workers=0, learning_rate=0.01),
        options,
        "tiny",
    )
    assert runs.export(tmp_path / "run", tmp_path / "release")["fp32 probability error"] < 1e-4
    for precision in ("fp32", "int8"):
        reader = FormulaReader(tmp_path / "release", precision)
        assert [reader.read(tmp_path / f"{index}.png").typst for index in range(3)] == labels


@pytest.fixture(scope="module")
def drawn():
    """Synthetic examples of all shapes."""
    pictures = islice(PictureSource(Options()).stream(Stream(0)), 12)
    return [prepare(each, Vocabulary(), 14) for each in pictures]


@pytest.fixture(scope="module")
def bundled():
    return FormulaRecipe.from_release(None, Options()).network


def test_every_loss_of_the_keypoint_network_falls(drawn):
    torch.manual_seed(0)
    recipe = FormulaRecipe.from_size("small", Options())
    batch = collate(sorted(drawn, key=lambda example: len(example.tokens))[:3])
    optimiser, history = torch.optim.Adam(recipe.network.parameters()), []
    for _ in range(25):
        total, metrics = recipe.loss(batch, 0.0)
        optimiser.zero_grad()
        total.backward()
        optimiser.step()
        history.append(metrics)
    for name in ("loss", "classes", "pointers", "drafts", "detection"):
        assert history[-1][name] < 0.9 * history[0][name], name


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("size", ["small", "large"])
def test_every_parameter_gets_a_gradient(drawn, monkeypatch, size, bfloat16):
    """The detector and the decoder both run without gradients first."""
    monkeypatch.setattr("glimt.train.recipe.has_bfloat16", lambda _: bfloat16)
    recipe = FormulaRecipe.from_size(size, Options())
    with recipe.autocast():  # torch 2.9 would cache weights from those runs, and never train them
        assert not torch.is_autocast_cache_enabled()
    first, second = sorted(drawn, key=lambda example: len(example.tokens))[2:4]
    recipe.loss(collate([replace(first, keypoints=None), second]), 0.0)[0].backward()
    gradients = {name: weight.grad for name, weight in recipe.network.named_parameters()}
    assert [name for name, grad in gradients.items() if grad is None or not grad.any()] == []


def test_a_mosaic_gives_each_picture_the_keypoints_and_glyphs_that_it_has_alone(drawn, bundled):
    batch = collate([replace(example, keypoints=None) for example in drawn])
    ink = batch.mosaic / 255
    proposals = detection.propose(bundled.finder, ink, batch)
    with torch.no_grad():
        glyphs, _ = loss.encode_glyphs(bundled, ink, batch, proposals)
        inks = [torch.from_numpy(example.ink) / 255 for example in drawn]
        alone = [bundled.finder.detect(each) for each in inks]
        expected = torch.cat(
            [bundled.namer(*crops(*pair)) for pair in zip(inks, alone, strict=True)]
        )
    assert proposals.points[proposals.present].equal(torch.cat(alone))
    assert proposals.present.sum(1).tolist() == [len(points) for points in alone]
    assert torch.allclose(glyphs[: len(expected)], expected, atol=1e-3)


def test_the_bundled_network_agrees_with_the_targets(bundled):
    torch.manual_seed(0)
    legible = (each for each in PictureSource(Options()).stream(Stream(0)) if each.em >= 18)
    batch = collate([prepare(each, Vocabulary(), 14) for each in islice(legible, 48)])
    with torch.no_grad():
        _, metrics = loss.keypoint_loss(bundled, batch)
    assert max(metrics[name] for name in ("loss", "classes", "pointers")) < 0.15
    assert metrics["drafts"] < 0.4
    assert metrics["missed"] < 0.01
    assert metrics["detected"] > 0.5


def test_a_step_never_reads_a_tensors_values(drawn):
    """That would stall a GPU. Fake tensors have no values, and raise if asked for them."""
    batch = collate(drawn[:2])
    with FakeTensorMode() as mode:
        network = FormulaRecipe.from_size("small", Options()).network
        parts = [mode.from_tensor(part) if torch.is_tensor(part) else part for part in batch]
        loss.keypoint_loss(network, type(batch)(*parts))[0].backward()
    assert network.finder.stem.weight.grad.shape == network.finder.stem.weight.shape


def test_some_of_the_users_pictures_are_held_out_for_validation(tmp_path):
    write_labels(tmp_path, ["a + b"])
    rows = [
        json.dumps({"image": "0.png", "typst": f"a + b_{n}" if n else "a + b"}) for n in range(50)
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(rows))
    options = Options(data=(tmp_path,), data_share=1)
    trained_on = {each.label for each in islice(PictureSource(options).stream(Stream(0)), 100)}
    assert len(trained_on) == 45
    assert "a + b" not in trained_on
    # Of the five that are held out, only that label is the picture's.
    assert FormulaRecipe.from_release(None, options).validate() == {"exact": 1 / 5}


def test_fine_tuning_starts_from_the_bundled_release(tmp_path, examples):
    options = Options(data=(write_labels(tmp_path, ["a + b"]),), batch=4)
    runs.train("formula", tmp_path / "run", Schedule(steps=2, workers=0), options, start="bundled")
    runs.export(tmp_path / "run", tmp_path / "release", ExportOptions(("int8",)))
    assert FormulaReader(tmp_path / "release").read(examples / "formula.png").typst == QUADRATIC


def test_the_full_size_trains_exports_within_22_mb_and_is_recovered(tmp_path):
    recipe = FormulaRecipe.from_size("full", Options(batch=1))
    recipe.loss(next(recipe.batches()(Stream(0))), 0.0)[0].backward()
    assert all(parameter.grad is not None for parameter in recipe.network.parameters())
    recipe.network.eval()
    assert recipe.export(tmp_path, ExportOptions(("int8",)))["int8 probability error"] < 0.1
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 22e6
    recovered = FormulaRecipe.from_release(str(tmp_path), Options()).network.eval()
    ink = torch.rand(32, 64)
    assert abs(recovered.start(ink)(1) - recipe.network.start(ink)(1)).max() < 0.1


def test_a_bare_file_of_weights_is_exported(bundled, tmp_path):
    save_file({name: t.clone() for name, t in bundled.state_dict().items()}, tmp_path / FILE_NAME)
    runs.export(tmp_path / FILE_NAME, tmp_path / "release", ExportOptions(("fp32",)))
    assert FormulaReader(tmp_path / "release").read(picture("x^2 + y = 1")).typst == "x^2 + y = 1"


def test_a_font_file_gets_half_of_the_pictures(shared):
    font = shared / "recipes/formula/fonts/FiraMath-Regular.otf"
    weights = {face.name: face.weight for face in installed_faces([font])}
    assert 0.49 < weights["Fira Math"] / sum(weights.values()) < 0.52
    drawn = islice(PictureSource(Options(fonts=(font,))).stream(Stream(0)), 480)
    assert "Fira Math" in {each.rendering.font for each in drawn}


def test_bad_rows_and_fonts_are_named(tmp_path):
    with (write_labels(tmp_path, ["a"]) / "labels.jsonl").open("a") as file:
        file.write('{"image": "0.png", "typst": "frac("}\n')
    with pytest.raises(InputError, match=r"Line 2 .* does not compile"):
        PictureSource(Options(data=(tmp_path,)))
    with pytest.raises(InputError, match="--data-share"):
        FormulaRecipe.from_size("small", Options(data=(tmp_path,), data_share=1))
    with pytest.raises(InputError, match="not an OpenType math font"):
        PictureSource(Options(fonts=(tmp_path / "0.png",)))
