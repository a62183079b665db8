import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from PIL import Image
from safetensors.torch import save_file

from glimt.errors import GlimtError
from glimt.train import checkpoints, runs
from glimt.train.checkpoints import load_checkpoint, load_optimiser, save_checkpoint
from glimt.train.folders import claim_run
from glimt.train.loop import Loop, Schedule
from glimt.train.metrics import MetricsLog
from glimt.train.optimiser import Optimiser, orthogonalise
from glimt.train.recipe import Checkpoint, ExportOptions, Options

HERE = Path(__file__).parent
TOY = str(HERE / "toy_recipe.py")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    import toy_recipe

    monkeypatch.setitem(runs.RECIPES, "toy", toy_recipe.PLACE)
    return toy_recipe.ToyRecipe


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr(MetricsLog, "plot", lambda _: None)


@pytest.fixture
def run(tmp_path, no_plot):
    return tmp_path / "run"


def train(folder, steps=20, seed=0, save_every=45, **arguments):
    schedule = Schedule(steps=steps, workers=0, save_every=save_every)
    return runs.train("toy", folder, schedule, Options(seed=seed), **arguments)


def weights(folder):
    return load_checkpoint(folder / "model.safetensors").weights


def same(first, second):
    return first.keys() == second.keys() and all(first[n].equal(second[n]) for n in first)


