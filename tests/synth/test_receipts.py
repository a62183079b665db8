import re
from collections import Counter
from decimal import Decimal

import cv2
import numpy as np
import pytest
from babel import Locale

from glimt.errors import GlimtError
from glimt.receipt.operations import ABSENT, FAMILIES, plain_name
from glimt.receipt.vqa.rationale import parse, recomputed_answer
from glimt.synth import fonts
from glimt.synth.receipt import Generator, camera, facts, layout, phrasing, words
from glimt.synth.receipt.money import Money
from glimt.synth.receipt.page import Span, chop, printed, width
from glimt.synth.receipt.typeface import FontSet
from glimt.synth.rng import Rng


@pytest.fixture(scope="module")
def receipts():
    generator = Generator(0)
    return [generator.sample(12) for _ in range(400)]


@pytest.fixture(scope="module")
def korean_pages():
    rng = Rng(0)
    return [layout.compose(rng, "kr", compact=False) for _ in range(400)]


def spans(page, key):
    parts = (part for line in page.lines for cell in line.cells for part in cell.parts)
    return [part for part in parts if isinstance(part, Span) and re.fullmatch(key, part.key)]


def text_of(page):
    return "\n".join(" ".join(printed(cell.parts) for cell in line.cells) for line in page.lines)


def test_a_seed_gives_the_same_receipts_and_another_seed_others():
    first, again, other = (Generator(seed).sample() for seed in (1, 1, 2))
    assert (first.image.shape, first.image.dtype) == ((320, 672), np.uint8)
    assert np.array_equal(first.image, again.image)
    assert first.questions == again.questions
    assert not np.array_equal(first.image, other.image)


def test_the_reader_recomputes_every_answer_from_its_target(receipts):
    for receipt in receipts:
        for question in receipt.questions:
            rationale = parse(question.target)
            assert rationale.answer == question.answer
            assert recomputed_answer(rationale, published=False) == question.answer


def test_every_family_is_asked_in_both_languages_about_both_kinds_of_receipt(receipts):
    seen = {
        (question.family, question.text.isascii(), words.is_korean(receipt.record["locale"]))
        for receipt in receipts
        for question in receipt.questions
    }
    assert len(seen) == 4 * len(FAMILIES)


def test_every_operation_is_taught(receipts):
    ops = {parse(question.target).op for receipt in receipts for question in receipt.questions}
    kinds = {re.sub(r"(?<!first)_\d", "_N", plain_name(op)) for op in ops}
    columns = ("", "_unit_price", "_quantity")
    cells = ("unit_price", "quantity", "total")
    assert kinds == {
        *("identity", "front_N", "back_N", "prefix_N", "suffix_N", "digit_count", "digit_sum"),
        *("street_no", "road_name", "first_word", "second_word", "last_word", "char_count"),
        *("count", "product", "sum_first_2", "diff_first_2", "absent"),
        *("total_minus_tax", "subtotal_plus_tax", "paid_minus_total"),
        *(f"item_N_{cell}" for cell in ("name", "first_char", *cells)),
        *(f"{verb}_{cell}" for verb in ("lookup", "reverse") for cell in cells),
        *(f"sum{column}" for column in columns),
        *(
            end + column + name
            for end in ("min", "max")
            for column in columns
            for name in ("", "_name")
        ),
    }


def test_some_questions_have_no_answer(receipts):
    answers = [question.answer for receipt in receipts for question in receipt.questions]
    assert 0.1 < answers.count(ABSENT) / len(answers) < 0.25


def test_pointers_name_the_glyph_that_each_character_is_copied_from(receipts):
    pairs = Counter(
        (character, chr(int(receipt.glyphs[glyph, 2])))
        for receipt in receipts
        for question in receipt.questions
        for character, glyph in zip(question.target, question.pointers, strict=True)
        if glyph >= 0
    )
    assert pairs.total() > 20_000
    assert {pair for pair in pairs if pair[0] != pair[1]} == {(".", ",")}  # decimal commas


