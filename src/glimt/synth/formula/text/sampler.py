"""An endless stream of labels and the sources that show them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.corpus import read_corpus
from glimt.synth.formula.text.formulas import FormulaSource
from glimt.synth.formula.text.grammar import invent
from glimt.synth.formula.text.labels import label_of
from glimt.synth.formula.text.lexemes import MOST_LEXEMES, tokenize
from glimt.synth.formula.text.mutation import Mutation
from glimt.synth.formula.text.parts import Parts
from glimt.synth.formula.text.source import source_of
from glimt.synth.formula.text.tree import Row

#: Shares of the draws; the rest is mutated. Lone terms and short formulas are those within prose.
_UNCHANGED, _LONE, _SHORT, _INVENTED = 0.38, 0.04, 0.05, 0.13
#: A draw is always kept if it has a symbol that at most this share of the draws have.
_RARE, _LEAST_KEPT = 0.003, 0.3
_PUNCTUATED = 0.15  # of the formulas that don't end a clause; in papers most do
_AMPLE_CORPUS = 50_000  # lines; a smaller one shares its place with the idioms, down to half
_LEAST_SHARD = 1000  # lines; a corpus that would give a worker fewer is not divided


class Sampler:
    """Real, mutated and invented formulas. Each of `shards` workers keeps its part of a corpus."""

    def __init__(self, corpus: Sequence[Path], seed: int, shard: int = 0, shards: int = 1) -> None:
        lines = read_corpus(corpus).trees
        share = min(1, 0.5 + 0.5 * len(lines) / _AMPLE_CORPUS) if lines else 0
        if len(lines) >= shards * _LEAST_SHARD:
            lines = lines[shard::shards]
        self._rng = Random(f"{seed}/{shard}")
        self._parts = Parts(self._rng)
        self._formulas = FormulaSource(self._rng, lines, share)
        self._draws = 0
        self._drawn: Counter[str] = Counter()

    def sample(self) -> tuple[str, str]:
        """The next label, and Typst math that shows it when it follows PREAMBLE."""
        while True:
            draw = self._rng.random()
            if draw < _UNCHANGED:
                row = self._formulas.formula()
            elif draw < _UNCHANGED + _LONE:
                row = self._parts.term(0) if self._parts.chance(0.6) else self._parts.index()
            elif draw < _UNCHANGED + _LONE + _SHORT:
                row = self._formulas.short(60)
            elif draw < 1 - _INVENTED:
                row = self._mutated()
            else:
                row = invent(self._parts, self._formulas)
            if row and row[-1] not in (".", ",") and self._parts.chance(_PUNCTUATED):
                row = row if isinstance(row[-1], tree.Aligned) else [*row, self._rng.choice("..,")]
            label = label_of(row)
            lexemes = tokenize(label) if label else []
            if label and len(lexemes) <= MOST_LEXEMES and self._is_kept(lexemes):
                return label, source_of(row, self._rng)

    def _is_kept(self, lexemes: Sequence[str]) -> bool:
        """Favours rare symbols, which a network would otherwise take for common ones."""
        symbols = {each for each in map(str.strip, lexemes) if '"' not in each}
        self._draws += 1
        self._drawn.update(symbols)
        rarest = min((self._drawn[symbol] for symbol in symbols), default=self._draws)
        return self._parts.chance(max(_LEAST_KEPT, (_RARE * self._draws / rarest) ** 0.5))

    def _mutated(self) -> Row:
        parts, formulas = self._parts, self._formulas
        mutation = Mutation(parts, formulas)
        row = mutation.row(formulas.formula())
        if parts.chance(0.85) or any(isinstance(node, tree.Aligned) for node in row):
            return row
        if row[-1] in (".", ","):
            row.pop()
        apart: Row = [",", tree.Gap(1)] if parts.chance(0.5) else [tree.Gap(2)]
        return (
            row
            + (apart if parts.chance(0.5) else [parts.relation()])
            + mutation.row(formulas.short())
        )
