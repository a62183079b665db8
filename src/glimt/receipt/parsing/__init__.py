"""The reader of whole receipts: a picture -> text lines -> rows -> a record."""
