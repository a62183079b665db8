"""The table of what can be asked.

An intent `needs` one slot from each of its groups, and `may` have some others. A question with any
slot beyond those does not fit it. A slot holds one value, or several if it is marked with `+`.
The order of the rows means nothing: of those that fit, the one that needs most is meant.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from glimt.receipt.questions import amount_queries as amount
from glimt.receipt.questions import field_queries as field
from glimt.receipt.questions import item_queries as item
from glimt.receipt.questions.query import Query
from glimt.receipt.questions.slots import Slots

#: These fit anywhere. What they take for granted is checked where it arises.
_IDLE = "what listed get whole thing this_store+ inside bottom coin+"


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
_ADJUSTED = f"{_SUM} charge including+ less+ net"
_PICK = "mention+|unknown+|place+|span+|pick+"
_ROWS = "mention+ unknown+ place+ span+ pick+ without+ limit+ rank item buy all kinds size"
_CELLS = f"{_ROWS} how_much amount price total pay sum unit each average vessel denomination"
_TAXED = f"{_CELLS} charge less including net"
_COSTS = "item amount price pay unit each total buy"

INTENTS = (
    # The seller
    Intent("store|store_name", "store store_name called top " + _SALE, field.store),
    Intent("where|seller", "store_name called amount " + _SALE.replace("store", ""), field.store),
    Intent("who|seller store", "called store_name " + _SALE, field.store),
    Intent("called top", "", field.store),
    Intent("where store buy|pay|called|store_name", "called store_name " + _SALE, field.store),
    Intent("branch", "called where " + _SALE, field.branch),
    Intent("where store", "", field.address),
    Intent("address", "where store which all top buy", field.address),
    Intent("street_no", "address store numeral which how_much", field.street_no),
    Intent("road_name|address numeral", "road_name address store which", field.street_no),
    Intent("road_name", "address store called which where", field.road_name),
    Intent("area", "address road_name called where numeral how_many " + _SALE, field.area),
    Intent("phone", "store numeral digit which all top where how", field.phone),
    Intent("area_code", "phone store numeral which how_many", field.area_code),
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
    Intent("field", "numeral called where how address amount price top " + _SALE, field.plain),
    Intent("payment", "which how pay buy kinds amount", field.plain),
    Intent("card", "digit span place last_four which pay buy numeral", field.card),
    Intent(
        "method|payment digit|span|place|last_four|numeral",
        "card digit span place last_four numeral which pay buy",
        field.card,
    ),
    Intent("label", "numeral called who seller which where when store buy pay method", field.line),
    Intent(
        "label how_many|how_much", "how_many all total pieces buy store", field.how_many_of_line
    ),
    Intent("unknown", "numeral called who which when", field.line),
    # Amounts
    Intent(f"{_MONEY}|sum", f"{_SUM} item same size", amount.total),
    Intent(f"{_MONEY} method", _SUM, amount.paid_by),
    Intent("charge method", f"{_SUM} with_after", amount.paid_by),
    Intent("charge", f"{_SUM} with with_after", amount.charge),
    Intent("charge how_many", "kinds item pay", amount.tax_count),
    Intent("charge rate", f"{_SUM} which kinds", amount.tax_rate),
    Intent("charge+ sum", f"{_SUM} and same", amount.added),
    Intent("charge+ and total|all how_much", f"{_SUM} and", amount.added),
    Intent("including+|less+|net", f"{_ADJUSTED} method item size", amount.adjusted),
    Intent("how_much|polar more than charge+", "total pay amount", amount.compared),
    Intent("difference charge+", f"{_SUM} between and", amount.gap),
    # Amounts with a number that the question gives
    Intent(
        "split|evenly|each heads|evenly",
        f"{_ADJUSTED} split heads evenly people share each between label average",
        amount.split,
    ),
    Intent(
        "percent charge+|including|total|less|net|suggested",
        f"{_ADJUSTED} charge+ suggested and",
        amount.percentage,
    ),
    Intent(
        "limit|cardinal charge+|including", f"{_SUM} charge+ including method and", amount.supposed
    ),
    Intent("allowance how_much", f"{_SUM} charge", amount.margin),
    # Items
    Intent(
        "item|buy|get|rank|limit+|without+|place+|span+|pick",
        f"{_ROWS} which called or between",
        item.names,
    ),
    Intent("listed", "all", item.listed),
    Intent("mention which|called|kinds", "buy kinds", item.names),
    Intent("mention digit|numeral item", "which", item.position),
    Intent("mention+", "all", item.named),
    Intent("place+ char item", "called which", item.first_character),
    Intent(
        "how_many|quantity",
        f"{_ROWS} how_many quantity pieces vessel sum total how_much price each repeats pay",
        item.number,
    ),
    Intent(
        f"{_MONEY}|unit|each|sum|average|net|less|including|charge {_PICK}|limit+|without+|rank",
        _TAXED,
        amount.of_items,
    ),
    Intent(f"{_MONEY}|sum|average item|unit sum|total|all|average", _TAXED, item.amount),
    Intent("average amount|price", "how_much each pay", item.amount),
    Intent(
        f"times quantity price|unit {_PICK}", "item how_much amount price unit total", item.product
    ),
    Intent(f"difference item|{_PICK}", f"{_CELLS} between", item.difference),
    Intent(f"how_much more|dearer rival {_PICK}", _CELLS, item.difference),
    Intent(
        "same item|thing|mention+|unknown amount|price|unit|polar",
        f"{_COSTS} mention+ place+ span all which polar",
        item.same_price,
    ),
    # Yes or no
    Intent("polar method", "pay buy store", field.is_paid_by),
    Intent("polar denomination", "pay field price amount total", field.is_in_currency),
    Intent("polar moment+|cardinal", "moment+ cardinal buy pay date time or", field.is_at),
    Intent("moment+ or", "buy pay date time which calendar", field.is_at),
    Intent("polar charge percent", "rate pay", amount.is_taxed_at),
    Intent("polar unknown", "store address area road_name buy", field.is_located),
    Intent("polar label", "numeral called store", field.line),
    Intent(
        "polar label|field|card|method cardinal|unknown",
        "card method numeral called place buy pay",
        field.is_value,
    ),
    Intent("fact+", "polar or buy pay item method store", field.is_so),
    Intent("polar trade", "buy", field.is_of_trade),
    Intent("polar this_store", "buy store called store_name", field.is_this_store),
    Intent(
        "polar charge|field|card|phone|address|date|time",
        "pay store sum amount total numeral",
        field.is_there,
    ),
    Intent("polar including", "total price amount item pay", amount.is_included),
    Intent("polar charge inside", "total price amount item pay", amount.is_included),
    Intent("polar same|sum charge+|item total|charge+", f"{_SUM} same and item", amount.is_sum),
    Intent("polar correct charge", "amount get", amount.adds_up),
    Intent("polar correct|sum", f"{_SUM} correct", amount.adds_up),
    Intent("polar limit+", f"charge {_SUM}", amount.is_within),
    Intent("polar allowance", f"charge {_SUM}", amount.is_allowed),
    Intent(
        f"polar limit+ item|thing|each|same|{_PICK}",
        f"{_COSTS} {_PICK.replace('|', ' ')} all sum same",
        item.is_within,
    ),
    Intent("polar size", "item kinds buy total all", item.is_so_many),
    Intent("polar mention+|unknown", "buy pay item all with", item.is_bought),
    Intent(f"polar more|dearer rival {_PICK}", _COSTS, item.is_dearer),
    Intent("polar rank mention", "item buy", item.is_ranked),
)
