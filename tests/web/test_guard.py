import pytest

from decision_council.errors import InputError, StorageError
from decision_council.runner.background import Background
from tests.web.site import SUMS, build, only, settled, start

PEOPLE = {"token-of-ann": "ann", "token-of-bo": "bo"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:8765"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Host": "foreign.example"}, 403),
        ({"Host": "localhost.foreign.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://foreign.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(shared, headers, code):
    reply = shared.get("/api/runs", headers=headers)
    assert reply.status_code == code
    assert reply.headers["content-security-policy"].startswith("default-src 'none'")


def test_an_oversized_body_is_refused_whether_or_not_it_says_so(shared):
    declared = shared.post(
        "/api/attachments?name=a.txt", content=b"x", headers={"Content-Length": "26214401"}
    )
    assert declared.status_code == 413 and "25 MB" in declared.json()["detail"]
    chunks = (b" " * 2**20 for _ in range(6))
    assert (
        shared.post("/api/runs", content=chunks, headers={"Content-Type": "application/json"}).status_code
        == 413
    )


@pytest.mark.parametrize("reach", [{"host": "0.0.0.0"}, {"public_hosts": ["council.example"]}])
def test_a_reachable_server_will_not_start_without_a_token(reach):
    with pytest.raises(InputError, match="token"):
        build(**reach)


def test_a_token_is_demanded_and_signing_in_sets_a_guarded_cookie(serve):
    client = serve(host="0.0.0.0", token="right", public_hosts=["council.example"])
    client.base_url = "https://council.example"
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/api/runs")] == [200, 200, 401]
    assert "Sign in" in client.get("/history").text
    assert client.get("/api/runs", headers=bearer("wrong")).status_code == 401
    assert client.get("/api/runs", headers=bearer("right")).status_code == 200
    assert client.get("/api/runs", headers=bearer("right") | {"Host": "other.example"}).status_code == 403
    assert client.post("/sign-in", json={"token": "wröng"}).status_code == 401
    cookie = client.post("/sign-in", json={"token": " right\n"}).headers["set-cookie"].lower()
    assert all(flag in cookie for flag in ("httponly", "samesite=strict", "secure"))
    assert client.get("/api/runs").status_code == 200
    client.post("/sign-out")
    assert client.get("/api/runs").status_code == 401


def test_a_token_that_no_cookie_can_hold_is_refused(shared):
    assert shared.post("/sign-in", json={"token": "密码"}).status_code == 401
    with pytest.raises(InputError, match="ASCII"):
        build(token="密码")


def test_a_team_with_no_tokens_yet_is_open_on_loopback_only(serve):
    assert serve(identify=lambda token: "").get("/api/runs").status_code == 200
    reachable = serve(identify=lambda token: "", host="0.0.0.0")
    assert reachable.get("/api/runs", headers=bearer("any")).status_code == 401


def test_every_route_is_scoped_by_owner(serve):
    client = serve(only(chair=SUMS), identify=PEOPLE.get, max_runs=1)
    ann, bo, key = bearer("token-of-ann"), bearer("token-of-bo"), {"Idempotency-Key": "same"}
    run = start(client, headers=ann | key, depth="quick")
    settled(client, run, headers=ann)
    paths = client.app.openapi()["paths"]
    routes = [(method, path) for path in paths if "{run}" in path for method in paths[path]]
    assert len(routes) >= 14
    for method, path in [*routes, ("get", "/runs/{run}")]:
        for name in (run, "last"):
            url = path.format(run=name, kind="verdict")
            assert client.request(method, url, headers=bo, json={}).status_code == 404, url
    for path in ("/api/runs", "/api/due", "/api/due.ics", "/history"):
        assert run in client.get(path, headers=ann).text and run not in client.get(path, headers=bo).text
    assert client.get("/api/track-record", headers=bo).json()["decisions"] == 0
    client.router.held.add("frame")
    start(client, headers=ann)
    assert start(client, headers=bo | key) != run


def test_a_service_that_is_down_is_a_503_that_names_it(serve):
    def down(*_):
        raise StorageError("Temporal cannot be reached.")

    class Down(Background):
        async def check(self):
            down()

        async def recover(self):
            down()

    client = serve(dispatch=Down)
    replies = [client.get("/readyz"), client.post("/api/runs", json={"question": "A?"})]
    for reply in [*replies, serve(identify=down).get("/api/runs")]:
        assert (reply.status_code, reply.json()) == (503, {"detail": "Temporal cannot be reached."})
    assert client.get("/healthz").status_code == 200 and client.get("/api/runs").json() == []
