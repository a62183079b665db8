"""What countries print on receipts. Babel and phonenumbers know most of it; the rest is data here.

Everything in this package works on plain text, and knows nothing of pictures or rows.
"""
