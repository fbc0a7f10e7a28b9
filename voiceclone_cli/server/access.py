"""Who may use the server."""

import hmac
import ipaddress
import re
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request

# How Docker Desktop and Podman reach this machine's loopback from a container.
_CONTAINER_NAMES = ("host.docker.internal", "host.containers.internal")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    api_key: str | None
    local: bool  # bound to loopback

    def check_listing(self, request: Request) -> None:
        """Listings need no key, since Open WebUI sends none, unless `Host` is a foreign name.

        That is DNS rebinding: a web page points its own name at 127.0.0.1 to read the answers.
        """
        host = re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]")
        is_foreign = self.local and not (is_loopback(host) or host in _CONTAINER_NAMES)
        if is_foreign and not self._has_key(request):
            remedy = "send its API key" if self.api_key else "start it with an API key"
            raise HTTPException(403, f"Address this server as localhost, or {remedy}.")

    def check_speech(self, request: Request) -> None:
        if self.api_key and not self._has_key(request):
            message = "The API key is missing or wrong. Send `Authorization: Bearer KEY`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        self.check_listing(request)
        if not self.api_key and "origin" in request.headers:  # which browsers put on every POST
            raise HTTPException(403, "Web pages may not use this server without an API key.")
        # A page cannot send this type elsewhere without a CORS permission, and none is given.
        media_type, _, _ = request.headers.get("content-type", "").partition(";")
        if media_type.strip().lower() != "application/json":
            raise HTTPException(415, "Send the body with `Content-Type: application/json`.")

    def _has_key(self, request: Request) -> bool:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if not self.api_key or scheme.lower() != "bearer":
            return False
        return hmac.compare_digest(key.strip().encode("latin-1"), self.api_key.encode())
