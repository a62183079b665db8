"""Changes of level, which move nothing. They stay in bytes, where OpenCV is fastest.

A `depth` is the greatest share of the ink or the light that is lost, from 0 to 1.
"""

import math
from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.synth.augment.picture import Gray, Picture

_LEVELS = np.linspace(0, 1, 256)
_NOISE_SPREAD = 32

# Of ink or luminance.


def invert(rng: Random, picture: Picture, _: float) -> Picture:
    """Ink becomes the luminance of black print on white paper, and the reverse."""
    return picture.with_pixels(~picture.pixels)


def gain(rng: Random, picture: Picture, factor: float) -> Picture:
    """Multiply the levels: heavier or paler ink, or the exposure of a photo."""
    return picture.with_pixels(cv2.convertScaleAbs(picture.pixels, alpha=factor))


def gamma(rng: Random, picture: Picture, log_power: float) -> Picture:
    """Raise the levels to a power. Of ink, strokes thin above 0 and thicken below."""
    return _mapped(picture, _LEVELS ** math.exp(log_power))


def contrast(rng: Random, picture: Picture, factor: float) -> Picture:
    """Spread the levels about their mean."""
    mean = cv2.mean(picture.pixels)[0] / 255
    return _mapped(picture, (_LEVELS - mean) * factor + mean)


def normalise(rng: Random, picture: Picture, peak: float) -> Picture:
    """Scale the levels so that the highest is `peak` times full scale, and clip."""
    return gain(rng, picture, peak * 255 / max(1, int(picture.pixels.max())))


def threshold(rng: Random, picture: Picture, level: float) -> Picture:
    """Black and white, as a fax is, parted at a `level` from 0 to 1."""
    return _mapped(picture, np.greater(_LEVELS, level) * 1.0)


def blur(rng: Random, picture: Picture, ems: float) -> Picture:
    """A Gaussian blur whose sigma is about so many ems, and a little different on each axis."""
    across, down = (ems * picture.em * rng.uniform(0.85, 1.15) for _ in range(2))
    return picture.with_pixels(cv2.GaussianBlur(picture.pixels, (0, 0), across, sigmaY=down))


def mottle(rng: Random, picture: Picture, depth: float) -> Picture:
    """Patches of a few letters: thermal print that fades, or the shading of creased paper."""
    cell = rng.uniform(0.4, 3)
    return _dimmed(picture, field(rng, picture, cell * 1.3, cell), depth * _LEVELS)


# Of ink.


def broken_strokes(rng: Random, picture: Picture, depth: float) -> Picture:
    """Small gaps all through the ink."""
    return _dimmed(picture, field(rng, picture, 0.08, 0.08), depth * (_LEVELS > 0.63))


def spread(rng: Random, picture: Picture, ems: float) -> Picture:
    """The heavy ink of a scan or a photocopy, in which hairlines swell and corners fill."""
    return gain(rng, blur(rng, picture, ems), rng.uniform(1.8, 3.2))


def squared_paper(rng: Random, picture: Picture, level: float) -> Picture:
    """The lines of ruled or squared paper."""
    lines, pitch = np.zeros_like(picture.pixels), max(3, round(rng.uniform(0.7, 2) * picture.em))
    lines[rng.randrange(pitch) :: pitch] = 255 * level
    if rng.random() < 0.6:
        lines[:, rng.randrange(pitch) :: pitch] = 255 * level
    return picture.with_pixels(cv2.max(picture.pixels, lines))


def weak_columns(rng: Random, picture: Picture, depth: float) -> Picture:
    """Pale streaks down the page, from weak dots in the print head."""
    return _dimmed(picture, field(rng, picture, 0.075, math.inf), depth * _LEVELS**4.5)


def weak_rows(rng: Random, picture: Picture, depth: float) -> Picture:
    """Pale streaks across the page, from an uneven paper feed."""
    return _dimmed(picture, field(rng, picture, math.inf, 0.06), depth * _LEVELS**3)


def show_through(rng: Random, picture: Picture, level: float) -> Picture:
    """Print on the back of the paper: the same ink, mirrored, shifted and faint."""
    back = cv2.blur(np.roll(picture.pixels[:, ::-1], round(0.4 * picture.em), axis=0), (3, 3))
    return picture.with_pixels(cv2.max(picture.pixels, cv2.convertScaleAbs(back, alpha=level)))


