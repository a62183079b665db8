import csv
import io
import json
import tempfile

import pytest
from PIL import Image
from web.using import cafe

from glimt import images
from glimt.web import schemas
from glimt.web.models import sort_models
from glimt.web.readers import Readers


def upload(path, name=None):
    return {"image": (name or path.name, path.read_bytes())}


def png(image):
    data = io.BytesIO()
    image.save(data, "PNG")
    return data.getvalue()


def follows(schema, row):
    """Whether the OpenAPI description has every key of this row, with its type."""
    schema.model_validate(row)
    return row.keys() <= schema.model_fields.keys()


def test_a_formula_gets_the_commands_row(api, glimt, examples):
    [expected] = glimt("formula", "formula.png", "--json", cwd=examples).rows
    row = api.post("/v1/formula", files=upload(examples / "formula.png")).json()
    assert row == expected and row["typst"]
    assert follows(schemas.Formula, row)


def test_a_receipt_gets_the_commands_row(till, glimt, examples):
    [expected] = glimt("receipt", "till.jpg", "--json", "--workers", 1, cwd=examples).rows
    assert till == expected and till["total"] == "89.54"
    assert follows(schemas.Receipt, till)


def test_a_page_gets_the_commands_row(api, glimt, paper):
    options = ("--pages", 2, "--to", "latex", "--json", "--workers", 1)
    [expected] = glimt("page", paper.name, *options, cwd=paper.parent).rows
    row = api.post("/v1/page", files=upload(paper), data={"page": 2, "to": "latex"}).json()
    assert row == expected and "$ x + y = z $" in row["typst"]
    assert follows(schemas.Page, row)


def test_a_file_of_several_receipts(api, two_receipts):
    files = upload(two_receipts)
    rows = api.post("/v1/receipts", files=files).json()
    assert [(row["store"], row["pages"]) for row in rows] == [
        ("HERON CAFE", [1]),
        ("EGRET CAFE", [2]),
    ]
    assert api.post("/v1/receipt", files=files, data={"part": 2}).json() == rows[1]
    asked = {"question": "store"}
    for refused in (
        api.post("/v1/receipt", files=files),
        api.post("/v1/ask", files=files, data=asked),
    ):
        assert refused.status_code == 422 and "2 (page 2, EGRET CAFE" in refused.json()["error"]
    [answer] = api.post("/v1/ask", files=files, data=asked | {"part": 2}).json()
    assert answer["answer"] == "EGRET CAFE"


def test_each_question_gets_its_row_and_a_bad_one_fails_alone(api, examples):
    questions = ["What is the store phone number?", " ", "가게 전화번호는 무엇입니까?"]
    files = upload(examples / "receipt_en.jpg", "영수증.jpg")
    rows = api.post("/v1/ask", files=files, data={"question": questions}).json()
    assert [row["question"] for row in rows] == questions
    assert [row["answer"] for row in rows] == ["37154051", None, "37154051"]
    assert [row["error"] for row in rows] == [None, "The question is empty.", None]
    assert all(row["image"] == "영수증.jpg" and follows(schemas.Answer, row) for row in rows)


def test_a_receipt_release_answers_in_place_of_the_record(serve, tiny_release, examples):
    client = serve(Readers(sort_models([str(tiny_release)], "fp32")))
    files = upload(examples / "receipt_en.jpg")
    [row] = client.post("/v1/ask", files=files, data={"question": "What is the store name?"}).json()
    assert (row["reader"], row["answer"]) == ("vqa", "Star Market")
    assert follows(schemas.Answer, row)
    assert client.get("/settings.json").json()["vqa"] is True


def test_a_page_and_a_box_choose_the_formula(api, paper):
    def read(**fields):
        return api.post("/v1/formula", files=upload(paper), data=fields)

    assert read(page=1, box="20,120,380,180").json()["typst"].replace(" ", "") == "a+b=c"
    assert read(page=2, box="20,120,380,180").json()["typst"].replace(" ", "") == "x+y=z"
    assert "2 pages" in read().json()["error"]
    assert "no page 3" in read(page=3).json()["error"]


