"""The text side of formula training: labels to learn, and Typst sources to render them from."""

from glimt.synth.formula.text.lexemes import tokenize
from glimt.synth.formula.text.sampler import Sampler
from glimt.synth.formula.text.source import PREAMBLE

__all__ = ["PREAMBLE", "Sampler", "tokenize"]
