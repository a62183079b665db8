"""The only place that opens a picture: from any source to one upright image, within limits."""

import hashlib
import io
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from glimt import pdf
from glimt.errors import InputError
from glimt.pdf import Box, Page, Print

Source = str | os.PathLike[str] | bytes | bytearray | BinaryIO | Image.Image | NDArray[Any]

MAX_BYTES = 100_000_000
MAX_PIXELS = 120_000_000
MAX_PAGES = 50
SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jpe .jpeg .jpg .pdf .png .tif .tiff .webp".split()  # noqa: SIM905
)

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
_BRANDS = (b"WEBP", b"avif", *_HEIC_BRANDS)
_TURNS = {
    "2": Image.Transpose.FLIP_LEFT_RIGHT,
    "3": Image.Transpose.ROTATE_180,
    "4": Image.Transpose.FLIP_TOP_BOTTOM,
    "5": Image.Transpose.TRANSPOSE,
    "6": Image.Transpose.ROTATE_270,
    "7": Image.Transpose.TRANSVERSE,
    "8": Image.Transpose.ROTATE_90,
}
_DAMAGED = "The picture is truncated or damaged."
_TOO_MANY_PIXELS = f"The picture has more than {MAX_PIXELS // 10**6} megapixels."


def open_image(source: Source, page: int | None = None, box: Box | None = None) -> Image.Image:
    """An upright picture in mode L, RGB or RGBA.

    `page` counts from 1, and is needed where there are several. `box` is left, top, right and
    bottom: in points on a PDF, else in pixels.
    """
    return open_part(source, page, box)[0]


def open_part(source: Source, page: int | None, box: Box | None) -> tuple[Image.Image, Box]:
    """That picture, and the part of its page that it shows, measured as `box` is."""
    content = load(source)
    if isinstance(content, bytes) and _is_pdf(content):
        return pdf.render(content, page, box)
    image = _decode(content, page)
    if box is None:
        return image, (0, 0, *image.size)
    left, top, right, bottom = (round(side) for side in pdf.clip(box, *image.size))
    part = left, top, max(right, left + 1), max(bottom, top + 1)
    return image.crop(part), part


def open_pages(source: Source) -> Iterator[Page]:
    """Every page of a PDF, with its visible text, or of a TIFF; any other picture is one page."""
    content = load(source)
    count = count_pages(content)
    if count > MAX_PAGES:
        raise InputError(f"The file has {count} pages, and the limit is {MAX_PAGES}.")
    for number in range(1, count + 1):
        if isinstance(content, bytes) and _is_pdf(content):
            yield pdf.read_page(content, number)
        else:
            yield Page(_decode(content, number))


def open_print(source: Source, page: int | None) -> Print:
    """One page, with a PDF's visible characters."""
    content = load(source)
    if isinstance(content, bytes) and _is_pdf(content):
        return pdf.read_print(content, page)
    return Print(_decode(content, page))


def count_pages(source: Source) -> int:
    """Of a PDF or TIFF; any other picture has one."""
    content = load(source)
    if not isinstance(content, bytes):
        return 1
    return pdf.count_pages(content) if _is_pdf(content) else len(_frames(_open(content)))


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
        return _from_array(source)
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
    return _is_raster(start) or pdf.is_pdf(start)


def _is_raster(start: bytes) -> bool:
    is_bitmap = start[:2] == b"BM" and start[6:10] == bytes(4)
    return is_bitmap or start.startswith(_SIGNATURES) or start[8:12] in _BRANDS


def _is_pdf(data: bytes) -> bool:
    """A picture's metadata may quote a PDF's header."""
    return not _is_raster(data) and pdf.is_pdf(data)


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


def _open(data: bytes) -> Image.Image:
    formats: tuple[str, ...] = _FORMATS
    if data[4:8] == b"ftyp" and data[8:12] in _HEIC_BRANDS and b"avif" not in data[:64]:
        import pi_heif

        pi_heif.register_heif_opener()
        formats = ("HEIF",)
    try:
        return Image.open(io.BytesIO(data), formats=formats)
    except Image.DecompressionBombError:
        raise InputError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        if looks_like_picture(data):
            raise InputError(_DAMAGED) from None
        raise InputError(
            "The file is not a picture (PNG, JPEG, WebP, AVIF, HEIC, TIFF, BMP or GIF) or a PDF."
        ) from None
    except Exception as error:  # each of Pillow's decoders fails in its own way
        raise InputError(_DAMAGED) from error


def _frames(image: Image.Image) -> list[int]:
    """The frames that are pages: those of a TIFF, less its thumbnails; else only the first."""
    if image.format != "TIFF":
        return [image.tell()]
    try:
        frames = enumerate(ImageSequence.Iterator(image))
        kind = ExifTags.Base.NewSubfileType
        return [at for at, frame in frames if not frame.getexif().get(kind, 0) & 1] or [0]
    except Exception as error:
        raise InputError(_DAMAGED) from error


def _decode(content: bytes | Image.Image, page: int | None) -> Image.Image:
    image = _open(content) if isinstance(content, bytes) else content
    frames = [image.tell()] if image is content and page in (None, 1) else _frames(image)
    frame = frames[pdf.choose_page(page, len(frames))]
    try:
        if frame != image.tell():
            image.seek(frame)
        if image.width * image.height > MAX_PIXELS:
            raise InputError(_TOO_MANY_PIXELS)
        if not image.width * image.height:
            raise InputError("The picture has no pixels.")
        image.load()
        return _eight_bit(_upright(image))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(_DAMAGED) from error


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` also writes the other tags again, and fails on a mistyped one."""
    try:
        turn = _TURNS.get(str(image.getexif().get(ExifTags.Base.Orientation)))
    except (SyntaxError, ValueError, struct.error):  # the pixels are whole, whatever the tags are
        return image
    if turn is None:
        return image
    upright = image.transpose(turn)
    upright.info = {key: value for key, value in image.info.items() if key == "transparency"}
    return upright


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(_to_bytes(np.asarray(image)))
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "buif" or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise InputError(
            f"An array of {array.dtype} shaped {array.shape} is not a picture: "
            "give numbers shaped (height, width), with 3 or 4 channels last for RGB or RGBA."
        )
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise InputError(_TOO_MANY_PIXELS)
    if not array.size:
        raise InputError("The picture has no pixels.")
    return Image.fromarray(_to_bytes(array))


def _to_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Levels as 0 to 255, from the usual range that holds them. Filters overshoot a range."""
    if array.dtype == np.uint8:
        return array
    lowest, highest = float(array.min()), float(array.max())
    white = next((top for top in (1, 255, 65535) if highest < 2 * top), 0)
    if not white or not lowest >= -white / 2:
        raise InputError("The picture's levels must lie in 0 to 1, 0 to 255 or 0 to 65535.")
    used = highest if 1 < highest < white / 8 else white  # such as 12 bits stored in 16
    scaled: NDArray[np.uint8] = (
        np.rint(array * np.float32(255 / used)).clip(0, 255).astype(np.uint8)
    )
    return scaled
