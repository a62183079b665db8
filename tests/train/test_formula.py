"""The formula network: marks, training, export and fine-tuning."""

import json
import random
from itertools import islice

import pytest
import torch
from formulas import QUADRATIC, picture

from glimt import FormulaReader, InputError
from glimt.synth.formula.alignment import UNMATCHED
from glimt.synth.formula.keypoints import RULE_END, RULE_START
from glimt.synth.formula.text import tokenize
from glimt.synth.formula.typesetting import Typesetter, font_weights
from glimt.train import runs
from glimt.train.loop import Schedule
from glimt.train.models.formula.pictures import Pictures
from glimt.train.models.formula.recipe import FormulaRecipe
from glimt.train.recipe import ExportOptions, Options, Stream


def marks_by_lexeme(label):
    (rendering,) = Typesetter((), font_weights(())).typeset([(label, label)], random.Random(0))
    pairs = zip(tokenize(label), rendering.pointers, strict=True)
    return [(lexeme.strip(), rendering.marks[at]) for lexeme, at in pairs if at >= 0]


def test_equal_glyphs_are_told_apart_by_place():
    (_, base), (_, lower), (_, upper) = marks_by_lexeme("x_x^x")
    assert upper.y < base.y < lower.y
    a, b, c, d = (mark for lexeme, mark in marks_by_lexeme("mat(1, 1; 1, 1)") if lexeme == "1")
    assert a.y == b.y < c.y == d.y
    assert a.x == c.x < b.x == d.x


def test_a_fraction_points_at_its_own_rule():
    found = marks_by_lexeme("frac(frac(a, b), c)")
    assert [lexeme for lexeme, _ in found] == ["frac(", "frac(", "a", ",", "b", ")", ",", "c", ")"]
    outer, inner, _, inner_comma, b, _, outer_comma, c, end = (mark for _, mark in found)
    assert (outer, inner, outer.kind, end.kind) == (outer_comma, inner_comma, RULE_START, RULE_END)
    assert inner.y < b.y < outer.y == end.y < c.y


def test_nearly_every_synthetic_label_is_aligned():
    pictures = list(islice(Pictures(Options()).stream(Stream(0)), 200))
    assert sum(UNMATCHED in drawn.rendering.pointers for drawn in pictures) <= 10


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


def test_every_loss_of_a_network_that_reads_marks_falls():
    torch.manual_seed(0)
    recipe = FormulaRecipe.from_size("small", Options(batch=2))
    batch, optimiser = (
        next(recipe.batches()(Stream(0))),
        torch.optim.Adam(recipe.network.parameters()),
    )
    history = []
    for _ in range(25):
        loss, figures = recipe.loss(batch, 0.0)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        history.append(figures)
    for name in ("loss", "naming", "pointing", "finding"):
        assert history[-1][name] < 0.9 * history[0][name], name


def test_fine_tuning_starts_from_the_bundled_release(tmp_path, examples):
    options = Options(data=(write_labels(tmp_path, ["a + b"]),), batch=4)
    runs.train("formula", tmp_path / "run", Schedule(steps=2, workers=0), options, start="bundled")
    runs.export(tmp_path / "run", tmp_path / "release", ExportOptions(("int8",)))
    assert FormulaReader(tmp_path / "release").read(examples / "formula.png").typst == QUADRATIC


def test_the_full_size_trains_exports_within_22_mb_and_is_recovered(tmp_path):
    recipe = FormulaRecipe.from_size("full", Options(batch=1))
    loss, _ = recipe.loss(next(recipe.batches()(Stream(0))), 0.0)
    loss.backward()
    assert all(parameter.grad is not None for parameter in recipe.network.parameters())
    recipe.network.eval()
    assert recipe.export(tmp_path, ExportOptions(("int8",)))["int8 probability error"] < 0.1
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 22e6
    recovered = FormulaRecipe.from_release(str(tmp_path), Options()).network.eval()
    ink = torch.rand(1, 1, 32, 64)
    assert abs(recovered.start(ink)(1) - recipe.network.start(ink)(1)).max() < 0.1


def test_the_prototype_checkpoint_still_reads(shared, tmp_path):
    runs.export(shared / "recipes/formula-small/model.safetensors", tmp_path / "release")
    assert FormulaReader(tmp_path / "release").read(picture("x^2 + y = 1")).typst == "x^2 + y = 1"


def test_a_font_file_gets_half_of_the_pictures(shared):
    font = shared / "recipes/formula/fonts/FiraMath-Regular.otf"
    weights = font_weights([font])
    assert 0.49 < weights["Fira Math"] / sum(weights.values()) < 0.52
    drawn = islice(Pictures(Options(fonts=(font,))).stream(Stream(0)), 160)
    assert "Fira Math" in {each.rendering.font for each in drawn}


def test_bad_rows_and_fonts_are_named(tmp_path):
    with (write_labels(tmp_path, ["a"]) / "labels.jsonl").open("a") as file:
        file.write('{"image": "0.png", "typst": "frac("}\n')
    with pytest.raises(InputError, match=r"Line 2 .* does not compile"):
        Pictures(Options(data=(tmp_path,)))
    with pytest.raises(InputError, match="--data-share"):
        FormulaRecipe.from_size("small", Options(data=(tmp_path,), data_share=1))
    with pytest.raises(InputError, match="not an OpenType math font"):
        Pictures(Options(fonts=(tmp_path / "0.png",)))
