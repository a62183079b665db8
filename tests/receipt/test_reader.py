"""Pictures and PDFs, through the real networks."""

import io
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pytest
import till
from PIL import Image

from glimt import InputError, ModelError, ReceiptReader, releases
from glimt.receipt import evaluation
from glimt.receipt.parsing.scanner import Scanner


@pytest.fixture(scope="module")
def reader():
    return ReceiptReader(threads=1)


@pytest.fixture(scope="module")
def cafe():
    return till.picture(till.CAFE)


@pytest.fixture
def readings(monkeypatch):
    """Grows by one whenever a file is read."""
    calls, read = [], Scanner.read
    monkeypatch.setattr(Scanner, "read", lambda *given: calls.append(1) or read(*given))
    return calls


def test_the_example_photo(reader, examples):
    receipt = reader.read(examples / "till.jpg")
    found = receipt.to_dict()
    assert (found["store"], found["phone"]) == ("LANTERN MARKET", "2075550142")
    assert (found["date"], found["tax"], found["total"]) == ("2025-03-04", "4.67", "89.54")
    assert len(receipt.items) == 14
    assert sum(item.total for item in receipt.items) == receipt.subtotal
    assert receipt.warnings == ()


@pytest.mark.parametrize("degrees", [0, 8, 35, 90, 180, 270])
def test_a_turned_picture_gives_the_same_record_with_boxes_where_the_print_is(
    reader, cafe, degrees
):
    turned = cafe.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="gray")
    receipt = reader.read(turned)
    assert (receipt.store, receipt.total) == ("HERON CAFE", Decimal("12.69"))
    mark = Image.new("L", cafe.size)
    mark.paste(255, till.record(till.CAFE).evidence["total"].box)
    expected = np.reshape(mark.rotate(degrees, expand=True).getbbox(), (2, 2)).mean(0)
    centre = np.mean(receipt.evidence["total"].corners, 0)
    assert np.hypot(*(centre - expected)) < till.PITCH * 0.75


@pytest.mark.parametrize("degrees", [0, 180])
def test_korean_needs_no_flag(reader, degrees):
    receipt = reader.read(till.picture(till.BUNSIK).rotate(degrees))
    assert (receipt.total, receipt.tax, receipt.currency) == (11000, 1000, "KRW")
    assert (receipt.phone, receipt.items[0].name) == ("025550123", "김밥")
    assert reader.ask(receipt, "김밥 몇 개 샀어?").answer == "2"


def test_chinese_is_not_taken_for_korean(reader, shared):
    receipt = reader.read(shared / "train/receipts/walter/images/cn-010.jpg")
    assert re.search("[一-鿿]{4}", receipt.text) and not re.search("[가-힣]", receipt.text)


def test_a_dark_screenshot(reader, cafe):
    assert reader.read(255 - np.asarray(cafe)).total == Decimal("12.69")


def test_a_receipt_longer_than_the_detectors_tiles(reader):
    rows = "".join(f"Nut {chr(65 + n % 26)}      1.25\n" for n in range(80))
    receipt = reader.read(till.picture(f"{rows}Total    100.00"))
    assert (len(receipt.items), receipt.total) == (80, 100)


def test_a_text_layer_is_used_and_may_span_pages():
    head, foot = till.CAFE.split("    1 Almond")
    broken = ReceiptReader(hangul_model="no/such/folder/")  # so no network can have run
    receipt = broken.read(till.pdf(head, f"    1 Almond{foot}"))
    assert (receipt.store, receipt.total, receipt.warnings) == ("HERON CAFE", Decimal("12.69"), ())
    assert [item.name for item in receipt.items] == ["Flat White", "Almond Scone"]
    assert [receipt.evidence[key].page for key in ("items.0", "items.1")] == [1, 2]


def test_a_scanned_pdf(reader, cafe):
    file = io.BytesIO()
    cafe.save(file, "PDF", resolution=150)
    assert reader.read(file.getvalue()).total == Decimal("12.69")


@pytest.mark.parametrize("size", [(1, 1), (300, 200), (3, 5000)])
def test_a_blank_picture_is_an_empty_record(reader, size):
    answer = reader.ask(Image.new("RGB", size, "white"), "total?")
    assert (answer.answer, answer.warnings) == (None, ("No text was found.",))


