"""What the browser keeps, and the JSON that it downloads.

The files in `stored` are of version 1, and every later version must open them. Never rewrite them.
"""

import json
from pathlib import Path

import till
from formulas import encoded, picture
from playwright.sync_api import expect
from web import browsing
from web.using import button, cafe, choose, downloaded, in_both, open_records, part

STORED = Path(__file__).with_name("stored")

# In the sample, a file or a blob stands as {base64, type, name}.
_PLANT = """async (sample) => {
  const shelves = JSON.parse(sample, (_, value) => {
    if (!value?.base64) return value;
    const bytes = Uint8Array.from(atob(value.base64), (char) => char.charCodeAt(0));
    return value.name ? new File([bytes], value.name, value) : new Blob([bytes], value);
  });
  const request = indexedDB.open("glimt /", 1);
  request.onupgradeneeded = () => {
    for (const [name, entries] of Object.entries(shelves)) {
      const shelf = request.result.createObjectStore(name, { keyPath: "id" });
      for (const entry of entries) shelf.put(entry);
    }
  };
  await new Promise((onsuccess, onerror) => Object.assign(request, { onsuccess, onerror }));
  request.result.close();
}"""
_COUNT = """async () => {
  const outcome = (request) =>
    new Promise((done) => (request.onsuccess = () => done(request.result)));
  const database = await outcome(indexedDB.open("glimt /"));
  const count = (name) => outcome(database.transaction(name).objectStore(name).count());
  return Promise.all([...database.objectStoreNames].map(count));
}"""


@in_both
def test_work_outlasts_a_reload_and_a_closed_tab_until_it_is_cleared(visit, api):
    page = visit(api.base_url)
    choose(page, {"sum.png": encoded(picture("a + b"))})
    page.get_by_label("Typst", exact=True).fill("a + c")
    page.get_by_role("link", name="Receipts").click()
    expect(page.locator("#receipt-view")).to_be_visible()
    choose(page, {"cafe.pdf": till.pdf(till.CAFE)})
    page.get_by_label("Name of item 1").fill("긴 커피")
    page.reload()
    expect(page.get_by_label("Name of item 1")).to_have_value("긴 커피")
    page.get_by_label("Store").fill("Heron")
    page.close()

    page = visit(f"{api.base_url}#receipt")
    expect(part(page, ".shelf li")).to_contain_text("Heron")
    expect(part(page, "polygon").first).to_be_visible()
    page.get_by_role("link", name="Formulas").click()
    expect(page.get_by_label("Typst", exact=True)).to_have_value("a + c")
    expect(page.locator("#formula-view .cropper img")).to_be_visible()

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Clear them").click()
    expect(page.locator("#formula-view .welcome")).to_be_visible()
    assert page.evaluate(_COUNT) == [0, 0, 0, 0]


def test_a_second_tab_follows_the_first_and_does_not_disturb_it(visit, api):
    first, second = (visit(f"{api.base_url}#receipt") for _ in range(2))
    open_records(first, cafe(store=""))
    store = first.get_by_label("Store")
    store.focus()
    for typed in ("H", "He", "Her"):
        first.keyboard.type(typed[-1])
        expect(part(second, ".shelf li span")).to_have_text(typed)
    expect(store).to_be_focused()
    second.get_by_label("Tip").fill("2")
    expect(first.get_by_label("Tip")).to_have_value("2")
    expect(store).to_have_value("Her")


def test_a_browser_that_keeps_nothing_says_so(context, visit, api):
    context.add_init_script("indexedDB.open = () => { throw new DOMException('Denied'); }")
    page = visit(f"{api.base_url}#receipt")
    expect(page.locator("#unsaved")).to_contain_text("not keeping your work")
    choose(page, {"cafe.pdf": till.pdf(till.CAFE)})
    expect(page.get_by_label("Total", exact=True)).to_have_value("12.69")


def test_an_opened_record_takes_its_own_picture_and_no_other_of_that_name(visit, api):
    own, other = till.pdf(till.CAFE), till.pdf(till.CAFE.replace("HERON", "EGRET"))
    row = api.post("/v1/receipt", files={"image": ("scan.pdf", own)}).json()
    page = visit(f"{api.base_url}#receipt")
    open_records(page, row | {"store": "Heron"})
    choose(page, {"scan.pdf": other})
    expect(part(page, ".shelf li span")).to_have_text(["Heron", "EGRET CAFE"])
    choose(page, {"renamed.pdf": own})
    expect(page.get_by_label("Store")).to_have_value("Heron")
    expect(part(page, "polygon").first).to_be_visible()
    expect(part(page, ".count")).to_have_text("2 receipts")


def test_the_storage_of_version_1_opens(context, visit, api):
    bare = browsing.open_bare(context, str(api.base_url))
    bare.evaluate(_PLANT, (STORED / "storage-1.json").read_text("utf-8"))
    bare.close()
    page = visit(api.base_url)
    expect(page.get_by_label("Typst", exact=True)).to_have_value("a + c")
    expect(page.locator("#formula-view .cropper img")).to_be_visible()
    page.get_by_role("link", name="Pages").click()
    expect(page.get_by_label("Markup")).to_have_value("= Mine")
    expect(part(page, "polygon").first).to_be_visible()
    page.get_by_role("link", name="Receipts").click()
    expect(page.get_by_label("Name of item 1")).to_have_value("긴 커피")
    expect(part(page, "polygon").first).to_be_visible()
    page.get_by_label("Tip").fill("2.00")
    record, failed = json.loads(downloaded(page, "JSON"))
    assert record["corrected"] == ["phone", "tip", "total", "items"] and failed["error"]


def test_the_download_of_version_1_opens_whole(visit, api):
    page = visit(f"{api.base_url}#receipt")
    page.set_input_files("#choose", STORED / "receipts-1.json")
    expect(part(page, ".count")).to_have_text("2 receipts, 1 failed")
    stored = json.loads((STORED / "receipts-1.json").read_bytes())
    for before, after in zip(stored, json.loads(downloaded(page, "JSON")), strict=True):
        assert {key: after[key] for key in before} == before
    assert b",503-555-0199," in downloaded(page, "Download CSV")


def test_the_download_of_version_1_is_added_up(glimt):
    [row] = glimt("report", STORED / "receipts-1.json", "--json").rows
    assert (row["month"], row["total"]) == ("2025-03", "13.69")


def test_the_commands_oldest_results_open(visit, api):
    page = visit(f"{api.base_url}#receipt")
    path = STORED.parents[1] / "stored/results/receipts.jsonl"
    page.set_input_files("#choose", path)
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    expect(part(page, ".shelf li strong")).to_have_text([row["total"] or "" for row in rows])
