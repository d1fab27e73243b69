"""A run that is encoded once and sent many times.

The request is kept as a piece of msgpack for each input, between a head and a tail, so a call
encodes only the inputs that it replaces or must copy. Buffer ids last only as long as a connection,
so the pieces that hold them are made again for each new one.
"""

from __future__ import annotations

from typing import Generic, TypeVar

import msgpack
import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Inputs, describe_inputs, describe_outputs, describe_shared
from ._connection import Connection, request_head
from ._errors import Error
from ._session import Session
from ._tensors import Array, is_bare, plain_number

_Results = TypeVar("_Results")


class Call(Generic[_Results]):
    """Made by `Client.prepare`. Every call overwrites and returns the same `results`."""

    __module__ = "tensord"

    def __init__(self, session: Session, program: str, inputs: Inputs, outputs: dict[str, Array],
                 options: dict[str, float], results: _Results) -> None:
        """Needs the session's lock."""
        self.results = results
        self._session = session
        self._outputs = outputs
        self._options = options
        packer = msgpack.Packer(default=plain_number)
        self._pack = packer.pack
        self._head = (request_head("run") + packer.pack_array_header(4) + packer.pack(program)
                      + packer.pack_map_header(len(inputs)))

        self._pieces = dict.fromkeys(inputs, b"")
        self._shared: dict[str, ArrayLike] = {}
        self._copied: dict[str, ArrayLike] = {}
        for name, value in inputs.items():
            if is_bare(value):
                self._pieces.update(self._encode({name: value}, []))
            elif type(value) is np.ndarray and describe_shared(session, value):
                self._shared[name] = value
            else:
                self._copied[name] = value
        self._bind(session.connect())

    def __call__(self, inputs: Inputs | None = None, /, **named: ArrayLike) -> _Results:
        """Runs the program. Any inputs given replace the prepared ones, for this call alone."""
        self._session.locked(self._run, {**inputs, **named} if inputs else named)
        return self.results

    def _run(self, replaced: Inputs) -> None:
        session = self._session
        if session.connection is not self._connection:
            self._bind(session.connect())
        message = self._message
        if replaced or self._copied:
            for name in replaced:
                if name not in self._pieces:
                    raise Error("bad_request", f"the call was not prepared with an input {name}")
            copies: list[Array] = []
            fresh = self._encode({**self._copied, **replaced}, copies)
            message = self._join({**self._pieces, **fresh})
        session.exchange(message)
        if self._stand_ins:
            for name, stand_in in self._stand_ins.items():
                self._outputs[name][...] = stand_in

    def _bind(self, connection: Connection) -> None:
        self._pieces.update(self._encode(self._shared, []))
        self._stand_ins: dict[str, Array] = {}
        outputs = describe_outputs(self._session, self._outputs, self._stand_ins)
        self._tail: bytes = self._pack(outputs) + self._pack(self._options)
        self._message = self._join(self._pieces)
        self._connection = connection

    def _encode(self, inputs: Inputs, copies: list[Array]) -> dict[str, bytes]:
        pieces, _ = describe_inputs(self._session, inputs, copies)
        for name, tensor in pieces.items():
            pieces[name] = self._pack(name) + self._pack(tensor)
        return pieces

    def _join(self, pieces: dict[str, bytes]) -> bytes:
        return b"".join((self._head, *pieces.values(), self._tail))