def test_a_receipt_is_read_once_for_all_its_questions_from_any_thread(readings):
    reader, file = ReceiptReader(), till.pdf(till.CAFE)
    questions = ["total?", "세금은?", "How many flat whites?"] * 4
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda question: reader.ask(file, question), questions))
    assert [answer.answer for answer in answers] == ["12.69", "0.94", "2"] * 4
    assert len(readings) == 1
    assert reader.ask(till.pdf(till.CAFE.replace("HERON", "EGRET")), "shop").answer == "EGRET CAFE"


def test_a_reader_can_be_told_to_keep_nothing(readings):
    reader, file = ReceiptReader(remember=0), till.pdf(till.CAFE)
    reader.ask_many(file, ["total", "tax"])
    reader.ask(file, "total")
    assert len(readings) == 2


def test_threads_share_the_networks(reader, cafe):
    pictures = [cafe, till.picture(till.CAFE.replace("HERON", "EGRET"))]
    with ThreadPoolExecutor(2) as pool:
        stores = [receipt.store for receipt in pool.map(reader.read, pictures)]
    assert stores == ["HERON CAFE", "EGRET CAFE"]


def test_an_answer_carries_its_evidence_and_the_doubts_that_bear_on_it(reader):
    receipt = till.record("HERON CAFE\n03/04/2025\nTotal  5.00")
    date, total = reader.ask_many(receipt, ["When?", "Total?"])
    assert date.warnings == receipt.warnings != ()
    assert (total.warnings, total.evidence) == ((), (receipt.evidence["total"],))
    assert total.confidence == receipt.evidence["total"].confidence


def test_the_model_answers_when_it_is_named(tiny_release, tiny_labels, examples, cafe, monkeypatch):
    row = json.loads((examples / "receipt_questions.jsonl").read_text("utf-8").splitlines()[0])
    reader = ReceiptReader(tiny_release)
    answer = reader.ask(examples / row["image"], row["question"])
    assert (answer.reader, answer.answer, answer.warnings) == ("vqa", row["answer"], ())
    assert answer.to_dict().keys() >= {"generated", "well_formed", "token_ids", "router_logits"}
    assert "squeezed" not in str(reader.ask(cafe, row["question"]).warnings)
    monkeypatch.setattr("glimt.receipt.vqa.release.Release.published", True)
    tall = reader.ask(cafe, row["question"], family="store")
    assert tall.family == "store"
    assert "squeezed" in tall.warnings[-1]


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda: ReceiptReader(reader="best"), "auto, vqa or ocr"),
        (lambda: ReceiptReader(date_order="dym"), "dmy, mdy or ymd"),
        (lambda: ReceiptReader("folder", reader="ocr"), "for the vqa reader"),
        (lambda: ReceiptReader().ask(b"", " "), "question is empty"),
        (lambda: ReceiptReader().ask(b"", "total " * 100), "longer than 500"),
        (lambda: ReceiptReader().ask_many(b"", "total"), "list of questions"),
        (lambda: ReceiptReader().read(b"not a picture"), "not a picture"),
    ],
)
def test_bad_input_names_its_cause(use, cause):
    with pytest.raises(InputError, match=cause):
        use()


def test_a_retrained_korean_recogniser_is_checked_and_used(tmp_path):
    folder = shutil.copytree(releases.BUNDLED / "hangul", tmp_path / "mine")
    ReceiptReader(hangul_model=folder).load()
    with (folder / "recogniser.onnx").open("ab") as file:
        file.write(b"x")
    with pytest.raises(ModelError, match="SHA-256"):
        ReceiptReader(hangul_model=folder).load()


def test_reading_imports_nothing_that_could_download(examples):
    script = (
        "import sys, glimt; glimt.ReceiptReader(threads=1).read(sys.argv[1]);"
        "print(*{'rapidocr', 'torch', 'requests', 'huggingface_hub'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", script, examples / "receipt_en.jpg"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""


def test_accuracy_on_real_receipts(reader, shared):
    folder = shared / "eval" / "receipt"
    truths = evaluation.read_labels(folder / "truth.jsonl")[::8]
    receipts = {path: reader.read(path) for path, _ in truths}
    records = [(row, receipts[path].to_dict()) for path, row in truths]
    answers = [
        (row, reader.ask(receipts[path], row["question"]).answer)
        for path, row in evaluation.read_labels(folder / "questions.jsonl")
        if path in receipts
    ]
    fields, questions = evaluation.score_fields(records), evaluation.score_answers(answers)
    assert fields["all"]["right"] >= 85
    assert fields["all"]["wrong"] <= 10
    assert fields["total"]["right"] >= 92
    assert evaluation.score_items(records)["all"]["near"] >= 80
    assert questions["all"]["right"] >= 85