def specks(rng: Random, picture: Picture, level: float) -> Picture:
    """Dirt."""
    rarity = rng.uniform(232, 248)
    _, dirt = cv2.threshold(field(rng, picture, 0.1, 0.1), rarity, 255 * level, cv2.THRESH_BINARY)
    return picture.with_pixels(cv2.max(picture.pixels, dirt))


def smudges(rng: Random, picture: Picture, level: float) -> Picture:
    """What is left of hard shadows once the paper is evened out: patches that fade from an edge."""
    beyond = _LEVELS - rng.uniform(0.5, 0.7)
    fading = level * (beyond > 0) * np.exp(-beyond.clip(0) * rng.uniform(4, 20))
    patches = field(rng, picture, rng.uniform(1.2, 3), rng.uniform(1, 2))
    return invert(rng, _dimmed(invert(rng, picture, 0), patches, fading), 0)


def stray_line(rng: Random, picture: Picture, level: float) -> Picture:
    """A pen stroke or a fold."""
    height, width = picture.pixels.shape
    start, end = ((rng.randrange(width), rng.randrange(height)) for _ in range(2))
    line = cv2.line(np.zeros_like(picture.pixels), start, end, (255 * level,), 1, cv2.LINE_AA)
    return picture.with_pixels(cv2.max(picture.pixels, line))


# Of luminance.


def uneven_light(rng: Random, picture: Picture, depth: float) -> Picture:
    """Light that varies smoothly over several words."""
    return _dimmed(picture, field(rng, picture, 6, 4), depth * _LEVELS)


def shadow(rng: Random, picture: Picture, depth: float) -> Picture:
    """Shadows with an edge, as of a hand or a phone."""
    edge = 1 / (1 + np.exp((0.5 - _LEVELS) * rng.uniform(6, 50)))
    return _dimmed(picture, field(rng, picture, 5, 2), depth * edge)


def noise(rng: Random, picture: Picture, sigma: float) -> Picture:
    """Gaussian sensor noise, with a sigma in levels of 255."""
    pixels, weight = picture.pixels, sigma / _NOISE_SPREAD
    bank = _noise_bank(max(20, pixels.size.bit_length() + 1))
    start = rng.randrange(len(bank) - pixels.size)
    grain = bank[start : start + pixels.size].reshape(pixels.shape)
    return picture.with_pixels(cv2.addWeighted(pixels, 1, grain, weight, -128 * weight))


def sharpen(rng: Random, picture: Picture, amount: float) -> Picture:
    """The unsharp mask of a phone's camera."""
    soft = cv2.blur(picture.pixels, (3, 3))
    return picture.with_pixels(cv2.addWeighted(picture.pixels, 1 + amount, soft, -amount, 0))


def jpeg(rng: Random, picture: Picture, quality: float) -> Picture:
    """Saved as a JPEG and opened again."""
    _, saved = cv2.imencode(".jpg", picture.pixels, (cv2.IMWRITE_JPEG_QUALITY, round(quality)))
    return picture.with_pixels(np.asarray(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE)))


def field(rng: Random, picture: Picture, across: float, down: float) -> Gray:
    """Random bytes on a grid with cells of so many ems, interpolated to the picture's size."""
    height, width = picture.pixels.shape
    rows, columns = (
        1 + math.ceil(side / max(1.0, ems * picture.em))
        for side, ems in ((height, down), (width, across))
    )
    grid = np.frombuffer(rng.randbytes(rows * columns), np.uint8).reshape(rows, columns)
    return np.asarray(cv2.resize(grid, (width, height)), np.uint8)


def _table(levels: NDArray[np.floating]) -> Gray:
    return np.asarray(levels.clip(0, 1) * 255 + 0.5, np.uint8)


def _mapped(picture: Picture, levels: NDArray[np.floating]) -> Picture:
    return picture.with_pixels(cv2.LUT(picture.pixels, _table(levels)))


def _dimmed(picture: Picture, field: Gray, losses: NDArray[np.floating]) -> Picture:
    """Each pixel loses the share that `losses` lists for the field's level there."""
    kept = cv2.LUT(field, _table(1 - losses))
    return picture.with_pixels(cv2.multiply(picture.pixels, kept, scale=1 / 255))


@cache
def _noise_bank(bits: int) -> Gray:
    """2**bits samples around 128. A slice of them costs far less than fresh ones for a picture."""
    samples = np.random.default_rng(0).normal(128, _NOISE_SPREAD, 2**bits)
    return np.asarray(samples.round().clip(0, 255), np.uint8)
