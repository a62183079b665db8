"""Whether a line's end has broken a word. The words round it are the dictionary."""

import re
from collections.abc import Iterable, Set

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HEADS = frozenset(["well", "self", "cross", "half", "ill", "two", "three"])
_TAILS = frozenset(
    """based driven valued defined dimensional known specific dependent order scale free
    world""".split()  # noqa: SIM905
)
#: Words that as often start or end a longer one.
_AFFIXES = frozenset(
    """able about after age ally any are back can come ever every for fore her here less low not
    one other out over per self side some ten the there thing through time under what when where
    with work aus bei bar der den des ein mit vor von""".split()  # noqa: SIM905
)
#: Korean endings that are never a word themselves.
_ENDINGS = re.compile("[은는을를의에와과로며고다서]|에서|으로|이다|[한된하니]다")


def vocabulary(lines: Iterable[str]) -> set[str]:
    """Their words in lower case, without the halves of those that are broken."""
    text = re.sub(r"\S*-\n\S*", " ", "\n".join(lines).lower())
    return set(_WORD.findall(text))


def is_broken_korean(before: str, after: str, known: Set[str]) -> bool:
    """Korean has spaces, and yet may break after any syllable, with no hyphen."""
    head, tail = re.search("[가-힣]+$", before[-30:]), re.match("[가-힣]+", after)
    return bool(head and tail and (_ENDINGS.fullmatch(tail[0]) or head[0] + tail[0] in known))


def is_compound(before: str, after: str, known: Set[str]) -> bool:
    """`before` ends in the hyphen, and `after` starts with a letter."""
    start, end = _WORD.findall(before[-60:])[-1], _WORD.findall(after[:60])[0]
    head, tail = start.lower().rpartition("-")[2], end.lower().partition("-")[0]
    if head + tail in known:
        return False
    if any(f"-{head}-{tail}-" in f"-{word}-" for word in known if "-" in word):
        return True
    if (head in _HEADS and len(tail) > 3) or (tail in _TAILS and len(head) > 3):
        return True
    halves = {word for word in (head, tail) if len(word) > 2 and word in known} - _AFFIXES
    is_chain = "-" in start or "-" in end  # as in state-of-the-art
    return len(halves) == 2 or (is_chain and (head in known or tail in known or len(head) < 4))
