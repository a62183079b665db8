"""`--output` never loses what is in its file, and never passes over new work."""

import codecs
import csv
import io
import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import till
from formulas import encoded, picture

from glimt import InputError
from glimt.batch.formats import JsonLines
from glimt.batch.jobs import Job
from glimt.batch.output import open_output
from glimt.batch.reading import Reading
from glimt.batch.receipts import ReceiptTask
from glimt.batch.tables import item_table, receipt_table

DINER = "BLUE DINER\n9 Oak Avenue\nDallas, TX 75201\n03/20/2025 13:05\nPie  40.00\nTotal  40.00"
LAYOUTS = {"json": JsonLines("total"), "csv": receipt_table(), "items": item_table()}
pdf = cache(till.pdf)


@pytest.fixture(autouse=True)
def pile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("may").mkdir()
    Path("may/1.pdf").write_bytes(pdf(till.CAFE))
    Path("may/2.pdf").write_bytes(pdf(DINER))


def add_third():
    Path("may/3.pdf").write_bytes(pdf(DINER.replace("40.00", "7.50")))


def rows(path):
    if str(path).endswith(".parquet"):
        return pytest.importorskip("pyarrow.parquet").read_table(path).to_pylist()
    text = Path(path).read_text("utf-8-sig")
    if str(path).endswith(".csv"):
        return list(csv.DictReader(io.StringIO(text)))
    return [json.loads(line) for line in text.splitlines() if line.strip()]


def totals(path):
    return [row["total"] or None for row in rows(path)]


class Canned:
    """A reader whose files are their own text."""

    @staticmethod
    @cache
    def read_all(content):
        texts = content.decode().split("\f")
        return [replace(till.record(text), part=at) for at, text in enumerate(texts, 1)]


@pytest.mark.parametrize("kind", LAYOUTS)
def test_a_file_cut_within_any_line_is_completed(kind):
    task, path = ReceiptTask(Reading("dmy")), Path("results")
    contents = {"=가,.png": till.BUNSIK, "b.png": "", "c\udcff.png": f"{DINER}\f{till.CAFE}"}
    jobs = [Job(name, text.encode()) for name, text in contents.items()]

    def run():
        with open_output(path, LAYOUTS[kind], task) as output:
            for job in output.remaining(jobs):
                output.write(task.rows(Canned, job.loaded()))

    run()
    whole = path.read_bytes()
    assert all(total in whole for total in (b"7000" if kind == "items" else b"11000", b"40.00"))
    for length in range(0, len(whole), 41 if kind == "json" else 1):
        if kind == "items" and whole[:length].endswith(b"\n"):
            continue  # the same as a table whose last item was deleted on purpose
        path.write_bytes(whole[:length])
        run()
        assert path.read_bytes() == whole, length


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv", "all.parquet"])
def test_an_input_is_known_by_its_content(name, invoke, monkeypatch):
    Path("june").mkdir()
    Path("june/1.pdf").write_bytes(pdf(DINER.replace("40.00", "7.50")))
    path = Path(name).absolute()
    for month in ("may", "june", "may"):
        monkeypatch.chdir(path.parent / month)
        assert invoke("receipt", ".", "-o", path).exit_code == 0
    assert totals(path) == ["12.69", "40.00", "7.50"]
    monkeypatch.chdir(path.parent)
    Path("may").rename("moved")
    assert "2 done (2 from an earlier run)" in invoke("receipt", "moved", "-o", path).said
    Path("moved/1.pdf").write_bytes(pdf(DINER.replace("40.00", "9.00")))
    invoke("receipt", Path("moved").absolute(), "-o", path)
    assert totals(path) == ["12.69", "40.00", "7.50", "9.00"]


def test_a_copy_beside_its_original_gets_its_own_row(invoke):
    invoke("receipt", "may", "-o", "all.csv")
    shutil.copy("may/2.pdf", "may/0.pdf")
    for _ in range(2):
        invoke("receipt", "may", "-o", "all.csv")
    assert [Path(row["image"]).stem for row in rows("all.csv")] == ["1", "2", "0"]


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv", "all.parquet"])
def test_a_failure_is_tried_again_and_listed_once(name, invoke):
    for _ in range(2):
        done = invoke("receipt", "may/1.pdf", "may/3.pdf", "-o", name)
        assert (done.exit_code, totals(name)) == (1, ["12.69", None])
        assert "does not exist" in done.said
    add_third()
    assert invoke("receipt", "may/1.pdf", "may/3.pdf", "-o", name).exit_code == 0
    assert totals(name) == ["12.69", None, "7.50"]


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_other_options_never_count_a_receipt_twice(name, invoke):
    invoke("receipt", "may/1.pdf", "-o", name)
    done = invoke("receipt", "may", "-o", name, "--date-order", "dmy")
    assert (done.exit_code, totals(name)) == (1, ["12.69", "40.00"])
    assert "may/1.pdf as read with the default options, not --date-order dmy" in done.said


