"""Runs and releases that an earlier glimt wrote must open whole in every later release.

Each archive in `training/` holds a very narrow network: `run`, stopped after 3 of 8 steps,
`release`, exported from it, and `outputs.npz`, the result of `outputs` below on that release. Its
large tensors repeat their first 251 values, so that they compress. Never write the archives again.
"""

import json
import pkgutil
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import till
from safetensors.torch import load_file

from glimt.formula.graphs import Graphs
from glimt.formula.release import find_release
from glimt.layout.network import LayoutNetwork
from glimt.receipt.parsing.layout import arrange
from glimt.receipt.tagging.tagger import Tagger
from glimt.receipt.vqa.model import VqaModel
from glimt.runtime import Graph
from glimt.train import runs
from glimt.train.loop import Loop, Schedule
from glimt.train.recipe import ExportOptions, Options

#: Each archive's command and recipe.
KINDS = {
    "formula-marks": ("formula", "formula"),
    "formula-cells": ("formula", "formula"),
    "formula-drafts": ("formula", "formula"),
    "formula-legs": ("formula", "formula"),
    "formula-blocks": ("formula", "formula"),
    "typlens": ("formula", "typlens"),
    "receipt": ("receipt", "receipt"),
    "glyphs": ("receipt", "glyphs"),
    "hangul": ("hangul", "hangul"),
    "layout": ("layout", "layout"),
    "layout-integers": ("layout", "layout"),
    "tagger": ("tagger", "tagger"),
}
TOKENS = (1, 70, 45, 102, 46, 300)


def pattern(height, width):
    rows, columns = np.ogrid[:height, :width]
    return ((rows * 7 + columns * columns * 3 + rows * columns) % 61 / 60).astype(np.float32)


def outputs(kind, release, precision):
    """What a release computes from a fixed input."""
    if kind == "hangul":
        line = np.broadcast_to(pattern(48, 96) * 1.9 - 0.93, (1, 3, 48, 96)).copy()
        return np.log(Graph(release / "recogniser.onnx").run({"x": line})["probabilities"][0, ::6])
    if kind.startswith("layout"):
        cells = LayoutNetwork(release).run((255 * pattern(32, 64)).astype(np.uint8))
        return np.dstack([np.log(cells.kinds), cells.sizes])
    if kind == "tagger":
        tagged = Tagger(release).tag(arrange(till.lines("qzx 12.50\nvwk  jjq 7\nxxz -3.05"), 1))
        return np.log([word.roles for words in tagged.rows.values() for word in words])
    if kind in ("receipt", "glyphs"):
        graphs = VqaModel(release, precision).graphs
        (encoded,) = graphs.encode(pattern(320, 672)[None, None], [[40, 50, 60, 2]], [1])
        step = graphs.step(encoded)
    else:
        shape = (384, 384) if kind == "typlens" else (32, 64)
        graphs = Graphs(find_release(release, precision))
        step = graphs.start(pattern(*shape)[None, None], drafts=False)
    return np.stack([step(token) for token in TOKENS])


@pytest.fixture(scope="module", params=KINDS)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).parent / "training" / f"{request.param}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / request.param


def assert_same_outputs(stored, release, precision="fp32"):
    expected = np.load(stored / "outputs.npz")[precision]
    error = np.abs(outputs(stored.name, release, precision) - expected).mean()
    is_exact = precision == "fp32" and stored.name != "layout-integers"
    assert error < (1e-3 if is_exact else 5e-2) * expected.std()


def recipe_class(stored):
    return pkgutil.resolve_name(runs.RECIPES[KINDS[stored.name][1]])


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_the_release_computes_what_it_did(stored, precision):
    assert_same_outputs(stored, stored / "release", precision)


def test_the_checkpoint_exports_to_the_same_outputs(stored, tmp_path):
    runs.export(stored / "run", tmp_path, ExportOptions(("fp32",)))
    assert_same_outputs(stored, tmp_path)


def test_fine_tuning_starts_from_the_releases_own_network(stored, tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(Loop, "run", lambda loop, seed: started.append(loop.recipe))
    model, _ = KINDS[stored.name]
    runs.train(model, tmp_path / "run", Schedule(steps=1), start=stored / "release")
    (recipe,) = started
    recipe.network.eval()
    (tmp_path / "release").mkdir()
    recipe.export(tmp_path / "release", ExportOptions(("fp32",)))
    assert_same_outputs(stored, tmp_path / "release")


def test_the_run_resumes_with_its_weights_optimiser_and_log(stored, tmp_path, monkeypatch):
    run = shutil.copytree(stored / "run", tmp_path / "run")
    tensors, real, live = load_file(run / "model.safetensors"), Loop.run, {}

    def watched(loop, seed):
        optimiser = {f"optimiser/{name}": t for name, t in loop.optimiser.state.items()}
        state = loop.recipe.network.state_dict() | optimiser
        live.update({name: tensor.clone() for name, tensor in state.items()})
        real(loop, seed)

    monkeypatch.setattr(Loop, "run", watched)
    monkeypatch.setattr(recipe_class(stored), "validate", lambda _: {"exact": 0})
    monkeypatch.setattr("glimt.train.metrics.MetricsLog.plot", lambda _: None)
    model, _ = KINDS[stored.name]
    state = runs.train(model, run, Schedule(steps=4, workers=0), Options(batch=1))
    assert (state.steps, state.divergences) == (4, 0)
    # These heads only ever guided training, and no network has them now.
    needed = [name for name in tensors if "lookahead." not in name and "count_head." not in name]
    assert [name for name in needed if not tensors[name].equal(live[name])] == []
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    assert [row["step"] for row in rows if row["kind"] == "train"] == [3, 4]
