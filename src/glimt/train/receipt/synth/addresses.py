"""Addresses and phone numbers."""

from dataclasses import dataclass

from glimt.train.dice import Dice
from glimt.train.receipt.synth.words import (
    is_korean,
    latin_word,
    listed,
    made_up,
    romanised,
    syllables,
)


@dataclass(frozen=True, slots=True)
class Address:
    """An address in the parts between which a printer likes to break lines."""

    parts: list[str]
    #: The true house number and road name (empty if it has none), to check the operations against.
    number: str
    road: str


def phone(dice: Dice, locale: str) -> str:
    """A phone number as it is printed there."""
    return dice.fill(listed(dice, "phones_en" if locale == "ko" else f"phones_{locale}"))


def address(dice: Dice, locale: str, long: bool) -> Address:
    """An address; a `long` one also names a building, a floor or a unit."""
    if is_korean(locale):
        return _korean(dice, locale, long)
    if locale == "en":
        return _romanised(dice)
    return {"us": _american, "uk": _british, "eu": _european, "my": _malaysian, "id": _indonesian}[
        locale
    ](dice, long)


def _house_number(dice: Dice) -> str:
    return dice.number(4) if dice.chance(0.3) else str(dice.between(1, 999))


def _road_word(dice: Dice) -> str:
    return latin_word(dice, dice.one("surnames|road_words"), 0.5)


def _romanised(dice: Dice) -> Address:
    number = _house_number(dice)
    road = f"{romanised(dice)} {dice.one('St.|St.|St.|St.|Rd.|Ave.|Street|Road')}"
    city = listed(dice, "roman_cities") if dice.chance(0.6) else romanised(dice)
    return Address([f"{city} {romanised(dice)}", f"{road} {number}"], number, road)


def _american(dice: Dice, long: bool) -> Address:
    number = dice.number(5) if dice.chance(0.4) else str(dice.between(100, 9999))
    side = dice.one("|||||N |S. |W |E. |North |West ")
    road = f"{side}{_road_word(dice)} {listed(dice, 'us_roads')}"
    suite = (
        dice.one(" Suite | Ste | #|, Unit ") + dice.number(3) if long or dice.chance(0.15) else ""
    )
    comma = dice.one("||,")
    parts = [f"{number} {road}{suite}{comma}"]
    if long:
        parts.append(listed(dice, "us_centres").format(_road_word(dice)) + comma)
    town = f"{latin_word(dice, 'us_towns', 0.35)}{dice.one(',|,|')} {listed(dice, 'us_states')}"
    code = dice.fill(dice.one(" 99999| 99999| 99999| 99999|, 99999| 99999-9999|"))
    return Address([*parts, town + code], number, road)


def _british(dice: Dice, long: bool) -> Address:
    number, road, comma = (
        dice.number(3),
        f"{_road_word(dice)} {listed(dice, 'uk_roads')}",
        dice.one(",|"),
    )
    parts = [f"{number} {road}{comma}"]
    if long:
        parts.append(
            f"{_road_word(dice)} {dice.one('Retail Park|Shopping Centre|Industrial Estate')}{comma}"
        )
    parts += [
        latin_word(dice, "uk_towns", 0.5) + comma,
        dice.fill(dice.one("^^9 9^^|^9 9^^|^^99 9^^")),
    ]
    return Address(parts, number, road)


def _european(dice: Dice, long: bool) -> Address:
    number, road, comma = (
        dice.number(3),
        listed(dice, "eu_roads").format(_road_word(dice)),
        dice.one(",|"),
    )
    centre = [f"{made_up(dice)} {dice.one('Center|Passage|Galerie')}{comma}"] if long else []
    town = f"{dice.fill(dice.one('99999|9999|9999 ^^'))} {latin_word(dice, 'eu_towns', 0.5)}"
    return Address([*centre, f"{road} {number}{comma}", town], number, road)


