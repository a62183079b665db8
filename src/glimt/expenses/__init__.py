"""Many receipts: their duplicates, their sums, and workbooks and ledgers of them."""
