"""Workbooks, ledgers and statements, read back by other programs."""

import csv
import datetime
import io
import zipfile
from decimal import Decimal
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import openpyxl
import pytest
from beancount import loader
from beancount.core.data import Open, Transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from glimt.expenses.ledgers import to_beancount, to_statements
from glimt.expenses.report import make_report
from glimt.expenses.workbook import to_workbook

TAXES = [{"rate": "19", "amount": "0.59"}, {"rate": "7", "amount": "0.35"}]
QUARTER = (
    {"taxes": TAXES, "category": "dining", "card": "0042", "number": "007"},
    {"date": "2025-04-01", "total": "-5.00", "tax": "-0.40", "items": [], "payment": "cash"},
    {"store": "행복분식", "currency": "KRW", "total": "11000", "tax": None, "review": ["total"]},
    {"date": None, "store": "BLUE DINER", "total": "3.00", "tax": None, "items": []},
    {"total": None},
    {"number": "7"},
)
TRICKS = [
    *("=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "{=A1}", "＝A1", "http://a.example", "007"),
    *("<r>x</r>", "<r><t>a&</t></r>", "a\x00\x1b\x85\u2028b", "\ud800", "\uffff", "\\", '\\"', ";"),
    '"\n2025-01-01 open Assets:Mine\ninclude "x"\n',
]
texts = st.lists(st.sampled_from(TRICKS) | st.text(max_size=6), min_size=1, max_size=3).map("".join)


def with_any_text(test):
    for text in TRICKS:
        test = example(text=text)(test)
    return settings(max_examples=20)(given(text=texts)(test))


def report_of(text, expenses):
    own = dict.fromkeys(("image", "store", "address", "number", "category", "payment"), text)
    own["items"] = [{"name": text, "total": "12.69"}]
    return make_report(expenses(own, own | {"total": None, "error": f"{text}."}), ["store"])


def values(sheet):
    return list(sheet.iter_rows(min_row=2, values_only=True))


def ledger(content):
    entries, errors, options = loader.load_string(content.decode())
    assert (errors, options["plugin"]) == ([], [])
    return [entry for entry in entries if not isinstance(entry, Open)]


def table(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def test_a_workbook_has_real_dates_numbers_and_charts(stored, report):
    assert report(stored(*QUARTER), "-o", "q.xlsx").exit_code == 0
    book, march = openpyxl.load_workbook("q.xlsx"), datetime.datetime(2025, 3, 4)
    assert book.sheetnames == ["Receipts", "Items", "Tax by rate", "Sums", "To check"]
    first = dict(zip(*list(book["Receipts"].values)[:2], strict=True))
    assert [first[n] for n in ("date", "total", "card", "number")] == [march, 12.69, "0042", "007"]
    assert [row[5] for row in values(book["Receipts"])] == [12.69, 11000, -5, 3]
    assert values(book["Items"])[0][:7] == (march, "HERON CAFE", "USD", "Flat White", None, None, 8)
    taxes = [row[7:] for row in values(book["Tax by rate"])]
    assert taxes == [("USD", None, -0.4), ("USD", 7, 0.35), ("USD", 19, 0.59)]
    assert values(book["Sums"]) == [
        ("2025-03", "KRW", 1, 11000, 0),
        ("2025-03", "USD", 1, 12.69, 0.94),
        ("2025-04", "USD", 1, -5, -0.4),
        (None, "USD", 1, 3, 0),
    ]
    charted = [chart.series[0].val.numRef.f for chart in book["Sums"]._charts]
    assert charted == ["Sums!$D$3:$D$5", "Sums!$D$2"]
    checks = [row[:2] for row in values(book["To check"])]
    assert checks == [("2.png", "yes"), ("3.png", "yes"), ("4.png", "no"), ("5.png", "no")]


@pytest.mark.parametrize("name", ["a", "my scans/영수증 #1 100%20.png"])
def test_a_link_leads_from_the_workbook_to_the_picture(name, stored, report):
    picture = Path("pile", name)
    picture.parent.mkdir(parents=True)
    picture.touch()
    Path("books").mkdir()
    report(stored({"image": name}, {"time": "12:00"}, name="pile/r.jsonl"), "-o", "books/q.xlsx")
    _, linked, missing = list(openpyxl.load_workbook("books/q.xlsx")["Receipts"].columns)[-1]
    target = unquote(linked.hyperlink.target.replace("\\", "/"))
    assert (linked.value, target, missing.hyperlink) == (name, f"../pile/{name}", None)


def test_the_sheet_of_receipts_can_be_saved_as_csv_and_read_again(stored, report):
    sums = report(stored(*QUARTER), "--by", "store,category", "-o", "q.xlsx").sums
    with Path("q.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows(openpyxl.load_workbook("q.xlsx").active.values)
    assert report("q.csv", "--by", "store,category").sums == sums
    assert 'save its sheet of receipts as "CSV UTF-8"' in report("q.xlsx").said


@with_any_text
def test_text_stays_text_in_a_workbook(text, expenses):
    report = report_of(text, expenses)
    content = io.BytesIO(to_workbook(report))
    with zipfile.ZipFile(content) as parts:
        tags = {e.tag for n in parts.namelist() for e in ElementTree.XML(parts.read(n)).iter()}
    assert not [tag for tag in tags if tag.endswith(("main}f", "main}hyperlink"))]
    store = (report.counted[0].receipt.store or "").encode("utf-8", "backslashreplace").decode()
    assert unescape(openpyxl.load_workbook(content)["Receipts"]["C2"].value or "").strip() == store


def test_beancount_takes_the_ledger(stored, report):
    done = report(stored(*QUARTER), "-o", "q.beancount")
    content = Path("q.beancount").read_bytes()
    entries = [
        (str(entry.date), entry.flag, entry.payee, *(p.account for p in entry.postings))
        for entry in ledger(content)
    ]
    assert entries == [
        ("2025-03-04", "*", "HERON CAFE", "Expenses:Dining", "Liabilities:Card"),
        ("2025-03-04", "!", "행복분식", "Expenses:Other", "Equity:Unknown-Payment"),
        ("2025-04-01", "*", "HERON CAFE", "Expenses:Other", "Assets:Cash"),
    ]
    spent = [str(entry.postings[0].units) for entry in ledger(content)]
    assert spent == ["12.69 USD", "11000 KRW", "-5.00 USD"]
    assert all(f"; Left out: {n}.png".encode() in content for n in (3, 4, 5))
    assert "less 1 with no date or no currency" in done.said


@with_any_text
def test_text_stays_text_in_a_ledger(text, expenses):
    report = report_of(text, expenses)
    (entry,) = ledger(to_beancount(report))
    assert isinstance(entry, Transaction)
    assert entry.postings[0].units.number == Decimal("12.69")
    assert list(filter(str.isprintable, entry.payee.replace(" ", ""))) == list(
        filter(str.isprintable, (report.counted[0].receipt.store or "").replace(" ", ""))
    )


def test_a_statement_has_three_columns_and_one_currency(stored, report):
    assert "Wrote q.csv in USD, q-KRW.csv in KRW" in report(stored(*QUARTER), "-o", "q.csv").said
    assert table(Path("q.csv").read_bytes()) == [
        ["Date", "Description", "Amount"],
        ["2025-03-04", "HERON CAFE - dining - 007", "-12.69"],
        ["2025-04-01", "HERON CAFE", "5.00"],
    ]
    assert table(Path("q-KRW.csv").read_bytes())[1:] == [["2025-03-04", "행복분식", "-11000"]]


def test_rates_make_one_statement(stored, report):
    Path("rates.toml").write_text('to = "USD"\nKRW = 0.0007')
    report(stored(*QUARTER), "--rates", "rates.toml", "-o", "q.csv")
    assert table(Path("q.csv").read_bytes())[2] == ["2025-03-04", "행복분식 - 11000 KRW", "-7.70"]
    assert not Path("q-KRW.csv").exists()


@with_any_text
def test_text_stays_text_in_a_statement(text, expenses):
    _, (date, description, amount) = table(to_statements(report_of(text, expenses))["USD"])
    assert (date, amount) == ("2025-03-04", "-12.69")
    assert description.isprintable() and not description.lstrip().startswith(tuple("=+-@＝"))


@pytest.mark.parametrize("name", ["q.xlsx", "q.beancount", "q.csv", "q-KRW.csv"])
def test_no_file_is_replaced_unasked(name, stored, report):
    Path(name).write_bytes(b"mine")
    command = stored(*QUARTER), "-o", name.replace("-KRW", "")
    assert f"{name} exists already" in report(*command).said
    assert {path.name for path in Path().iterdir()} == {name, "rows.jsonl"}
    assert "was not written" in report("gone.jsonl", *command[1:], "--force").said
    assert Path(name).read_bytes() == b"mine"
    assert report(*command, "--force").exit_code == 0
    assert Path(name).read_bytes() != b"mine"


def test_an_input_is_never_replaced(report):
    Path("t.csv").write_text(text := "date,total\n2025-03-04,1.00\n")
    assert "one of the inputs" in report("t.csv", "-o", Path("t.csv").absolute(), "--force").said
    assert Path("t.csv").read_text() == text


@pytest.mark.parametrize("name", ["q.xlsx", "q.beancount", "q.csv"])
def test_an_empty_period_gives_an_empty_file(name, stored, report):
    done = report(stored({}), "--from", "2026", "-o", name)
    assert (done.exit_code, done.sums) == (0, [])
    assert b"HERON" not in Path(name).read_bytes()
