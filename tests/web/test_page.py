"""The page of `glimt serve`, used in Chromium as a person would use it."""

import base64
import csv
import json

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=window.ran=1>"
TOKEN = "a-token-of-24-characters"

_COPY_PICTURE = """async (data) => {
  const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  const picture = new Blob([bytes], { type: "image/png" });
  await navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
}"""
_DROP = """([name, data]) => {
  const dataTransfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], name, { type: "image/png" }));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def copied(page, notation):
    page.get_by_role("button", name=f"Copy {notation}").click()
    expect(page.locator("#toast")).to_have_text(f"Copied as {notation}")
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    return download.value.path().read_text("utf-8-sig")


def answer_with(page, path, row):
    page.route(f"**/v1/{path}", lambda route: route.fulfill(json=row))


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 720})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_paste_edit_and_copy(visit, api, examples):
    picture = examples / "formula.png"
    read = api.post("/v1/formula", files={"image": picture.read_bytes()}).json()["typst"]
    page = visit(api.base_url)
    page.evaluate(_COPY_PICTURE, encoded(picture))
    page.keyboard.press("ControlOrMeta+v")
    editor, preview = page.get_by_label("Typst", exact=True), page.locator(".preview img")
    expect(editor).to_have_value(read)
    expect(preview).to_be_visible()
    assert copied(page, "Typst") == read

    editor.fill("alhpa")
    expect(page.locator("#formula-warnings")).to_contain_text("alhpa")
    page.get_by_role("button", name="Copy LaTeX").click()
    expect(page.locator("#toast")).to_contain_text("Only a formula that compiles")

    before = preview.get_attribute("src")
    editor.fill("alpha")
    expect(preview).not_to_have_attribute("src", before)
    expect(page.locator("#formula-warnings")).to_be_empty()
    assert copied(page, "LaTeX") == r"\alpha"
    assert copied(page, "MathML").startswith("<math")
    assert fits_a_phone(page)


def test_crop_a_pdfs_pages_and_return_to_an_earlier_result(visit, api, paper):
    page = visit(api.base_url)
    page.set_viewport_size({"width": 900, "height": 1300})
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(paper)
    editor, picture = page.get_by_label("Typst", exact=True), page.locator(".cropper img")
    expect(picture).to_be_visible()
    expect(editor).to_be_hidden()  # a whole page waits for a box

    box = picture.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.6 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.4 * box["height"])
    page.mouse.up()
    expect(editor).to_have_value("a + b = c")
    editor.fill("a + b = d")

    page.get_by_role("button", name="Next page").click()
    expect(page.get_by_role("spinbutton", name="Page")).to_have_value("2")
    for key in ("ArrowDown", "ArrowDown", "Shift+ArrowUp", "Enter"):
        page.locator(".cropper").press(key)
    expect(editor).to_have_value("x + y = z")

    page.locator(".history button").last.click()
    expect(editor).to_have_value("a + b = d")
    expect(page.get_by_role("spinbutton", name="Page")).to_have_value("1")


def test_doubts_follow_their_text_and_a_broken_reading_can_be_mended(visit, api, examples):
    page = visit(api.base_url)
    row = {"typst": "𝔸 + frac(beta, gamma", "confidence": 0, "warnings": ["It is incomplete."]}
    answer_with(page, "formula", row | {"doubts": [[9, 13, 0.4], [15, 20, 0.5]]})
    page.evaluate(_DROP, [MARKUP, encoded(examples / "formula.png")])
    marks, editor = page.locator("mark"), page.get_by_label("Typst", exact=True)
    expect(marks).to_have_text(["beta", "gamma"])
    expect(page.locator("#formula-warnings")).to_contain_text("It is incomplete.")
    expect(page.locator("#formula-view .name")).to_have_text(MARKUP)

    page.get_by_role("button", name="2 doubtful symbols").click()
    page.keyboard.type("pi")
    expect(marks).to_have_text(["gamma"])
    page.keyboard.press("End")
    page.keyboard.type(")")
    expect(editor).to_have_value("𝔸 + frac(pi, gamma)")
    expect(page.locator(".preview img")).to_be_visible()
    expect(page.locator("#formula-warnings")).to_be_empty()


def test_a_phone_offers_its_camera(browser, api, examples):
    with browser.new_context(is_mobile=True, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(str(api.base_url))
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Take a photo").tap()
        assert chooser.value.element.get_attribute("capture") == "environment"
        chooser.value.set_files(examples / "formula.png")
        expect(page.get_by_label("Typst", exact=True)).to_be_visible()


def test_failures_are_told_plainly_and_a_busy_server_is_waited_for(visit, api, examples):
    page = visit(api.base_url)
    page.set_input_files("#choose", examples / "receipt_questions.jsonl")
    expect(page.get_by_role("alert")).to_contain_text("not a picture")
    page.route("**/v1/formula", lambda route: route.abort(), times=1)
    page.set_input_files("#choose", examples / "formula.png")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.route("**/v1/formula", lambda route: route.fulfill(status=503), times=1)
    page.set_input_files("#choose", examples / "formula.png")
    expect(page.get_by_label("Typst", exact=True)).to_be_visible()


def test_correct_ask_and_download_receipts(visit, api, examples):
    page = visit(api.base_url)
    page.get_by_role("link", name="Receipts").click()
    expect(page.locator("#receipt-view")).to_be_visible()
    page.set_input_files("#choose", [examples / "till.jpg", examples / "receipt_questions.jsonl"])
    expect(page.locator(".count")).to_have_text("2 receipts, 1 failed")
    total, checks = page.get_by_label("Total", exact=True), page.locator(".checks")
    expect(total).to_have_value("89.54")
    expect(checks).to_contain_text("Subtotal 84.87 + tax 4.67 = 89.54, which is the total.")

    total.focus()
    page.get_by_label("Store").focus()
    page.locator("polygon.lit").click()
    expect(page.get_by_label("Store")).to_be_focused()

    total.fill("1,200")
    page.get_by_role("button", name="Download CSV").click()
    expect(page.get_by_role("alert")).to_contain_text("The total must be a plain number")
    total.fill("90,54")
    expect(checks).to_contain_text("but the total is 90.54 (1.00 apart).")
    page.get_by_label("Phone").fill("(02) 555 0199")
    page.get_by_role("button", name="Remove item 1", exact=True).click()
    page.get_by_role("button", name="Add an item").click()
    page.keyboard.type("Rye")
    expect(checks).to_have_text("Item 14 needs a total.")
    page.get_by_label("Total of item 14").fill("5.49")
    expect(checks).to_contain_text("Items: 84.87, which is the subtotal.")

    page.get_by_label("A question").fill("What is the total?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_text("90.54")
    expect(page.locator(".rationale")).to_contain_text("identity")

    read, failed = csv.DictReader(downloaded(page, "Download CSV").splitlines())
    assert (read["image"], read["total"], read["phone"]) == ("till.jpg", "90.54", "02555-0199")
    assert "1.00 apart" in read["warnings"] and "not a picture" in failed["error"]
    assert ",Rye,,,5.49," in downloaded(page, "Items CSV")
    record, _ = json.loads(downloaded(page, "JSON"))
    assert record["corrected"] == ["phone", "total", "items"]
    assert record["items"][0]["name"] in record["evidence"]["items.0"]["text"]
    assert fits_a_phone(page)


def test_each_receipt_of_a_file_is_on_the_shelf_with_its_own_page(visit, api, two_receipts):
    page = visit(f"{api.base_url}#receipt")
    page.set_input_files("#choose", two_receipts)
    expect(page.locator(".shelf li")).to_contain_text(["HERON CAFE", "EGRET CAFE"])
    page.locator(".shelf li button").last.click()
    expect(page.get_by_label("Store")).to_have_value("EGRET CAFE")
    expect(page.locator(".sheet").get_by_label("Page", exact=True)).to_have_value("2")
    table = csv.DictReader(downloaded(page, "Download CSV").splitlines())
    assert [(row["part"], row["pages"]) for row in table] == [("1", "1"), ("2", "2")]


def test_markup_in_a_name_or_a_receipt_stays_text(visit, api, till, examples):
    page = visit(f"{api.base_url}#receipt")
    items = [{"name": MARKUP, "quantity": None, "unit_price": None, "total": "1.00"}]
    answer_with(page, "receipts", [till | {"store": MARKUP, "items": items, "warnings": [MARKUP]}])
    page.evaluate(_DROP, [MARKUP, encoded(examples / "formula.png")])
    expect(page.get_by_label("Store")).to_have_value(MARKUP)
    for question in (f"How much is {MARKUP}?", "What is the store name?"):
        page.get_by_label("A question").fill(question)
        page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_text([MARKUP, "1.00"])
    for part in (".sheet .name", ".shelf li", ".checks"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0 and page.evaluate("window.ran") is None


@pytest.mark.parametrize("in_address", [True, False])
def test_the_token_comes_from_the_address_or_is_asked_for(
    visit, serve, readers, examples, in_address
):
    address = str(serve(readers, token=TOKEN).base_url)
    page = visit(f"{address}#token={TOKEN}" if in_address else address)
    page.set_input_files("#choose", examples / "formula.png")
    if not in_address:
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
    expect(page.get_by_label("Typst", exact=True)).to_be_visible()
    assert page.url == address


def test_the_arithmetic_check_knows_how_tills_print(visit, api):
    def item(total, quantity=None, price=None):
        return {"name": "", "quantity": quantity, "unit_price": price, "total": total}

    def holds(items, **amounts):
        names = ("subtotal", "discount", "tax", "tip", "total", "paid", "change")
        check = """async (record) =>
          (await import("./receipt/arithmetic.js")).checkArithmetic(record).map((c) => c.holds)"""
        return page.evaluate(check, dict.fromkeys(names) | amounts | {"items": items})

    page = visit(api.base_url)
    assert holds([item("0.10"), item("0.20")], total="0.3") == [True]
    assert holds([item("11000")], subtotal="10000", tax="1000", total="11000") == [True, True]
    assert holds([item("10.00")], subtotal="9.00", discount="1.00", total="9.00") == [True, True]
    assert holds([item("10.00")], tax="0.80", tip="2", total="12.80") == [True]
    assert holds([item("1.23", "0.412", "2.99")], total="1.23") == [True]
    assert holds([item("8.00", "2", "3.50")], total="8.01") == [False, False]
    assert holds([item("20.00")], subtotal="-20.00", tax="-1.65", total="-21.65") == [True]
    assert holds([], total="7.50", paid="10.00", change="3.50") == [False]
