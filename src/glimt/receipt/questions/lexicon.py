"""The words of questions, in English and Korean, by the meaning that each carries.

A key is a tag, or `tag:value`. Its entry is a regular expression without capturing groups.
The longest match wins, and of equals the first listed. In Korean entries a space is optional, and
particles need no listing: see `ENDING`.

A word belongs under `filler` only if no answer could depend on it.
"""

_NO = r"(?:numbers?|no\.?|num|id|code|#)"
_TAX = (
    "(?:(?:harmoni[sz]ed )?sales |value[- ]added |goods and services )?tax(?:es|ed)?"
    r"|v\.?a\.?t|[ghpqs]st|iva"
)
_PAPER = "(?:receipt|bill|invoice|check|order|transaction|ticket|slip|docket)"
_PREMISES = (
    "pharmacy|chemist|drugstore|bar|pub|hotel|motel|bakery|market|grocer|garage|deli|bistro|clinic"
    "|(?:gas|petrol|service) station|(?:coffee|grocery|hardware|book) ?(?:shop|store)|salon"
)
_OCCASIONS = (
    "breakfast|lunch|dinner|grocery|taxi|fuel|parking|restaurant|cafe|korean|japanese|chinese"
    "|english|german|french|foreign"
)
_DO = r"(?:[하한할해했합된되돼됐]\w*)?"
_SHOP = "(?:가게|매장|상점|식당|마트|카페)"