def test_another_page_or_reader_is_read(invoke):
    first, second = picture("a^2"), picture("b^3")
    Path("two.tif").write_bytes(encoded(first, "TIFF", save_all=True, append_images=[second]))
    for page in (1, 2, 1):
        invoke("formula", "two.tif", "--page", page, "-o", "formulas.jsonl")
    assert [row["typst"] for row in rows("formulas.jsonl")] == ["a^2", "b^3"]
    for reader in ("auto", "vqa", "vqa"):
        invoke("ask", "may/1.pdf", "total", "--reader", reader, "-o", "answers.jsonl")
    assert [row["reader"] for row in rows("answers.jsonl")] == ["ocr", "vqa"]


def test_a_model_is_known_by_its_graphs(invoke):
    from glimt.releases import BUNDLED

    picture("a^2").save("a.png")
    for folder in ("one", "same"):
        shutil.copytree(BUNDLED / "formula", folder)
    for options in ([], ["--model", "one"], ["--model", "same"]):
        invoke("formula", "a.png", *options, "-o", "all.jsonl")
    assert ["--model" in row["fingerprint"] for row in rows("all.jsonl")] == [False, True]


def test_questions_resume_one_by_one(invoke):
    invoke("ask", "may/1.pdf", "total", "-o", "all.jsonl")
    invoke("ask", "may/1.pdf", "total", "tax", "total", "-o", "all.jsonl")
    assert [row["question"] for row in rows("all.jsonl")] == ["total", "tax", "total"]


def test_each_receipt_of_a_file_has_its_row(invoke):
    Path("both.pdf").write_bytes(pdf(till.CAFE, DINER))
    invoke("receipt", "both.pdf", "--part", 2, "-o", "all.csv")
    for _ in range(2):
        invoke("receipt", "both.pdf", "-o", "all.csv")
    cells = [(row["part"], row["pages"], row["total"]) for row in rows("all.csv")]
    assert cells == [("2", "2", "40.00"), ("1", "1", "12.69")]
    assert "2 receipts" in invoke("ask", "both.pdf", "total").said
    assert invoke("ask", "both.pdf", "total", "--part", 2).stdout == "40.00\n"


def resaved(data, change=lambda line: line, **dialect):
    lines = csv.reader(io.StringIO(data.decode("utf-8-sig")))
    csv.writer(text := io.StringIO(), **dialect).writerows(map(change, lines))
    return text.getvalue().encode()


def unmarked(line):
    return [cell for cell in line if not cell.startswith(("fingerprint", "sha256:"))]


KEPT = {
    "a corrected last row": lambda data: data.replace(b"40.00", b"41.00"),
    "no last line end": lambda data: data.replace(b"40.00", b"41.00").rstrip(),
    "an inch mark": lambda data: data.replace(b"HERON CAFE", b'HERON 12" CAFE'),
    "blank lines and a sum": lambda data: data + b"\r\n,,,\r\n,Sum,52.69\r\n",
    "a cell of two lines": lambda data: data.replace(b"HERON CAFE", b'"HERON\nCAFE"'),
    "spaces after commas": lambda data: data.replace(b",,", b", ,"),
    "Unix line ends": lambda data: resaved(data, lineterminator="\n"),
    "every cell quoted": lambda data: resaved(data, quoting=csv.QUOTE_ALL),
    "columns moved and added": lambda data: resaved(data, lambda line: ["mine", *line[::-1]]),
    "no fingerprints": lambda data: resaved(data.replace(b"40.00", b"40"), unmarked),
}


@pytest.mark.parametrize("options", [[], ["--items"]], ids=["receipts", "items"])
@pytest.mark.parametrize("edit", KEPT.values(), ids=KEPT)
def test_an_edited_table_is_kept_and_added_to(edit, options, invoke):
    path = Path("all.csv")
    invoke("receipt", "may", *options, "-o", path)
    path.write_bytes(edited := edit(path.read_bytes()))
    before = rows(path)
    add_third()
    for _ in range(2):
        assert invoke("receipt", "may", *options, "-o", path).exit_code == 0
    assert path.read_bytes().startswith(edited)
    *kept, added = rows(path)
    assert (kept, added["image"], added["total"]) == (before, "may/3.pdf", "7.50")


