"""Paragraphs, pages and papers into Typst."""
