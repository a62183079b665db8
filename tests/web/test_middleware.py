"""Who may call, how much they may send and how many may wait. The tests hold the readers up."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from select import select

TOKEN = "a-token-of-24-characters"


class HeldReaders:
    has_vqa = False

    def __init__(self, held=False):
        self.begun, self.released, self.seen = threading.Event(), threading.Event(), []
        if not held:
            self.released.set()

    def formula(self, upload):
        self.seen.append(upload.name)
        self.begun.set()
        assert self.released.wait(60)
        return [{"image": upload.name, "error": None}]


def post(client, name="a.png", size=10, **headers):
    return client.post("/v1/formula", files={"image": (name, bytes(size))}, headers=headers)


def begin(client, *headers):
    """A connection on which a request's head has been sent, and none of its body."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 60)
    lines = ["POST /v1/formula HTTP/1.1", "Host: localhost", *headers, "", ""]
    lines.insert(1, "Content-Type: multipart/form-data; boundary=x")
    connection.sendall("\r\n".join(lines).encode())
    return connection


def status(connection):
    return int(connection.recv(4096).split()[1])


PART = b'--x\r\nContent-Disposition: form-data; name="image"; filename="left.png"\r\n\r\n'


def test_other_sites_and_other_names_are_refused(serve):
    readers = HeldReaders()
    client = serve(readers)
    port = client.base_url.port
    for origin in ("https://example.org", "null", f"http://127.0.0.1:{port + 1}"):
        assert post(client, Origin=origin).status_code == 403
    for host in (f"example.org:{port}", "localhost.example.org", "127.0.0.1.example.org", "[", ""):
        assert post(client, Host=host, Origin=f"http://{host}").status_code == 403
        assert client.get("/", headers={"Host": host}).status_code == 403
    asked = {"Origin": "https://example.org", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in client.options("/v1/formula", headers=asked).headers
    assert not readers.seen
    for host in (f"localhost:{port}", f"[::1]:{port}", "127.0.0.1:9000"):  # the last: a tunnel
        assert post(client, Host=host, Origin=f"http://{host}").status_code == 200


def test_a_token_guards_the_api_and_frees_the_host_name(serve):
    client = serve(HeldReaders(), token=TOKEN)
    for wrong in ({}, {"Authorization": "Bearer nope"}, {"Authorization": f"Basic {TOKEN}"}):
        response = post(client, **wrong)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "reader.example.org"}
    assert post(client, **right).status_code == 200
    assert post(client, **right, Origin="https://example.org").status_code == 403
    assert client.get("/healthz").status_code == client.get("/").status_code == 200


def test_the_page_may_not_be_framed_and_answers_may_not_be_cached(serve):
    client = serve(HeldReaders())
    assert client.get("/").headers["content-security-policy"] == "frame-ancestors 'none'"
    assert post(client).headers["cache-control"] == "no-store"
    assert client.get("/%2e%2e/app.py").status_code == 404


def test_a_large_body_is_refused_before_it_has_come(serve):
    client = serve(HeldReaders(), picture_bytes=1_000_000, json_bytes=1000)
    with begin(client, "Content-Length: 2000001") as connection:
        assert status(connection) == 413
    with begin(client, "Transfer-Encoding: chunked") as connection:
        chunk = PART + bytes(2_000_000)
        connection.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))  # and no last chunk
        assert status(connection) == 413
    assert post(client, size=3_000_000).json() == {"error": "The upload is larger than 1 MB."}
    chunks = iter([b'{"typst": "', b"x" * 2000, b'"}'])
    typed = client.post("/v1/typeset", content=chunks, headers={"Content-Type": "application/json"})
    assert typed.status_code == 413
    assert post(client, size=1_000_000).status_code == 200


def test_overload_is_refused_while_the_rest_get_their_own_answers(serve):
    readers = HeldReaders(held=True)
    client = serve(readers, workers=1, queue=2)
    with ThreadPoolExecutor(8) as pool:
        calls = {pool.submit(post, client, f"{n}.png"): f"{n}.png" for n in range(8)}
        finished = as_completed(calls)
        for _ in range(5):
            refused = next(finished).result()
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert client.get("/healthz").status_code == 200
        readers.released.set()
        assert [call.result().json()["image"] == calls[call] for call in finished] == [True] * 3
    assert post(client).status_code == 200


def test_the_bodies_in_memory_are_bounded_together(serve):
    readers = HeldReaders(held=True)
    client = serve(readers, held_bytes=100_000)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, client, size=60_000)
        assert readers.begun.wait(60)
        assert post(client, size=60_000).status_code == 503
        readers.released.set()
        assert first.result().status_code == 200
    assert post(client, size=60_000).status_code == 200


def test_a_stalled_upload_is_ended(serve):
    client = serve(HeldReaders(), workers=1, queue=0, stall_seconds=1)
    with begin(client, "Content-Length: 1000") as connection:
        assert status(connection) == 408
    assert post(client).status_code == 200


def test_slow_uploads_block_nobody_and_are_answered(serve):
    client = serve(HeldReaders(), workers=1, queue=0, stall_seconds=2)
    body = PART + b"picture\r\n--x--\r\n"
    with ExitStack() as stack:
        slow = [
            stack.enter_context(begin(client, f"Content-Length: {len(body)}")) for _ in range(40)
        ]
        for start in range(0, 80, 10):  # in all, longer than a stall may last
            for connection in slow:
                connection.sendall(body[start : start + 10])
            assert post(client).status_code == 200
            time.sleep(0.3)
        for connection in slow[:3]:
            connection.sendall(body[80:])
            assert status(connection) == 200


def test_a_trickle_does_not_keep_a_large_body_in_memory(serve):
    client = serve(HeldReaders(), held_bytes=1_000_000, stall_seconds=1)
    with begin(client, "Content-Length: 999000") as connection:
        connection.sendall(PART + bytes(900_000))
        for _ in range(100):
            if select([connection], [], [], 0.2)[0]:
                break
            connection.sendall(b"0")
        assert select([connection], [], [], 0)[0] and status(connection) == 408
    assert post(client, size=900_000).status_code == 200


def test_nothing_is_read_for_a_client_that_has_gone(serve):
    readers = HeldReaders(held=True)
    client = serve(readers, workers=1)
    body = PART + b"picture\r\n--x--\r\n"
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, client, "first.png")
        assert readers.begun.wait(60)
        with begin(client, f"Content-Length: {len(body)}") as connection:
            connection.sendall(body)
            client.get("/healthz")  # by its answer, the server has the request
        client.get("/healthz")
        readers.released.set()
        assert first.result().status_code == 200
    post(client, "last.png")
    assert readers.seen == ["first.png", "last.png"]
