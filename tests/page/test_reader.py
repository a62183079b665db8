"""Pages that Typst sets are read back into the markup that they came from."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from glimt import InputError
from glimt.page.markup import write

SHEET = '#set page(paper: "a5", numbering: "1", margin: 1.6cm)\n'
PROSE = (
    "Experimental observations established this characteristic long before anybody could "
    "explain it, and clockmakers immediately understood its extraordinary usefulness."
)
MORE = "Temperature changes the length of the rod, and thereby the rate of the clock."


def kinds(page):
    return [block.kind for block in page.blocks]


def test_headings_math_and_lists(read):
    body = """\
= Sums of powers

Let $n$ be a positive integer, and suppose that $x != 1$. Multiplying the sum by $1 - x$ cancels \
every term except the first and the last, which leaves the _geometric series_
$ sum_(k = 0)^n x^k = S_n $ <eq:1>
Two cases are worth remembering:

- The sum converges whenever $abs(x) < 1$.
- It grows without bound for $x > 1$."""
    page = read(body)
    assert page.typst == body
    assert kinds(page) == ["heading", "paragraph", "formula", "paragraph", "item", "item"]
    assert page.warnings == ()
    assert r"\tag{1}" in page.to_latex() and "# Sums of powers" in page.to_markdown()
    tops = [block.box[1] for block in page.blocks]
    assert tops == sorted(tops) and 0 < tops[0] < tops[-1] < page.size[1]


def test_styles_dashes_and_the_article(read):
    body = (
        "*Theorem.* A balance that is level gives an _unbiased interpretation_ of the data, and "
        "we know—at least in theory—that its *systematic error* is small."
    )
    assert read(body).typst == body.replace("*Theorem.*", "*Theorem*.")


def test_nested_lists(read):
    body = f"1. {PROSE}\n2. Weigh it again.\n  - Use the same balance.\n  - Close the door."
    assert read(body).typst == body


def test_two_columns_are_one_text_without_the_running_head(read):
    page = read(
        f"""{SHEET}#set page(header: [_3. Notes on pendulums_ #h(1fr) Draft], columns: 2)
        #set text(hyphenate: true)
        #place(top + center, scope: "parent", float: true, text(15pt)[*On Swinging*])
        = Introduction
        {PROSE} The period is #colbreak() independent of the mass. {MORE} {PROSE}"""
    )
    text = f"{PROSE} The period is independent of the mass. {MORE} {PROSE}"
    assert page.typst == f"= On Swinging\n\n= Introduction\n\n{text}"
    assert kinds(page)[0] == kinds(page)[-1] == "margin"


def test_footnotes_stand_at_their_marks(read):
    body = (
        "The samples were weighed twice#footnote[Once before drying, and once after.] and "
        f"then stored.#footnote[In the dark.] {PROSE}"
    )
    assert read(SHEET + body).typst == body


def test_tables(read):
    table = (
        "#table(\n  columns: 2,\n  [Sample], [Mass],\n  [Granite], [12.5],\n  [Basalt], [9.75],\n)"
    )
    rules = "table.hline(), [Sample], [Mass], table.hline(), [Granite], [12.5], [Basalt], [9.75]"
    spanned = "table.cell(colspan: 2)[Both halves], [Total], [Left], [Right], [Sum], [1], [2], [3]"
    page = read(
        f"""{table}\n{MORE}
        #table(columns: 2, stroke: none, {rules}, table.hline())
        {MORE}
        #table(columns: 3, {spanned})"""
    )
    assert page.typst.startswith(f"{table}\n\n{MORE}\n\n{table}\n\n{MORE}\n\n#align(center, rect(")
    assert page.warnings == ("A table is not plain and ruled, so it is kept as a picture.",)


def test_a_figure_keeps_its_colours_and_leaves_the_formula_above(read, tmp_path):
    y, x = np.mgrid[:120, :180]
    photo = np.dstack([x, y, 150 + 90 * np.sin(x / 9) * np.cos(y / 7)]).astype(np.uint8)
    Image.fromarray(photo).save(tmp_path / "photo.png")
    figure = '#figure(image("photo.png", width: 3cm), caption: [A thin section.])'
    page = read(f"{PROSE}\n$ a^2 + b^2 = c^2 $\n{figure}\n{MORE}", files=tmp_path)
    assert kinds(page) == ["paragraph", "formula", "figure", "caption", "paragraph"]
    assert page.blocks[3].typst == "Figure 1: A thin section."
    saved = np.asarray(Image.open(io.BytesIO(page.blocks[2].content[0].png)))
    assert np.abs(np.median(saved, (0, 1)) - np.median(photo, (0, 1))).max() < 20


