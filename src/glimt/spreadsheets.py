"""Keeps text from being run by a spreadsheet."""


def inert(text: str) -> str:
    """A CSV cell that no spreadsheet will take for a formula."""
    runs = text[:1] in ("\t", "\r", "\n") or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if runs else text


def uninert(cell: str) -> str:
    """The text of a cell that may have been made `inert`."""
    return cell[1:] if inert(cell[1:]) == cell else cell
