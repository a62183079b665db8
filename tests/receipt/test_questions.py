"""Selections of items, yes and no, every field and labelled lines, on records made here."""

import datetime
from dataclasses import replace
from decimal import Decimal

import pytest

from glimt import Item, Receipt, ReceiptReader
from glimt.receipt.fields import FIELDS
from glimt.receipt.questions import lexicon
from glimt.receipt.questions.answers import answer_from
from glimt.receipt.questions.intents import INTENTS
from glimt.receipt.record import Evidence, Tax


def item(name, *numbers):
    return Item(name, *(number and Decimal(number) for number in numbers))


INN = Receipt(
    store="Otter Inn",
    address="9 Mill Road Kamloops, BC V2C 1A1",
    phone="2505550188",
    date=datetime.date(2025, 3, 4),
    time="19:05",
    currency="CAD",
    subtotal=Decimal("50.00"),
    discount=Decimal("2.00"),
    tax=Decimal("6.00"),
    tip=Decimal("8.00"),
    service=Decimal("3.00"),
    rounding=Decimal("-0.02"),
    total=Decimal("66.98"),
    payment="visa",
    paid=Decimal("66.98"),
    change=Decimal("0.00"),
    country="CA",
    number="A-1042",
    tax_id="811000222",
    card="4417",
    category="dining",
    taxes=(Tax(Decimal(5), Decimal("2.50")), Tax(Decimal(7), Decimal("3.50"))),
    items=(
        item("Onion Soup", "2", "6.00", "12.00"),
        item("GRILL CHKN WRAP", "1", None, "14.00"),
        item("Root Beer", "4", "2.50", "10.00"),
        item("비빔밥", "1", None, "13.00"),
        item("Apple Pie", "1", None, "3.00"),
    ),
    text="""Otter Inn
9 Mill Road
Kamloops, BC V2C 1A1
Fax (250) 555-0189  www.otter.example
Server: Ada Table: 12  Guests: 3
계 산 원 : 김하늘
Pump 4  Room # 217
Onion Soup  12.00
with croutons
Bottle deposit  0.40
GST 5%  2.50
PST 7%  3.50
VISA CREDIT  66.98
Please tip your server well""",
)

