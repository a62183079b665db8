"""The scripts in recipes/ that rebuild the two receipt models."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from glimt.receipt.vqa.release import open_release

RECIPES = Path(__file__).parents[2] / "recipes"


def run(name, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [RECIPES / f"{name}.sh", *arguments],
        env=os.environ | {"PATH": path, "STEPS": "1"},
        capture_output=True,
        text=True,
    )


def test_the_line_recipe_makes_a_release_of_the_bundled_network(tmp_path):
    (tmp_path / "ko.dic").write_text("1\n영수증/10\n", "utf-8")
    done = run("hangul", tmp_path, tmp_path, tmp_path)
    assert done.returncode == 0, done.stderr
    ours, bundled = (
        json.loads((folder / "manifest.json").read_text())
        for folder in (tmp_path / "release", open_release(None).folder.with_name("hangul"))
    )
    assert (ours["shape"], ours["training"]["steps"]) == (bundled["shape"], 1)


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("receipt", ["gone"], "not a folder of fonts"),
        ("hangul", ["gone"], "not a folder of fonts"),
        ("hangul", [".", "."], "holds no ko.dic"),
    ],
)
def test_a_wrong_path_stops_a_recipe_before_it_trains(tmp_path, name, data, problem):
    done = run(name, tmp_path / "out", *(tmp_path / each for each in data))
    assert (done.returncode, problem in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
