#!/usr/bin/env bash
# Rebuilds the bundled tagger from scratch, into OUT/run and OUT/release.
#
#     recipes/tagger.sh OUT [RECORDS]
#
# RECORDS   Labelled real receipts, as docs/training-tagger.md describes them. The model card names
#           those of the bundled model, which glimt doesn't ship. Without them every receipt is
#           generated, and real layouts are read less well.
#
# Run it again to resume. STEPS=200 makes a short trial.
set -euo pipefail

out=${1:?usage: recipes/tagger.sh OUT [RECORDS]}
options=(--steps "${STEPS:-12000}")
[[ -z ${2:-} ]] || options+=(--data "$2" --data-share 0.15)

glimt train tagger --out "$out/run" --size small "${options[@]}"
glimt export "$out/run" "$out/release"
