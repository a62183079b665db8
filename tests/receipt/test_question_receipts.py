"""Questions whose answers depend on how a till, or a country, prints things."""

from decimal import Decimal

import pytest

from glimt import Item, Receipt
from glimt.receipt.questions.answers import answer_from
from glimt.receipt.record import Tax


def ask(question, text="", items=(), **fields):
    rows = tuple(Item(name, Decimal(1), None, Decimal(total)) for name, total in items)
    fields = {"total": Decimal("20.00"), **fields}
    return answer_from(Receipt(text=text, items=rows, **fields), question).answer


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("DEPOSIT (A1234)  1  -50.00  -50.00", "How much deposit was deducted?", "50.00"),
        ("Deposit  0.25", "Did I pay a deposit?", "yes"),
        ("Deposit  0.00", "Did I pay a deposit?", "no"),
        ("No deposit taken", "Did I pay a deposit?", None),
        ("* Your Totai Savings 8.00 *", "It says I saved, what were my total savings?", "8.00"),
        ("Gratuity 15%  3.00", "How much was the gratuity?", None),
        ("POS:7 Shf:42", "What's the shift?", "42"),
        ("Ship: 42", "What's the shift?", None),
        ("NFC-e n° 009611", "What's the NFC-e number on this?", "009611"),
        ("CNPJ: 11.222.333/0001-44 LOJA AZUL", "What's the CNPJ?", "11.222.333/0001-44"),
        ("Cashier: USER\nSalesperson: Ana", "Who was the salesperson?", "Ana"),
        ("Cashier: Ivo\nCashier: Ana", "Who was the cashier?", None),
        ("Es bediente Sie Caro", "Who served us?", "Caro"),
        ("Tisch  Datum\n#15/1  26.07.2023", "What's the table number on the bill?", "15/1"),
        ("Table 31 #Party 3", "Which table?", "31"),
        ("테미블 : 10", "테이블 몇 번이었어?", "10"),
        ("TTL  20.00", "How much was the tortilla?", None),
        ("Table 4", "How many tables did I buy?", None),
        ("Fries  0.00", "Did I get fries?", None),
        ("WIFI ID: wren / PW : nest42", "What's the wifi password?", "nest42"),
        ("WIFI ID: wren / PW : nest42", "What's the wifi network name?", "wren"),
        ("Survey password: 1234", "What's the wifi password?", None),
        ("Refunds or exchanges\nwithin 7 days", "How many days do I have to return it?", "7"),
        ("Umtausch innerhalb 4 Wochen", "What's the return window?", "4 Wochen"),
        ("Open 7 days", "How many days do I have to return it?", None),
        ("Cartão de Crédito  20,00", "Was it paid with a credit card?", "yes"),
        ("Payment  Cash", "How did I pay?", "cash"),
        ("CASH BILL\nMinimum card payment 5.00", "How did I pay?", None),
        ("Cash  20.00\nCard  20.00", "How did I pay?", None),
        ("PRICES INCLUSIVE 6% GST", "Is GST included in the prices?", "yes"),
        ("Total incl. GST  20.00", "Is GST included in the prices?", None),
        ("VAT not included", "Is VAT included in the prices?", None),
        ("inkl. 20.0% USt.", "What's the VAT rate?", "20"),
        ("Service Charge (18.00%)  3.00", "What percent was the service charge?", None),
    ],
)
def test_what_only_the_text_has(text, question, expected):
    assert ask(question, text) == expected


def test_an_amount_before_another_label():
    assert ask("보증금은 얼마야?", "보증금  1,000 청 구 액  17,600", currency="KRW") == "1000"


CHARGED = {
    "text": "10% Service Charge  1.50\nVat 13%  2.00\nService Tax 5%  0.80\nGST ID: 000931172352",
    "service": Decimal("1.50"),
    "tax": Decimal("2.80"),
    "taxes": (Tax(Decimal(13), Decimal("2.00")), Tax(Decimal(5), Decimal("0.80"))),
    "tax_id": "1113440A",
    "currency": "BRL",
    "payment": "visa",
    "card": "9034",
    "category": "dining",
}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How much was the service tax?", "0.80"),
        ("How much VAT?", "2.00"),
        ("What do VAT and service tax come to together?", "2.80"),
        ("What percent was the service charge?", "10"),
        ("How much was the 10% service charge?", "1.50"),
        ("How much was the 12% service charge?", None),
        ("What's the GST number?", "000931172352"),
        ("How many reais did I spend?", "20.00"),
        ("How many kronor did I spend?", None),
        ("Was it more than 19,50 reais?", "yes"),
        ("What are the last digits on the Visa?", "9034"),
        ("What are the last digits on the Amex?", None),
        ("How much was the parking fee?", None),
    ],
)
def test_charges_and_payment(question, expected):
    assert ask(question, **CHARGED) == expected


