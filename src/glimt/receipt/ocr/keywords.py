"""What receipts call things, as regular expressions over lower-case text."""

#: The meaning of the label before an amount. The first that matches counts.
#: Latin labels are matched with single spaces between words, and Korean ones with none.
ROLES = (
    (
        "note",
        r"\b(?:points?|pts|loyalty|rewards?|saved|savings?|you ?save|was|reg(?:ular)? price"
        r"|item ?price|orig(?:inal)?(?: price)?|list price|suggested|remaining|(?:card|new) balance"
        r"|bal)\b|포인트(?!사용|결제)|적립|마일|잔액|잔여|누적|스탬프|번호|할부|정상가",
    ),
    (
        "change",
        r"\b(?:change|chg due|kembali\w*|baki|cambio|r.ckgeld|rendu|resto|troco)\b|거스름|잔돈",
    ),
    (
        "rounding",
        r"^(?!.*\b(?:total|after|amt|amount)\b).*\b(?:round\w*|rnd|adj\w*)\b|^rounding|절사",
    ),
    (
        "count",
        r"^(?!.*\b(?:gst|tax|amt|amount|total \w+ total)\b)(?:.*\b(?:qty|quantity|count|pcs"
        r"|units)\b"
        r"|.*\b(?:no|number) of items|total items?$|items?(?: s| sold)?$)|수량|품목수|건수",
    ),
    (
        "net",
        r"\b(?:excl\w*|exc|ex|before|w o|without|b f)\b.*\b(?:tax|gst|vat|sst)\b|\btaxable\b"
        r"|\b(?:netto|neta|base|ht|vatable|zero|exempt\w*|supplies)\b"
        r"|과세(?!액)|면세|공급가|순매출|물품가액",
    ),
    ("inclusive", r"\b(?:tax|gst|vat|sst)\b.*\bincl\w*\b.*\btotal\b"),
    (
        "subtotal",
        r"sub ?t(?:ota|t)?l|\bsub\b.*\btax|\bgross\b|zwischensumme|sous total|소계|(?:상품"
        r"|주문)(?:합계|금액)",
    ),
    (
        "due",
        r"^(?!.*\b(?:tax|gst|vat) (?:payable|due))(?:.*\b(?:due|payable|to pay|grand|zu zahlen"
        r"|a pagar|a payer)\b|.*\b(?:nett?|final|rounded|round) (?:total|amt|amount)|nett?$"
        r"|total.*\b(?:after|rounded|rounding)\b)|결제(?:대상|할)?금액|받을(?:금액|돈)"
        r"|청구(?:금)?액"
        r"|최종|총결제|실결제|^결제액|내실",
    ),
    (
        "gross",
        r"\b(?:total|amount|amt|sales)\b.*\b(?:inc\w*|with|w)\b.*\b(?:tax|gst|vat|sst)\b"
        r"|합계.*포함",
    ),
    ("tip", r"\b(?:tips?|gratuity|grat|propina|trinkgeld)\b|^팁"),
    (
        "service",
        r"\b(?:(?:service|serv|svc|sv|srv|s) (?:charge|chg|chrg|fee|c)|svc|sv\w? chrg|service$"
        r"|surcharge"
        r"|delivery|shipping)\b|봉사료|배달[료비팁]|배송비",
    ),
    (
        "tax",
        r"\b(?:tax(?:es)?|gst|vat|v a t|sst|hst|pst|qst|[csi]gst|iva|i v a|mwst|ust|tva|btw"
        r"|ppn|pb|pajak)\b|부가세|가치세|세액|세금|^가세",
    ),
    (
        "discount",
        r"\b(?:disc\w*|coupon|voucher|promo\w*|rebate|markdown|off|rabatt|descuento|remise"
        r"|diskon)\b|할인|에누리|쿠폰",
    ),
    (
        "tender",
        r"\b(?:cash|tender\w*|tend|paid|payment|pay|received|visa|master\w*|m c|amex"
        r"|american express"
        r"|discover|debit|credit|card|eft\w*|nets|tunai|bayar|efectivo|tarjeta|gegeben|esp.ces)\b"
        r"|현금|카드|받은|페이|승인금액|상품권|이체",
    ),
    (
        "total",
        r"total|\b(?:tot|ttl|tl|balance|summe|gesamt\w*|totaal|jumlah|importe|montant)\b"
        r"|합계|총액|총계|총금액|총구매|판매금액|매출액",
    ),
    ("amount", r"^(?:\w+ )?(?:amount|amt)$|^(?:거래|이용)?금액$"),
)

