"""`glimt receipt`, `glimt ask` and `glimt eval receipt`, on PDFs whose text layers read quickly."""

import csv
import io
import json

import pytest
import till
from PIL import Image

from glimt.batch.tables import item_table, receipt_table

RECORD_KEYS = {
    *("image", "store", "address", "phone", "date", "time", "currency", "subtotal", "tax", "tip"),
    *("total", "payment", "items", "text", "evidence", "warnings", "error"),
}
ANSWER_KEYS = {
    *("image", "question", "answer", "reader", "family", "field", "op", "value", "confidence"),
    *("warnings", "error"),
}


@pytest.fixture(scope="module")
def pile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("영수증 pile")
    (folder / "a.pdf").write_bytes(till.pdf(till.CAFE))
    (folder / "b.jpg").write_bytes(b"no picture")
    (folder / "more").mkdir()
    (folder / "more" / "a.pdf").write_bytes(till.pdf(till.CAFE.replace("HERON", "[red]EGRET")))
    return folder


def table(data):
    assert data.startswith("\ufeff")  # or Excel takes Korean for another encoding
    return list(csv.DictReader(io.StringIO(data[1:])))


def write_rows(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    return path


def test_a_bad_file_stops_no_other(glimt, pile):
    done = glimt("receipt", pile, "--json")
    assert [row["total"] for row in done.rows] == ["12.69", None, "12.69"]
    assert all(row.keys() >= RECORD_KEYS for row in done.rows)
    assert "not a picture" in done.rows[1]["error"]
    assert done.returncode == 1


def test_the_readable_table_shows_text_as_text(glimt, pile):
    done = glimt("receipt", "-", stdin=(pile / "more" / "a.pdf").read_bytes())
    assert done.returncode == 0
    assert all(text in done.stdout for text in ("red]EGRET CAFE", "12.69", "Almond Scone"))


def test_csv_by_receipt_and_by_item(glimt, pile):
    receipts = table(glimt("receipt", pile, "--csv", "--date-order", "dmy").stdout)
    assert [(row["date"], row["items"]) for row in receipts[:2]] == [("2025-04-03", "2"), ("", "")]
    items = table(glimt("receipt", pile, "--csv", "--items").stdout)
    assert [row["name"] for row in items[:3]] == ["Flat White", "Almond Scone", ""]


def test_cells_survive_a_spreadsheet():
    row = till.record(till.BUNSIK).to_dict() | {"image": "=cmd.jpg", "error": None}
    row |= {"store": "@SUM(A1)", "total": "-11000"}
    row["items"][1]["name"] = "-2+3"
    layout = receipt_table()
    (receipt,) = table((layout.header + layout.encode(row)).decode())
    assert (receipt["image"], receipt["store"]) == ("'=cmd.jpg", "'@SUM(A1)")
    assert (receipt["total"], receipt["phone"]) == ("-11000", "02-555-0123")
    layout = item_table()
    items = table((layout.header + layout.encode(row)).decode())
    assert [item["name"] for item in items] == ["김밥", "'-2+3"]


def test_annotated_pictures_share_no_name_and_are_not_read_again(glimt, tmp_path, pile):
    for name in ("x", "y"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.pdf").write_bytes((pile / "a.pdf").read_bytes())
    for _ in range(2):
        done = glimt("receipt", tmp_path, "--json", "--annotate", tmp_path / "z")
    assert len(done.rows) == len(list((tmp_path / "z").iterdir())) == 2
    with Image.open(done.rows[0]["annotated"][0]) as picture:
        marked = picture.crop(done.rows[0]["evidence"]["total"]["box"])
    red, green, _ = marked.resize((1, 1)).getpixel((0, 0))
    assert red > green + 10


def test_a_lone_answer_stands_alone_and_a_null_is_no_failure(glimt, pile):
    assert glimt("ask", pile / "a.pdf", "얼마 나왔어?").stdout == "12.69\n"
    done = glimt("ask", pile / "a.pdf", "Is it raining?")
    assert (done.stdout, done.returncode) == ("", 0)
    assert "not understood" in done.stderr


def test_a_batch_keeps_its_order_and_each_bad_row_fails_alone(glimt, pile):
    batch = write_rows(
        pile / "batch.jsonl",
        {"image": "a.pdf", "question": "tax"},
        {"image": "a.pdf", "question": " "},
        {"image": "gone.jpg", "question": "tax"},
        {"image": "a.pdf"},
        {"image": "a.pdf", "question": "price of lobster"},
        {"image": "a.pdf", "question": "2nd item"},
    )
    done = glimt("ask", "--batch", batch, "--json")
    assert [row["answer"] for row in done.rows] == ["0.94", None, None, None, None, "Almond Scone"]
    assert [bool(row["error"]) for row in done.rows] == [False, True, True, True, False, False]
    assert all(row.keys() >= ANSWER_KEYS for row in done.rows)
    assert (done.rows[0]["image"], done.rows[0]["reader"], done.returncode) == ("a.pdf", "ocr", 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "a.pdf"], "QUESTION"),
        (["ask", "a.pdf", "total", "--family", "best"], "--family"),
        (["receipt", "a.pdf", "--json", "--csv"], "either"),
    ],
)
def test_a_mistaken_command_says_why(glimt, arguments, cause):
    done = glimt(*arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_evaluation_counts_right_wrong_and_null(glimt, pile):
    items = [{"name": "Flat Whte", "total": "8"}, {"name": "Almond Scone", "total": "3.75"}]
    labels = write_rows(
        pile / "labels.jsonl",
        {"image": "a.pdf", "store": "Heron Cafe", "total": "12.70", "tax": ".94", "items": items},
        {"image": "more/a.pdf", "phone": None},
        {"image": "a.pdf", "question": "tip?", "answer": "1.00"},
        {"image": "a.pdf", "question": "discount?", "answer": None},
    )
    report = json.loads(glimt("eval", "receipt", labels, "--json").stdout)
    assert report["fields"]["all"] == {"n": 4, "right": 50, "wrong": 50, "null": 0}
    assert report["receipts"]["all"] == {"n": 1, "whole": 0, "passed": 100, "among": 0}
    assert report["items"]["all"] == {"n": 2, "exact": 50, "near": 100}
    assert report["questions"]["all"] == {"n": 2, "right": 50, "wrong": 0, "null": 50}
    write_rows(labels, *({"image": "a.pdf", "tax": ".94", "currency": c} for c in ("USD", "CAD")))
    assert (
        json.loads(glimt("eval", "receipt", labels, "--json").stdout)["receipts"]["all"]["whole"]
        == 50
    )
    write_rows(labels, {"image": "a.pdf", "totl": "1"})
    assert "Line 1" in glimt("eval", "receipt", labels).stderr
    write_rows(labels, {"image": "a.pdf", "date": "03/04/2025"})
    assert "must be written as 2025-03-14" in glimt("eval", "receipt", labels).stderr
