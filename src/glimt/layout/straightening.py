"""Homographies that set text upright, found from how sharp they make its rows and columns."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from glimt.layout.network import EM, Gray

Reals = NDArray[np.float64]
Matrix = NDArray[np.float64]

_FAINTEST, _MOST_SAMPLES = 30, 8000
_SHORTEST = 3 * EM  # less text than this has no direction
#: In degrees. The formula network reads a smaller tilt as it is, and resampling would only blur.
LEAST_TILT = 1.2
#: How much sharper a turn must make the rows; and one of over 45 degrees, than any smaller one.
_SHARPER, _MUCH_SHARPER = 1.2, 1.5
_LINE = 2  # text so many times as wide as it is high runs no steeper than its diagonal
_ITALIC, _MOST_SLANT = 14, 35  # degrees
_MOST_TAPER = 0.25


def turning(degrees: float) -> Matrix:
    """Anticlockwise."""
    cos, sin = (round(f(math.radians(degrees)), 12) for f in (math.cos, math.sin))
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def levelling(text: Gray, least: float) -> Matrix | None:
    """The turn after which the text runs across, either way up. None if it does already."""
    x, y, ink = _samples(text)
    if not len(x) or max(np.ptp(x), np.ptp(y)) < _SHORTEST:
        return None
    level, *beside = _sharpness(_turned(x, y, np.array([0, -4, -2, 2, 4])), ink)
    if level > _SHARPER * max(beside) and np.ptp(x) > np.ptp(y) and least >= LEAST_TILT:
        return None
    angles = np.arange(-90.0, 90.0)
    if np.ptp(x) > _LINE * np.ptp(y):
        angles = angles[abs(angles) < math.degrees(np.ptp(y) / np.ptp(x)) + 2]
    scores = _sharpness(_turned(x, y, angles), ink) / np.where(abs(angles) > 45, _MUCH_SHARPER, 1)
    angles = angles[scores.argmax()] + np.arange(-3, 4) / 4
    scores = _sharpness(_turned(x, y, angles), ink)
    if least < LEAST_TILT:
        angles = angles[scores.argmax()] + np.arange(-4, 5) / 20
        scores = _sharpness(_turned(x, y, angles), ink)
    angle = float(angles[scores.argmax()])
    return turning(angle) if abs(angle) > least and scores.max() > _SHARPER * level else None


def flattenings(text: Gray) -> list[Matrix]:
    """For nearly level text that was photographed at a slant.

    Lines converge where the page recedes. The sharpest strokes across them are the uprights or
    else the stems of italics, so there is a homography for each.
    """
    x, y, ink = _samples(text)
    if not len(x) or np.ptp(x) < _SHORTEST:
        return []
    centring = np.array([[1, 0, -x.mean()], [0, 1, -y.mean()], [0, 0, 1]])
    x, y = x - x.mean(), y - y.mean()
    angles, tapers = np.arange(-4, 5) / 2, np.arange(-6, 7) / 6 * _MOST_TAPER / np.abs(x).max()
    turned = [*_turned(x, y, angles)]
    scores = [_sharpness((each / (1 + taper * x) for each in turned), ink) for taper in tapers]
    row, column = divmod(int(np.argmax(scores)), len(angles))
    taper, angle = tapers[row], angles[column]
    x, y = x / (1 + taper * x), turned[column] / (1 + taper * x)
    slants = np.arange(-_MOST_SLANT, _MOST_SLANT + 1.0)
    stems = slants[_sharpness(_turned(y, x, slants), ink).argmax()]
    level = np.array([[1, 0, 0], [0, 1, 0], [taper, 0, 1]]) @ turning(angle) @ centring
    shears = (math.tan(math.radians(slant)) for slant in (stems, stems + _ITALIC))
    return [np.array([[1, -shear, 0], [0, 1, 0], [0, 0, 1]]) @ level for shear in shears]


def _samples(text: Gray) -> tuple[Reals, Reals, Reals]:
    """Columns, rows and levels."""
    places = np.flatnonzero(text > _FAINTEST)
    places = places[:: len(places) // _MOST_SAMPLES + 1]
    y, x = np.divmod(places, text.shape[1])
    return x.astype(np.float64), y.astype(np.float64), text.take(places).astype(np.float64)


def _turned(x: Reals, y: Reals, degrees: Reals) -> Iterator[Reals]:
    """For each turn, the samples' heights after it."""
    return (y * math.cos(angle) - x * math.sin(angle) for angle in np.radians(degrees).tolist())


def _sharpness(rows: Iterable[Reals], ink: Reals) -> Reals:
    """For each row of heights, how abruptly the ink's sum changes from one height to the next."""
    sharpness = []
    for heights in rows:  # one at a time, as it then stays in the cache
        whole = np.floor(heights)
        shares, bins = (heights - whole) * ink, (whole - (whole.min() - 3)).astype(np.intp)
        sums = np.bincount(bins, ink - shares, length := bins.max() + 5)
        sums[1:] += np.bincount(bins, shares, length - 1)
        pairs = sums[1:] + sums[:-1]  # or the pixel grid's own directions would be the sharpest
        changes = pairs[2:] - pairs[:-2]
        sharpness.append(changes @ changes)
    return np.array(sharpness)
