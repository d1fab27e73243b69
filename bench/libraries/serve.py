"""Takes the libraries' turns in the races of tensord-bench, whose end of this is bench/python.c.

A request is a line of fields with tabs between them. A tensor is described as `f32 64 56 56`.

    open ROW INPUT... OUTPUT    then the inputs' bytes; answered by forms' names and an empty line
    run NAME                    answered by the bytes of that form's result
    turn NAME SECONDS FRESH     answered by the microseconds of its median call
"""

from __future__ import annotations

import importlib
import socket
from io import BufferedRWPair
from typing import Callable, Iterator, NamedTuple

import numpy as np

import libraries
import racing
from libraries.work import Form, Work, aligned_copy, aligned_empty, flip_signs
from tensord import Array

KERNELS = {
    "NumPy": "libraries.numpy_kernels",
    "OpenCV": "libraries.opencv_kernels",
    "ONNX Runtime": "libraries.onnx_kernels",
    "PyTorch": "libraries.torch_kernels",
}
DTYPES = {"f32": np.float32, "i32": np.int32, "i8": np.int8, "u8": np.uint8}


class Entry(NamedTuple):
    work: Work
    run: Callable[[], Array]

    def result(self) -> Array:
        """In the row's own layout and dtype."""
        self.work.out.view(np.uint8).fill(0x7f)
        result = self.run().reshape(self.work.out.shape)
        if result.dtype == np.uint8:
            result = flip_signs(result)
        if self.work.channels_last:
            result = result.transpose(2, 0, 1)
        return np.ascontiguousarray(result)

    def turn(self, seconds: float, fresh: bool) -> float:
        call = racing.with_fresh_data(self.run, self.work.inputs) if fresh else self.run
        return racing.take_pinned_turn(call, seconds)


def empty_tensor(description: str) -> Array:
    dtype, *shape = description.split()
    return aligned_empty([int(length) for length in shape], DTYPES[dtype])


def rearranged(work: Work, change: Callable[[Array], Array]) -> Work:
    return work._replace(inputs=[aligned_copy(change(work.inputs[0]))],
                         out=aligned_copy(change(work.out)))


def arrangements(library: str, work: Work) -> Iterator[tuple[str, Work]]:
    """Pools also get their data as they like it best. Converting it, there and back, is free."""
    is_pool = work.operation == "maxpool"
    if is_pool and library == "OpenCV":
        work = rearranged(work, flip_signs)
    yield "", work
    if is_pool:
        pixels = rearranged(work, lambda array: array.transpose(1, 2, 0))
        yield " given NHWC", pixels._replace(channels_last=True)


def enter_forms(work: Work) -> dict[str, Entry]:
    entries = {}
    for library in filter(libraries.is_installed, KERNELS):
        forms: Callable[[Work], Iterator[Form]] = importlib.import_module(KERNELS[library]).forms
        for suffix, arranged in arrangements(library, work):
            for form in forms(arranged):
                entries[form.name + suffix] = Entry(arranged, form.run)
    return entries


def send_lines(stream: BufferedRWPair, *lines: object) -> None:
    stream.writelines(f"{line}\n".encode() for line in lines)


def serve(threads: int) -> None:
    stream = socket.socket(fileno=0).makefile("rwb")
    send_lines(stream, libraries.load(threads))
    stream.flush()
    entries: dict[str, Entry] = {}
    for line in stream:
        request, name, *fields = line.decode().rstrip("\n").split("\t")
        if request == "open":
            entries.clear()
            *inputs, out = map(empty_tensor, fields)
            for array in inputs:
                stream.readinto(array.reshape(-1).data)
            entries = enter_forms(Work(name, inputs, out, threads))
            send_lines(stream, *entries, "")
        elif request == "run":
            stream.write(entries[name].result().data)
        else:
            send_lines(stream, entries[name].turn(float(fields[0]), fields[1] == "1"))
        stream.flush()
