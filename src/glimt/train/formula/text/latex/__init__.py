"""Reads LaTeX math into a tree."""

from glimt.train.formula.text.latex.parser import parse
from glimt.train.formula.text.latex.tokens import Macro, definitions

__all__ = ["Macro", "definitions", "parse"]
