"""A tiny TinyReceiptVQA, trained once a test run until it answers the example receipts."""

import json
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

EXAMPLES = Path(__file__).parents[1] / "examples"

# The same words as an example question, so that only the picture can tell the answers apart;
# and an item that isn't there.
FURTHER_ROWS = [
    {
        "image": "receipt_ko.jpg",
        "question": "What is the store phone number?",
        "answer": "40950047",
        "family": "phone",
        "target": "<field>phone</field><op>identity</op><answer>40950047</answer>",
    },
    {
        "image": "receipt_ko.jpg",
        "question": "How much is the caviar?",
        "answer": None,
        "family": "item_lookup",
        "target": "<field>item</field><value>caviar</value><op>lookup_total</op>"
        "<answer>없음</answer>",
    },
]


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """`build(folder)` is called once for all of pytest-xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base = base.parent

    def once(name, build):
        folder = base / name
        with FileLock(base / f"{name}.lock"), pytest.MonkeyPatch.context() as patch:
            if not folder.exists():
                patch.setenv("GLIMT_FONTS", "")  # only the fonts that every machine has
                build(folder)
        return folder

    return once


@pytest.fixture(scope="session")
def tiny_labels(build_once):
    """The JSON Lines file that `tiny_release` is trained on, beside its two pictures."""

    def build(folder):
        folder.mkdir()
        for picture in EXAMPLES.glob("receipt_*.jpg"):
            shutil.copy(picture, folder)
        text = (EXAMPLES / "receipt_questions.jsonl").read_text("utf-8")
        text += "".join(json.dumps(row) + "\n" for row in FURTHER_ROWS)
        (folder / "labels.jsonl").write_text(text, "utf-8")

    return build_once("tiny-receipt-labels", build) / "labels.jsonl"


@pytest.fixture(scope="session")
def tiny_run(build_once, tiny_labels):
    def build(folder):
        from glimt.train.loop import Schedule
        from glimt.train.recipe import Options
        from glimt.train.runs import train

        options = Options(seed=0, batch=2, data=(tiny_labels,), data_share=1)
        schedule = Schedule(steps=260, learning_rate=5e-3, workers=0)
        train("receipt", folder, schedule, options, size="tiny")

    return build_once("tiny-receipt-run", build)


@pytest.fixture(scope="session")
def tiny_release(build_once, tiny_run):
    """A release in both precisions that answers `tiny_labels`. Copy it before changing it."""

    def build(folder):
        from glimt.train.runs import export

        export(tiny_run, folder)

    return build_once("tiny-receipt-release", build)
