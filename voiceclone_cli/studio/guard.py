"""Who may use the studio: whoever has this run's token, from the studio's own page."""

import hmac
import secrets

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voiceclone_cli.server.protocol import error_response

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
        " frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, Firefox sends `Origin: null`
    "X-Content-Type-Options": "nosniff",
}
_ADVICE = "Use the tab that the studio opened when it last started, or the address that it printed."


class Guard:
    """ASGI middleware. The token comes as `Authorization: Bearer` or as `?token=`.

    Opening the page with it sets a cookie, which is good only for the page's own static files.
    Browsers send a cookie to every port of a host, so another user's server could learn it.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token, self._cookie = app, token, secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":  # the studio has no WebSocket, and nothing to do at start-up
            return
        request, path = Request(scope), scope["path"]
        host = request.headers.get("host", "")
        name, _, port = host.partition(":")
        cookie = f"studio-{port if port.isdecimal() else 80}"
        is_page = path == "/" or path.startswith("/static/")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        has_token = _same(bearer or request.query_params.get("token", ""), self._token)
        has_cookie = _same(request.cookies.get(cookie, ""), self._cookie)
        is_own_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"

        if name not in ("127.0.0.1", "localhost") or not is_own_origin:
            refusal = HTTPException(403, f"Only the studio's own page may ask this. {_ADVICE}")
        elif not (has_token or (is_page and has_cookie)):
            refusal = HTTPException(401, f"This page does not have the studio's key. {_ADVICE}")
        else:
            refusal = None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if path == "/" and not refusal:
                    headers["Set-Cookie"] = f"{cookie}={self._cookie}; HttpOnly; SameSite=Lax"
            await send(message)

        app = self._app
        if refusal and is_page:
            app = PlainTextResponse(refusal.detail, refusal.status_code)
        elif refusal:
            app = error_response(refusal)
        await app(scope, receive, send_with_headers)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
