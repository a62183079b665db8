"""The receipt view of `glimt serve`, used in a browser as a person would use it."""

import csv
import io
import json
import zipfile

import openpyxl
import till
from formulas import encoded
from playwright.sync_api import expect
from web.using import (
    MARKUP,
    answer_with,
    button,
    cafe,
    choose,
    downloaded,
    drop,
    fits_a_phone,
    in_both,
    open_records,
    part,
)

from glimt.receipt.sums import CHARGES_FAIL


def field(page, label):
    return page.get_by_label(label, exact=True)


def table(page, label="Download CSV"):
    return list(csv.DictReader(downloaded(page, label).decode("utf-8-sig").splitlines()))


def ask(page, question):
    page.get_by_label("A question").fill(question)
    page.keyboard.press("Enter")


@in_both
def test_correct_ask_and_download(visit, api):
    page = visit(f"{api.base_url}#receipt")
    choose(page, {"cafe.png": encoded(till.picture(till.CAFE)), "notes.txt": b"Milk"})
    expect(part(page, ".count")).to_have_text("2 receipts, 1 failed")
    total, checks = field(page, "Total"), page.locator(".checks")
    expect(total).to_have_value("12.69")
    expect(checks).to_contain_text("The sums add up.")

    field(page, "Store").focus()
    total.focus()
    page.locator("polygon.lit").click()
    expect(total).to_be_focused()

    ask(page, "What is the total?")
    expect(page.locator(".answer")).to_have_text("12.69")
    total.fill("$13,69")
    expect(page.locator(".answer")).to_have_text("13.69")
    expect(checks).to_contain_text(CHARGES_FAIL)
    button(page, "Remove item 1").click()
    button(page, "+ Add an item").click()
    page.keyboard.type("Rye")
    expect(checks).to_contain_text("Item 2 needs a total.")
    field(page, "Total of item 2").fill("8.00")

    read, failed = table(page)
    assert (read["image"], read["total"]) == ("cafe.png", "13.69")
    assert CHARGES_FAIL in read["warnings"] and "not a picture" in failed["error"]
    assert [row["name"] for row in table(page, "Items CSV")] == ["Almond Scone", "Rye", ""]
    record, _ = json.loads(downloaded(page, "JSON"))
    assert record["corrected"] == ["total", "items"]
    assert "Almond Scone" in record["evidence"]["items.0"]["text"]


def test_values_are_taken_as_printed_and_impossible_ones_stop_the_download(visit, api):
    page = visit(f"{api.base_url}#receipt")
    open_records(page, cafe(currency="KRW", phone=None, evidence={}))
    typed = {"Total": "₩7000", "Paid": "7,000", "Phone": "(02) 555 0199", "Card": "****1234"}
    for label, text in (typed | {"Date": "0025-03-04", "Time": "25:99"}).items():
        field(page, label).fill(text)
    expect(page.locator("[aria-invalid=true]")).to_have_count(2)
    button(page, "Download CSV").click()
    expect(page.get_by_role("alert")).to_contain_text('cafe.pdf: Date: "0025-03-04" is not a day')

    field(page, "Date").fill("2025-03-05")
    field(page, "Time").fill("2:05 PM")
    [row] = table(page)
    values = [row[name] for name in ("total", "paid", "phone", "card", "date", "time")]
    assert values == ["7000", "7000", "02-555-0199", "1234", "2025-03-05", "14:05"]
    ask(page, "What is the phone number?")
    expect(page.locator(".answer")).to_have_text("025550199")
    expect(page.locator(".rationale")).to_contain_text("100%")


@in_both
def test_the_queue_is_worked_through_by_keyboard(visit, api):
    page = visit(f"{api.base_url}#receipt")
    warning = "The date may be 2025-06-05 or 2025-05-06; a date order settles it."
    open_records(
        page,
        cafe("a.png"),
        cafe("b.png", date="2025-04-01", review=["store", "total"]),
        cafe("c.png", date="2025-05-01"),
        cafe("d.png", date="2025-06-05", review=["date"], warnings=[warning]),
    )
    name, shelf = part(page, ".name"), part(page, ".shelf li")
    for key, image in (("j", "b.png"), ("Alt+ArrowDown", "c.png"), ("k", "b.png"), ("k", "a.png")):
        page.keyboard.press(key)
        expect(name).to_have_text(image)

    button(page, "To review: 2").click()
    expect(shelf).to_have_count(2)
    expect(field(page, "Store")).to_be_focused()
    button(page, "Confirm the store").click()
    expect(page.locator(".doubted label")).to_have_text(["Total"])
    page.keyboard.press("Control+Enter")
    expect(name).to_have_text("d.png")
    button(page, "Use 2025-05-06").click()
    expect(button(page, "To review: 0")).to_be_visible()

    _, b, _, d = json.loads(downloaded(page, "JSON"))
    assert (b["confirmed"], b["corrected"], b["review"]) == (["store", "total"], [], [])
    assert (d["date"], d["corrected"], d["warnings"]) == ("2025-05-06", ["date"], [])


def test_the_sums_count_a_duplicate_once_and_go_into_the_books(visit, api):
    page = visit(f"{api.base_url}#receipt")
    other = cafe("c.png", store="EGRET", date="2025-04-01", currency="EUR")
    open_records(page, cafe("a.png"), cafe("b.png"), other)
    expect(part(page, ".shelf li").filter(has_text="duplicate")).to_have_count(1)
    part(page, ".shelf li").filter(has_text="duplicate").click()
    expect(page.locator(".duplicate")).to_contain_text(".png again")
    page.locator(".sums summary").click()
    cells = page.locator(".sums td")
    expect(cells).to_have_text(
        [*("2025-03", "USD", "1", "12.69", "0.94"), *("2025-04", "EUR", "1", "12.69", "0.94")]
    )
    page.get_by_label("Sums by").select_option("store")
    expect(cells.first).to_have_text("EGRET")

    workbook = openpyxl.load_workbook(io.BytesIO(downloaded(page, "Excel")))
    assert any("EGRET" in row for row in workbook["Receipts"].values)
    assert downloaded(page, "Beancount").decode().count('"HERON CAFE"') == 1
    statements = zipfile.ZipFile(io.BytesIO(downloaded(page, "Statement")))
    assert sorted(statements.namelist()) == ["statement-EUR.csv", "statement-USD.csv"]
    assert fits_a_phone(page)


