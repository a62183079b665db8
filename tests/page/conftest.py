from functools import cache

import pytest
import typst

from glimt import PageReader

PREAMBLE = """
#set page(width: 11cm, height: auto, margin: 8mm)
#set text(size: 10pt, font: "New Computer Modern")
#set par(justify: true)
#set math.equation(numbering: "(1)")
"""


@pytest.fixture(scope="session")
def reader():
    return PageReader(threads=1)


@pytest.fixture(scope="session")
def typeset(tmp_path_factory):
    """Markup as a PDF, or its one page as a PNG. `files` is the folder of its pictures."""
    empty = tmp_path_factory.mktemp("empty")

    @cache
    def run(markup, kind="pdf", files=empty, fonts=()):
        options = {"root": files, "font_paths": list(fonts), "ignore_system_fonts": True}
        source = files / "page.typ"
        source.write_text(PREAMBLE + markup, "utf-8")
        return typst.compile(source, format=kind, ppi=150, **options)

    return run


@pytest.fixture(params=["pdf", "png"])
def read(request, reader, typeset):
    """Typesets markup and reads it back: once from a PDF, and once from a picture."""
    return lambda markup, **options: reader.read(typeset(markup, request.param, **options))
