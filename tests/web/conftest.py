import shutil
import threading
from contextlib import ExitStack, contextmanager
from functools import cache

import httpx
import pytest
from playwright.sync_api import Error, expect, sync_playwright
from web import browsing

from glimt.web.app import create_app
from glimt.web.middleware import Limits
from glimt.web.models import Models
from glimt.web.readers import Readers
from glimt.web.server import address_of, listen, quiet_server

expect.set_options(timeout=60_000)


@contextmanager
def serving(readers, *, workers=2, token=None, queue=32, **limits):
    server = quiet_server(create_app(readers, workers, token, Limits(queue, **limits)))
    with listen("127.0.0.1", 0) as listener:
        address = address_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Starts a server on loopback for these readers, and gives a client of it."""
    with ExitStack() as stack:
        yield lambda readers, **settings: stack.enter_context(serving(readers, **settings))


@pytest.fixture(scope="session")
def readers():
    return Readers(Models())


@pytest.fixture(scope="session")
def api(readers):
    with serving(readers) as client:
        yield client


@pytest.fixture(scope="session")
def till(api, examples):
    """The record of examples/till.jpg, as the server gives it."""
    picture = ("till.jpg", (examples / "till.jpg").read_bytes())
    return api.post("/v1/receipt", files={"image": picture}).raise_for_status().json()


@pytest.fixture(scope="session")
def paper(tmp_path_factory):
    """A PDF of two pages of 400 by 300 points, each with a formula between 120 and 180 down."""
    import typst

    source = """
    #set page(width: 400pt, height: 300pt, margin: 20pt)
    #set text(size: 16pt)
    #lorem(12) #place(center + horizon, $ a + b = c $) #pagebreak()
    #lorem(12) #place(center + horizon, $ x + y = z $)
    """
    path = tmp_path_factory.mktemp("paper") / "paper.pdf"
    path.write_bytes(typst.compile(source.encode(), ignore_system_fonts=True))
    return path


@pytest.fixture(scope="session")
def two_receipts(tmp_path_factory):
    from till import CAFE, pdf

    path = tmp_path_factory.mktemp("receipts") / "both.pdf"
    path.write_bytes(pdf(CAFE, CAFE.replace("HERON", "EGRET").replace("03/04", "03/05")))
    return path


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def launched(downloads):
    """Gives a browser by name. For a module only: Playwright holds the thread's event loop."""
    with sync_playwright() as playwright, ExitStack() as stack:

        @cache
        def start(name):
            if getattr(browsing, name.upper()) is None:
                return None, f"needs {name} on PATH"
            started = stack.enter_context(browsing.launch(playwright, name, downloads))
            try:
                started.new_context().close()
            except Error as error:
                if "unknown command" not in error.message:
                    raise
                return None, f"needs a Playwright that can drive this {name}: see .ci/run"
            return started, None

        def get(name):
            started, reason = start(name)
            return started or pytest.skip(reason)

        yield get


@pytest.fixture(scope="module")
def browser(launched):
    return launched("chromium")


@pytest.fixture
def context(request, launched):
    """A new profile in Chromium, or in each browser for a test marked `in_both`."""
    name = getattr(request, "param", "chromium")
    clipboard = ["clipboard-read", "clipboard-write"] if name == "chromium" else None
    with launched(name).new_context(permissions=clipboard) as made:
        made.set_default_timeout(60_000)
        yield made


@pytest.fixture
def visit(context, downloads):
    """Opens an address. The test fails on a script's error, or a request to another host."""
    faults, requests = [], []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: requests.append(request))

    def open_page(address):
        page = context.new_page()
        page.requests, page.downloads = requests, downloads
        page.goto(str(address))
        page.locator("section:visible").wait_for()
        return page

    yield open_page
    assert not faults
    assert all(r.url.removeprefix("blob:").startswith("http://127.0.0.1:") for r in requests)


@pytest.fixture(scope="session")
def site(build_once, glimt, tiny_release):
    """A site with the bundled formula model and the tiny TinyReceiptVQA."""
    if shutil.which("npm") is None:
        pytest.skip("needs npm, to fetch onnxruntime-web")

    def build(folder):
        done = glimt("site", folder, "--model", tiny_release)
        assert done.returncode == 0, done.stderr

    return build_once("site", build)
