"""The browser's preprocessing, tokenizer, operations and decoding, against vectors from Python."""

import base64
import hashlib
import io
import json
import random
import unicodedata
from dataclasses import asdict, astuple

import numpy as np
import pytest
from formulas import LOOKS, coloured
from PIL import Image, ImageDraw, ImageOps
from web import browsing

from glimt import images
from glimt.decoding import greedy
from glimt.errors import DecodingError, InputError
from glimt.formula import cleaning, compiler, preprocessing, style, text
from glimt.formula.result import Doubt, Formula
from glimt.receipt.vqa import rationale
from glimt.receipt.vqa.preprocessing import prepare
from glimt.receipt.vqa.release import open_release
from glimt.synth.formula.text import Sampler
from glimt.synth.receipt import Generator

_HELPERS = """async () => {
  const names = ["gray", "images", "decoding", "formula/preprocessing", "formula/cleaning",
    "formula/text", "formula/style", "vqa/tokenizer", "vqa/rationale", "vqa/model"];
  for (const name of names) Object.assign(window, await import(`./device/${name}.js`));
  window.bytes = (data) => Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  window.digest = async (array) => {
    const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", array));
    return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
  };
  window.described = async (gray) => gray && [gray.height, gray.width, await digest(gray.data)];
  window.attempt = (work) => { try { return work(); } catch (error) { return error.message; } };
}"""


@pytest.fixture(scope="module")
def port(browser, site):
    """Runs a JavaScript function on each of a list of vectors."""
    with browsing.static_host(site) as address:
        page = browsing.open_bare(browser, address)
        page.evaluate(_HELPERS)

        def run(function, vectors):
            each = f"JSON.parse(vectors).map({function})"
            script = f"async (vectors) => JSON.stringify(await Promise.all({each}))"
            return json.loads(page.evaluate(script, json.dumps(vectors)))

        yield run
        page.close()


def digest(array):
    return hashlib.sha256(np.ascontiguousarray(array)).hexdigest()


def described(gray):
    return [*gray.shape, digest(gray)]


def encoded(data):
    return base64.b64encode(data).decode()


def test_resampling_is_pillows_bit_for_bit(port):
    noise = np.random.default_rng(0)
    shapes = [tuple(noise.integers(1, 90, 4).tolist()) for _ in range(40)]
    shapes += [(1, 1, 9, 9), (50, 20, 50, 7), (50, 20, 384, 20), (3, 900, 2, 40), (900, 3, 40, 2)]
    shapes += [(4, 700, 672, 320), (700, 4, 300, 384), (40, 900, 384, 384), (3000, 90, 384, 384)]
    vectors, expected = [], []
    for width, height, *size in shapes:
        gray = noise.choice(np.uint8([0, 255, 17, 130]), (height, width))
        for name in ("BILINEAR", "BICUBIC"):
            vectors.append([width, height, encoded(gray.tobytes()), *size, name])
            resized = images.resample(gray, tuple(size), Image.Resampling[name])
            expected.append(described(resized))
    resize = (
        "([w, h, data, x, y, f]) => described(new Gray(w, h, bytes(data)).resized(x, y, window[f]))"
    )
    assert port(resize, vectors) == expected


def test_reducing_is_pillows_bit_for_bit(port):
    pixels = np.random.default_rng(0).integers(0, 256, (61, 47, 3), np.uint8)
    image = Image.fromarray(pixels)
    factors = range(2, 8)
    vectors = [[encoded(image.convert("RGBA").tobytes()), factor] for factor in factors]
    reduce = "([data, n]) => digest(reduced({ width: 47, height: 61, data: bytes(data) }, n).data)"
    assert port(reduce, vectors) == [digest(image.reduce(n).convert("RGBA")) for n in factors]


