"""Formulas as people capture them, and pictures that hold none."""

import io
from pathlib import Path

import cv2
import numpy as np
import typst
from PIL import Image, ImageDraw, ImageOps

EXAMPLES = Path(__file__).parents[1] / "examples"
SUM = "sum_(k = 1)^n k^2 = frac(n(n + 1)(2 n + 1), 6)"
NORM = "norm(x + y)^2 <= 2 norm(x)^2 + 2 norm(y)^2"
POWER, BRACKETED = "A^2 = B A + C", "y = a [u(t) + b - v(t)]"
PROSE = "We shall use this again in the proof of the next theorem, where it gives the bound."
NUMBERED = '#set math.equation(numbering: n => "({})")\n'


def page(markup, width=330):
    """Markup in a column, at about 130 dots an inch."""
    setup = f"#set page(width: {width}pt, height: auto, margin: 8pt)\n"
    setup += '#set text(font: "New Computer Modern")\n'
    png = typst.compile((setup + markup).encode(), format="png", ppi=130, ignore_system_fonts=True)
    return Image.open(io.BytesIO(png)).convert("L")


def alone(formula):
    image = page(f"$ {formula} $ #v(1em)")
    return ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), 12, 255)


def turned(degrees):
    large = ImageOps.scale(alone(SUM), 2)
    return large.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def with_slivers():
    above = "Then for $y_j = p q$ and any $g$, we get by adding:"
    image = page(f"{above}\n$ {SUM} $\nLet $L^2$ hold both, and $T$ the limit.")
    return image.crop((0, 25, image.width, image.height - 23))


def photographed():
    """From the side, in uneven light."""
    flat = np.asarray(ImageOps.expand(ImageOps.scale(alone(NORM), 2.5), 40, 255))
    rows, columns = flat.shape
    corners = np.float32([(0, 0), (columns, 0), (0, rows), (columns, rows)])
    seen = np.float32([(40, 0), (columns, 70), (0, rows), (columns - 30, rows + 30)])
    matrix = cv2.getPerspectiveTransform(corners, seen)
    photo = cv2.warpPerspective(flat, matrix, (columns, rows + 30), borderValue=255)
    grain = np.random.default_rng(0).normal(0, 3, photo.shape)
    return Image.fromarray(
        (photo * np.linspace(0.6, 0.85, columns) + grain).clip(0).astype(np.uint8)
    )


def under_a_rule():
    image = ImageOps.expand(alone(NORM), (0, 14, 0, 0), 255)
    ImageDraw.Draw(image).line((4, 9, image.width - 4, 9), 0)
    return image


def beside_a_cursor():
    image = alone(POWER)
    image = image.crop((8, 0, image.width, image.height))
    ImageDraw.Draw(image).line((0, 12, 0, image.height - 8), 0)
    return image


#: How to make each picture; its formula, and its number.
CAPTURES = {
    "numbered": (lambda: page(NUMBERED.format("4.12") + f"$ {NORM} $"), NORM, "4.12"),
    "numbered on the left": (
        lambda: page(
            NUMBERED.format("A.3") + f"#set math.equation(number-align: left)\n$ {NORM} $"
        ),
        NORM,
        "A.3",
    ),
    "two numbers": (
        lambda: page(
            '#set math.equation(numbering: "(1)")\n$ a + b = c^2 $ #v(-0.6em) $ x - y = z^3 $'
        ),
        r"a + b = c^2 \ x - y = z^3",
        "1, 2",
    ),
    "a modulus": (lambda: alone("a^3 equiv b quad (mod 7)"), "a^3 equiv b quad (mod 7)", None),
    "between prose": (lambda: page(f"{PROSE}\n$ {SUM} $\nThis ends the proof."), SUM, None),
    "slivers": (with_slivers, SUM, None),
    "after words": (lambda: page(f"It follows that ${NORM}$", 220), NORM, None),
    "two boxes": (
        lambda: page("$ #rect($x + y = 1$) quad #rect($x - y = 3$) $"),
        "x + y = 1 quad x - y = 3",
        None,
    ),
    "beside a cursor": (beside_a_cursor, POWER, None),
    "cropped to a bracket": (lambda: ImageOps.crop(alone(BRACKETED), 12), BRACKETED, None),
    "under a rule": (under_a_rule, NORM, None),
    **{f"turned by {a}": (lambda a=a: turned(a), SUM, None) for a in (5, -28, 90, 180, 235, 270)},
    "photographed": (photographed, NORM, None),
}

#: How to make each picture, and what it seems to be.
REFUSED = {
    "receipt": (lambda: Image.open(EXAMPLES / "till.jpg"), "a receipt.*glimt receipt"),
    "paragraph": (lambda: page(f"{PROSE} Let $x$ be in $A$. {PROSE} {PROSE}"), "text"),
    "sentence": (lambda: page(PROSE, 460), "text"),
    "several": (lambda: page(f"$ {SUM} $ {PROSE} $ {NORM} $"), "several formulas"),
}
