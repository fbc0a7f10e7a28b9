"""Telling an HTTP/1.0 client that its reply was cut short."""

import socket
import struct
import sys
from contextlib import suppress

from uvicorn.protocols.http.h11_impl import H11Protocol

_LINGER = struct.Struct("HH" if sys.platform == "win32" else "ii")  # on or off, and seconds


class Connection(H11Protocol):
    """A connection that is reset, not closed, unless its HTTP/1.0 reply was sent in full.

    HTTP/1.0 has no chunks, so an orderly close would mark the audio as complete. The system does
    the resetting, so it happens even if the server is killed.
    """

    def handle_events(self) -> None:
        super().handle_events()
        if self.cycle and self.cycle.scope["http_version"] == "1.0":
            self._reset_on_close(True)

    def connection_lost(self, exc: Exception | None) -> None:
        if exc is None and self.cycle and self.cycle.response_complete:
            self._reset_on_close(False)
        super().connection_lost(exc)

    def _reset_on_close(self, reset: bool) -> None:
        with suppress(OSError):  # the client has gone
            self.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, _LINGER.pack(reset, 0)
            )
