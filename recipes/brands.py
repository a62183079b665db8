"""Writes the list of chains from OpenStreetMap's name-suggestion-index.

    npm pack name-suggestion-index && tar xzf name-suggestion-index-*.tgz
    python recipes/brands.py package/dist/json/nsi.json

The tagger was trained with the present list, so train it again after a large change.
"""

import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import wordfreq

from glimt.receipt.locales import brands, words

#: By the last part of the index's path. Any other shop is `shopping`.
KINDS = {
    "dining": "restaurant cafe fast_food bar pub ice_cream bakery coffee pastry food_court",
    "groceries": "supermarket convenience greengrocer butcher wholesale frozen_food deli alcohol "
    "beverages health_food dairy seafood kiosk",
    "fuel": "fuel charging_station",
    "transport": "car_rental car_sharing bicycle_rental taxi train subway light_rail ferry tram",
    "parking": "parking",
    "lodging": "hotel motel hostel guest_house",
    "health": "pharmacy clinic dentist doctors optician hearing_aids medical_supply",
    "services": "post_office hairdresser beauty laundry dry_cleaning car_repair car_wash copyshop "
    "telecommunication fitness_centre travel_agency storage_rental",
    "other": "cinema theme_park bowling_alley amusement_arcade",
}
NAMES = ("brand", "name", "brand:en", "official_name", "short_name", "network", "operator")
COMMON = 4.9  # a word's Zipf frequency, above which it says nothing of a chain


def is_telling(name):
    key = brands.key(name)
    if len(key.encode()) < 3 or key.isdigit() or any(words.meanings((key,))[0]):
        return bool(re.fullmatch(r"\w ?& ?\w|[A-Z]{2}", name))
    languages = ("en", "de", "fr", "es", "it", "pt", "nl")
    return all(wordfreq.zipf_frequency(key, each, "small") < COMMON for each in languages)


def main(index):
    kinds = {path: kind for kind, paths in KINDS.items() for path in paths.split()}
    spellings, categories, countries = {}, defaultdict(Counter), defaultdict(set)
    for path, listed in json.loads(Path(index).read_bytes())["nsi"].items():
        tree, group, last = path.split("/")
        kind = kinds.get(last, "shopping" if group == "shop" else None)
        if kind is None or (tree == "operators" and kind not in ("parking", "services")):
            continue
        for item in listed["items"]:
            places = [each for each in item["locationSet"]["include"] if isinstance(each, str)]
            codes = {re.match(r"[a-z]{2}(?=-|$)|", each)[0].upper() or "*" for each in places}
            for name in filter(is_telling, filter(None, map(item["tags"].get, NAMES))):
                if len(name) <= 40 and not re.search("[;\t]", name):
                    key = brands.key(name)
                    spellings.setdefault(key, name)
                    categories[key][kind] += 1
                    countries[key] |= {"GB" if code == "UK" else code for code in codes} or {"*"}
    rows = (
        (key, name, categories[key].most_common(1)[0][0], " ".join(sorted(countries[key])))
        for key, name in sorted(spellings.items())
    )
    brands.FILE.write_bytes(lzma.compress("\n".join(map("\t".join, rows)).encode()))


if __name__ == "__main__":
    main(sys.argv[1])
