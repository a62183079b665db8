"""The rules that widen what can be asked, each beside what it must still leave unanswered."""

import datetime
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from glimt import Item, Receipt
from glimt.receipt.questions import lexicon, vocabulary
from glimt.receipt.questions.answers import answer_from
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.spelling import respelt
from glimt.receipt.record import Tax


def items(*rows):
    return tuple(
        Item(name, count and Decimal(count), None, Decimal(sum)) for name, count, sum in rows
    )


PUB = Receipt(
    store="Wren Tavern",
    address="7 Quay Street Salem, OR 97301",
    phone="5035550142",
    date=datetime.date(2025, 6, 20),
    time="19:40",
    currency="USD",
    country="US",
    subtotal=Decimal("60.00"),
    tax=Decimal("6.00"),
    total=Decimal("66.00"),
    number="881",
    card="9034",
    category="dining",
    items=items(
        ("Bud Light", 2, "10.00"),
        ("Beef Taco", 1, "7.00"),
        ("Root Beer", 1, "3.00"),
        ("Fish Taco", 1, "9.00"),
        ("CHKN CURRY", 1, "19.00"),
        ("Apple Pie", 1, "6.00"),
        ("Apple Pie", 1, "6.00"),
    ),
    text="""Wren Tavern
7 Quay Street
Salem, OR 97301
Dine In  3 guests
Trans # 5512  Gashier: Ivo
Net Total: $60.00
Tip guide
15%: $9.90
Return by 2025-07-20
WiFi password: wren42""",
)
BUNSIK = Receipt(
    store="달빛분식 역삼점",
    address="서울특별시 강남구 테헤란로 12 (역삼동) 2층 201호",
    date=datetime.date(2025, 3, 8),
    time="12:10",
    currency="KRW",
    country="KR",
    tax=Decimal(2000),
    total=Decimal(22000),
    items=items(("들깨닭칼국수", 1, 9000), ("왕만두", 2, 11000), ("사이다", 1, 2000)),
    text="""대표 이가람 TEL
대기번호
42
공 급 가  20,000
[승 인 번 호]  KIS  30017755
신한체크  [할부개월] 일시불
적립포인트: 22  잔여포인트: 310""",
)