#: For each field of the registry, its words other than its own name: English, then Korean.
FIELD_WORDS = {
    "store": (
        "shop|merchant|business|restaurant|vendor|seller|retailer|company|cafe|café|outlet|diner"
        "|establishment|supplier|supermarket|place|venue|issuer|payee|branch|trader|firm|eatery",
        "가게|매장|상점|점포|가맹점|업체|업소|식당|음식점|판매자|판매점|회사|사업장|사업자|영업점"
        "|지점|집|곳|장소|마트|카페|공급자|거래처",
    ),
    "address": (
        "(?:street |postal |mailing )?addr(?:ess)?|locat(?:ion|ed)|situated|based|whereabouts",
        r"(?:도로명 )?주소지?|위치(?:[하한해]\w*)?|소재지|어디에? 있\w*|어딨\w*",
    ),
    "phone": (
        rf"(?:tele)?phone(?: {_NO})?|tel(?: {_NO})?|ph|mobile number|hotline|phoning|landline"
        "|contact(?: (?:number|no|details|info(?:rmation)?))?|(?:should i )?(?:call|dial|ring)"
        "|(?:store|shop|restaurant|merchant|business)'s number|their number|reach(?:ed)?",
        "(?:대표 |문의 )?(?:전화|연락처)(?: 번호)?|연락 번호|전번|폰 번호|(?:가게|매장|대표) 번호"
        r"|(?:전화|연락|통화)(?:하|할|해|드)\w*|연락",
    ),
    "date": (
        "dated|day|date and time|dates",
        r"날짜|일자|일시|년월일|연월일|(?:몇 년 )?(?:몇 월 )?(?:며칠\w*|몇 일)|날"
        "|(?:거래|구매|구입|결제|발행|판매|주문|이용|승인|발급|방문|사용)일[자시]?",
    ),
    "time": ("hour|o'clock|timestamp|time of day", "시간|시각|몇 시(?: 몇 분)?"),
    "currency": (
        "currency code",
        "(?:(?:어느|무슨) 나라 )?(?:통화|화폐)(?: 단위)?|(?:어느 나라|무슨 나라|무슨) 돈",
    ),
    "subtotal": ("sub[- ]total", "소계|과세 금액|중간 합계|공급 가액?"),
    "discount": (
        "discount(?:s|ed)|savings?|saved?|(?:taken|knocked|took) off",
        r"할인 받은 (?:돈|금액)|할인(?: [받되된됐해]\w*|액)?|에누리|아꼈\w*|절약\w*|깎[아였]\w*",
    ),
    "tax": (_TAX, "부가 가치세액?|부가[세새]액?|세금|세액|소비세|판매세"),
    "tip": ("tip(?:s|ped)|gratuity", "팁"),
    "total": (
        "(?:grand |final |overall |gross )?total(?:s|l?ed|ling)?|balance|bottom line|damage"
        r"|(?:amount|balance) (?:due|payable|owed)|(?<=s )the (?:bill|tab|check)(?=\W*$)"
        "|(?:final|gross) (?:amount|price|bill|figure|cost|charge|sum|payment)",
        "총 금액|총액|합계액?|총합계?|총계|토탈|(?:결제|청구|지불|지출|구매)액|총|최종",
    ),
    "payment": (
        "(?:payment|tender|card) (?:method|type|mode|means|form|brand)|(?:kind|type) of card"
        "|(?:method|type|mode|means|form|kind) of payment|(?:which|what) card(?! n)"
        r"|how (?:did|was|were) (?:(?:i|we|it|this|they|the|customer|bill|purchase) ){1,3}"
        r"(?:pay|paid|settled?|payment)|pa(?:y|id) (?:with|by)(?=\W*$)",
        "(?:결제|지불|지급|계산) (?:수단|방법|방식)|(?:무슨|어떤|어느) 카드|카드 종류"
        r"|(?:어떻게|뭘로|무엇으로|뭐로) (?:결제|계산|지불|냈)\w*",
    ),
    "paid": (
        "tender(?:ed)?|amount (?:received|given)|hand(?:ed)?(?: over)?|cash (?:given|received)"
        "|(?:give|gave) (?:to )?(?:them|the cashier)",
        r"받은 (?:돈|금액)|낸 현금|건넨 (?:돈|금액)|건[넸네]\w*",
    ),
    "change": (
        "change(?: due| back)?|(?:get|got|given|gave me|give me) back",
        r"거스름 돈|잔돈|거스름|거슬러\w*",
    ),
    "country": ("nation|country code", "나라|국가"),
    "service": (
        "(?:service|delivery) (?:charges?|fees?)|delivery",
        "봉사료|서비스 (?:요금|차지|료)|배달[비료]|배달 팁|배송[비료]",
    ),
    "rounding": (
        "rounding adj(?:ustment)?|round(?:ed|ing)?[- ]off|rounded",
        "반올림|절사|단수 (?:조정|차액)",
    ),
    "number": (
        f"{_PAPER}(?:'s)? {_NO}|number of (?:the|this) {_PAPER}",
        "(?:영수증|주문|거래|전표|계산서|청구서|인보이스) 번호",
    ),
    "tax_id": (
        f"(?:tax(?:payer)?|vat|[ghs]st|business|company)(?: reg(?:istration)?| id\\w*)? {_NO}"
        f"|registration {_NO}|abn|tin|ein|gstin",
        "사업자(?: 등록)? 번호|납세자 번호|세금 번호",
    ),
    "card": (f"card {_NO}", "카드 번호"),
    "category": (
        "(?:kind|type|sort) of (?:expense|purchase|spending|business|store|shop|place|receipt)"
        "|(?:expense|business|store) (?:type|category)|categori[sz]ed?|classif(?:y|ied)",
        "카테고리|분류|업종|(?:지출|비용|경비) (?:항목|종류|유형)|종류의 (?:지출|가게|영수증)",
    ),
}

