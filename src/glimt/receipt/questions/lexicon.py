"""The words of questions, in English and Korean, by the meaning that each carries.

Each entry is a regular expression. The longest match wins, and of equals the first listed.
In Korean entries a space is optional, and particles need no listing: see `ENDING`.
"""

_TAX = r"(?:sales |value[- ]added |goods and services )?tax(?:es|ed)?|v\.?a\.?t|gst|hst|sst|iva"
_TAX_KO = "부가 가치세|부가세액?|세금|세액|소비세|판매세"

ENGLISH = {
    # Things that a receipt prints and the record does not hold.
    "foreign": (
        "fax|e-?mail|website|url|cashier|clerk|server|waiter|waitress|staff|employee|owner|manager"
        "|customer(?:'s)? (?:name|number|phone|address)|loyalty|points?|barcode|signature|wifi"
        "|(?:card|account|order|invoice|receipt|bill|check|table|transaction|business|approval"
        "|reference|registration|tax|gst|vat|store|member|serial) (?:number|no|id|code|#)"
        "|(?:tax|vat|gst) (?:rate|percent(?:age)?)|percent(?:age)?|expir[a-z]+|deadline|warranty"
        "|returns?|refunds?|due date|opening|opens?|clos(?:es?|ing)|hours|day of (?:the )?week"
        "|weekday|(?:area|zip|post(?:al)?) ?code|city|country|average|mean|median|why|calories"
        "|service (?:charge|fee)|per person|split|half|double|twice|convert(?:ed)?|taxable"
    ),
    "phone": (
        r"(?:tele)?phone(?: (?:number|no|#))?|tel(?: (?:number|no))?|ph|mobile(?: number)?|hotline"
        "|contact(?: (?:number|no|details|info(?:rmation)?))?|call|dial|ring|reach(?:ed)?|phoning"
        "|(?:store|shop|restaurant|merchant|business)'s number|their number|landline"
    ),
    "street_no": "(?:street|house|building|door|lot) (?:number|no|#)",
    "road_name": "(?:street|road) name|(?:which|what) (?:street|road)|name of the (?:street|road)",
    "address": "(?:street )?addr(?:ess)?|locat(?:ion|ed)|situated|based|whereabouts|directions",
    "store": (
        "store|shop|merchant|business|restaurant|vendor|seller|retailer|company|cafe|café|outlet"
        "|establishment|supplier|supermarket|place|venue|issuer|payee|branch|trader|firm|eatery"
    ),
    "name": "(?:brand )?names?|named|called|title|description",
    "date": "dated?|day|date and time|dates",
    "time": "time|hour|o'clock|timestamp|time of day",
    "currency": "currency",
    "subtotal": "sub[- ]?total|net amount",
    "with_tax": (
        rf"(?:includ(?:ing|es)|incl\.?|inclusive of|with|after)(?: the| all)? (?:{_TAX})"
        rf"|(?:(?<=, )|(?<=total ))(?:{_TAX}) inclu(?:ded|sive)"
    ),
    "tax": _TAX,
    "tip": "tip(?:s|ped)?|gratuity",
    "discount": "discount(?:s|ed)?|savings?|saved?",
    "change": "change(?: due)?|(?:get|got|given) back",
    "paid": (
        "tender(?:ed)?|amount received|hand(?:ed)? over|cash (?:given|received|paid)"
        "|(?:how )?much cash"
    ),
    "payment": (
        "(?:payment|tender|card) (?:method|type|mode|means|form)|(?:by |in )?cash or (?:by )?[a-z]+"
        "|(?:method|type|mode|means|form) of payment|card or (?:in )?cash|(?:which|what) card"
        "|how (?:did|was|were) (?:[a-z]+ ){0,3}(?:pay|paid|settled|payment)|pa(?:y|id) (?:with|by)"
        "(?! (?:the )?(?:card|cash|tax))"
    ),
    "total": (
        "(?:grand |final |overall )?total(?:s|l?ed|ling)?|(?:amount|balance) (?:due|payable|owed)"
        "|balance|bottom line|(?<=s )the (?:bill|tab|check)(?=\\W*$)|damage|final (?:amount"
        "|price|bill|figure|cost|charge|sum)"
    ),
    "unit": (
        "(?:unit|per[- ]unit|per[- ]item|individual|single) (?:prices?|costs?|rate)|apiece|a piece"
        "|(?:per|each|one|a single|single) (?:unit|piece|pc)|per (?:item|one)|each|per|a single|u/p"
    ),
    "quantity": "quantit(?:y|ies)|qty|units|pieces|pcs|portions|servings",
    "price": "prices?|priced",
    "amount": (
        "(?:line|row) (?:totals?|amounts?|prices?)|amounts?|amt|costs?|costing|charges?|values?"
        "|worth|money|figures?|expenses?|expenditure"
    ),
    "pay": "pay(?:ing|ment|able)?|paid|spen[dt]|spending|charged|billed|owed?|c[oa]mes? to|due",
    "buy": (
        "buy(?:ing)?|bought|purchased?|order(?:ed)?|sold|got|shopp(?:ed|ing)|eat|ate|rung up"
        "|(?:i|we|you) shop|issued?|visit(?:ed)?|made|t(?:ake|ook) place|scanned"
    ),
    "item": (
        "(?:line )?items?|products?|rows?|lines?|things?|goods|articles?|entry|entries"
        "|dish(?:es)?|purchases"
    ),
    "how_many": "how many|number of|count|no of|# of",
    "how_much": "how much",
    "length": "length|how long",
    "sum": (
        "sum(?:s|med|ming)?|add(?:s|ed|ing)?|combined?|plus|tally|\\+"
        "|(?:total|tot) up|aggregate|put together"
    ),
    "all": "all|altogether|everything|overall|together|whole|entire|every",
    "minus": (
        "minus|subtract(?:ed|ing)?|less|(?<= )-(?= )|without|excluding|excl|exclusive|before"
        "|pre|net of"
    ),
    "difference": "difference|differ|gap",
    "times": r"times|multipl(?:y|ied|ication)|x|\*|×",
    "dearest": (
        "most (?:expensive|costly|pricey)|priciest|dearest|costliest|(?:highest|top)[- ]priced"
        "|big(?:gest)?[- ]ticket"
    ),
    "cheapest": "cheapest|least (?:expensive|costly|pricey)|lowest[- ]priced|most affordable",
    "max": "highest|largest|biggest|greatest|max(?:imum)?|most",
    "min": "lowest|smallest|min(?:imum)?|least|fewest",
    "penultimate": "penultimate|next[- ]to[- ]last|last[- ]but[- ]one",
    "back": (
        "(?:from|at) (?:the )?(?:end|back|right|rear|bottom|last|tail)|backwards?|in reverse"
        "|right[- ]to[- ]left|reversed?"
    ),
    "front": "from (?:the )?(?:front|start|left|beginning|top)|left[- ]to[- ]right",
    "last": "last|final|rightmost|trailing|ends? (?:with|in)|ending",
    "first": "leftmost|leading|initial|(?:starts?|begins?) with|top(?:most)?",
    "digit": "digits?|numerals?|positions?",
    "char": "char(?:acter)?s?|letters?",
    "word": "words?|tokens?",
    "number": "numbers?|no|#",
    "which": "which",
    "where": "where",
    "when": "when",
    "who": "whom?|whose",
    "link": "of|for|on",
    "filler": (
        "a|an|the|this|that|these|those|it|its|i|me|my|we|us|our|you|your|they|them|their|he|she"
        "|is|are|was|were|be|been|being|am|do|does|did|has|have|had|can|could|would|will|should"
        "|may|might|shall|what|whats|how|in|at|to|from|by|with|as|and|or|if|so|up|out|off|into|over"
        "|about|among|between|across|within|there|here|please|pls|plz|kindly|thanks?|hi|hello|hey"
        "|ok(?:ay)?|sorry|excuse|tell|give|show|find|read|get|say|says|said|state[ds]?"
        "|list(?:ed|s)?"
        "|print(?:ed)?|shown|shows|written|write|down|appears?|appearing|mentioned|given|recorded"
        "|displayed|indicated|noted|stamped|provided?|extract|identify|report|look(?:ing)?"
        "|check|see"
        "|know|like|want|need|wonder(?:ing)?|let|help|mind|telling|remind|confirm|calculate|compute"
        "|work|determine|receipts?|bills?|invoice|slip|ticket|docket|tab|document|image|picture"
        "|photo|scan|paper|transaction|sale|sales|purchase(?= (?:date|time|total|amount|price))"
        "|exact(?:ly)?|actual(?:ly)?|full|complete|just|only|again|also|then|now|very|really|quick"
        "|quickly|any|some|end(?:ed)? up|in the end|happen(?:ed)?|occur(?:red)?|done|make|go|went"
        "|comes?|came|belongs?|use[ds]?|using|includ(?:e|ed|es|ing)|applied|levied|collected|part"
        "|portion|component|share|counting|starting|going|reading|ignoring spaces|without spaces"
        "|excluding spaces|spaces|different|distinct|separate|individual|kinds?|types?|absolute"
        "|customer|buyer|shopper|meal|trip|postal|mailing|physical|registered|official|legal"
        "|trading"
        "|calendar|iso|y{2,4}|mm|dd|format|dollars|won|ringgit|euros|pounds|gross|net|taken"
        "|take|set|back|able"
        "|possible|info|information|details?|according|regarding|itemi[sz]ed|present|found|placed"
        "|spelled|spell|sits?|stands?|run|ran|generated|created|completed|processed|dated|equals?"
        "|received?|earned|leave|left|exist|single|sell|sells|grand|paying|after|cash|card|than"
    ),
}

