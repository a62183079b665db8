"""Questions as people put them, against one record."""

import datetime
import random
import unicodedata
from decimal import Decimal

import pytest

from glimt import Item, Receipt
from glimt.receipt.questions.answers import answer_from


def item(name, *numbers):
    return Item(name, *(number and Decimal(number) for number in numbers))


RECEIPT = Receipt(
    store="Heron Corner Cafe",
    address="52 Orchard Road Salem",
    phone="5038267149",
    date=datetime.date(2025, 3, 4),
    time="09:41",
    currency="USD",
    subtotal=Decimal("51.20"),
    discount=Decimal("1.05"),
    tax=Decimal("4.10"),
    tip=Decimal("6.00"),
    total=Decimal("61.30"),
    payment="cash",
    paid=Decimal("70.00"),
    change=Decimal("8.70"),
    items=(
        item("Flat White", "2", "4.25", "8.50"),
        item("ALM0ND SCONE", "3", None, "11.25"),
        item("참치김밥", "4", "3.20", "12.80"),
        item("First Day $5 Total Care", "1", None, "19.00"),
        item("Green Tea", "1", None, "0.70"),
    ),
    text="read",
)

#: Each answer, with the questions that have it; "|" parts them.
ASKED = {
    "Heron Corner Cafe": """
        store|Store name?|merchant|What's the name of the shop?|Who issued this receipt?
        Which store is this from?|Where did I shop?|Where was this purchase made?
        Who is the vendor?|What business does this receipt belong to?
        Name of the restaurant, please.|Who did I pay?|Where is this receipt from?
        What is the place called?|Tell me the seller's name.|At which store was this bought?
        Who sold these items?|What shop did I buy these items at?
        Which company printed the receipt?|Where did I buy these things?|Name the merchant.
        What's the brand name of the store?|Where did I spend this money?|상호|가게 이름이 뭐야?
        매장명 알려주세요|어느 가게 영수증인가요?|어디서 샀어?|가맹점명은?|어디에서 결제했나요?
        구매한 매장은 어디인가요?|이 영수증은 어디 거야?|업체명 좀|상호가 어떻게 되나요?
        어느 매장에서 산 거예요?|판매처가 어디죠?|이 영수증을 발행한 곳은?|가게이름
        무슨 식당이야?|점포명을 알고 싶어요|결제한 가게 이름이 뭐였지?|여기 어디 가게야?""",
    "52 Orchard Road Salem": """
        address|What's the store's address?|Where is the restaurant?|Where is it located?
        Location?|Could you kindly give me the full street address?|Where can I find this shop?
        What address is printed at the top of the receipt?|What is the merchant's location?|주소
        매장 위치가 어디예요?|가게는 어디에 있나요?|사업장 소재지를 알려 주십시오
        주소가 어떻게 돼?|가게 도로명 주소는?|이 매장 어디 있어?|가게 주소 좀 알려줄래?
        매장이 위치한 곳은 어디입니까?""",
    "52": """
        street number?|What is the building number in the address?|도로명 뒤 숫자는?
        번지수가 뭐야""",
    "Orchard Road": "What street is the store on?|road name|도로명은?",
    "5038267149": """
        phone|tel?|What's their number?|How can I call the store?|What number should I dial?
        What is the contact number?|Give me the shop's telephone number.
        How do I reach them by phone?|What phone number is listed on the receipt?
        I lost my umbrella there. What's the phone number?|전화번호|연락처가 어떻게 되나요?
        매장 전화 몇 번이야?|가게에 전화하려면 몇 번으로 걸어야 해?|전번 좀
        문의 전화번호는 무엇인가요?|가게 번호 알려줘|TEL 번호는?
        매장 전화번호 좀 알려주실 수 있나요?""",
    "8": """
        전화번호 앞에서부터 네 번째 자릿수는?
        4th digit of the phone number|What is digit 4 of the phone number?|phone fourth digit
        In the phone number, which digit comes fourth?
        What digit is at position 4 in the phone number?
        Counting from the left, what's the 4th digit of the telephone number?|phone digit #4
        Give digit number 4 of the store's phone number.|전화번호 네 번째 숫자
        전화번호의 앞에서 4번째 자리는?|연락처 넷째 자리 숫자가 뭐야
        전화번호 왼쪽에서 네번째 번호|매장 번호 4번째 숫자 알려줘""",
    "4": """
        second to last digit of the phone|What is the penultimate digit of the phone number?
        phone number, 2nd digit from the right|What's the second-last digit in the phone number?
        Counting backwards, what is digit 2 of the phone number?|next-to-last phone digit
        Counting from the end, what is the second digit of the phone number?
        What is digit 2 from the end of the phone number?|전화번호 끝에서 두 번째 숫자는?
        전화번호 뒤에서부터 2번째 자리|연락처 마지막에서 둘째 숫자
        전화번호를 뒤에서부터 셌을 때 2번째 숫자는?|전화번호 끝에서 2번째는 뭐야?
        참치김밥 몇 개 샀어?|참치김밥은 몇 개인가요?|김밥 수량|참치 김밥을 몇 줄 주문했나요?
        세 번째 품목 수량|참치김밥 몇개|How many 참치김밥?|참치김밥 구매 수량은?
        참치김밥의 갯수가 어떻게 되나요""",
    "9": """
        last digit of the phone number|What digit does the phone number end with?
        전화번호 끝자리|전화번호 맨 마지막 숫자""",
    "7149": """
        last four digits of the phone number|phone last 4|전화번호 뒤 4자리|전화번호 뒷자리
        연락처 마지막 네 자리는?""",
    "503": "What are the first three digits of the phone number?|전화번호 앞 3자리",
    "10": "How many digits are in the phone number?|전화번호는 몇 자리야?",
    "45": "Add up the digits of the phone number.|전화번호 숫자를 모두 더하면?",
    "Cafe": "last word of the store name|상호의 마지막 단어는?",
    "15": "How many letters are in the store name, ignoring spaces?|상호는 몇 글자야?",
    "2025-03-04": """
        date|When was this?|What day did I buy this?|What is the transaction date?
        Date of purchase?|When did the purchase take place?|On what date was the receipt issued?
        When did I pay?|When were these items bought?
        What's the date on this receipt (YYYY-MM-DD)?|When is this receipt from?|날짜|언제 샀어?
        구매일이 언제예요?|결제 일시 알려줘|며칠에 결제했나요?|몇 월 며칠 영수증이야?|발행일은?
        거래 날짜가 어떻게 되나요?|이거 언제 산 거야?|구매한 날은 언제입니까?|영수증 날짜 좀""",
    "09:41": "time|What time was it?|At what time did I pay?|몇 시에 샀어?|결제 시간은?",
    "61.30": """
        지불해야 할 금액은?|최종적으로 얼마를 냈나요?|What did I ultimately pay?
        total|Grand total?|How much did I pay?|How much was the bill?|What did it all come to?
        how much|What's the final amount?|How much did I spend in total?|What was I charged?
        Amount due?|What is the total including tax?|How much do I owe?|total cost
        What was the total payment?|How much did everything cost?
        What's the total price of this purchase?|What's the damage?
        How much did I spend at this store?|What amount was paid in the end?
        Total after discounts?|What does the receipt come to altogether?
        How much was the total, tax included?|What's the bill?|합계|총액은?|얼마 나왔어?
        총 얼마야?|결제 금액이 얼마예요?|전부 얼마 냈나요?|최종 결제 금액 알려줘|다 해서 얼마야?
        얼마 썼어?|부가세 포함 금액은?|총 결제액이 얼마죠?|얼마를 지불했습니까?|합계 금액 좀
        전체 금액은 어떻게 되나요?|계산한 금액은?|모두 얼마예요?|내가 낸 돈은 얼마야?
        이 가게에서 얼마 썼지?""",
    "4.10": """
        tax|VAT?|How much GST did I pay?|What's the total tax?|How much of the total is tax?
        What was the sales tax?|How much tax is included in the total?|Tax amount, please
        How much did I pay in taxes?|What did the tax come to?|How much tax was added?
        VAT/GST amount?|부가세|세금은 얼마야?|부가가치세가 얼마 붙었나요?|VAT 얼마예요?
        세액 알려줘|포함된 부가세는?|세금 얼마 냈어?|부가세가 얼마나 포함되어 있나요?""",
    "51.20": "subtotal|What's the sub-total?|소계는?",
    "57.20": "total minus tax|What is the total without tax?|합계에서 부가세를 빼면?|세전 금액은?",
    "55.30": "subtotal plus tax|소계와 부가세를 더하면?",
    "6.00": "How much did I tip?|tip|팁은 얼마야?",
    "1.05": "How much did I save?|discount?|할인 얼마 받았어?",
    "8.70": "How much change did I get?|거스름돈은?|paid minus total",
    "70.00": "How much cash was tendered?|받은 금액은?",
    "cash": "How did I pay?|payment method|Cash or card?|결제 수단은?|뭘로 결제했어?",
    "USD": "What currency is this in?|통화는?",
    "Flat White": """
        first item|What is item 1?|What did I buy first?|Name the first product listed.
        item #1 name|What's on line 1 of the items?|What is the item at the top of the list?
        Which item is listed first?|첫 번째 상품|1번 품목 이름은?|맨 처음 산 건 뭐야?
        첫째 메뉴가 뭐예요?|제일 위에 있는 상품은?|Which item costs 8.50?
        Which item has a quantity of 2?|단가가 4.25인 품목은?|2개 산 상품은?""",
    "ALM0ND SCONE": """
        What's the 2nd thing I bought?|Which product is in row two?
        What is item number 2 called?|두 번째로 산 물건은?|두번째 항목의 이름을 알려주세요
        2번째 줄 상품명|목록에서 둘째 품목은?|2번 상품 뭐야""",
    "Green Tea": """
        last item|What's the cheapest thing?|Which item has the lowest price?|마지막 품목은?
        제일 싼 거|가장 저렴한 상품은 뭐야?|Which item cost the least?""",
    "First Day $5 Total Care": """
        most expensive item|Which item cost the most?|What's the priciest thing I bought?
        What cost the most?|Which product has the highest price?|What did I spend the most on?
        Name the highest-priced item.|Which line has the largest amount?
        What is the item with the highest total?|second to last item
        What was the dearest purchase?|What's the name of the costliest product on the receipt?
        제일 비싼 게 뭐야?|가장 비싼 메뉴는?|금액이 가장 큰 품목은?|가격이 제일 높은 상품 이름
        최고가 상품은?|뭐가 제일 비쌌어?|가장 돈을 많이 쓴 항목은?|산 것 중에 가장 비싼 건?
        제일 값비싼 물건은 무엇인가요?""",
    "19.00": """
        How much is the most expensive item?|What is the highest price?|가장 비싼 상품은 얼마야?
        What is the amount for First Day $5 Total Care?|first day $5 total care 금액은?""",
    "8.50": """
        How much did I pay for the flat white?|What did the Flat White cost?|flat white
        How much were the flat whites?|What's the line total for FLAT WHITE?
        How much was spent on "Flat White"?|total for item 1|What was I charged for flat white?
        How much did the flat white come to?|total price of flat white
        item 1 price times quantity|Flat White 얼마야?|flat white에 얼마 썼어?|첫 번째 품목 금액
        Flat White: amount?|For the flat white, how much did I pay?
        Flat White 값으로 얼마 냈나요?|'Flat White'의 총 가격은?""",
    "3.75": """
        unit price of almond scone|How much is one almond scone?|What does each scone cost?
        scone price each|What's the price per unit for the Almond Scone?
        How much does a single almond scone cost?|What is the price of item 2?|almond scone 단가
        almond scone 하나에 얼마야?|almond scone 개당 가격은?|How much per almond scone?
        almond scone 한 개 가격이 얼마예요?|almond scone 1개당 얼마?""",
    "3": """
        How many almond scones did I buy?|qty almond scone|What quantity of scone was purchased?
        How many units of Almond Scone are on the receipt?|Number of almond scones?
        How many of the second item?|How many times was almond scone ordered?|almond scone count""",
    "12.80": """
        참치김밥 얼마였어?|참치김밥금액|참치김빕은 얼마예요?|참치김밥 합계가 얼마죠?
        참치김밥은 총 얼마야""",
    "52.25": """
        sum of the items|Add up all the item prices.|What do the line items total?
        total of all items|What's the combined cost of all the products?
        If you add every item's amount, what do you get?|Sum the line amounts.
        How much do the items come to together?|Add together the amounts of each item.
        What is the sum of all line totals?|What's the total of the individual item amounts?
        품목 금액 합계|상품 가격을 다 합치면 얼마야?|각 항목의 금액을 모두 더한 값은?
        모든 메뉴 금액의 합은?|산 물건 값을 전부 더해줘|품목별 금액을 합산하면?
        상품 금액 총합은 얼마인가요?""",
    "5": """
        How many items are there?|number of line items|품목이 몇 개야?|몇 가지 샀어?
        first digit of the phone""",
    "11": "total quantity|How many units did I buy in total?|총 수량은?",
    "19.75": "sum of the first two item totals|첫 번째와 두 번째 품목 금액의 합은?",
    "2.75": "difference between item 1 and item 2 totals|처음 두 상품 금액의 차이는?",
    "참치김밥": """
        What did I buy the most of?|Which item has the largest quantity?
        수량이 가장 많은 품목은?""",
    "Flat White, ALM0ND SCONE, 참치김밥, First Day $5 Total Care, Green Tea": """
        What did I buy?|List the items.|뭐 샀어?""",
}

