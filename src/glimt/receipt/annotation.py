"""Draws a record's evidence on its picture."""

from __future__ import annotations

from PIL import Image, ImageDraw, ImageFont

from glimt import images
from glimt.receipt.record import Receipt

_FIELD, _ITEM = (200, 30, 70), (20, 100, 200)
_LARGEST = 8_000_000  # pixels


def annotate(source: images.Source, receipt: Receipt) -> list[Image.Image]:
    """Each of the receipt's pages, with a labelled outline around every value."""
    content = images.load(source)
    return [_draw(content, page, receipt) for page in receipt.pages]


def _draw(source: images.Source, page: int, receipt: Receipt) -> Image.Image:
    opened = images.open_page(source, page, 2 * _LARGEST)
    image = opened.image
    scale = min(1.0, (_LARGEST / (image.width * image.height)) ** 0.5)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    picture = images.on_paper(image.resize(size)).convert("RGB")
    scale /= opened.factor
    draw = ImageDraw.Draw(picture, "RGBA")
    font = ImageFont.load_default(max(10, min(size) // 50))
    labels: dict[tuple[tuple[int, int], ...], list[str]] = {}
    for name, evidence in receipt.evidence.items():
        if evidence.page == page:
            kind, _, row = name.partition(".")
            labels.setdefault(evidence.corners, []).append(f"item {int(row) + 1}" if row else kind)
    for corners, names in labels.items():
        colour = _ITEM if names[0].startswith("item") else _FIELD
        points = [(x * scale, y * scale) for x, y in corners]
        draw.polygon(points, fill=(*colour, 28))
        draw.line([*points, points[0]], colour, max(1, min(size) // 400))
        text = ", ".join(names)
        (_, upper), (x, lower) = sorted(points)[2:]
        x = min(x + 4, picture.width - draw.textlength(text, font) - 2)
        draw.text(
            (x, (upper + lower) / 2), text, colour, font, "lm", stroke_width=2, stroke_fill="white"
        )
    return picture
