"""Whatever a model can write compiles in real pdflatex and KaTeX, and prints the right glyphs."""

import html
import json
import re
import shutil
import string
import subprocess
import unicodedata

import pytest
from formula import engines

from glimt.formula import latex_symbols
from glimt.formula.compiler import problem
from glimt.formula.latex import to_latex
from glimt.formula.mathml import tree
from glimt.releases import BUNDLED
from glimt.synth.formula.text import Sampler, symbols

#: Symbols that are put together from several glyphs, or whose glyph is a look-alike's.
IN_BOTH = {
    "≔": ":=", "≕": "=:", "⟦": "[[", "⟧": "]]", "⋰": "...", "~": "∼", "‖": "∥", "⟂": "⊥",
    "Α": "A", "`": "‘",
}  # fmt: skip
IN_KATEX = IN_BOTH | {
    "•": "∙", "≇": "≆", "⊧": "⊨", "◇": "◊", "◻": "□", "∯": "◯∬", "≝": "=def", "°": "∘", "|": "∣",
    "*": "∗",
}  # fmt: skip
#: Here also by the names that TeX's fonts give. Those of large operators are their slots in CMEX.
IN_PDF = IN_BOTH | {
    "Δ": "∆", "↦": "7→", "↪": ",→", "⇉": "⇒", "∉": "∈/", "∖": "\\", "∘": "◦", "∣": "|", "≅": "∼=",
    "≐": ".=", "⊧": "|=", "⊲": "◁", "⊳": "▷", "⋅": "·", "⋮": "...", "⋯": "···", "⋱": "...",
    "◇": "♢", "◻": "□", "⟵": "←−", "⟶": "−→", "⟷": "←→", "⟸": "⇐=", "⟹": "=⇒", "⟺": "⇐⇒",
    "⟼": "7−→", "°": "◦", "≝": "def=", "_": "", "∯": "\u20ddZZ", "∬": "ZZ", "∭": "ZZZ",
    **dict(zip("∑∏∐∫∮⋀⋁⋂⋃⨀⨁⨂⨄⨆", "XYaZI^_\\[KMO]G", strict=True)),
    **{slashed: "\u0338" + base for slashed, base in zip("≠≢≉≄∌⊄⊅", "=≡≈≃∋⊂⊃", strict=True)},
}  # fmt: skip

#: Each style's font in pdflatex and class in KaTeX: for capitals, small letters, and digits.
ITALIC, ROMAN, BOLD = ("CMMI", "mathnormal"), ("CMR", ""), ("CMBX", "mathbf")
BOLD_ITALIC = ("CMMIB", "boldsymbol")
FONTS = {
    "{}": (ITALIC, ITALIC, ROMAN),
    "italic({})": (ITALIC, ITALIC, ROMAN),
    "upright({})": (("CMR", "mathrm"), ("CMR", "mathrm"), ROMAN),
    "bold(upright({}))": (BOLD,) * 3,
    "bold({})": (BOLD_ITALIC, BOLD_ITALIC, BOLD),
    "cal({})": (("CMSY", "mathcal"), ITALIC, ROMAN),
    "bold(cal({}))": (("CMBSY", "mathcal"), BOLD_ITALIC, BOLD),
    "scr({})": (("rsfs", "mathscr"), ITALIC, ROMAN),
    "frak({})": (("EUFM", "mathfrak"), ("EUFM", "mathfrak"), ROMAN),
    "bold(frak({}))": (("EUFB", "mathfrak"), ("EUFB", "mathfrak"), BOLD),
    "bb({})": (("MSBM", "mathbb"), BOLD, BOLD),
    "sans({})": (("CMSS", "mathsf"),) * 3,
    "sans(upright({}))": (("CMSS", "mathsf"),) * 3,
    "bold(sans({}))": (("CMSSBX", "textsf"),) * 3,
    "mono({})": (("CMTT", "mathtt"),) * 3,
}
#: Letters that have a symbol of their own, in another font than their style's.
OWN_SYMBOLS = {"cal(l)", "scr(l)", "bold(cal(l))", "bb(k)", "frak(R)", "frak(I)"}

