"""The page view of `glimt serve`, used in a browser as a person would use it."""

import re

import pypdfium2
import till
import typst
from playwright.sync_api import expect
from web.using import MARKUP, button, choose, copied, downloaded, fits_a_phone, in_both, part

_SELECTED = "area => area.value.slice(area.selectionStart, area.selectionEnd)"


@in_both
def test_blocks_markup_and_preview_go_together(visit, api, paper):
    page = visit(f"{api.base_url}#page")
    page.set_input_files("#choose", paper)
    markup, preview = page.get_by_label("Markup"), part(page, ".preview img")
    expect(markup).to_have_value(re.compile(r"Lorem ipsum.*\$ a \+ b = c \$", re.DOTALL))
    expect(preview).to_be_visible()
    read, blocks = markup.input_value(), part(page, "polygon")

    expect(blocks).to_have_count(2)
    shown, formula = part(page, ".marked").bounding_box(), blocks.last.bounding_box()
    for start, size in (("x", "width"), ("y", "height")):  # the formula is in the page's middle
        assert formula[start] < shown[start] + shown[size] / 2 < formula[start] + formula[size]
    blocks.last.click()
    assert markup.evaluate(_SELECTED) == "$ a + b = c $"
    page.keyboard.press("Control+Home")
    expect(blocks.first).to_have_class("lit")

    before = preview.get_attribute("src")
    markup.fill("= Mine\n\n$ a + b = d $")
    expect(preview).not_to_have_attribute("src", before)
    button(page, "Next page").click()
    expect(markup).to_have_value(re.compile(r"x \+ y = z"))
    page.reload()
    button(page, "Previous page").click()
    expect(markup).to_have_value("= Mine\n\n$ a + b = d $")

    document = downloaded(page, "Download .typ")
    assert re.search(rb"a \+ b = d.*x \+ y = z", document, re.DOTALL)
    assert typst.compile(document, ignore_system_fonts=True).startswith(b"%PDF")
    button(page, "Back to the reading").click()
    expect(markup).to_have_value(read)
    assert fits_a_phone(page)


def test_the_download_holds_the_figures_that_the_edits_left(visit, api):
    drawing = "#box(height: 2cm, {place(circle(radius: %s)); line(end: (4cm, 2cm))})"
    body = "\n\n#lorem(20)\n\n".join(
        ['#set page(paper: "a5")', drawing % "1cm", drawing % "8mm", ""]
    )
    page = visit(f"{api.base_url}#page")
    choose(page, {"drawn.pdf": typst.compile(body.encode(), ignore_system_fonts=True)})
    markup = page.get_by_label("Markup")
    expect(markup).to_have_value(re.compile(r"rect\(.*rect\(", re.DOTALL))
    markup.fill(re.sub(r"#align.*", "Gone.", markup.input_value(), count=1))
    document = downloaded(page, "Download .typ")
    assert b"Gone." in document and b"rect(" not in document and b"--output" not in document
    [drawn] = pypdfium2.PdfDocument(typst.compile(document, ignore_system_fonts=True))
    assert len(list(drawn.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))) == 1


def test_the_preview_runs_no_code_and_names_the_line_of_a_mistake(visit, api, paper):
    page = visit(f"{api.base_url}#page")
    page.set_input_files("#choose", paper)
    markup, problem = page.get_by_label("Markup"), page.locator(".problem")
    assert "$$" in copied(page, "Markdown", "As Markdown")
    markup.fill('Text\n#read("notes.txt")')
    expect(problem).to_have_text("Line 2 is not previewed: it does not run #read.")
    markup.fill("Text\n\n$alhpa$")
    expect(problem).to_contain_text("alhpa. See line 3. Hint: ")
    markup.fill(MARKUP)
    expect(problem).to_be_hidden()
    expect(button(page, "As LaTeX")).to_be_disabled()
    assert copied(page, "Typst", "Copy markup") == MARKUP and page.evaluate("window.ran") is None


def test_pages_that_are_not_read_are_told_of_and_can_be_tried_again(visit, api, paper):
    page = visit(f"{api.base_url}#page")
    page.set_input_files("#choose", paper)
    expect(page.get_by_label("Markup")).to_be_visible()
    page.route("**/v1/**", lambda route: route.abort())
    page.reload()
    assert b"// Page 2 was not read." in downloaded(page, "Download .typ")
    expect(page.locator("#toast")).to_contain_text("lacks 1 page")
    button(page, "Read all pages").click()
    expect(part(page, ".shelf small")).to_have_text("1 page read, 1 failed")
    page.unroute("**/v1/**")
    button(page, "Try all that failed again").click()
    expect(part(page, ".shelf small")).to_have_text("2 pages read")

    button(page, "Remove").click()
    button(page, "Undo").click()
    expect(part(page, ".shelf small")).to_have_text("2 pages read")


def test_a_receipt_can_be_passed_on(visit, api):
    page = visit(f"{api.base_url}#page")
    choose(page, {"cafe.pdf": till.pdf(till.CAFE)})
    button(page, "Read it as a receipt").click()
    expect(page.get_by_label("Total", exact=True)).to_have_value("12.69")
