"""The kind of purchase."""

from glimt.receipt.locales import trades, words
from glimt.receipt.tagging.tagger import Tagged

_DOUBT = 0.03  # the least chance that the tagger is wrong
_TOLD_TRADE = 10  # the odds that a name gives its trade's category


def find_category(tagged: Tagged, store: str) -> tuple[str, float]:
    """The tagger's likeliest, with its chance. A name that tells its trade counts for more."""
    told = set().union(*trades.meanings(tuple(words.split(store))))
    odds = {
        name: (chance + _DOUBT) * _TOLD_TRADE if f"{name}_trade" in told else chance
        for name, chance in tagged.categories.items()
    }
    best = max(odds, key=odds.__getitem__)
    return best, odds[best] / sum(odds.values())
