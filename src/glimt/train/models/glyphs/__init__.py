"""The `glyphs` size: TinyReceiptVQA's inputs and outputs, from a network that a CPU can train.

It finds each printed character, names it, puts the characters in reading order, tags each with the
field that it belongs to, and writes its answer by pointing at them.
"""
