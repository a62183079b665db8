"""The bundled model, through the public reader."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from formulas import QUADRATIC, encoded, picture
from PIL import Image, ImageDraw, ImageOps

from glimt import FormulaReader, InputError, ModelError
from glimt.formula.cleaning import clean
from glimt.formula.content import content
from glimt.formula.preprocessing import to_ink
from glimt.formula.text import is_looping

CLEAN = picture()


@pytest.fixture(scope="module")
def reader():
    return FormulaReader()


def on_transparency(colour):
    image = Image.new("RGBA", CLEAN.size, colour)
    image.putalpha(ImageOps.invert(CLEAN))
    return image


def boxed(radius, fill="white", page="white"):
    image = Image.new("RGB", (CLEAN.width + 90, CLEAN.height + 90), page)
    ImageDraw.Draw(image).rounded_rectangle(
        (15, 15, image.width - 15, image.height - 15), radius, fill, "gray", 2
    )
    image.paste("black", (45, 45), ImageOps.invert(CLEAN))
    return image


def beside_a_window_edge():
    image = ImageOps.expand(CLEAN, 30, 255)
    image.paste(60, (0, 0, image.width, 3))
    image.paste(60, (0, 0, 2, image.height))
    return image


def shaded():
    light = np.linspace(0.5, 0.95, CLEAN.width + 40)
    return Image.fromarray((np.asarray(ImageOps.expand(CLEAN, 20, 255)) * light).astype(np.uint8))


LOOKS = {
    "clean": lambda: CLEAN,
    "dark mode": lambda: ImageOps.colorize(CLEAN, "#d4d4d4", "#1e1e1e"),
    "white on a light colour": lambda: ImageOps.colorize(CLEAN, "white", "#6ab0e0"),
    "pale ink": lambda: ImageOps.colorize(CLEAN, "orange", "white"),
    "black on transparency": lambda: on_transparency("black"),
    "white on transparency": lambda: on_transparency("white"),
    "yellow on transparency": lambda: on_transparency("yellow"),
    "blue on transparency": lambda: on_transparency("blue"),
    "thin frame": lambda: ImageOps.expand(CLEAN, 1, 0),
    "thick frame": lambda: ImageOps.expand(CLEAN, 25, 30),
    "box": lambda: boxed(0),
    "rounded card": lambda: boxed(14, "#eef", "#333"),
    "window edge": beside_a_window_edge,
    "wide margins": lambda: ImageOps.expand(CLEAN, 1500, 255),
    "half size": lambda: ImageOps.scale(CLEAN, 0.5),
    "six times the size": lambda: ImageOps.scale(CLEAN, 6),
    "uneven light": shaded,
    "jpeg": lambda: encoded(CLEAN, "JPEG", quality=40),
}


@pytest.mark.parametrize("look", LOOKS)
def test_every_look_gives_the_clean_answer(reader, look):
    result = reader.read(LOOKS[look]())
    assert (result.typst, result.complete, result.compiles) == (QUADRATIC, True, True)


@pytest.mark.parametrize(
    "formula",
    ["abs(x)", "overline(x y)", "frac(a + b, c)", "0", 'mat(delim: "|", a, b; c, d)'],
)
def test_cleaning_keeps_lines_that_belong_to_a_tight_crop(formula):
    image = picture(formula)
    tight = image.crop(ImageOps.invert(image).getbbox())
    for zoom in (1, 0.5):
        ink = to_ink(clean(scaled := ImageOps.scale(tight, zoom)))
        assert ink.shape >= scaled.size[::-1]
        assert abs(ink.sum() / (255 - np.asarray(scaled)).sum() - 1) < 0.3


@pytest.mark.parametrize(
    "blank",
    [
        Image.new("L", (1, 1), 255),
        Image.new("RGB", (300, 80), "black"),
        Image.new("RGBA", (300, 80)),
        np.random.default_rng(0).normal(235, 4, (200, 400)).clip(0, 255).astype(np.uint8),
        np.tile(np.linspace(150, 240, 400), (120, 1)).astype(np.uint8),
        ImageOps.expand(Image.new("L", (300, 80), 255), 2, 0),
    ],
    ids=["dot", "black", "transparent", "noise", "gradient", "empty frame"],
)
def test_a_blank_picture_gets_no_formula(reader, blank):
    with pytest.raises(InputError, match="blank"):
        reader.read(blank)


def test_a_result_never_depends_on_its_neighbours(reader):
    pictures = [picture(formula) for formula in (QUADRATIC, "a^2", "sum_(i = 1)^n x_i")] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(reader.read, pictures)) == list(map(reader.read, pictures))


def test_loops_are_told_from_honest_repetition():
    assert is_looping([7, 8] + [9, 10, 11] * 34)
    zeros = ([20, 21] * 5 + [20, 22]) * 8  # an 8 x 6 matrix
    assert not any(is_looping(zeros[:length]) for length in range(len(zeros) + 1))


def test_the_bundled_release_has_no_fp32():
    with pytest.raises(ModelError, match="bundled model has no fp32"):
        FormulaReader(precision="fp32")


def test_inference_needs_no_torch_and_no_network(examples):
    script = f"""
import os, sys
def refuse(event, _):
    assert not event.startswith("socket."), event
    if event == "import" and _[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(refuse)
import glimt
glimt.FormulaReader().read({str(examples / "formula.png")!r}).to_latex()
glimt.ReceiptReader().ask({str(examples / "till.jpg")!r}, "total?")
assert not {{"torch", "huggingface_hub", "onnx"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_accuracy_on_real_pictures(reader, shared):
    folder = shared / "eval/formula/typeset"
    rows = [
        json.loads(line) for line in (folder / "truth.jsonl").read_text("utf-8").splitlines()[::4]
    ]
    right = [
        content(reader.read(folder / row["image"]).typst) == content(row["typst"]) for row in rows
    ]
    assert np.mean(right) > 0.88
