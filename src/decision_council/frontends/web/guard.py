"""What every request passes before its body is read: host, origin, token and size."""

from collections.abc import Callable
from pathlib import PurePosixPath

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from decision_council.errors import StorageError
from decision_council.frontends.web.access import COOKIE, Access
from decision_council.inputs import tables
from decision_council.inputs.files.readers import MAX_BYTES

PROBES = ("/healthz", "/readyz")
_WITHOUT_TOKEN = ("/sign-in", "/sign-out")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


class Guard:
    def __init__(
        self, app: ASGIApp, access: Access, max_json: int, refuse: Callable[[Request, Exception], Response]
    ) -> None:
        self.app, self.access, self.max_json, self.refuse = app, access, max_json, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(request, received)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        try:
            if scope["path"] not in PROBES:
                await self._admit(request)
        except (HTTPException, StorageError) as error:
            return await self.refuse(request, error)(scope, receive, with_headers)
        return await self.app(scope, counted, with_headers)

    async def _admit(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        path = request.scope["path"]
        if not self.access.knows(host):
            raise HTTPException(403, "This server does not go by that Host. Name it with --public-host.")
        if origin is not None and not self.access.same_site(origin, host):
            raise HTTPException(403, "The request's Origin is another site, which may not use this server.")
        if path not in _WITHOUT_TOKEN and not path.startswith("/static/"):
            scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
            token = bearer.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE)
            request.state.owner = await self.access.owner(token, address_of(request))
            if request.state.owner is None:
                raise HTTPException(401, "Send a valid token as `Authorization: Bearer TOKEN`.")
        if (declared := request.headers.get("content-length", "")).isdecimal():
            self._check_size(request, int(declared))

    def _check_size(self, request: Request, size: int) -> None:
        limit = self.max_json
        if request.scope["path"] == "/api/attachments":
            suffix = PurePosixPath(request.query_params.get("name", "").lower()).suffix
            limit = tables.MAX_BYTES if suffix in tables.SUFFIXES else MAX_BYTES
        if size > limit:
            raise HTTPException(
                413, f"The request reaches {size:,} bytes; the limit is {limit:,} ({limit / 2**20:.0f} MB)."
            )
