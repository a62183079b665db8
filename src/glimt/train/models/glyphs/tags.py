"""What can be said of a glyph. The order of each list is that of stored weights."""

#: The field that a glyph is a character of. Labels, currency signs and separators have none.
ROLES = (
    *("none", "store", "addr", "phone", "date", "time"),
    *("subtotal", "tax", "total", "payment", "paid", "change"),
    *("name", "unit_price", "quantity", "amount"),  # of an item; its total is its amount
)
#: `price` is on a unit price, and on an item's total where that stands for one.
FLAGS = ("begins", "spaced", "street_no", "road_name", "price")
MOST_ROWS = 11
