"""Keeps text from being run by a spreadsheet."""


def inert(text: str) -> str:
    """A CSV cell that no spreadsheet will take for a formula."""
    runs = text[:1] in ("\t", "\r", "\n") or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if runs else text