def captures(examples):
    """One formula as people capture it, with a case for each step of the cleaning."""
    plain = Image.open(examples / "formula.png").convert("L")
    roomy = ImageOps.expand(plain, 30, 255)
    ink = ImageOps.invert(plain)

    def cutout(colour):
        return Image.merge("RGBA", (*Image.new("RGB", plain.size, colour).split(), ink))

    rounded = ImageOps.expand(roomy, 10, 255)
    ImageDraw.Draw(rounded).rounded_rectangle((8, 8, *np.subtract(rounded.size, 9)), 14, width=2)
    edged = roomy.copy()
    ImageDraw.Draw(edged).rectangle((0, 0, 2, edged.height), fill=60)
    light = np.linspace(0.5, 1, roomy.width) * np.asarray(roomy)
    grain = np.random.default_rng(0).normal(0, 3, light.shape)
    photo = Image.fromarray(np.clip(light + grain, 0, 255).astype(np.uint8))
    turned = Image.Exif()
    turned[0x0112] = 6

    def saved(image, kind="PNG", **options):
        image.save(data := io.BytesIO(), kind, **options)
        return data.getvalue()

    terms = {name: coloured("y =", "a x^2 - 1", "+ b", **look) for name, look in LOOKS.items()}
    return {
        **{name: saved(image) for name, image in terms.items()},
        **{f"{name}, JPEG": saved(image.convert("RGB"), "JPEG") for name, image in terms.items()},
        "framed colours": saved(ImageOps.expand(terms["yellow"].convert("RGB"), 3, "navy")),
        "plain": saved(plain),
        "small": saved(plain.reduce(4)),
        "dark": saved(ImageOps.colorize(plain, "#d8e0ff", "#1e1e2e")),
        "dark cutout": saved(cutout("#203060")),
        "light cutout": saved(cutout("#f0f0e0")),
        "palette": saved(plain.convert("P"), "GIF"),
        "framed": saved(ImageOps.expand(ImageOps.expand(roomy, 2, 0), 9, 230)),
        "rounded": saved(rounded),
        "edged": saved(edged),
        "tight": saved(ImageOps.expand(plain.crop(ink.getbbox()).resize((40, 90)), (3, 0), 0)),
        "empty field": saved(
            ImageOps.expand(ImageOps.expand(Image.new("L", (200, 40), 255), 2), 5, 255)
        ),
        "photo": saved(photo),
        "jpeg": saved(ImageOps.colorize(photo, "navy", "ivory"), "JPEG"),
        "turned": saved(plain.rotate(90, expand=True), "JPEG", exif=turned),
        "webp": saved(plain, "WEBP", lossless=True),
        "blank": saved(Image.new("L", (40, 20), 250)),
        "dot": saved(Image.new("L", (1, 1))),
        "receipt": (examples / "receipt_ko.jpg").read_bytes(),
    }


def test_every_network_gets_the_pixels_that_python_gives_it(port, examples):
    def stages(data):
        image = images.open_image(data)
        gray = cleaning.clean(image)
        ink = preprocessing.to_ink(gray)
        scaled = preprocessing.scale_glyphs(ink, 14, preprocessing.guess_em(ink))
        return {
            "typlens": digest(preprocessing.content_box(preprocessing.luminance(image))),
            "cleaned": described(gray),
            "blank": cleaning.is_blank(gray),
            "ours": scaled and digest(preprocessing.to_pixels(scaled.ink)),
            "vqa": digest(prepare(image)),
        }

    ported = """async (data) => {
      const image = await decode(new Blob([bytes(data)]));
      const gray = clean(image), ink = toInk(gray), scaled = scaleGlyphs(ink, 14, guessEm(ink));
      const square = contentBox(luminance(flattened(image, 255)));
      return {
        typlens: await digest(toFloats(square, { centred: true }).values),
        cleaned: await described(gray),
        blank: isBlank(gray),
        ours: scaled && (await digest(toFloats(pad(scaled), { centred: false }).values)),
        vqa: await digest(prepare(image).values),
      };
    }"""
    files = captures(examples)
    found = dict(zip(files, port(ported, list(map(encoded, files.values()))), strict=True))
    assert found == {name: stages(data) for name, data in files.items()}


@pytest.fixture(scope="module")
def questions():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLIMT_FONTS", "")
        generator = Generator(0)
        return [each for _ in range(16) for each in generator.sample(questions=25).questions]


def test_the_tokenizer_gives_pythons_ids(port, tiny_release, questions):
    tokenizer = open_release(tiny_release).tokenizer
    texts = [part for each in questions for part in (each.text, each.target)]
    texts += ["", " \t", "a\x1cb\x85c\ufeff\u3000d", "😀 𝔸é", "\ud800", "<unk><0x41>", "aaaaaaa"]
    texts += [unicodedata.normalize("NFD", "가게 이름은?"), "9" * 191, "9" * 192, "٣ <op>x</op>"]

    def attempt(work, text):
        try:
            return work(text)
        except InputError as error:
            return str(error)

    dice = random.Random(0)
    ids = [dice.choices(range(len(tokenizer) + 9), k=12) for _ in range(200)]
    ported = """([vocab, texts, ids]) => {
      const tokenizer = new Tokenizer(vocab);
      return [
        texts.map((text) => attempt(() => tokenizer.encode(text))),
        texts.map((text) => attempt(() => tokenizer.encodeQuestion(text, 192))),
        ids.map((each) => tokenizer.decode(each)),
      ];
    }"""
    [(plain, asked, decoded)] = port(ported, [[tokenizer.vocab(), texts, ids]])
    assert plain == [attempt(tokenizer.encode, each) for each in texts]
    assert asked == [attempt(tokenizer.encode_question, each) for each in texts]
    assert decoded == list(map(tokenizer.decode, ids))


OPS = """street_no road_name first_token second_token last_word item_2_name_char_front_1 front_2
    char_back_1 prefix_3 suffix_0 char_count digit_count digit_sum product sum_first_2 sum count
    total_minus_tax abs_diff_first_2 sum_quantity min_total max_unit_price max_total_name
    min_quantity_name lookup_total_name lookup_price identity item_1_total absent new"""
