"""The `glyphs` size: TinyReceiptVQA's inputs and outputs, from a network that a CPU can train.

It detects each printed character, classifies it, puts the characters in reading order, tags each
with the field that it belongs to, and writes its answer by pointing at them.
"""
