#!/usr/bin/env bash
# Rebuilds the bundled Korean line recogniser from scratch, into OUT/run and OUT/release.
#
#     recipes/hangul.sh OUT [FONTS [DICTIONARY]]
#
# Every line is synthetic. glimt doesn't ship these two inputs; docs/training-receipts.md has the
# command that installs both.
#
# FONTS        A folder that is searched for the fonts in src/glimt/synth/receipt/data/faces.toml.
#              It defaults to the system's font folders. Without them Korean is printed in glimt's
#              own six Korean fonts alone, and the model reads fewer kinds of print.
# DICTIONARY   The folder of Hunspell's ko.dic. It defaults to /usr/share/hunspell. Without it the
#              lines have common words and random syllables, but no rare nouns.
#
# Run it again to resume. STEPS=200 makes a short trial.
set -euo pipefail

out=${1:?usage: recipes/hangul.sh OUT [FONTS [DICTIONARY]]}
if (($# > 1)); then
    [[ -d $2 ]] || { echo "$2 is not a folder of fonts." >&2; exit 2; }
    export GLIMT_FONTS=$2
fi
if (($# > 2)); then
    [[ -f $3/ko.dic ]] || { echo "$3 holds no ko.dic." >&2; exit 2; }
    export DICPATH=$3
fi

glimt train hangul --out "$out/run" --size small --batch 32 --steps "${STEPS:-59000}"
glimt export "$out/run" "$out/release"