VALUES = [
    *("", "007", "(02) 555-0199", "3.50*2.00", "0.412*2.99", "1,000", "-.5,12", "4,4.0,3.99"),
    *("5,9;2=Tea; hot", "5,9;1=Tea", "5,9;0=Tea", "5:Tea;9:a:b;9:Pie", "5:Tea", "😀 가 b", "٣"),
    *("12A High St., Leeds", "No. 7 Jalan Dua, KL", "04524 서울 세종대로 110-2", "중앙로12번길 5"),
    *("Éno 5 Rue 9 b", "Main Street 007", "1 Stéphane Way", "9" * 40 + ",1"),
]


def test_rationales_give_pythons_answers(port, questions):
    outputs = [each.target for each in questions]
    outputs += [target[: len(target) * 2 // 3] for target in outputs[:40]]
    outputs += [
        f"<field>{field}</field><value>{value}</value><op>{op}</op><answer>Pie</answer>"
        for op in OPS.split()
        for value in VALUES
        for field in ("phone", "addr")
    ]
    ported = (
        "(text) => [parse(text), ...[false, true].map((p) => recomputedAnswer(parse(text), p))]"
    )
    for output, found in zip(outputs, port(ported, outputs), strict=True):
        parsed = rationale.parse(output)
        answers = [rationale.recomputed_answer(parsed, published=p) for p in (False, True)]
        assert found == [asdict(parsed), *answers], output


def test_decoding_gives_pythons_text_doubts_and_errors(port, monkeypatch):
    monkeypatch.setattr(compiler, "problem", lambda _: None)  # the browser has no Typst
    pieces = [b""] * 5 + [b"x", b" y", b" ", b"\xf0\x9d", b"\x94\xb8", b"\xff"]
    scripts = [[5, 6, 8, 9, 6, 2], [5, 8, 2], [5, 10, 2], [5, 3, 2], [7, 2], [2], [5, 6, 7] * 90]
    scripts += [[5] * 7 + [6] * 40 + [2], ([5] * 9 + [6]) * 30, [5, 8, 9] * 3 + [5] * 300]
    noise = np.random.default_rng(0)
    vectors = []
    for script in scripts:
        logits = noise.normal(0, 0.3, (len(script), len(pieces))).astype(np.float32)
        logits[np.arange(len(script)), script] = noise.choice([2, 9], len(script))
        vectors.append(logits)
    ported = """async ([rows, pieces]) => {
      const generation = await greedy(async () => Float32Array.from(rows.shift()), 250, isLooping);
      return attempt(() => toFormula(generation, spell(generation, pieces)));
    }"""
    found = port(ported, [[each.tolist(), list(map(list, pieces))] for each in vectors])
    for logits, row in zip(vectors, found, strict=True):
        rows = iter(logits)
        try:
            generation = greedy(lambda _, r=rows: next(r), 250, text.is_looping)
            formula = text.to_formula(generation, text.spell(generation, pieces))
        except DecodingError as error:
            assert row == str(error)
            continue
        assert (row["typst"], row["complete"]) == (formula.typst, formula.complete)
        assert row["warnings"] == list(formula.warnings)
        assert row["confidence"] == pytest.approx(formula.confidence, rel=1e-3)
        assert [each[:2] for each in row["doubts"]] == [[d.start, d.end] for d in formula.doubts]


def test_readings_are_respelt_and_numbers_read_as_in_python(port):
    sampler, dice = Sampler([], 0), random.Random(0)
    readings = []
    for label in (sampler.sample()[0] for _ in range(400)):
        starts = sorted(dice.sample(range(len(label)), min(3, len(label))))
        doubts = tuple(Doubt(start, start + 1, dice.random()) for start in starts)
        readings.append(Formula(label, True, True, 1, doubts))

    def plain(formula):
        return {"typst": formula.typst, "doubts": [list(astuple(d)) for d in formula.doubts]}

    found = port("restyled", list(map(plain, readings)))
    assert found == [plain(style.restyled(reading)) for reading in readings]
    labels = [reading.typst for reading in readings]
    assert port("toNumber", labels) == list(map(text.to_number, labels))


def test_only_what_typst_refuses_is_taken_for_an_unclosed_call(port):
    dice = random.Random(0)
    parts = [
        "vec(",
        "mat(",
        "sin(",
        "f(",
        "^(",
        "(",
        ")",
        ")",
        ")",
        "[",
        "]",
        "{",
        "⟩",
        '"("',
        r"\(",
        ",",
    ]
    texts = [" x ".join(["", *dice.choices(parts, k=4), ""]) for _ in range(150)]
    flagged = port("hasUnclosedCall", texts)
    assert 20 < sum(flagged) < 130
    for typst, is_flagged in zip(texts, flagged, strict=True):
        assert is_flagged == ("unclosed" in (compiler.problem(typst) or "")), typst