#: Words that labels are made of. A word that is nearly one of them is taken as a misreading of it.
LABEL_WORDS = """
    total subtotal sub grand net nett amount amt balance due payable change cash tender tendered
    paid payment received rounding rounded round adjustment adj discount disc service charge
    gratuity tip tax taxes taxable sales sale gst vat sst inclusive including included incl inc
    excluding exclusive excl with of in after before quantity qty item items count summary visa
    master mastercard credit debit card savings saving order bill food rm myr usd eur gbp sgd
    state local city to pay the gross final invoice chg svc
""".split()  # noqa: SIM905
LABEL_WORDS_KO = """
    합계 총합계 합계금액 소계 부가세 부가세액 부가가치세 결제금액 결제대상금액 받을금액 받은금액
    청구금액 청구액 할인금액 할인 과세물품가액 면세물품가액 과세물품 면세물품 과세금액 면세금액
    공급가액 공급가금액 거스름돈 신용카드 카드결제 승인금액 판매금액 매출합계 주문합계 상품합계
    할인합계 총구매액 봉사료 순매출 상품명 제품명 품명 수량 단가 금액 영수증 사업자번호 전화번호
    대표자 가맹점명 가맹점 매장명 상호명 주소
""".split()  # noqa: SIM905

#: The syllables that Korean labels are made of.
LABEL_SYLLABLES = (
    "".join(LABEL_WORDS_KO) + "현금거래이용최종실낼돈포함배달팁송비에누리쿠폰적용후전원"
)

PAYMENTS = (
    ("visa", r"\bvisa\b"),
    ("mastercard", r"\bmaster ?(?:card)?\b"),
    ("amex", r"\bamex\b|american express"),
    (
        "cash",
        r"\b(?:cash|tunai|efectivo|esp.ces)\b(?! ?(?:&|and|back|refund|sale|bill))"
        r"|현 *금(?! ?(?:영수|ic|/))",
    ),
    (
        "mobile",
        r"(?:apple|google|samsung|ali|grab) ?pay|paypal|e-?wallet|(?:카카오|네이버|삼성"
        r"|제로) ?페이",
    ),
    ("card", r"\b(?:card|credit|debit|discover|eft\w*|tarjeta)\b|카 *드|현금 ?ic"),
)

#: In the order of how much each says: a dollar sign is shared by many.
CURRENCIES = (
    (
        "MYR",
        r"\brm ?[\d(]|\(rm\)|\brm\b|\bmyr\b|sdn\.? ?bhd|\bjalan\b.*\b(?:selangor|lumpur|johor)",
    ),
    ("GBP", r"£|\bgbp\b"),
    ("EUR", r"€|\beur(?:os?)?\b"),
    ("SGD", r"\bsgd\b|\bs\$|singapore"),
    ("CAD", r"\bcad\b|\bhst\b|\b[a-z]\d[a-z] \d[a-z]\d\b"),
    ("AUD", r"\baud\b|\babn\b"),
    ("NZD", r"\bnzd\b"),
    ("HKD", r"\bhkd\b|\bhk\$"),
    ("AED", r"\baed\b"),
    ("CHF", r"\bchf\b"),
    ("INR", r"₹|\binr\b|\bgstin\b"),
    ("IDR", r"\brp\.? ?\d|\bidr\b"),
    ("PHP", r"₱|\bphp\b"),
    ("THB", r"฿|\bthb\b|\bbaht\b"),
    ("JPY", r"円|\bjpy\b"),
    ("USD", r"\busd\b"),
    ("KRW", r"₩|\bkrw\b"),
)

COLUMNS = (
    r"\b(?:qty|quantity|descriptions?|desc|items?|products?|articles?|price|amount|amt|u/p|uom)\b"
    r"|상품|제품|품명|품목|메뉴|수량|단가|금액"
)

#: Rows at the head that are neither the store nor its address.
NOT_A_NAME = (
    r"\b(?:receipt|invoice|welcome|thanks?|thank ?you|copy|customer|merchant|duplicate"
    r"|reprint|order"
    r"|table|server|cashier|guests?|check|bill|survey|feedback|chance|please|goods|manager"
    r"|hours|open"
    r"|date|time|dine|take ?(?:out|away)|posted|paid|www|http|save money|cash sales?|total|your"
    r"|owned|operated|formerly|licensee|member|number|store ?(?:no|#))\b|\.com\b|@\w+\."
    r"|영수|번호|대기|대표|주문|고객|전표|매출|포장|매장식사|무인|재발행|재출력|감사|신용"
    r"|교환|환불|테이블|승인|일시"
)
COMPANY = (
    r"\b(?:s[dob0]n\.? ?[b38]h[do0]|bhd|berhad|s/b|sb|plt|pte|ltd|limited|llc|inc|gmbh|corp\w*"
    r"|enterprises?|trading)\b|sdn\.?bhd|\(주\)|㈜|주식회사"
)
TRADE = (
    r"\b(?:restaurant|restoran|cafe|coffee|bar|grill|pub|kitchen|bakery|market|mart|supermarket"
    r"|store|shop|hardware|pharmacy|farmasi|kedai|stationery|books?|hotel|pizza|bistro"
    r"|diner|deli)\b"
    r"|[가-힣]점\)?(?:\s|$)|마트|슈퍼|식당|카페|커피"
)
STORE_LABEL = (
    r"(?<![가-힣])(?:상 ?호|매 ?장|가 ?맹 ?점|점 ?포|업 ?체|사업장|\bstore name|\bmerchant name)"
    r"(?: ?명 ?[:\]) ]| ?[:\]])"
)
ADDRESS_LABEL = r"(?:주 ?소|소재지|\baddress|\baddr?)\b ?[:\])]?"

