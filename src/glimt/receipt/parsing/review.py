"""Which values a person should check."""

import math
from collections.abc import Mapping

from glimt.receipt.fields import FIELDS
from glimt.receipt.sums import SUMMED

#: The least chance that the store, date, total, tax and currency outside `review` are all right.
TRUSTED = 0.7


def to_review(chances: Mapping[str, float], adds_up: bool = True) -> tuple[str, ...]:
    """`chances` has that of each key field which was found; `adds_up`, whether the charges do."""
    names = {name for name, field in FIELDS.items() if field.is_key and name not in chances}
    if not adds_up:
        names.update(SUMMED)
    rest = sorted(chances.keys() - names, key=lambda name: (-chances[name], name))
    while math.prod(chances[name] for name in rest) < TRUSTED:
        names.add(rest.pop())
    return tuple(name for name in FIELDS if name in names)
