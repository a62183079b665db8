"""Pictures a minute of `glimt train formula`, and its loss for each picture, beside glimt 0.1.0's.

    python benchmarks/train.py [--steps 288] [OPTIONS OF glimt train formula]

The trainers run in turn, on one thread and with `--workers 0`, and are timed by the CPU time that
they use. The baseline comes from this repository's history.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
BASELINE = "746dd42"
#: Steps that are not timed. The baseline also makes its pictures for this many steps at a time.
WARM_UP = 24
#: The command, with CPU time for a clock, a log row every 6 steps and only the last validation.
TRAINER = """
import time
from glimt.cli import main
from glimt.train import loop
loop.time = type("Clock", (), {"monotonic": time.process_time})
loop._LOG_STEPS = loop._REVIEW_STEPS = 6  # its present name, and the baseline's
loop._VALIDATIONS = 1
main()
"""


def train(source: Path, run: Path, steps: int, options: list[str]) -> None:
    command = [sys.executable, "-c", TRAINER, "train", "formula", "--out", str(run)]
    command += ["--steps", str(steps), "--workers", "0", "--save-every", "1e9", *options]
    settings = {"PYTHONPATH": str(source), "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    settings["PATH"] = ""  # no pdflatex, so that both make the same kind of picture
    subprocess.run(command, env=os.environ | settings, check=True)


def training_rows(run: Path) -> list[dict[str, float]]:
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [row for row in rows if row["kind"] == "train"]


def pictures_a_minute(rows: list[dict[str, float]]) -> float:
    first, last = next(row for row in rows if row["step"] == WARM_UP), rows[-1]
    return 60 * (last["pictures"] - first["pictures"]) / (last["seconds"] - first["seconds"])


def mean_losses(rows: list[dict[str, float]], edges: np.ndarray) -> np.ndarray:
    """The mean loss between each two counts of pictures."""
    pictures = [0, *(row["pictures"] for row in rows)]
    sums = np.cumsum([0, *(np.diff(pictures) * [row["loss"] for row in rows])])
    return np.diff(np.interp(edges, pictures, sums)) / np.diff(edges)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=12 * WARM_UP)
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        archive = subprocess.check_output(["git", "archive", BASELINE, "src"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(scratch, filter="data")
        sources = {"baseline": scratch / "src", "present": ROOT / "src"}
        for name, source in sources.items():
            train(source, scratch / name, arguments.steps, options)
        logs = {name: training_rows(scratch / name) for name in sources}
    edges = np.linspace(0, min(rows[-1]["pictures"] for rows in logs.values()), 5)
    speeds = {name: pictures_a_minute(rows) for name, rows in logs.items()}
    for name, rows in logs.items():
        losses = ", ".join(f"{loss:.3f}" for loss in mean_losses(rows, edges))
        print(f"{name}: {speeds[name]:,.0f} pictures a minute")
        print(f"  loss in each quarter of {edges[-1]:,.0f} pictures: {losses}")
    print(f"{speeds['present'] / speeds['baseline']:.2f}x")


if __name__ == "__main__":
    main()