def test_the_page_and_the_downloads_agree_about_the_sums(visit, api):
    page = visit(f"{api.base_url}#receipt")
    charges = {"total": "13.90", "service": "1.18", "rounding": "0.03"}
    stale = cafe("b.png", warnings=[CHARGES_FAIL])
    open_records(page, cafe("a.png", **charges), stale, cafe("c.png", total="13.90"))
    verdicts = ["", "", CHARGES_FAIL]
    for at, (row, verdict) in enumerate(zip(table(page), verdicts, strict=True)):
        part(page, ".shelf li").nth(at).click()
        assert row["warnings"].endswith(verdict) and bool(row["warnings"]) == bool(verdict)
        shown = " ".join(page.locator(".checks p").all_text_contents())
        assert shown == (row["warnings"] or "The sums add up.")


def test_a_double_click_removes_one_and_that_can_be_undone(visit, api):
    page = visit(f"{api.base_url}#receipt")
    open_records(page, cafe("a.png"), cafe("b.png"), cafe("c.png"))
    field(page, "Name of item 1").fill("Long Black")
    button(page, "Remove item 1").dblclick()
    expect(field(page, "Name of item 1")).to_have_value("Almond Scone")
    button(page, "Remove").dblclick()
    expect(part(page, ".count")).to_have_text("2 receipts")
    button(page, "Undo").click()
    expect(part(page, ".name")).to_have_text("a.png")
    page.keyboard.press("Control+z")
    expect(field(page, "Name of item 1")).to_have_value("Long Black")


def test_all_that_failed_can_be_tried_again_and_typing_outlasts_the_server(visit, api):
    page = visit(f"{api.base_url}#receipt")
    page.route("**/v1/**", lambda route: route.abort())
    choose(page, {"a.pdf": till.pdf(till.CAFE), "b.pdf": till.pdf(till.CAFE)})
    expect(part(page, ".count")).to_have_text("2 receipts, 2 failed")
    page.unroute("**/v1/**")
    button(page, "Try all that failed again").click()
    expect(part(page, ".count")).to_have_text("2 receipts")
    expect(part(page, "polygon").first).to_be_visible()

    page.route("**/v1/**", lambda route: route.abort())
    field(page, "Store").fill("Heron")
    expect(page.locator(".checks")).to_contain_text("What you typed is kept.")
    page.unroute("**/v1/**")
    assert table(page)[0]["store"] == "Heron"


@in_both
def test_a_phone_shows_a_value_with_its_part_of_the_picture(visit, api):
    page = visit(f"{api.base_url}#receipt")
    choose(
        page, {"long.pdf": till.pdf(till.CAFE.replace("    Subtotal", "\n" * 4 + "    Subtotal"))}
    )
    expect(part(page, "polygon").first).to_be_visible()
    assert fits_a_phone(page)
    lit, picture = page.locator("polygon.lit"), part(page, ".marked")
    for label in ("Total", "Store", "Name of item 2", "Date"):
        field(page, label).focus()
        expect(lit).to_be_in_viewport(ratio=0.9)
        expect(field(page, label)).to_be_in_viewport(ratio=0.9)
        sheet = part(page, ".sheet").bounding_box()
        assert field(page, label).bounding_box()["y"] >= sheet["y"] + sheet["height"]

    upright = picture.bounding_box()
    assert 280 < upright["width"] < 360
    button(page, "Turn").click()
    turned = picture.bounding_box()
    assert abs(turned["height"] / turned["width"] - upright["width"] / upright["height"]) < 0.02
    button(page, "Zoom").click()
    assert picture.bounding_box()["width"] > 560 and fits_a_phone(page)


def test_each_receipt_of_a_file_is_on_the_shelf_with_its_own_page(visit, api, two_receipts):
    page = visit(f"{api.base_url}#receipt")
    page.set_input_files("#choose", two_receipts)
    expect(page.locator(".shelf li")).to_contain_text(["HERON CAFE", "EGRET CAFE"])
    page.locator(".shelf li button").last.click()
    expect(page.get_by_label("Store")).to_have_value("EGRET CAFE")
    expect(part(page, ".sheet").get_by_label("Page", exact=True)).to_have_value("2")
    assert [(row["part"], row["pages"]) for row in table(page)] == [("1", "1"), ("2", "2")]


def test_markup_in_a_name_or_a_receipt_stays_text(visit, api, examples):
    page = visit(f"{api.base_url}#receipt")
    items = [{"name": MARKUP, "quantity": None, "unit_price": None, "total": "1.00"}]
    answer_with(page, "receipts", [cafe(store=MARKUP, items=items, warnings=[MARKUP])])
    drop(page, MARKUP, examples / "formula.png")
    expect(page.get_by_label("Store")).to_have_value(MARKUP)
    for question in (f"How much is {MARKUP}?", "What is the store name?"):
        ask(page, question)
    expect(page.locator(".answer")).to_have_text([MARKUP, "1.00"])
    for selector in (".sheet .name", ".shelf li", ".checks"):
        expect(part(page, selector)).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0 and page.evaluate("window.ran") is None
