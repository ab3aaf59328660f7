"""Proxies and certificates. Every server here is the test's own, on loopback."""

import socket
import ssl
import subprocess
import threading
from contextlib import aclosing, suppress

import pytest

from decision_council.models import network
from decision_council.models.hosted import Hosted
from decision_council.models.seam import ModelError, Request
from tests.loopback import Loopback
from tests.models.bench import ANTHROPIC, GOOGLE, OLLAMA, OPENAI, ROUTER, SCHEMA, SERVER, TEXT

pytestmark = pytest.mark.anyio


async def ask(url):
    async with aclosing(Hosted(url, None)) as hosted:
        return (await hosted(Request(SERVER, "answer", "", "Decide.", SCHEMA))).text


@pytest.fixture
def remote(monkeypatch):
    """A server that is taken for another machine's."""
    monkeypatch.setattr(network, "is_loopback", lambda url: False)
    with Loopback(lambda seen: TEXT) as server:
        yield server


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def test_loopback_is_known_in_any_spelling():
    here = (
        "localhost",
        "LOCALHOST.",
        "app.localhost",
        "127.0.0.2",
        "127.1",
        "0.0.0.0",
        "[::1]",
        "[::ffff:127.0.0.1]",
    )
    assert all(network.is_loopback(f"http://{host}:11434/v1") for host in here)
    assert not any(
        network.is_loopback(f"http://{host}") for host in ("localhost.example", "box", "192.0.2.1")
    )


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GOOGLE, ROUTER, OLLAMA, SERVER])
@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5")])
async def test_loopback_never_uses_a_proxy(bench, monkeypatch, model, variable, scheme):
    with Loopback(lambda seen: "From the proxy") as proxy:
        monkeypatch.setenv(variable, proxy.origin.replace("http", scheme))
        assert (await bench.ask(model)).text == TEXT
    assert proxy.requests == []


async def test_another_machine_is_reached_through_the_proxy(remote, monkeypatch):
    with Loopback(lambda seen: "From the proxy") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        assert await ask(remote.url) == "From the proxy"


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
async def test_a_socks_proxy_carries_the_call(remote, monkeypatch, scheme):
    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def serve():
        with (
            listener.accept()[0] as client,
            socket.create_connection(remote._server.server_address) as server,
        ):
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                greetings.append(client.recv(256))
                client.sendall(answer)
            threading.Thread(target=relay, args=(server, client), daemon=True).start()
            relay(client, server)

    greetings = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{listener.getsockname()[1]}")
        assert (await ask(remote.url), len(greetings)) == (TEXT, 2)


@pytest.mark.parametrize("scheme", ["socks5", "socks4", "http"])
async def test_a_broken_proxy_is_named_and_spares_exempt_hosts(remote, closed_port, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{closed_port}")
    with pytest.raises(ModelError, match=r"proxy in ALL_PROXY.*NO_PROXY") as caught:
        await ask(remote.url)
    assert "hunter2" not in str(caught.value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert await ask(remote.url) == TEXT


async def test_a_company_s_certificate_is_named_and_can_be_trusted(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "company.pem"
    options = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=company"]
    options += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", *options, "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setattr(network, "_trusted", network._trusted.__wrapped__)
    with Loopback(lambda seen: TEXT, tls) as server:
        with pytest.raises(ModelError, match=r"not trusted.*SSL_CERT_FILE") as caught:
            await ask(server.url)
        assert caught.value.failure == "fatal"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        with pytest.raises(ModelError, match="SSL_CERT_FILE names no readable file"):
            await ask(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert await ask(server.url) == TEXT