def _malaysian(dice: Dice, long: bool) -> Address:
    number = dice.number(3) + dice.fill(dice.one("|||||-9|^"))
    kind = dice.one("Jalan|Jalan|Jalan|Jln|Lorong|Persiaran")
    road = f"{kind} {latin_word(dice, 'my_places', 0.55)}"
    road += dice.fill(dice.one("| 9| 99| 9/9| 9/99| ^9/9"))
    lead = (
        dice.one("No. |No.|No |No: |Lot |Lot ||") + number + dice.fill(dice.one(",|,|,|,|| & 99,"))
    )
    if long:
        floor = dice.fill(dice.one("Ground Floor|Lower Ground Floor|Level 9|Tingkat 9|Block ^"))
        building = listed(dice, "my_buildings").format(latin_word(dice, "my_places", 0.55))
        parts = [f"{lead} {floor},", f"{building},", f"{road},"]
    else:
        parts = [f"{lead} {road},"]
    if dice.chance(0.65):
        parts.append(
            f"{dice.one('Taman|Taman|Bandar|Tmn|Kg.|Desa')} {latin_word(dice, 'my_places', 0.55)},"
        )
    town = f"{dice.digits(4)}0 {latin_word(dice, 'my_towns', 0.7)}"
    parts += [town + ",", listed(dice, "my_states")] if dice.chance(0.6) else [town]
    parts[-1] += dice.one(".|")
    return Address(parts, number, road)


def _indonesian(dice: Dice, long: bool) -> Address:
    number = dice.number(3)
    kind = dice.one("Jl.|Jl.|Jl|Jalan|Jln.")
    road = f"{kind} {latin_word(dice, 'id_streets', 0.5)}{dice.one('|| Raya')}"
    parts = [f"{road} {dice.one('No.|No. |No ')}{number}{dice.one(',|')}"]
    for _ in range(2 if long else dice.chance(0.3)):
        parts.append(
            f"{dice.fill(dice.one('RT 09/RW 09,|Blok ^9,|Lt. 9,|Kec.|Kel.'))} {made_up(dice)}"
        )
    return Address(
        [*parts, latin_word(dice, "id_cities", 0.7) + dice.fill(dice.one("| 19999"))], number, road
    )


def _korean(dice: Dice, locale: str, long: bool) -> Address:
    city = (
        listed(dice, "ko_cities")
        if dice.chance(0.65)
        else syllables(dice, 2, 3) + dice.one("시|시|군")
    )
    borough = listed(dice, "ko_boroughs") if dice.chance(0.6) else syllables(dice, 1, 3) + "구"
    road = (listed(dice, "ko_roads") if dice.chance(0.2) else syllables(dice, 2, 3)) + dice.one(
        "길|길|로|로|대로"
    )
    number = _house_number(dice)
    if locale == "ko":
        city = listed(dice, "ko_regions") if dice.chance(0.25) else city
        return Address([f"{city} {borough}", f"{road} {number}"], number, road)
    if road.endswith("로") and dice.chance(0.3):
        road += dice.number(3) + dice.one("길|번길")
    if dice.chance(0.2):
        number += "-" + dice.number(2)
    district = (
        f"{listed(dice, 'ko_regions')} {dice.pick((borough, borough, city, f'{city} {borough}'))}"
    )
    town = syllables(dice, 2, 2) + dice.one("동|동|동|1동|2가|읍|면")
    if dice.chance(0.2) and not long:
        return Address([district, f"{town} {number}{dice.one('||번지')}"], number, "")
    parts = [district, f"{road} {number}"]
    building = listed(dice, "ko_buildings").format(syllables(dice, 2, 4))
    floor = dice.fill(dice.one("1층|2층|지하1층|109호|1층 109호|9층 909~909호"))
    if long:
        parts[1] += ","
        parts += (
            [floor, f"({town}, {building})"] if dice.chance(0.5) else [building, floor, f"({town})"]
        )
        return Address(parts, number, road)
    if dice.chance(0.3):
        parts[1] += dice.one(",|")
        parts.append(dice.pick((floor, floor, building)))
    if dice.chance(0.25):
        parts.append(f"({town})")
    return Address(parts, number, road)
