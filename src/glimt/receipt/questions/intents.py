"""The table of what can be asked.

An intent `needs` one slot from each of its groups, and `may` have some others. A question with any
slot beyond those does not fit it. A slot holds one value, or several if it is marked with `+`.
The order of the rows means nothing: of those that fit, the one that needs most is meant.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from glimt.receipt.questions import field_queries as field
from glimt.receipt.questions import item_queries as item
from glimt.receipt.questions.query import Query
from glimt.receipt.questions.slots import Slots

#: These fit anywhere. What they take for granted is checked where it arises.
_IDLE = "what listed get whole thing this_store coin+"


@dataclass(frozen=True)
class Intent:
    needs: str
    may: str
    #: Gives None where the values in the slots make no sense together.
    build: Callable[[Slots], Query | None]

    @cached_property
    def groups(self) -> list[set[str]]:
        return [set(group.split("|")) for group in self.needs.replace("+", "").split()]

    @cached_property
    def _takes(self) -> set[str]:
        return set(f"{self.needs.replace('|', ' ')} {self.may} {_IDLE}".split())

    def is_met(self, slots: Slots) -> bool:
        """Whether the question has all that this needs."""
        return all(slots.has(*group) for group in self.groups)

    def left_over(self, slots: Slots) -> set[str]:
        """The slots that this can't account for."""
        return {
            tag
            for tag in slots.tags
            if f"{tag}+" not in self._takes
            and (tag not in self._takes or len(slots.values(tag)) > 1)
        }


_SALE = "which buy pay item all store mention+"
_TEXT = "phone|address|store|store_name"
_OF_TEXT = "phone address store store_name called which numeral all how_much"
_MONEY = "how_much|amount|price|total|pay"
_SUM = "how_much amount price total pay sum all buy store denomination numeral"
_PICK = "mention+|unknown+|place+|span+"
_ROWS = "mention+ unknown+ place+ span+ without+ limit+ rank item buy all kinds"
_CELLS = f"{_ROWS} how_much amount price total pay sum unit each average vessel denomination"

INTENTS = (
    # The seller
    Intent("store|store_name", "store store_name called top " + _SALE, field.store),
    Intent("where|who", "store_name called amount " + _SALE.replace("store", ""), field.store),
    Intent("who store", "called store_name " + _SALE, field.store),
    Intent("where store buy|pay|called|store_name", "called store_name " + _SALE, field.store),
    Intent("where store", "", field.address),
    Intent("address", "where store which all top", field.address),
    Intent("street_no", "address store numeral which", field.street_no),
    Intent("road_name|address numeral", "road_name address store which", field.street_no),
    Intent("road_name", "address store called which where", field.road_name),
    Intent("area", "address called where numeral " + _SALE, field.area),
    Intent("phone", "store numeral which all top", field.phone),
    Intent("area_code", "phone store numeral which", field.area_code),
    Intent("store numeral", "which", field.phone),
    # Parts of its name, address or phone number
    Intent(f"{_TEXT} place", f"{_OF_TEXT} digit char length", field.character),
    Intent(f"{_TEXT} span|last_four", f"{_OF_TEXT} digit char last_four", field.characters),
    Intent(f"{_TEXT} place word", _OF_TEXT, field.word),
    Intent(
        f"{_TEXT} how_many|quantity digit|char", f"{_OF_TEXT} pieces total length", field.length
    ),
    Intent(f"{_TEXT} length", f"{_OF_TEXT} how_many pieces total", field.length),
    Intent("phone digit sum|total", f"{_OF_TEXT} each price", field.digit_sum),
    # When
    Intent("date|time|when", f"date time when top {_SALE}", field.moment),
    Intent("calendar", f"date when {_SALE}", field.calendar),
    # Any other field, or a labelled line
    Intent("field", "numeral called where address amount " + _SALE, field.plain),
    Intent("payment", "which pay buy kinds", field.plain),
    Intent("card", "digit span place last_four which pay numeral", field.card),
    Intent(
        "method|payment digit|span|place|last_four|numeral",
        "card digit span place last_four numeral which pay",
        field.card,
    ),
    Intent("label", "numeral called who which where store buy pay", field.line),
    Intent("label+ how_many", "all total pieces buy store", field.how_many_of_line),
    Intent("unknown", "numeral called who which when", field.line),
    # Amounts
    Intent(f"{_MONEY}|sum", f"{_SUM} item", field.total),
    Intent(f"{_MONEY} method", _SUM, field.paid_by),
    Intent("charge method", f"{_SUM} with_after", field.paid_by),
    Intent("charge", f"{_SUM} with with_after percent", field.charge),
    Intent("charge rate", f"{_SUM} which", field.tax_rate),
    Intent("charge+ sum", f"{_SUM} and", field.added),
    Intent("charge+ and total|all how_much", f"{_SUM} and", field.added),
    Intent("including+|less+|net", f"{_SUM} charge including+ less+ method", field.adjusted),
    Intent("split heads", f"{_SUM} evenly each between label", field.split),
    # Items
    Intent(
        "item|buy|get|rank|limit+|without+|place+|span+",
        f"{_ROWS} which called or between",
        item.names,
    ),
    Intent("mention which|called|kinds", "buy kinds", item.names),
    Intent("mention+", "", item.amount),
    Intent("place+ char item", "called which", item.first_character),
    Intent(
        "how_many|quantity",
        f"{_ROWS} how_many quantity pieces vessel sum total how_much price each",
        item.number,
    ),
    Intent(f"{_MONEY}|unit|each|sum|average {_PICK}|limit+|without+|rank", _CELLS, item.amount),
    Intent(f"{_MONEY}|sum|average item|unit sum|total|all|average", _CELLS, item.amount),
    Intent("average amount|price", "how_much each pay", item.amount),
    Intent(
        f"times quantity price|unit {_PICK}", "item how_much amount price unit total", item.product
    ),
    Intent(f"difference {_PICK}", f"{_CELLS} between", item.difference),
    Intent(f"how_much more|dearer rival {_PICK}", _CELLS, item.difference),
    # Yes or no
    Intent("polar method", "pay buy store", field.is_paid_by),
    Intent("polar denomination", "pay field price amount total", field.is_in_currency),
    Intent("polar day+|cardinal", "day+ cardinal buy pay date", field.is_on_day),
    Intent("polar charge percent", "rate pay", field.is_taxed_at),
    Intent("polar unknown", "store address", field.is_located),
    Intent("polar label", "numeral called store", field.line),
    Intent("polar this_store", "buy store called store_name", field.is_this_store),
    Intent(
        "polar charge|field|card|phone|address|date|time", "pay store sum amount", field.is_there
    ),
    Intent("polar limit+", f"charge {_SUM}", field.is_within),
    Intent("polar limit+ item|thing|mention", "item mention buy pay amount", item.is_within),
    Intent("polar mention+|unknown", "buy pay item all", item.is_bought),
    Intent(f"polar more|dearer rival {_PICK}", "item amount price pay", item.is_dearer),
    Intent("polar rank mention", "item buy", item.is_ranked),
)
