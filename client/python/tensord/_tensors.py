"""The daemon's dtypes, and how NumPy's others convert to them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import Error

Array = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {
    "f32": np.dtype("<f4"),
    "i32": np.dtype("<i4"),
    "i16": np.dtype("<i2"),
    "u16": np.dtype("<u2"),
    "i8": np.dtype("i1"),
    "u8": np.dtype("u1"),
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def parse_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Our names come first: to NumPy, "u8" and "i8" are eight bytes wide."""
    parsed = DTYPES[dtype] if isinstance(dtype, str) and dtype in DTYPES else np.dtype(dtype)
    if parsed not in DTYPE_NAMES:
        raise Error("bad_type", f"{parsed} is not one of {', '.join(DTYPES)}")
    return parsed


def as_array(name: str, value: ArrayLike) -> Array:
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise Error("bad_type", f"{name} has masked elements: fill them first")
    return np.asarray(value)


def converted_dtype(name: str, array: Array) -> np.dtype[Any]:
    """The dtype in which the daemon is given `array`."""
    dtype = array.dtype
    if dtype in DTYPE_NAMES:
        return dtype
    if dtype.kind not in "biuf":
        raise Error("bad_type", f"{name} holds {dtype}, not real numbers")
    if dtype.kind == "f":
        return DTYPES["f32"]
    if dtype.kind == "b":
        return DTYPES["u8"]
    return dtype.newbyteorder("<") if dtype.itemsize < 4 else DTYPES["i32"]


def convert_into(name: str, destination: Array, source: Array) -> None:
    """Copies `source` to an array of its `converted_dtype`, unless a value would be lost."""
    if source.dtype == destination.dtype or np.can_cast(source.dtype, destination.dtype):
        destination[...] = source
        return
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        destination[...] = source
    if source.dtype.kind == "f":
        lost = np.isinf(destination)
        if lost.any():
            lost &= np.isfinite(source)
    else:
        lost = destination != source
    if lost.any():
        target = DTYPE_NAMES[destination.dtype]
        raise Error("bad_type", f"{name} holds {source[lost][0]}, which is out of {target}'s range")


def plain_number(value: object) -> object:
    """Lets msgpack pack the NumPy numbers and arrays that it meets inside a list."""
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, (np.integer, np.bool_)):
        return int(value)
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, int):
        return float(value)  # Too wide for msgpack's integers.
    raise Error("bad_type", f"cannot send a {type(value).__name__} to the daemon")
