"""The static site in a browser: both models in WASM, with nothing sent anywhere."""

import json
import subprocess
import sys

import pytest
import till
from captures import CAPTURES, REFUSED
from formulas import encoded
from PIL import Image
from playwright.sync_api import expect
from vqa.conftest import prefix_release  # noqa: F401
from vqa.test_windows import ASKED, on_a_table
from web import browsing
from web.using import in_both

from glimt import FormulaReader, InputError, ReceiptReader
from glimt.formula import compiler
from glimt.receipt.vqa.labelled import read_labelled
from glimt.receipt.vqa.replies import SPANS_WINDOWS, WITHHELD
from glimt.web import site as site_writer
from glimt.web.models import Models


@pytest.fixture
def site_of(site, tmp_path, monkeypatch):
    """Writes a site for other models, with the runtime that has been fetched already."""
    runtime = {path.name: path.read_bytes() for path in (site / "runtime").iterdir()}
    monkeypatch.setattr(site_writer, "fetch_runtime", lambda: runtime)

    def write(models):
        site_writer.write_site(tmp_path / "site", models)
        return tmp_path / "site"

    return write


@in_both
def test_both_views_work_with_nothing_sent_and_no_servers_part_shown(visit, site, examples):
    with browsing.static_host(site) as address:
        page = visit(address)
        assert not page.evaluate("crossOriginIsolated")
        page.set_input_files("#choose", examples / "formula.png")
        expected = FormulaReader().read(examples / "formula.png").typst
        expect(page.get_by_label("Typst", exact=True)).to_have_value(expected)
        expect(page.locator("[data-copy]:visible, .preview:visible")).to_have_text(["Copy Typst"])
        expect(page.locator("footer")).to_contain_text("no typeset preview", use_inner_text=True)
        expect(page.get_by_role("link", name="Pages")).to_be_hidden()
        page.get_by_label("Typst", exact=True).fill("x + alhpa")
        expect(page.locator("#formula-warnings")).to_contain_text("does not know alhpa")
        page.reload()
        expect(page.get_by_label("Typst", exact=True)).to_have_value("x + alhpa")
        page.set_input_files(
            "#choose", {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-"}
        )
        expect(page.get_by_role("alert")).to_contain_text("can't open a PDF")

        page.get_by_role("link", name="Receipts").click()
        expect(page.locator("#receipt-view")).to_be_visible()
        page.set_input_files("#choose", examples / "receipt_ko.jpg")
        page.get_by_label("A question").fill("품목 총합을 모두 더하면 얼마입니까?")
        page.keyboard.press("Enter")
        expect(page.locator(".answer")).to_have_text("3660")
        expect(page.locator(".rationale")).to_contain_text("sum")
        expect(page.locator("[data-download]:visible, .record:visible")).to_have_count(0)
    assert {request.method for request in page.requests} == {"GET"}


def test_edits_are_checked_as_far_as_can_be_without_typst(browser, site):
    faults = {
        "x + frac(a, b": "A bracket is not closed. See character 9.",
        "𝔸 + xy": "put it in quotes. See character 5.",
        'a + "b': "A string is not closed. See character 5.",
        "a $ b": "takes no $",
        "x^": "must follow the ^",
    }
    sound = [
        "[0, 1) union (2, 3]",
        'mat(delim: "[", 1, 2; 3, 4) "if so"',
        "arrow.r.long plus.minus dif x + sin theta",
        'lr(\\{ x \\}, size: #150%) #h(1em) op("rank", limits: #true)',
        "mat(augment: #1, 1, 2) + attach(A, tl: 1, br: n)",
        "a \\/ b' + x_1^2",
    ]
    check = "async (text) => (await import('./device/syntax.js')).findFault(text)"
    with browsing.static_host(site) as address:
        page = browsing.open_bare(browser, address)
        for formula, fault in faults.items():
            assert compiler.problem(formula) and fault in page.evaluate(check, formula)
        for formula in sound:
            assert page.evaluate(check, formula) is None, formula
        page.close()


def test_formulas_are_located_and_straightened_as_in_python(browser, site, examples):
    pictures = [
        *(make() for make, *_ in CAPTURES.values()),
        *(make() for make, _ in REFUSED.values()),
    ]
    reader = FormulaReader()
    with browsing.static_host(site) as address:
        page = browsing.open_bare(browser, address)
        for data in map(encoded, pictures):
            found = browsing.on_device(page, data)
            try:
                expected = reader.read(data)
            except InputError as error:
                assert found["error"] == str(error)
            else:
                assert (found["typst"], found["number"]) == (expected.typst, expected.number)
        chinese = (examples.parent / "tests/formula/pictures/chinese.png").read_bytes()
        assert "can't read Chinese" in browsing.on_device(page, chinese)["warnings"][-1]
        page.close()


def test_threads_give_pythons_answers(browser, site, tiny_release, tiny_labels):
    reader = ReceiptReader(tiny_release)
    with browsing.static_host(site, isolated=True) as address:
        page = browsing.open_bare(browser, address)
        assert page.evaluate("crossOriginIsolated")
        for row in map(json.loads, tiny_labels.read_text("utf-8").splitlines()):
            picture = (tiny_labels.parent / row["image"]).read_bytes()
            found = browsing.on_device(page, picture, row["question"])
            expected = reader.ask(picture, row["question"]).to_dict()
            for key in ("answer", "generated", "family", "field", "op", "value"):
                assert found[key] == expected[key]
        assert "too long" in browsing.on_device(page, picture, "9" * 300)["error"]
        page.close()


def test_the_bundled_receipt_model_answers_and_withholds_as_in_python(browser, site_of, examples):
    reader = ReceiptReader(reader="vqa")
    with browsing.static_host(site_of(Models())) as address:
        page = browsing.open_bare(browser, address)
        for row in read_labelled(examples / "receipt_questions.jsonl"):
            found = browsing.on_device(page, row.image.read_bytes(), row.question)
            assert found["answer"] == row.answer
            expected = reader.ask(row.image, row.question).confidence
            assert found["confidence"] == pytest.approx(expected, abs=0.15)
        page.close()

    folder = site_of(Models())
    settings = json.loads((folder / "settings.json").read_text())
    settings["vqa"]["leastConfidence"] = 1
    (folder / "settings.json").write_text(json.dumps(settings))
    with browsing.static_host(folder) as address:
        page = browsing.open_bare(browser, address)
        found = browsing.on_device(page, row.image.read_bytes(), row.question)
        page.close()
    assert (found["answer"], found["warnings"]) == (None, [WITHHELD])


def test_a_whole_receipt_is_read_in_windows_as_in_python(browser, site_of):
    with browsing.static_host(site_of(Models())) as address:
        page = browsing.open_bare(browser, address)
        for degrees in (7, 90):
            picture = encoded(on_a_table(degrees))
            answers = {each: browsing.on_device(page, picture, each)["answer"] for each in ASKED}
            assert answers == ASKED
        page.close()


@in_both
def test_rows_are_counted_once_the_picture_is_cropped_to_them(visit, site_of, examples):
    compact = Image.open(examples / "receipt_en.jpg").convert("L")
    long = Image.new("L", (compact.width, 3 * compact.height), 255)
    long.paste(compact)
    long.paste(till.picture(till.CAFE), (100, 2 * compact.height))
    question = "What is the sum of item totals?"
    expected = ReceiptReader(reader="vqa").ask(compact, question).answer
    with browsing.static_host(site_of(Models())) as address:
        page = visit(address)
        page.get_by_role("link", name="Receipts").click()
        upload = {"name": "long.png", "mimeType": "image/png", "buffer": encoded(long)}
        page.set_input_files("#choose", upload)
        page.get_by_label("A question").fill(question)
        page.keyboard.press("Enter")
        expect(page.locator(".questions li")).to_contain_text(SPANS_WINDOWS)

        page.get_by_role("button", name="Crop").click()
        shown = page.locator("dialog.crop img")
        expect(shown).to_have_js_property("naturalWidth", long.width)
        x, y, width, height = map(shown.bounding_box().get, ("x", "y", "width", "height"))
        page.mouse.move(x - 4, y - 4)
        page.mouse.down()
        page.mouse.move(x + width + 4, y + height / 3)
        page.mouse.up()
        expect(page.locator(".answer")).to_have_text(expected)
        expect(page.locator("#receipt-view .marked polygon")).to_have_count(1)

        page.get_by_role("button", name="Crop").click()
        page.get_by_role("button", name="The whole receipt").click()
        expect(page.locator(".answer")).to_have_text("Not found")


def test_the_published_layouts_run(browser, site_of, shared, tmp_path, prefix_release, examples):  # noqa: F811
    """TypLens's graphs, with random weights; and the card's decoder without a cache."""
    command = [sys.executable, shared / "bench/typlens_shape.py", tmp_path / "typlens", "3"]
    subprocess.run(command, check=True, capture_output=True)
    folder = site_of(Models(str(tmp_path / "typlens"), str(prefix_release)))
    with browsing.static_host(folder) as address:
        page = browsing.open_bare(browser, address)
        formula = browsing.on_device(page, (examples / "formula.png").read_bytes())
        receipt = (examples / "receipt_en.jpg").read_bytes()
        answer = browsing.on_device(page, receipt, "What is the store name?")
        page.close()
    assert (formula["typst"], answer["answer"]) == ("xxx", "Star Market")


def test_a_damaged_model_is_named(visit, site_of, examples):
    folder = site_of(Models())
    [encoder] = folder.glob("models/formula/encoder.*")
    encoder.write_bytes(encoder.read_bytes()[:-1])
    with browsing.static_host(folder) as address:
        page = visit(address)
        page.set_input_files("#choose", examples / "formula.png")
        expect(page.get_by_role("alert")).to_contain_text("SHA-256 does not match")
