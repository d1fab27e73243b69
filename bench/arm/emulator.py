"""Runs requests on the cross-built engine under qemu, and traces them."""

from __future__ import annotations

import io
import json
import math
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Sequence

import numpy as np

from rows import Row
from tensord import Array
from traces import Trace

SOURCE = Path(__file__).resolve().parents[2]
# The oldest core that each build is for. Libraries choose their code by it.
QEMU = {"arm64": ["qemu-aarch64", "-cpu", "cortex-a53"], "armhf": ["qemu-arm", "-cpu", "cortex-a9"]}
DTYPES: dict[str, np.dtype[Any]] = {
    f"{dtype.kind}{8 * dtype.itemsize}": dtype
    for dtype in map(np.dtype, ("f4", "i4", "i2", "u2", "i1", "u1"))}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def build(architecture: str) -> None:
    command = [str(SOURCE / "scripts/cross"), architecture, "make", "--silent",
               "bench/arm/driver", "bench/arm/tracer.so"]
    if subprocess.run(command, stdout=sys.stderr).returncode != 0:
        raise SystemExit(f"the build for {architecture} failed")


def run_traced(architecture: str, command: Sequence[str],
               lowest_address: int = 0) -> tuple[bytes, list[Trace]]:
    """The command's output, and a trace for each pair of its calls of getppid()."""
    with tempfile.TemporaryDirectory() as folder:
        tracer = f"{SOURCE}/build/{architecture}/bench/arm/tracer.so,to={folder}/trace"
        # qemu reads a program's symbols only if it has something to log.
        result = subprocess.run([*QEMU[architecture], "-d", "guest_errors", "-plugin", tracer,
                                 *command], stdout=subprocess.PIPE)
        if result.returncode != 0:
            raise SystemExit(f"the traced program failed, with status {result.returncode}")
        count = len(list(Path(folder).glob("*.code")))
        return result.stdout, [Trace(Path(folder, f"trace-{i}"), lowest_address)
                               for i in range(count)]


class Files:
    """Lends arrays to the driver. Views of one array share a file, as they would a buffer."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.owners: dict[Path, Array] = {}

    def describe(self, role: str, name: str, array: Array) -> list[str]:
        owner = array if array.base is None else array.base
        path = Path(self.folder, str(id(owner)))
        self.owners[path] = owner
        path.write_bytes(owner.tobytes("A"))
        return [role, name, "f32" if role == "bare" else DTYPE_NAMES[array.dtype], str(path),
                str(array.ctypes.data - owner.ctypes.data), " ".join(map(str, array.shape)),
                " ".join(str(stride // array.itemsize) for stride in array.strides)]

    def read_back(self) -> None:
        for path, owner in self.owners.items():
            owner.ravel("K")[:] = np.fromfile(path, owner.dtype)


def parse_results(output: bytes) -> dict[str, Array]:
    results = {}
    stream = io.BytesIO(output)
    while heading := stream.readline().decode():
        name, dtype, shape_text = heading.split(" ", 2)
        shape = json.loads(shape_text)
        data = stream.read(math.prod(shape) * DTYPES[dtype].itemsize)
        results[name] = np.frombuffer(data, DTYPES[dtype]).reshape(shape).copy()
    return results


class Call(NamedTuple):
    run: Callable[..., Any]
    results: dict[str, Array]

    def __call__(self, **changed: Any) -> Any:
        return self.run(**changed)


class TracingClient:
    """As much of `tensord.Client` as the examples use. `trace` is the last request's."""

    trace: Trace

    def __init__(self, architecture: str) -> None:
        self.architecture = architecture

    def zeros(self, shape: int | Sequence[int], dtype: str = "f32") -> Array:
        return np.zeros(shape, DTYPES[dtype])

    empty = zeros

    def prepare(self, program: str, inputs: Mapping[str, Any] | None = None, /, *,
                out: Mapping[str, Array | None], **named: Any) -> Call:
        inputs = {**(inputs or {}), **named}
        # A trial run, which changes no array, gives the results' shapes.
        homes = self.run(program, inputs, out=dict.fromkeys(out))
        homes.update((name, array) for name, array in out.items() if array is not None)
        return Call(partial(self.run, program, inputs, out=homes), homes)

    def run(self, program: str, inputs: Mapping[str, Any] | None = None, /, *,
            out: Mapping[str, Array | None] | str | None = None, **named: Any) -> Any:
        wanted = {out: None} if isinstance(out, str) else out or {}
        command = [f"{SOURCE}/build/{self.architecture}/bench/arm/driver", program]
        with tempfile.TemporaryDirectory() as folder:
            files = Files(folder)
            for name, value in {**(inputs or {}), **named}.items():
                if isinstance(value, np.ndarray):
                    command += files.describe("input", name, value)
                else:
                    command += files.describe("bare", name, np.array(value, np.float64))
            for name, array in wanted.items():
                if array is None:
                    command += ["result", name, "", "", "", "", ""]
                else:
                    command += files.describe("output", name, array)
            output, (self.trace,) = run_traced(self.architecture, command)
            files.read_back()
        results = {**wanted, **parse_results(output)}
        return results if isinstance(out, Mapping) else results.popitem()[1]


def trace(row: Row, architecture: str) -> tuple[Trace, Any]:
    """Also returns the row's result."""
    client = TracingClient(architecture)
    result = row.run(client, *row.draw())
    return client.trace, result
