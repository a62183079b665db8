"""Moved to `glimt.train.data`."""

from glimt.train.data import VALIDATION_SEED, echoed, hold_out, shuffled, unusable

__all__ = ["VALIDATION_SEED", "echoed", "hold_out", "shuffled", "unusable"]
