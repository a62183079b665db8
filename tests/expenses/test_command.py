"""`glimt report`, from its inputs to its sums."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
import till

SLIP = """
    HERON CAFE
    03/04/2025   9:43 AM
    VISA ************4242
    Amount        12.69
    Tip            2.00
    Total         14.69
    CUSTOMER COPY
"""
CAFE = ("2025-03", "USD", 1, "12.69", "0.94")


@pytest.fixture
def pile():
    Path("pile").mkdir()
    Path("pile/cafe.pdf").write_bytes(till.pdf(till.CAFE))


def test_a_folder_of_pictures(pile, report):
    shutil.copy("pile/cafe.pdf", "pile/copy.pdf")
    till.picture(till.CAFE).save("pile/photo.jpg")
    Path("pile/slip.pdf").write_bytes(till.pdf(SLIP))
    Path("pile/later.pdf").write_bytes(till.pdf(till.CAFE.replace("9:41 AM", "3:10 PM")))
    Path("pile/torn.png").write_bytes(b"torn")
    done = report("pile")
    assert (done.exit_code, done.sums) == (1, [("2025-03", "USD", 2, "27.38", "1.88")])
    for reason in ("the same file", "the same sale", "its card slip", "not a picture"):
        assert reason in done.said
    assert "2 counted, 4 not counted." in done.said


@pytest.mark.parametrize("has_fingerprints", [True, False])
def test_a_correction_outweighs_its_picture_and_takes_its_items(
    has_fingerprints, pile, invoke, report
):
    table = invoke("receipt", "pile", "--csv").stdout.replace("12.69", "12.96")
    Path("t.csv").write_text(table if has_fingerprints else table.replace("sha256", ""), "utf-8")
    done = report("pile", "t.csv", "-o", "q.xlsx")
    assert done.sums == [("2025-03", "USD", 1, "12.96", "0.94")]
    assert "the same file, but with 12.69" in done.said
    assert openpyxl.load_workbook("q.xlsx")["Items"]["D2"].value == "Flat White"


def test_a_row_may_be_split_but_two_versions_of_it_count_once(report):
    header, line = "image,date,time,currency,category,total,fingerprint\n", "a,2025-03-04,9:41,USD"
    Path("old.csv").write_text(f"{header}{line},dining,12.00,sha256:01\n")
    Path("new.csv").write_text(f"{header}{line},dining,7.00,sha256:01\n{line},fuel,7.00,sha256:01")
    assert report("new.csv", "old.csv", "new.csv", "--by", "category").sums == [
        ("dining", "USD", 1, "7.00", "0.00"),
        ("fuel", "USD", 1, "7.00", "0.00"),
    ]


def test_the_web_apps_download(rows, report):
    failed = {"image": "b.pdf", "total": None, "items": [], "warnings": [], "error": "It is torn."}
    records = [*rows({"corrected": ["total"], "confirmed": []}), failed]
    Path("receipts.json").write_text(text := json.dumps(records, indent=2))
    done = report("receipts.json")
    assert (done.sums, done.exit_code) == ([CAFE], 0)
    assert "b.pdf (not counted): It is torn." in done.said
    Path("receipts.json").write_text(text[:-30])
    assert "is not valid JSON" in report("receipts.json").said


def test_a_failure_that_a_later_run_made_good_is_not_listed(stored, report):
    done = report(stored({"total": None, "error": "Gone."}, {"image": "0.png"}, name="r.json"))
    assert (done.sums, done.said) == ([CAFE], "1 counted, 0 not counted.\n")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"total": "NaN"}, "'NaN' as its total"),
        ({"total": "1e400"}, "as its total"),
        ({"date": "4 March"}, "as its date"),
        ({"currency": "$"}, "as its currency"),
        ({"items": [7]}, "as its items"),
    ],
)
def test_a_bad_file_is_left_out_whole_and_stops_nothing(change, cause, stored, report):
    done = report(stored({"time": "12:00"}, change, name="bad.jsonl"), stored({}))
    assert (done.exit_code, done.sums) == (1, [CAFE])
    assert "Line 2 of bad.jsonl" in done.said and cause in done.said


def test_other_results_and_unfinished_ones_are_named(report):
    Path("f.jsonl").write_text('{"image": "a.png", "typst": "x"}')
    Path("r.parquet.glimt-journal").write_text("{}")
    Path("t.parquet").write_text("torn")
    Path("e.json").touch()
    said = report("f.jsonl", "r.parquet", "t.parquet", "e.json", "gone.csv").said
    for cause in ("not a receipt's", "unfinished run", "is damaged", "is empty", "No such file"):
        assert cause in said


def test_sums_are_exact_apart_by_currency_and_less_refunds(stored, invoke):
    cents = [{"time": f"10:0{n}", "total": "0.1", "tax": None} for n in range(3)]
    name = stored({}, {"total": "-2.69", "tax": "0.20"}, {"currency": "EUR"}, *cents)
    first, second = invoke("report", name, "--json", "--by", "store,month").stdout.splitlines()
    group = {"store": "HERON CAFE", "month": "2025-03"}
    sums = {"count": 5, "total": "10.30", "tax": "0.74"}
    assert json.loads(first)["currency"] == "EUR"
    assert json.loads(second) == group | {"currency": "USD"} | sums


def test_the_table(stored, invoke):
    name = stored({}, {"store": "분식\x1b", "total": "1234"}, {"store": None, "total": "1"})
    assert invoke("report", name, "--by", "store").stdout.splitlines() == [
        "store       currency  count     total   tax",
        "HERON CAFE  USD           1     12.69  0.94",
        "분식\\x1b    USD           1  1,234.00  0.94",
        "?           USD           1      1.00  0.94",
        "",
        "all         USD           3  1,247.69  2.82",
    ]


def test_what_is_missing_is_listed(stored, report):
    name = stored({"total": None}, {"date": None, "total": "1"}, {"currency": None, "total": "2.5"})
    done = report(name)
    assert done.sums == [("2025-03", None, 1, "2.50", "0.94"), (None, "USD", 1, "1.00", "0.94")]
    assert done.said.splitlines()[:3] == [
        "0.png (not counted): It has no total.",
        "1.png: It has no date.",
        "2.png: It has no currency.",
    ]
    done = report(name, "--from", "2025", "--currency", "eur")
    assert done.sums == [("2025-03", "EUR", 1, "2.50", "0.94")]
    assert "1.png (not counted): It has no date." in done.said


def test_warnings_are_listed_unless_nothing_is_to_review(stored, report):
    warned = [{"warnings": ["Blurred."], "time": f"10:0{n}"} for n in range(3)]
    done = report(stored(warned[0], warned[1] | {"review": []}, warned[2] | {"review": ["tax"]}))
    assert done.said.splitlines()[:-1] == ["0.png: Blurred.", "2.png: Check its tax. Blurred."]


@pytest.mark.parametrize(
    ("options", "months"),
    [
        ("--from 2024-02 --until 2024-02", ["2024-02"]),
        ("--from 2024-02-29", ["2024-02", "2024-12"]),
        ("--until 2024-01-31", ["2024-01"]),
        ("--until 2024", ["2024-01", "2024-02", "2024-12"]),
    ],
)
def test_a_period_has_both_its_ends(options, months, stored, report):
    name = stored(*({"date": f"2024-{day}"} for day in ("01-31", "02-29", "12-31")))
    assert [row[0] for row in report(name, *options.split()).sums] == months


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--from 2024-13", "is not a day"),
        ("--until 1/2/2024", "is not a day"),
        ("--from 2025 --until 2024", "is after"),
        ("--by week", "not by 'week'"),
        ("-o q.ods", "must end in"),
        ("-o gone/q.xlsx", "no folder gone"),
        ("--rules gone.toml", "can't be read"),
    ],
)
def test_a_bad_option_is_refused_before_any_reading(options, cause, report):
    done = report("gone.png", *options.split())
    assert done.exit_code and cause in done.said and "gone.png" not in done.said


def test_rules(stored, report):
    Path("rules.toml").write_text(
        '["heron café"]\nstore = "Heron"\ncategory = "Clients"\naccount = "Expenses:Meals"\n'
        '[bar]\ncategory = "dining"\n["분식"]\ncategory = "dining"\n',
        "utf-8",
    )
    names = ["HER0N CAFE", "HERON CAFE", "Barber", "Joe's Bar", "행복분식"]
    name = stored(*({"store": store, "time": f"10:0{n}"} for n, store in enumerate(names)))
    done = report(name, "--rules", "rules.toml", "--by", "store,category", "-o", "q.bean")
    assert [row[:2] for row in done.sums] == [
        ("Barber", None),
        ("Heron", "clients"),
        ("Joe's Bar", "dining"),
        ("행복분식", "dining"),
    ]
    assert Path("q.bean").read_text("utf-8").count("  Expenses:Meals") == 2


def test_rates_hold_from_their_day(stored, report):
    Path("rates.toml").write_text('to = "EUR"\n[USD]\n2025-04-01 = 0.5\n2025-03-01 = 0.9\n')
    name = stored(*({"date": f"2025-0{n}-01"} for n in (2, 3, 4)), {"currency": "EUR"})
    done = report(name, "--rates", "rates.toml")
    assert [row[-1] for row in done.sums] == [None, "12.69", "11.42", "6.35"]
    assert "0.png: There is no rate for USD on 2025-02-01." in done.said


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--rates", "USD = 0.9", "currency to convert to"),
        ("--rates", 'to = "EUR"\nUSD = 0,9', "is not TOML"),
        ("--rates", 'to = "EUR"\nUSD = nan', "USD must be"),
        ("--rates", 'to = "EUR"\nUSD = true', "USD must be"),
        ("--rates", 'to = "EUR"\n[USD]\nMarch = 1', "USD must be"),
        ("--rules", 'heron = "dining"', "must be a table"),
        ("--rules", '[heron]\naccount = "meals"', "Expenses:Travel"),
        ("--rules", '["*"]\ncategory = "other"', "has no word"),
    ],
)
def test_a_bad_settings_file_is_named(option, text, cause, stored, report):
    Path("mine.toml").write_text(text)
    done = report(stored({}), option, "mine.toml")
    assert (done.exit_code, done.sums) == (1, [])
    assert "mine.toml" in done.said and cause in done.said
