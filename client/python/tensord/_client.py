"""The public client: turns Python values into tensors, and finds a home for each result.

A result needs its memory before the run, and only the daemon knows its shape. So the client asks
`plan` once and remembers the answer. If a bare input has since changed the shape, the daemon
refuses the run without touching a byte, and the client asks again.
"""

from __future__ import annotations

import itertools
import operator
import os
import sys
from typing import Any, Iterable, Mapping, NamedTuple, Sequence, Union, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._errors import Error
from ._session import Session
from ._tensors import (DTYPE_NAMES, DTYPES, F32_OVERFLOW, NUMBER_TYPES, Array, as_array, bare_value,
                       convert_into, converted_dtype, parse_dtype)

_DEFAULT_SOCKET = "/run/tensord/tensord.sock"
# Up to here, an ordinary array is quicker in the message than through shared memory.
_MOST_INLINE_BYTES = 8192
_MOST_REMEMBERED_PLANS = 256
_MOST_NAME_BYTES = 64

_Inputs = Mapping[str, ArrayLike]
_Destinations = Mapping[str, Union[Array, None]]
_Layouts = dict[str, tuple["np.dtype[Any]", tuple[int, ...]]]


class Plan(NamedTuple):
    """Each output's dtype and shape, and a line for each pass over memory."""

    outputs: _Layouts
    passes: list[str]


def connect(path: str | os.PathLike[str] | None = None, *, name: str | None = None,
            priority: str | None = None) -> Client:
    """Connects to the daemon at `path`, else $TENSORD_SOCKET, else the system's socket.

    `name` labels this client in the daemon's statistics, and is by default the script's.
    `priority` is "low", "normal" or "high".
    """
    if path is None:
        path = os.environ.get("TENSORD_SOCKET") or _DEFAULT_SOCKET
    greeting = {"name": name or _script_name(), "priority": priority}
    session = Session(os.fspath(path), {key: text for key, text in greeting.items() if text})
    session.locked(session.connect)
    return Client(session)


def _script_name() -> str:
    script = os.path.basename(sys.argv[0]) if sys.argv else ""
    if script in ("", "-", "-c", "-m"):
        return "python"
    return os.fsencode(script)[:_MOST_NAME_BYTES].decode(errors="ignore")


