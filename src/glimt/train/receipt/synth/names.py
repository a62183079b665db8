"""The names of stores, goods and people."""

from glimt.train.dice import Dice
from glimt.train.receipt.synth.words import hangul_word, is_korean, latin_word, listed, syllables


def store(dice: Dice, locale: str) -> str:
    """A store's name, with any branch or company suffix."""
    if is_korean(locale):
        return _korean_store(dice, locale)
    words = [latin_word(dice, "boasts", 0.5 if locale == "en" else 0.25)]
    if dice.chance(0.12):
        words = [listed(dice, "surnames") + dice.one("'s|'s|s| & Sons")]
    elif dice.chance(0.08):
        words = [
            dice.pick(
                (
                    dice.capitals(dice.between(2, 4)),
                    dice.number(3),
                    dice.fill(dice.one("^&^|^.^.|^-9")),
                )
            )
        ]
    if dice.chance(0.4):
        words.append(latin_word(dice, "goods", 0.2))
    if locale == "my":
        if dice.chance(0.25):
            words.insert(0, dice.one("Restoran|Kedai|Syarikat|Perniagaan|Pasaraya"))
        elif dice.chance(0.65):
            words.append(listed(dice, "my_trades"))
        if dice.chance(0.65):
            words.append(listed(dice, "my_companies"))
    elif locale == "id" and dice.chance(0.5):
        words.insert(0, dice.one("Toko|Warung|PT|PT.|CV.|Kedai|RM|Bakmi|Apotek"))
    elif locale == "eu" and dice.chance(0.4):
        words.append(dice.one("GmbH|AG|B.V.|AB|Markt|& Co. KG"))
    elif dice.chance(0.75) or len(words[0]) < 4:
        words.append(listed(dice, "trades"))
    return " ".join(words)


def _korean_store(dice: Dice, locale: str) -> str:
    name = hangul_word(dice, "ko_boasts", 0.4 if locale == "ko" else 0.2)
    if dice.chance(0.1):
        name = dice.capitals(dice.between(2, 4)) + dice.one("||25|24")
    if dice.chance(0.2):
        name += dice.one(" |") + syllables(dice, 1, 3)
    if dice.chance(0.75) or len(name) < 3:
        name += dice.one(" |") + listed(dice, "ko_trades")
    if locale == "kr" and dice.chance(0.4):
        branch = hangul_word(dice, "ko_roads", 0.3) + dice.one("점|점|역점|본점|2호점")
        name += dice.one(" {}| {}|({})").format(branch)
    if locale == "kr" and dice.chance(0.15):
        name = dice.one("(주){}|{}(주)|주식회사 {}").format(name)
    return name


def item(dice: Dice, locale: str) -> str:
    """The name of something bought, sometimes with its size."""
    plain = locale in ("en", "ko")
    if is_korean(locale) and dice.chance(0.95):
        name, sizes = hangul_word(dice, "ko_goods", 0.45), "ko_sizes"
        if dice.chance(0.4):
            name = (
                hangul_word(dice, "ko_qualities", 0.45)
                + dice.one(" | |" if plain else " | |||)")
                + name
            )
    else:
        name, sizes = _latin_item(dice, locale, plain), "sizes"
    if dice.chance(0.05 if plain else 0.25):
        name += dice.one(" | |") + listed(dice, sizes).format(dice.number(3))
    return name


def _latin_item(dice: Dice, locale: str, plain: bool) -> str:
    dish = locale in ("my", "id") and dice.chance(0.6)
    words = [latin_word(dice, "dishes" if dish else "goods", 0.5)]
    for _ in range(dice.pick((0, 1, 1) if plain else (0, 1, 1, 1, 2, 2))):
        words.insert(0, latin_word(dice, "dishes" if dish else "qualities", 0.5))
    if not plain and dice.chance(0.15):
        words = [_abbreviated(word) for word in words]
    joint = " " if plain or dice.chance(0.93) else dice.one("/|-| & |.| w/ |+")
    return joint.join(words)


def _abbreviated(word: str) -> str:
    return word[0] + "".join(letter for letter in word[1:] if letter not in "aeiou")[:4]


def person(dice: Dice, locale: str) -> str:
    """An owner or a cashier."""
    if is_korean(locale):
        return listed(dice, "ko_surnames") + syllables(dice, 2, 2)
    return latin_word(dice, "first_names", 0.7)
