import hashlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
from unittest.mock import Mock

import httpx
import pytest
from web.browsing import static_host

from glimt.errors import GlimtError, InputError
from glimt.web import npm
from glimt.web import site as site_writer
from glimt.web.models import Models, sort_models
from glimt.web.server import listen


def test_serve_prints_its_address_logs_no_upload_and_stops_cleanly(examples, tmp_path):
    command = [sys.executable, "-m", "glimt", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", address)
            client = httpx.Client(base_url=address, timeout=60, trust_env=False)
            picture = (examples / "formula.png").read_bytes()
            assert client.post("/v1/formula", files={"image": ("private", picture)}).is_success
            form = {"Content-Type": "multipart/form-data; boundary=x"}
            assert client.post("/v1/formula", content=b"private", headers=form).status_code == 400
            assert client.post("/v1/typeset", json={"typst": "private"}).status_code == 422
        finally:
            os.kill(server.pid, signal.SIGINT)
        output, log = server.communicate(timeout=60)
    assert (server.returncode, output) == (0, "")
    assert log == "Open this address in a browser. Ctrl+C stops the server.\n"
    assert not list(tmp_path.glob("glimt*"))


HELD_SERVER = """
import contextlib, sys
from glimt.web import app, middleware, server

class Readers:
    def formula(self, upload):
        print("reading", flush=True)
        sys.stdin.read()
        return [{"error": None}]

with server.listen("127.0.0.1", 0) as listener, contextlib.suppress(KeyboardInterrupt):
    print(listener.getsockname()[1], flush=True)
    server.quiet_server(app.create_app(Readers(), 1, None, middleware.Limits(1))).run([listener])
"""


@pytest.mark.parametrize(
    ("signals", "answer"),
    [([signal.SIGINT], b"200"), ([signal.SIGTERM], b"200"), ([signal.SIGINT] * 2, b"503")],
)
def test_stopping_refuses_unfinished_uploads_and_answers_whole_ones_quietly(signals, answer):
    body = b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n1\r\n--x--'
    request = (
        b"POST /v1/formula HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\n\r\n%s" % (len(body), body)
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HELD_SERVER], **pipes) as server:
        address = "127.0.0.1", int(server.stdout.readline())
        with (
            socket.create_connection(address, 60) as unfinished,
            socket.create_connection(address, 60) as whole,
        ):
            unfinished.sendall(request[:-9])
            whole.sendall(request)
            assert server.stdout.readline() == b"reading\n"
            server.send_signal(signals[0])
            assert unfinished.recv(4096).split()[1] == b"503"
            for again in signals[1:]:
                server.send_signal(again)
                whole.recv(1, socket.MSG_PEEK)
            log = server.communicate(timeout=60)[1]
            assert (whole.recv(4096).split()[1], log) == (answer, b"")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (socket.gaierror(8, "nodename nor servname provided"), "The host is not known"),  # macOS
        (socket.gaierror(11001, "getaddrinfo failed"), "The host is not known"),  # Windows
        (OSError(10048, "Only one usage (while attempting to bind)"), "Only one usage"),
    ],
)
def test_socket_errors_of_other_systems_keep_their_meaning(monkeypatch, error, cause):
    monkeypatch.setattr(socket, "create_server", Mock(side_effect=error))
    with pytest.raises(InputError, match=f"port 0: {cause}.$"):
        listen("127.0.0.1", 0)


def test_beyond_loopback_there_is_always_a_token(monkeypatch, capsys):
    """Nothing listens beyond loopback here: the socket only says that it does."""
    from fastapi.testclient import TestClient

    from glimt.cli.serve import serve
    from glimt.web import readers, server

    class Everywhere(socket.socket):
        def getsockname(self):
            return "0.0.0.0", 8642

    class NotStarted:
        def __init__(self, app):
            apps.append(app)

        def run(self, sockets):
            pass

    apps = []
    monkeypatch.setattr(server, "listen", lambda host, port: Everywhere())
    monkeypatch.setattr(server, "quiet_server", NotStarted)
    monkeypatch.setattr(readers, "Readers", lambda *settings: None)
    serve(["--host", "0.0.0.0"], standalone_mode=False)
    token = capsys.readouterr().out.strip().partition(":8642/#token=")[2]
    client = TestClient(apps[0])
    assert len(token) == 32 and client.post("/v1/formula").status_code == 401
    assert (
        client.post("/v1/formula", headers={"Authorization": f"Bearer {token}"}).status_code == 415
    )


def test_serve_names_a_taken_port_and_a_weak_token(glimt):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = glimt("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "already in use" in done.stderr
    done = glimt("serve", env={"GLIMT_TOKEN": "1234"})
    assert done.returncode == 2 and "16" in done.stderr


def test_models_are_told_apart_by_their_manifests(tiny_release):
    from glimt.releases import BUNDLED

    formula, receipt = str(BUNDLED / "formula"), str(tiny_release)
    assert sort_models([receipt, formula], None) == Models(formula, receipt)
    with pytest.raises(InputError, match="one receipt model"):
        sort_models([receipt, receipt], None)


@pytest.fixture
def no_runtime(monkeypatch):
    monkeypatch.setattr(site_writer, "fetch_runtime", dict)


def test_a_site_is_written_again_without_its_old_models_or_loss_of_other_files(
    no_runtime, tmp_path, tiny_release
):
    site_writer.write_site(tmp_path, Models(vqa=str(tiny_release)))
    settings = json.loads((tmp_path / "settings.json").read_text())
    for file in (*settings["formula"]["files"].values(), *settings["vqa"]["files"].values()):
        assert hashlib.sha256((tmp_path / file["path"]).read_bytes()).hexdigest() == file["sha256"]
    (tmp_path / "CNAME").write_text("example.org")
    site_writer.write_site(tmp_path, Models())
    assert not (tmp_path / settings["vqa"]["files"]["encoder"]["path"]).exists()
    assert (tmp_path / "CNAME").read_text() == "example.org"


@pytest.mark.parametrize("name", ["index.html", "settings.json"])
def test_a_site_is_not_written_over_other_files(no_runtime, tmp_path, name):
    (tmp_path / name).write_text("[]")
    with pytest.raises(InputError, match="holds other files"):
        site_writer.write_site(tmp_path, Models())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["[]"]


def test_a_missing_or_changed_runtime_leaves_no_site(tmp_path, monkeypatch):
    package = tmp_path / "registry" / npm.PACKAGE / "-"
    package.mkdir(parents=True)
    monkeypatch.setenv("PATH", "")  # a machine without npm
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with static_host(tmp_path / "registry") as address:
        monkeypatch.setenv("npm_config_registry", address)
        with pytest.raises(GlimtError, match="could not be fetched"):
            site_writer.write_site(tmp_path / "site", Models())
        (package / f"{npm.PACKAGE}-{npm.VERSION}.tgz").write_bytes(b"another build")
        with pytest.raises(GlimtError, match="hash differs"):
            site_writer.write_site(tmp_path / "site", Models())
    assert not (tmp_path / "site").exists()