@pytest.mark.parametrize(
    ("country", "lines", "expected"),
    [
        ("DE", "Amselweg 12|04109 Leipzig Deutschland", ("Leipzig", None, "04109", "Amselweg 12")),
        ("AT", "Am Hof 2, 1010 Wien", ("Wien", None, "1010", "Am Hof 2")),
        ("SE", "Storgatan 15|111 44 Stockholm", ("Stockholm", None, "111 44", "Storgatan 15")),
        ("GB", "9 Elm Place|Perth, PH2 8PA", ("Perth", None, "PH2 8PA", "9 Elm Place")),
        ("BR", "Rua Azul, 59 - Natal - RN|59162-000", ("Natal", "RN", "59162-000", "Rua Azul, 59")),
        ("IN", "Indiranagar, Bangalore-560038", ("Bangalore", None, "560038", None)),
        ("AU", "4 Bay Road|Manly NSW 2095", ("Manly", "NSW", "2095", "4 Bay Road")),
        ("US", "57 Oak Street|Salem, Oregon", ("Salem", "Oregon", None, "57 Oak Street")),
        (
            "MY",
            "3, Jalan Ria, 40400 Klang Selangor",
            ("Klang", "Selangor", "40400", "3, Jalan Ria"),
        ),
        ("HR", "Lipova 4", (None, None, None, "Lipova 4")),
    ],
)
def test_parts_of_addresses(country, lines, expected):
    fields = {"address": lines.replace("|", " "), "country": country}
    questions = "Which city?", "Which state?", "postcode?", "What's the number and street?"
    assert tuple(ask(each, lines.replace("|", "\n"), **fields) for each in questions) == expected


@pytest.mark.parametrize(
    ("address", "question", "expected"),
    [
        ("Amselweg 12 04109 Leipzig", "What's the house number?", "12"),
        ("Wren Centre 609 Oak St. Regina, SK S4P 3Y2", "What's the house number?", "609"),
        ("Amselweg 12 04109 Leipzig", "What street is it on?", "Amselweg"),
        ("Amselweg 12 04109 Leipzig", "Which mall is it in?", None),
        ("Unit 4, Wren Megamall, Jalan Ria", "Which mall is the shop in?", "Wren Megamall"),
    ],
)
def test_streets_and_malls(address, question, expected):
    assert ask(question, address, address=address) == expected


ROWS = (("Plum Slice", "4.00"), ("Lime Slice", "5.00"), ("Tiger 0,5", "8.00"), ("Wren Tea", "3.00"))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which slice was the priciest?", "Lime Slice"),
        ("Which slice was cheaper?", "Plum Slice"),
        ("How much was the slice?", None),
        ("How much was the Tiger beer?", "8.00"),
        ("How much was the plum soup?", None),
        ("How much was the lager (Tiger)?", "8.00"),
        ("What beer did I have that cost 8.00?", "Tiger 0,5"),
        ("Did I have a beer that cost 8.00?", None),
        ("How much did I spend at Wren?", "20.00"),
        ("How much was the Wren tea?", "3.00"),
        ("Which coffee chain is this from?", "Wren Corner"),
        ("둘 중에 더 싼 메뉴가 뭐야?", None),
        ("How much would three of these cost?", None),
        ("What was the cheapest pastry?", None),
    ],
)
def test_ways_of_naming_items(question, expected):
    assert ask(question, items=ROWS, store="Wren Corner") == expected


def test_items_that_the_receipt_leaves_no_doubt_about():
    assert ask("둘 중에 더 싼 메뉴가 뭐야?", items=ROWS[:2]) == "Plum Slice"
    assert ask("How much would three of these cost?", items=ROWS[:1]) == "12.00"
    seats = ("Adult", "12.00"), ("Popcorn", "8.00")
    assert ask("How much were the tickets?", "Wren Cinema", seats) == "12.00"
    assert ask("How much was the pastry?", "Wren Bakery", ROWS[:2]) is None
    assert ask("What was the cheapest pastry?", "Wren Bakery", (*ROWS[:2], ROWS[3])) == "Plum Slice"


@pytest.mark.parametrize(
    ("name", "country", "expected"),
    [
        ("Lamb Shank", "US", "no"),
        ("Cappuccino", "DE", "no"),
        ("Tages Gericht", "DE", None),
        ("Open Food", "US", None),
        ("Kids Dessert", "US", None),
        ("Lunch Special", "US", None),
        ("Paris", "US", None),
        ("GOYA PM01", "US", None),
    ],
)
def test_goods_are_denied_only_where_every_row_shows_what_it_is(name, country, expected):
    assert ask("Did I buy tiramisu?", items=[(name, "20.00")], country=country) == expected
