"""Reads LaTeX math into a tree."""

from glimt.synth.formula.text.latex.parser import parse
from glimt.synth.formula.text.latex.tokens import Macro, definitions

__all__ = ["Macro", "definitions", "parse"]
