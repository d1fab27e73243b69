"""One msgpack-rpc connection, from connect to close. The client replaces it when it ends."""

from __future__ import annotations

import contextlib
import os
import select
import socket
from time import monotonic
from typing import Any

import msgpack

from ._errors import Disconnected, Error
from ._tensors import plain_number

# One call is awaited at a time, so two ids are enough, and a request's bytes can be sent again.
_POSTED_ID, _AWAITED_ID = 0, 1
_BRISK_SECONDS = 250e-6
_CROWDED_SECONDS = 0.1
_NO_SIGNAL = int(socket.MSG_NOSIGNAL)
_NO_WAIT = int(socket.MSG_DONTWAIT)
# Python allocates no more than this without malloc(). Only reports are longer.
_RECEIVED_BYTES = 448
# The reply to a run that succeeded, with its outputs in shared memory: this, and two times as
# uint32. Nothing in it is needed, and decoding it would be a tenth of a short job.
_SUCCESS_HEAD = b"\x94\x01\x01\xc0\x83\xa7outputs\x80\xa8queue_ns\xce"
_SUCCESS_BYTES = len(_SUCCESS_HEAD) + len(b"1234\xaacompute_ns\xce1234")
_UINT32_TAG = 0xce


class Undelivered(Exception):
    """The daemon had gone before it had the whole request, so sending it again is safe."""


def request_head(method: str) -> bytes:
    """A request that lacks only its params."""
    head: bytes = msgpack.packb((0, _AWAITED_ID, method, None))[:-1]
    return head


class Connection:
    def __init__(self, path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        # A default timeout that the app set for its network sockets must not cut a long run short.
        self._socket.settimeout(None)
        self._pack = msgpack.Packer(default=plain_number).pack
        self._replies = msgpack.Unpacker(unicode_errors="replace")
        self._readable = select.poll()
        self._readable.register(self._socket, select.POLLIN)
        self._has_posted = False
        # When the last reply came, if it came quickly.
        self._brisk_reply = 0.0
        self._crowded_end = 0.0
        # False from the first byte of a request until its reply. If it is left so, by a lost
        # daemon or a KeyboardInterrupt, the stream's state is unknown and it must not be used.
        self.in_step = True
        try:
            self._socket.connect(path)
        except OSError as cause:
            self.close()
            reason = cause.strerror or cause
            raise Disconnected("disconnected", f"cannot connect to {path}: {reason}") from None

    def close(self) -> None:
        self._socket.close()

    def encode(self, method: str, params: object) -> bytes:
        message: bytes = self._pack((0, _AWAITED_ID, method, params))
        return message

    def exchange(self, message: bytes, fd: int | None = None) -> Any:
        """Sends a request, and returns its result, or None for a run that has nothing inline."""
        self._send(message, fd)
        is_first_piece = not self._has_posted
        self._has_posted = False
        while True:
            try:
                received = self._receive()
            except ConnectionError:
                received = b""
            if (is_first_piece and len(received) == _SUCCESS_BYTES
                    and received.startswith(_SUCCESS_HEAD) and received[-5] == _UINT32_TAG):
                self.in_step = True
                return None
            is_first_piece = False
            if not received:
                raise Disconnected("disconnected", "the daemon went away before it answered")
            self._replies.feed(received)
            for _, reply_id, error, result in self._replies:
                if reply_id == _AWAITED_ID:
                    self.in_step = True
                    if error is None:
                        return result
                    raise Error(*error)
                if reply_id is None:
                    raise Error(*error)  # The daemon's reason for closing the connection.

    def post(self, method: str, params: object) -> None:
        """Sends a request without waiting. The next `exchange` skips its reply."""
        self._send(self._pack((0, _POSTED_ID, method, params)), None)
        self._has_posted = True
        self.in_step = True

    def _receive(self) -> bytes:
        start = monotonic()
        try:
            # On a shared core, the daemon has usually answered before the send returns.
            received = self._socket.recv(_RECEIVED_BYTES, _NO_WAIT)
        except BlockingIOError:
            self._await_reply(start)
            received = self._socket.recv(_RECEIVED_BYTES)
        end = monotonic()
        self._brisk_reply = end if end - start < _BRISK_SECONDS else 0.0
        return received

    def _await_reply(self, start: float) -> None:
        """Waking an idle core can take longer than a short job, so between short requests that
        come back to back, poll first, and leave the core to whoever wants it meanwhile. A busy
        thread keeps it for milliseconds, so beside one, stop for a while.
        """
        polls = start - self._brisk_reply < _BRISK_SECONDS and start > self._crowded_end
        # Asleep in recv, it would also be woken, for nothing, when the daemon reads the request.
        while not self._readable.poll(0 if polls else -1):
            os.sched_yield()
            waited = monotonic() - start
            polls = waited < _BRISK_SECONDS
            if waited > 2 * _BRISK_SECONDS:
                self._crowded_end = start + waited + _CROWDED_SECONDS

    def _send(self, message: bytes, fd: int | None) -> None:
        self.in_step = False
        try:
            if fd is None:
                self._socket.sendall(message, _NO_SIGNAL)
            else:
                rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, fd.to_bytes(4, "little"))
                self._socket.sendmsg([message], [rights], _NO_SIGNAL)
        except ConnectionError:
            self._raise_parting_error()
            raise Undelivered from None

    def _raise_parting_error(self) -> None:
        """The daemon stops reading from a client that is over a limit, says why, and hangs up."""
        with contextlib.suppress(OSError):
            while received := self._socket.recv(65536):
                self._replies.feed(received)
        for _, reply_id, error, _ in self._replies:
            if reply_id in (None, _AWAITED_ID) and error and error[0] != "shutting_down":
                raise Error(*error) from None