KOREAN = {
    "foreign": (
        "팩스|이메일|홈페이지|계산원|담당자?|직원|점원|대표자?|사장님?|포인트|적립금?|바코드|봉사료"
        "|(?:사업자(?: 등록)?|카드|승인|주문|영수증|테이블|계좌|우편|지역|거래|회원) 번호|세율|요일"
        r"|유효 기간|유통 기한|환불|교환|반품|영업 시간|평균|왜|퍼센트|과세 물품|면세 물품|\d+인당"
    ),
    "phone": (
        "(?:대표 )?전화(?: 번호)?|연락처(?: 번호)?|연락 번호|전번|폰 번호|(?:가게|매장|대표) 번호"
        r"|(?:전화|연락|통화)(?:하|할|해|드)\w*|연락"
    ),
    "street_no": "(?:건물|길) 번호|번지수?|도로명 (?:뒤|다음|옆)의? (?:숫자|번호)",
    "road_name": "도로명|(?:길|도로|거리) 이름",
    "address": r"(?:도로명 )?주소지?|위치(?:[하한해]\w*)?|소재지|어디에? 있\w*|어딨\w*",
    "store": (
        "가게|매장|상점|점포|가맹점|업체|업소|식당|음식점"
        "|판매자|판매점|회사|사업장|사업자|영업점|지점|곳|장소|마트|카페|공급자|거래처"
    ),
    "name": "이름|명칭|명",
    "store_name": "(?:판매|구매|구입|사용|결제|발행|발급)처|상호|점명|간판",
    "date": (
        r"날짜|일자|일시|년월일|연월일|며칠\w*|몇 (?:년|월|일)|날|(?:거래|구매|구입|결제|발행"
        r"|판매|주문|이용|승인|발급|방문|사용)일[자시]?"
    ),
    "time": "시간|시각|몇 시(?: 몇 분)?",
    "currency": "통화|화폐(?: 단위)?",
    "subtotal": "소계|과세 금액|중간 합계|공급 가액?",
    "with_tax": (
        rf"(?:{_TAX_KO}|vat)(?:[을를이가]|까지)? 포함(?:한|된|해서|하여|해|하면)?(?! ?(?:되"
        r"|돼))"
    ),
    "tax": _TAX_KO,
    "before_tax": "세전",
    "tip": "팁",
    "discount": r"할인(?:[받되된]\w*|액)?|에누리",
    "change": r"거스름 돈|잔돈|거스름|거슬러\w*",
    "paid": "받은 (?:돈|금액)|낸 현금|건넨 (?:돈|금액)",
    "payment": (
        r"(?:결제|지불|지급|계산) (?:수단|방법|방식)|(?:어떻게|뭘로|무엇으로|뭐로) (?:결제"
        r"|계산|지불|냈)\w*"
        r"|(?:무슨|어떤|어느) 카드|카드\w* 현금\w*|현금\w* 카드\w*"
    ),
    "total": "총 금액|총액|합계액?|총합계?|총계|토탈|(?:결제|청구|지불|지출|구매)액|총|최종",
    "unit": (
        "단가|개당|(?:한|1) (?:개|잔|병|봉지|그릇|인분)(?:당|에|의|짜리)?|하나(?:당|에|의)?"
        "|낱개|단위|각각"
    ),
    "quantity": "수량|개수|갯수|구매량",
    "price": "가격|판매가|값",
    "amount": "금액|액수|비용|돈|요금|대금|가액",
    "pay": (
        r"(?:결제|결재|지불|지출|청구)(?:[하한할해했된되됐]\w*)?|계산[한했]\w*|냈\w*|낸"
        r"|내야\w*|썼\w*|쓴"
        r"|나왔\w*|나온|들었\w*|줬\w*|주고"
    ),
    "buy": (
        r"(?:구매|구입|주문|판매|발행|발급|방문|이용)(?:[하한해했된되됐]\w*)?|샀\w*|산|시켰\w*"
        r"|시킨|먹[은었]\w*|팔[린렸]\w*"
    ),
    "item": "품목|상품|항목|제품|물건|물품|메뉴|아이템|음식|줄|행|품(?=명)|내역|목록",
    "thing": "것|거|건|게|걸",
    "how_many": (
        r"몇 (?:개|가지|잔|병|봉지|그릇|인분|줄|종류|건|장|캔|팩)\w*|몇|수|가짓수|얼마나 많이"
    ),
    "how_much": r"얼마\w*|얼만\w*|몇 원",
    "length": "길이|(?:글자|숫자) (?:수|개수)|자릿수|자리 수",
    "sum": r"합|합산\w*|합[치친쳐하한해]\w*|더[하한해했]\w*",
    "all": "모두|전부|다|전체|모든|각|통틀어",
    "minus": r"빼\w*|뺀|뺐\w*|제외\w*",
    "difference": "차이|차액",
    "times": r"곱\w*",
    "dearest": r"비싼|비싸\w*|비쌌\w*|비쌉\w*|최고가|고가",
    "cheapest": r"싼|저렴\w*|최저가|싸게|쌌\w*",
    "max": r"높\w*|큰|많은|많이|최대|최댓값|최고",
    "min": r"낮\w*|작은|적은|적게|최소|최솟값|최저",
    "last_four": "뒷 자리|뒷 번호",
    "back": (
        "(?:뒤|끝|마지막|오른쪽|우측|아래|밑)(?:쪽)?(?:에서|으?로)?부터|(?:뒤|끝|마지막"
        "|오른쪽|우측|아래|밑)(?:쪽)?에서|거꾸로|역순"
    ),
    "front": "(?:앞|처음|왼쪽|좌측|위)(?:쪽)?(?:에서)?부터|(?:앞|처음|왼쪽|좌측|위)(?:쪽)?에서",
    "last": "마지막|끝|뒤|뒷|맨 (?:아래|밑)",
    "first": "첫(?: 번째|째)?|처음|앞|맨 위|위(?:쪽)?(?=에 )|먼저",
    "digit": "숫자|자리",
    "char": "글자|문자",
    "word": "단어|낱말",
    "number": "번호|몇 번(?!째)",
    "which": "어느|어떤|무슨",
    "where": r"어디\w*|어딘\w*|어딜",
    "when": r"언제\w*|언젠\w*",
    "who": r"누구\w*|누가",
    "filler": (
        r"무엇\w*|뭐\w*|뭔\w*|뭘|뭡\w*|무얼|알려\w*|알고|알아\w*|알 수|싶\w*|궁금\w*|말해\w*"
        r"|말씀\w*|보여\w*"
        r"|찾아\w*|읽어\w*|가르쳐\w*|적어\w*|적[힌혀]\w*|찍[힌혀]\w*|써\w*|쓰[여인]\w*|나와\w*"
        r"|나오\w*|있\w*"
        r"|되[나는어었죠니지]\w*|돼\w*|됩\w*|됐\w*|된|될\w*|어떻게|주세요|주실\w*|주시\w*"
        r"|주십\w*|줄래\w*|줘\w*"
        r"|(?:확인|계산|기재|표시|표기|인쇄|기록|부탁|조회|추출|포함|부과|청구|거래|사용|해당"
        r"|출력|명시|발생)"
        r"(?:[하한할해했된되돼됐드]\w*)?|해[줘주야]\w*|했\w*|하[나는면려]\w*|할까\w*|한"
        r"|합니\w*|인[가지]\w*"
        r"|붙\w*|받[은았]\w*|이루어\w*|걸[면어려]\w*|세[어면었]\w*|셌\w*|구해\w*|구하\w*|오는"
        r"|들어[간가있]\w*"
        "|영수증|계산서|전표|사진|이미지|이|그|저|이거|이것|이건|여기|거기|이번|해당|좀|혹시"
        "|제가|내가|나|내|제"
        "|할|해야|적|해서|하여|문의|별|우리|가장|제일|젤|맨|중|중에|가운데|정확한|정확히|실제|때|대한"
        "|대해|대해서|기준|원"
        "|정보|개|번|상"
        "|공백을? (?:제외[한하]?고?|빼고)|안녕하세요|감사합니다|그럼|그리고|및|따로"
        "|종류|순서|승인|쪽|짜리"
    ),
}

#: Words outside the lexicon that are shaped as adverbs or verbs, and so name no item.
NOT_A_NOUN = (
    "[a-z]{4,}ly|[a-z]{3,}[^e]ed"
    r"|\w*(?:[았었였했겠]\w+|[습입합]니[까다]|[나세어아해까네군]요|[하되으]면|[하되]는"
    r"|는[지데]|해서|[하되]여)"
)

#: Particles and the copula, which may follow any Korean entry.
ENDING = (
    "들?(?:에서|에게|으로|부터|까지|이랑|하고|[에로의와과랑만도])?(?:[은는이가을를]|부터)?"
    "(?:입니[까다]|인[가지데]요?|이?[었였][어나습는지]\\w*|이?[에예]요"
    "|이?[야요죠지니냐고며]|임|인|이?라[고는])?"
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
