import json
import shutil
from dataclasses import replace

import pytest

from glimt.errors import InputError
from glimt.receipt.operations import ABSENT
from glimt.receipt.vqa.evaluation import agreement, summarise
from glimt.receipt.vqa.labelled import Labelled, read_labelled
from glimt.receipt.vqa.replies import Reply

TARGET = "<value>1,2</value><op>sum</op><answer>3</answer>"
ROW = Labelled(None, "Sum?", "3", "item_math", TARGET, InputError)
RIGHT = Reply("Sum?", "3", "item_math", None, "sum", "1,2", 1, (), TARGET, "3", True, (), (), ())
MISCOUNTED = replace(RIGHT, generated=TARGET.replace("3", "4"), generated_answer="4")
MISREAD = replace(RIGHT, generated=TARGET.replace("2", "7"), value="1,7", answer="8", family="math")


def write_rows(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_the_measures():
    report = summarise([ROW] * 4, [RIGHT, MISCOUNTED, MISREAD, InputError()])
    assert report["families"] == {"item_math": report["overall"]}
    assert report["overall"] == {
        "questions": 4,
        "answer_exact": 2 / 4,
        "recomputed_exact": 2 / 4,
        "target_exact": 1 / 4,
        "target_cer": (2 + len(TARGET)) / (4 * len(TARGET)),
        "value_cer": (1 + 3) / 12,
        "answer_cer": 2 / 4,
        "family_exact": 2 / 4,
    }


def test_only_saying_so_is_right_for_an_absent_answer():
    row = replace(ROW, answer=ABSENT, family=None, target=None)
    absent = replace(RIGHT, answer=None, generated_answer=ABSENT)
    broken = replace(RIGHT, answer=None, generated_answer="", well_formed=False, family="phone")
    families = summarise([row, row], [absent, broken])["families"]
    assert families["item_math"]["recomputed_exact"] == 1
    assert families["phone"]["recomputed_exact"] == 0
    assert families["phone"]["target_cer"] is None


def test_agreement():
    assert agreement([RIGHT] * 4, [RIGHT, MISCOUNTED, MISCOUNTED, MISREAD]) == {
        "questions": 4,
        "prediction_agreement": 1 / 4,
        "answer_agreement": 2 / 4,
        "family_agreement": 3 / 4,
    }


def test_the_published_layout(tmp_path):
    for name in ("images", "annotations"):
        (tmp_path / name).mkdir()
    (tmp_path / "images/7.jpg").touch()
    (tmp_path / "annotations/7.json").write_text('{"question": "No?", "answer": 837}', "utf-8-sig")
    (tmp_path / "annotations/._7.json").write_bytes(b"\0")
    [row] = read_labelled(tmp_path)
    assert (row.image, row.question, row.answer) == (tmp_path / "images/7.jpg", "No?", "837")
    (tmp_path / "annotations/8.json").write_text("{}")
    with pytest.raises(InputError, match=r"8\.json has no picture"):
        read_labelled(tmp_path)


@pytest.mark.parametrize("change", [{"question": " "}, {"answer": 4.5}, {"family": "fax"}])
def test_a_bad_row_is_named(tmp_path, change):
    row = {"image": "a.jpg", "question": "Total?", "answer": "4.50"}
    with pytest.raises(InputError, match=f"Line 2 .*{next(iter(change))}"):
        read_labelled(write_rows(tmp_path / "rows.jsonl", row, row | change))


@pytest.mark.parametrize(("routing", "suffix"), [("auto", ""), ("explicit", "_explicit")])
def test_the_examples_are_reported_into_the_release(glimt, edited, examples, routing, suffix):
    folder, data = edited(), examples / "receipt_questions.jsonl"
    done = glimt("eval", "vqa", data, "--model", folder, "--routing", routing)
    assert done.returncode == 0
    assert "prediction 100.00%" in done.stdout
    for name in ("heldout_summary", "int8_w8a8_summary"):
        report = json.loads((folder / f"eval/{name}{suffix}.json").read_text())
        assert (report["overall"]["questions"], report["overall"]["target_exact"]) == (16, 1)
        assert len(report["families"]) == 7
    assert json.loads((folder / f"eval/comparison{suffix}.json").read_text())["questions"] == 16


def test_a_bad_row_counts_as_wrong_and_stops_nothing(glimt, tiny_release, examples, tmp_path):
    shutil.copy(examples / "receipt_en.jpg", tmp_path / "a.jpg")
    good = {"image": "a.jpg", "question": "What is the store name?", "answer": "Star  Market"}
    bad = [good | {"image": "gone.jpg"}, good | {"question": "9" * 200}]
    data = write_rows(tmp_path / "rows.jsonl", *bad, good)
    options = ["--precision", "int8", "--out", tmp_path / "out", "--json"]
    done = glimt("eval", "vqa", data, "--model", tiny_release, *options)
    assert done.returncode == 1
    assert "Line 1" in done.stderr and "Line 2" in done.stderr
    assert [row["overall"]["answer_exact"] for row in done.rows] == [1 / 3]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["int8_w8a8_summary.json"]


def test_a_releases_own_reports_are_not_replaced(glimt, edited, tiny_labels):
    folder = edited()
    (folder / "eval/comparison.json").write_text("{}")
    done = glimt("eval", "vqa", tiny_labels, "--model", folder)
    assert done.returncode == 1 and "--out" in done.stderr
    assert (folder / "eval/comparison.json").read_text() == "{}"
