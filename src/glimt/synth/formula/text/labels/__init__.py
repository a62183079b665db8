"""The one Typst spelling of a formula, which depends only on what a reader can see.

A row is flattened into items (`spelling`), brackets and bars are paired (`pairing`), and the items
are joined with canonical spaces (`spacing`). Trained weights depend on every detail of this.
"""

from glimt.synth.formula.text.labels.spelling import label_of

__all__ = ["label_of"]
