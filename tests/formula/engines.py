"""Real pdflatex and real KaTeX, each given many formulas in one run."""

import ctypes
import json
import re
import subprocess

import pypdfium2
from pypdfium2 import raw

KATEX = "katex@0.19.6"

_KATEX_SCRIPT = """
const katex = require(process.argv[1]);
console.warn = (warning) => { throw new Error(warning); };  // as for a glyph that its fonts lack
const render = (latex) => {
  try {
    return { page: katex.renderToString(latex, { displayMode: true }) };
  } catch (error) {
    return { error: error.message };
  }
};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0)).map(render)));
"""


def pdflatex(formulas, folder, packages=()):
    """The errors by formula, and for each formula its glyphs as (character, font)."""
    preamble = [
        r"\documentclass{article}\pagestyle{empty}",
        rf"\usepackage{{{','.join(['amsmath', 'amssymb', *packages])}}}",
        r"\pdfpagewidth=500cm\textwidth=490cm\tracinglostchars=3\begin{document}",
    ]
    lines = [*preamble, *(rf"\[ {latex} \]\newpage" for latex in formulas), r"\end{document}"]
    (folder / "all.tex").write_text("\n".join(lines), "utf-8")
    options = ["-interaction=batchmode", "-file-line-error", "-no-shell-escape"]
    subprocess.run(["pdflatex", *options, "all.tex"], cwd=folder, capture_output=True)
    log = (folder / "all.log").read_text("latin-1")
    faults = re.findall(r"^\./all\.tex:(\d+): (.*)", log, re.MULTILINE)
    faults += [(n, what) for what, n in re.findall(r"(Command .* invalid).* line (\d+)", log)]
    if faults:
        return {lines[int(number) - 1]: fault for number, fault in faults}, []
    return {}, [_glyphs(page.get_textpage()) for page in pypdfium2.PdfDocument(folder / "all.pdf")]


def _glyphs(text):
    glyphs, font = [], ctypes.create_string_buffer(64)
    for index in range(text.count_chars()):
        if not raw.FPDFText_IsGenerated(text, index):
            raw.FPDFText_GetFontInfo(text, index, font, len(font), None)
            name = re.sub(r".*\+|\d+$", "", font.value.decode())
            glyphs.append((chr(raw.FPDFText_GetUnicode(text, index)), name))
    return glyphs


def katex(formulas, module):
    """The errors by formula, and for each formula its markup: MathML, and then HTML."""
    command = ["node", "-e", _KATEX_SCRIPT, module]
    done = subprocess.run(command, input=json.dumps(formulas).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    errors = {f: r["error"] for f, r in zip(formulas, results, strict=True) if "error" in r}
    return errors, [result.get("page") for result in results]
