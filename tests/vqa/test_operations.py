from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glimt.receipt.operations import ABSENT, derive, plain_name, published_name, recompute

CASES = [
    ("front_2", "6533831", "5"),
    ("back_3", "9113125", "1"),
    ("front_8", "6533831", ABSENT),
    ("back_0", "6533831", ABSENT),
    ("prefix_3", "0212345678", "021"),
    ("suffix_4", "0212345678", "5678"),
    ("digit_count", "0212345678", "10"),
    ("digit_sum", "6533831", "29"),
    ("street_no", "Seoul Hwasun Jodonan St. 837", "837"),
    ("street_no", "의정부시 도봉구 엄치길 875", "875"),
    ("street_no", "12A Baker Street, London 90210", "12A"),
    ("street_no", "No. 53, Jalan Sagu 18, 81100 Johor", "53"),
    ("street_no", "부산 중앙로10번길 12-3 2층", "12-3"),
    ("street_no", "06236 서울 강남구 테헤란로152 3층", "152"),
    ("street_no", "Market Square", ABSENT),
    ("road_name", "Seoul Hwasun Jodonan St. 837", "Jodonan St."),
    ("road_name", "서울 종로구 중앙로10번길 5", "중앙로10번길"),
    ("road_name", "No. 53, Jalan Sagu 18, Johor", "Jalan Sagu 18"),
    ("road_name", "350 North Lake Ave, Troy", "North Lake Ave"),
    ("first_word", "Best price Mall", "Best"),
    ("second_word", "Best price Mall", "price"),
    ("second_word", "Mall", ABSENT),
    ("last_word", "착한 도매슈퍼마켓", "도매슈퍼마켓"),
    ("char_count", "착한 도매슈퍼마켓", "8"),
    ("front_3", "착한 도매슈퍼마켓", "도"),
    ("item_2_first_char", "과일류", "과"),
    ("product", "600*3", "1800"),
    ("product", "3.50*2.00", "7.00"),
    ("product", "3.99*0.455", "1.81545"),
    ("sum", "1800,400", "2200"),
    ("sum", "0.10,0.20,-0.05", "0.25"),
    ("sum", f"{10**40},1", f"{10**40 + 1}"),
    ("sum", "", ABSENT),
    ("sum_quantity", "3,1,2", "6"),
    ("min_unit_price", "10.00,9.50", "9.50"),
    ("max", "900,1000", "1000"),
    ("max_name", "400,1800;2=Milk; 2%", "Milk; 2%"),
    ("max_name", "1800,400;2=Milk", ABSENT),
    ("min_quantity_name", "1,1;2=Milk", "Milk"),
    ("sum_first_2", "1800,400", "2200"),
    ("diff_first_2", "400,1800", "1400"),
    ("total_minus_tax", "11.00,1.00", "10.00"),
    ("subtotal_plus_tax", "10.00,1.00", "11.00"),
    ("paid_minus_total", "20,11.25", "8.75"),
]


@pytest.mark.parametrize(("op", "value", "answer"), CASES)
def test_each_operation(op, value, answer):
    assert recompute(op, value) == answer


@pytest.mark.parametrize(
    ("op", "value"),
    [
        ("median", "1,2,3"),
        ("lookup_total", "Milk"),
        ("reverse_total", "400"),
        ("sum", "1,000,400"),
        ("sum", "NaN,1e9"),
        ("sum", "$4,5"),
        ("product", "2*3*4"),
        ("sum_first_2", "1,2,3"),
        ("digit_sum", "12²"),
        ("max_name", "400:Milk"),
    ],
)
def test_nothing_is_derived_from_what_is_not_recognised(op, value):
    assert recompute(op, value) is None


def test_an_extracted_answer_comes_as_positions():
    assert list(derive("max", "5,120,7")) == [2, 3, 4]
    assert derive("prefix_2", "a bc") == [0, 2]
    assert derive("sum", "5,7") == "12"


@pytest.mark.parametrize(
    ("field", "op", "published"),
    [
        ("addr", "second_word", "second_token"),
        ("store", "first_word", "first_word"),
        ("store", "back_2", "char_back_2"),
        ("phone", "back_2", "back_2"),
        ("items", "diff_first_2", "abs_diff_first_2"),
        ("items", "min", "min_total"),
        ("items", "max_name", "max_total_name"),
        ("items", "max_quantity_name", "max_quantity_name"),
        ("item", "lookup_unit_price", "lookup_price"),
        ("item", "reverse_unit_price", "lookup_unit_price_name"),
        ("item", "item_3_first_char", "item_3_name_char_front_1"),
    ],
)
def test_published_names_both_ways(field, op, published):
    assert published_name(field, op) == published
    assert plain_name(published) == op


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=12))
def test_sums_are_exact_to_the_cent(cents):
    value = ",".join(f"{Decimal(each).scaleb(-2):f}" for each in cents)
    assert Decimal(recompute("sum", value)) * 100 == sum(cents)
