import lzma

import pytest

from glimt.errors import InputError
from glimt.formula import compiler
from glimt.synth.formula.text import Sampler
from glimt.synth.formula.text.corpus import convert_corpus, read_corpus
from glimt.synth.formula.text.labels import label_of
from glimt.synth.formula.text.stored import read_tree


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    corpus = read_corpus([folder / name])
    problems = [problem.removeprefix(f"{folder / name}, ") for problem in corpus.problems]
    return [label_of(read_tree(line)) for line in corpus.trees], problems


def test_every_spelling_of_a_formula_gets_one_label(tmp_path):
    lines = [r"\frac12 \alpha", r"$\frac{1}{2}\alpha$", r"\[ {1 \over 2} \alpha \]"]
    lines += ["1/2 alpha", "$ frac(1, 2) α $"]
    assert read(tmp_path, "mixed.txt", "\n".join(lines)) == (["frac(1, 2) alpha"] * 5, [])


def test_the_suffix_settles_a_line_that_both_languages_read(tmp_path):
    assert read(tmp_path, "a.tex", "a/b")[0] == [r"a\/b"]
    assert read(tmp_path, "a.typ", "a/b")[0] == ["frac(a, b)"]
    assert read(tmp_path, "a.txt", "2xy + 1")[0] == ["2 x y + 1"]


def test_typst_lines_keep_what_they_show(tmp_path):
    lines = [
        "vec(1, 2) dot bold(v)",
        'mat(delim: "[", a, b; c, d)',
        r"a &= b \ &= c",
        "EE[X] = integral_0^oo x dif x",
        'f(x) = cases(1 & quad "if" x > 0, 0 & quad "else")',
    ]
    assert read(tmp_path, "a.typ", "\n".join(lines)) == (lines, [])


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    text = "% notes\n\\newcommand{\\half}{\\frac12}\n\n\\half β\n"
    saved = ("\ufeff" + text.replace("\n", "\r\n")).encode()
    for name, content in (("a.tex", text), ("b.TEX", saved), ("c.tex.xz", lzma.compress(saved))):
        assert read(tmp_path, name, content) == (["frac(1, 2) beta"], [])


def test_unusable_lines_are_named_and_the_rest_kept(tmp_path):
    lines = [b"x^{2}", rb"\foo{x}", b"sqrt(nosuchname)", b"x \xe9", b"x+" * 3000, b"x^{2}+" * 99]
    labels, problems = read(tmp_path, "a.txt", b"\n".join(lines))
    assert labels == ["x^2"]
    reasons = (r"\foo is unknown", "nosuchname", "not UTF-8", "longer than", "more than 250")
    for number, (problem, reason) in enumerate(zip(problems, reasons, strict=True), 2):
        assert problem.startswith(f"line {number}: ")
        assert reason in problem


@pytest.mark.parametrize(
    "line", ['#read("notes.txt")', 'std.read("notes.txt")', "x $ #panic() $ y"]
)
def test_code_in_a_typst_line_never_reaches_the_compiler(tmp_path, monkeypatch, line):
    monkeypatch.setattr(compiler, "_compile", lambda *_: pytest.fail("compiled"))
    with pytest.raises(InputError, match=r"no usable formula.*line 1: .* is not allowed"):
        read(tmp_path, "a.txt", line)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.tex", "", "no usable formula"),
        ("a.jsonl", '{"typst": "x"}', "not a formula's tree"),
        ("a.tex.xz", "x", "can't be read"),
    ],
)
def test_a_file_that_gives_nothing_is_an_error(tmp_path, name, content, reason):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, name, content)


def test_conversion_reports_briefly_and_keeps_the_formulas(tmp_path, caplog):
    (tmp_path / "a.tex").write_text("E = mc^2\n" + "\\foo\n" * 30)
    converted = convert_corpus([tmp_path / "a.tex"])
    assert len(caplog.messages) == 21
    assert "30 of the corpus's 31" in caplog.messages[-1]
    assert read(tmp_path, "a.jsonl", converted) == (["E = m c^2"], [])


def test_a_small_corpus_reaches_every_worker_beside_the_idioms(tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text('["E","=","m",["s","c",0,["2"]]]\n["damaged"]\n')
    sampler = Sampler([tmp_path / "a.jsonl"], seed=0, shard=7, shards=8)
    labels = [sampler.sample()[0] for _ in range(300)]
    assert 20 < labels.count("E = m c^2") < 100
    assert len(set(labels)) > 180
    assert len(caplog.messages) == 1
    assert "damaged" in caplog.text
