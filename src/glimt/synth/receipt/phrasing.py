"""Puts a question into English or Korean words, from the templates in questions.toml."""

import re

from glimt.synth.receipt.words import load
from glimt.synth.rng import Rng

_PHRASES = load("questions")
_PARTICLES = {"는": "은", "가": "이", "를": "을"}
_CHOICE, _PARTICLE = re.compile(r"\(([^()]*)\)"), re.compile(r"(.)~([는가를])")
_COMMANDS = ("Tell", "Give", "Find", "Read", "Show", "Calculate")


def _expand(template: str) -> str:
    return re.sub(r"<(\w+)>", lambda match: f"({'|'.join(_PHRASES['shared'][match[1]])})", template)


_TEMPLATES = {
    (key, language): [_expand(template) for template in templates]
    for key, languages in _PHRASES["questions"].items()
    for language, templates in languages.items()
}


def phrase(
    rng: Rng, key: str, language: str, n: int = 1, column: str = "", extreme: str = "", **texts: str
) -> str:
    """A wording of the question `key`, about position `n`, a column, a `name` or an `amount`."""
    template, changed = rng.pick(_TEMPLATES[key, language]), 1
    while changed:
        template, changed = _CHOICE.subn(lambda match: rng.one(match[1]), template)
    if template.startswith(_COMMANDS):
        template = template.replace("?", ".")
    if rng.chance(0.15):
        template = template.rstrip("?.")
    if rng.chance(0.15):
        template = template.lower()
    if "{" in template:
        texts |= _positions(rng, language, n)
        if extreme:
            for argument, term in (
                ("column", column),
                ("most", extreme),
                ("limit", f"{extreme}_noun"),
            ):
                texts[argument] = rng.pick(_PHRASES["terms"][term][language])
        template = template.format(**texts)
    return _PARTICLE.sub(_agree, template)


def _positions(rng: Rng, language: str, n: int) -> dict[str, str]:
    ordinal, counts = (
        _PHRASES["terms"]["ordinals"][language][n - 1],
        _PHRASES["terms"]["counts"][language],
    )
    if language == "ko":
        nth = f"{n}번째" if rng.chance(0.65) else ordinal + rng.one(" 번째|번째")
        last = rng.one("마지막|맨 끝") if n == 1 else f"마지막에서 {nth}"
    else:
        nth = ordinal if rng.chance(0.7) else f"{n}{ordinal[-2:]}"
        last = "last" if n == 1 else nth + rng.one(" to last| last|-to-last")
    count = str(n)
    if n <= len(counts) and rng.chance(0.35):
        count = counts[n - 1] + (" " if language == "ko" else "")
    return {"n": str(n), "nth": nth, "last": last, "count": count}


def _agree(match: re.Match[str]) -> str:
    before, particle = match.groups()
    ends_in_consonant = "가" <= before <= "힣" and (ord(before) - ord("가")) % 28 != 0
    return before + (_PARTICLES[particle] if ends_in_consonant else particle)
