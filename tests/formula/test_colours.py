"""A term in any colour is ink like its neighbours. Nothing else becomes ink."""

import numpy as np
import pytest
from formulas import DARK, LOOKS, coloured, encoded
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from glimt import FormulaReader
from glimt.formula.cleaning import clean, is_blank
from glimt.formula.content import content
from glimt.formula.preprocessing import INK_THRESHOLD, to_ink
from glimt.images import open_image

PARTS = "f(x) = 3 x +", "a b - 7", "+ frac(c, 2)"


def ink_of(image):
    return to_ink(clean(open_image(image))).astype(int)


@pytest.fixture(scope="module")
def reader():
    return FormulaReader(threads=1)


@pytest.fixture(scope="module")
def plain():
    return coloured(*PARTS).convert("RGB")


@pytest.mark.parametrize("look", LOOKS)
def test_a_coloured_term_gives_the_ink_of_a_black_one(plain, look):
    assert np.abs(ink_of(coloured(*PARTS, **LOOKS[look])) - ink_of(plain)).max() < INK_THRESHOLD


@pytest.mark.parametrize("look", ["red on dark", "yellow", "silver", "yellow highlight"])
def test_a_coloured_term_is_read_from_a_jpeg(reader, look):
    jpeg = encoded(coloured(*PARTS, **LOOKS[look]).convert("RGB"), "JPEG", quality=85)
    assert content(reader.read(jpeg).typst) == content(" ".join(PARTS))


def test_a_small_term_that_jpeg_blurs_is_not_dropped(reader):
    image = coloured(
        "y = w x", "+ b", "", paper="luma(30)", ink="white", colour="rgb(200, 0, 0)", ppi=90
    )
    jpeg = encoded(image.convert("RGB"), "JPEG", quality=70)
    assert content(reader.read(jpeg).typst) == content("y = w x + b")


def test_ink_that_differs_only_in_hue_is_not_blank(reader):
    image = coloured(*PARTS, paper=DARK["paper"], ink='rgb("#0000ff")')
    assert content(reader.read(image).typst) == content(" ".join(PARTS))


@pytest.mark.parametrize("ppi", [100, 200, 500])
@pytest.mark.parametrize("colour", ["black", "red"])
def test_solid_glyphs_are_not_taken_for_fills(colour, ppi):
    parts = "x", "bold(upright(sans(B D H M N 0 8))) square.filled bullet times.square", "y"
    image = coloured(*parts, colour=colour, ppi=ppi)
    drawn = np.asarray(coloured(*parts, ppi=ppi).convert("L"))
    assert np.abs(ink_of(image) - (255 - drawn)).max() < INK_THRESHOLD


def with_fringes(image):
    gray = np.asarray(image.convert("L"), int)
    channels = [(2 * gray + np.roll(gray, shift, 1)) // 3 for shift in (1, 0, -1)]
    return Image.fromarray(np.stack(channels, -1).astype(np.uint8))


def with_grain(image):
    grain = np.random.default_rng(0).normal(0, 7, (image.height, image.width, 3))
    return Image.fromarray((np.asarray(image) * 0.85 + grain).clip(0, 255).astype(np.uint8))


def showing_through(image):
    back = np.asarray(ImageOps.mirror(image).filter(ImageFilter.GaussianBlur(1)))
    grain = np.random.default_rng(0).normal(0, 2, (image.height, image.width, 1))
    scan = np.asarray(image) * (0.72 + 0.2 * np.roll(back, 25, 0) / 255) + grain
    return Image.fromarray(scan.clip(0, 255).astype(np.uint8))


def drawn_on(shape, box, **style):
    def draw(image):
        image = image.copy()
        getattr(ImageDraw.Draw(image), shape)(box, **style)
        return image

    return draw


@pytest.mark.parametrize(
    "spoil",
    [
        with_fringes,
        with_grain,
        showing_through,
        lambda image: encoded(image, "JPEG", quality=30),
        lambda image: encoded(with_fringes(image), "JPEG", quality=70),
        drawn_on("line", (0, 8, 900, 8), fill="lightblue"),
        drawn_on("line", (20, 8, 300, 8), fill="#ddd"),
        drawn_on("rectangle", (45, 20, 240, 160), outline="#ddd"),
        drawn_on("ellipse", (4, 4, 40, 34), fill="#eed"),
    ],
)
def test_fringes_noise_rules_and_stains_do_not_become_ink(plain, spoil):
    roomy = ImageOps.expand(plain, 40, "white")
    assert (ink_of(spoil(roomy)) - ink_of(roomy)).max() < INK_THRESHOLD + 20


def test_coloured_grain_is_blank():
    assert is_blank(clean(with_grain(Image.new("RGB", (300, 100), "ivory"))))
