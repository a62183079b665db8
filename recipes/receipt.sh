#!/usr/bin/env bash
# Rebuilds the bundled question model from scratch, into OUT/run and OUT/release.
#
#     recipes/receipt.sh OUT [FONTS [RECORDS]]
#
# FONTS is a folder that is searched for the fonts in
# src/glimt/synth/receipt/data/faces.toml. It defaults to the system's font folders.
#
# glimt doesn't ship most of those fonts; docs/training-receipts.md has the command that installs
# them. Without them the receipts are printed in glimt's own 20 fonts alone, and the model reads
# fewer kinds of print.
#
# RECORDS are labelled real receipts, as for recipes/tagger.sh. A second run mixes their windows in.
# Without them every picture is synthetic, and real receipts are read less well.
#
# Run it again to resume. STEPS=200 makes a short trial.
set -euo pipefail

out=${1:?usage: recipes/receipt.sh OUT [FONTS [RECORDS]]}
if (($# > 1)); then
    [[ -d $2 ]] || { echo "$2 is not a folder of fonts." >&2; exit 2; }
    export GLIMT_FONTS=$2
fi

glimt train receipt --out "$out/run" --size glyphs --batch 12 --steps "${STEPS:-8000}"
run=$out/run
if (($# > 2)); then
    [[ -d $out/windows ]] || python "$(dirname "$0")/receipt_windows.py" "$3" "$out/windows"
    run=$out/tuned
    glimt train receipt --out "$run" --from "$out/run" --data "$out/windows" --data-share 0.3 \
        --learning-rate 0.0008 --batch 12 --steps "${STEPS:-8000}"
fi
glimt export "$run" "$out/release" --precision int8
