"""Scratch databases, a connection that can be cut, and real `council` processes. See .ci/services."""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


def service(name):
    assert os.environ.get(name), f"{name} is not set. Start the services with: source .ci/services"
    return os.environ[name]


@contextmanager
def database(options=""):
    url, name = service("TEST_DATABASE_URL"), f"council_{secrets.token_hex(6)}"
    import psycopg

    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} {options}")
    try:
        yield urlsplit(url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return found


class Wire:
    """Relays a loopback port to one of the services. Reach it at `address`."""

    def __init__(self, target):
        host, port = target.rsplit(":", 1)
        self._target, self._open, self.up = (host, int(port)), set(), True
        self.lose_reply_to = None
        """The next request holding these bytes arrives, and its connection is cut before the reply."""
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if not self.up:
                    near.close()
                    continue
                far, deaf = socket.create_connection(self._target), threading.Event()
                self._open |= {near, far}
                for ends in ((near, far, deaf, True), (far, near, deaf, False)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink, deaf, outward):
        with suppress(OSError):
            while (data := source.recv(65536)) and (outward or not deaf.is_set()):
                if outward and self.lose_reply_to and self.lose_reply_to in data:
                    self.lose_reply_to = None
                    deaf.set()
                sink.sendall(data)
        self._shut(source, sink)
        source.close()

    def _shut(self, *ends):
        for end in ends:
            self._open.discard(end)
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.up = False
        self._shut(*self._open)

    def close(self):
        self.cut()
        self._shut(self._listener)
        self._listener.close()


class Process:
    """A `council` command that keeps running, with only the variables it is given."""

    def __init__(self, folder, environ, *arguments):
        self.log = folder / f"{arguments[0]}-{secrets.token_hex(3)}.log"
        bare = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        }
        with self.log.open("w") as log:
            command = [sys.executable, "-m", "decision_council", *arguments]
            self.popen = subprocess.Popen(command, env=bare | environ, cwd=folder, stdout=log, stderr=log)

    def lines(self, start=""):
        assert self.popen.returncode is not None or self.popen.poll() is None, self.log.read_text()
        whole = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [line for line in whole if line["message"].startswith(start)]

    def ready(self):
        """A server's address, once it is ready."""
        lines = until(lambda: self.lines(("worker ready", "The council room is open")), 90)
        return lines[0]["message"].split()[-1]

    def close(self):
        self.popen.kill()
        self.popen.wait()