#: Each answer, with the questions that have it; "|" parts them.
OF_THE_PUB = {
    "66.00": """
        whats the totla|how mcuh was it|can u tell me hw much i payed|What did dinner run us?
        How much do we owe, tax and all?|what is total amount which I paid|Wren total
        The ink has faded. How much did I pay?|What did I spend on June 20?""",
    "6.00": """
        Need the VAT amount for my return|What does the tax line say?|total minus subtotal
        For GST filing, what is the tax?|Work insists on it. What's the tax?
        The tax is smudged. How much is it?|How much of the $66.00 is tax?
        What's the difference between the total and the subtotal?|how much is an apple pie""",
    "60.00": """
        pretax|net total|total not including tax|before they added tax|total before tax and tip""",
    "5035550142": "I left my scarf there, what's their phone number?|phonenumber",
    "7 Quay Street Salem, OR 97301": "Where is Wren Tavern?",
    "2025-06-20 19:40": "date and time",
    "Friday": "What day of the week was June 20?",
    "evening": "Was it morning or evening?",
    "card": "How did we pay?",
    # Amounts with a number of the question
    "71.00": "What's the total if I add a $5 tip?",
    "9.90": "suggested 15% tip|How much is a 15% tip?",
    "75.90": "What do I pay if I tip 15%?",
    "12.00": "20% of the subtotal|both apple pies",
    "34.00": "If I pay with $100, how much change do I get?",
    "16.00": """
        My budget is $50. How much did I go over?|How much were the tacos?
        gap between the dearest and the cheapest item""",
    "22.00": "How much per person?|What's my share if we split it three ways?",
    "33.00": "What's half the total?",
    # Items
    "47.00": "total without the curry",
    "41.00": "everything except the curry, before tax|subtotal minus the curry",
    "19.00": "I must take the curry off my claim. How much was it?|How much was the chicken?",
    "5.00": "What does a Bud Light cost?",
    "13.00": "How much did we spend on drinks?",
    "10.00": "How much was the beer?",
    "6": "How many different items?",
    "5": "Which line is the curry on?",
    "Bud Light, Root Beer": "What did we drink?",
    "Bud Light, Apple Pie": "What did we order more than once?",
    "Bud Light": "priciest drink|Which item costs 5.00?",
    "Root Beer": "What comes after the beef taco?|the last drink",
    "Fish Taco": "What's the middle item?",
    "CHKN CURRY": "What's the most expensive thing I paid for?|What was the 19.00 charge for?",
    # Lines
    "2": "How many pies was I charged for?",
    "3": "How many of us were there?",
    "Ivo": "Who was on the till?",
    "5512": "transaction number (not the receipt number)",
    "881": "reference number",
    "2025-07-20": "What's the last day I can get a refund?",
    "wren42": "what's the wifi password",
    "yes": """
        Did we buy beer?|Was there any dessert?|Was it after 7 pm?|Was this a weekday?
        Did we dine in?|Is it in Oregon?|Is every item under $20?|Were there 3 guests?
        Does the subtotal plus tax equal the total?|Do the items add up to the subtotal?
        Does the total include tax?|Were there more than 5 items?|Does the card end in 9034?
        I had curry, right?|Is this a restaurant receipt?|Was I under my $70 limit?""",
    "no": """
        Did we order wine?|Was it takeout?|Was it before noon?|Is this in New Jersey?
        Is the store in Chicago?|Were the two tacos the same price?|Was there a tip added?
        Is tax included in the prices?|Were there more than 12 items?|Did I buy socks?""",
    None: """
        How much is a 20% tip?|What did I spend on June 21?|How much of the $70 is tax?
        How much was the curry with tax?|Did I buy apples?|How much was the charger?
        I only had the curry. What's my total?|The lobster was great. How much was it?
        My friend paid half, what's the total?|Yesterday, how much did I spend?
        What are the opening hours?|When is the payment due?|Who are you?|How was the curry?
        What's in the curry?|How is the tax calculated?|Did we order ahead?|Did I buy a phone?
        Is there a signature on the receipt?|How much was the print?|Was it after 7:30?
        How much did the three of us spend?|Was the cashier nice?|What's the combined tax rate?""",
}
OF_THE_BUNSIK = {
    "22000": """
        달빛분식에서 얼마 긁었어?|총금엑|글씨가 잘 안 보여서 그러는데 합계가 얼마예요?
        3월 8일에 얼마 썼어?|품목 금액의 합은?""",
    "20000": "공급가액은?|부가세 별도 금액|음료 빼고 얼마야",
    "11000": "반씩 내면 얼마야|2명이면 얼마씩|칼국수 하나랑 사이다 하나면 얼마|왕만두 두 개 값",
    "9000": "들깨칼국수 얼마였더라",
    "2000": "사이다 얼마임|한도가 2만원인데 얼마 초과했어?",
    "8000": "삼만원 내면 거스름돈 얼마야",
    "왕만두": "만천원짜리 메뉴는?|칼국수 다음에 적힌 메뉴는?",
    "사이다": "뭐 마셨어?|돈 낸 것 중에 제일 싼 메뉴는?",
    "역삼점": "어느 지점이야",
    "역삼동": "무슨 동이야",
    "2층": "몇 층에 있어",
    "201호": "몇 호야",
    "이가람": "사장님 성함은요?",
    "42": "대기번호 몇 번이었어",
    "30017755": "승인번호 좀 불러주세요",
    "신한체크": "어떤 카드 썼어",
    "22": "포인트 얼마나 쌓였어",
    "310": "남은 포인트 알려줘",
    "yes": """
        일시불로 결제한 거 맞아?|카드로 냈어?|주말이었나요|점심때 산 거야?|서울에서 산 거 맞지
        부가세 포함 가격이야?|칼국수가 사이다보다 비싸지?|메뉴가 전부 천원 넘어?""",
    "no": "할부야?|술 마셨어?|부산에 있는 매장이야?|오전에 결제했어?",
    None: "수건 얼마야|돼지 얼마야|어제 얼마 썼어|누구랑 갔어|카드 되나요|웨이팅 있었어?|가격 어때",
}