#: Lines that the record has no field for: how each is asked for, in English and in Korean, and
#: how it is printed. Any other line is found by the very words of its label.
LABELS = {
    "cashier": (
        "cashier|clerk|operator|r[ai]ng (?:me|us|it|this) up|checked (?:me|us) out",
        r"계산원|캐셔|계산 직원|판매원|점원|누가 계산\w*",
        "cashier|clerk|operator|cshr|served by|계산원|캐셔|판매원|판매사원|담당자?",
    ),
    "server": (
        "server|waiter|waitress|served(?: by)?|waited on|staff(?: member)?|employee",
        r"(?:담당 )?(?:서버|웨이터|종업원|직원)|(?:판매 )?담당자?|서빙\w*",
        "server|serv|srvr|waiter|waitress|served by|staff|employee|담당자?|판매담당자?|직원",
    ),
    "table": ("table", "테이블|좌석", "table|tab[l1]|tb[l1]|테이블명?"),
    "guests": (
        "guests?|people|ppl|persons|diners|covers|party size",
        r"(?:손님|인원)(?: 수)?|몇 명\w*",
        "guests?|guest count|covers?|pax|party(?! name)|# ?cust|인원수?|객수|고객수",
    ),
    "register": (
        "register|till|pos|checkout",
        "계산대|포스",
        "register|reg|till|pos|lane|계산대|포스",
    ),
    "terminal": ("terminal|tid", "단말기", "terminal|term|tid|단말기"),
    "approval": (
        "auth|authori[sz]ation|approval",
        "(?:카드 )?승인 (?:번호|코드)",
        "auth|authori[sz]ation|approval|appr|승인(?= ?번)",
    ),
    "issuer": (
        "card (?:issuer|company)",
        "카드사(?: 카드)?|카드 회사|발급사",
        "issuer|카드사명?|카드종류|카드명|발급사",
    ),
    "instalments": ("instal?lments?", "할부(?: 개월| 기간)?", "instal?lments?|할부(?:개월|기간)?"),
    "reference": ("ref|reference", "참조 번호", "ref|reference|참조"),
    "fax": ("fax", "팩스", "fax|팩스"),
    "email": ("e-?mail(?: address)?", "이메일(?: 주소)?", "e-?mail|이메일"),
    "website": (
        "web ?site(?: address)?|web address|url|home ?page",
        "(?:홈페이지|웹사이트|사이트)(?: 주소)?",
        "web ?site|web|홈페이지",
    ),
    "owner": (
        "owner|owns|proprietor",
        "대표자?|사장님?",
        "(?:owner|owned|own) by|owner|proprietor|대표자명?|대표|성명",
    ),
    "customer": (
        r"(?:customer(?:'s)?|my) name|who (?:paid|bought|ordered)|(?<=the )customer(?=\W*$)",
        r"고객명|고객 이름|(?:내|제) 이름|누가 (?:샀|냈|결제|구매|주문)\w*",
        "customer name|customer(?= ?:)|고객명",
    ),
    "store number": (f"(?:store|branch) {_NO}", "점포 번호", "store(?= ?(?:#|no|:? ?\\d))"),
    "merchant number": (f"merchant {_NO}|mid", "가맹점 번호", "mid|merchant|가맹점(?= ?번)"),
    "points": ("(?:loyalty |reward )?points", "포인트", "points|포인트"),
}

