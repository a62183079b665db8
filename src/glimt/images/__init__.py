"""The only place that opens a picture: from any source to one upright image, within limits."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glimt import pdf
from glimt.errors import InputError
from glimt.images import raster
from glimt.images.raster import MAX_PIXELS
from glimt.pdf import Box, Page, Print

Source = str | os.PathLike[str] | bytes | bytearray | BinaryIO | Image.Image | NDArray[Any]

MAX_BYTES = 100_000_000
MAX_PAGES = 50
SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jpe .jpeg .jpg .pdf .png .tif .tiff .webp".split()  # noqa: SIM905
)

_LARGE = 9_000_000  # pixels; more than an A4 page has at 300 dpi


def open_image(
    source: Source, page: int | None = None, box: Box | None = None, most_pixels: int = MAX_PIXELS
) -> Image.Image:
    """An upright picture in mode L, RGB or RGBA.

    `page` counts from 1, and is needed where there are several. `box` is left, top, right and
    bottom: in points on a PDF, else in pixels. A picture of more than `most_pixels` is reduced by
    a whole factor as it is decoded; a PDF has its own limit.
    """
    return open_part(source, page, box, most_pixels)[0]


def open_part(
    source: Source, page: int | None, box: Box | None, most_pixels: int = MAX_PIXELS
) -> tuple[Image.Image, Box]:
    """That picture, and the part of its page that it shows, measured as `box` is."""
    content = load(source)
    if isinstance(content, bytes) and _is_pdf(content):
        return pdf.render(content, page, box)
    image, part, _ = raster.decode(content, page, box, most_pixels)
    return image, part


def open_pages(source: Source, most_pixels: int = MAX_PIXELS) -> Iterator[Page]:
    """Every page of a PDF, with its visible text, or of a TIFF; any other picture is one page."""
    content = load(source)
    count = count_pages(content)
    if count > MAX_PAGES:
        raise InputError(f"The file has {count} pages, and the limit is {MAX_PAGES}.")
    return (open_page(content, number, most_pixels) for number in range(1, count + 1))


def open_page(source: Source, page: int, most_pixels: int) -> Page:
    """One of them."""
    content = load(source)
    if isinstance(content, bytes) and _is_pdf(content):
        return pdf.read_page(content, page)
    image, _, factor = raster.decode(content, page, None, most_pixels)
    return Page(image, factor=factor)


def open_print(source: Source, page: int | None, most_pixels: int) -> tuple[Image.Image, Print]:
    """One page's picture, and its size with a PDF's visible characters."""
    content = load(source)
    if isinstance(content, bytes) and _is_pdf(content):
        return pdf.read_print(content, page)
    image, (_, _, width, height), factor = raster.decode(content, page, None, most_pixels)
    return image, Print((float(width), float(height)), factor)


def in_turn(content: bytes | Image.Image) -> AbstractContextManager[object]:
    """Round a step that opens a picture and copies it many times. Large pictures take turns."""
    is_pdf = isinstance(content, bytes) and _is_pdf(content)
    return nullcontext() if is_pdf or raster.count_pixels(content) < _LARGE else raster.TURN


def count_pages(source: Source) -> int:
    """Of a PDF or TIFF; any other picture has one."""
    content = load(source)
    if not isinstance(content, bytes):
        return 1
    return pdf.count_pages(content) if _is_pdf(content) else raster.count_pages(content)


def on_paper(image: Image.Image) -> Image.Image:
    """The picture without transparency: on white, or on black where its ink is itself light."""
    if image.mode != "RGBA":
        return image
    alpha, gray = image.getchannel("A"), image.convert("L")
    opaque = alpha.point(lambda level: 255 * (level >= 128))
    levels = np.array(gray.histogram(opaque))
    is_cutout = levels.sum() < 0.5 * image.width * image.height
    # Light ink has next to no dark pixels; a pale sheet cut out of a photo has its print.
    is_light_ink = levels[:96].sum() <= 0.002 * levels.sum() < levels[160:].sum()
    paper = Image.new("RGB", image.size, "black" if is_cutout and is_light_ink else "white")
    paper.paste(image, mask=alpha)
    return paper


def resample(
    gray: NDArray[np.uint8], size: tuple[int, int], method: Image.Resampling
) -> NDArray[np.uint8]:
    """Resize across and then down. Each pass rounds, and Pillow 13 would choose their order."""
    return np.array(Image.fromarray(gray).resize((size[0], len(gray)), method).resize(size, method))


def load(source: Source) -> bytes | Image.Image:
    """A file's bytes, within the limit and not yet decoded; or the picture, if it is one."""
    if isinstance(source, Image.Image):
        return source
    if isinstance(source, np.ndarray):
        return raster.from_array(source)
    if isinstance(source, bytes | bytearray):
        data = bytes(source)
    elif isinstance(source, str | os.PathLike):
        data = _read_file(Path(source))
    elif hasattr(source, "read"):
        data = source.read(MAX_BYTES + 1)
    else:
        raise InputError(f"A {type(source).__name__} is not a path, bytes, an image or an array.")
    _check_bytes(len(data))
    if not data:
        raise InputError("The file is empty.")
    return data


def digest(content: bytes | Image.Image) -> str:
    """The SHA-256 of a file's bytes, or of a picture's pixels."""
    if isinstance(content, Image.Image):
        picture = open_image(content)
        content = f"{picture.mode}{picture.size}".encode() + picture.tobytes()
    return hashlib.sha256(content).hexdigest()


def looks_like_picture(start: bytes) -> bool:
    """Whether a file's first 16 bytes are those of a picture or a PDF."""
    return raster.is_raster(start) or pdf.is_pdf(start)


def _is_pdf(data: bytes) -> bool:
    """A picture's metadata may quote a PDF's header."""
    return not raster.is_raster(data) and pdf.is_pdf(data)


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            _check_bytes(size := os.fstat(file.fileno()).st_size)
            return file.read(size if size and path.is_file() else MAX_BYTES + 1)
    except FileNotFoundError:
        raise InputError("The file does not exist.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"The file can't be read: {getattr(error, 'strerror', error)}.") from None


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file is larger than {MAX_BYTES // 10**6} MB.")