ABSENT = """
    How much was the Monopoly?|What's the card number?|사업자 번호는?|카드 번호 알려줘
    How much did I pay for dog food?|What is the unit price of lobster?
    How many bananas did I buy?|price of champagne|How much was the bicycle pump?
    What did the toothpaste cost?|total for hot tea|How much is the white wine?
    How much was the phone charger?|How much did the gift card cost?
    What is the amount for orange juice?|How much was the pear?|How much for the change purse?
    What is item 9?|What is the 15th digit of the phone number?|Which item costs 99.99?
    강아지 사료 얼마야?|치약에 얼마 냈어?|와인 가격은?|사과 몇 개 샀어?|샴페인단가
    오이는 얼마예요?|만두 금액|자전거 펌프 수량 알려줘|참치마요 얼마야|상품권 금액은?
    열 번째 품목은?|전화기 가격은 얼마야?|수박 얼마
"""

UNCLEAR = """
    What is the weather like?|Who was the cashier?|What is the fax number?|What is the tax rate?
    ?|What is the expiry date?|When does the store close?
    Is this a good deal?|What are the total and the tax?
    What is my date of birth?|What's the delivery address?
    How much tax on the flat white?|대표자 이름은?|영업 시간이 어떻게 돼?
    오늘 날씨 어때?|환불은 언제까지 돼?
"""


