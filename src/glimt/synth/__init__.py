"""Generators of labelled training pictures. None of them imports torch."""
