#!/usr/bin/env bash
# Trains the bundled layout model from scratch, into OUT/run and OUT/release.
#
#     recipes/layout.sh OUT [PROSE [FONTS]]
#
# Every picture is synthetic. glimt ships neither input. Give "" for one that you lack.
#
# PROSE    Real paragraphs with their math, in the format that docs/training-layout.md gives. The
#          bundled model had about 40,000. Without them a page's prose is random words, and the
#          model tells inline math from prose less well.
# FONTS    A folder with OpenType math fonts, as for recipes/formula.sh. The text and handwriting
#          fonts that docs/training-layout.md lists are used if they are installed.
#
# Run it again to resume. STEPS=200 makes a short trial. The default takes 12 minutes on an H100,
# or about two hours on one core.
set -euo pipefail

out=${1:?usage: recipes/layout.sh OUT [PROSE [FONTS]]}
options=(--batch 48 --reuse 2 --seed 32 --steps "${STEPS:-22000}")
[[ -z ${2:-} ]] || options+=(--corpus "$2")
[[ -z ${3:-} ]] || options+=(--font "$3")

glimt train layout --out "$out/run" "${options[@]}"
glimt export "$out/run" "$out/release"
