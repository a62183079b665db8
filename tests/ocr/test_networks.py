"""The bundled INT8 networks beside the published ones, and the work that the line reader spares."""

import shutil
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import till
from PIL import Image

from glimt import ModelError, releases
from glimt.ocr import models
from glimt.ocr.detection import INK, detect_coarse
from glimt.ocr.lines import LineReader
from glimt.ocr.recognition import Glyph, Recogniser, is_doubtful
from glimt.runtime import Graph

#: In none of the pictures that the networks were calibrated on.
TEXT = "Cappuccino 4,70\nSubtotal 1,288.00\nTel 020-7946 0011"
CHINESE = Path(__file__).parents[1] / "formula" / "pictures" / "chinese.png"


def published(part):
    return Graph(files("rapidocr") / "models" / f"PP-OCRv6_{part}_small.onnx", 1)


def pixels(text):
    return np.asarray(till.picture(text).convert("RGB"))


@pytest.fixture(scope="module")
def detector():
    return models.pp_ocr("det", 1)


@pytest.mark.parametrize("paper, ink", [(255, 0), (0, 255), (150, 110)])
def test_the_detector_marks_what_the_published_one_does(detector, paper, ink):
    picture = np.asarray(Image.fromarray(pixels(till.CAFE)).resize((384, 448)))[None]
    picture = (ink + picture / 255 * (paper - ink)).astype(np.uint8)
    (ours,) = detector.run({"x": picture}).values()
    levels = picture.transpose(0, 3, 1, 2) / np.float32(127.5) - 1
    (theirs,) = published("det").run({"x": levels}).values()
    ours, theirs = ours > INK, theirs > INK
    assert (ours & theirs).sum() > 0.9 * (ours | theirs).sum() > 0


@pytest.mark.parametrize(("text", "word"), [(TEXT, "Cappuccino"), (None, "质量")])
def test_the_recogniser_reads_what_the_published_one_does(detector, text, word):
    picture = pixels(text) if text else np.asarray(Image.open(CHINESE).convert("RGB"))
    strips = detect_coarse(detector, picture)
    ours, theirs = (
        ["".join(glyph.character for glyph in each.read(picture, strip)) for strip in strips]
        for each in map(Recogniser, (models.pp_ocr("rec", 1), published("rec")))
    )
    assert "".join(ours).replace(" ", "") == "".join(theirs).replace(" ", "")
    assert word in "".join(ours)


def test_a_damaged_network_is_refused(tmp_path, monkeypatch):
    folder = shutil.copytree(releases.BUNDLED / "ppocr", tmp_path / "ppocr")
    with (folder / models.PP_OCR_GRAPHS["det"]).open("ab") as file:
        file.write(b"x")
    monkeypatch.setattr(releases, "BUNDLED", tmp_path)
    with pytest.raises(ModelError, match="SHA-256"):
        models.pp_ocr("det", 1)


def test_the_korean_recogniser_rests_on_plain_latin_but_finds_hangul_among_it(detector):
    korean, calls = models.hangul(None, 1), []
    run = korean.run
    korean.run = lambda inputs: calls.append(1) or run(inputs)
    reader = LineReader(detector, models.pp_ocr("rec", 1), korean)
    assert len(reader.read(pixels("HERON\nCappuccino\n12.69"))) == 3
    assert not calls
    lines = reader.read(pixels("HERON CAFE\nTEL 전화 02-555-0123\nTOTAL 합계 11,000"))
    assert any("합계" in line.text for line in lines)


def test_a_doubtful_line_gives_way_only_to_a_clearer_reading(detector):
    picture, recogniser = pixels("HERON CAFE"), Recogniser(models.pp_ocr("rec", 1))
    strip = max(detect_coarse(detector, picture), key=lambda each: each.length)
    faint, clear = ([Glyph(char, odds, 0.5) for char in "HEROM CAFE"] for odds in (0.9, 1.0))
    assert (is_doubtful(faint), is_doubtful(clear)) == (True, False)
    assert "".join(g.character for g in recogniser.reread(picture, strip, faint)) == "HERON CAFE"
    assert recogniser.reread(picture, strip, clear) == clear
