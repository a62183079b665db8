"""The names of stores, goods and people."""

from glimt.synth.receipt.words import hangul_word, is_korean, latin_word, listed, syllables
from glimt.synth.rng import Rng


def store(rng: Rng, locale: str) -> str:
    """A store's name, with any branch or company suffix."""
    if is_korean(locale):
        return _korean_store(rng, locale)
    words = [latin_word(rng, "boasts", 0.5 if locale == "en" else 0.25)]
    if rng.chance(0.12):
        words = [listed(rng, "surnames") + rng.one("'s|'s|s| & Sons")]
    elif rng.chance(0.08):
        words = [
            rng.pick(
                (rng.capitals(rng.between(2, 4)), rng.number(3), rng.fill(rng.one("^&^|^.^.|^-9")))
            )
        ]
    if rng.chance(0.4):
        words.append(latin_word(rng, "goods", 0.2))
    if locale == "my":
        if rng.chance(0.25):
            words.insert(0, rng.one("Restoran|Kedai|Syarikat|Perniagaan|Pasaraya"))
        elif rng.chance(0.65):
            words.append(listed(rng, "my_trades"))
        if rng.chance(0.65):
            words.append(listed(rng, "my_companies"))
    elif locale == "id" and rng.chance(0.5):
        words.insert(0, rng.one("Toko|Warung|PT|PT.|CV.|Kedai|RM|Bakmi|Apotek"))
    elif locale == "eu" and rng.chance(0.4):
        words.append(rng.one("GmbH|AG|B.V.|AB|Markt|& Co. KG"))
    elif rng.chance(0.75) or len(words[0]) < 4:
        words.append(listed(rng, "trades"))
    return " ".join(words)


def _korean_store(rng: Rng, locale: str) -> str:
    name = hangul_word(rng, "ko_boasts", 0.4 if locale == "ko" else 0.2)
    if rng.chance(0.1):
        name = rng.capitals(rng.between(2, 4)) + rng.one("||25|24")
    if rng.chance(0.2):
        name += rng.one(" |") + syllables(rng, 1, 3)
    if rng.chance(0.75) or len(name) < 3:
        name += rng.one(" |") + listed(rng, "ko_trades")
    if locale == "kr" and rng.chance(0.4):
        branch = hangul_word(rng, "ko_roads", 0.3) + rng.one("점|점|역점|본점|2호점")
        name += rng.one(" {}| {}|({})").format(branch)
    if locale == "kr" and rng.chance(0.15):
        name = rng.one("(주){}|{}(주)|주식회사 {}").format(name)
    return name


def item(rng: Rng, locale: str) -> str:
    """The name of something bought, sometimes with its size."""
    plain = locale in ("en", "ko")
    if is_korean(locale) and rng.chance(0.95):
        name, sizes = hangul_word(rng, "ko_goods", 0.45), "ko_sizes"
        if rng.chance(0.4):
            name = (
                hangul_word(rng, "ko_qualities", 0.45)
                + rng.one(" | |" if plain else " | |||)")
                + name
            )
    else:
        name, sizes = _latin_item(rng, locale, plain), "sizes"
    if rng.chance(0.05 if plain else 0.25):
        name += rng.one(" | |") + listed(rng, sizes).format(rng.number(3))
    return name


def _latin_item(rng: Rng, locale: str, plain: bool) -> str:
    dish = locale in ("my", "id") and rng.chance(0.6)
    words = [latin_word(rng, "dishes" if dish else "goods", 0.5)]
    for _ in range(rng.pick((0, 1, 1) if plain else (0, 1, 1, 1, 2, 2))):
        words.insert(0, latin_word(rng, "dishes" if dish else "qualities", 0.5))
    if not plain and rng.chance(0.15):
        words = [_abbreviated(word) for word in words]
    joint = " " if plain or rng.chance(0.93) else rng.one("/|-| & |.| w/ |+")
    return joint.join(words)


def _abbreviated(word: str) -> str:
    return word[0] + "".join(letter for letter in word[1:] if letter not in "aeiou")[:4]


def person(rng: Rng, locale: str) -> str:
    """An owner or a cashier."""
    if is_korean(locale):
        given = listed(rng, "ko_first_names") if rng.chance(0.4) else syllables(rng, 2, 2)
        return listed(rng, "ko_surnames") + given
    return latin_word(rng, "first_names", 0.7)