ASKED = {
    # Ranges, filters and ranks
    "26.00": "How much did the first two items cost?|처음 두 품목 합계|soup and wrap, how much?",
    "37.00": "total of items 2 to 4|2번째부터 4번째 품목까지 얼마야?",
    "16.00": "What do the last two items come to?|마지막 두 개 품목 금액 합은?",
    "15.00": "sum of the first and last item|How much were the soup and the pie together?",
    "39.00": "total of the items over $10|10달러 넘는 품목 합계는?",
    "49.00": "How much was everything except the pie?|마지막 품목 빼고 얼마야?",
    "Root Beer, Apple Pie": "Which items cost at most 10?|10달러 이하인 상품은?|items under $11",
    "Onion Soup, Root Beer": "What did I buy more than one of?|2개 이상 산 품목은?",
    "비빔밥": "second most expensive item|두 번째로 비싼 메뉴는?|Which item costs 13.00?",
    "GRILL CHKN WRAP, 비빔밥": "the two most expensive items|제일 비싼 거 두 개",
    "Apple Pie": "Which is cheaper, the soup or the pie?|What kind of pie did I order?",
    "10.40": "What is the average price per line?|품목 평균 금액은?",
    "11.00": "How much more was the wrap than the pie?|difference between the pie and the wrap",
    "-11.00": "How much more was the pie than the wrap?",
    "14.00": "How much was the grilled chicken wrap?",
    "12.00": "How much was the onion soup with croutons?|How much were the 2 soups?",
    # Units against rows
    "5": "How many items are there?|몇 가지 샀어?|What is the GST rate?",
    "9": "How many units did I buy?|총 몇 개 샀어?",
    "4": "How much root beer did I buy?|How many bottles of root beer?|Which pump?",
    "6": "How many soups and root beers?",
    "3": "How many items cost between 10 and 13 dollars?|How many people were at the table?|몇 명?",
    "0": "How many items cost more than 100?",
    "7.50": "How much would 3 root beers cost?|root beer 세 병이면 얼마야?",
    "29.00": "비빔밥 2개랑 apple pie 1개 얼마야?",
    # Fields
    "3.00": "What was the service charge?|봉사료는?",
    "-0.02": "How much was the rounding?",
    "A-1042": "invoice no.|영수증 번호 뭐야?",
    "811000222": "What is the GST number?|사업자등록번호는?",
    "4417": "last four digits of my card|card number|카드 뒷자리",
    "dining": "What kind of expense is this?|업종은?",
    "CA": "Which country is the store in?|어느 나라 영수증이야?",
    "5, 7": "tax rate|세율은?",
    "2.50": "How much GST did I pay?|How much is the 5% tax?",
    "6.00": "How much tax?|How much VAT is included?|how much tax included|What tax was included?",
    "66.98": "total in Canadian dollars|total including tip|How much did I pay by card?",
    "58.98": "total without the tip|팁 빼면 얼마야?",
    "52.98": "total before tax and tip",
    "68.98": "total before the discount",
    "Kamloops": "Which city?|어느 도시야?",
    "BC": "What province is the restaurant in?",
    "V2C 1A1": "postal code",
    "Tuesday": "What day of the week was it?",
    "화요일": "무슨 요일이야?",
    "2505550188": "Is there a phone number?|What is Otter Inn's phone number?",
    # Labelled lines
    "Ada": "Who was our server?|name of the waiter|담당 직원이 누구야?",
    "김하늘": "Who was the cashier?|계산원은?",
    "12": "What table did we sit at?|테이블 번호는?",
    "217": "room number",
    "2505550189": "What is the fax number?",
    "www.otter.example": "website",
    "0.40": "How much was the bottle deposit?",
    "yes": """
        Did I pay by card?|Was it a Visa?|Did I use a credit card?|카드로 결제했어?|Did I tip?
        Is the total over 60?|Was the total 66.98?|60달러 넘게 나왔어?|Did I order soup?
        비빔밥 샀어?
        Did I buy 4 root beers?|Did anything cost less than $4?|Was this in March 2025?
        Is the wrap more expensive than the pie?|Is this from Otter Inn?|Is the tax 7%?
        Was this bought in 2025?|Is this in dollars?|Can you tell me if there was a discount?""",
    "no": """
        Did I pay cash?|현금으로 냈어?|Was it a Mastercard?|Did I pay by debit?
        Did I get any change?
        Was the tip more than 10 dollars?|Did I buy lobster?|라면 샀어?|Did I buy 3 root beers?
        Was this on a Sunday?|Is it in euros?|Was the pie the most expensive item?
        비빔밥이 wrap보다 비싸?""",
}


def each(text):
    return [question.strip() for row in text.strip().splitlines() for question in row.split("|")]


@pytest.mark.parametrize("expected", ASKED)
def test_answers(expected):
    answers = {question: answer_from(INN, question).answer for question in each(ASKED[expected])}
    assert {question: answer for question, answer in answers.items() if answer != expected} == {}


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What is the total in euros?", "is in CAD"),
        ("Which items cost over 5000원?", "is in CAD"),
        ("What is the total squared?", '"squared"'),
        ("total times 2", '"times", "2"'),
        ("How much was the apple soup?", 'No item matches "apple soup"'),
        ("How much was the soup and the lobster?", 'No item matches "lobster"'),
        ("How much were the first nine items?", "has 5 rows"),
        ("How much is the 20% tax?", "No tax is shown at 20%"),
        ("How much cash did I hand over?", "was by visa"),
        ("What are the first four digits of the card?", "not understood"),
        ("Didn't I pay cash?", '"didn\'t"'),
        ("현금으로 안 냈어?", '"안"'),
        ("Is tax included?", "The total includes the tax, and the prices don't"),
        ("What's my phone number?", '"my phone"'),
        ("Who is the owner?", 'labelled "owner"'),
        ("Did I order any starters?", "No item matches"),
        ("Did I order pea soup?", "No item matches"),
        ("I think in doubloons. What is the total?", "doubloons"),
    ],
)
def test_a_null_gives_its_reason(question, reason):
    answer = answer_from(INN, question)
    assert (answer.answer, answer.confidence) == (None, 0)
    assert reason in answer.warnings[-1]