REFUSED = {
    "stray quotation mark.*line 2": lambda data: data.replace(b"HERON", b'"HERON'),
    "line 3 that is never closed": lambda data: data.replace(b",40.00", b',"40.00'),
    "middle of line 3": lambda data: data[:-60].replace(b"BLUE", b"RED"),
    "semicolons": lambda data: resaved(data, delimiter=";"),
    "tabs": lambda data: resaved(data, delimiter="\t"),
    "not UTF-8 text in line 2": lambda data: data[3:].replace(b"CAFE", "CAFÉ".encode("cp1252")),
    "not UTF-8 text in line 1": lambda data: data.decode("utf-8-sig").encode("utf-16"),
    "lacks the column address": lambda data: resaved(data, lambda line: line[:2] + line[3:]),
    "header": lambda data: b"My expenses\r\n" + data[3:],
}


@pytest.mark.parametrize(("cause", "edit"), REFUSED.items(), ids=REFUSED)
def test_a_table_that_cannot_be_added_to_is_left_alone(cause, edit, invoke):
    path = Path("all.csv")
    invoke("receipt", "may", "-o", path)
    path.write_bytes(edited := edit(path.read_bytes()))
    add_third()
    with pytest.raises(InputError, match=f"{cause}.*left alone"):
        raise invoke("receipt", "may", "-o", path).exception
    assert path.read_bytes() == edited


def test_json_lines_from_an_editor(invoke):
    path = Path("all.jsonl")
    invoke("receipt", "may", "-o", path)
    lines = path.read_bytes().replace(b'"total": "40.00"', b'"total": "41.00"').splitlines()
    path.write_bytes(codecs.BOM_UTF8 + b"\r\n \r\n".join(lines))
    add_third()
    invoke("receipt", "may", "-o", path)
    assert totals(path) == ["12.69", "41.00", "7.50"]
    path.write_bytes(broken := lines[0] + b"\n" + lines[1][:-1])
    assert "middle of line 2" in invoke("receipt", "may", "-o", path).said
    assert path.read_bytes() == broken


@pytest.mark.parametrize("name", ["mine", "mine.csv", "mine.parquet"])
@pytest.mark.parametrize(
    "content",
    [
        b"my thesis",
        b"a,b\n1,2\n",
        b"\x89PNG\r\n",
        b"[1]\n",
        b'{"image": "a.png", "total": "1"}',
        b'{"image": "a.png", "typst": "x", "error": null}\n',
        b'{"image": "a",\n"value": 1}',
        b'{"image": "mine.png", "tot',
    ],
)
def test_an_unrelated_file_is_left_alone(name, content, invoke):
    Path(name).write_bytes(content)
    assert "left alone" in invoke("receipt", "may", "-o", name).said
    assert Path(name).read_bytes() == content
    assert sorted(path.name for path in Path().iterdir()) == ["may", name]


@pytest.mark.parametrize(
    "arguments",
    [
        "receipt -o t.xlsx",
        "receipt --json -o t.csv",
        "receipt --csv -o t.jsonl",
        "formula -o t.csv",
    ],
)
def test_a_name_must_not_promise_another_format(arguments, invoke):
    assert "and not as ." in invoke(*arguments.split(), "may").said
    assert [path.name for path in Path().iterdir()] == ["may"]


def test_two_runs_never_share_a_file(glimt, tmp_path):
    Path("link.jsonl").symlink_to("all.jsonl")
    with open_output(Path("all.jsonl"), JsonLines("total"), ReceiptTask()):
        done = glimt("receipt", "may", "-o", "link.jsonl", env={"TMPDIR": str(tmp_path / "may")})
    assert "Another glimt" in done.stderr


def test_rows_are_not_written_to_a_file_that_an_editor_has_replaced():
    task, path = ReceiptTask(), Path("all.jsonl")
    with (
        pytest.raises(InputError, match="replaced"),
        open_output(path, LAYOUTS["json"], task) as out,
    ):
        path.unlink()
        out.write(task.rows(Canned, next(out.remaining([Job("a", DINER.encode())]))))


def test_a_parquet_journal_that_was_merged_adds_nothing_twice(invoke):
    invoke("receipt", "may", "-o", "all.parquet")
    invoke("receipt", "may", "-o", "all.jsonl")
    Path("all.jsonl").rename("all.parquet.glimt-journal")
    add_third()
    invoke("receipt", "may", "-o", "all.parquet")
    assert totals("all.parquet") == ["12.69", "40.00", "7.50"]


def test_a_failed_annotation_keeps_the_record_and_is_made_up_for(invoke):
    done = invoke("receipt", "may", "--annotate", "may/1.pdf/marked", "-o", "all.csv")
    assert (done.exit_code, totals("all.csv")) == (1, ["12.69", "40.00"])
    assert "can't be written" in done.said
    assert invoke("receipt", "may", "--annotate", "marked", "-o", "all.csv").exit_code == 0
    assert (len(list(Path("marked").iterdir())), totals("all.csv")) == (2, ["12.69", "40.00"])
