import hashlib
import json
import os
import subprocess
import sys
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import settings

# Tests run side by side, and torch's threads crawl when they must share cores.
os.environ["OMP_NUM_THREADS"] = "1"

ROOT = Path(__file__).parents[1]

pytest_plugins = ["vqa_fixture"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "specs").is_dir():
        pytest.skip("needs the maintainers' ../shared folder of evaluation data")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def glimt():
    """Runs the command in a new process. The result also has `rows`, for --json."""

    def run(*arguments, stdin=b"", env=None, cwd=None):
        done = subprocess.run(
            [sys.executable, "-m", "glimt", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        done.rows = [json.loads(line) for line in done.stdout.splitlines() if line[:2] == '{"']
        return done

    return run


@pytest.fixture
def invoke(monkeypatch):
    """Runs the command in this process, quickly. `said` is standard error and any refusal."""
    from click.testing import CliRunner

    from glimt import GlimtError
    from glimt.batch.receipts import ReceiptTask
    from glimt.cli.commands import app

    monkeypatch.setattr(ReceiptTask, "load", lambda task, _: _receipt_reader(task.reading))

    def run(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)))
        if not isinstance(done.exception, GlimtError | SystemExit | None):
            raise done.exception
        done.said = done.stderr + str(done.exception if done.exit_code else "")
        return done

    return run


@cache
def _receipt_reader(reading):
    from glimt import ReceiptReader

    return ReceiptReader(**reading.arguments(), threads=1, remember=0)


class Hub(BaseHTTPRequestHandler):
    """As much of the hub's API as `snapshot_download` uses."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        parts = path.removeprefix("/api/models").strip("/").split("/")
        name, (verb, revision, *rest) = "/".join(parts[:2]), parts[2:] or ["revision", "main"]
        folder = self.server.models.get(name)
        if folder is None or (verb == "resolve" and not folder.joinpath(*rest).is_file()):
            return self.reply(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        commit = revision if len(revision) == 40 else "a" * 40
        if verb == "resolve":
            data = folder.joinpath(*rest).read_bytes()
            etag = hashlib.sha256(data).hexdigest()
            return self.reply(200, data, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'})
        files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
        if verb == "tree":
            listing = [
                {"type": "file", "path": name, "size": path.stat().st_size, "oid": "b" * 40}
                for name, path in files.items()
            ]
        else:
            listing = {"id": name, "sha": commit, "siblings": [{"rfilename": n} for n in files]}
        return self.reply(200, json.dumps(listing).encode(), {})

    do_HEAD = do_GET

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """A hub on loopback: fill `models` with id -> folder, and pass `env` to the command."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.models, server.requests = {}, []
    server.env = {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub" / "cache"),
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_OFFLINE": "0",
        "NO_PROXY": "127.0.0.1",
    }
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
