"""Synthetic pages, and the layout network's training."""

import json
import math
from itertools import islice

import numpy as np
import pytest
import torch
from captures import NORM, alone
from formulas import encoded

from glimt.errors import InputError
from glimt.layout.network import EM, Kind
from glimt.synth.formula.faces import installed_faces
from glimt.synth.page.prose import Prose, read_prose
from glimt.synth.page.typesetting import PageSetter
from glimt.synth.rng import Rng
from glimt.train import runs
from glimt.train.loop import Schedule
from glimt.train.models.layout.data import Source
from glimt.train.models.layout.loss import true_sizes
from glimt.train.models.layout.recipe import LayoutRecipe
from glimt.train.recipe import Options


def test_pages_compile_whatever_their_prose_says_and_objects_own_their_ink():
    text = r'#panic("x") $ \ " ] // <a> @b */ and more words'
    corpus = [[("text", text), ("inline", r"\frac{a}{b}"), ("text", text), ("display", "x^2")]]
    rng, setter = Rng(0), PageSetter((), installed_faces(()))
    prose = Prose(rng, corpus)
    pages = [setter.typeset(rng, prose) for _ in range(12)]
    assert None not in pages
    kinds = set()
    for page in pages:
        for index in np.flatnonzero(page.boxes.any(1)):
            left, top, right, bottom = page.boxes[index]
            own = (page.owners == index) & (page.ink > 128)
            assert own[top:bottom, left:right].sum() >= 0.9 * own.sum()
            kinds.add(page.objects[index].kind)
    assert kinds >= {Kind.PROSE, Kind.INLINE, Kind.DISPLAY, Kind.NUMBER, Kind.FIGURE}


def test_the_size_of_type_follows_the_homography():
    turned = [[0, -2 * EM, 50], [2 * EM, 0, 0], [0, 0, 1]]
    receding = [[EM, 0, 0], [0, EM, 0], [0.05, 0, 1]]
    sizes = true_sizes(torch.tensor([turned, receding]), 2, 41)
    assert torch.allclose(sizes[0], torch.tensor(math.log(2)))
    assert sizes[1, 0, 40] == pytest.approx(math.log(1 - 0.05 * 162 / EM), abs=1e-3)


def test_the_bundled_network_labels_fresh_captures():
    assert LayoutRecipe.from_release(None, Options()).validate()["ink"] > 0.8


def test_a_seed_repeats():
    first, second = (list(islice(Source(Options()).captures(3), 4)) for _ in range(2))
    assert all(np.array_equal(a.gray, b.gray) for a, b in zip(first, second, strict=True))


def test_a_fine_tuned_release_serves_the_formula_command(invoke, tmp_path, monkeypatch):
    monkeypatch.setattr(LayoutRecipe, "validate", lambda _: {"exact": 0})
    schedule = Schedule(steps=2, workers=0, learning_rate=1e-5)
    runs.train("layout", tmp_path / "run", schedule, Options(batch=2), start="bundled")
    runs.export(tmp_path / "run", tmp_path / "release")
    (tmp_path / "a.png").write_bytes(encoded(alone(NORM)))
    done = invoke("formula", tmp_path / "a.png", "--layout-model", tmp_path / "release")
    assert done.stdout == NORM + "\n"


def test_a_bad_corpus_row_is_named(tmp_path):
    rows = [{"parts": [{"text": "a"}]}, {"parts": [{"table": "b"}]}]
    (path := tmp_path / "prose.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match="row 2"):
        read_prose([path])
    with pytest.raises(InputError, match="no --data"):
        runs.train("layout", tmp_path / "run", Schedule(steps=1), Options(data=(path,)))