def each(text):
    return [question.strip() for row in text.strip().splitlines() for question in row.split("|")]


@pytest.mark.parametrize("expected", ASKED)
def test_wordings(expected):
    answers = {
        question: answer_from(RECEIPT, question).answer for question in each(ASKED[expected])
    }
    assert {question: answer for question, answer in answers.items() if answer != expected} == {}


def test_what_is_not_on_the_receipt_is_null():
    answers = [answer_from(RECEIPT, question) for question in each(ABSENT)]
    assert {a.question: a.answer for a in answers if a.answer is not None} == {}


def test_an_unclear_question_is_null_and_says_why():
    answers = [answer_from(RECEIPT, question) for question in each(UNCLEAR)]
    assert {a.question: a.op for a in answers if a.answer or not a.warnings} == {}


def test_an_absent_field_is_null_but_understood():
    answer = answer_from(Receipt(text="read"), "What is the last digit of the phone number?")
    assert (answer.answer, answer.op, answer.warnings) == (None, "back_1", ())


def test_the_rationale_is_the_models():
    answer = answer_from(RECEIPT, "Multiply the price of item 1 by its quantity.")
    assert (answer.family, answer.field, answer.op) == ("item_math", "item", "product")
    assert (answer.value, answer.answer, answer.reader) == ("4.25*2", "8.50", "ocr")


