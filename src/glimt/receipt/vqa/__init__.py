"""TinyReceiptVQA: a small model that answers questions about a compact receipt."""
