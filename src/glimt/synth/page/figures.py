"""Plots and diagrams, as Typst code. `ink` is the colour in force."""

import math
from collections.abc import Callable

from glimt.synth.rng import Rng


def figure(rng: Rng, label: Callable[[], str]) -> str:
    """`label` gives the markup of a word or a symbol."""
    width, height = rng.uniform(9, 22), rng.uniform(5, 13)
    draw = rng.pick((_plot, _plot, _bars, _diagram, _diagram))
    body = "\n".join(draw(rng, label, width, height))
    pen = f"{rng.uniform(0.4, 1.3):.1f}pt + ink"
    return (
        f"#box(width: {width:.1f}em, height: {height + 1.5:.1f}em)[#let pen = {pen}\n"
        f"#set text(size: {rng.uniform(0.7, 1):.2f}em)\n{body}]"
    )


def _at(x: float, y: float, body: str) -> str:
    return f"#place(dx: {x:.2f}em, dy: {y:.2f}em)[{body}]"


def _path(points: list[tuple[float, float]], stroke: str = "pen") -> str:
    first, *rest = (f"({x:.2f}em, {y:.2f}em)" for x, y in points)
    lines = ", ".join(f"curve.line({point})" for point in rest)
    return f"#place(curve(stroke: {stroke}, curve.move({first}), {lines}))"


def _axes(rng: Rng, label: Callable[[], str], width: float, height: float) -> list[str]:
    corners = [(2, 0), (2, height), (width, height), (width, 0), (2, 0)]
    parts = [_path(corners[: rng.pick((3, 5))]), _at(width / 2, height + 1.4, label())]
    ticks, step = rng.between(2, 6), rng.pick((0.1, 0.2, 0.5, 1, 5, 10, 50))
    for tick in range(ticks * rng.chance(0.8)):
        x, y, value = 2 + (width - 2) * tick / ticks, height * (1 - tick / ticks), tick * step
        parts += [_at(x - 0.4, height + 0.4, f"{value:g}"), _at(0, y - 0.4, f"{value:g}")]
        parts += [_path([(x, height), (x, height - 0.3)]), _path([(2, y), (2.3, y)])]
    return parts


def _plot(rng: Rng, label: Callable[[], str], width: float, height: float) -> list[str]:
    parts = _axes(rng, label, width, height)
    for _ in range(rng.between(1, 3)):
        rate, phase, noise = rng.uniform(0.02, 0.4), rng.uniform(0, 6), rng.pick((0, 0, 0.06))
        levels = [0.5 + 0.35 * math.sin(rate * n + phase) + rng.gauss(0, noise) for n in range(30)]
        points = [(2 + (width - 2) * n / 30, height * level) for n, level in enumerate(levels)]
        if noise and rng.chance(0.5):
            parts += [_at(x, y, "#circle(radius: 0.15em, fill: ink)") for x, y in points]
        else:
            parts.append(_path(points, rng.pick(("pen", "pen", '(paint: ink, dash: "dashed")'))))
        parts.append(_at(rng.uniform(3, width - 3), rng.uniform(0, height - 1), label()))
    return parts


def _bars(rng: Rng, label: Callable[[], str], width: float, height: float) -> list[str]:
    parts, count = _axes(rng, label, width, height), rng.between(3, 10)
    paint, side = rng.pick(("fill: ink", "stroke: pen")), (width - 3) / count
    for bar in range(count):
        size = rng.uniform(0.1, 1) * height
        shape = f"#rect(width: {0.8 * side:.1f}em, height: {size:.2f}em, {paint})"
        parts.append(_at(2.5 + bar * side, height - size, shape))
    return parts


def _diagram(rng: Rng, label: Callable[[], str], width: float, height: float) -> list[str]:
    shape, parts = rng.pick(("rect", "ellipse", "")), []
    places = [(width * x / 3, height * y / 2.3) for x in range(3) for y in range(3)]
    nodes = rng.sample(places, rng.between(3, 7))
    for x, y in nodes:
        parts.append(_at(x, y, f"#{shape}(stroke: pen)[{label()}]" if shape else label()))
        (to_x, to_y) = rng.pick([node for node in nodes if node != (x, y)])
        ends = [(1 + x + (to_x - x) * t, 0.6 + y + (to_y - y) * t) for t in (0.25, 0.75)]
        turn, (tip_x, tip_y) = math.atan2(y - to_y, x - to_x), ends[1]
        barbs = [
            (tip_x + math.cos(turn + t) / 2, tip_y + math.sin(turn + t) / 2) for t in (-0.4, 0.4)
        ]
        parts += [_path(ends), _path([barbs[0], ends[1], barbs[1]])]
    return parts
