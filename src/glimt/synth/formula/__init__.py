"""Synthetic formulas: their text, and their typeset pictures."""
