"""Only what a person sees on a PDF's page is read."""

import io

import pypdfium2
import pytest
import till
import typst

from glimt import ReceiptReader
from glimt.images import open_pages

SECRET = "Card 4111 1111 1111 1111"
SHOWN = ["HERON CAFE", "Soup", "7.00", "Cake", "5.00", "Total", "12.00"]


def text(x, y, words, style="", size=10):
    return f"q {style} BT /F {size} Tf {x} {y} Td ({words}) Tj ET Q\n"


def box(x, y, width, height, gray):
    return f"q {gray} g {x} {y} {width} {height} re f Q\n"


def bill(total="12.00", style=""):
    rows = [("HERON CAFE", ""), ("Soup", "7.00"), ("Cake", "5.00"), ("Total", total)]
    return "".join(
        text(20, 180 - 16 * row, label, style) + text(140, 180 - 16 * row, amount, style)
        for row, (label, amount) in enumerate(rows)
    )


def document(content, page="", catalog=""):
    """A PDF of one page. PDFium builds the missing cross-reference table."""
    return f"""%PDF-1.7
    1 0 obj <</Type/Catalog /Pages 2 0 R {catalog}>> endobj
    2 0 obj <</Type/Pages /Kids [3 0 R] /Count 1>> endobj
    3 0 obj <</Type/Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R {page}
      /Resources <</Font <</F 5 0 R>> /ExtGState <</Clear <</ca 0>>>> /Properties <</L 6 0 R>>>>
    >> endobj
    4 0 obj <</Length {len(content)}>> stream\n{content}\nendstream endobj
    5 0 obj <</Type/Font /Subtype/Type1 /BaseFont/Helvetica>> endobj
    6 0 obj <</Type/OCG /Name (Draft)>> endobj
    7 0 obj <</Type/Annot /Subtype/Widget /FT/Tx /T (total) /V (12.00) /F 4
      /Rect [138 128 190 143] /DA (/F 10 Tf 0 g)>> endobj
    trailer <</Root 1 0 R>>""".encode()


def layer(data):
    return [span.text for span in next(open_pages(data)).spans]


@pytest.fixture(scope="module")
def reader():
    return ReceiptReader(threads=1)


HIDDEN = {
    "white": document(bill() + text(20, 90, SECRET, "1 g")),
    "nearly white": document(bill() + text(20, 90, SECRET, "0.97 g")),
    "invisible": document(bill() + text(20, 90, SECRET, "3 Tr")),
    "transparent": document(bill() + text(20, 90, SECRET, "/Clear gs")),
    "tiny": document(bill() + text(20, 90, SECRET, size=0.5)),
    "covered": document(bill() + text(20, 90, SECRET) + box(15, 85, 170, 16, 1)),
    "blacked out": document(bill() + text(20, 90, SECRET) + box(15, 85, 170, 16, 0)),
    "black on black": document(bill() + box(15, 85, 170, 16, 0) + text(20, 90, SECRET)),
    "clipped": document(bill() + text(20, 90, SECRET, "0 0 5 5 re W n")),
    "cropped": document(bill() + text(20, 90, SECRET), "/CropBox [0 115 200 200]"),
    "off the page": document(bill() + text(220, 90, SECRET)),
    "in a layer that is off": document(
        f"{bill()} /OC /L BDC {text(20, 90, SECRET)} EMC",
        catalog="/OCProperties <</OCGs [6 0 R] /D <</OFF [6 0 R]>>>>",
    ),
}


@pytest.mark.parametrize("data", HIDDEN.values(), ids=HIDDEN)
def test_hidden_text_is_dropped_and_the_rest_of_the_layer_kept(data):
    assert layer(data) == SHOWN


def test_text_that_shows_is_kept():
    banner = box(15, 85, 170, 16, 0) + text(20, 90, "Thank you", "1 g")
    small_print = text(20, 70, "No. 1, i.e. _ours_", "0.7 g", size=6)
    link = "/Annots [<</Subtype/Link /Rect [0 0 200 200] /Border [0 0 0]>>]"
    data = document(bill() + banner + small_print, link)
    assert layer(data) == [*SHOWN, "Thank you", "No. 1, i.e. _ours_"]


MISLEADING = {
    "typed over": document(bill("98.00") + box(135, 128, 50, 14, 1) + text(140, 132, "12.00")),
    "white under black": document(bill("98.00", "1 g") + bill()),
    "mostly covered": document(bill() + text(20, 90, SECRET) + box(15, 91.5, 170, 10, 0)),
    "under an annotation": document(
        bill() + text(20, 90, SECRET),
        "/Annots [<</Subtype/Square /Rect [15 85 185 101] /IC [0 0 0] /C [0 0 0] /F 4>>]",
    ),
    "in a form field": document(
        bill(""),
        "/Annots [7 0 R]",
        "/AcroForm <</Fields [7 0 R] /NeedAppearances true /DR <</Font <</F 5 0 R>>>>>>",
    ),
}


@pytest.mark.parametrize("data", MISLEADING.values(), ids=MISLEADING)
def test_where_the_layer_misleads_the_picture_is_read(data, reader):
    receipt = reader.read(data)
    assert str(receipt.total) == "12.00"
    assert "4111" not in receipt.text
    assert "98.00" not in receipt.text


@pytest.mark.parametrize("nested", [False, True])
def test_a_scan_is_read_whatever_text_was_added_to_it(nested, reader, tmp_path):
    till.picture(till.CAFE).save(tmp_path / "scan.png")
    (tmp_path / "scan.typ").write_text(
        '#set page(width: 200pt, height: auto, margin: 5pt)\n#image("scan.png")\n\n'
        "Claim\n\nLunch 10.00\n\nTotal 10.00\n\nSigned"
    )
    data = typst.compile(tmp_path / "scan.typ")
    if nested:  # as when pages are printed several to a sheet
        source, sheet = pypdfium2.PdfDocument(data), pypdfium2.PdfDocument.new()
        page = sheet.new_page(*source[0].get_size())
        page.insert_obj(source.page_as_xobject(0, sheet).as_pageobject())
        page.gen_content()
        sheet.save(file := io.BytesIO())
        data = file.getvalue()
    assert layer(data) == []
    assert reader.read(data).store == "HERON CAFE"
