"""Reads a user's formulas: files of LaTeX or Typst lines, or of stored trees.

Every line becomes a tree, so that its label has the one canonical spelling and it can be mutated.
No line's own text ever reaches the compiler that draws the pictures.
"""

import codecs
import logging
import lzma
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from glimt.errors import InputError
from glimt.formula.content import content
from glimt.formula.guard import objection
from glimt.formula.latex import to_latex
from glimt.synth.formula.text import latex
from glimt.synth.formula.text.labels import label_of
from glimt.synth.formula.text.lexemes import MOST_LEXEMES, tokenize
from glimt.synth.formula.text.stored import read_tree, write_tree
from glimt.synth.formula.text.tree import Row, UnusableFormula

LONGEST_LINE = 4000

_MOST_REPORTED = 20
_COMMENTS = ("%", "//")
_DOLLARS = re.compile(r"\$\$(.*)\$\$|\$(.*)\$")
_LATEX_BRACKETS = re.compile(r"\\\[(.*)\\\]|\\\((.*)\\\)")
_LATEX_MARK = re.compile(r"\\[A-Za-z]{2}|[_^]\s*\{")
_TYPST_MARK = re.compile(r'[_^]\s*\(|[A-Za-z]{2}\(|[A-Za-z]{4}|["#]')

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    """The usable formulas as stored trees, and a sentence about each line that is not."""

    trees: list[bytes] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_corpus(paths: Sequence[Path]) -> Corpus:
    """Read files, which may be xz-compressed. One without a usable formula is an error."""
    whole = Corpus()
    for path in paths:
        suffix = Path(path.name.lower().removesuffix(".xz")).suffix
        lines = _lines(path)
        part = _trees(path, lines) if suffix == ".jsonl" else _formulas(path, lines, suffix)
        if not part.trees:
            reason = f" {part.problems[0]}" if part.problems else ""
            raise InputError(f"{path} holds no usable formula.{reason}")
        whole.trees.extend(part.trees)
        whole.problems.extend(part.problems)
    return whole


def convert_corpus(paths: Sequence[Path]) -> bytes:
    """The files as one file of trees, which workers then needn't parse. Reports unusable lines."""
    corpus = read_corpus(paths)
    for problem in corpus.problems[:_MOST_REPORTED]:
        logger.warning("%s", problem)
    if corpus.problems:
        total = len(corpus.trees) + len(corpus.problems)
        logger.warning("Left out %d of the corpus's %d formulas.", len(corpus.problems), total)
    return b"\n".join(corpus.trees) + b"\n"


def _lines(path: Path) -> list[bytes]:
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".xz":
            content = lzma.decompress(content)
    except (OSError, lzma.LZMAError) as error:
        raise InputError(f"The corpus {path} can't be read ({error}).") from error
    return content.removeprefix(codecs.BOM_UTF8).splitlines()


def _trees(path: Path, lines: list[bytes]) -> Corpus:
    """Only the first line is checked here; the rest are as they are drawn."""
    lines = [line for line in lines if line.strip()]
    try:
        for line in lines[:1]:
            read_tree(line)
    except UnusableFormula as error:
        return Corpus(problems=[f"{path}, line 1: {error}."])
    return Corpus(lines)


def _formulas(path: Path, lines: list[bytes], suffix: str) -> Corpus:
    corpus = Corpus()
    macros: dict[str, latex.Macro] = {}
    for number, line in enumerate(lines, 1):
        try:
            text = _decode(line)
            if not text or text.startswith(_COMMENTS):
                continue
            if defined := dict(latex.definitions(text)):
                macros |= defined
            else:
                corpus.trees.append(_checked(_parse(text, suffix, macros)))
        except UnusableFormula as error:
            corpus.problems.append(f"{path}, line {number}: {error}.")
    return corpus


def _decode(line: bytes) -> str:
    if len(line) > LONGEST_LINE:
        raise UnusableFormula(f"it is longer than {LONGEST_LINE} bytes")
    try:
        return line.decode().strip()
    except UnicodeDecodeError:
        raise UnusableFormula("it is not UTF-8 text") from None


def _parse(text: str, suffix: str, macros: dict[str, latex.Macro]) -> Row:
    """The file's suffix names the language; failing that, the line's own syntax does."""
    text = _unwrap(text, _DOLLARS)
    if suffix != ".typ" and (suffix == ".tex" or _LATEX_MARK.search(text)):
        return latex.parse(_unwrap(text, _LATEX_BRACKETS), macros)
    try:
        return _parse_typst(text)
    except UnusableFormula:
        if suffix == ".typ" or _TYPST_MARK.search(text):
            raise
    return latex.parse(text, macros)  # such as 2xy, where Typst knows no variable xy


def _unwrap(text: str, delimiters: re.Pattern[str]) -> str:
    found = delimiters.fullmatch(text)
    return (found[1] or found[2] or "").strip() if found else text


def _parse_typst(text: str) -> Row:
    """By way of LaTeX. That conversion is best effort, so its result is compared with the line."""
    if reason := objection(text):
        raise UnusableFormula(reason)
    try:
        row = latex.parse(to_latex(text))
    except InputError as error:
        raise UnusableFormula(str(error).rstrip(".").replace("The formula", "it")) from None
    if content(label_of(row)) != content(text):
        raise UnusableFormula("labels can't spell all that it shows")
    return row


def _checked(row: Row) -> bytes:
    if len(tokenize(label_of(row))) > MOST_LEXEMES:
        raise UnusableFormula(f"it has more than {MOST_LEXEMES} symbols")
    line = write_tree(row)
    read_tree(line)
    return line