def test_digits_lie_where_the_glyph_table_says(receipts):
    found = []
    for receipt in receipts:
        contrast = cv2.morphologyEx(receipt.image, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        digits = [(x, y) for x, y, code in receipt.glyphs[:, :3] if chr(int(code)) in "23568"]
        found += [contrast[round(y), round(x)] > 30 for x, y in digits]
    assert np.mean(found) > 0.98


def test_the_rows_in_view_multiply_out(receipts):
    rows = [row for receipt in receipts for row in receipt.record["items"]]
    whole = [row for row in rows if {"unit_price", "quantity"} <= set(row)]
    assert len(whole) > 500
    for row in whole:
        assert Decimal(row["unit_price"]) * Decimal(row["quantity"]) == Decimal(row["total"])


@pytest.mark.parametrize(
    ("locale", "decimals", "grouped", "shown", "plain"),
    [
        ("en_US", 2, True, "1,234.05", "1234.05"),
        ("en_US", 2, False, "1234.05", "1234.05"),
        ("de_DE", 2, True, "1.234,05", "1234.05"),
        ("fr_FR", 2, True, "1 234,05", "1234.05"),
        ("id_ID", 0, True, "123.405", "123405"),
    ],
)
def test_amounts_are_printed_locally_and_taught_plainly(locale, decimals, grouped, shown, plain):
    money = Money(Locale.parse(locale), decimals, grouped)
    assert (money.printed(123405), money.plain(123405)) == (shown, plain)
    assert money.printed(0).replace(",", ".") == money.plain(0) == f"{0:.{decimals}f}"


def test_every_place_prints_only_what_the_vocabulary_has():
    rng = Rng(0)
    for locale in words.load("currencies")["places"]:
        text = "".join(text_of(layout.compose(rng, locale)) for _ in range(150))
        assert set(text) <= set(words.LATIN + words.HANGUL + "\n")


def test_an_address_broken_inside_a_word_is_taught_whole(korean_pages):
    broken = 0
    for page in korean_pages:
        lines = spans(page, "addr")
        placed = [camera.PlacedSpan(span, 0, whole=True, hidden=False) for span in lines]
        if lines:
            address = facts.gather(page, placed).fields["addr"].text
            assert address.upper() == " ".join(page.address.parts).upper()
            broken += any(span.joint == "" for span in lines)
    assert broken > 20


def test_chopping_remembers_whether_the_break_hid_a_space():
    lines = chop("addr", "가나로 123 다라", 9)
    assert [(span.printed, span.joint) for span in lines] == [("가나로 12", " "), ("3 다라", "")]
    assert [span.joint for span in chop("addr", "가나로 123", 6)] == [" ", " "]


@pytest.mark.parametrize(
    "trait",
    [
        r"합 {4,}계",
        r"부 +가 +세",
        r"(?m)\b\d{13}$",  # a barcode among the figures of a two-line item
        r"(?m)(샷 추가|얼음 적게|덜 맵게).* 0$",
        r"(?m)할 ?인.* -[\d,]+$",
        r"합 *계.*\n.*-[\d,]+\n(.*\n){0,2}결 *제 *금 *액",
        r"\d{3}-\d\d-\d{5}",
        r"(?m)TEL ?:$",
        r"여신금융협회",
        r"콜센터",
        r"\b20\d\d[01]\d[0-3]\d \d\d:",
        r"\b\d\d/\d\d/\d\d\b",
        r"\d{4}년\d\d월\d\d일",
        r"교환/환불 .*까지",
    ],
)
def test_korean_receipts_show_what_real_ones_do(korean_pages, trait):
    assert any(re.search(trait, text_of(page)) for page in korean_pages)


def test_korean_receipts_come_without_items_or_store_and_with_doubled_totals(korean_pages):
    slips = [page for page in korean_pages if page.kind == "slip"]
    tickets = [page for page in korean_pages if page.kind == "ticket"]
    assert slips and not any(spans(page, r"\d\..*") for page in slips)
    assert tickets and not any(spans(page, "store|addr|phone") for page in tickets)
    assert any(page.kind == "receipt" and not spans(page, "store") for page in korean_pages)
    assert any(width(" ".join(page.address.parts)) > 60 for page in korean_pages)
    totals = {
        (line.wide, line.tall)
        for page in korean_pages
        for line in page.lines
        if any(getattr(part, "key", "") == "total" for cell in line.cells for part in cell.parts)
    }
    assert totals >= {(1, 1), (2, 1), (1, 2), (2, 2)}


def test_every_wording_is_filled_in():
    rng = Rng(0)
    arguments = {"n": 2, "column": "total", "extreme": "max", "name": "밥", "amount": "3"}
    for key in words.load("questions")["questions"]:
        for language in ("en", "ko") * 20:
            assert not re.search(
                r"[<>(){}|~]|^\W*$", phrasing.phrase(rng, key, language, **arguments)
            )


def test_particles_agree_with_the_syllable_before_them():
    rng = Rng(0)
    asked = " ".join(
        phrasing.phrase(rng, "lookup.quantity", "ko", name=name) for name in ("밥", "차") * 40
    )
    assert set(re.findall("[밥차][을를]", asked)) == {"밥을", "차를"}


def test_the_bundled_fonts_draw_every_character():
    rng, font_set = Rng(0), FontSet()
    for korean in (False, True) * 15:
        glyphs = font_set.choose(rng, korean).glyphs(
            words.LATIN.replace(" ", "") + words.HANGUL[::40]
        )
        assert all(any(glyph.bitmap) for glyph in glyphs)


def test_fonts_are_found_by_name_in_the_listed_folders_first(tmp_path, monkeypatch):
    assert {path.parent for path in fonts.installed().values()} == {fonts.BUNDLED}
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "gulim.ttf").touch()
    monkeypatch.setenv("GLIMT_FONTS", str(tmp_path))
    assert fonts.installed()["gulim.ttf"] == tmp_path / "deep" / "gulim.ttf"
    assert fonts.installed()["OCRB.otf"] == fonts.BUNDLED / "OCRB.otf"


