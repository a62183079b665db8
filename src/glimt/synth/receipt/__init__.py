"""Synthetic receipts with questions, targets and the place of every printed character.

words, names, addresses, money, dates     what a receipt says
layout (header, table, totals)            its lines on a character grid: a `Page`
typeface, printer, camera                 ink on paper, and a picture of it
facts, tasks, phrasing                    what the picture shows, and questions about that
"""

from glimt.synth.receipt.generator import Generator, Question, Receipt, augmented

__all__ = ["Generator", "Question", "Receipt", "augmented"]
