"""Who may use the server."""

import hmac
import ipaddress
import re
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request

from voiceclone_cli.base.errors import InputError

ANY_PAGE = ("*", "null")  # a page can take the origin null by framing itself in a sandbox

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/?#*@\s]+")
# How Docker Desktop and Podman reach this machine's loopback from a container.
_CONTAINER_NAMES = ("host.docker.internal", "host.containers.internal")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def as_origin(address: str) -> str:
    """A page's address in the form that its browser sends as `Origin`."""
    origin = address.strip().lower().removesuffix("/")
    if origin not in ANY_PAGE and not _ORIGIN.fullmatch(origin):
        raise InputError(
            f"'{address}' is not an origin. Give a scheme and a host with no path, such as"
            " http://localhost:3000."
        )
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)


@dataclass(frozen=True)
class Access:
    api_key: str | None
    local: bool  # bound to loopback
    origins: tuple[str, ...] = ()  # of the web pages that may use the server

    def check_listing(self, request: Request) -> None:
        """Listings need no key, since Open WebUI sends none, unless a strange page may be asking.

        It shows in `Origin`, or in `Host` if the page has pointed its own name at 127.0.0.1.
        """
        if self._has_key(request):
            return
        remedy = "send its API key" if self.api_key else "start it with an API key"
        host = re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]")
        if self.local and not (is_loopback(host) or host in _CONTAINER_NAMES):
            raise HTTPException(403, f"Address this server as localhost, or {remedy}.")
        origin = request.headers.get("origin")  # which browsers put on every POST
        if origin is not None and (origin not in self.origins or origin in ANY_PAGE):
            raise HTTPException(403, f"Have this server allow the page's origin, or {remedy}.")

    def check(self, request: Request) -> None:
        """For whatever speaks or stores."""
        if self.api_key and not self._has_key(request):
            message = "The API key is missing or wrong. Send `Authorization: Bearer KEY`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        self.check_listing(request)

    def _has_key(self, request: Request) -> bool:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if not self.api_key or scheme.lower() != "bearer":
            return False
        return hmac.compare_digest(key.strip().encode("latin-1"), self.api_key.encode())
