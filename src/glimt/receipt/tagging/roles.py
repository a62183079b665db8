"""What a word of a receipt can be."""

from enum import IntEnum, auto


class Role(IntEnum):
    """In the order of the tagger's outputs. Labels, such as the word Total, are OTHER."""

    OTHER = 0
    STORE = auto()
    STORE_GOES_ON = auto()  # on the next row
    ADDRESS = auto()
    PHONE = auto()
    DATE = auto()
    TIME = auto()
    NUMBER = auto()
    TAX_ID = auto()
    CARD = auto()
    NAME = auto()  # of an item
    NAME_GOES_ON = auto()
    QUANTITY = auto()  # from here on, all are numbers
    UNIT_PRICE = auto()
    PRICE = auto()  # of an item's whole row
    DISCOUNT = auto()
    SUBTOTAL = auto()
    SUM = auto()  # any other sum on the way to the total, or without its tax
    SERVICE = auto()
    TIP = auto()
    ROUNDING = auto()
    RATE = auto()
    TAX = auto()  # at one rate
    TAX_SUM = auto()  # at all rates, or printed a second time
    TOTAL = auto()
    PAID = auto()
    CHANGE = auto()


ITEM_ROLES = [Role.NAME, Role.NAME_GOES_ON, Role.QUANTITY, Role.UNIT_PRICE, Role.PRICE]
MONEY_ROLES = [role for role in Role if role >= Role.PRICE and role is not Role.RATE]
