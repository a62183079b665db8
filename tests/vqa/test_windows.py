"""Whole receipts, which the question model reads a window at a time."""

import numpy as np
import pytest
import till
from PIL import Image

from glimt import ReceiptReader
from glimt.receipt.vqa.model import VqaModel
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.receipt.vqa.rationale import is_of_its_kind, parse
from glimt.receipt.vqa.replies import SPANS_WINDOWS, WITHHELD, Reply, agreed
from glimt.receipt.vqa.windows import cut_windows

GOODS = ("Milk", "Bread", "Apples", "Rice", "Coffee", "Butter", "Onions", "Pasta", "Honey", "Tea")
LONG = "\n".join(
    [
        "          HERON MARKET",
        "        52 Orchard Road",
        "       Salem, OR 97301",
        "      Tel (503) 555-0117",
        "03/04/2025               9:41 AM",
        *(f"{name:<28}2.50" for name in GOODS * 2),
        "Subtotal                   50.00",
        "Tax                         4.25",
        "Total                      54.25",
    ]
)
ASKED = {
    "What is the store name?": "HERON MARKET",
    "What is the phone number?": "5035550117",
    "What is the tax?": "4.25",
    "What is the total?": "54.25",
}


@pytest.fixture(scope="module")
def reader():
    return ReceiptReader(reader="vqa")


def on_a_table(degrees):
    grain = np.random.default_rng(0).integers(70, 100, (1500, 1500), np.uint8)
    table, slip = Image.fromarray(grain), till.picture(LONG).convert("RGBA")
    slip = slip.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    table.paste(slip, (300, 300), slip)
    return table


@pytest.mark.parametrize("degrees", [0, 7, 90, 180, 265])
def test_a_long_receipt_is_read_whichever_way_it_lies(reader, degrees):
    answers = reader.ask_many(on_a_table(degrees), ASKED)
    assert {each.question: each.answer for each in answers} == ASKED


@pytest.mark.parametrize(
    "question",
    ["What is the sum of item totals?", "How many items?", "What is the name of item 2?"],
)
def test_rows_that_span_windows_are_not_counted(reader, question):
    answer = reader.ask(till.picture(LONG), question)
    assert (answer.answer, answer.warnings) == (None, (SPANS_WINDOWS,))


@pytest.mark.parametrize(
    ("script", "asked", "expected"),
    [
        ({0: "9.50", 1: "8.00", 3: "9.50"}, 3, "9.50"),
        ({0: "9.50", 3: "9.50", 6: "8.00", 7: "8.00"}, 9, None),
        ({0: "9.50", 4: "8.00", 5: "8.00"}, 9, "8.00"),
    ],
)
def test_every_window_is_asked_unless_the_first_few_agree(monkeypatch, script, asked, expected):
    model, shown = VqaModel(), []

    def scripted(window, questions, _):
        shown.extend(question for question in questions if question == "total")
        return [reply(script.get(window) if each == "total" else None, 0.9) for each in questions]

    monkeypatch.setattr(model, "_windows", lambda _: list(range(9)))
    monkeypatch.setattr(model, "_ask", scripted)
    _, total = model.ask(None, ["tip", "total"])
    assert (total.answer, len(shown)) == (expected, asked)


def test_a_published_release_gets_the_whole_picture(monkeypatch):
    model, picture, shown = VqaModel(), till.picture(LONG), []
    monkeypatch.setattr(type(model.release), "published", True)
    monkeypatch.setattr(model, "_ask", lambda window, *_: shown.append(window) or [reply(None, 1)])
    model.ask(picture, ["What is the total?"])
    assert shown == [picture]


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (3, 9000), (900, 900)])
def test_any_shape_gives_few_windows_of_the_models_size(size):
    noise = np.random.default_rng(0).integers(0, 256, size[::-1], np.uint8)
    for windows in cut_windows(Image.fromarray(noise)):
        assert len(windows) < 200
        assert {window.size for window in windows} <= {(WIDTH, HEIGHT)}


def reply(answer, confidence, family="other"):
    return Reply("", answer, family, None, None, None, confidence, (), "", "", True, (), (), ())


@pytest.mark.parametrize(
    ("family", "readings", "expected"),
    [
        ("other", [(None, 1), ("9.50", 0.9), ("9.50", 0.95), ("8.00", 0.4)], "9.50"),
        ("other", [("9.50", 0.95), (None, 1), ("8.00", 0.95)], None),
        ("other", [(None, 1), ("9.50", 0.22)], None),
        ("store", [("HERON", 0.9), (None, 1), (None, 1), ("THANK YOU", 0.99)], "HERON"),
    ],
)
def test_windows_must_agree(family, readings, expected):
    chosen = agreed([reply(*each, family) for each in readings])
    assert (chosen.answer, chosen.warnings) == (expected, () if expected else (WITHHELD,))


@pytest.mark.parametrize(
    ("field", "op", "answer", "fits"),
    [
        ("total", "identity", "236o6", False),
        ("total", "identity", "25. 3", False),
        ("tax", "identity", ".35", True),
        ("phone", "identity", "555", False),
        ("phone", "identity", "02-555-0123", True),
        ("date", "identity", "THANK YOU", False),
        ("item", "item_2_total", "Tea", False),
        ("item", "item_2_name", "Tea", True),
    ],
)
def test_an_answer_must_be_of_its_fields_kind(field, op, answer, fits):
    written = f"<field>{field}</field><op>{op}</op><answer>{answer}</answer>"
    assert is_of_its_kind(parse(written)) == fits


@pytest.mark.parametrize("question", ["What is the fax number?", "Who was the cashier?"])
def test_what_it_was_not_taught_is_refused(reader, examples, question):
    for picture in (examples / "receipt_en.jpg", till.picture(LONG)):
        assert reader.ask(picture, question).answer is None