def test_a_page_is_shown_in_the_pixels_that_evidence_refers_to(api, paper):
    response = api.post("/v1/picture", files=upload(paper), data={"page": 2})
    assert response.headers["page-count"] == "2"
    shown = Image.open(io.BytesIO(response.content))
    assert shown.tobytes() == list(images.open_pages(paper))[1].image.tobytes()


@pytest.mark.parametrize("path", ["formula", "page", "receipt", "ask", "picture"])
def test_bad_pictures_are_refused_with_the_cause(api, examples, path):
    data = {"question": "What is the total?"} if path == "ask" else {}
    for content, cause in [
        (b"", "empty"),
        (b"<svg></svg>", "not a picture"),
        ((examples / "formula.png").read_bytes()[:200], "truncated or damaged"),
        (b"%PDF-1.7 and no more", "truncated or damaged"),
    ]:
        response = api.post(f"/v1/{path}", files={"image": ("a.png", content)}, data=data)
        assert response.status_code == 422
        assert cause in response.json()["error"]


BLANK = {"image": ("a.png", png(Image.new("L", (60, 30), 255)))}
FORM = {"Content-Type": "multipart/form-data; boundary=x"}
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("path", "sent", "status", "cause"),
    [
        ("formula", {"files": BLANK}, 422, "blank"),
        ("formula", {"content": b"\x89PNG"}, 415, "multipart"),
        ("formula", {"content": b"nonsense", "headers": FORM}, 400, "form"),
        ("formula", {"content": b"--x\r\n", "headers": FORM}, 422, "`image`"),
        ("formula", {"files": {"file": BLANK["image"]}}, 422, "`image`"),
        ("formula", {"files": {"image": (None, "/etc/hostname")}}, 422, "`image`"),
        ("formula", {"files": [*BLANK.items()] * 2}, 400, "Too many files"),
        ("formula", {"files": BLANK, "data": {"box": "1,2,3"}}, 422, "`box"),
        ("formula", {"files": BLANK, "data": {"box": "0,0,nan,9"}}, 422, "`box"),
        ("formula", {"files": BLANK, "data": {"page": "0"}}, 422, "`page`"),
        ("formula", {"files": BLANK, "data": {"pgae": "2"}}, 422, "`pgae`"),
        ("ask", {"files": BLANK}, 422, "`question`"),
        ("ask", {"files": BLANK, "data": {"question": ["Total?"] * 101}}, 422, "at most 100"),
        ("ask", {"files": BLANK, "data": {"question": "?" * 501}}, 422, "longer than 500"),
        ("typeset", {"content": b"{", "headers": JSON}, 400, "JSON"),
        ("typeset", {"json": {"typst": 1}}, 422, "`typst`"),
        ("typeset", {"content": rb'{"typst": "\ud800"}', "headers": JSON}, 422, "nicode"),
        ("record/csv", {"json": {"records": [{"total": "1e9"}]}}, 422, "`records.0.total`"),
        ("page", {"files": BLANK, "data": {"to": "docx"}}, 422, "`to`"),
        ("record/correct", {"json": {"record": {}, "items": [{"read": 0}]}}, 422, "no item 0"),
        ("report", {"json": {"records": [], "by": ["year"]}}, 422, "`by.0`"),
        ("report", {"json": {"records": [{"total": "9" * 30}]}}, 422, "A record has"),
        ("report/file", {"json": {"records": [], "format": "ods"}}, 422, "`format`"),
        ("nothing", {}, 405, "Not Allowed"),
    ],
)
def test_bad_requests_are_refused_in_one_sentence(api, path, sent, status, cause):
    response = api.post(f"/v1/{path}", **sent)
    assert response.status_code == status
    assert list(response.json()) == ["error"] and cause in response.json()["error"]


def test_a_large_upload_never_reaches_the_disk(api, monkeypatch):
    spilt = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda file: spilt.append(file))
    response = api.post("/v1/formula", files={"image": ("a.png", bytes(5_000_000))})
    assert "not a picture" in response.json()["error"]
    assert not spilt