CONSTRUCTS = [
    *(f"{name}({body})" for name in sorted(symbols.ACCENTS - {"bar", "cancel"})
      for body in ("x", "a b", "x^2", "hat(x)_i")),
    *(f"{name}(x)_i^2 {name}(hat(x)^2)^3" for name in sorted(symbols.ACCENTS - {"bar", "cancel"})),
    *(f"{name}_a^b x {name}^2 (x)" for name in sorted(symbols.OPERATORS)),
    *(f"attach({base}, t: 1, b: 2) attach({base}, tl: 1) x {base} degree {base} prime"
      for base in ("x^2", "x_1", "x'", "hat(x)^2", "alpha", "sum_a", "degree", "prime", '""^2')),
    *(f"lr({left} frac(a, b) {right})" for left, right in zip(
        symbols.OPENING.values(), symbols.CLOSING.values(), strict=True)),
    *(f"mat(delim: {delim}, {options}{', '.join(['-1'] * width)}; *, [a]; [b], 2)"
      for delim in ('"("', '"["', '"{"', '"|"', '"‖"', '"⟨"', '"⟦"', "#none")
      for width in (2, 10, 11, 30)
      for options in ("", "augment: #1, ", "augment: #(hline: (1, 2), vline: -1), ")),
    "x^2 degree degree", "x^degree x^(prime prime 2) x'^2 x''''", "integral.surf_S^T f dif S",
    r"lr(\] frac(a, b) \[) lr(frac(a, b) |)_0 abs(frac(a, b)) norm(frac(a, b))",
    "floor(frac(a, b)) ceil(x) binom(n, k) sqrt(x) root([n], x)", "vec(1, 2) mat(a &= b; c &= d)",
    "cases(a & b & c, d) cases(reverse: #true, a & b, c) cases([a], b)",
    r"[a] &= b \ [c] &= d && e", r"sum_(a \ b) limits(X)_(a \ b) x^(a \ b)",
    "underbrace(a + b, n) overbrace(a, n)^2 overbracket(a b) underparen(a b)",
    'stretch(->)^a_[b] stretch(=>)^"b" scripts(=)_a limits(integral)_a^b limits("argmax")_x f',
    "a equiv b quad (mod n^2) a mod b mod_2 (mod) P(A | B) lr({x mid(|) frac(a, b)})",
    'a #h(5pt) b #h(-1em) c thin d wide e class("relation", f) op("a b")',
    r'"é ß α ≤ < > | -- 50% # & _ { } ^ ~ \\ $ °" bold("a b") sans("a-b") bb("a b") italic("ab")',
]  # fmt: skip


@pytest.fixture
def pdflatex(tmp_path):
    def run(formulas, *packages):
        if not shutil.which("pdflatex"):
            pytest.skip("needs pdflatex")
        for package in packages:
            if subprocess.run(["kpsewhich", f"{package}.sty"], capture_output=True).returncode:
                pytest.skip(f"needs LaTeX's package {package}")
        errors, glyphs = engines.pdflatex(formulas, tmp_path, packages)
        assert not errors
        assert len(glyphs) == len(formulas)
        return glyphs

    return run