ROAD = (
    r"\b(?:street|st|avenue|ave|road|rd|boulevard|blvd|drive|dr|lane|ln|way|parkway|pkwy|highway"
    r"|hwy|route|rte|plaza|square|court|place|circle|terrace|broadway|trail|pike|freeway|fwy)\b"
)
STREET = (
    rf"{ROAD}|\b(?:suite|ste|floor|flr|level"
    r"|block|blk|unit|mall|centre|center|jalan|jln|jl|lorong|lrg|persiaran|lebuh\w*|taman"
    r"|tmn|bandar"
    r"|kawasan|seksyen|wisma|lot|calle|avda|avenida|rue|via|\w*stra(?:ss|ß)e|\w+str)\b"
    r"|jalan|^no[ .:]+\d"
)
US_STATES = (
    "AL|AK|AZ|AR|CA|CO|CT|DE|DC|FL|GA|HI|ID|IL|IN|IA|KS|KY|LA|ME|MD|MA|MI|MN|MS|MO|MT|NE"
    "|NV|NH|NJ|NM"
    "|NY|NC|ND|OH|OK|OR|PA|RI|SC|SD|TN|TX|UT|VT|VA|WA|WV|WI|WY"
)
REGION = (
    r"selangor|johor|kuala|lumpur|penang|pinang|perak|melaka|kedah|pahang|sabah|sarawak|sembilan"
    r"|darul|ehsan|wilayah|persekutuan|malaysia|singapore|london|ireland|united kingdom|\busa\b"
)
PROVINCES_KO = """
    서울특별시 서울시 서울 부산광역시 부산시 부산 대구광역시 대구 인천광역시 인천 광주광역시 광주
    대전광역시 대전 울산광역시 울산 세종특별자치시 세종 경기도 경기 강원특별자치도 강원도 강원
    충청북도 충북 충청남도 충남 전북특별자치도 전라북도 전북 전라남도 전남 경상북도 경북 경상남도
    경남 제주특별자치도 제주도 제주
""".split()  # noqa: SIM905

#: What follows an address, or stands between its lines.
AFTER_ADDRESS = (
    r"\b(?:te[l1i](?:ephone|efono?)?|phone|ph|fax|h/?p|mobile|[gc]st|sst|vat|v\.a\.t|abn"
    r"|c\.?i\.?f|nif|reg"
    r"|co\.? ?no|company|roc|tax|invoice|receipt|e-?mail|www|https?|date|cashier|server|table|order"
    r"|check|store ?#|manager|mgr|welcome|thank|hours|open|whatsapp|website|outlet"
    r"|br no)(?![a-z])|\S+@\S+\.|\.com\b"
    r"|^[tf] ?:|전화|대표|사업자|영수|☎|연락처|일시|일자|테이블|매출|주문|교환|환불|번호"
)
PHONE_LABEL = (
    r"\bte[l1i]|phone|\bph\b|\bh/?p\b|mobile|\bcall|careline|hotline|contact|reservation"
    r"|enquir|\b[tp] ?[:.]|전 ?화|연락처|☎|문의"
)
NOT_A_PHONE = (
    r"\bfax|\bf ?:|[gc]st|\bvat|\breg\b|\bid\b|\bco\.? ?no|invoice|\binv|receipt|trans"
    r"|\bref|auth|card|member"
    r"|acc(?:oun)?t|order|term|merchant|\babn|팩스|사업자|승인|카드|가맹점 ?번호"
    r"|영수증|주문"
)
HELPLINE = "협회|신고|포상|국세청"
DEADLINE = (
    r"\b(?:until|till|before|by:? *$|valid|expir\w*|exp|return\w*|due|thru|through|ends?"
    r"|since|next)\b"
    r"|까지|기한|유효|만료|교환|환불|반품|소멸|휴[점무]"
)
DATE_LABEL = r"date|tarikh|fecha|datum|일시|일자|날짜|거래일|판매일|구 ?매"
OPENING_HOURS = r"\b(?:open|hours?|daily|mon|sun)\b|영업|~"
MONTHS = (
    "jan(?:uary|uar|vier)?|ene(?:ro)?",
    "feb(?:ruary|ruar|rero)?|f[eé]v(?:rier)?",
    "mar(?:ch|zo|s)?|m[aä]rz|mac",
    "apr(?:il)?|a[bv]r(?:il)?",
    "may|m[ae]i",
    "jun(?:e|io?)?|juin",
    "ju[l1i](?:y|io?)?|juillet",
    "aug(?:ust)?|ago(?:sto)?|ogos",
    "sep(?:t|tember|tiembre)?",
    "[o0][ck]t(?:ober|ubre|obre)?",
    "n[o0]v(?:ember|iembre|embre)?",
    "de[cz](?:ember)?|di[cs]|diciembre",
)