def test_decomposed_hangul_and_full_width_letters():
    assert answer_from(RECEIPT, unicodedata.normalize("NFD", "참치김밥 몇 개?")).answer == "4"
    assert answer_from(RECEIPT, "ＴＯＴＡＬ？").answer == "61.30"


def test_rows_of_one_name_are_added_and_rows_of_several_are_not_guessed_at():
    rows = item("Cola", "1", None, "2.00"), item("Cola", "2", None, "4.00")
    receipt = Receipt(
        items=(*rows, item("Rye Bread", "1", None, "3"), item("Nut Bread", "1", None, "5"))
    )
    assert answer_from(receipt, "How much was the cola?").answer == "6.00"
    assert answer_from(receipt, "How many colas?").answer == "3"
    bread = answer_from(receipt, "How much was the bread?")
    assert (bread.answer, bread.warnings) == (None, ("Several items fit: Rye Bread, Nut Bread.",))


def test_an_item_named_like_a_field_does_not_capture_it():
    receipt = Receipt(
        total=Decimal(9), items=(item("Total", "1", None, "2"), item("Dates", "1", None, "7"))
    )
    assert answer_from(receipt, "What is the total?").answer == "9"
    assert answer_from(receipt, "How much did I pay for the dates?").answer == "7"


WORDINGS = [question for text in ASKED.values() for question in each(text)]