def test_no_word_or_number_is_dropped_on_a_real_reading(examples):
    expected = {
        "How much did the first two items cost?": "13.07",
        "How many items cost over 5?": "8",
        "How much would 3 apples cost?": "1.95",
        "What is the total in euros?": None,
        "Did I pay cash?": "yes",
        "What state is the store in?": "ME",
        "How much water did I buy?": "4",
    }
    answers = ReceiptReader().ask_many(examples / "till.jpg", expected)
    assert {answer.question: answer.answer for answer in answers} == expected


@pytest.mark.parametrize("name", [name for name in FIELDS if name != "number"])
def test_each_field_of_the_registry_answers_to_its_own_name(name):
    question = {"card": "card number", "payment": "payment method"}.get(name, name)
    question = question.replace("_", " ")
    assert answer_from(INN, f"What is the {question}?").answer == INN.to_dict()[name]


@pytest.mark.parametrize("language", lexicon.LANGUAGES)
def test_the_words_for_fields_are_for_those_of_the_registry(language):
    assert lexicon.table(language)["fields"].keys() == FIELDS.keys()


def test_the_order_of_the_intents_means_nothing(monkeypatch):
    questions = [question for text in ASKED.values() for question in each(text)]
    before = [answer_from(INN, question) for question in questions]
    monkeypatch.setattr("glimt.receipt.questions.wording.INTENTS", INTENTS[::-1])
    assert [answer_from(INN, question) for question in questions] == before


def test_a_typed_value_is_sure_and_a_read_one_is_as_sure_as_its_reading():
    receipt = replace(INN, evidence={"tax": Evidence(((0, 0),) * 4, "6.00", 0.7)})
    asked = ("total", "Did I pay cash?", "first two items", "total without tax")
    assert [answer_from(receipt, question).confidence for question in asked] == [1, 1, 1, 0.7]


@pytest.mark.parametrize(
    "question", ["Who was our server?", "Did I buy lobster?", "I lost my hat. What's the address?"]
)
def test_what_rests_on_more_than_the_record_is_unsure(question):
    assert answer_from(INN, question).confidence == 0.5


def test_a_charge_is_denied_only_if_the_total_adds_up_without_it():
    receipt = Receipt(total=Decimal(3), items=INN.items[-1:], text="read")
    assert answer_from(receipt, "Was there a discount?").answer == "no"
    assert answer_from(replace(receipt, total=Decimal(2)), "Was there a discount?").answer is None


def test_a_tip_that_the_total_does_not_hold_is_added_and_not_taken_off():
    receipt = replace(INN, total=Decimal("58.98"), tip=Decimal("9.25"))
    assert answer_from(receipt, "total with tip").answer == "68.23"
    assert answer_from(receipt, "total without tip").answer == "58.98"
    assert answer_from(replace(INN, total=Decimal(70)), "total with tip").answer is None


def test_a_card_of_no_brand_does_not_settle_the_brand():
    assert answer_from(replace(INN, payment="card"), "Did I pay with Visa?").answer is None


def test_items_that_tie_are_all_named():
    receipt = Receipt(items=(item("Tea", "1", None, "3"), item("Bun", "1", None, "3")))
    answer = answer_from(receipt, "most expensive item")
    assert (answer.answer, answer.warnings) == ("Tea, Bun", ("Several items tie.",))
    assert answer_from(receipt, "highest price").answer == "3"


