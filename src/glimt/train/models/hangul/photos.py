"""A user's own lines: crops from photos, with their text."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from glimt.errors import GlimtError, InputError
from glimt.images import on_paper, open_image
from glimt.jsonl import read_rows
from glimt.synth.lines import HEIGHT, STRETCH
from glimt.synth.lines.alphabet import NARROW
from glimt.synth.lines.lines import Line
from glimt.synth.lines.words import tidy, unknown
from glimt.synth.rng import Rng
from glimt.train.mixing import unusable
from glimt.train.models.hangul.network import STRIDE

#: The longest line that is taken, in times its height.
_MOST_ASPECT = 50


def read_photos(paths: Iterable[Path]) -> list[Line]:
    """The rows of `{"image", "text"}` in JSON Lines files. The first bad row stops it, by name."""
    lines = []
    for path in paths:
        for line, row in read_rows(
            path / "labels.jsonl" if path.is_dir() else path, ["image", "text"]
        ):
            try:
                lines.append(_read(line.resolve(row["image"]), tidy(row["text"])))
            except GlimtError as error:
                raise line.error(unusable(error)) from None
    return lines


def _read(path: Path, text: str) -> Line:
    if strange := unknown(text):
        raise InputError(f"The recogniser has no class for {strange!r}.")
    image = on_paper(open_image(path)).convert("L")
    if image.width > _MOST_ASPECT * image.height:
        raise InputError(f"The picture is over {_MOST_ASPECT} times as wide as high; split it.")
    width = max(STRIDE, round(HEIGHT * STRETCH * image.width / image.height))
    if len(text) > width // STRIDE:
        raise InputError("The picture is too narrow for its text; it must show one level line.")
    return Line(np.array(image.resize((width, HEIGHT), Image.Resampling.BILINEAR)), text)


def jitter(rng: Rng, line: Line) -> Line:
    """The line as another detector might have cut it, from a photo that is a little worse."""
    width = round(line.pixels.shape[1] * rng.uniform(0.92, 1.08))
    zoom, left = rng.uniform(0.88, 1.04), rng.uniform(0, 3)
    top = HEIGHT * (1 - zoom) / 2 + rng.uniform(-1, 1)
    move = np.array([[(width - left) / line.pixels.shape[1], 0, left], [0, zoom, top]])
    pixels = cv2.warpAffine(line.pixels, move, (width, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    if rng.chance(0.3):
        pixels = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.3, 0.9))
    return Line(np.asarray(pixels, np.uint8), line.text)


def with_rough_centres(line: Line) -> Line:
    """The line with its characters spread over its inked columns, a syllable taking two shares."""
    contrast = line.pixels.std(axis=0)
    inked = np.flatnonzero(contrast >= 0.25 * contrast.max())
    shares = np.array(
        [0 if letter == " " else 1 if letter in NARROW else 2 for letter in line.text]
    )
    middles = (shares.cumsum() - shares / 2) / max(1, shares.sum())
    centres = np.quantile(inked, middles)
    for space in np.flatnonzero(shares == 0):
        centres[space] = (centres[space - 1] + centres[space + 1]) / 2
    return replace(line, centres=centres.tolist())
