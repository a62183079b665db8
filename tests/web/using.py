"""What a person does in the web app, for the tests of its views."""

import base64
import json
import mimetypes

import pytest
import till
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=window.ran=1>"

in_both = pytest.mark.parametrize("context", ["chromium", "firefox"], indirect=True)

_DROP = """([name, data]) => {
  const dataTransfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], name, { type: "image/png" }));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def drop(page, name, path):
    page.evaluate(_DROP, [name, base64.b64encode(path.read_bytes()).decode()])


def choose(page, files):
    """`files` has each one's bytes, by its name."""
    kinds = {name: mimetypes.guess_type(name)[0] or "text/plain" for name in files}
    chosen = [{"name": name, "mimeType": kinds[name], "buffer": files[name]} for name in files]
    page.set_input_files("#choose", chosen)


def open_records(page, *records):
    choose(page, {"receipts.json": json.dumps(records).encode()})
    expect(page.locator("#receipt-view .record")).to_be_visible()


def cafe(image="cafe.pdf", **changes):
    """The row of a receipt with nothing in doubt."""
    return (
        till.record(till.CAFE).to_dict() | {"image": image, "review": [], "warnings": []} | changes
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def part(page, selector):
    """Of the view in front."""
    return page.locator("section:visible").locator(selector)


def copied(page, notation, label=None):
    button(page, label or f"Copy {notation}").click()
    expect(page.locator("#toast")).to_have_text(f"Copied as {notation}")
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, label):
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button(page, label).click()
        return download.value.path().read_bytes()
    # Firefox tells Playwright nothing of a blob's download, so its folder is watched.
    earlier = set(page.downloads.iterdir())
    button(page, label).click()
    for _ in range(600):
        page.wait_for_timeout(100)
        new = list(set(page.downloads.iterdir()) - earlier)
        if len(new) == 1 and new[0].suffix != ".part" and (content := new[0].read_bytes()):
            return content
    pytest.fail(f"{label} downloaded nothing.")


def answer_with(page, path, row):
    page.route(f"**/v1/{path}", lambda route: route.fulfill(json=row))


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 720})
    return page.evaluate("document.documentElement.scrollWidth") <= 360