def with_word(rng, question, word):
    words = question.rstrip("?.").split()
    words.insert(rng.randint(0, len(words)), word)
    return " ".join(words) + "?"


def test_an_unknown_word_never_leaves_a_confident_answer():
    rng = random.Random(1)
    words = "zorble|not|yesterday|double|wholesale|zz|q|§|어제|갑절|도매|뷁".split("|")  # noqa: SIM905
    asked = [with_word(rng, each, word) for each in WORDINGS for word in rng.sample(words, 3)]
    answers = [answer_from(RECEIPT, question) for question in asked]
    assert {a.question: a.answer for a in answers if a.confidence > 0.5 or not a.warnings} == {}


def test_a_number_is_used_or_there_is_no_answer():
    """Nothing here costs so much or is so far down, but one may ask what so many would cost."""
    rng = random.Random(2)
    for question in WORDINGS * 2:
        number = rng.choice(["731", "86.42", "2917"])
        answer = answer_from(RECEIPT, with_word(rng, question, number))
        is_used = number in (answer.value or "") or answer.answer in ("no", "0")
        assert answer.answer is None or is_used, answer


SLIP = Receipt(
    store="Heron",
    address="서울특별시 강남구 테헤란로 12",
    currency="KRW",
    country="KR",
    number="4410",
    phone="025550123",
    date=datetime.date(2025, 3, 8),
    payment="card",
    total=Decimal(9000),
    items=(
        item("Red Wine Glass", "2", None, "6000"),
        item("Granola Bar", "1", None, "2000"),
        item("콜라", "1", None, "1000"),
    ),
    text="Order #: 4410\nTicket #:23\nTable: 20, 1 guest\n승인  VAN\n[카드종류] 우리카드",
)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Ticket number?", "23"),
        ("order number", "4410"),
        ("invoice number", "4410"),
        ("table no.", "20"),
        ("승인번호", None),
        ("어느 나라 돈으로 계산했어?", "KRW"),
        ("어느 카드사야?", "우리카드"),
        ("가게가 무슨 구에 있어?", "강남구"),
        ("Name of the pharmacy?", "Heron"),
        ("How much was the bar?", "2000"),
        ("How much was the hotel?", None),
        ("What is the total of this taxi receipt?", "9000"),
        ("May I have the totl for my claim form?", "9000"),
        ("How much was the rice?", None),
        ("How much per glass of wine?", "3000"),
        ("콜라 빼고 나머지는 얼마야?", "8000"),
        ("How much was the rest?", None),
        ("가맹점 번호", None),
        ("What day of the month was it?", "8"),
        ("몇 월 며칠이야? 연도까지", "2025-03-08"),
        ("Was it on a weekend?", "yes"),
        ("paid by card?", "yes"),
        ("anything over 7000?", "no"),
        ("Who did I have dinner with?", None),
        ("wine minus granola", "4000"),
        ("세금 다 포함해서 얼마야?", "9000"),
        ("wat is the area code", "02"),
        ("전화번호 뒷자리 세 개", "123"),
        ("Split the total evenly between 4 people", "2250"),
        ("셋이서 나누면 한 명당 얼마야?", "3000"),
        ("Split it 0 ways", None),
        ("Is this from Japan?", "no"),
        ("Is this in Springfield?", None),
        ("서울에 있는 매장인가요?", "yes"),
    ],
)
def test_asides_slips_and_rival_labels(question, expected):
    assert answer_from(SLIP, question).answer == expected
