"""Pictures of formulas, and releases with TypLens's signatures that say what they are told."""

import io
import json

import numpy as np
import typst
from PIL import Image

from glimt.formula.compiler import render

QUADRATIC = "x = frac(-b plus.minus sqrt(b^2 - 4 a c), 2 a)"
PIECES = [None] * 5 + [[byte] for byte in range(256)]


def picture(formula=QUADRATIC):
    return Image.open(io.BytesIO(render(formula, "png"))).convert("L")


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def spelt(text):
    """The tokens of some text or bytes, with EOS."""
    return [5 + byte for byte in (text.encode() if isinstance(text, str) else text)] + [2]


def write_scripted(folder, tokens, layout="onnx/int8/{}.onnx", channels=1, positions=578, tie=None):
    """The decoder gives `tokens` in turn, by its cache's length, and then the last for ever."""
    import onnx
    from onnx import numpy_helper, parser

    header = '<ir_version: 9, opset_import: ["" : 20]>'
    cross = f"float[6,1,8,{positions},32]"
    encoder = parser.parse_model(f"""{header}
        encoder (float[1,{channels},384,384] pixel_values)
            => ({cross} cross_keys, {cross} cross_values) {{
            shape = Constant <value_ints = [6, 1, 8, {positions}, 32]> ()
            mean = ReduceMean <keepdims = 0> (pixel_values)
            cross_keys = Expand (mean, shape)
            cross_values = Expand (mean, shape)
        }}""")
    decoder = parser.parse_model(f"""{header}
        decoder (int64[1,1] token_ids, float[6,1,8,past,32] self_keys,
                 float[6,1,8,past,32] self_values,
                 float[6,1,8,578,32] cross_keys, float[6,1,8,578,32] cross_values)
            => (float[1,{len(PIECES)}] logits, float[6,1,8,next,32] self_keys_out,
                float[6,1,8,next,32] self_values_out) {{
            past = Shape <start = 3, end = 4> (self_keys)
            row = Min (past, last)
            logits = Gather (script, row)
            self_keys_out = Concat <axis = 3> (self_keys, new)
            self_values_out = Concat <axis = 3> (self_values, new)
        }}""")  # fmt: skip
    script = 20 * np.eye(len(PIECES), dtype=np.float32)[tokens]
    if tie is not None:
        script[0, tie] = 20
    weights = {
        "script": script,
        "last": np.array([len(tokens) - 1]),
        "new": np.zeros((6, 1, 8, 1, 32), np.float32),
    }
    decoder.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in weights.items())
    for name, graph in (("encoder", encoder), ("decoder", decoder)):
        path = folder / layout.format(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        onnx.save(graph, path)
    (folder / "token-bytes.json").write_text(json.dumps(PIECES))
    return folder


def coloured(before, term, after, *, paper="white", ink="black", colour=None, fill=None, ppi=150):
    """A formula with one term in another colour, or on a fill. Colours are Typst's."""
    source = f"""
    #set page(width: auto, height: auto, margin: 10pt, fill: {paper})
    #set text(size: 14pt, fill: {ink})
    #let term(it) = box(fill: {fill or "none"}, outset: (x: 1pt, y: 3.5pt), radius: 1pt,
      text(fill: {colour or ink}, it))
    $ {before} #term(${term}$) {after} $
    """
    png = typst.compile(source.encode(), format="png", ppi=ppi, ignore_system_fonts=True)
    return Image.open(io.BytesIO(png))


DARK = {"paper": 'rgb("#1e1e1e")', "ink": "white"}
LOOKS = {
    "red on dark": DARK | {"colour": 'rgb("#ff0000")'},
    "blue as dark as its paper": DARK | {"colour": 'rgb("#0000ff")'},
    "gray on dark": DARK | {"colour": "luma(80)"},
    "yellow": {"colour": 'rgb("#ffff00")'},
    "cream": {"colour": 'rgb("#ffff99")'},
    "orange on ivory": {"paper": 'rgb("#fdf6e3")', "colour": "orange"},
    "silver": {"colour": "silver"},
    "white beside black": {"paper": "luma(150)", "colour": "white"},
    "yellow highlight": {"fill": "yellow"},
    "gray highlight": {"fill": "silver"},
    "red on a highlight": {"fill": 'rgb("#ffff00")', "colour": 'rgb("#ff0000")'},
    "selected": {"fill": 'rgb("#0078d7")', "colour": "white"},
    "selected on dark": DARK | {"fill": 'rgb("#264f78")'},
    "highlight on dark": DARK | {"fill": "yellow", "colour": "black"},
    "red in a white cutout": {"paper": "none", "ink": "white", "colour": 'rgb("#ff0000")'},
    "yellow in a black cutout": {"paper": "none", "colour": "yellow"},
}