def test_code_keeps_its_lines(read):
    code = (
        "```\nfor step in range(count):\n    speed -= sin(angle) * dt\n    angle += speed * dt\n```"
    )
    assert read(f"{PROSE}\n{code}\n{MORE}").typst == f"{PROSE}\n\n{code}\n\n{MORE}"


def test_a_pdf_gives_its_text_exactly(reader, typeset):
    body = (
        "*Lemma 6.9.* Call `solve(a, b = 2)` for \\#1, at a price of \\$5 (Perron P 2003), "
        "or write to me\\@example.org. Непрерывная функция достигает своего максимума."
    )
    assert reader.read(typeset(body)).typst == body


def test_hidden_text_is_not_read(reader, typeset):
    page = reader.read(typeset(f"{MORE} #text(white)[Nobody sees this.]"))
    assert page.typst == MORE


def test_a_paragraph_goes_on_over_the_page(reader, typeset):
    pdf = typeset(f"{SHEET}{PROSE} Their experi-#pagebreak()ence proved it.")
    blocks = [block for page in reader.read_all(pdf) for block in page.blocks]
    assert write(blocks, "typst") == f"{PROSE} Their experience proved it."
    with pytest.raises(InputError, match="say which page"):
        reader.read(pdf)


def test_a_script_that_ocr_lacks_is_kept(reader, typeset):
    russian = "Непрерывная функция на отрезке достигает своего наибольшего и наименьшего значения."
    assert reader.read(typeset(russian)).typst == russian
    page = reader.read(typeset(russian, "png"))
    assert kinds(page) == ["figure"] and any("not legible" in each for each in page.warnings)


@pytest.mark.parametrize(
    ("font", "body"),
    [
        ("NanumMyeongjo", "함수 $f(x) = x^2 + 1$은 모든 실수에서 연속이다."),
        (
            "Noto Serif CJK SC",
            "设函数 $f(x) = x^2 + 1$ 在闭区间上连续，则它在该区间上一定有最大值和最小值。",
        ),
    ],
)
def test_korean_and_chinese(read, font, body):
    command = ["fc-list", "-f", "%{file}\n", font]
    files = subprocess.check_output(command, text=True) if shutil.which("fc-list") else ""
    if not files:
        pytest.skip(f"needs the font {font}")
    folder = Path(files.splitlines()[0]).parent
    assert read(f'#set text(11pt, font: "{font}")\n{body}', fonts=(folder,)).typst == body


@pytest.mark.parametrize("degrees", [2, 180])
def test_a_turned_scan(reader, typeset, degrees):
    picture = Image.open(io.BytesIO(typeset(PROSE, "png"))).convert("L")
    turned = picture.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=255)
    assert reader.read(turned).typst == PROSE


def test_a_large_photo_has_its_boxes_in_its_own_pixels(reader, typeset):
    small = Image.open(io.BytesIO(typeset(PROSE, "png"))).convert("L")
    zoom = round((60e6 / small.width / small.height) ** 0.5)  # it is halved, and then resized
    large = small.resize((zoom * small.width, zoom * small.height), Image.Resampling.BILINEAR)
    page, expected = reader.read(large), reader.read(small).blocks[0].box
    assert (page.typst, page.size) == (PROSE, large.size)
    assert np.divide(page.blocks[0].box, zoom) == pytest.approx(expected, abs=2)


def test_a_blank_page(reader):
    page = reader.read(Image.new("L", (300, 400), 255))
    assert (page.typst, page.blocks, page.warnings) == ("", (), ("The page is blank.",))


def test_a_page_that_is_one_photo(reader):
    y, x = np.mgrid[:200, :300]
    assert kinds(reader.read(np.dstack([x * 0.8, y, y]).astype(np.uint8))) == ["figure"]


