"""The page, the HTTP API behind it, and the same page as a static site."""

from pathlib import Path

#: The page's files. Those in `device` run the models in the browser.
PAGE = Path(__file__).parent / "static"

#: Sent with every response, and asked of a static host. The first two allow WASM threads.
HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