@pytest.mark.parametrize(
    ("receipt", "expected", "asked"),
    [
        pytest.param(receipt, expected, asked, id=f"{receipt.country}-{expected}")
        for receipt, table in ((PUB, OF_THE_PUB), (BUNSIK, OF_THE_BUNSIK))
        for expected, asked in table.items()
    ],
)
def test_answers(receipt, expected, asked):
    questions = [question.strip() for question in re.split("[|\n]", asked.strip())]
    answers = {question: answer_from(receipt, question).answer for question in questions}
    assert {question: answer for question, answer in answers.items() if answer != expected} == {}


@pytest.mark.parametrize(
    ("question", "aside"),
    [
        ("Sorry to bug you, what's the tax?", None),
        ("My cat chewed the receipt, what's the tax?", "my cat chewed the receipt"),
        ("What's the tax on the Zorbo receipt?", "zorbo"),
    ],
)
def test_a_remark_is_named_unless_it_is_known_to_be_harmless(question, aside):
    answer = answer_from(PUB, question)
    warnings = (f'This was not taken into account: "{aside}".',) if aside else ()
    assert (answer.answer, answer.warnings) == ("6.00", warnings)
    assert answer.confidence == (0.5 if aside else 1)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Did we order wine?", None),
        ("total for the drinks", None),
        ("Did we buy beer?", "yes"),
        ("most expensive drink", "Bud Light"),
        ("cheapest drink", None),
    ],
)
def test_a_row_of_no_known_sort_withholds_what_it_could_change(question, expected):
    receipt = replace(PUB, items=(*PUB.items, *items(("Old Heron", 1, "1.00"))))
    assert answer_from(receipt, question).answer == expected


def test_weights_are_not_counted_as_units_but_the_tills_own_count_is():
    receipt = Receipt(items=items(("Pears", "1.25", "3.00"), ("Soap", 2, "4.00")))
    assert answer_from(receipt, "How many units?").answer is None
    assert answer_from(replace(receipt, text="Total Qty: 3"), "How many units?").answer == "3"


def test_a_row_that_is_a_code_goes_by_the_line_above():
    text = "Miso Ramen\nR02  8.00\nPork Gyoza\nG11  5.00"
    receipt = Receipt(items=items(("R02", 1, "8.00"), ("G11", 1, "5.00")), text=text)
    assert answer_from(receipt, "How much was the gyoza?").answer == "5.00"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("provincial sales tax", "3.50"),
        ("GST and PST together", "6.00"),
        ("How much more PST than GST?", "1.00"),
        ("How many taxes?", "2"),
    ],
)
def test_two_taxes(question, expected):
    taxes = Tax(Decimal(5), Decimal("2.50")), Tax(Decimal(7), Decimal("3.50"))
    assert (
        answer_from(replace(PUB, taxes=taxes, text="GST 2.50\nPST 3.50"), question).answer
        == expected
    )


@pytest.mark.parametrize("language", lexicon.LANGUAGES)
def test_every_entry_compiles_without_a_group(language):
    for _, _, entry in vocabulary.meanings(language):
        for choice in lexicon.choices(entry):
            assert not re.compile(lexicon.expanded(choice, language)).groups


def test_no_common_word_is_taken_for_a_slip():
    """One that a new entry comes near belongs under `meant`."""
    common = pytest.importorskip("wordfreq").top_n_list("en", 4000)
    short, names = lexicon.pairs(lexicon.table("en")["spelling"]["short"]), Names([])
    words = (word for word in common if word.isalpha() and word not in short)
    assert {word for word in words if respelt(word, names) not in (word, f"{word}g")} == set()


@pytest.mark.parametrize(
    ("names", "goods", "expected"),
    [
        (("Taco", "Fish Taco"), "were the tacos", "7"),
        (("Taco", "Fish Taco"), "was the taco", "3"),
        (("Beef Taco", "Fish Tacv"), "were the tacos", None),
        (("Beef Burrito", "Fish Burrlte"), "were the burritos", None),
        (("Cappuccino", "Cappuccimo"), "was the cappuccino", None),
        (("Cake", "Coke"), "was the cake", "3"),
        (("Apple", "Apple Juice"), "were the apples", "3"),
    ],
)
def test_a_sum_leaves_out_no_row_of_its_name(names, goods, expected):
    rows = items((names[0], 1, 3), (names[1], 1, 4))
    receipt = replace(PUB, items=rows, text=f"{names[0]}  3\n{names[1]}  4")
    assert answer_from(receipt, f"How much {goods}?").answer == expected
