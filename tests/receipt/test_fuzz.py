"""Whatever is printed or asked, the parser and the wording give a sound result."""

import json
import random
from decimal import Decimal

import till
from hypothesis import given, settings
from hypothesis import strategies as st

from glimt.receipt.locales.words import LANGUAGES
from glimt.receipt.questions.answers import answer_from

PRINT = [
    *(phrase for name in ("en", "ko") for own in LANGUAGES[name].values() for phrase in own),
    *(till.CAFE + till.BUNSIK).split(),
    *"0 1 2 0.00 -1.00 .5 1,00 1,000 9999999.99 10% SDN BHD".split(),  # noqa: SIM905
    *"@x*%$():/-#㈜İ²٣",
]
ASKED = """
    how much many what which is the of first last 2nd 0 1 2 3.5 99999999999999999999999999999999
    item items digit digits word letter phone address store total tax sum minus times price unit
    quantity most cheapest from end flat white , . ? $ - 김밥 의 에서 몇 개 번째 자리 뒤
    합계 가장 비싼 전화번호 품목 금액 더하면 얼마야 § ² ٣ İ
""".split()  # noqa: SIM905
RECEIPTS = [till.record(text) for text in (till.CAFE, till.BUNSIK, "Total  5.00")]


def texts(words, separators, size):
    piece = st.sampled_from(words) | st.text(st.characters(codec="utf-8"), max_size=4)
    pieces = st.lists(st.tuples(piece, st.sampled_from(separators)), max_size=size)
    return pieces.map(lambda pairs: "".join(word + gap for word, gap in pairs))


@settings(max_examples=300)
@given(texts(PRINT, ["", " ", "  ", "\n"], 40))
def test_any_print_gives_a_record_whose_values_have_evidence(text):
    receipt = till.record(text)
    found = json.loads(json.dumps(receipt.to_dict()))
    present = {name for name, value in found.items() if isinstance(value, str)} - {"text"}
    assert present <= receipt.evidence.keys()
    assert all(0 <= each.confidence <= 1 and each.text for each in receipt.evidence.values())
    assert all(item.name and item.total > 0 for item in receipt.items)


@settings(max_examples=500)
@given(texts(ASKED, ["", " ", " "], 9), st.sampled_from(RECEIPTS))
def test_any_question_gets_an_answer_with_evidence_or_null(question, receipt):
    answer = answer_from(receipt, question)
    json.dumps(answer.to_dict())
    assert answer.answer is None or (answer.answer and answer.op and answer.evidence)
    assert answer.op or answer.warnings


def test_any_sale_is_read_back():
    rng = random.Random(4)
    for _ in range(150):
        mark = rng.choice(".,")
        names = rng.sample(["Soup", "Rye Bread", "Tea", "AA Cell", "Dish Soap", "Kale"], 4)
        rows = [(name, rng.randint(1, 9), Decimal(rng.randint(5, 9999)) / 100) for name in names]
        subtotal = sum(count * price for _, count, price in rows)
        tax = round(subtotal * rng.choice([5, 8, 20]) / 100, 2)
        paid = (subtotal + tax) // 10 * 10 + 10
        form = rng.choice(["{1} {0:<20}{3:9.2f}", "{0:<12}{1:>3}{2:8.2f}{3:9.2f}"])
        lines = [form.format(name, count, price, count * price) for name, count, price in rows]
        foot = [
            *[("Subtotal", subtotal)] * rng.randint(0, 1),
            (rng.choice(["Tax", "VAT", "GST"]), tax),
            (rng.choice(["TOTAL", "Amount Due", "Balance"]), subtotal + tax),
            *[("Cash", paid), ("Change", paid - subtotal - tax)] * rng.randint(0, 1),
        ]
        text = "\n".join([*lines, *(f"{label:<22}{amount:9.2f}" for label, amount in foot)])
        receipt = till.record(text.replace(".", mark))
        assert (receipt.total, receipt.tax, receipt.warnings) == (subtotal + tax, tax, ()), text
        assert [(item.name, item.quantity) for item in receipt.items] == [row[:2] for row in rows]
