"""Text from a page stays text, a document always compiles, and a preview runs nothing."""

import io
import random
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pypdfium2
import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from glimt import InputError
from glimt.page.blocks import Block, Math, Note, Picture, Text
from glimt.page.document import write_document
from glimt.page.markup import write
from glimt.page.markup.confining import confined
from glimt.page.markup.typst import Typst

BOX = (0, 0, 1, 1)
TOKENS = [
    *"#$@<>*_`~\\[](){}/-+=.:;!?&%^|\"',",
    *["//", "/*", "*/", "--", "-?", "...", "```", "1.", "-1", "= ", "- ", "+ ", "/ a: ", "&amp;"],
    *["<a>", "@a", "#x", "http://a.b", "\\u{41}", "\\end{verbatim}", "[a](b)", "![", "[^1]"],
    *["a", "word", "1", " ", " ", " "],
]
strings = st.lists(st.sampled_from([*TOKENS, "é", "한", "字"]), min_size=1, max_size=6).map("".join)
texts = st.builds(
    Text, strings, st.booleans(), st.booleans(), st.sampled_from([False] * 3 + [True])
)
prose = st.lists(texts, min_size=1, max_size=4).map(tuple).filter(lambda parts: said(parts))

Image.new("L", (4, 4)).save(PNG := io.BytesIO(), "PNG")
pictures = st.builds(Picture, st.just(PNG.getvalue()), st.floats(0.1, 200), st.floats(0.1, 200))
FORMULAS = ["x^2", "a & = b \\ & = c", '"if" x', "\\( a", "a \\", "x.", "a\\/b"]
maths = st.builds(Math, st.sampled_from(FORMULAS), st.booleans())
inline = st.one_of(texts, texts, maths, pictures)
content = st.lists(inline | st.builds(Note, st.tuples(inline, inline)), min_size=1, max_size=4).map(
    tuple
)
cell = st.lists(inline, min_size=1, max_size=4).map(tuple)  # a table has no footnotes
blocks = st.one_of(
    st.builds(
        Block,
        st.sampled_from(["paragraph", "heading", "item", "caption"]),
        st.just(BOX),
        content,
        level=st.integers(1, 5),
        number=st.sampled_from([None, "2"]),
        continues=st.booleans(),
        is_cut=st.booleans(),
        indent=st.integers(0, 2),
    ),
    st.builds(
        Block,
        st.just("formula"),
        st.just(BOX),
        st.tuples(maths | pictures),
        number=st.sampled_from([None, "1", "2.3a", "*", "†", "1'", "4-5"]),
    ),
    st.builds(
        lambda a, b: Block("code", BOX, (Text(f"{a}\n {b}", is_code=True),)), strings, strings
    ),
    st.builds(lambda a, b: Block("table", BOX, (), cells=((a, ()), ((), b))), cell, cell),
)


def said(parts):
    return " ".join("".join(part.text for part in parts).split())


