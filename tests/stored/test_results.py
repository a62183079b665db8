"""Stored result files open whole and take new rows. Never rewrite them.

Those in `results` are of version 1, from 746dd42; those in `results/2` have fingerprints, and those
in `results/3` have pages, and the keys `review`, `taxes`, `category` and the like.
"""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
import till
from formulas import picture

JUNE = till.CAFE.replace("03/04/2025   9:41", "06/02/2025   8:15")
COMMANDS = {
    "receipts": ["receipt", "pictures"],
    "items": ["receipt", "pictures", "--items"],
    "formulas": ["formula", "formula.png", "gone.png"],
    "answers": ["ask", "pictures/cafe.pdf", "total", "price of lobster"],
}
VERSIONS = [".", "2", "3"]
FILES = [
    *(
        f"{name}.{kind}"
        for name in ("receipts", "formulas", "answers")
        for kind in ("jsonl", "parquet")
    ),
    *("receipts.csv", "items.csv"),
]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("results"), tmp_path / "results"))


def rows(path):
    if path.suffix == ".parquet":
        return pytest.importorskip("pyarrow.parquet").read_table(path).to_pylist()
    text = path.read_text("utf-8-sig")
    if path.suffix == ".csv":
        return list(csv.DictReader(io.StringIO(text)))
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("folder", VERSIONS)
@pytest.mark.parametrize("name", FILES)
def test_old_rows_stay_and_only_new_work_is_added(folder, name, invoke):
    path = Path(folder, name)
    command = [*COMMANDS[path.stem], "-o", path]
    old, old_bytes = rows(path), path.read_bytes()
    invoke(*command)
    assert len(rows(path)) == len(old)
    # The same names now stand for other pictures.
    Path("pictures/cafe.pdf").write_bytes(till.pdf(JUNE.replace("12.69", "13.69")))
    picture("x + 1").save("formula.png")
    for _ in range(2):
        invoke(*command)
    new = rows(path)
    assert [{key: row[key] for key in was} for was, row in zip(old, new, strict=False)] == old
    assert path.suffix == ".parquet" or path.read_bytes().startswith(old_bytes)
    key = {"formulas": "typst", "answers": "answer"}.get(path.stem, "date")
    added = {"typst": ["x + 1"], "answer": ["13.69"], "date": ["2025-06-02"]}[key]
    assert [row[key] for row in new[len(old) :] if row[key]] == added * (1 + (path.stem == "items"))


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.parquet"])
def test_old_pages_stay_and_a_new_one_is_added(name, invoke):
    path = Path("3", name)
    old = rows(path)
    invoke("page", "formula.png", "gone.png", "-o", path)
    assert rows(path) == old
    picture("x + 1").save("formula.png")
    invoke("page", "formula.png", "gone.png", "-o", path)
    *kept, added = rows(path)
    assert [{key: row[key] for key in old[0]} for row in kept] == old
    assert (added["image"], added["page"], added["error"]) == ("formula.png", 1, None)


@pytest.mark.parametrize("folder", VERSIONS)
def test_new_rows_have_every_key_unless_a_table_says_otherwise(folder, invoke):
    Path("june.pdf").write_bytes(till.pdf(JUNE))
    for kind in ("jsonl", "parquet"):
        invoke("receipt", "june.pdf", "-o", path := Path(folder, f"receipts.{kind}"))
        assert rows(path)[-1]["country"] == "US"
    said = invoke("receipt", "june.pdf", "-o", path := Path(folder, "receipts.csv")).said
    assert ("country" in rows(path)[-1], "category, taxes" in said) == (
        folder == "3",
        folder != "3",
    )


@pytest.mark.parametrize("folder", VERSIONS)
@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("pictures", [[], ["pictures/cafe.pdf"]])
def test_old_receipts_add_up(folder, kind, pictures, invoke):
    done = invoke("report", Path(folder, f"receipts.{kind}"), *pictures, "--json")
    assert [tuple(json.loads(line).values()) for line in done.stdout.splitlines()] == [
        ("2025-03", "KRW", 1, "11000", "1000"),
        ("2025-03", "USD", 1, "12.69", "0.94"),
    ]
    assert "broken.png (not counted): The file is not a picture" in done.said


def test_a_corrected_old_row_is_neither_replaced_nor_doubled(invoke):
    path = Path("receipts.csv")
    edited = path.read_bytes().replace(b"12.69", b"12.96").replace(b"2025-03-04", b"3/4/25")
    path.write_bytes(edited)
    done = invoke("receipt", "pictures", "-o", path)
    assert path.read_bytes() == edited
    assert "cafe.pdf: its earlier row was kept; it now reads as" in done.said
