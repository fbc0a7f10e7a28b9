"""Ending connections: one whose reply was cut short, and one whose client has stalled."""

import asyncio
import socket
import struct
import sys
from contextlib import suppress

from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 120  # a client that reads or asks nothing for so long is cut off

_LINGER = struct.Struct("HH" if sys.platform == "win32" else "ii")  # on or off, and seconds


class Connection(H11Protocol):
    """A connection that is reset, not closed, unless its HTTP/1.0 reply was sent in full.

    HTTP/1.0 has no chunks, so an orderly close would mark the audio as complete. The system does
    the resetting, so it happens even if the server is killed.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch(None, 0)

    def handle_events(self) -> None:
        super().handle_events()
        if self.cycle and self.cycle.scope["http_version"] == "1.0":
            self._reset_on_close(True)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        if exc is None and self.cycle and self.cycle.response_complete and not self._has_stalled:
            self._reset_on_close(False)
        super().connection_lost(exc)

    def _watch(self, earlier: object, since: float) -> None:
        """An orderly close waits until all is sent, so it never ends for a client that stalls."""
        now, unsent = self.loop.time(), self.transport.get_write_buffer_size()
        is_our_move = not unsent and self.cycle and not self.cycle.response_complete
        state = self.cycle, unsent
        if is_our_move or state != earlier:
            since = now
        self._watchdog = self.loop.call_later(STALL_SECONDS / 20, self._watch, state, since)
        self._has_stalled = now - since >= STALL_SECONDS
        if self._has_stalled:
            self._reset_on_close(True)
            self.transport.abort()

    def _reset_on_close(self, reset: bool) -> None:
        with suppress(OSError):  # the client has gone
            self.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, _LINGER.pack(reset, 0)
            )
