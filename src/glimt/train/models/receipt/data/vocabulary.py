"""The vocabulary that receipt training starts with, and the BPE trainer that makes a new one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from glimt.receipt.vqa.tokenizer import FIXED, SIZE, SPECIALS, Tokenizer, merge_pair, split
from glimt.synth.receipt import Generator, Question
from glimt.synth.receipt.words import HANGUL, LATIN

#: Field and op names count for more, as a token of a target costs a decoding step.
_NAME_WEIGHT = 4
_FEWEST_MERGES = 100


def default() -> Tokenizer:
    """Every character that the generator prints, and merges from its questions and op names."""
    return Tokenizer.load(Path(__file__).with_name("vocab.json"))


def rebuild(seed: int, own: Iterable[Question] = (), receipts: int = 1000) -> Tokenizer:
    """Learn from synthetic questions and the user's `own`, whose commonest characters it adds."""
    generator = Generator(seed)
    questions = [question for _ in range(receipts) for question in generator.sample(16).questions]
    characters: Counter[str] = Counter()
    for question in own:
        questions.append(question)
        characters.update(unicodedata.normalize("NFC", question.text + question.target))
    alphabet = set(LATIN + HANGUL) - set("0123456789 ")
    for character, _ in characters.most_common():
        if (
            len(FIXED) + len(alphabet) < SIZE - _FEWEST_MERGES
            and character not in FIXED
            and not character.isspace()
        ):
            alphabet.add(character)

    # What a target copies from the picture is left out: it is better read a character at a time.
    words: Counter[str] = Counter()
    for question in questions:
        words.update(split(unicodedata.normalize("NFC", question.text)))
        for name in re.findall("<(?:field|op)>([^<]*)", question.target):
            words.update(split(name) * _NAME_WEIGHT)
    return learn(words, alphabet)


def learn(words: Counter[str], alphabet: set[str], size: int = SIZE) -> Tokenizer:
    """Merge the commonest pair until there are `size` tokens; if pairs run out, pad with unused."""
    itos = [*FIXED, *sorted(alphabet)]
    mergeable = set(alphabet)
    spellings = {word: list(word) for word in words if word not in FIXED}
    merges: list[tuple[str, str]] = []
    while len(itos) < size:
        pairs: Counter[tuple[str, str]] = Counter()
        for word, symbols in spellings.items():
            for left, right in pairwise(symbols):
                if left in mergeable and right in mergeable and left + right not in SPECIALS:
                    pairs[left, right] += words[word]
        if not pairs:
            break
        left, right = max(pairs, key=lambda pair: (pairs[pair], pair))
        merges.append((left, right))
        if left + right not in mergeable:
            mergeable.add(left + right)
            itos.append(left + right)
        for word, symbols in spellings.items():
            if left + right in word:
                spellings[word] = merge_pair(symbols, left, right)
    unused = [f"<unused_{index}>" for index in range(size - len(itos))]
    return Tokenizer(itos + unused, merges, unused)