ENGLISH = {
    # Someone else's details, which the fields would otherwise answer for.
    "foreign": (
        "(?:my|our|customer(?:'s)?) (?:(?:tele)?phone|address|number|location)"
        "|who (?:did|was|were) (?:i|we)(?: [a-z]+){0,3} with"
    ),
    "area_code": "(?:area|dialling|dialing) code",
    "split": "split(?:s|ting)?|divid(?:ed?|ing)|shar(?:ed?|ing)",
    "evenly": "evenly|equally|ways|(?:per|each|a) (?:person|head)|of us",
    "street_no": "(?:street|house|building|door|lot) (?:number|no|#)",
    "road_name": "(?:street|road)(?: name)?",
    "area:city": "city|town",
    "area:state": "state|province",
    "premises": _PREMISES,
    "rest": "rest|remain(?:ing|der)|everything else|others?",
    "area:postcode": "zip(?: ?code)?|post(?:al)? ?code",
    "calendar:weekday": "day of (?:the )?week|weekday",
    "calendar:day": "day of (?:the )?month",
    "calendar:month": "month",
    "calendar:year": "year",
    "method:card": "card|plastic",
    "method:credit": "credit(?: card)?",
    "method:debit": "debit(?: card)?",
    "method:cash": "cash",
    "method:visa": "visa(?: card)?",
    "method:mastercard": "master ?card",
    "method:amex": "amex|american express",
    "method:mobile": "mobile(?: pay(?:ment)?)?",
    "called": "(?:brand )?names?|named|called|title|description",
    "rate": "rates?|percent(?:age)?|per cent|%",
    "unit": (
        "(?:unit|per[- ]unit|per[- ]item|individual|single) (?:prices?|costs?|rate)|apiece|a piece"
        "|(?:per|each|a single) (?:unit|piece|pc)|a single|u/p"
    ),
    "each": "each|per|per one|individually",
    "quantity": "quantit(?:y|ies)|qty|units?|pieces?|pcs|portions?|servings?",
    "vessel": "bottles?|cans|can(?= of)|pack(?:et)?s?|box(?:es)?|cups?|glass(?:es)?|bags?(?= of)",
    "price": "prices?|priced",
    "amount": (
        "(?:line|row) (?:totals?|amounts?|prices?)|per (?:line|row)|amounts?|amt|charges?|values?"
        "|worth|money|figures?|expenses?|expenditure|costs?|costing"
    ),
    "pay": (
        "pay(?:ing|ment|able)?|paid|spen[dt]|spending|charged?|billed|ow(?:e|ed|ing)|due"
        "|c[oa]mes? (?:out )?to|set (?:me|us) back|claim"
    ),
    "buy": (
        "buy(?:ing)?|bought|purchased?|order(?:ed)?|sold|shopp(?:ed|ing)|eat|ate|rung up|scanned"
        "|(?:i|we|you) (?:shop|have|had)(?! to)|issued?|visit(?:ed)?|made|t(?:ake|ook) place"
        "|pick(?:ed)? up"
    ),
    "item": (
        "(?:line )?items?|products?|rows?|lines?|things?|goods|articles?|entry|entries|anything"
        "|dish(?:es)?|purchases|stuff|something|ones|which (?:ones?|piece)"
        r"|what did (?:i|we) pay for(?=\W*$)"
    ),
    "kinds": "different|distinct|separate|unique|kinds?|types|(?:type|sort|brand) of",
    "how_many": "how many(?: times)?|number of(?! the)|count|no of|# of|total(?= items\\W*$)",
    "how_much": "how much",
    "length": "length|how long",
    "sum": (
        "sum(?:s|med|ming)?|add(?:s|ed|ing)?|combined?|plus|tally|\\+|(?:total|tot) up|aggregate"
        "|(?:put )?together"
    ),
    "all": "all|altogether|everything|overall|whole|entire|every|both",
    "average": "average|mean|avg",
    "with": "includ(?:ing|es|e)|incl\\.?|inclusive of|after",
    "with_after": "(?:included|inclusive)(?! in)",
    "minus": (
        "minus|subtract(?:ed|ing)?|(?<= )-(?= [a-z])|without|excluding|excl|exclusive of|before"
        "|pre|net of|except(?: for)?|but|apart from|aside from|other than|besides|ex"
        "|not (?:counting|including)|leav(?:e|ing) out|less(?= (?:the )?(?:tax|vat|gst|tip))"
    ),
    "net": "net",
    "difference": "difference|differ|diff|gap",
    "times": r"times|multipl(?:y|ied|ication)|x|\*|×",
    "than": "than|compared (?:to|with)",
    "between": "between",
    "or": "or|vs|versus",
    "bound:>": "over|above|exceed(?:s|ed|ing)?",
    "bound:<": "under|below",
    "bound:>=": "at least|no less than",
    "bound:<=": "at most|no more than|up to(?= \\W?\\d)",
    "bound_after:>=": "or (?:more|over|above|higher)|and (?:up|over|above)",
    "bound_after:<=": "or (?:less|under|below|lower|fewer)|and (?:under|below)",
    "more:>": "more|greater|higher|bigger|larger",
    "more:<": "less|fewer|lower|smaller",
    "dearer:>": "more (?:expensive|costly)|pricier|dearer|costlier",
    "dearer:<": "cheaper|less (?:expensive|costly)",
    "dearest:max": (
        "most (?:expensive|costly|pricey)|priciest|dearest|costliest|(?:highest|top)[- ]priced"
        "|big(?:gest)?[- ]ticket"
    ),
    "dearest:min": "cheapest|least (?:expensive|costly|pricey)|lowest[- ]priced|most affordable",
    "most:max": "highest|largest|biggest|greatest|max(?:imum)?|most",
    "most:min": "lowest|smallest|min(?:imum)?|least|fewest",
    "place:-2": "penultimate|next[- ]to[- ]last|last[- ]but[- ]one",
    "place:-1": "last|final|rightmost|trailing|end(?:s|ing)? (?:with|in)|ending",
    "place:1": "leftmost|leading|initial|(?:starts?|begins?) with|topmost",
    "top": "top",
    "back": (
        "(?:from|at) (?:the )?(?:end|back|right|rear|bottom|last|tail)|backwards?|in reverse"
        "|right[- ]to[- ]left"
    ),
    "front": "from (?:the )?(?:front|start|left|beginning|top)|left[- ]to[- ]right",
    "digit": "digits?|numerals?|positions?",
    "char": "char(?:acter)?s?|letters?",
    "word": "words?|tokens?",
    "numeral": _NO,
    "which": "which",
    "where": "where",
    "when": "when",
    "who": "whom?",
    "what": (
        "whats?|how|list|tell|give|show|find|read|calculate|compute|do you (?:know|have|mind|see)"
        "|is it possible"
    ),
    "whether": "(?:tell me|do you know|check|see|confirm) (?:if|whether)",
    "listed": f"(?:on|in) (?:the|this|my) (?:{_PAPER}|list)",
    "get": "get|got|received?",
    "whole": "meal|trip|ticket|paper|breakfast|brunch|lunch|dinner|groceries|photo|picture|tab",
    "filler": (
        "a|an|the|this|that|these|those|it|its|i|me|my|we|us|our|you|your|they|them|their|is|are"
        "|was|were|be|been|being|am|do|does|did|has|have|had|can|could|would|will|may|in|at|to|from"
        "|by|with|as|and|if|so|up|out|into|about|among|across|within|there|here|of|for|on|through"
        "|thru|please|pls|plz|kindly|thanks?|thank you|hi|hello|hey|ok(?:ay)?|sorry|excuse me"
        "|says?|said|stated|list(?:ed|s)|print(?:ed)?|shown|shows|written|write|down|appears?"
        "|appearing|mentioned|given|recorded|displayed|indicated|noted|stamped|provided?|extract"
        "|identify|look(?:ing)?|check|see|know|like|want|need|wonder(?:ing)?|let|help|mind|telling"
        "|remind|confirm|work out|figure out|determine|receipts?|bills?|invoice|slip|docket"
        "|document|image|scan|transaction|sale|sales|purchase(?= (?:date|time|total|amount|price))"
        "|exact(?:ly)?|actual(?:ly)?|full|complete|just|only|again|also|then|very|really|quick"
        "|quickly|ultimately|finally|precisely|any|some|end(?:ed)? up|in the end|happen(?:ed)?"
        "|occur(?:red)?|done|make|go|went|comes?|came|belongs?|use[ds]?|using|included in|applied"
        "|levied|collected|counting|starting|going|(?:ignoring|without|excluding) spaces|sit|sat"
        "|individual|absolute|customer|buyer|shopper|physical|registered|official|trading|seated"
        "|iso|yyyy-mm-dd|format|able|possible|info|information|details?|according|regarding"
        "|itemi[sz]ed|found|placed|generated|created|completed|processed|equals?|leave|left(?= a)"
        "|(?<=\\d')s|grand|falls? (?:under|into|in)|next to"
        "|(?:go|goes|file|filed|put|come|comes|belongs?)(?: it| this)? under|any (?:single|one)"
        "|(?:may|can|could) (?:i|we) (?:please )?(?:have|get)|should|hm+|um+|yo|btw|thx|question"
        f"|this (?:{_PREMISES}|{_OCCASIONS}) (?:receipt|bill|tab|invoice)|forgot|remember"
        "|pull(?: up)?|anything (?:extra )?for|(?:24|12)[- ]?h(?:ours?|r)?"
        "|(?:five|six|[56])[- ]digit(?= (?:post|zip))|incl(?:uding)? seconds|this one|dined?"
        f"|this (?:{_PREMISES}) (?:purchase|visit)|(?:doing|for|filing|filling (?:in|out)) "
        "(?:(?:my|our|the|an?) )?(?:expenses?|records|books|bookkeeping|accounting|accountant"
        "|spreadsheet|reimbursement|claim|report|tax return)(?: report| claim| form| purposes)*"
        "|(?:accounting|finance|hr|my (?:boss|manager|accountant)) (?:needs|wants|is asking for)"
    ),
}

