"""Cross-validates the receipt reader by merchant, and fits the weights of its confidences.

    python recipes/calibration.py OUT BASE RECORDS [--steps 600] [--write]

BASE      A tagger's run or release that has seen no real receipt.
RECORDS   Labelled real receipts, as docs/training-tagger.md describes them.

Each fifth of the merchants is read by a tagger that was fine-tuned on the rest, and is scored with
weights fitted on the rest. --write replaces the bundled weights by those fitted on all five.
Run it again to resume; OUT keeps the taggers and the receipts' text.
"""

import argparse
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from glimt.receipt.evaluation import judge_field, read_labels
from glimt.receipt.fields import FIELDS
from glimt.receipt.parsing import calibration
from glimt.receipt.parsing.calibration import Calibration, all_cues
from glimt.receipt.parsing.parser import Parser
from glimt.receipt.parsing.parts import rows_of_parts
from glimt.receipt.parsing.scanner import Scanner
from glimt.receipt.tagging.tagger import Tagger
from glimt.train.models.tagger.records import CACHE, cached_pages

FOLDS, DATA_SHARE = 5, 0.3
RIDGE = 3.0  # draws each weight to zero, where a finder's own confidence stands
KEYS = [name for name, each in FIELDS.items() if each.is_key]
LEVELS = (0, 0.5, 0.75, 0.9, 0.97)


@dataclass(frozen=True)
class Recorder(Calibration):
    seen: list = field(default_factory=list)

    def weigh(self, name, found):
        self.seen.append((name, found))
        return super().weigh(name, found)


def fold_of(record):
    merchant = "".join(filter(str.isalnum, (record.get("store") or record["image"]).casefold()))
    return int(hashlib.sha256(merchant.encode()).hexdigest(), 16) % FOLDS


def fine_tuned(out, base, fold, labels, steps):
    release = out / f"release-{fold}"
    if not release.exists():
        from glimt.train import runs
        from glimt.train.loop import Schedule
        from glimt.train.recipe import Options

        data, run = out / f"without-{fold}.jsonl", out / f"run-{fold}"
        rows = (r | {"image": str(path.resolve())} for path, r in labels if fold_of(r) != fold)
        data.write_text("\n".join(map(json.dumps, rows)), "utf-8")
        options = Options(data=(data,), data_share=DATA_SHARE, seed=fold + 1)
        runs.train("tagger", run, Schedule(steps=steps, workers=0), options, start=base)
        runs.export(run, release)
    return Tagger(release)


def is_right(record, name, value):
    return judge_field(record, name, None if value is None else str(value)) == "right"


def samples(tagger, rows, record):
    """The field, cues and verdict of each value that the parser weighs."""
    recorder = Recorder({})
    Parser(tagger, calibration=recorder).parse(rows)
    return [
        (name, all_cues(found), is_right(record, name, found.value))
        for name, found in recorder.seen
        if name in record
    ]


def fit(found):
    """Logistic regression for each field, by Newton's method."""
    weights = {}
    for name in sorted({each[0] for each in found}):
        cues, right = zip(*(each[1:] for each in found if each[0] == name), strict=True)
        names = sorted(set().union(*cues))
        x = np.array([[each.get(cue, 0) for cue in names] for each in cues], float)
        odds, w = x[:, names.index("odds")], np.zeros(len(names))
        for _ in range(200):
            p = (1 + np.tanh((odds + x @ w) / 2)) / 2
            curvature = x.T * (p * (1 - p)) @ x + RIDGE * np.eye(len(names))
            step = np.linalg.solve(curvature, x.T @ (right - p) - RIDGE * w)
            w += step / max(1, np.abs(step).max() * 4)
        weights[name] = dict(zip(names, w.round(3).tolist(), strict=True))
    return weights


def report(read):
    """Of pairs of a record and the receipt that was read."""
    tallies = defaultdict(list)
    for record, receipt in read:
        right = {n: is_right(record, n, getattr(receipt, n)) for n in KEYS if n in record}
        tallies["all five right"].append(all(right.values()))
        tallies["review is empty"].append(not receipt.review)
        tallies["all five right, among those"] += [all(right.values())] * (not receipt.review)
        for name, flag in right.items():
            tallies[f"{name} right"].append(flag)
            tallies[f"{name} wrong"].append(not flag and getattr(receipt, name) is not None)
            if name in receipt.evidence:
                level = max(at for at in LEVELS if at <= receipt.evidence[name].confidence)
                tallies[f"right from {level}: {'store' if name == 'store' else 'others'}"] += [flag]
    for name, flags in sorted(tallies.items()):
        print(f"{name:<30}{sum(flags):>5} of {len(flags):<5}{np.mean(flags):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("out", "base", "records"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=600, help="of each fine-tuning")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    out, labels, scanner = options.out, read_labels(options.records), Scanner()
    out.mkdir(parents=True, exist_ok=True)
    taggers = [fine_tuned(out, options.base, k, labels, options.steps) for k in range(FOLDS)]
    receipts, found = [], []
    for path, record in labels:
        fold, pages = fold_of(record), cached_pages(scanner, path, out / CACHE)
        rows = rows_of_parts(pages, scanner.parser())[record.get("part", 1) - 1]
        receipts.append((fold, rows, record))
        found += [(fold, each) for each in samples(taggers[fold], rows, record)]
    parsers = [
        Parser(tagger, calibration=Calibration(fit([s for fold, s in found if fold != k])))
        for k, tagger in enumerate(taggers)
    ]
    report((record, parsers[fold].parse(rows)) for fold, rows, record in receipts)
    if options.write:
        calibration.FILE.write_text(
            json.dumps(fit([s for _, s in found]), indent=1) + "\n", "utf-8"
        )


if __name__ == "__main__":
    main()
