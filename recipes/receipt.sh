#!/usr/bin/env bash
# Rebuilds the bundled question model from scratch, into OUT/run and OUT/release.
#
#     recipes/receipt.sh OUT [FONTS]
#
# Every picture is synthetic, so the only data is FONTS: a folder that is searched for the fonts in
# src/glimt/synth/receipt/data/faces.toml. It defaults to the system's font folders.
#
# glimt doesn't ship most of those fonts; docs/training-receipts.md has the command that installs
# them. Without them the receipts are printed in glimt's own 20 fonts alone, and the model reads
# fewer kinds of print.
#
# Run it again to resume. STEPS=200 makes a short trial.
set -euo pipefail

out=${1:?usage: recipes/receipt.sh OUT [FONTS]}
if (($# > 1)); then
    [[ -d $2 ]] || { echo "$2 is not a folder of fonts." >&2; exit 2; }
    export GLIMT_FONTS=$2
fi

glimt train receipt --out "$out/run" --size glyphs --batch 12 --steps "${STEPS:-8000}"
glimt export "$out/run" "$out/release" --precision int8
