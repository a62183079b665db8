"""The formula is read alone, upright and whole, and other pictures get none."""

from functools import partialmethod
from pathlib import Path

import numpy as np
import pytest
import typst
from captures import CAPTURES, NORM, NUMBERED, REFUSED, alone, page
from formulas import encoded
from PIL import Image, ImageOps

from glimt import Formula, FormulaReader, InputError
from glimt.formula.content import content
from glimt.formula.graphs import Decoding, Graphs
from glimt.formula.locating import locate
from glimt.layout.network import Kind
from glimt.layout.pieces import Piece

PICTURES = Path(__file__).with_name("pictures")


@pytest.fixture(scope="module")
def reader():
    return FormulaReader()


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture_gives_its_formula_and_number(reader, name):
    make, formula, number = CAPTURES[name]
    found = reader.read(make())
    assert (content(found.typst), found.number) == (content(formula), number), found


@pytest.mark.parametrize("name", REFUSED)
def test_another_kind_of_picture_is_named(reader, name):
    make, seeming = REFUSED[name]
    with pytest.raises(InputError, match=seeming):
        reader.read(make())


@pytest.mark.parametrize(("gap", "count"), [(3, 0), (20, 1)])
def test_brackets_that_adjoin_the_formula_are_no_number(gap, count):
    def piece(at, left, kind):
        return Piece(at, left, 10, left + 8, 26, 50, 255, np.eye(len(Kind))[kind].tolist())

    pieces = [piece(at, 10 + 10 * at, Kind.DISPLAY) for at in range(6)]
    pieces += [piece(6 + at, 68 + gap + 10 * at, Kind.NUMBER) for at in range(3)]
    located = locate(pieces, 16, (40, 200))
    assert (len(located.numbers), len(located.formula)) == (count, 9 - 3 * count)


def test_handwriting_is_named(reader):
    with pytest.raises(InputError, match="handwriting"):
        reader.read(PICTURES / "handwriting.png")


def test_the_box_is_the_formulas_in_the_files_own_units(reader):
    plain = alone(NORM)
    ink = np.array(ImageOps.invert(plain).getbbox())
    framed = ImageOps.expand(ImageOps.expand(ImageOps.expand(plain, 20, 255), 3, 0), 7, 255)
    assert reader.read(framed).box == pytest.approx(ink + 30, abs=2)
    assert reader.read(framed, box=(25, 22, 900, 900)).box == pytest.approx(ink + 30, abs=2)
    left, top, right, bottom = ink
    upright = (top, plain.width - right, bottom, plain.width - left)
    assert reader.read(plain.rotate(90, expand=True)).box == pytest.approx(upright, abs=2)

    pdf = typst.compile(f"#set page(margin: 0pt)\n#place(dx: 100pt, dy: 200pt, ${NORM}$)".encode())
    left, top, right, bottom = reader.read(pdf, box=(50, 150, 400, 300)).box
    assert 99 < left < 104 and 195 < top < 202 and 200 < right < 260 and 205 < bottom < 215


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("accented", 'v = frac("Länge", "durée")'),
        ("chinese", 'rho = frac("质量", "体积")'),
        ("japanese", 'S = "たて" times "よこ"'),
        ("korean", 'F = "질량" times a'),
    ],
)
def test_words_outside_ascii_are_read(reader, name, formula):
    assert reader.read(PICTURES / f"{name}.png").typst == formula


def test_ink_that_no_token_stands_for_is_marked(reader, monkeypatch):
    """The decoder is made to end before the last term."""
    real = Decoding.__call__

    def hasty(decoding, token):
        logits = real(decoding, token)
        return 50.0 * (np.arange(len(logits)) == 2) if len(decoding.places) > 3 else logits

    assert not reader.read(alone("a + b + c")).warnings
    monkeypatch.setattr(Graphs, "start", partialmethod(Graphs.start, drafts=False))
    monkeypatch.setattr(Decoding, "__call__", hasty)
    found = reader.read(alone("a + b + c"))
    assert found.typst == "a + b" and found.confidence < 0.01
    assert "not accounted for" in found.warnings[0]
    assert [found.typst[doubt.start : doubt.end] for doubt in found.doubts] == ["b"]


def test_a_formula_of_too_many_symbols_is_refused_whole(reader):
    rows = r" \ ".join([" + ".join(f"x_{n}^2" for n in range(10))] * 17)
    with pytest.raises(InputError, match="over 600 symbols"):
        reader.read(page(f"$ {rows} $"))


def test_noise_is_refused(reader):
    noise = np.random.default_rng(0).choice(np.uint8([0, 255, 255, 255, 255]), (400, 600))
    with pytest.raises(InputError):
        reader.read(Image.fromarray(noise))


def test_the_command_wraps_and_tags(invoke, tmp_path):
    (path := tmp_path / "a.png").write_bytes(encoded(page(NUMBERED.format("7") + "$ y = x^2 $")))
    for options, printed in {
        "--wrap inline": "$y = x^2$",
        "--wrap block": "$ y = x^2 $",
        "--to latex": "y = x^2",
        "--to latex --tag --wrap block": r"\[ y = x^2 \tag{7} \]",
    }.items():
        assert invoke("formula", path, *options.split()).stdout == printed + "\n"
    for options in ("--tag", "--to latex --tag --wrap inline", "--to mathml --wrap block"):
        assert invoke("formula", path, *options.split()).exit_code == 2


@pytest.mark.parametrize(
    ("confidences", "taken"),
    [((0.05, 0.2, 0.3, 0), 2), ((0.2, 0.3, 0, 0), 0), ((0, 0.05, 0, 0), 0), ((0.05, 0.6, 0.9), 1)],
)
def test_another_view_replaces_the_first_only_if_it_is_far_surer(
    reader, monkeypatch, confidences, taken
):
    left = enumerate([*confidences, 0, 0, 0, 0])

    def scripted(*_):
        at, confidence = next(left)
        return Formula(str(at), True, True, confidence), (0, 0, 1e4, 1e4)

    monkeypatch.setattr(FormulaReader, "_read_view", scripted)
    assert reader.read(alone("a + b + c")).typst == str(taken)
