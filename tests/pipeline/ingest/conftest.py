import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from phrasemill.pipeline.stages import ingest as stage
from phrasemill.settings.corpus import CorpusSettings


@pytest.fixture
def ingest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*sources, workers=None, **settings):
        monkeypatch.setenv("PHRASEMILL_WORKERS", str(workers or 1))
        return stage.ingest(
            CorpusSettings(sources=list(map(str, sources)), **settings), tmp_path / "documents"
        )

    return run


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if status := server.refuses(self):
            self.send_error(status)
            return
        if (data := server.files.get(self.path)) is None:
            self.send_error(404)
            return
        tag, start = f'"{hashlib.sha256(data).hexdigest()}"', 0
        if server.ranges and "Range" in self.headers and self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        server.requests.append((self.path, start))
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        self.wfile.write(data[start:][: server.stops_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `files` on loopback, and hangs up after `stops_after` bytes of each answer."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as running:
        running.files, running.requests, running.stops_after, running.ranges = {}, [], None, True
        running.refuses = lambda _request: None
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
