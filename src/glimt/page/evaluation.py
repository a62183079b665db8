"""How well a page's markup matches the truth: its formulas by content, and its prose by letter."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

from glimt.formula.compiler import problem
from glimt.formula.content import content
from glimt.page.markup.confining import MATH

#: Markup that shows no words: comments, labels, frames, and the heads of calls.
_SILENT = (
    r"(?<!:)//[^\n]*|/\*.*?\*/|<[\w:.-]+>|\#table\([^\[]*"
    r"|\#(?:align\(center, |box\()rect\([^()]*\)[^()]*\)|\#\w+"
)
_PARTS = re.compile(rf"\\.|`+[^`]*`+|{MATH}|(?P<silent>{_SILENT})", re.DOTALL)
_FOOTNOTE = re.compile(r"\#footnote\[((?:\\.|[^\[\]\\]|\[[^\[\]]*\])*+)\]")
_STOP = re.compile(r"(?:\\?[,;:?]|(?<!\.)\.)\s*$")
_WORDLIKE = re.compile(r"[A-Za-z\d.,;:%()\[\]−]*")


def objection(truth: str) -> str | None:
    return next(filter(None, (problem(source) for _, source in _runs(truth) if source)), None)


def judge(truth: str, found: str) -> Counter[str]:
    (prose, formulas), (our_prose, ours) = _shown(truth), _shown(found)
    return Counter(
        pages=1,
        formulas=len(formulas),
        found=len(ours),
        matches=LCSseq.similarity(formulas, ours),
        letters=len(prose),
        edits=Levenshtein.distance(prose, our_prose),
    )


def summarise(pages: Sequence[Counter[str]]) -> dict[str, float]:
    counts = sum(pages, Counter[str]())
    return {
        "pages": counts["pages"],
        "formulas": counts["formulas"],
        "formula_f1": 2 * counts["matches"] / max(counts["formulas"] + counts["found"], 1),
        "prose_error": counts["edits"] / max(counts["letters"], 1),
    }


def _shown(markup: str) -> tuple[str, list[str | None]]:
    """The letters and digits of its prose, and each formula's content; footnotes come last.

    A picture can't show whether a number is set as math, nor where math ends beside a stop.
    """
    markup = "\n".join([_FOOTNOTE.sub("", markup), *_FOOTNOTE.findall(markup)])
    prose, formulas = "", []
    for words, source in _runs(markup):
        tokens = content(_STOP.sub("", source)) if source else []
        text = None if tokens is None else "".join(tokens)
        is_prose = text is not None and _WORDLIKE.fullmatch(text)
        prose += words + (text or "") * bool(is_prose)
        formulas += [] if is_prose else [text]
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", prose))), formulas


def _runs(markup: str) -> Iterator[tuple[str, str]]:
    """Each stretch of prose with the math after it. Formulas that only a stop parts are one."""
    words = source = between = ""
    at = 0
    for found in _PARTS.finditer(markup):
        between, at = between + markup[at : found.start()], found.end()
        if (math := found["math"]) is None:
            between += "" if found["silent"] else found[0]
        elif source and source[0].isspace() == math[:1].isspace() and _is_stop(between):
            source, between = source + between + " \\ " * math[:1].isspace() + math, ""
        else:
            yield words, source
            words, source, between = between, math, ""
    yield words, source
    yield between + markup[at:], ""


def _is_stop(text: str) -> bool:
    return text.strip() in ("", ",", ";", ":")
