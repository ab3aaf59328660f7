import asyncio

import pytest

from decision_council.errors import InputError, StorageError
from decision_council.frontends.web import access
from decision_council.runner.background import Background
from tests.web.site import WATCHFUL, build, only, settled, start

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
    for size, code in ((26_214_401, 200), (250 * 2**20 + 1, 413)):
        table = shared.post(
            "/api/attachments?name=a.CSV", content=b"a,b\n1,2", headers={"Content-Length": str(size)}
        )
        assert table.status_code == code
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
    assert all(flag in cookie for flag in ("httponly", "samesite=lax", "secure"))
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
    client = serve(only(chair=WATCHFUL), identify=PEOPLE.get, max_runs=1)
    ann, bo, key = bearer("token-of-ann"), bearer("token-of-bo"), {"Idempotency-Key": "same"}
    run = start(client, headers=ann | key, depth="quick")
    settled(client, run, headers=ann)
    paths = client.app.openapi()["paths"]
    routes = [(method, path) for path in paths if "{run}" in path for method in paths[path]]
    assert len(routes) >= 14
    for method, path in [
        *routes,
        ("get", "/runs/{run}"),
        ("get", "/decisions/{run}"),
        ("post", "/runs/{run}/tried"),
    ]:
        for name in (run, "last"):
            url = path.format(run=name, kind="verdict", number=1)
            assert client.request(method, url, headers=bo, json={}).status_code == 404, url
    for path in ("/api/runs", "/api/due", "/api/due.ics", "/history", "/tripwires"):
        assert run in client.get(path, headers=ann).text and run not in client.get(path, headers=bo).text
    assert (
        "Signed in as <bdi>bo</bdi>" in client.get("/", headers={"Cookie": "council_token=token-of-bo"}).text
    )
    assert client.get("/api/track-record", headers=bo).json()["decisions"] == 0
    client.router.held.add("frame")
    start(client, headers=ann)
    assert start(client, headers=bo | key) != run


def test_a_service_that_is_down_is_named_and_its_address_is_told_to_no_stranger(serve):
    def down(*_):
        raise StorageError("Temporal at db.internal cannot be reached.")

    class Down(Background):
        async def check(self):
            down()

        async def recover(self):
            down()

    client, stranger = serve(dispatch=Down), serve(identify=down, token="right")
    reply = client.post("/api/runs", json={"question": "A?"})
    assert reply.status_code == 503 and "db.internal" in reply.text
    for reply in (
        client.get("/readyz"),
        stranger.get("/api/runs", headers=bearer("any")),
        stranger.get("/history", headers=bearer("any")),
        stranger.post("/sign-in", json={"token": "any"}),
    ):
        assert reply.status_code == 503 and "Temporal" in reply.text and "db.internal" not in reply.text
    assert stranger.get("/api/runs").status_code == 401
    assert client.get("/healthz").status_code == 200 and client.get("/api/runs").json() == []


@pytest.mark.parametrize("outage", [False, True])
def test_signing_out_needs_neither_a_valid_token_nor_the_database(serve, outage):
    people = dict(PEOPLE)

    def identify(token):
        if outage and not people:
            raise StorageError("Postgres cannot be used.")
        return people.get(token)

    client = serve(identify=identify)
    client.post("/sign-in", json={"token": "token-of-ann"})
    people.clear()
    assert "Sign out" in client.get("/").text
    assert client.post("/sign-out").status_code == 204 and not client.cookies


def test_a_link_signs_in_once_and_only_in_time(serve):
    client = serve(token="right")
    good, late = (client.app.state.access.new_code(seconds) for seconds in (60, -1))
    assert client.get("/api/runs", headers=bearer(good)).status_code == 401
    assert client.get(f"/sign-in?code={good}").status_code == 200
    client.cookies.clear()
    for code in (good, late, ""):
        reply = client.get(f"/sign-in?code={code}")
        assert reply.status_code == 401 and "has been used" in reply.text and not client.cookies


def test_guesses_go_one_at_a_time_and_hold_up_nobody_who_is_in(monkeypatch):
    monkeypatch.setattr(access, "WRONG_TOKEN_SECONDS", 3600)
    checked = []
    door = access.Access("127.0.0.1", (), "right", checked.append)

    async def visit():
        await door.owner("right", "here")
        guesses = [asyncio.create_task(door.owner(f"guess {n}", "here")) for n in range(5)]
        while not checked:
            await asyncio.sleep(0)
        assert [await door.owner("right", address) for address in ("here", "elsewhere")] == ["", ""]
        assert checked == ["guess 0"] and not any(guess.done() for guess in guesses)

    asyncio.run(visit())


def test_the_token_is_kept_where_only_its_owner_can_read_it(tmp_path):
    file = tmp_path / "new" / "token"
    token = access.kept_token(file)
    assert len(token) > 40 and access.kept_token(file) == token and file.stat().st_mode & 0o077 == 0
