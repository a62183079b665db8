"""`glimt page`."""

import json

import pytest
import typst

from glimt.batch.pages import PageTask

PAGES = [
    "The first page has words.",
    "The second page has $x^2$ too.",
    "A drawing ends the paper, and it is round.",
]
DRAWING = "#box(height: 2cm, {place(circle(radius: 1cm)); line(end: (3cm, 2cm))})"


@pytest.fixture
def paper(typeset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "paper.pdf"
    path.write_bytes(typeset("#pagebreak()".join(PAGES) + f"\n\n{DRAWING}"))
    return path


@pytest.fixture
def page(invoke, reader, monkeypatch):
    monkeypatch.setattr(PageTask, "load", lambda *_: reader)
    return lambda *arguments: invoke("page", *arguments)


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def test_standard_input(glimt, paper):
    done = glimt("page", "-", "--pages", "1-2", "--workers", 2, stdin=paper.read_bytes())
    assert (done.returncode, done.stdout) == (0, f"{PAGES[0]}\n\n{PAGES[1]}\n")


def test_rows(page, paper):
    (row,) = rows(page(paper, "--pages", 2, "--json", "--to", "latex").stdout)
    assert (row["page"], row["typst"], row["error"]) == (2, PAGES[1], None)
    assert row["latex"] == r"The second page has \(x^2\) too."
    assert [list(block) for block in row["blocks"]] == [["kind", "box", "typst", "confidence"]]


def test_rows_are_resumed_by_page(page, paper, tmp_path):
    assert page(paper, "--pages", 2, "-o", "rows.jsonl").exit_code == 0
    assert "3 done (1 from an earlier run)" in page(paper, "-o", "rows.jsonl").said
    whole = (tmp_path / "rows.jsonl").read_text("utf-8")
    assert [row["page"] for row in rows(whole)] == [2, 1, 3]
    (tmp_path / "rows.jsonl").write_text(whole[:-40], "utf-8")
    assert page(paper, "-o", "rows.jsonl").exit_code == 0
    assert (tmp_path / "rows.jsonl").read_text("utf-8") == whole


def test_a_document_compiles_and_overwrites_nothing(page, paper, tmp_path):
    document, figures = tmp_path / "my paper.typ", tmp_path / "my-paper-figures"
    figures.mkdir()
    (figures / "1.png").write_text("mine")
    assert page(paper, "-o", document).exit_code == 0
    assert 'image("my-paper-figures/2.png"' in document.read_text("utf-8")
    assert typst.compile(document, ignore_system_fonts=True).startswith(b"%PDF")
    document.write_text("edited")
    assert "exists already" in page(paper, "-o", document).said
    assert page("absent.pdf", "-o", document, "--force").exit_code == 1
    assert (document.read_text(), (figures / "1.png").read_text()) == ("edited", "mine")
    assert page(paper, "--pages", 1, "-o", document, "--force").exit_code == 0
    assert document.read_text("utf-8").endswith(f"\n\n{PAGES[0]}\n")


def test_a_bad_input_stops_nothing_and_leaves_its_name(page, paper, tmp_path):
    (tmp_path / "cut.pdf").write_bytes(paper.read_bytes()[:300])
    done = page("cut.pdf", "paper.pdf", "--pages", "1,9", "-o", "all.md")
    assert done.exit_code == 1
    assert "cut.pdf: The PDF is truncated" in done.said and "There is no page 9" in done.said
    assert (tmp_path / "all.md").read_text("utf-8") == (
        f"\\[Not read: cut.pdf.\\]\n\n{PAGES[0]}\n\n\\[Not read: paper.pdf, page 9.\\]\n"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pages", "3-2"], "The pages must be written as"),
        (["-o", "a.md", "--to", "latex"], "a.md would be markdown"),
        (["-o", "absent/a.typ"], "its folder does not exist"),
        (["-o", "paper.pdf", "--force"], "not as .pdf"),
    ],
)
def test_refusals(page, paper, options, message):
    before = paper.read_bytes()
    done = page(paper, *options)
    assert done.exit_code and message in done.said
    assert list(paper.parent.iterdir()) == [paper] and paper.read_bytes() == before
