"""What receipts call things, as regular expressions over lower-case text.

Labels in other languages than English and Korean are translated first, by `locales/words.toml`.
"""

_TAX = r"(?:tax(?:es)?|[csi]?gst|vat|[shpq]st)"
_TOTAL = r"(?:total|tot|ttl|tl)"

#: The meaning of the label before an amount. The first that matches counts.
#: Latin labels are matched with single spaces between words, and Korean ones with none.
ROLES = {
    "carried": r"\bcarried\b",
    "note": (
        r"\b(?:date|points|pts|loyalty|rewards?|saved|savings?|you ?save|was|suggested|remaining)\b"
        r"|\b(?:reg(?:ular)?|item|orig(?:inal)?|list) ?price|\b(?:card|new|x{4,}) bal|\bcash ?back"
        r"|^(?:lit(?:re|er)s?|gallons?|volume)$|^price (?:per )?(?:l|g|gal\w*|lit\w*)$"
        r"|exchange rate|포인트(?!사용|결제)|적립|마일|잔액|잔여|누적|스탬프|번호|할부|정상가"
    ),
    "change": (
        r"\b(?:change|chg due)\b"
        r"|거스름|잔돈"
    ),
    "rounding": (
        r"^(?!.*\b(?:total|after|amt|amount)\b).*\b(?:round\w*|rnd|adj\w*)\b|^rounding|절사"
    ),
    "count": (
        r"^(?!.*\b(?:gst|tax|amt|amount|total \w+ total)\b)"
        r"(?:.*\b(?:qty|quantity|count|pcs|units|(?:no|number) of items)\b|total items?$"
        r"|items?(?: s| sold)?$)|수량(?!금액)|품목수|건수"
    ),
    "net": (
        rf"\b(?:excl\w*|exc|ex|before|w o|without|b f)\b.*\b{_TAX}\b"
        r"|\b(?:taxable|base|vatable|zero|exempt\w*|supplies)\b"
        r"|과세(?!액)|면세|공급가|순매출|물품가액"
    ),
    "inclusive": rf"\b{_TAX}\b.*\bincl\w* (?:in|of) (?:\w+ )?{_TOTAL}\b",
    "subtotal": (
        r"sub ?t(?:ota+|t)?l|\bsub\b.*\btax|\b(?:gross|mdse|merchandise)\b"
        r"|소계|(?:상품|주문)(?:합계|금액)"
    ),
    "due": (
        rf"^(?!.*\b{_TAX} (?:payable|due))"
        r"(?:.*\b(?:due|payable|to pay|grand (?:tot|am)\w*)\b"
        r"|.*\b(?:nett?|final|rounded|round) (?:total|amt|amount)|nett?$"
        r"|total.*\b(?:after|rounded|rounding)\b)"
        r"|결제(?:대상|할)?금액|받을(?:금액|돈)|청구금?액|최종|총결제|실결제|^결제액|내실"
    ),
    "gross": (
        rf"\b(?:{_TOTAL}|amount|amt|sales)\b.*\b(?:(?:in[ck]\w*|with|w|con)\b.*\b{_TAX}"
        rf"|{_TAX} inc\w*)\b"
        r"|합계.*포함"
    ),
    "tip": r"\b(?:tips?|gratuity|grat)\b|^팁",
    "service": (
        r"\b(?:(?:service|serv|s[rv]\w?|s) (?:charge|chg|chrg|fee|c)|svc|service$|surcharge"
        r"|delivery|shipping)\b|봉사료|배달[료비팁]|배송비"
    ),
    "tax": rf"\b{_TAX}\b|부가세|가치세|세액|세금|^가세",
    "discount": (
        r"\b(?:disc(?!o\b|over)\w*|coupon|voucher|promo\w*|rebate|markdown|off$)\b|할인|에누리|쿠폰"
    ),
    "tender": (
        r"\b(?:cash|tender\w*|tend|paid|payment|pay|received|visa|master\w*|m c|amex|discover|debit"
        r"|american express|credit|card|eft\w*|nets)\b"
        r"|현금|카드|받은|페이|승인금액|상품권|이체"
    ),
    "total": rf"total|\b(?:{_TOTAL}|balance|bal)\b|합계|총액|총계|총금액|총구매|판매금액|매출액",
    "amount": r"^(?:\w+ )?(?:amount|amt)$|^(?:거래|이용)?금액$",
}

