"""Lines of Korean and English text, cropped from synthetic receipts."""

from glimt.synth.lines.generator import HEIGHT, STRETCH, Line, augmented, crops

__all__ = ["HEIGHT", "STRETCH", "Line", "augmented", "crops"]
