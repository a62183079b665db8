"""The values that are printed as text: address, phone, number, tax number and card."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from glimt.receipt.locales.country import Country
from glimt.receipt.locales.districts import correct_districts
from glimt.receipt.locales.tax_ids import verified
from glimt.receipt.parsing.layout import Found, Span
from glimt.receipt.parsing.runs import Run, find_runs
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged

_LOOSE = 0.1
_NOT_THE_PHONE = re.compile(r"(?i)(?:(?<![/&])(?<![/&] )fax|팩스|협회)\W*$")
_AFTER_MASK = re.compile(r"[*#xX]{2} ?(\d{4})(?: +\d+)*$")
_CODE_START, _CODE_END = re.compile(r"(?:[A-Z0-9]-?)*$"), re.compile(r"(?:[-/]?[A-Z0-9])*(?![a-z])")
_CODE_LABEL = re.compile(r"^(?:[A-Z]{4,}|N[O0R]|ID|NI[PFT]|CIF|VAT|GST|TEL|ABN)-?")


def is_greek(tagged: Tagged) -> bool:
    """The recogniser knows a few Greek letters, and is sure of Latin ones for the rest."""
    return sum(bool(re.search("[\u0370-\u03ff]", row.text)) for row in tagged.rows) > 2


def find_address(tagged: Tagged) -> Found[str] | None:
    """The likeliest block of rows, and of like ones the first."""
    blocks: list[list[Run]] = []
    for run in find_runs(tagged, Role.ADDRESS, loose=_LOOSE):
        is_number = re.fullmatch(r"\d{7,}", run.span.text)
        if run.chance > 0.5 and not is_number:
            if not blocks or run.line > blocks[-1][-1].line + 2:
                blocks.append([])
            blocks[-1].append(run)
    if not blocks:
        return None
    block = max(blocks, key=lambda runs: fmean(run.chance for run in runs) - 0.003 * runs[0].line)
    spans = [*(run.span for run in block[:-1]), block[-1].span.trimmed(",")]
    text, is_korean = spans[0].text, re.search("[가-힣]", spans[0].text)
    for span in spans[1:]:
        # Korean tills wrap at the paper's edge, even inside a number.
        inside = is_korean and text[-1].isdigit() and span.text[0].isdigit()
        text += span.text if inside else f" {span.text}"
    clarity = math.prod(span.clarity for span in spans)
    confidence = min(run.chance for run in block) * clarity
    cues = {
        "bounds": math.prod(run.bounds for run in block),
        "greek": is_greek(tagged),
        "rivals": len(blocks) > 1,
        "skips": block[-1].line - block[0].line >= len(block),
    }
    return Found(correct_districts(text) if is_korean else text, tuple(spans), confidence, cues)


def find_phone(tagged: Tagged) -> Found[str] | None:
    """Of two numbers on a row, the first."""
    found = []
    for run in find_runs(tagged, Role.PHONE, loose=_LOOSE):
        row, start, end = run.span.row, run.span.start, run.span.end
        second = re.compile("[,/]").search(row.text, start + 9, end)
        first = replace(run, span=row.span(start, second.start() if second else end).trimmed(" "))
        is_other = _NOT_THE_PHONE.search(row.text[:start])
        if 7 <= len(digits := _digits(first)) <= 15 and len(set(digits)) > 1 and not is_other:
            found.append(_found(first, digits))
    return _first_likely(found)


def find_number(tagged: Tagged) -> Found[str] | None:
    runs = map(_whole_code, find_runs(tagged, Role.NUMBER))
    found = [_found(run, run.span.text) for run in runs if _digits(run)]
    return max(found, key=lambda each: each.confidence, default=None)


def find_card(tagged: Tagged) -> Found[str] | None:
    """The four digits that end the mask; more may follow them."""
    found = []
    for run in find_runs(tagged, Role.CARD):
        masked = _AFTER_MASK.search(run.span.row.text[: run.span.end], max(run.span.start - 3, 0))
        if len(digits := masked[1] if masked else _digits(run)) > 3:
            found.append(_found(run, digits[-4:]))
    return _first_likely(found)


def find_tax_id(tagged: Tagged, countries: Sequence[Country]) -> Found[str] | None:
    """A check digit that holds makes it sure, and one that fails rules it out."""
    found = []
    for run in map(_whole_code, find_runs(tagged, Role.TAX_ID)):
        if len(_digits(run)) >= 5:
            # The run may take in a label or a second number.
            codes = [run.span.text, *re.findall(r"[A-Z]*\d{7,}[A-Z\d]*", run.span.text)]
            readings = (verified(code, countries) for code in codes)
            number, holds = max(readings, key=lambda reading: reading[1] is True)
            doubt = (1 - run.chance * run.span.clarity) / (5 if holds else 1)
            found.append(Found(number, (run.span,), (1 - doubt) * (0.3 if holds is False else 1)))
    return _first_likely(found)


def _first_likely(found: Sequence[Found[str]]) -> Found[str] | None:
    best = max((each.confidence for each in found), default=0)
    return next((each for each in found if each.confidence >= 0.8 * best), None)


def _found(run: Run, value: str) -> Found[str]:
    return Found(value, (run.span,), run.chance * run.span.clarity)


def _whole_code(run: Run) -> Run:
    """Letters and digits are separate words, but a code ends only at a space or at its label."""
    span, text = run.span.trimmed(".,()"), run.span.row.text
    before = _CODE_START.search(text[max(0, span.start - 20) : span.start])
    start = span.start - (len(_CODE_LABEL.sub("", before[0])) if before else 0)
    after = _CODE_END.match(text, span.end)
    return replace(run, span=Span(span.row, start, after.end() if after else span.end))


def _digits(run: Run) -> str:
    return re.sub("[^0-9]", "", run.span.text)