def test_a_name_cut_off_within_a_word_is_found_but_a_shorter_name_is_not():
    receipt = Receipt(items=(item("CHICKEN CAESAR SAL", "1", None, "9"),))
    assert answer_from(receipt, "total for chicken caesar salad").answer == "9"
    receipt = Receipt(items=(item("CHICKEN CAESAR", "1", None, "9"),))
    assert answer_from(receipt, "total for chicken caesar wrap").answer is None


@pytest.mark.parametrize(
    ("line", "question", "expected"),
    [
        ("Serv Chrg 10%  2.00", "server", None),
        ("Cashier :  Ref No: 12", "cashier", None),
        ("Server: Ada 9/30/2017 2:46 pm", "server", "Ada"),
        ("GST Reg No: 000243941376", "register", None),
        ("Reg# 4", "register", "4"),
    ],
)
def test_a_value_belongs_to_its_own_label(line, question, expected):
    assert answer_from(Receipt(text=line), question).answer == expected


def test_a_label_with_two_values_is_not_guessed_at():
    answer = answer_from(Receipt(text="Table 4\nTable 9"), "table number")
    assert (answer.answer, answer.warnings) == (None, ('Several lines fit "table": 4; 9.',))


@pytest.mark.parametrize(
    ("address", "city", "state", "postcode"),
    [
        ("418 Alder Street Portland, ME 04101", "Portland", "ME", "04101"),
        ("1 Elm Rd Sandy Springs, Georgia 30328", "Sandy Springs", "Georgia", "30328"),
        ("17 DUTCH BRDY ELMONT, NY 11003", None, "NY", "11003"),
        ("37011 Cook Street", None, None, None),
        ("5 Jalan Api, 40100 Shah Alam Selangor", "Shah Alam", "Selangor", "40100"),
        ("5 Jalan Api, 40100 Selangor", None, "Selangor", "40100"),
        ("Marktweg 3 53111 Bonn", "Bonn", None, "53111"),
        ("경기도 수원시 팔달구 정조로 12", "수원시", "경기도", None),
    ],
)
def test_the_parts_of_an_address(address, city, state, postcode):
    answers = [answer_from(Receipt(address=address), part) for part in ("city", "state", "zip")]
    assert [answer.answer for answer in answers] == [city, state, postcode]


@pytest.mark.parametrize(
    ("english", "korean", "op"),
    [
        ("What is the store phone number?", "가게 전화번호는 무엇입니까?", "identity"),
        (
            "What is the street number in the store address?",
            "영수증의 가게 위치에서 도로명 뒤 숫자는 무엇입니까?",
            "street_no",
        ),
        ("What is the name of item 1?", "1번째 품목명은 무엇입니까?", "item_1_name"),
        ("What is the sum of item totals?", "품목 총합을 모두 더하면 얼마입니까?", "sum"),
        ("What is the quantity of Apple Pie?", "비빔밥 개수는 몇 개입니까?", "lookup_quantity"),
        (
            "Calculate item 1 unit price multiplied by quantity.",
            "1번째 품목의 가격 곱하기 개수는 얼마입니까?",
            "product",
        ),
        (
            "What is the second number of the store's phone number?",
            "전화번호 앞에서 2번째 숫자는?",
            "front_2",
        ),
        (
            "third last digit of the phone",
            "가게 전화번호의 뒤에서 3번째 숫자는 무엇입니까?",
            "back_3",
        ),
        ("second word of the address", "주소의 두 번째 단어는?", "second_word"),
        ("last character of the store name", "상호의 마지막 글자는?", "back_1"),
        ("first letter of item 2's name", "2번째 품목명의 첫 글자는?", "item_2_first_char"),
        ("lowest unit price", "단가의 최솟값은?", "min_unit_price"),
    ],
)
def test_the_forms_of_the_published_model_are_understood(english, korean, op):
    first, second = answer_from(INN, english), answer_from(INN, korean)
    assert (first.op, second.op) == (op, op)
    assert first.answer == second.answer is not None