class Shown(HTMLParser):
    """The text of some HTML, and its elements other than styles."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(html.rpartition("<body>")[2])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, _):
        self.tags += [tag] * (tag not in ("strong", "em", "code", "span"))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


@pytest.fixture(scope="module")
def compiler(folder):
    return typst.Compiler(root=folder, ignore_system_fonts=True)


@pytest.fixture(scope="module")
def shown(compiler):
    def run(markup):
        source = f"#set smartquote(enabled: false)\n{markup}".encode()
        return Shown(compiler.compile(source, format="html").decode())

    return run


@settings(max_examples=400)
@given(prose, st.sampled_from(["paragraph", "heading", "item"]))
def test_text_stays_text_in_typst(shown, parts, kind):
    page = shown(write([Block(kind, BOX, parts)], "typst"))
    tags = {"paragraph": ["p"], "heading": ["h2"], "item": ["ul", "li"]}[kind]
    assert (page.text, page.tags) == (said(parts), tags)


@settings(max_examples=400)
@given(prose, st.sampled_from(["paragraph", "heading", "item", "table"]))
def test_text_stays_text_in_markdown(parts, kind):
    block = Block(kind, BOX, parts, cells=((parts,),) * (kind == "table"))
    page = Shown(MarkdownIt().enable(["table", "strikethrough"]).render(write([block], "markdown")))
    tags = {"paragraph": "p", "heading": "h1", "item": "ul li", "table": "table thead tr th"}[kind]
    assert (page.text, page.tags) == (said(parts), tags.split())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_text_stays_text_in_latex(tmp_path):
    rng, box = random.Random(0), Picture(PNG.getvalue(), 2, 1)

    def parts():
        styles = ([rng.random() < 0.3 for _ in range(3)] for _ in range(3))
        return tuple(Text("".join(rng.choices(TOKENS, k=4)), *style) for style in styles)

    def signs(text):  # TeX curls quotes
        return re.sub(r"[\s\"'`‘’“”„,]", "", text)

    paragraphs = [parts() for _ in range(150)]
    others = [
        Block("heading", BOX, (*parts(), Math("x^2", True), Note(parts()), box)),
        *(Block("item", BOX, parts(), level=level, number="2") for level in (2, 2, 3, 4, 5, 1)),
        *(Block("formula", BOX, (Math(each),), number="†") for each in FORMULAS),
        Block("paragraph", BOX, (*map(Math, FORMULAS), Text("□ −é"))),
        Block("code", BOX, (Text("a_%\n\\end{verbatim}", is_code=True),)),
        Block("table", BOX, (), cells=((parts(), (Math("x", True),)), ((box,), parts()))),
    ]
    path = tmp_path / "a paper.tex"
    write_document(path, [*(Block("paragraph", BOX, each) for each in paragraphs), *others])
    fonts = r"\usepackage[T1]{fontenc}\usepackage{times}\pagestyle{empty}\hyphenpenalty=10000"
    fonts += r"\exhyphenpenalty=10000\begin{document}\raggedright"
    path.write_text(path.read_text("utf-8").replace(r"\begin{document}", fonts), "utf-8")
    options = ["-interaction=nonstopmode", "-no-shell-escape"]
    done = subprocess.run(["pdflatex", *options, path.name], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, re.findall(rb"\n!.*\n.*", done.stdout)
    pages = pypdfium2.PdfDocument(path.with_suffix(".pdf"))
    text = signs("".join(page.get_textpage().get_text_range() for page in pages))
    for each in paragraphs:
        assert signs(said(each)) in re.sub("[\x02\ufffe]", "-", text)


@settings(max_examples=150)
@given(st.lists(blocks, min_size=1, max_size=4))
def test_a_document_compiles(folder, compiler, blocks):
    write_document(folder / "a b#.typ", blocks, replace=True)
    assert compiler.compile(folder / "a b#.typ").startswith(b"%PDF")


def test_equations_keep_their_printed_numbers(folder, compiler):
    formulas = [Block("formula", BOX, (Math("x"),), number=each) for each in ("2.3", "*")]
    source = f"{Typst.opening}{write(formulas, 'typst')}\n\nSee @eq:2.3."
    text = pypdfium2.PdfDocument(compiler.compile(source.encode()))[0].get_textpage()
    assert re.findall(r"\(.*?\)", text.get_text_range()) == ["(2.3)", "(*)", "(2.3)"]


def test_a_document_that_is_stopped_is_whole(tmp_path):
    def stopped():
        yield Block("item", BOX, (Text("First"),))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_document(tmp_path / "a.tex", stopped())
    ending = "\\item First\n\\end{itemize}\n\n\\end{document}\n"
    assert (tmp_path / "a.tex").read_text("utf-8").endswith(ending)


@settings(max_examples=150)
@given(st.lists(blocks, min_size=1, max_size=3))
def test_the_preview_shows_what_was_written(compiler, blocks):
    markup = write(blocks, "typst")
    safe = confined(markup)
    pictures = (compiler.compile(each.encode(), format="png", ppi=30) for each in (markup, safe))
    assert next(pictures) == next(pictures)
    assert safe.count("\n") == markup.count("\n")


@pytest.mark.parametrize(
    "markup",
    [
        '#read("a")',
        '#import "@preview/a:1.0.0"',
        "#while true {}",
        '$std.read("a")$',
        "$ #x $",
        "$x",
        '#image("a.png")',
        '#raw(read("a"))',
        '#table(columns: 1, [a], read("a"))',
        "[" * 99,
    ],
)
def test_the_preview_refuses_code(markup):
    with pytest.raises(InputError, match="Line 2 is not previewed"):
        confined(f"Text.\n{markup}")


HOSTILE = [*TOKENS, "\n", "#strong[", "#footnote[", "#table(columns: 1, [", "],", '#raw("', '")']


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(HOSTILE), max_size=5).map("".join),
    st.sampled_from(["#panic()", "(panic())", ".at(panic())", "std.panic()", ", panic())"]),
    st.lists(st.sampled_from(HOSTILE), max_size=3).map("".join),
)
def test_the_preview_runs_nothing(compiler, before, code, after):
    try:
        compiler.compile(confined(before + code + after).encode(), format="svg")
    except (InputError, typst.TypstError) as error:
        assert "panicked" not in str(error)
