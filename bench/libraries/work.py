"""A row of bench/rows.c at one size, and the forms in which a library can compute it."""

from __future__ import annotations

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Callable, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.typing import DTypeLike

from tensord import Array

GAMMA = 2.2
PAGE_BYTES = 4096
HUGE_PAGE_BYTES = 2 << 20
MADV_COLLAPSE = 25


class Work(NamedTuple):
    row: str
    inputs: list[Array]
    out: Array
    threads: int
    channels_last: bool = False

    @property
    def operation(self) -> str:
        return self.row.split()[0]

    @property
    def ends_in_relu(self) -> bool:
        return "relu" in self.row.split()[1:]

    @property
    def stride(self) -> int:
        return int(self.row.split()[-1])

    @property
    def to_planes(self) -> bool:
        return self.row.endswith("to CHW")


class Form(NamedTuple):
    name: str
    # Returns the result: in the work's `out`, if the library lets its caller say where.
    run: Callable[[], Array]


def aligned_empty(shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Memory as good as tensord's.

    NumPy's own arrays start inside a cache line, which slows wide vectors, and get huge pages only
    from 4 MiB, and only where the heap is fresh.
    """
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    alignment = PAGE_BYTES if size < HUGE_PAGE_BYTES else HUGE_PAGE_BYTES
    room = np.empty(size + alignment, np.uint8)
    memory = room[-room.ctypes.data % alignment:][:size]
    memory.fill(0)
    ctypes.CDLL(None).madvise(ctypes.c_void_p(memory.ctypes.data), ctypes.c_size_t(size),
                              MADV_COLLAPSE)
    return memory.view(dtype).reshape(shape)


def flip_signs(array: Array) -> Array:
    """From i8 to u8 or back, keeping the order. OpenCV cannot dilate i8."""
    flipped: Array = array.view(np.uint8) ^ np.uint8(0x80)
    return flipped.view(np.uint8 if array.dtype == np.int8 else np.int8)


def aligned_copy(array: Array) -> Array:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def as_rows(frame: Array) -> Array:
    """`[H, W * 3]`, to go with `tiled` constants."""
    return frame.reshape(len(frame), -1)


def tiled(colours: Array, frame: Array) -> Array:
    """Repeated to a row's width, or a library would work three elements at a time."""
    return aligned_copy(np.tile(colours, frame.shape[1]))


# Calls with their arguments bound, to be made in order.
Steps = Sequence[Callable[[], object]]


def share(work: Work, index: int) -> Work:
    """One thread's planes, or its rows of a frame."""
    length = len(work.inputs[0])
    part = slice(length * index // work.threads, length * (index + 1) // work.threads)
    inputs = [array[part] if array.ndim == 3 else array for array in work.inputs]
    return work._replace(inputs=inputs, out=work.out[:, part] if work.to_planes else work.out[part])


@lru_cache
def helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)


def run_steps(steps: Steps, out: Array) -> Array:
    for step in steps:
        step()
    return out


def run_shares(shares: list[Steps], out: Array) -> Array:
    pool = helpers(len(shares) - 1)
    others = [pool.submit(run_steps, steps, out) for steps in shares[1:]]
    run_steps(shares[0], out)
    for other in others:
        other.result()
    return out


def whole_and_split(name: str, work: Work, plan: Callable[[Work], Steps]) -> Iterator[Form]:
    """For operations that their library leaves to one thread. They release Python's lock."""
    yield Form(name, partial(run_steps, plan(work), work.out))
    if 1 < work.threads <= len(work.inputs[0]) and not work.channels_last:
        shares = [plan(share(work, index)) for index in range(work.threads)]
        yield Form(f"{name} [split]", partial(run_shares, shares, work.out))
