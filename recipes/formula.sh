#!/usr/bin/env bash
# Trains the bundled formula model, into OUT/run and OUT/release.
#
#     recipes/formula.sh OUT [CORPUS [FONTS [WEIGHTS]]]
#
# Every picture is synthetic. glimt ships neither the corpus nor the fonts. Give "" for an input
# that you lack.
#
# CORPUS    Real formulas, one on each line, in LaTeX, Typst or as parsed trees. The bundled model
#           had about 150,000, from the open texts that its model card lists; they can't be
#           redistributed under one licence. Without a corpus the formulas come from glimt's 500
#           idioms, and the model knows less of how mathematics is really written.
# FONTS     A folder with the 14 OpenType math fonts that docs/training-formulas.md lists. Without it
#           only those that are installed are used. Typst brings just New Computer Modern, and a
#           model that has seen no other font reads Times, Palatino and sans-serif math badly.
# WEIGHTS   Goes on from `bundled`, a release, a run or a safetensors file, at a lower rate. Without
#           it the model starts from scratch.
#
# pdflatex and its font packages, which docs/training-formulas.md lists, set half of the pictures if
# they are installed. Without them the model reads papers and slides in those fonts less well.
#
# The text fonts that the same page lists set some more, and the words in other scripts.
#
# Run it again to resume. STEPS=200 makes a short trial. From scratch, the default takes 12 minutes on
# an H100 with ten cores for its data, or about twelve hours on one core. MINUTES sets a time instead.
set -euo pipefail

out=${1:?usage: recipes/formula.sh OUT [CORPUS [FONTS [WEIGHTS]]]}
options=(--seed 32)
if [[ -n ${MINUTES:-} ]]; then
    options+=(--minutes "$MINUTES")
else
    options+=(--steps "${STEPS:-7650}")
fi
[[ -z ${2:-} ]] || options+=(--corpus "$2")
[[ -z ${3:-} ]] || options+=(--font "$3")
if [[ -n ${4:-} ]]; then
    options+=(--from "$4" --batch 64 --learning-rate 0.0002)
else
    options+=(--size large --batch 300 --reuse 5)
fi

glimt train formula --out "$out/run" "${options[@]}"
glimt export "$out/run" "$out/release" --precision int8
