import json

import pytest
from click.testing import CliRunner
from PIL import Image

from glimt.cli import train
from glimt.cli.commands import app
from glimt.errors import GlimtError
from glimt.train import runs
from glimt.train.checkpoints import load_checkpoint
from glimt.train.models.formula.network import KEYPOINTS, SIZES
from glimt.train.recipe import Options


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("command", [("train", "hangul", "--out"), ("export", "run")])
def test_a_missing_extra_is_named(monkeypatch, tmp_path, command):
    monkeypatch.setattr(train, "find_spec", lambda name: None if name == "torch" else name)
    with pytest.raises(GlimtError, match=r"need torch: .*\.\[train\]"):
        invoke(*command, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("formula",), "--minutes or --steps"),
        (("formula", "--steps", 1, "--lora"), "receipt model only"),
        (("formula", "--steps", 1, "--size", "huge"), "tiny, .*full.*, typlens"),
        (("formula", "--steps", 1, "--size", "typlens", "--from", "bundled"), "TypLens's network"),
        (("receipt", "--steps", 1, "--corpus", __file__), "no --corpus"),
    ],
)
def test_options_that_do_not_fit_are_named(tmp_path, arguments, reason):
    with pytest.raises(GlimtError, match=reason):
        invoke("train", *arguments, "--out", tmp_path)


@pytest.mark.parametrize(("gpu", "size"), [(False, "small"), (True, "large")])
def test_the_default_formula_network_reads_keypoints(monkeypatch, gpu, size):
    monkeypatch.setattr("torch.cuda.is_available", lambda: gpu)
    assert runs.default_size("formula", Options()) == size
    assert SIZES[size].reads == KEYPOINTS


def test_ctrl_c_says_how_to_go_on(monkeypatch, tmp_path):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(runs, "train", interrupted)
    result = invoke("train", "hangul", "--out", tmp_path, "--minutes", 1)
    assert result.exit_code == 130
    assert "same command resumes" in result.stderr


def test_a_run_trains_on_a_corpus_and_reports_its_bad_lines_once(tmp_path, caplog):
    (tmp_path / "mine.tex").write_text("E = mc^2\n\\foo\n")
    run = ["train", "formula", "--out", tmp_path / "run", "--size", "tiny", "--steps", 2]
    result = invoke(*run, "--batch", 2, "--workers", 0, "--corpus", tmp_path / "mine.tex")
    assert (result.exit_code, result.stdout) == (0, "")
    assert caplog.text.count("line 2") == 1
    assert load_checkpoint(tmp_path / "run" / "model.safetensors").training["steps"] == 2


def test_samples_come_with_their_labels(tmp_path):
    (tmp_path / "mine.tex").write_text("E = mc^2\n")
    out = tmp_path / "out"
    invoke("train", "sample", "formula", "--out", out, "--corpus", tmp_path / "mine.tex")
    rows = [json.loads(line) for line in (out / "labels.jsonl").read_bytes().splitlines()]
    assert len(rows) == len(list(out.iterdir())) - 1 == 24
    assert "E = m c^2" in [row["typst"] for row in rows]
    for row in rows:
        darkest, lightest = Image.open(out / row["image"]).getextrema()
        assert lightest - darkest > 50
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.tex", "out"]
