"""Generated receipts as text, and the tagger's training."""

import json
from itertools import islice

import pytest
import till

from glimt import InputError, ReceiptReader
from glimt.receipt.parsing.layout import arrange
from glimt.receipt.parsing.scanner import Scanner
from glimt.receipt.tagging.roles import Role
from glimt.synth.rng import Rng
from glimt.train import runs
from glimt.train.loop import Schedule
from glimt.train.models.tagger.data import generated
from glimt.train.models.tagger.recipe import TaggerRecipe
from glimt.train.models.tagger.records import read_records
from glimt.train.models.tagger.targets import from_record
from glimt.train.recipe import ExportOptions, Options


@pytest.fixture
def records(tmp_path):
    """As `glimt receipt --json` writes them."""
    (tmp_path / "cafe.pdf").write_bytes(till.pdf(till.CAFE))
    row = {"image": "cafe.pdf"} | ReceiptReader().read(tmp_path / "cafe.pdf").to_dict()
    (tmp_path / "labels.jsonl").write_text(json.dumps(row))
    return tmp_path / "labels.jsonl"


def test_the_generator_prints_every_role_and_a_seed_repeats():
    first, again = (list(islice(generated(Rng(5)), count)) for count in (150, 5))
    seen = {role for each in first for role in each.allowed.any(0).nonzero()[0]}
    assert seen == set(Role)
    for one, other in zip(first, again, strict=False):
        assert (one.features.ids == other.features.ids).all()


def test_a_record_fixes_the_roles_that_it_names_and_leaves_the_rest_open():
    rows = arrange(till.lines(till.CAFE), 1)
    example = from_record(rows, {"store": "HERON CAFE", "total": "12.69", "tip": None})
    allowed = {
        w.text: each for w, each in zip(example.features.words, example.allowed, strict=True)
    }
    assert allowed["HERON"].nonzero()[0].tolist() == [Role.STORE]
    assert (allowed["12.69"][Role.TOTAL], allowed["11.75"][Role.TOTAL]) == (True, False)
    assert (allowed["0.94"][Role.TAX], allowed["0.94"][Role.TIP]) == (True, False)


def test_the_bundled_tagger_labels_fresh_receipts():
    assert TaggerRecipe.from_release(None, Options()).validate()["words"] > 0.98


def test_a_picture_is_read_once_for_all_experiments(records, monkeypatch):
    (first,) = read_records([records])
    monkeypatch.delattr(Scanner, "pages")
    (again,) = read_records([records])
    assert (first.allowed == again.allowed).all()


def test_another_recogniser_replaces_the_kept_text(records, monkeypatch):
    read_records([records])
    monkeypatch.setattr("glimt.train.models.tagger.records._reader", lambda: "newer")
    read_records([records])
    (kept,) = (records.parent / ".glimt-ocr").glob("*.json")
    assert kept.name.endswith(".newer.json")


def test_a_bad_record_is_named(records):
    records.write_text(json.dumps({"image": "cafe.pdf", "date": "the fourth"}))
    with pytest.raises(InputError, match="not written as in a receipt's record"):
        read_records([records])


def test_a_correction_is_learnt_and_the_reader_uses_it(records, tmp_path):
    row = json.loads(records.read_text()) | {"category": "health"}
    records.write_text(json.dumps(row))
    options = Options(data=(records,), data_share=1, batch=1)
    runs.train("tagger", tmp_path / "run", Schedule(steps=40, workers=0), options, start="bundled")
    runs.export(tmp_path / "run", tmp_path / "release", ExportOptions(("int8",)))
    found = ReceiptReader(tagger_model=tmp_path / "release").read(tmp_path / "cafe.pdf")
    assert (found.category, str(found.total)) == ("health", "12.69")
