"""Synthetic lines of Korean and English text."""

HEIGHT = 32
#: Crops are widened this much, which leaves double-height digits enough frames.
STRETCH = 1.125
