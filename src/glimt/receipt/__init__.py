"""Receipts: the record, its two readers, and questions about it."""
