import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glimt.receipt.operations import ABSENT
from glimt.receipt.vqa.rationale import Rationale, parse, recomputed_answer
from glimt.receipt.vqa.tokenizer import TAGS
from glimt.synth.receipt import Generator

# What the model card's outputs hold.
CARD = [
    ("phone", None, "identity", "6533831"),
    ("addr", "Seoul Hwasun Jodonan St. 837", "street_no", "837"),
    ("addr", "의정부시 도봉구 엄치길 875", "street_no", "875"),
    ("store", None, "identity", "착한 도매슈퍼마켓"),
    ("item", None, "item_1_name", "Packed Yogurt"),
    ("items", "1800,400", "sum", "2200"),
    ("item", "Packed Yogurt", "lookup_quantity", "3"),
    ("item", "600*3", "product", "1800"),
    ("phone", "6533831", "front_2", "5"),
    ("phone", "9113125", "back_3", "1"),
]
OPS = [
    *("street_no", "road_name", "second_token", "char_back_2", "prefix_3", "digit_sum", "product"),
    *("sum", "abs_diff_first_2", "min_total", "max_quantity_name", "lookup_total_name", "count"),
]


@pytest.mark.parametrize("published", [True, False])
@pytest.mark.parametrize(("field", "value", "op", "answer"), CARD)
def test_the_cards_outputs(field, value, op, answer, published):
    block = "" if value is None else f"<value>{value}</value>"
    rationale = parse(f"<field>{field}</field>{block}<op>{op}</op><answer>{answer}</answer>")
    assert rationale == Rationale(field, value, op, answer)
    assert recomputed_answer(rationale, published=published) == answer


@pytest.mark.parametrize(
    ("field", "value", "op", "own", "theirs", "ours"),
    [
        ("items", "1800,400", "sum", "2100", "2200", "2200"),
        ("phone", "653-3831", "front_4", "?", "3", "3"),
        ("store", "ABC", "identity", "ABG", "ABC", "ABC"),
        ("addr", "12 Jodonan St. 837", "street_no", "?", "837", "12"),
        ("addr", "엄치길 12-3", "street_no", "?", "3", "12-3"),
        ("addr", "엄치길 007", "street_no", "?", "7", "007"),
        ("addr", "엄치길 007", "street_no", "007", "007", "007"),
        ("addr", "Seoul Jodonan St. 837", "road_name", "?", "Jodonan St.", "Jodonan St."),
        ("addr", "서울 도봉동 837", "road_name", "?", "도봉동", ABSENT),
        ("items", "400:Tea;1800:Milk", "max_total_name", "?", "Milk", "?"),
        ("items", "4:Tea;4:Milk", "min_quantity_name", "Milk", "Milk", "Milk"),
        ("items", "400,1800;2=Milk", "max_total_name", "?", "?", "Milk"),
        ("items", "400:Tea: hot", "lookup_total_name", "?", "Tea: hot", "?"),
        ("item", "400", "lookup_total_name", "Tea", "Tea", "Tea"),
        ("item", "none", "absent", "?", ABSENT, ABSENT),
        ("items", "", "sum", "?", "?", ABSENT),
        ("items", "1,2", "median", "1.5", "1.5", "1.5"),
        ("items", "1,000,400", "sum", "1400", "1400", "1400"),
    ],
)
def test_each_release_has_its_own_rule(field, value, op, own, theirs, ours):
    rationale = Rationale(field, value, op, own)
    assert recomputed_answer(rationale, published=True) == theirs
    assert recomputed_answer(rationale, published=False) == ours


@pytest.mark.parametrize("ending", ["", "<answer>3", "3</answer>", "<answer>3</op></answer>"])
def test_no_answer_without_a_complete_block(ending):
    rationale = parse(f"<field>items</field><value>1,2</value><op>sum</op>{ending}")
    assert rationale == Rationale("items", "1,2", "sum", None)
    assert recomputed_answer(rationale, published=False) is None


def test_recomputing_never_spoils_a_training_target(monkeypatch):
    monkeypatch.setenv("GLIMT_FONTS", "")
    generator, ops = Generator(3), set()
    for _ in range(40):
        for question in generator.sample(25).questions:
            rationale = parse(question.target)
            assert recomputed_answer(rationale, published=False) == question.answer, question
            ops.add(rationale.op)
    assert len(ops) > 70


@given(st.lists(st.sampled_from(TAGS) | st.text(max_size=4)).map("".join))
def test_blocks_of_any_output_hold_no_tags(generated):
    for block in vars(parse(generated)).values():
        assert block is None or not any(tag in block for tag in TAGS)


@settings(max_examples=400)
@given(st.sampled_from(OPS), st.text("0123456789.,*;:=- a로²٣", max_size=12), st.booleans())
def test_any_value_gives_some_answer(op, value, published):
    rationale = parse(f"<field>items</field><value>{value}</value><op>{op}</op><answer>x</answer>")
    assert recomputed_answer(rationale, published=published)
