import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        route = self.server.routes.get(self.path.partition("?")[0], lambda request: request.reply(status=404))
        with contextlib.suppress(OSError):  # the client hangs up on what it refuses
            route(self)

    def reply(self, body=b"", status=200, kind="text/html", headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def drip(self):
        self.reply()
        while not self.server.closing.wait(0.02):
            self.wfile.write(b" ")

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests, self.closing = {}, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def serve(self, path, *args, **kwargs):
        self.routes[path] = lambda request: request.reply(*args, **kwargs)
        return self.url + path

    def redirect(self, path, target):
        return self.serve(path, status=302, headers={"Location": target, "Set-Cookie": "visitor=1"})


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """Stands in for DNS, so that no test asks a real resolver, and lists the names asked for."""
    asked = []

    def getaddrinfo(host, port, *_, **__):
        asked.append(host)
        if host not in ("pages.test", "other.test", "127.0.0.1"):
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port or 0))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked
