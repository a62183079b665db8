"""A table as a spreadsheet saves it gives the same sums, or a message that names the cause."""

import csv
import datetime
import io
import re
from pathlib import Path

import pytest

from glimt import InputError
from glimt.expenses.files import read_results

TABLE = """\
image,store,date,time,currency,tax,total,items,number,card
a.png,Café Heron,2025-03-04,09:41,EUR,0.90,12.50,2,17,
b.png,"Blue, Red",2025-03-20,13:05,EUR,197.11,1234.50,1,,0123
c.png,Café Heron,2025-04-01,18:00,EUR,-0.40,-5.00,1,,
d.png,행복분식,2025-04-02,12:30,KRW,1000,11000,2,,
"""
SUMS = [
    ("2025-03", "EUR", 2, "1247.00", "198.01"),
    ("2025-04", "EUR", 1, "-5.00", "-0.40"),
    ("2025-04", "KRW", 1, "11000", "1000"),
]


def saved(amount=None, date=None, **dialect):
    header, *lines = csv.reader(io.StringIO(TABLE))
    for line in lines:
        line[5:7] = [amount(float(cell)) if amount else cell for cell in line[5:7]]
        line[2] = date(datetime.date.fromisoformat(line[2])) if date else line[2]
    csv.writer(text := io.StringIO(), **dialect).writerows([header, *lines])
    return text.getvalue()


def dated(form):
    return saved(date=lambda day: form.format(day, d=day.day, m=day.month))


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def one_column(text):
    csv.writer(again := io.StringIO(), delimiter=";").writerows([x] for x in text.splitlines())
    return again.getvalue()


SAME = {
    "as written": "\ufeff" + saved(),
    "last zeros dropped": saved(amount="{:g}".format),
    "German": saved(german, "{:%d.%m.%Y}".format, delimiter=";"),
    "French": saved(lambda n: german(n).replace(".", "\u202f") + " €", delimiter=";"),
    "Swiss": saved(lambda n: f"{n:,.2f}".replace(",", "’"), delimiter=";"),
    "decimal commas in quotes": saved(german),
    "accounting": saved(lambda n: f" ${n:,.2f} " if n > 0 else f" $({-n:,.2f})"),
    "tabs": saved(delimiter="\t"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "old Mac line ends": saved(lineterminator="\r"),
    "day numbers": saved(date=lambda day: (day - datetime.date(1899, 12, 30)).days),
    **{
        form: dated(form)
        for form in (
            *("{m}/{d}/{:%y}", "{:%m/%d/%y}", "{:%d/%m/%Y}", "{:%d.%m.%y}", "{d}-{:%b-%y}"),
            *("{:%Y}. {m}. {d}.", "{:%Y/%m/%d} 00:00", "{:%A, %B} {d}, 2025", "2025년 {m}월 {d}일"),
        )
    },
    "a title and empty rows": "Q1\nTotal,1242\n\n" + TABLE.replace("\nc", "\n,,,\n\nc") + ",,\n",
    "capitals": TABLE.replace("total", "Total ").replace("EUR", "eur"),
    "two tables in one": TABLE.replace("c.png", "\ufeff" + TABLE.split()[0] + "\nc.png"),
    "a refund's tax without its sign": TABLE.replace("-0.40", "0.40"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_same_sums(text, report):
    Path("t.csv").write_bytes(text.encode())
    done = report("t.csv")
    assert (done.sums, done.said) == (SUMS, "4 counted, 0 not counted.\n")


REFUSED = {
    'Row 3 .*"about 9" is not an amount': TABLE.replace("1234.50", "about 9"),
    "Row 3 .*thousands or thousandths": TABLE.replace("1234.50", "1.234"),
    "Row 2 .*thousands or thousandths": saved(amount="{:.3f}".format),
    "Row 2 .*more cells than the header": TABLE.replace("12.50", "12,50"),
    "Row 3 .*stray quotation mark": TABLE.replace('Red"', "Red"),
    "Row 2 .*2025-03-04 or 2025-04-03; --date-order": TABLE.replace("2025-03-04", "03/04/2025"),
    "Row 2 .*2004-03-25 or 2025-03-04; --date-order": dated("{:%y-%m-%d}"),
    'Row 2 .*"4-Mar" is not a date': TABLE.replace("2025-03-04", "4-Mar"),
    'Row 2 .*"2025-03-045" is not a date': TABLE.replace("2025-03-04", "2025-03-045"),
    'Row 5 .*"₩" must be a code': TABLE.replace("KRW", "₩"),
    "no header with the columns total": TABLE.replace("total", "amount"),
    "two columns named total": TABLE.replace("items", "total"),
    "lists items": TABLE.replace("items", "unit_price"),
    "opened as one column": one_column(TABLE),
    "opened as one column and": TABLE.replace("\n", ";\n"),
}


@pytest.mark.parametrize(("cause", "text"), REFUSED.items(), ids=REFUSED)
def test_or_the_cause(cause, text):
    Path("t.csv").write_bytes(text.encode())
    with pytest.raises(InputError, match=cause):
        read_results(Path("t.csv"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(encoding, report):
    Path("t.csv").write_bytes(TABLE.encode(encoding, "replace"))
    done = report("t.csv")
    assert (done.exit_code, done.sums) == (1, [])
    assert '"CSV UTF-8"' in done.said


@pytest.mark.parametrize(("form", "order"), [("{:%y-%m-%d}", "ymd"), ("{:%m/%d/%Y}", "mdy")])
def test_a_date_order_settles_it(form, order, report):
    Path("t.csv").write_bytes(re.sub("20(?=,13|/2025)", "02", dated(form)).encode())
    assert report("t.csv").exit_code == 1
    assert report("t.csv", "--date-order", order).sums == SUMS


@pytest.mark.parametrize("label", [",,", "Total,,", ",Summe:,", ",,Grand total", ",합계,"])
def test_a_sum_under_the_table_is_listed_and_not_counted(label, report):
    Path("t.csv").write_bytes(f"{TABLE}{label},,,,12242\n".encode())
    done = report("t.csv")
    assert done.sums == SUMS
    assert "row 6 (not counted): It has no picture, store or date" in done.said


def test_what_a_spreadsheet_does_to_other_cells_is_undone():
    Path("t.csv").write_text("store,number,card,total\n'=Inn,1.23457E+15,123,$ -")
    (read,) = (each.receipt for each in read_results(Path("t.csv")))
    assert (read.store, read.number, read.card, read.total) == ("=Inn", None, "0123", None)


def test_times_as_spreadsheets_spell_them():
    times = ["9:05:00 PM", "09:05:00 nachm.", "오후 9시 05분 00초", "午後9時5分", "21h05", "21.05"]
    lines = [f"A,{time},1" for time in (*times, "0.878472222")]
    Path("t.csv").write_text("\n".join(["store,time,total", *lines]), "utf-8")
    assert [each.receipt.time for each in read_results(Path("t.csv"))] == ["21:05"] * 7
