"""Browsers, a static host and the site's own backend: for the tests and the benchmarks."""

import base64
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

_CALL = """async ([data, question]) => {
  const { Backend } = await import("./device/backend.js");
  window.backend ??= new Backend(await (await fetch("settings.json")).json());
  const picture = new Blob([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))]);
  const start = performance.now();
  const call = question ? backend.askPicture(picture, question) : backend.readFormula(picture);
  const row = await call.catch((error) => ({ error: error.message }));
  return { ...row, milliseconds: performance.now() - start };
}"""


def launch(playwright, name, downloads=None):
    """The system's own browser, not one of Playwright's builds."""
    if name == "firefox":
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=FIREFOX, downloads_path=downloads
        )
    return playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = launch(playwright, "chromium")
        yield browser
        browser.close()


@contextmanager
def static_host(folder, *, isolated=False):
    """The address of a folder. `isolated` sends the headers of its `_headers` file."""

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            for line in (folder / "_headers").read_text().splitlines()[1:] if isolated else ():
                self.send_header(*line.strip().split(": ", 1))
            super().end_headers()

        def log_message(self, *_):
            pass

    # Served from its parent, so that the site must also work below a host's root.
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent)) as host:
        threading.Thread(target=host.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/{folder.name}/"
        finally:
            host.shutdown()


def open_bare(browser, address):
    """A tab at the site's address, in which the page itself has not started."""
    page = browser.new_page()
    page.route("**/main.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.goto(address)
    return page


def on_device(page, picture, question=None):
    """The row that the site's worker gives for a file's bytes, with `milliseconds`."""
    return page.evaluate(_CALL, [base64.b64encode(picture).decode(), question])