KOREAN = {
    "foreign": "(?:내|제|고객|손님) (?:전화|주소|번호|연락처)",
    "area_code": "지역 번호",
    "split": r"나[누눠눴눌]\w*|더치 페이\w*|엔빵\w*",
    "evenly": (
        "똑같이|(?:1|한|일) (?:인|명|사람)당|인당"
        r"|(?<=\d)명(?:이서)?|(?<=[\d두세네섯]\s)명(?:이서)?"
    ),
    "street_no": "(?:건물|길) 번호|번지수?|도로명 (?:뒤|다음|옆)의? (?:숫자|번호)",
    "road_name": "도로명|(?:길|도로|거리) 이름",
    "area:city": "도시",
    "area:district": r"(?:무슨|어느) 구(?:에 있\w*)?",
    "premises": "약국|편의점|빵집|술집|호텔|주유소|병원|서점|슈퍼|백화점|커피숍|분식집|밥집",
    "rest": "나머지",
    "area:postcode": "우편 번호",
    "calendar:weekday": "요일",
    "calendar:month": "몇 월|(?:무슨|어느) 달",
    "calendar:year": "몇 년도?|[연년]도",
    "method:card": "카드",
    "method:credit": "신용 카드",
    "method:debit": "(?:체크|직불) 카드",
    "method:cash": "현금|현찰",
    "method:visa": "비자(?: 카드)?",
    "method:mastercard": "마스터(?: 카드)?",
    "method:amex": "아멕스",
    "method:mobile": "모바일|간편 결제",
    "store_name": "(?:판매|구매|구입|사용|결제|발행|발급)처|상호|점명|간판",
    "called": "이름|명칭|명|성함",
    "rate": "(?:몇 )?(?:퍼센트|프로|%)|비율|[율률]",
    "tax_rate": "(?:부가 가치|부가)?세율",
    "net": "세전",
    "unit": "단가|개당|(?:한|1) (?:개|잔|병|봉지|그릇|인분)당|하나(?:당|에|의)?|낱개|단위",
    "each": "각각|각|별|당|짜리",
    "quantity": "수량|개수|갯수|구매량",
    "pieces": "개",
    "vessel": r"(?<=[한두세네\d]\s)줄|(?<=[한\d])줄|잔|병|봉지|그릇|인분|캔|팩|박스|상자",
    "price": "가격|판매가|값",
    "amount": "금액|액수|비용|돈|요금|대금|가액",
    "pay": (
        rf"(?:결제|결재|지불|지출|청구){_DO}|계산[한했]\w*|냈\w*|낸|내야\w*|썼\w*|쓴|나왔\w*|나온"
        r"|들었\w*|줬\w*|주고|긁었\w*"
    ),
    "buy": (
        rf"(?:구매|구입|주문|판매|발행|발급|방문|이용){_DO}|샀\w*|산|사[면려]\w*|시[켰켯킨키]\w*"
        r"|먹[은었]\w*|마[셨신]\w*|팔[린렸]\w*|간|갔\w*|다녀[온왔]\w*"
    ),
    "item": "품목|상품|항목|제품|물건|물품|메뉴|아이템|음식|줄|행|품(?=명)|내역|목록",
    "thing": "것|거|건|게|걸",
    "kinds": "가지|종류|가짓수",
    "how_many": r"몇|수(?! 있)|얼마나(?: 많이)?(?= (?:샀|구매|구입|주문|시켰))",
    "how_much": r"얼마\w*|얼만\w*|몇 원",
    "length": "길이|(?:글자|숫자) (?:수|개수)|자릿수|자리 수",
    "sum": r"합|합산\w*|합[치친쳐하한해]\w*|더[하한해했]\w*",
    "all": "모두|전부|다|전체|모든|통틀어|둘 다",
    "average": "평균",
    "with_after": f"포함{_DO}|(?:적용 )?후",
    "minus_after": rf"빼[고면서줘기봐]\w*|뺀|뺐\w*|제외{_DO}|말고|외에|(?:적용 )?전",
    "difference": r"차이|차액|차이 나\w*",
    "times": r"곱[하한해셈]\w*|곱",
    "than_after": "보다",
    "between": "사이",
    "or": "아니면|또는|혹은",
    "bound_after:>": rf"넘[는은게어었나니습]\w*|초과{_DO}",
    "bound_after:<": r"미만|안 [되돼된넘]\w*|아래",
    "bound_after:>=": "이상",
    "bound_after:<=": "이하|이내",
    "further": "더",
    "dearest:max": r"값?비[싼싸쌌쌉]\w*|최고가|고가",
    "dearest:min": r"싼|저렴\w*|최저가|싸[게요니]?|쌌\w*",
    "most_after:max": r"높[은아았게]\w*|큰|커요?|많[은이아았]\w*|최대값?|최댓값|최고",
    "most_after:min": r"낮[은아았게]\w*|작[은아]\w*|적은|적게|최소값?|최솟값|최저",
    "last_four": "뒷 자리|뒷 번호",
    "back": "(?:뒤|끝|마지막|오른쪽|우측|아래|밑)쪽?(?:에서부터|에서|으?로?부터)|거꾸로|역순",
    "front": "(?:앞|처음|왼쪽|좌측|위)쪽?(?:에서부터|에서|부터)",
    "place:-1": "마지막|끝|뒤|뒷|맨 (?:아래|밑)",
    "place:1": "첫(?: 번째|째)?|처음|앞|맨 위|위쪽?(?=에 )|먼저",
    "top": "상위",
    "digit": "숫자|자리",
    "char": "글자|문자",
    "word": "단어|낱말",
    "numeral": "번호|몇 번(?! ?째)|코드",
    "which": f"어느|어떤|무슨|어디(?= {_SHOP})",
    "where": r"어디\w*|어딘\w*|어딜",
    "when": r"언제\w*|언젠\w*",
    "who": r"누구\w*|누가",
    "what": (
        r"무엇\w*|뭐\w*|머[야예에지임]\w*|바랍\w*"
        r"|뭔\w*|뭘|뭡\w*|무얼|알려\w*|알고|알아\w*|알 수|궁금\w*|말해\w*|말씀\w*"
        r"|보여\w*|찾아\w*|읽어\w*|가르쳐\w*|적어\w*|어떻게|주세요|주[실시십]\w*|줄래\w*|줘\w*"
        r"|(?:확인|계산|조회|추출|출력|나열|정리)해\w*|부탁\w*|구[해하]\w*"
    ),
    "listed": r"있\w*|들어[간가있]\w*",
    "get": r"받[은았]\w*",
    "filler": (
        r"수(?= 있)|싶\w*"
        r"|적[힌혀]\w*|찍[힌혀]\w*|써[져있]\w*|쓰[여인]\w*|나[와오]\w*|되[나는어었죠니지]\w*"
        rf"|돼\w*|됩\w*|됐\w*|된|될\w*|(?:확인|계산|기재|표시|표기|인쇄|기록|부과|거래|사용){_DO}"
        rf"|(?:해당|명시|발생|적용){_DO}|해[줘주야]\w*|했\w*|하[나는면려]\w*|할까\w*|한|합니\w*"
        r"|인[가지]\w*|붙[은었어나]\w*|이루어\w*|걸[면어려]\w*|세[어면었]\w*|셌\w*|오는|맞[아나지죠]\w*"
        "|영수증|계산서|전표|사진|이미지|이|그|저|이거|이것|이건|이게|여기|거기|이번|좀|혹시|제가|내가"
        "|나|내|제|할|해|해서|하여|우리|가장|제일|젤|맨|중|가운데|정확한|정확히|실제|때|대한|대해서?"
        "|정보|(?<=[가-힣])[상적]|공백을? (?:제외[한하]?고?|빼고)|안녕하세요|감사합니다|그럼|그리고"
        "|및|따로|순서|승인|어치|같이|함께|딱"
        r"|(?:점심|저녁|회식|택시|식당|카페|마트|약국) 영수증|필요\w*"
        r"|(?:경비|비용|법인 카드) (?:처리|청구|정산)(?: [하해할]\w*|용)?"
    ),
}

