"""The formula view of `glimt serve`, used in a browser as a person would use it."""

import base64
import io

import pytest
import till
from formulas import encoded, picture
from PIL import Image, ImageOps
from playwright.sync_api import expect
from web.using import MARKUP, answer_with, button, choose, copied, drop, fits_a_phone, in_both, part

TOKEN = "a-token-of-24-characters"

_COPY_PICTURE = """async (data) => {
  const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  const picture = new Blob([bytes], { type: "image/png" });
  await navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
}"""


def test_paste_edit_and_copy(visit, api, examples):
    path = examples / "formula.png"
    read = api.post("/v1/formula", files={"image": path.read_bytes()}).json()["typst"]
    page = visit(api.base_url)
    page.evaluate(_COPY_PICTURE, base64.b64encode(path.read_bytes()).decode())
    page.keyboard.press("ControlOrMeta+v")
    editor, preview = page.get_by_label("Typst", exact=True), part(page, ".preview img")
    expect(editor).to_have_value(read)
    expect(preview).to_be_visible()
    assert copied(page, "Typst") == read

    editor.fill("x + alhpa")
    expect(page.locator("#formula-warnings")).to_contain_text("alhpa. See character 5. Hint: ")
    page.get_by_role("button", name="Copy LaTeX").click()
    expect(page.locator("#toast")).to_contain_text("Only a formula that compiles")

    before = preview.get_attribute("src")
    editor.fill("alpha")
    expect(preview).not_to_have_attribute("src", before)
    expect(page.locator("#formula-warnings")).to_be_empty()
    assert copied(page, "LaTeX") == r"\alpha"
    assert copied(page, "MathML").startswith("<math")
    assert fits_a_phone(page)


@in_both
def test_crop_a_pdfs_pages_and_return_to_an_earlier_result(visit, api, paper):
    page = visit(api.base_url)
    page.set_viewport_size({"width": 900, "height": 1300})
    page.set_input_files("#choose", paper)
    editor, shown = (
        page.get_by_label("Typst", exact=True),
        page.locator("#formula-view .cropper img"),
    )
    expect(shown).to_be_visible()
    expect(editor).to_be_hidden()  # a whole page waits for a box

    box = shown.bounding_box()
    page.mouse.move(box["x"] - 4, box["y"] + 0.6 * box["height"])  # just outside it
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.4 * box["height"])
    page.mouse.up()
    expect(editor).to_have_value("a + b = c")
    editor.fill("a + b = d")

    page.get_by_role("button", name="Next page").click()
    expect(page.get_by_role("spinbutton", name="Page")).to_have_value("2")
    for key in ("ArrowDown", "ArrowDown", "Shift+ArrowUp", "Enter"):
        page.locator("#formula-view .cropper").press(key)
    expect(editor).to_have_value("x + y = z")

    page.locator(".history li", has_text="a + b = d").click()
    expect(editor).to_have_value("a + b = d")
    expect(page.get_by_role("spinbutton", name="Page")).to_have_value("1")


def test_doubts_follow_their_text_and_a_broken_reading_can_be_mended(visit, api, examples):
    page = visit(api.base_url)
    row = {"typst": "𝔸 + frac(beta, gamma", "confidence": 0, "warnings": ["It is incomplete."]}
    answer_with(page, "formula", row | {"doubts": [[9, 13, 0.4], [15, 20, 0.5]]})
    drop(page, MARKUP, examples / "formula.png")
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
    expect(part(page, ".preview img")).to_be_visible()
    expect(page.locator("#formula-warnings")).to_be_empty()

    page.reload()
    expect(marks).to_have_text(["gamma"])
    button(page, "Back to the reading").click()
    expect(editor).to_have_value(row["typst"])
    expect(marks).to_have_text(["beta", "gamma"])