@pytest.fixture(scope="module")
def katex(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch KaTeX")
    folder = tmp_path_factory.mktemp("katex")
    options = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--loglevel=error"]
    subprocess.run(["npm", "install", "--prefix", folder, *options, engines.KATEX], check=True)

    def run(formulas):
        errors, pages = engines.katex(formulas, folder / "node_modules" / "katex")
        assert not errors
        return pages

    return run


def plain(text):
    return re.sub("[\\s\u2061\u2063\u200b\ufe00-\ufe0f]", "", unicodedata.normalize("NFKC", text))


def shown_by_typst(formula):
    return "".join(tree(formula).itertext())


def shown_by_katex(page):
    return plain(html.unescape(re.sub("<.*?>", "", page.partition("<annotation")[0])))


def expected(formula, table):
    """Without styles, which have their own test."""
    chars = (plain(char) if char.isalpha() else char for char in shown_by_typst(formula))
    return plain("".join(table.get(char, char) for char in chars))


def is_accented(char):
    return not char.isascii() and unicodedata.name(char, "").startswith("LATIN")


def is_east_asian(char):
    return unicodedata.east_asian_width(char) == "W" or char == "〓"


@pytest.fixture(scope="module")
def tokens():
    pieces = json.loads((BUNDLED / "formula" / "token-bytes.json").read_bytes())
    return {bytes(piece or []).decode(errors="ignore").strip() for piece in pieces}


@pytest.fixture(scope="module")
def vocabulary(tokens):
    """Each symbol and operator that the bundled model has a token for, or a label may hold."""
    words = {word for word in tokens if not any(is_accented(c) or is_east_asian(c) for c in word)}
    words |= {word for kind in symbols.load_data("symbols").values() for word in kind.values()}
    words |= symbols.OPERATORS | {"eq.def"}
    usable = [word for word in sorted(words) if word.isprintable() and not problem(word)]
    found = {word: to_latex(word) for word in usable if shown_by_typst(word).strip()}
    assert len(found) > 400
    return found


@pytest.fixture(scope="module")
def letters():
    """Each letter and digit in each style: the character, its LaTeX and its fonts."""
    assert set(symbols.LETTER_STYLES.values()) <= set(FONTS)
    alphabets = string.ascii_uppercase, string.ascii_lowercase, string.digits
    return {
        style.format(char): (char, to_latex(style.format(char)), font)
        for style, fonts in FONTS.items()
        for alphabet, font in zip(alphabets, fonts, strict=True)
        for char in alphabet
    }


@pytest.fixture(scope="module")
def greek():
    names = [*(symbols.GREEK | symbols.GREEK_CAPITALS | symbols.LETTERLIKE).values(), "Alpha"]
    formulas = [style.format(" ".join(names)) for style in FONTS]
    return {formula: to_latex(formula) for formula in formulas}


@pytest.fixture(scope="module")
def combinations():
    sampler = Sampler([], seed=0)
    labels = [label for label, _ in (sampler.sample() for _ in range(200))]
    latin = (label for label in labels if not any(map(is_east_asian, label)))
    formulas = [*CONSTRUCTS, *(label for label in latin if not re.search("cancel|scr|[ąę]", label))]
    return [
        *map(to_latex, formulas),
        *(f"x {latex} y" for latex in latex_symbols._SYMBOLS.values()),
    ]


def test_pdflatex_prints_each_symbol(pdflatex, vocabulary, greek):
    formulas = vocabulary | greek
    pages = pdflatex([f"0 {{{latex}}} 0" for latex in formulas.values()])
    printed = [plain("".join(char for char, _ in page[1:-1])) for page in pages]
    assert dict(zip(formulas, printed, strict=True)) == {f: expected(f, IN_PDF) for f in formulas}


def test_katex_prints_each_symbol(katex, vocabulary, greek):
    formulas = vocabulary | greek
    printed = map(shown_by_katex, katex(list(formulas.values())))
    assert dict(zip(formulas, printed, strict=True)) == {f: expected(f, IN_KATEX) for f in formulas}


def test_pdflatex_prints_each_letter_in_its_style(pdflatex, letters):
    pages = pdflatex([latex for _, latex, _ in letters.values()], "mathrsfs")
    for (formula, (char, _, (font, _))), page in zip(letters.items(), pages, strict=True):
        [(printed, used)] = page
        assert plain(printed) == char, formula
        assert used == font or formula in OWN_SYMBOLS, formula


def test_katex_prints_each_letter_in_its_style(katex, letters):
    pages = katex([latex for _, latex, _ in letters.values()])
    for (formula, (char, _, (_, font))), page in zip(letters.items(), pages, strict=True):
        [(classes, printed)] = re.findall(r'<span class="mord([^"]*)"[^>]*>([^<]+)<', page)
        assert plain(printed) == char, formula
        assert font in (classes.split() or [""]) or formula in OWN_SYMBOLS, formula


def test_pdflatex_compiles_each_construct_with_amsmath_and_amssymb_alone(pdflatex, combinations):
    pdflatex(combinations)


def test_katex_compiles_each_construct(katex, combinations):
    katex([*combinations, to_latex("cancel(x + y)^2")])


def test_accented_letters_print_in_words(pdflatex, tokens):
    letters = sorted(word for word in tokens if len(word) == 1 and is_accented(word))
    assert len(letters) > 40
    words = [to_latex(f'"x{letter}x"') for letter in letters if letter not in "ąę"]
    assert all(len(page) > 2 for page in pdflatex(words))


def test_cancel_compiles_with_its_package(pdflatex):
    pdflatex([to_latex("cancel(x + y)^2 cancel(p)")], "cancel")


def test_text_prints_as_it_stands(pdflatex):
    [page] = pdflatex([to_latex('"a<b>c|d--e!`"')])
    assert "".join(char for char, _ in page) == "a<b>c|d--e!‘"
