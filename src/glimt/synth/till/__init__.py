"""The text of receipts from many countries, as a recogniser reads it, with each word's role.

sheet                        rows of marked text, and the recogniser's faults
style                        a country, a language, a kind of business and a till's habits
head, goods, sums            the parts of a receipt
generator                    whole receipts, card slips and invoices
"""