def test_a_phone_offers_its_camera(browser, api, examples):
    with browser.new_context(is_mobile=True, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(str(api.base_url))
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Take a photo").tap()
        assert chooser.value.element.get_attribute("capture") == "environment"
        chooser.value.set_files(examples / "formula.png")
        expect(page.get_by_label("Typst", exact=True)).to_be_visible()


def test_each_failure_stays_and_all_can_be_tried_again(visit, api, examples, paper):
    page, formula = visit(api.base_url), (examples / "formula.png").read_bytes()
    page.route("**/v1/formula", lambda route: route.abort())
    choose(page, {"a.png": formula, "b.pdf": paper.read_bytes(), "c.txt": b"c", "d.png": formula})
    said = [
        "d.png: The server does not",
        "not a picture",
        "b.pdf: Choose a box",
        "a.png: The server",
    ]
    expect(page.locator(".history li")).to_contain_text(said)
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")

    page.unroute("**/v1/formula")
    page.route("**/v1/formula", lambda route: route.fulfill(status=503), times=1)  # is waited for
    button(page, "Try all that failed again").click()
    expect(page.locator(".history li")).to_contain_text(["sqrt", *said[1:3], "sqrt"])


def test_a_stopped_server_is_not_the_formulas_fault(visit, api, examples):
    page = visit(api.base_url)
    page.route("**/v1/typeset", lambda route: route.abort())
    page.set_input_files("#choose", examples / "formula.png")
    expect(page.locator("#formula-warnings")).to_contain_text("The server does not answer")
    expect(page.locator(".faulty")).to_have_count(0)
    button(page, "Copy LaTeX").click()
    expect(page.locator("#toast")).to_contain_text("The server does not answer")
    page.unroute("**/v1/typeset")
    button(page, "Copy LaTeX").click()
    expect(page.locator("#toast")).to_have_text("Copied as LaTeX")


def test_a_double_click_removes_one_and_that_can_be_undone(visit, api):
    page = visit(api.base_url)
    choose(page, {f"{name}.png": encoded(picture(f"{name} + 1")) for name in "abc"})
    history = page.locator(".history li")
    expect(history).to_have_text(["c + 1", "b + 1", "a + 1"])
    button(page, "Remove").dblclick()
    expect(history).to_have_text(["c + 1", "b + 1"])
    button(page, "Remove").click()
    button(page, "Undo").click()
    page.keyboard.press("Control+z")
    expect(history).to_have_text(["c + 1", "b + 1", "a + 1"])


def test_no_reading_is_dropped_and_a_click_brings_an_old_one_into_view(visit, api):
    page, data = visit(api.base_url), encoded(picture("x"))
    page.set_viewport_size({"width": 360, "height": 640})
    answer_with(page, "formula", {"typst": "x", "confidence": 1, "warnings": [], "doubts": []})
    choose(page, {"first.png": data})
    editor = page.get_by_label("Typst", exact=True)
    editor.fill("x + 1")
    choose(page, {f"{number}.png": data for number in range(31)})
    expect(page.locator(".history .read")).to_have_count(32)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.locator(".history li").last.click()
    expect(editor).to_have_value("x + 1")
    expect(editor).to_be_in_viewport(ratio=1)


def test_white_ink_on_transparency_shows_and_is_read(visit, api):
    ink = ImageOps.invert(picture("a + b").convert("L"))
    white = Image.merge("LA", (Image.new("L", ink.size, 255), ink))
    page = visit(api.base_url)
    choose(page, {"white.png": encoded(white)})
    expect(page.get_by_label("Typst", exact=True)).to_have_value("a + b")
    seen = Image.open(io.BytesIO(page.locator("#formula-view .cropper img").screenshot())).convert(
        "L"
    )
    darkest, lightest = seen.crop((2, 2, seen.width - 2, seen.height - 2)).getextrema()
    assert lightest - darkest > 60


def test_a_new_page_is_shown_from_its_top(visit, api, paper):
    page = visit(api.base_url)
    page.set_input_files("#choose", paper)
    stage = part(page, ".stage")
    expect(page.locator("#formula-view .cropper img")).to_have_js_property("complete", True)
    page.wait_for_function("() => document.querySelector('.cropper img').height > 400")
    assert stage.evaluate("stage => (stage.scrollTop = 100, stage.scrollTop)") == 100
    button(page, "Next page").click()
    expect(page.get_by_role("spinbutton", name="Page")).to_have_value("2")
    expect(stage).to_have_js_property("scrollTop", 0)


def test_a_picture_on_the_wrong_view_is_offered_to_the_right_one(visit, api, examples, paper):
    page = visit(api.base_url)
    page.set_input_files("#choose", paper)
    button(page, "Read it as a page").click()
    expect(page.get_by_label("Markup")).to_be_visible()

    page.get_by_role("link", name="Formulas").click()
    expect(page.locator("#formula-view .welcome")).to_be_visible()
    choose(page, {"cafe.png": encoded(till.picture(till.CAFE))})
    expect(page.get_by_role("alert")).to_contain_text("seems to be a receipt")
    button(page, "Read it as a receipt").click()
    expect(page.get_by_label("Total", exact=True)).to_have_value("12.69")
    expect(button(page, "Read it as a formula")).to_be_hidden()

    page.set_input_files("#choose", examples / "formula.png")
    button(page, "Read it as a formula").click()
    expect(page.locator(".history li")).to_contain_text(["sqrt"])
    expect(page.locator("#receipt-view .shelf li")).to_have_count(1)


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
