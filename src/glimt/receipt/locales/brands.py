"""Chains of shops, restaurants and the like, from OpenStreetMap's name-suggestion-index."""

import lzma
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from glimt.receipt.locales.words import fold

#: Written by recipes/brands.py: a line for each chain, with its key and then a Brand's fields.
FILE = Path(__file__).with_name("brands.tsv.xz")


class Brand(NamedTuple):
    name: str
    category: str
    countries: str  # ISO codes, parted by spaces; * stands for many


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def find(folded: str) -> Brand | None:
    """The chain of that key."""
    line = listed().get(folded)
    return Brand(*line.split("\t")) if line else None


@cache
def listed() -> dict[str, str]:
    lines = lzma.decompress(FILE.read_bytes()).decode().split("\n")
    return dict(line.split("\t", 1) for line in lines)
