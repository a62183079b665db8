"""Exact lines and character error of a line recogniser on augmented synthetic lines.

    python benchmarks/hangul_lines.py [RELEASE]

The weights are read back from the release's graph. The lines depend on the installed fonts.
"""

import json
import sys

import torch

from glimt.train.models.hangul.recipe import HangulRecipe
from glimt.train.recipe import Options

LINES = 2000


def main() -> None:
    recipe = HangulRecipe.from_release(sys.argv[1] if sys.argv[1:] else None, Options())
    recipe.network.eval()
    with torch.no_grad():
        metrics = recipe.measure(recipe.fresh_lines(LINES))
    errors = 1 - metrics["characters"]
    print(json.dumps({"lines": LINES, "exact": metrics["exact"], "character_error": errors}))


if __name__ == "__main__":
    main()