#: Words that labels are made of. A word that is nearly one of them is taken as a misreading of it.
LABEL_WORDS = """
    total subtotal sub grand net nett amount amt balance due payable change cash tender tendered
    paid payment received rounding rounded round adjustment adj discount disc service charge
    gratuity tip tax taxes taxable sales sale gst vat sst inclusive including included incl inc
    excluding exclusive excl with of in after before quantity qty item items count summary visa
    master mastercard credit debit card savings saving order bill food
    state local city to pay the gross final invoice chg svc mdse totaal totale summe importe ttc
    carried refund
""".split()  # noqa: SIM905
LABEL_WORDS_KO = """
    합계 총합계 합계금액 소계 부가세 부가세액 부가가치세 결제금액 결제대상금액 받을금액 받은금액
    청구금액 청구액 할인금액 할인 과세물품가액 면세물품가액 과세물품 면세물품 과세금액 면세금액
    공급가액 공급가금액 거스름돈 신용카드 카드결제 승인금액 판매금액 매출합계 주문합계 상품합계
    할인합계 총구매액 봉사료 순매출 상품명 제품명 품명 수량 단가 금액 영수증 사업자번호 전화번호
    대표자 가맹점명 가맹점 매장명 상호명 주소 거래금액 주문금액 총결제금액 카드청구액
""".split()  # noqa: SIM905

#: The syllables that Korean labels are made of.
LABEL_SYLLABLES = "".join(LABEL_WORDS_KO) + "현이용최종실낼돈포함배달팁송비에누리쿠폰적후전원"

#: Words so common on receipts that a near miss is taken for them.
COMMON_KO = """
    상호: 주소: 매장: 전화: 상호명 매장명 가맹점 사업자번호 전화번호 영수증 (주) 주식회사 백화점
    편의점 서울특별시 서울시 광역시 특별자치 충청남도 충청북도 전라남도 전라북도 경상남도 경상북도
""".split()  # noqa: SIM905

PAYMENTS = {
    "visa": r"\bvisa\b",
    "mastercard": r"\bmaster ?(?:card)?\b",
    "amex": r"\bamex\b|american express",
    "cash": (
        r"\b(?:cash|tunai|efectivo|esp.ces)\b(?! ?(?:&|and|back|refund|sale|bill))"
        r"|현 *금(?! ?(?:영수|ic|/))"
    ),
    "mobile": (
        r"(?:apple|google|samsung|ali|grab) ?pay|paypal|e-?wallet|(?:카카오|네이버|삼성) ?페이"
    ),
    "card": r"\b(?:card|credit|debit|discover|eft\w*|tarjeta)\b|카 *드|현금 ?ic",
}

COLUMNS = (
    r"\b(?:qty|quantity|descrip\w+|desc|items?|products?|articles?|price|amount|amt|u/p"
    r"|uom)\b"
    r"|상품|제품|품명|품목|메뉴|수량|단가|금액"
)

#: Rows at the head that are neither the store nor its address.
NOT_A_NAME = (
    r"\b(?:receipt|invoice|welcome|thanks?|thank ?you|copy|customer|merchant|duplicate|reprint"
    r"|order|table|server|cashier|guests?|check|bill|survey|feedback|chance|please|goods|manager"
    r"|hours|open|date|time|dine|take ?(?:out|away)|posted|paid|www|http|save money|cash sales?"
    r"|total|your|owned|operated|formerly|licensee|member|number|store ?(?:no|#|\d+))\b"
    r"|\.com\b|@\w+\.|영수|번호|대기|점주|대표|주문|고객|전표|매출|포장|매장식사|무인|재발행|재출력"
    r"|감사|신용|교환|환불|테이블|승인|일시|신고|협회|가맹점|[세니]요|니다"
)
SLOGAN = (
    r"\b(?:at|on|to|for|our|us|we|you|is|are|by|win|get|visit|apply|lower?|prices|always|every)\b"
)
COMPANY = (
    r"\b(?:s[dob0]n\.? ?[b38]h[do0]|bhd|berhad|s/b|sb|plt|pte|ltd|limited|llc|inc|gmbh|corp\w*"
    r"|enterprises?|trading)\b|sdn\.?bhd|\(주\)|㈜|주식회사"
)
TRADE = (
    r"\b(?:restaurante?|restoran|caf[eé]|coffee|bar|grill|pub|kitchen|bakery|market|mart"
    r"|supermarket"
    r"|store|shop|hardware|pharmacy|farmasi|kedai|stationery|books?|hotel|pizza|bistro|diner|deli"
    r"|lounge|tavern)\b|[가-힣]점\)?(?:\s|$)|마트|슈퍼|식당|카페|커피"
)
STORE_LABEL = (
    r"(?<![가-힣])(?:상 ?호|(?:주문)?매 ?장|가 ?맹 ?점|점 ?포|업 ?체|사업장"
    r"|^store(?: name)?|^merchant(?: name)?)"
    r"(?: ?명 ?[:\]) ]| ?[:\]])|^상 ?호 "
)

