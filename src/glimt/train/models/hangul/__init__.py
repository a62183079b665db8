"""Training and export of the Korean and English line recogniser."""
