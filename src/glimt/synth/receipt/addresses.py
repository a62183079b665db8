"""Addresses and phone numbers."""

from dataclasses import dataclass

from glimt.synth.receipt.words import is_korean, latin_word, listed, made_up, romanised, syllables
from glimt.synth.rng import Rng


@dataclass(frozen=True, slots=True)
class Address:
    """An address in the parts between which a printer likes to break lines."""

    parts: list[str]
    #: The true house number and road name (empty if it has none), to check the operations against.
    number: str
    road: str


def phone(rng: Rng, locale: str) -> str:
    """A phone number as it is printed there."""
    return rng.fill(listed(rng, "phones_en" if locale == "ko" else f"phones_{locale}"))


def address(rng: Rng, locale: str, long: bool) -> Address:
    """An address; a `long` one also names a building, a floor or a unit."""
    if is_korean(locale):
        return _korean(rng, locale, long)
    if locale == "en":
        return _romanised(rng)
    styles = {"us": _american, "uk": _british, "eu": _european, "my": _malaysian, "id": _indonesian}
    return styles[locale](rng, long)


def _house_number(rng: Rng) -> str:
    return rng.number(4) if rng.chance(0.3) else str(rng.between(1, 999))


def _road_word(rng: Rng) -> str:
    return latin_word(rng, rng.one("surnames|road_words"), 0.5)


def _romanised(rng: Rng) -> Address:
    number = _house_number(rng)
    road = f"{romanised(rng)} {rng.one('St.|St.|St.|St.|Rd.|Ave.|Street|Road')}"
    city = listed(rng, "roman_cities") if rng.chance(0.6) else romanised(rng)
    return Address([f"{city} {romanised(rng)}", f"{road} {number}"], number, road)


def _american(rng: Rng, long: bool) -> Address:
    number = rng.number(5) if rng.chance(0.4) else str(rng.between(100, 9999))
    side = rng.one("|||||N |S. |W |E. |North |West ")
    road = f"{side}{_road_word(rng)} {listed(rng, 'us_roads')}"
    suite = rng.one(" Suite | Ste | #|, Unit ") + rng.number(3) if long or rng.chance(0.15) else ""
    comma = rng.one("||,")
    parts = [f"{number} {road}{suite}{comma}"]
    if long:
        parts.append(listed(rng, "us_centres").format(_road_word(rng)) + comma)
    town = f"{latin_word(rng, 'us_towns', 0.35)}{rng.one(',|,|')} {listed(rng, 'us_states')}"
    code = rng.fill(rng.one(" 99999| 99999| 99999| 99999|, 99999| 99999-9999|"))
    return Address([*parts, town + code], number, road)


def _british(rng: Rng, long: bool) -> Address:
    number, road, comma = (
        rng.number(3),
        f"{_road_word(rng)} {listed(rng, 'uk_roads')}",
        rng.one(",|"),
    )
    parts = [f"{number} {road}{comma}"]
    if long:
        parts.append(
            f"{_road_word(rng)} {rng.one('Retail Park|Shopping Centre|Industrial Estate')}{comma}"
        )
    parts += [
        latin_word(rng, "uk_towns", 0.5) + comma,
        rng.fill(rng.one("^^9 9^^|^9 9^^|^^99 9^^")),
    ]
    return Address(parts, number, road)


def _european(rng: Rng, long: bool) -> Address:
    number, road, comma = (
        rng.number(3),
        listed(rng, "eu_roads").format(_road_word(rng)),
        rng.one(",|"),
    )
    centre = [f"{made_up(rng)} {rng.one('Center|Passage|Galerie')}{comma}"] if long else []
    town = f"{rng.fill(rng.one('99999|9999|9999 ^^'))} {latin_word(rng, 'eu_towns', 0.5)}"
    return Address([*centre, f"{road} {number}{comma}", town], number, road)


