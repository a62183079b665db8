from random import Random

import cv2
import numpy as np
import pytest

from glimt.synth.augment import Picture, Step, augment, effects, geometry

#: Every effect, at a strength that shows.
LEVELS = {
    effects.invert: 0,
    effects.gain: 0.7,
    effects.gamma: 0.5,
    effects.contrast: 0.7,
    effects.normalise: 1.2,
    effects.threshold: 0.4,
    effects.blur: 0.05,
    effects.mottle: 0.5,
    effects.broken_strokes: 0.5,
    effects.weak_columns: 0.9,
    effects.weak_rows: 0.9,
    effects.show_through: 0.3,
    effects.specks: 0.5,
    effects.stray_line: 0.5,
    effects.uneven_light: 0.5,
    effects.shadow: 0.5,
    effects.noise: 8,
    effects.sharpen: 1,
    effects.jpeg: 30,
}


def perspective(rng, picture, degrees):
    matrix = geometry.homography((150, 70), (400, 260), degrees, (1.2, 1.1), 0.05, (3e-4, -5e-4))
    return geometry.warp(picture, matrix, (400, 260))


SHAPES = [
    (geometry.rotate, 3),
    (geometry.rotate, -90),
    (geometry.rotate, 140),
    (geometry.tilt, 4),
    (geometry.zoom, 1.5),
    (geometry.shrink, 12),
    (geometry.curl, 12),
    (geometry.thicken, 1),
    (perspective, 5),
]


@pytest.fixture
def dots():
    """Round spots of ink, each with a keypoint at its centre and a number of its own."""
    places = [(x, y) for x in range(30, 290, 45) for y in (35, 70, 105)]
    ink = np.zeros((140, 300), np.uint8)
    for place in places:
        cv2.circle(ink, place, 4, 230, -1)
    ink = cv2.GaussianBlur(ink, (0, 0), 0.8)
    ink.flags.writeable = False
    return Picture(ink, 24, np.array([(*xy, n) for n, xy in enumerate(places)], np.float32))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("effect", "strength"), SHAPES)
def test_keypoints_stay_on_their_ink(dots, effect, strength, seed):
    before = dots.points.copy()
    moved = effect(Random(seed), dots, strength)
    assert np.array_equal(dots.points, before) and np.array_equal(moved.points[:, 2], before[:, 2])
    assert np.abs(moved.points - before).max() > 0.4
    for x, y, _ in moved.points:
        left, top = round(x) - 10, round(y) - 10
        spot = cv2.moments(moved.pixels[top : top + 21, left : left + 21])
        centre = left + spot["m10"] / spot["m00"], top + spot["m01"] / spot["m00"]
        assert centre == pytest.approx((x, y), abs=0.2)


def test_the_type_size_follows_the_scale(dots):
    assert geometry.zoom(Random(0), dots, 1.5).em == 36
    assert geometry.rotate(Random(0), dots, 70).em == pytest.approx(24)
    sizes = [geometry.shrink(Random(seed), dots, 12).em for seed in range(50)]
    assert 11.9 < min(sizes) < 15 < 22 < max(sizes) <= 24


@pytest.mark.parametrize(("effect", "strength"), LEVELS.items())
def test_an_effect_changes_levels_only_and_repeatably(dots, effect, strength):
    first, again = (effect(Random(0), dots, strength) for _ in range(2))
    assert (first.pixels.shape, first.pixels.dtype) == (dots.pixels.shape, np.uint8)
    assert (first.em, first.points.tolist()) == (dots.em, dots.points.tolist())
    assert np.array_equal(first.pixels, again.pixels)
    assert not np.array_equal(first.pixels, dots.pixels)


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (1100, 1000)])
def test_any_size_of_picture_takes_every_step(shape):
    steps = [Step(effect, 1, strength, strength) for effect, strength in LEVELS.items()]
    steps += [Step(geometry.curl, 1, 0.3, 0.3), Step(geometry.tilt, 1, 2, 2)]
    assert augment(Random(0), Picture(np.zeros(shape, np.uint8), 9), steps).pixels.shape == shape


def test_noise_has_the_strength_asked_for():
    gray = Picture(np.full((200, 200), 120, np.uint8), 24)
    first, other = (effects.noise(Random(seed), gray, 6).pixels for seed in (0, 1))
    assert (first.mean(), first.std()) == pytest.approx((120, 6), abs=0.15)
    assert abs(np.corrcoef(first.flat, other.flat)[0, 1]) < 0.05


def test_a_step_has_its_chance_and_range_and_spares_small_type(dots):
    drawn = []
    steps = [Step(lambda rng, picture, strength: drawn.append(strength) or picture, 0.3, 2, 4, 20)]
    rng = Random(0)
    for _ in range(1000):
        augment(rng, dots, steps)
        augment(rng, dots._replace(em=19), steps)
    assert 250 < len(drawn) < 350 and 2 <= min(drawn) < 2.1 and 3.9 < max(drawn) <= 4
