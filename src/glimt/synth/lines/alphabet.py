"""The classes of the recogniser, in RapidOCR's order: the blank, the characters, then the space."""

#: Drawn by a Latin font.
NARROW = "".join(map(chr, range(0x21, 0x7F))) + "₩·×"
#: The 2,350 syllables of KS X 1001, which are all that a Korean receipt printer has.
SYLLABLES = "".join(
    bytes((row, cell)).decode("euc-kr") for row in range(0xB0, 0xC9) for cell in range(0xA1, 0xFF)
)
#: Drawn by a Korean font.
WIDE = "㈜※★☆▶▷◆■□●○◎☎→└" + SYLLABLES

CHARACTERS = NARROW + WIDE
CLASSES = ("", *CHARACTERS, " ")
BLANK = 0
INDEX = {character: index for index, character in enumerate(CLASSES) if character}
