"""The bundled TinyReceiptVQA, as a user meets it."""

from statistics import fmean

import numpy as np
import pytest
from PIL import Image

from glimt import ReceiptReader
from glimt.receipt.operations import ABSENT
from glimt.receipt.vqa.labelled import read_labelled

PHONE = "What is the store phone number?"


@pytest.fixture(scope="module")
def reader():
    return ReceiptReader(reader="vqa")


def test_the_command_answers_the_sixteen_examples_with_no_model_named(glimt, examples):
    path = examples / "receipt_questions.jsonl"
    done = glimt("ask", "--batch", path, "--reader", "vqa", "--json")
    assert [row["answer"] for row in done.rows] == [row.answer for row in read_labelled(path)]
    assert {(row["reader"], row["well_formed"]) for row in done.rows} == {("vqa", True)}


def test_a_named_family_answers_them_too(examples):
    reader = ReceiptReader()
    for row in read_labelled(examples / "receipt_questions.jsonl"):
        answer = reader.ask(row.image, row.question, family=row.family)
        assert (answer.answer, answer.family) == (row.answer, row.family)


def test_questions_asked_together_are_answered_as_if_alone(reader, examples):
    rows = read_labelled(examples / "receipt_questions.jsonl")[:8]
    together = reader.ask_many(rows[0].image, [row.question for row in rows])
    alone = [reader.ask(row.image, row.question) for row in rows]
    assert [each.token_ids for each in together] == [each.token_ids for each in alone]


def test_a_sum_is_as_sure_as_its_terms_though_the_model_cannot_add(reader, picture):
    answer = reader.ask(picture, "What is the sum of item totals?")
    assert (answer.value, answer.answer) == ("4800,5200", "10000")
    assert answer.confidence > 0.8


@pytest.mark.parametrize(
    "question",
    ["What is the quantity of Caviar?", "What is the name of item 7?", "How is the weather?"],
)
def test_what_the_receipt_does_not_say_is_null(reader, picture, question):
    assert reader.ask(picture, question).answer is None


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((320, 672), 255),
        np.zeros((1, 1)),
        np.random.default_rng(0).integers(0, 256, (320, 672)),
        np.indices((320, 672)).sum(0) // 8 % 2 * 255,
    ],
    ids=["blank", "one pixel", "noise", "stripes"],
)
def test_a_picture_without_text_has_no_answers(reader, pixels):
    questions = [PHONE, "What is the store name?", "What is the total?"]
    answers = reader.ask_many(Image.fromarray(pixels.astype(np.uint8)), questions)
    assert [answer.answer for answer in answers] == [None] * 3


@pytest.mark.parametrize("size", [(1344, 640), (560, 270), (800, 320), (672, 400)])
def test_the_size_of_the_picture_does_not_matter(reader, picture, size):
    assert reader.ask(picture.resize(size), PHONE).answer == "37154051"


def test_most_questions_about_unseen_synthetic_receipts_are_answered(reader, monkeypatch):
    from glimt.synth.receipt import Generator

    monkeypatch.setenv("GLIMT_FONTS", "")
    generator, right = Generator(2**41), []
    for receipt in (generator.sample(4) for _ in range(60)):
        texts = [question.text for question in receipt.questions]
        answers = reader.ask_many(Image.fromarray(receipt.image), texts)
        for question, answer in zip(receipt.questions, answers, strict=True):
            right.append((answer.answer or ABSENT) == question.answer)
    assert fmean(right) > 0.9