#: Particles and the copula, which may follow any Korean word.
ENDING = (
    "들?(?:에서|에게|으로|부터|까지|이랑|하고|[에로의와과랑만도])?(?:[은는이가을를]|부터)?"
    "(?:입니[까다]|인[가지데]요?|이?[었였][어나습는지죠니]\\w*|이?[에예]요"
    "|이?[야요죠지니냐고며]|임|인|이?라[고는]|이?면)?"
)

#: How a question that wants a yes or a no begins in English, and ends in Korean.
POLAR = (
    r"(?:^|[,.!] |^(?:so|and|hey) )(?:is|are|was|were|did|do|does|has|have|had|am)\b"
    r"|^(?:any|anything|paid (?:by|with|in|using)) "
    r"|(?:[았었였했왔샀냈줬됐셨켰썼있맞넘쌌]\w+|야|[에예나가]요|인가|니까|비?싸요?|커요?)\W*$"
)

#: What joins the members of a list, and the ends of a range.
AND = r"\band\b|[,&]|[와과랑]|하고|및|그리고"
THROUGH = r"\b(?:to|through|thru)\b|[-~–]|부터|에서"

#: A word that is a slip of the finger from one of these is that word. No goods are spelt so near.
RESPELT = """
    receipt invoice total subtotal amount address number telephone quantity discount payment
    currency category merchant restaurant cashier purchase expensive cheapest
""".split()  # noqa: SIM905

