"""Training and export of TinyReceiptVQA."""