def test_items_that_start_with_math(read):
    body = "1. $x + y$ is even, as we have seen.\n2. $x y$ is odd, and so are both of them."
    assert read(body).typst == body


def test_an_item_holds_its_display(read):
    body = (
        "1. The first claim is that\n  $ a^2 + b^2 = c^2 $ <eq:1>\n  holds for a right triangle.\n"
        "2. There is no second claim, nor a third."
    )
    page = read(f"{body}\n$ x + y = z $\n{PROSE}")
    assert page.typst == f"{body}\n$ x + y = z $ <eq:2>\n{PROSE}"
    assert page.to_latex().count("itemize") == 2 and "\n    holds for" in page.to_markdown()


def test_words_stay_in_their_formulas_brackets(read):
    body = (
        'Consider the set $A = {x in RR : x > 0 "and" x^2 < 2}$, which is bounded. We have (for '
        "$x$ and $y$ alike) that $x in (0, 1]$ or $y in [0, 1)$."
    )
    assert read(body).typst == body


def test_code_within_a_sentence(read):
    body = "Give it the option `max_iter=10`, and then look at `np.linalg.norm` to see the error."
    assert read(f"{body} {PROSE}").typst == f"{body} {PROSE}"


@pytest.mark.parametrize("leading", ["0.46em", "0.52em"])
def test_accents_under_descenders_are_kept(read, leading):
    lines = r"The quantity is given by applying every property of a group, \ "
    lines += "so $hat(A) = x$ and $tilde(B) = y$ and $hat(H) = z$ hold for all of them."
    page = read(f"#set par(leading: {leading})\n{lines}")
    assert re.findall(r"\$(\w+)\(", page.typst) == ["hat", "tilde", "hat"]


def test_a_limit_stays_with_its_sum(read):
    page = read(f"{MORE} It is then true that\n#v(-0.9em)\n$ sum_(n = 1)^oo z_n = s $")
    assert page.typst.endswith("true that\n$ sum_(n = 1)^oo z_n = s $ <eq:1>")


def test_the_dots_of_a_matrix_are_not_dirt(reader, typeset):
    page = reader.read(typeset(f"{MORE}\n$ vec(x_1 + y_1, dots.v, x_n + y_n) $"))
    assert "dots.v" in page.typst


def test_ruled_columns_of_prose_are_no_table(reader, typeset):
    column, rule = f"[{' '.join([PROSE] * 5)}],", "#line(length: 100%)"
    grid = f"#grid(columns: 3, gutter: 2em, {column * 3})"
    page = reader.read(typeset(f"#set page(width: 18cm)\n{rule}{grid}{rule}"))
    assert page.typst.count(PROSE) == 15


def test_a_drawing_does_not_take_the_limit_above_it(read):
    drawing = "#box(height: 2cm, {place(circle(radius: 1cm)); line(end: (4cm, 2cm))})"
    page = read(f"{MORE}\n$ sum_(k = 1)^n a_k = 3861 $\n{drawing}")
    assert kinds(page) == ["paragraph", "formula", "figure"]
    assert page.blocks[1].typst == "$ sum_(k = 1)^n a_k = 3861 $ <eq:1>"


def test_a_table_of_contents_has_no_headings(reader, typeset):
    entries = "*Pendulums* #h(1fr) *3* \\ Friction #box(width: 1fr, repeat(gap: 0.5em)[.]) 12"
    page = reader.read(typeset(f"{entries}\n\n{PROSE}"))
    assert kinds(page) == ["paragraph"] * 3


def test_a_lone_bold_letter_keeps_its_weight(read):
    body = (
        "The determinant of $bold(upright(M))$ gives the volume of the cell, and the features "
        "$bold(upright(X))$ have one row for every example that was measured."
    )
    assert read(body).typst.replace("/* doubtful */", "") == body


def test_a_formula_goes_on_after_a_ragged_lines_end(read):
    start = "There is a point on this segment for which it is"
    page = read(f"{start} $0 < lambda x +$ \\\n$(1 - lambda) y - z <= p$.\n\n{PROSE}")
    assert page.blocks[0].typst == f"{start} $0 < lambda x + (1 - lambda) y - z <= p$."