ADDRESS_LABEL = r"(?:주 ?소(?![가-힣])|소재지|위치|\baddress\b|\baddr?\b) ?[:\])]?"
ROAD = (
    r"\b(?:street|st|avenue|ave|road|rd|boulevard|blvd|drive|dr|lane|ln|way|parkway|pkwy|highway"
    r"|hwy|route|rte|plaza|square|court|place|circle|terrace|broadway|trail|pike|freeway|fwy)\b"
)
STREET = (
    rf"{ROAD}|\b(?:suite|ste|floor|flr|level|block|blk|unit|mall|centre|center|jln|jl|lorong|lrg"
    r"|persiaran|lebuh\w*|taman|tmn|bandar|kawasan|seksyen|wisma|lot|tingkat|calle|avda|avenida|rue"
    r"|via|piazza|\w*(?:stra(?:ss|ß)e|straat|passage|gatan|platz|plein)|\w{3,}(?:str|weg|laan))\b"
    r"|jalan|^no[ .:]+\d|^c/"
)
US_STATES = (
    "AL|AK|AZ|AR|CA|CO|CT|DE|DC|FL|GA|HI|ID|IL|IN|IA|KS|KY|LA|ME|MD|MA|MI|MN|MS|MO|MT|NE|NV|NH|NJ"
    "|NM|NY|NC|ND|OH|OK|OR|PA|RI|SC|SD|TN|TX|UT|VT|VA|WA|WV|WI|WY"
)
REGION = (
    r"selangor|johor|kuala|lumpur|penang|pinang|perak|melaka|kedah|pahang|sabah|sarawak|sembilan"
    r"|kelantan|terengganu|petaling|darul|ehsan|wilayah|persekutuan|malaysia|singapore|london"
    r"|ireland|united kingdom"
)
PROVINCES_KO = (
    "(?:서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|제주|충청?[남북]|전라?[남북]|경상?[남북])"
    "(?:특별자치|특별|광역)?[시도]?"
)
#: What follows an address, or stands between its lines.
AFTER_ADDRESS = (
    r"\b(?:t[eé][l1i](?:ephone|efono?)?|(?:store )?phone|ph|fax|h/?p|mobile|[gc]st|sst|vat|v\.a\.t"
    r"|abn|btw|c\.?i\.?f|nif|reg|co\.? ?no|company|roc|tax|invoice|receipt|e-?mail|www|https?|date"
    r"|cashier|server|table|order|check|store ?#|manager|mgr|welcome|thank|hours|open|whatsapp"
    r"|website|outlet|br no)(?![a-z])|\S+@\S+\.|\.com\b|^[tf] ?:"
    r"|전화|대표|사업자|영수|☎|연락처|일시|일자|테이블|매출|주문|교환|환불|번호"
)

PHONE_LABEL = (
    r"\bt[eé][l1i]|phone|\bph\b|\bh/?p\b|mobile|\bcall|careline|hotline|contact|reservation|enquir"
    r"|\b[tp] ?[:.]|^t |전 ?화|연락[처치]|☎|문의"
)
NOT_A_PHONE = (
    r"\bfax|\bf ?:|[gc]st|\b[uv]at|\breg\b|id\b|\bco\.? ?no|\binv|receipt|trans|\bref|auth|card"
    r"|member|acc(?:oun)?t|order|term|merchant|\babn|[팩맥]스|사업자|승인|카드|가맹|영수증|주문"
)
HELPLINE = "협회|신고|포상|국세청|고객[센셴선]터|가맹문의"

OPENING_HOURS = r"\b(?:open|hours?|daily|mon|sun)\b|영업|~"
