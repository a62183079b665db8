"""Decodes a picture into 8 bits, upright, and no larger than its reader needs."""

import io
import math
import struct
from contextlib import nullcontext
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from glimt import pdf
from glimt.errors import InputError
from glimt.pdf import Box

MAX_PIXELS = 120_000_000
#: Held while a large picture takes the most memory, so that threads don't add up their peaks.
TURN = RLock()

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
_BAND = 2**20  # pixels

_Rectangle = tuple[int, int, int, int]


class Raster(NamedTuple):
    image: Image.Image
    box: _Rectangle  # what it shows of the whole upright picture, in that one's pixels
    factor: int  # by which it was reduced


def decode(content: bytes | Image.Image, page: int | None, box: Box | None, most: int) -> Raster:
    """A page, or a box of it, reduced by a whole factor if it has more than `most` pixels."""
    image = _open(content) if isinstance(content, bytes) else content
    frames = [image.tell()] if image is content and page in (None, 1) else _frames(image)
    frame = frames[pdf.choose_page(page, len(frames))]
    try:
        if frame != image.tell():
            image.seek(frame)
        width, height = image.size
        _check_pixels(width * height)
        # A box may need every pixel, and a caller's own picture must not change.
        drafted = 1 if box or image is content else _draft(image, most)
        with TURN if image.width * image.height > most else nullcontext():
            image.load()
            orientation = _orientation(image)
            size = (height, width) if orientation > 4 else (width, height)
            shown = _whole_pixels(box, size) if box else (0, 0, *size)
            part = _as_stored(shown, size, orientation) if box else (0, 0, *image.size)
            image, factor = _reduced(image, part, most)
        return Raster(_upright(image, orientation), shown, drafted * factor)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(_DAMAGED) from error


def count_pixels(content: bytes | Image.Image) -> int:
    """Of the first frame, from its header."""
    return math.prod((_open(content) if isinstance(content, bytes) else content).size)


def count_pages(data: bytes) -> int:
    return len(_frames(_open(data)))


def is_raster(start: bytes) -> bool:
    is_bitmap = start[:2] == b"BM" and start[6:10] == bytes(4)
    return is_bitmap or start.startswith(_SIGNATURES) or start[8:12] in _BRANDS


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
        if is_raster(data):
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


def _check_pixels(count: int) -> None:
    if count > MAX_PIXELS:
        raise InputError(_TOO_MANY_PIXELS)
    if not count:
        raise InputError("The picture has no pixels.")


def _factor(width: int, height: int, most: int) -> int:
    return min(math.ceil(math.sqrt(width * height / most)), width, height)


def _draft(image: Image.Image, most: int) -> int:
    """Have a JPEG decoded at a half or a quarter of its size. The factor; 1 for other formats."""
    width, height = image.size
    factor = 2 ** math.ceil(math.log2(_factor(width, height, most)))
    if factor > 1 and image.format in ("JPEG", "MPO"):
        image.draft(None, (max(1, width // factor), max(1, height // factor)))
    return round(max(width, height) / max(image.size))


def _orientation(image: Image.Image) -> int:
    try:
        tag = str(image.getexif().get(ExifTags.Base.Orientation))
    except (SyntaxError, ValueError, struct.error):  # the pixels are whole, whatever the tags are
        return 1
    return int(tag) if tag in _TURNS else 1


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    """Pillow's `exif_transpose` also writes the other tags again, and fails on a mistyped one."""
    if orientation == 1:
        return image
    upright = image.transpose(_TURNS[str(orientation)])
    upright.info = {}
    return upright


def _whole_pixels(box: Box, size: tuple[int, int]) -> _Rectangle:
    left, top, right, bottom = (round(side) for side in pdf.clip(box, *size))
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _as_stored(box: _Rectangle, size: tuple[int, int], orientation: int) -> _Rectangle:
    """Where a box of the upright picture lies before it is turned."""
    left, top, right, bottom = box
    if orientation in (2, 3, 6, 7):
        left, right = size[0] - right, size[0] - left
    if orientation in (3, 4, 7, 8):
        top, bottom = size[1] - bottom, size[1] - top
    return (top, left, bottom, right) if orientation > 4 else (left, top, right, bottom)


def _reduced(image: Image.Image, part: _Rectangle, most: int) -> tuple[Image.Image, int]:
    """In bands, since Pillow would first convert a copy of it all."""
    left, top, right, bottom = part
    width, height = right - left, bottom - top
    if image.mode.startswith(("I", "F")):  # the whole picture tells which level is white
        image = Image.fromarray(_to_bytes(np.asarray(image)))
    if (factor := _factor(width, height, most)) == 1:
        return _eight_bit(image if (width, height) == image.size else image.crop(part)), 1
    mode, rows = (
        _eight_bit(image.crop((0, 0, 1, 1))).mode,
        factor * max(1, _BAND // width // factor),
    )
    reduced = Image.new(mode, (math.ceil(width / factor), math.ceil(height / factor)))
    for start in range(0, height, rows):
        band = image.crop((left, top + start, right, min(top + start + rows, bottom)))
        reduced.paste(_eight_bit(band).reduce(factor), (0, start // factor))
    return reduced, factor


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "buif" or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise InputError(
            f"An array of {array.dtype} shaped {array.shape} is not a picture: "
            "give numbers shaped (height, width), with 3 or 4 channels last for RGB or RGBA."
        )
    _check_pixels(array.shape[0] * array.shape[1])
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