def _malaysian(rng: Rng, long: bool) -> Address:
    number = rng.number(3) + rng.fill(rng.one("|||||-9|^"))
    kind = rng.one("Jalan|Jalan|Jalan|Jln|Lorong|Persiaran")
    road = f"{kind} {latin_word(rng, 'my_places', 0.55)}"
    road += rng.fill(rng.one("| 9| 99| 9/9| 9/99| ^9/9"))
    lead = rng.one("No. |No.|No |No: |Lot |Lot ||") + number + rng.fill(rng.one(",|,|,|,|| & 99,"))
    if long:
        floor = rng.fill(rng.one("Ground Floor|Lower Ground Floor|Level 9|Tingkat 9|Block ^"))
        building = listed(rng, "my_buildings").format(latin_word(rng, "my_places", 0.55))
        parts = [f"{lead} {floor},", f"{building},", f"{road},"]
    else:
        parts = [f"{lead} {road},"]
    if rng.chance(0.65):
        parts.append(
            f"{rng.one('Taman|Taman|Bandar|Tmn|Kg.|Desa')} {latin_word(rng, 'my_places', 0.55)},"
        )
    town = f"{rng.digits(4)}0 {latin_word(rng, 'my_towns', 0.7)}"
    parts += [town + ",", listed(rng, "my_states")] if rng.chance(0.6) else [town]
    parts[-1] += rng.one(".|")
    return Address(parts, number, road)


def _indonesian(rng: Rng, long: bool) -> Address:
    number = rng.number(3)
    kind = rng.one("Jl.|Jl.|Jl|Jalan|Jln.")
    road = f"{kind} {latin_word(rng, 'id_streets', 0.5)}{rng.one('|| Raya')}"
    parts = [f"{road} {rng.one('No.|No. |No ')}{number}{rng.one(',|')}"]
    for _ in range(2 if long else rng.chance(0.3)):
        parts.append(
            f"{rng.fill(rng.one('RT 09/RW 09,|Blok ^9,|Lt. 9,|Kec.|Kel.'))} {made_up(rng)}"
        )
    return Address(
        [*parts, latin_word(rng, "id_cities", 0.7) + rng.fill(rng.one("| 19999"))], number, road
    )


def _korean(rng: Rng, locale: str, long: bool) -> Address:
    city = listed(rng, "ko_cities").split()[0]  # without the borough that some come with
    if rng.chance(0.35):
        city = syllables(rng, 2, 3) + rng.one("시|시|군")
    borough = listed(rng, "ko_boroughs") if rng.chance(0.6) else syllables(rng, 1, 3) + "구"
    road = (listed(rng, "ko_roads") if rng.chance(0.2) else syllables(rng, 2, 3)) + rng.one(
        "길|길|로|로|대로"
    )
    number = _house_number(rng)
    if locale == "ko":
        city = listed(rng, "ko_regions") if rng.chance(0.25) else city
        return Address([f"{city} {borough}", f"{road} {number}"], number, road)
    if road.endswith("로") and rng.chance(0.3):
        road += rng.number(3) + rng.one("길|번길")
    if rng.chance(0.2):
        number += "-" + rng.number(2)
    district = (
        f"{listed(rng, 'ko_regions')} {rng.pick((borough, borough, city, f'{city} {borough}'))}"
    )
    town = syllables(rng, 2, 2) + rng.one("동|동|동|1동|2가|읍|면")
    if rng.chance(0.2) and not long:
        return Address([district, f"{town} {number}{rng.one('||번지')}"], number, "")
    parts = [district, f"{road} {number}"]
    building = listed(rng, "ko_buildings").format(syllables(rng, 2, 4))
    floor = rng.fill(rng.one("1층|2층|지하1층|109호|1층 109호|9층 909~909호"))
    if long:
        parts[1] += ","
        parts += (
            [floor, f"({town}, {building})"] if rng.chance(0.5) else [building, floor, f"({town})"]
        )
        return Address(parts, number, road)
    if rng.chance(0.3):
        parts[1] += rng.one(",|")
        parts.append(rng.pick((floor, floor, building)))
    if rng.chance(0.25):
        parts.append(f"({town})")
    return Address(parts, number, road)