def test_a_font_tells_what_it_lacks():
    latin = fonts.Font(fonts.BUNDLED / "DejaVuSans.ttf", 24).draw
    korean = fonts.Font(fonts.BUNDLED / "gulim24.pcf.gz", 0).draw
    assert latin("A").any() and latin("한") is None
    assert korean("한").shape[1] == 24 and korean("A") is None


def test_the_users_fonts_print_half_of_the_receipts(tmp_path):
    own = tmp_path / "Mine.ttf"
    own.write_bytes((fonts.BUNDLED / "DejaVuSerif.ttf").read_bytes())
    assert fonts.named_by_user([tmp_path, fonts.BUNDLED / "gulim.ttf"]) == (
        [own, fonts.BUNDLED / "gulim.ttf"],
        [fonts.BUNDLED / "gulim.ttf"],
    )
    rng, font_set = Rng(0), FontSet([own])
    used = Counter(id(font_set.choose(rng, korean=False).latin) for _ in range(200))
    assert 80 < max(used.values()) < 120


def test_a_file_that_is_no_font_is_named(tmp_path):
    (tmp_path / "notes.ttf").write_text("not a font")
    with pytest.raises(GlimtError, match=r"notes\.ttf can't be opened"):
        Generator(0, [tmp_path / "notes.ttf"])


def test_every_bundled_font_has_its_licence():
    headings = re.findall("^== (.*) ==$", (fonts.BUNDLED / "LICENSES.txt").read_text("utf-8"), re.M)
    licensed = {
        path
        for names in headings
        for name in names.split(", ")
        for path in fonts.BUNDLED.glob(name)
    }
    assert licensed == set(fonts.installed().values())