def log(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def at_step(monkeypatch, toy, number, action):
    """Have `action` change the loss of one step."""
    real, calls = toy.loss, []

    def loss(self, batch, progress):
        calls.append(progress)
        value, metrics = real(self, batch, progress)
        return (action(value) if len(calls) == number else value), metrics

    monkeypatch.setattr(toy, "loss", loss)


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def test_a_run_learns_and_leaves_its_checkpoint_log_and_plot(tmp_path):
    state = train(tmp_path, steps=200)
    assert state.validation["exact"] > 0.9
    checkpoint = load_checkpoint(tmp_path / "model.safetensors")
    assert (checkpoint.config, checkpoint.vocabulary) == ({"width": 32}, list("abcd"))
    assert (checkpoint.training["steps"], checkpoint.training["pictures"]) == (200, 200 * 32)
    assert load_optimiser(tmp_path / "model.safetensors") == {}
    losses = [row["loss"] for row in log(tmp_path) if row["kind"] == "train"]
    assert losses[-1] < losses[0] / 2
    assert log(tmp_path)[-1]["exact"] == state.validation["exact"]
    assert Image.open(tmp_path / "metrics.png").size == (1000, 400)


def test_a_seed_repeats_a_run(run):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(run / name, seed=seed)
    assert same(weights(run / "a"), weights(run / "b"))
    assert not same(weights(run / "a"), weights(run / "c"))


def test_minutes_bound_a_run(run):
    state = runs.train("toy", run, Schedule(minutes=0.002, steps=10**9, workers=0))
    assert state.seconds >= 0.12
    assert "exact" in state.validation


@pytest.mark.parametrize(
    "bounds",
    [
        {},
        {"minutes": 0},
        {"steps": -1},
        {"minutes": float("nan")},
        {"steps": 1, "learning_rate": 0},
    ],
)
def test_a_schedule_without_sense_is_refused(bounds):
    with pytest.raises(GlimtError, match="positive"):
        Schedule(**bounds)


def test_a_finished_run_stays_identity_until_it_is_given_longer(run, capsys):
    train(run)
    before = (run / "model.safetensors").read_bytes()
    train(run)
    assert "has finished" in capsys.readouterr().err
    assert (run / "model.safetensors").read_bytes() == before
    assert train(run, steps=30).pictures == 30 * 32


def test_ctrl_c_saves_and_the_same_call_resumes_with_the_optimiser(run, toy, monkeypatch):
    at_step(monkeypatch, toy, 7, lambda loss: signal.raise_signal(signal.SIGINT) or loss)
    with pytest.raises(KeyboardInterrupt):
        train(run)
    stored, stopped = load_optimiser(run / "model.safetensors"), weights(run)
    assert stored["steps"] == 7
    assert stored["layers.0.weight/momentum"].any()
    assert stored["layers.0.bias/exp_avg_sq"].any()

    real, seen = Loop.run, []

    def watched(loop, seed):
        seen.append(same(loop.optimiser.state, stored))
        seen.append(same(loop.recipe.network.state_dict(), stopped))
        real(loop, seed)

    monkeypatch.setattr(Loop, "run", watched)
    assert train(run).pictures == 20 * 32
    assert seen == [True, True]


@posix
def test_a_killed_run_resumes_and_leaves_no_worker_behind(run, tmp_path):
    schedule = json.dumps({"steps": 10**6, "workers": 1, "save_every": 0})
    environment = os.environ | {"TOY_NOTES": str(tmp_path), "PYTHONPATH": str(HERE)}
    with subprocess.Popen([sys.executable, TOY, run, schedule], env=environment) as process:
        try:
            wait_for(lambda: (run / "model.safetensors").exists() and len(log(run)) > 5)
        finally:
            process.kill()
    (note,) = tmp_path.glob("worker-*")
    wait_for(lambda: not is_running(note.name.removeprefix("worker-")))

    saved = load_checkpoint(run / "model.safetensors").training["steps"]
    assert load_optimiser(run / "model.safetensors")["steps"] == saved > 0
    with (run / "metrics.jsonl").open("a") as file:
        file.write(f'{{"kind": "train", "step": {saved + 1}, "loss": 1}}\n{{"kind": "tr')
    assert train(run, steps=saved + 10, save_every=0).pictures == (saved + 10) * 32
    steps = [row["step"] for row in log(run) if row["kind"] == "train"]
    assert steps == list(range(1, saved + 11))


@posix
def test_torchrun_trains_one_network_on_different_batches(run, tmp_path):
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    notes = {"TOY_NOTES": str(tmp_path), "PYTHONPATH": str(HERE), "GLOO_SOCKET_IFNAME": loopback}
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command += [TOY, run, json.dumps({"steps": 30, "workers": 0})]
    subprocess.run(command, env=os.environ | notes | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
    first, second = (json.loads((tmp_path / f"rank-{rank}").read_text()) for rank in (0, 1))
    assert first["weights"] == second["weights"]
    assert first["batch"] != second["batch"]
    assert {note.read_text() for note in tmp_path.glob("worker-*")} == {"0/2", "1/2"}
    assert load_checkpoint(run / "model.safetensors").training["pictures"] == 2 * 30 * 32


def test_divergence_goes_back_and_on_at_a_lower_rate(run, toy, monkeypatch):
    at_step(monkeypatch, toy, 30, lambda loss: loss * torch.nan)
    state = train(run, steps=250)
    assert state.divergences == 1
    assert state.validation["exact"] > 0.9
    assert [row["step"] for row in log(run) if row["kind"] == "diverged"] == [50]


def test_a_run_that_only_diverges_is_an_error_and_stores_nothing(run, toy, monkeypatch):
    at_step(monkeypatch, toy, 3, lambda loss: loss * torch.nan)
    with pytest.raises(GlimtError, match="diverged"):
        train(run)
    assert not (run / "model.safetensors").exists()


def test_an_error_in_the_data_keeps_its_sentence(run, monkeypatch):
    monkeypatch.setenv("TOY_BAD_DATA", "1")
    with pytest.raises(GlimtError, match=r"^Row 3 is bad\.$"):
        train(run)


@pytest.mark.parametrize("name", ["thesis.typ", "model.safetensors", "run.json", ".git"])
def test_an_unrelated_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(GlimtError, match="something other than a run"):
        train(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_another_runs_folder_and_a_busy_one_are_refused(run):
    train(run)
    with pytest.raises(GlimtError, match="another run"):
        runs.train("hangul", run, Schedule(steps=40))
    with pytest.raises(GlimtError, match="another run"):
        train(run, start="bundled")
    with FileLock(run / ".lock"), pytest.raises(GlimtError, match="Another process"):
        train(run, steps=40)


def test_a_restart_that_forgets_the_users_own_data_is_refused(run):
    with claim_run(run, {"model": "hangul", "lora": False}, ["--data", "--font"]):
        (run / "model.safetensors").touch()
    with pytest.raises(GlimtError, match="began with --data:"):
        runs.train("hangul", run, Schedule(steps=1), Options(fonts=(run,)))


def test_fine_tuning_starts_from_a_runs_weights(run):
    train(run / "first", steps=200)
    state = train(run / "second", steps=2, start=run / "first")
    assert state.steps == 2
    for name, fine_tuned in (("first", False), ("second", True)):
        assert (
            load_checkpoint(run / name / "model.safetensors").training["fine_tuned"] is fine_tuned
        )
    assert state.validation["exact"] > 0.9


def test_a_start_that_does_not_fit_is_named(run):
    train(run / "toy")
    with pytest.raises(GlimtError, match=r"No toy release at .*absent"):
        train(run / "a", start=run / "absent")
    with pytest.raises(GlimtError, match="no size 'huge'; it has small"):
        train(run / "a", size="huge")
    with pytest.raises(GlimtError, match="holds a toy network"):
        runs.train("hangul", run / "a", Schedule(steps=1), start=run / "toy")


def test_export_makes_a_whole_release_or_none(run, tmp_path):
    train(run)
    with pytest.raises(GlimtError, match="failed its check"):
        runs.export(run, tmp_path / "release", ExportOptions(kv_cache=False))
    assert list(tmp_path.iterdir()) == [run]
    runs.export(run, tmp_path / "release")
    assert (tmp_path / "release" / "card.txt").read_text() == "20 steps"
    with pytest.raises(GlimtError, match="not an empty folder"):
        runs.export(run, run)
    with pytest.raises(GlimtError, match=r"no model\.safetensors"):
        runs.export(tmp_path / "release", tmp_path / "other")


def test_checkpoints_that_cannot_be_used_are_named(tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    with monkeypatch.context() as future:
        future.setattr(checkpoints, "VERSION", 2)
        save_checkpoint(path, Checkpoint("toy", {"a": torch.ones(99)}))
    with pytest.raises(GlimtError, match="newer glimt"):
        load_checkpoint(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(GlimtError, match="can't be read"):
        load_checkpoint(path)
    save_file({"a": torch.ones(1)}, path)
    with pytest.raises(GlimtError, match="none of the networks"):
        load_checkpoint(path)


def test_a_bare_file_of_weights_is_recognised(tmp_path):
    save_file({"lexeme_embedding": torch.ones(3).half()}, tmp_path / "model.safetensors")
    checkpoint = load_checkpoint(tmp_path / "model.safetensors")
    assert (checkpoint.recipe, checkpoint.config) == ("formula", None)
    assert checkpoint.weights["lexeme_embedding"].dtype == torch.float32


@pytest.mark.parametrize("shape", [(3, 8, 40), (3, 40, 8)])
def test_orthogonalising_evens_out_singular_values(shape):
    stack = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 100
    values = torch.linalg.svdvals(orthogonalise(stack))
    assert values.min() > 0.6
    assert values.max() < 1.3


def test_frozen_parameters_stay_as_they_are():
    layer = torch.nn.Conv2d(2, 3, 2).to(memory_format=torch.channels_last)
    layer.bias.requires_grad_(False)
    before = {name: tensor.clone() for name, tensor in layer.state_dict().items()}
    optimiser = Optimiser(layer, lambda *_: True)
    layer(torch.ones(1, 2, 4, 4)).sum().backward()
    optimiser.step(0.1)
    assert layer.bias.equal(before["bias"])
    assert (layer.weight < before["weight"]).all()