class Client:
    """A connection to the daemon, made by `connect`. Threads may share it, and take turns."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._heap = session.heap
        self._layouts: dict[object, _Layouts] = {}

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the connection. Arrays stay valid for as long as they are referenced."""
        self._session.close()

    @property
    def info(self) -> dict[str, Any]:
        """The daemon's `version`, `isa`, `threads` and `limits`."""
        return self._session.hello

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = "f32") -> Array:
        """An array in shared memory, with arbitrary contents."""
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
        if any(size < 0 for size in sizes):
            raise Error("bad_shape", f"{list(sizes)} has a negative size")
        return self._session.locked(self._heap.allocate, sizes, parse_dtype(dtype), False)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = "f32") -> Array:
        """An array of zeros in shared memory."""
        array = self.empty(shape, dtype)
        array.fill(0)
        return array

    def array(self, value: ArrayLike) -> Array:
        """A copy of `value` in shared memory, converted as an input would be."""
        source = as_array("the array", value)
        array = self.empty(source.shape, converted_dtype("the array", source))
        convert_into("the array", array, source)
        return array

    def is_shared(self, array: Array) -> bool:
        """Whether `array` is in this client's shared memory."""
        return self._session.locked(self._heap.locate, array) is not None

    @overload
    def run(self, program: str, inputs: _Inputs = ..., /, *, out: _Destinations,
            timeout: float | None = ..., **named: ArrayLike) -> dict[str, Array]: ...

    @overload
    def run(self, program: str, inputs: _Inputs = ..., /, *, out: list[str] | tuple[str, ...],
            timeout: float | None = ..., **named: ArrayLike) -> tuple[Array, ...]: ...

    @overload
    def run(self, program: str, inputs: _Inputs = ..., /, *, out: Array | str | None = ...,
            timeout: float | None = ..., **named: ArrayLike) -> Array: ...

    def run(self, program: str, inputs: _Inputs | None = None, /, *, out: Any = None,
            timeout: float | None = None, **named: ArrayLike) -> Any:
        """Runs `program` on inputs given by keyword or as a mapping. `timeout` is in seconds.

        `out` says which values are wanted, and where:
            None        the last statement's, in a new shared array
            an array    the last statement's, in that array
            a name      that value, in a new shared array
            names       a tuple of new shared arrays
            a mapping   a dict; each name maps to its array, or to None for a new one
        """
        if inputs:
            named = {**inputs, **named}
        options = {} if timeout is None else {"timeout_ms": timeout * 1000}
        locked = self._session.locked
        if out is None or isinstance(out, np.ndarray):
            (result,) = locked(self._run, program, named, None, out, options).values()
            return result
        if isinstance(out, str):
            return locked(self._run, program, named, {out: None}, None, options)[out]
        if isinstance(out, (list, tuple)):
            results = locked(self._run, program, named, dict.fromkeys(out), None, options)
            return tuple(results[name] for name in out)
        return locked(self._run, program, named, out, None, options)

    def plan(self, program: str, inputs: _Inputs | None = None, /, *,
             out: Sequence[str] | None = None, **named: ArrayLike) -> Plan:
        """What `run` would produce, and in which passes. Computes nothing."""
        names = [out] if isinstance(out, str) else out

        def ask() -> Plan:
            copies: list[Array] = []
            tensors, _ = self._describe_inputs({**(inputs or {}), **named}, copies)
            return self._plan(program, tensors, names)

        return self._session.locked(ask)

    def stats(self) -> dict[str, Any]:
        """The daemon's counters and latency percentiles, in total and by client."""
        stats: dict[str, Any] = self._session.locked(self._session.call, "stats", ())
        return stats

    def functions(self) -> list[dict[str, str]]:
        """The `name`, `signature` and `summary` of each function in the language."""
        functions: list[dict[str, str]] = self._session.locked(self._session.call, "functions", ())
        return functions

    def _plan(self, program: str, tensors: dict[str, Any],
              names: Sequence[str] | _Destinations | None) -> Plan:
        wanted = () if names is None else (dict.fromkeys(names),)
        reply = self._session.call("plan", (program, tensors, *wanted))
        layouts = {name: (DTYPES[output["dtype"]], tuple(output["shape"]))
                   for name, output in reply["outputs"].items()}
        return Plan(layouts, reply["passes"])

    def _run(self, program: str, inputs: _Inputs, wanted: _Destinations | None,
             last: Array | None, options: dict[str, float]) -> dict[str, Array]:
        """Computes `wanted`, or if that is None, the last statement's value into `last`."""
        copies: list[Array] = []
        tensors, signature = self._describe_inputs(inputs, copies)
        key = (program, signature, None if wanted is None else tuple(wanted))
        remembered = self._layouts.get(key)
        if remembered is not None:
            try:
                return self._run_into(program, tensors, remembered, wanted, last, options)
            except Error as error:
                if error.code != "bad_shape":
                    raise

        layouts = self._plan(program, tensors, wanted).outputs
        if len(self._layouts) >= _MOST_REMEMBERED_PLANS:
            del self._layouts[next(iter(self._layouts))]
        self._layouts[key] = layouts
        return self._run_into(program, tensors, layouts, wanted, last, options)

    def _run_into(self, program: str, tensors: dict[str, Any], layouts: _Layouts,
                  wanted: _Destinations | None, last: Array | None,
                  options: dict[str, float]) -> dict[str, Array]:
        results, outputs, stand_ins = {}, {}, {}
        for name, (dtype, shape) in layouts.items():
            array = last if wanted is None else wanted[name]
            if array is None:
                array = self._heap.allocate(shape, dtype, True)
            elif not isinstance(array, np.ndarray) or not array.flags.writeable:
                raise Error("bad_buffer", f"output {name} is not a writable array")
            results[name] = array
            outputs[name] = self._describe_shared(array)
            if outputs[name] is None:
                stand_ins[name] = self._heap.allocate(array.shape, parse_dtype(array.dtype), True)
                outputs[name] = self._describe_shared(stand_ins[name])
        if stand_ins:
            _refuse_overlap(results)

        self._session.call("run", (program, tensors, outputs, options))
        for name, stand_in in stand_ins.items():
            results[name][...] = stand_in
        return results

    def _describe_inputs(self, inputs: _Inputs,
                         copies: list[Array]) -> tuple[dict[str, Any], tuple[object, ...]]:
        """The tensors, and what fixes the results' dtypes. `copies` must outlive the request."""
        tensors: dict[str, Any] = {}
        signature: list[object] = []
        value: Any
        for name, value in inputs.items():
            if type(value) in NUMBER_TYPES and abs(value) < F32_OVERFLOW:
                tensors[name] = value
            elif type(value) in (list, tuple):
                tensors[name] = bare_value(name, value)
            elif isinstance(value, np.ndarray) or not isinstance(value, (int, float, np.generic)):
                array = value if type(value) is np.ndarray else as_array(name, value)
                tensor = self._describe_shared(array) or self._describe_copy(name, array, copies)
                tensors[name] = tensor
                signature += name, tensor["dtype"], tensor["shape"]
            else:
                tensors[name] = bare_value(name, value)
        return tensors, tuple(signature)

    def _describe_shared(self, array: Array) -> dict[str, Any] | None:
        """The tensor for an array that the daemon can use where it is."""
        place = self._heap.locate(array)
        if place is None:
            return None
        segment, offset = place
        dtype, flags = DTYPE_NAMES.get(array.dtype), array.flags
        if dtype is None or not flags.aligned:
            return None
        buffer = self._session.attach(segment) if segment.buffer is None else segment.buffer
        tensor = {"dtype": dtype, "shape": array.shape, "buffer": buffer, "offset": offset}
        if not flags.c_contiguous:
            tensor["strides"] = [stride // array.itemsize for stride in array.strides]
        return tensor

    def _describe_copy(self, name: str, array: Array, copies: list[Array]) -> dict[str, Any]:
        dtype = converted_dtype(name, array)
        if array.size * dtype.itemsize > _MOST_INLINE_BYTES:
            copies.append(self._heap.allocate(array.shape, dtype, True))
            convert_into(name, copies[-1], array)
            tensor = self._describe_shared(copies[-1])
            assert tensor is not None
            return tensor
        if dtype != array.dtype:
            source, array = array, np.empty(array.shape, dtype)
            convert_into(name, array, source)
        return {"dtype": DTYPE_NAMES[dtype], "shape": array.shape, "data": array.tobytes()}


def _refuse_overlap(outputs: dict[str, Array]) -> None:
    """The daemon makes this check for the outputs that it writes itself."""
    for first, second in itertools.combinations(outputs, 2):
        if np.shares_memory(outputs[first], outputs[second]):
            raise Error("overlap", f"outputs {first} and {second} share memory")