def test_a_corrected_record_answers_and_is_written_as_the_command_writes(api, till):
    corrected = till | {"total": "90.00", "store": "=1+1", "phone": "0212345678"}
    asked = {"record": corrected, "question": "What is the total?"}
    answer = api.post("/v1/record/ask", json=asked).json()
    assert answer["answer"] == "90.00"
    assert answer["evidence"] == [till["evidence"]["total"]]

    failed = {"image": "b.txt", "error": "The file is empty."}
    table = api.post("/v1/record/csv", json={"records": [corrected, failed]}).content
    first, second = csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
    assert (first["total"], first["store"], first["date"]) == ("90.00", "'=1+1", till["date"])
    assert first["phone"].replace("-", "") == "0212345678"
    assert (second["total"], second["error"]) == ("", "The file is empty.")

    items = api.post("/v1/record/csv", json={"records": [till], "rows": "items"}).text
    assert len(items.splitlines()) == 1 + len(till["items"])


def correct(api, record, **corrections):
    return api.post("/v1/record/correct", json={"record": record, **corrections}).json()


def test_a_record_with_no_corrections_keeps_the_readers_verdict(api, till):
    answer = correct(api, till)
    assert {key: answer["record"][key] for key in till} == till
    assert (answer["faults"], answer["adds_up"]) == ({}, True)
    assert follows(schemas.Corrected, answer)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("total", "1,234.50", "1234.50"),
        ("total", "1 234,50 €", "1234.50"),
        ("total", "(12.00)", "-12.00"),
        ("total", " ", None),
        ("currency", "eur", "EUR"),
        ("country", "gb", "GB"),
        ("category", "Fuel", "fuel"),
        (
            "taxes",
            "7% 0.35; 19% 1.60",
            [{"rate": "7", "amount": "0.35"}, {"rate": "19", "amount": "1.60"}],
        ),
    ],
)
def test_what_is_typed_becomes_a_value(api, name, text, value):
    record = correct(api, cafe(), texts={name: text})["record"]
    assert record[name] == value and name in record["corrected"]


def test_what_cannot_be_a_value_is_named_and_changes_nothing(api):
    texts = {"phone": "call me", "date": "2025-02-30", "time": "25:99", "currency": "dollars"}
    texts |= {"total": "1.2.3", "country": "USA", "card": "12", "taxes": "some"}
    answer = correct(
        api, cafe(), texts=texts, items=[{"read": 0, "texts": {"total": "x"}}, {"read": 1}]
    )
    assert answer["faults"].keys() == {*texts, "items.0.total"}
    assert (answer["record"]["corrected"], answer["record"]["typed"]) == ([], {})


def test_a_value_that_was_left_out_is_suggested(api):
    record = cafe(number=None, warnings=['The number was left out as unsure; it may be "A-17".'])
    assert correct(api, record)["suggestions"] == {"number": "A-17"}
    assert correct(api, record, texts={"number": "A-17"})["record"]["warnings"] == []


def test_the_sums_are_the_commands(api, glimt, tmp_path):
    records = [cafe("a.png"), cafe("b.png"), cafe("c.png", date="2025-04-01", total=None)]
    (tmp_path / "receipts.json").write_text(json.dumps(records))
    expected = glimt("report", tmp_path / "receipts.json", "--by", "store", "--json").rows
    summary = api.post("/v1/report", json={"records": records, "by": ["store"]}).json()
    assert summary["sums"] == expected and expected[0]["total"] == "12.69"
    assert [{each["record"], each["of"]} for each in summary["duplicates"]] == [{0, 1}]
    assert {"record": 2, "text": "It has no total.", "counted": False} in summary["notices"]
    assert follows(schemas.Summary, summary)
    statement = api.post("/v1/report/file", json={"records": records, "format": "csv"})
    assert statement.text.count("-12.69") == 1


def test_the_api_describes_itself(api):
    assert api.get("/healthz").json() == {"status": "ok"}
    description = api.get("/openapi.json").json()
    form = description["paths"]["/v1/ask"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert form["schema"]["required"] == ["image", "question"]
    assert {"/v1/formula", "/v1/receipt", "/healthz"} < description["paths"].keys()
    assert "HTTPValidationError" not in json.dumps(description)  # a shape that is never sent
