"""TypLens's seven steps against a slow transcription of its contract, resampling included."""

import math

import numpy as np
import pytest
from formulas import picture
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

from glimt.formula.preprocessing import (
    content_box,
    guess_em,
    luminance,
    scale_glyphs,
    to_ink,
    to_pixels,
)
from glimt.images import open_image


def bicubic(x):
    x = abs(x)
    return (
        (1.5 * x - 2.5) * x * x + 1 if x < 1 else (((x - 5) * x + 8) * x - 4) * -0.5 if x < 2 else 0
    )


def resample_rows(rows):
    length = rows.shape[1]
    scale = length / 384
    stretch = max(scale, 1)
    columns = []
    for index in range(384):
        centre = (index + 0.5) * scale
        first, last = (
            max(int(centre - 2 * stretch + 0.5), 0),
            min(int(centre + 2 * stretch + 0.5), length),
        )
        weights = [bicubic((x - centre + 0.5) / stretch) for x in range(first, last)]
        fixed = [int(w / sum(weights) * 2**22 + math.copysign(0.5, w)) for w in weights]
        columns.append(((rows[:, first:last] @ fixed + 2**21) >> 22).clip(0, 255))
    return np.stack(columns, axis=1)


def by_the_contract(rgba):
    height, width = rgba.shape[:2]
    y = {}
    for row in range(height):
        for column in range(width):
            *colours, a = map(int, rgba[row, column])
            r, g, b = ((c * a + 255 * (255 - a) + 127) // 255 for c in colours)
            y[row, column] = (77 * r + 150 * g + 29 * b + 128) // 256
    perimeter = sorted(v for (r, c), v in y.items() if r in (0, height - 1) or c in (0, width - 1))
    b = perimeter[(len(perimeter) - 1) // 2]
    if b < 128:
        y, b = {place: 255 - v for place, v in y.items()}, 255 - b
    rows, columns = range(height), range(width)
    if ink := [place for place, v in y.items() if v <= b - 12]:
        (top, *_, bottom), (left, *_, right) = (sorted(axis * 2) for axis in zip(*ink, strict=True))
        margin = max(1, math.floor(0.02 * (bottom - top + 1) + 0.5))
        rows, columns = (
            range(top - margin, bottom + margin + 1),
            range(left - margin, right + margin + 1),
        )
    crop = np.array([[y.get((r, c), b) for c in columns] for r in rows])
    square = resample_rows(resample_rows(crop).T).T.astype(np.float32)
    return ((square / np.float32(255) - np.float32(0.5)) / np.float32(0.5))[None, None]


def prepared(image):
    return content_box(luminance(open_image(image)))


@st.composite
def pictures(draw):
    height, width = draw(
        st.one_of(
            st.tuples(st.integers(1, 9), st.integers(1, 9)),
            st.tuples(st.integers(70, 130), st.integers(1, 5)),
            st.just((3, 400)),
        )
    )
    levels = st.sampled_from([0, 11, 12, 115, 116, 127, 128, 243, 244, 255]) | st.integers(0, 255)
    rgba = draw(arrays(np.uint8, (height, width, 4), elements=levels))
    if draw(st.booleans()):
        rgba[..., 3] = 255
    return rgba


@settings(max_examples=80)
@given(pictures())
def test_bit_for_bit(rgba):
    found = prepared(rgba)
    assert found.dtype == np.float32
    assert np.array_equal(found, by_the_contract(rgba))


def test_bit_for_bit_on_a_formula():
    rgba = np.asarray(picture("frac(a, b)").convert("RGBA"))
    assert np.array_equal(prepared(rgba), by_the_contract(rgba))


def test_bit_for_bit_on_a_picture_taller_than_the_square():
    rgba = np.random.default_rng(0).integers(0, 256, (500, 6, 4), np.uint8)
    assert np.array_equal(prepared(rgba), by_the_contract(rgba))


def test_known_vectors():
    colours = np.array(
        [[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 128]]], np.uint8
    )
    assert luminance(Image.fromarray(colours)).tolist() == [[77, 149, 29, 127]]
    assert (prepared(Image.new("RGB", (2, 2), "white")) == 1).all()
    plain = picture("x + y")
    transparent = Image.new("RGBA", plain.size, "black")
    transparent.putalpha(ImageOps.invert(plain))
    for same in (ImageOps.expand(plain, 40, 255), ImageOps.invert(plain), transparent):
        assert np.array_equal(prepared(same), prepared(plain))


@pytest.mark.parametrize("zoom", [0.5, 1, 3])
def test_glyphs_get_one_size_at_any_zoom(zoom):
    image = picture("H H H H")
    gray = np.asarray(ImageOps.scale(image, zoom))
    scaled = scale_glyphs(ink := to_ink(gray), 14, guess_em(ink))
    assert 14 <= len(scaled.ink) <= 17
    assert all(side % 16 == 0 for side in to_pixels(scaled.ink).shape[2:])
