from itertools import islice

import numpy as np
import pytest

from glimt.errors import GlimtError
from glimt.synth.lines import HEIGHT, augmented, crops
from glimt.synth.lines.alphabet import CHARACTERS, SYLLABLES
from glimt.synth.lines.generator import WIDTH
from glimt.synth.lines.text import extra_line, read_corpus, unknown
from glimt.synth.receipt import layout, words
from glimt.synth.receipt.typeface import FontSet
from glimt.synth.rng import Rng


@pytest.fixture(scope="module")
def lines():
    return list(islice(crops(Rng(0)), 1500))


def test_every_class_is_printed_and_can_be_drawn():
    rng, font_set = Rng(0), FontSet()
    assert len(SYLLABLES) == 2350
    assert set("".join(extra_line(rng, 48) for _ in range(6000))) == {*CHARACTERS, " "}
    sample = CHARACTERS.removesuffix(SYLLABLES) + SYLLABLES[::97]
    for _ in range(20):
        assert all(any(glyph.bitmap) for glyph in font_set.choose(rng, True).glyphs(sample))


def test_a_line_keeps_to_the_alphabet_and_to_its_crop(lines):
    for line in lines:
        assert not unknown(line.text) and line.text == " ".join(line.text.split())
        assert line.pixels.shape[0] == HEIGHT and line.pixels.shape[1] <= WIDTH
        assert len(line.centres) == len(line.text) and line.centres == sorted(line.centres)
        assert all(-1 < centre < line.pixels.shape[1] for centre in line.centres)


@pytest.mark.parametrize("place", words.load("currencies")["places"])
def test_no_place_brings_a_character_from_outside_the_alphabet(place, monkeypatch):
    compose = layout.compose
    monkeypatch.setattr(layout, "compose", lambda rng, _, compact: compose(rng, place, compact))
    assert not unknown("".join(line.text for line in islice(crops(Rng(0)), 300)))


def test_letters_lie_at_their_centres_and_spaces_are_blank(lines):
    inked = {True: [], False: []}
    for line in lines:
        for character, x in zip(line.text, line.centres, strict=True):
            if character in " 23568" and 1 < x < line.pixels.shape[1] - 2:
                inked[character == " "].append(line.pixels[10:22, round(x)].max() > 60)
    assert np.mean(inked[False]) > 0.97 and np.mean(inked[True]) < 0.05


def test_a_rule_is_labelled_as_no_text(lines):
    textless = [line.pixels[8:24].any(axis=0).mean() for line in lines if not line.text]
    assert 5 <= sum(share > 0.4 for share in textless) < 60


def test_a_seed_gives_the_same_photos_and_augmenting_keeps_the_labels(lines):
    again = next(crops(Rng(0)))
    first, same, other = (
        augmented(Rng(seed), line) for seed, line in [(0, lines[0]), (0, again), (1, again)]
    )
    assert np.array_equal(first.pixels, same.pixels)
    assert not np.array_equal(first.pixels, other.pixels)
    assert (first.pixels.shape, first.text) == (again.pixels.shape, again.text)


def test_a_corpus_makes_a_quarter_of_the_text(tmp_path):
    (tmp_path / "corpus.txt").write_text("\ufeff똠얌꿍\r\n漢字\r\n\r\n쫄깃쫄깃쫄\r\n", "utf-8")
    corpus = read_corpus([tmp_path / "corpus.txt"])
    assert corpus == ["쫄깃쫄깃쫄"]  # 똠 is not in KS X 1001
    text = "".join(line.text for line in islice(crops(Rng(0), corpus=corpus), 500)).replace(" ", "")
    assert 0.2 < (text.count("쫄") + text.count("깃")) / len(text) < 0.33


def test_a_corpus_with_no_usable_line_is_refused(tmp_path):
    (tmp_path / "corpus.txt").write_text("漢字\n", "utf-8")
    with pytest.raises(GlimtError, match=r"corpus\.txt has no line"):
        read_corpus([tmp_path / "corpus.txt"])


def test_the_users_font_is_opened(tmp_path):
    (tmp_path / "notes.ttf").write_text("not a font")
    with pytest.raises(GlimtError, match=r"notes\.ttf can't be opened"):
        next(crops(Rng(0), [tmp_path / "notes.ttf"]))