#: And these are short for words.
SHORT = {"wat": "what", "wht": "what", "hw": "how", "r": "are", "u": "you", "b4": "before"}

#: Sorts of goods. No row is named so, and yet one may be of that sort.
SORTS = (
    r"\b(?:any|food|drink|beverage|alcohol|booze|liquor|fruit|veg|produce|meat|dairy|snack|sweet"
    r"|dessert|side|starter|appeti[sz]er|main|entree|seafood|cloth|toiletr|medic|househol|much"
    r"|lot|enough|too|else|not|never|online|today|yesterday)"
    "|음료|음식|술|주류|과일|채소|야채|고기|유제품|간식|과자|디저트|[안못] |어제|오늘"
)

ORDINALS = """
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
""".split()  # noqa: SIM905
CARDINALS = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty
""".split()  # noqa: SIM905
_UNITS_KO = ("한", "두|둘", "세|셋", "네|넷", "다섯", "여섯", "일곱", "여덟", "아홉")
NUMERALS_KO = (*_UNITS_KO, "열", *(f"열 ?(?:{unit})" for unit in _UNITS_KO), "스무")
#: What a Korean numeral must stand before to be one: most are also other words.
COUNTED_KO = "명|자리|글자|품목|상품|항목|메뉴|숫자|개|가지|줄|잔|병|봉지|그릇|캔|팩"
