import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import typst
from formulas import encoded, picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from glimt import InputError, images
from glimt.images import on_paper, open_image, open_pages

CLEAN = picture("a^2 + b")


def distance(image, expected=CLEAN):
    return np.abs(np.asarray(on_paper(image).convert("L"), float) - np.asarray(expected)).mean()


def pdf(*pages):
    source = "#set page(width: 200pt, height: 100pt, margin: 10pt)\n" + "#pagebreak()".join(pages)
    return typst.compile(source.encode(), format="pdf")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"])
def test_every_format_opens_whatever_the_file_is_called(kind, tmp_path):
    path = tmp_path / "수식 scan.txt"
    path.write_bytes(encoded(CLEAN, kind))
    assert distance(open_image(path)) < 2
    assert images.looks_like_picture(path.read_bytes()[:16])


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP")],
)
def test_colour_modes(mode, kind):
    assert distance(open_image(encoded(CLEAN.convert(mode), kind))) < 2


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_not_clipped(kind):
    deep = Image.fromarray(np.asarray(CLEAN).astype(np.uint16) * 257)
    assert distance(open_image(encoded(deep, kind))) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(CLEAN.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)
    assert distance(open_image(data)) < 2
    assert distance(open_image(Image.open(io.BytesIO(data)))) < 2


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_box_is_on_the_upright_picture(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(0).integers(0, 256, (30, 50), np.uint8)
    data = encoded(Image.fromarray(noise), kind, exif=exif)
    upright, box = ImageOps.exif_transpose(Image.open(io.BytesIO(data))), (2, 5, 13, 21)
    assert images.open_part(data, None, None)[1] == (0, 0, *upright.size)
    assert np.array_equal(open_image(data, box=box), upright.crop(box))


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
def test_a_large_picture_is_reduced_in_bands_as_it_would_be_whole(mode):
    noise = np.random.default_rng(0).integers(0, 256, (1501, 1000, 4), np.uint8)
    whole = open_image(image := Image.fromarray(noise).convert(mode))
    assert np.array_equal(open_image(image, most_pixels=200_000), whole.reduce(3))


def test_a_large_jpeg_is_decoded_small_and_keeps_its_measures():
    exif = Image.Exif()
    exif[0x0112] = 6
    large = CLEAN.resize((4 * CLEAN.width, 4 * CLEAN.height), Image.Resampling.NEAREST)
    data = encoded(large.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)
    most = 2 * CLEAN.width * CLEAN.height
    image, frame = images.open_part(data, None, None, most)
    assert distance(image) < 2 and frame == (0, 0, *large.size)
    assert next(open_pages(data, most)).factor == 4


@pytest.mark.parametrize(
    ("ink", "paper"), [("black", 255), ("red", 255), ("white", 0), ("yellow", 0)]
)
def test_transparency_gets_the_paper_that_shows_the_ink(ink, paper):
    image = Image.new("RGBA", CLEAN.size, ink)
    image.putalpha(CLEAN.point(lambda level: 255 - level))
    assert on_paper(open_image(encoded(image))).getpixel((0, 0)) == (paper,) * 3


def test_streams_images_and_arrays():
    array = np.asarray(CLEAN)
    for source in (
        io.BytesIO(encoded(CLEAN)),
        CLEAN,
        array,
        array / 255,
        array[..., None],
        np.dstack([array] * 3),
        array.astype(int),
    ):
        assert distance(open_image(source)) == 0


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + b"\0\0\0\0IDAT"
    )


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("no such file.png", "does not exist"),
        (".", "can't be read"),
        (b"", "empty"),
        (b"plain text", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (encoded(CLEAN)[:-200], "truncated"),
        (encoded(CLEAN)[:20], "truncated"),
        (encoded(CLEAN, "JPEG")[:-200], "truncated"),
        (b"%PDF-1.7 and nothing more", "truncated"),
        (png_header(11_000, 11_000), "120 megapixels"),
        (png_header(90_000, 90_000), "120 megapixels"),
        (np.zeros((3, 40, 50)), "channels last"),
        (np.zeros((0, 5)), "no pixels"),
        (np.full((4, 4), np.nan), "levels"),
        (np.linspace(-1, 1, 16).reshape(4, 4), "levels"),
        (42, "not a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        open_image(source)


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(images.MAX_BYTES + 1)
    with pytest.raises(InputError, match="100 MB"):
        open_image(tmp_path / "huge.png")


def test_heic_opens_upright():
    image = open_image(Path(__file__).with_name("turned.heic"))
    assert distance(image, picture("a^2 + b^2 = c^2")) < 3


def test_a_mistyped_exif_tag_does_not_spoil_a_turned_photo():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "abc"
    make, resolution = b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02"  # a rational's tag, holding text
    assert make in exif.tobytes()
    turned = CLEAN.transpose(Image.Transpose.ROTATE_90)
    data = encoded(turned, "JPEG", exif=exif.tobytes().replace(make, resolution))
    assert distance(open_image(data)) < 2
    assert distance(open_image(open_image(data))) < 2
    assert distance(open_image(encoded(CLEAN, "PNG", exif=b"Exif\0\0junk"))) == 0


@pytest.mark.parametrize("white", [1.0001, 1.08, 255.4, 270.0])
def test_levels_may_overshoot_their_range(white):
    assert distance(open_image(np.asarray(CLEAN) / 255 * white - 0.001)) < 1


def test_twelve_bits_in_sixteen():
    assert distance(open_image(np.asarray(CLEAN).astype(np.uint16) * 16)) == 0


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP"]),
    st.integers(0, 300),
    st.binary(min_size=1, max_size=3),
)
def test_damage_never_escapes_as_another_error(kind, at, junk):
    data = encoded(CLEAN, kind)
    try:
        assert open_image(data[:at] + junk + data[at + len(junk) :]).mode in ("L", "RGB", "RGBA")
    except InputError as error:
        assert str(error).endswith(".")


def test_pdf_page_and_box():
    data = pdf("one", "#place(dx: 90pt, dy: 40pt, rect(width: 20pt, height: 20pt, fill: black))")
    assert np.asarray(open_image(data, page=2, box=(102, 52, 118, 68))).max() == 0
    assert np.asarray(open_image(data, page=2, box=(0, 0, 90, 40))).min() == 255
    for options, cause in [
        ({}, "which page"),
        ({"page": 3}, "no page 3"),
        ({"page": 1, "box": (300, 0, 400, 9)}, "200 by 100"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_image(data, **options)


def test_pdf_text_layer_has_boxes_on_the_ink():
    first, second = open_pages(pdf("Green tea #h(1fr) 4.50", "Total"))
    assert [span.text for span in first.spans + second.spans] == ["Green tea", "4.50", "Total"]
    rest = first.image.copy()
    for span in first.spans:
        rest.paste("white", tuple(np.add(span.box, (-2, -2, 2, 2)).tolist()))
    assert np.asarray(first.image).min() < 50 < 250 < np.asarray(rest).min()


def test_tiff_pages():
    data = encoded(CLEAN, "TIFF", save_all=True, append_images=[Image.new("L", (9, 7))])
    assert [page.image.size for page in open_pages(data)] == [CLEAN.size, (9, 7)]
    assert open_image(data, page=2).size == (9, 7)
    with pytest.raises(InputError, match="2 pages, so say which"):
        open_image(data)


def test_a_tiffs_thumbnail_is_no_page():
    thumbnail = CLEAN.reduce(4)
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    data = encoded(CLEAN, "TIFF", save_all=True, append_images=[thumbnail])
    assert Image.open(io.BytesIO(data)).n_frames == 2
    assert distance(open_image(data)) == 0


@pytest.mark.parametrize(
    "junk", [b"\xef\xbb\xbf", b"HTTP/1.1 200 OK\r\n\r\n", b"X-Mail: y\n" * 500]
)
def test_a_pdf_may_have_junk_before_it(junk):
    assert open_image(junk + pdf("one")) == open_image(pdf("one"))


def test_a_picture_that_quotes_a_pdf_header_is_a_picture():
    assert distance(open_image(encoded(CLEAN, "JPEG", comment=b"%PDF-1.7"))) < 2
