import re

import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st

from glimt import InputError
from glimt.formula import compiler, guard


@pytest.mark.parametrize(
    "text",
    [
        'std.read("secret.txt")',
        '2std.eval("1")',
        '#read("secret.txt")',
        '#import "@preview/a:1.0.0"',
        "x $ y",
        "#while true {}",
        "mat(delim: #none.x, 1)",
        "mat(align: #left.axis(), 1)",
        'x // " \n #panic() // "',
        '/* " */ #panic() /* " */',
        r'"\\" #panic() "\\"',
        '"open',
        "frac.with(a)(b)",
        "thin.func()(a)",
        "#h(1em).func()",
        "(" * 41,
        "x" + "/x" * 900,
        "x" + " / (a b)" * 900,
        "x" + "/a^+" * 900,
        "x" + "!'" * 900,
        "(" * 30 + "x" + ("/x" * 30 + ")") * 30,
        "x " * 5000,
        "\ud800",
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_code_is_refused_before_typst_sees_it(text):
    assert guard.objection(text)
    with pytest.raises(InputError, match="was not compiled"):
        compiler.render(text, "svg")


@pytest.mark.parametrize(
    "text",
    [
        r'\# \$ "#std $ // text" a\/\/b',
        "mat(delim: #none, align: #right, 1; 2)",
        "dot.double(x) pi.alt(x)",
        "mat(augment: #(hline: 1, vline: (1, 2)), 1, 2, 3; 4, 5, 6)",
        "cases(reverse: #true, a, b)",
        "a #h(2em) b",
        " + ".join(["1/n!"] * 150),
        "+".join(["(a+b)/2"] * 150),
    ],
)
def test_plain_math_compiles(text):
    assert compiler.problem(text) is None


def test_a_rule_outside_its_matrix_does_not_compile():
    assert "cannot draw" in compiler.problem("mat(augment: #3, 1, 2; 3, 4)")


def test_every_name_in_typst_math_that_is_no_symbol_is_known():
    listing = (
        b"#for (name, it) in dictionary(math) { if type(it) in (function, content) [|#name|] }"
    )
    names = set(re.findall(r"\|(\w+)\|", typst.compile(listing, format="html").decode()))
    assert names == guard.FUNCTIONS | guard.CONTENT | {"equation"}


def test_the_compiler_can_read_no_file_even_without_the_guard(tmp_path, monkeypatch):
    (tmp_path / "secret.txt").write_text("secret")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(compiler, "objection", lambda _: None)
    assert "not found" in compiler.problem('std.read("secret.txt")')


FRAGMENTS = [
    '"',
    "\\",
    "\\\\",
    "#",
    "$",
    "/",
    "*",
    "\n",
    " ",
    "(",
    ")",
    ",",
    ".",
    "x",
    "s",
    "td",
    "std",
    "u{",
    "}",
    "`",
]
ATTACKS = [
    '#panic("ran")',
    'std.panic("ran")',
    '$#panic("ran")$',
    'mat(delim: #none,#panic("ran"))',
]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=5),
    st.sampled_from(ATTACKS),
    st.lists(st.sampled_from(FRAGMENTS), max_size=5),
)
def test_no_wrapping_gets_code_to_run(before, attack, after):
    assert "panicked" not in (compiler.problem("".join([*before, attack, *after])) or "")
