"""The kinds of value that a program handles, and the rules that give a result its dtype.

A tensor is a NumPy array. A list in a program's text is a Python list of values until it is used.
"""

from dataclasses import dataclass

import numpy as np

from support.rpc import DTYPES

F32, I32, U8 = (np.dtype(DTYPES[name]) for name in ("f32", "i32", "u8"))
MAX_RANK = 6
ROUNDOFF = 2.0**-24
SMALLEST_NORMAL = 2.0**-126
SMALLEST_SUBNORMAL = 2.0**-149
OVERFLOW = 2.0**128


class Invalid(Exception):
    """The language gives the program no meaning."""


def require(condition, reason):
    if not condition:
        raise Invalid(reason)


@dataclass
class Bare:
    """A number, or an f64 array for a list. `source` spells it in terms of the inputs."""

    value: object
    whole: bool
    source: str

    @property
    def shape(self):
        return np.shape(self.value)


@dataclass
class Estimate:
    """A result that the language fixes only to within `bound` of the f64 `centre`.

    An infinite bound leaves the element free, as when a sum may overflow in one order of addition
    and not in another.
    """

    centre: np.ndarray
    bound: np.ndarray
    dtype: np.dtype = F32
    signed_zeros: bool = False

    def admits(self, actual):
        actual = actual.astype(np.float64)
        distance = abs(actual.clip(-OVERFLOW, OVERFLOW) - self.centre.clip(-OVERFLOW, OVERFLOW))
        special = ~np.isfinite(self.centre) | (self.signed_zeros & (self.centre == 0))
        close = np.where(special, identical(actual, self.centre), distance <= self.bound)
        return close | ~np.isfinite(self.bound)


def identical(a, b):
    """Where two arrays hold the same bits, any NaN counting as any other."""
    if a.dtype.kind != "f":
        return a == b
    bits = f"u{a.itemsize}"
    return (a.view(bits) == b.view(bits)) | (np.isnan(a) & np.isnan(b))


def operand(value):
    """A tensor or a Bare, from anything that can stand for one."""
    if not isinstance(value, list):
        require(isinstance(value, (Bare, np.ndarray)), "not a number")
        return value
    items = [operand(item) for item in value]
    require(all(isinstance(item, Bare) for item in items), "a tensor in a list")
    require(len({item.shape for item in items}) <= 1, "a ragged list")
    return Bare(
        np.array([item.value for item in items], np.float64),
        all(item.whole for item in items),
        "[" + ", ".join(item.source for item in items) + "]",
    )


def integers(value):
    """The int, or nested list of ints, that a size, an axis or an index stands for."""
    if value is None or isinstance(value, int):
        return value
    value = operand(value)
    require(isinstance(value, Bare) and np.all(np.mod(value.value, 1) == 0), "not bare integers")
    return np.array(value.value, np.int64).tolist()


def fits(bare, dtype):
    if dtype == F32:
        return True
    limits = np.iinfo(dtype)
    value = np.asarray(bare.value, np.float64)
    return bool(np.all((limits.min <= value) & (value <= limits.max) & (value % 1 == 0)))


def cast(value, dtype):
    value = operand(value)
    array = np.asarray(value.value, np.float64) if isinstance(value, Bare) else value
    if dtype == F32 or array.dtype == dtype:
        return array.astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    rounded = np.rint(np.nan_to_num(array.astype(np.float64)))
    return np.asarray(np.clip(rounded, limits.min, limits.max)).astype(dtype)


def tensor(value):
    """A bare value that meets no tensor is f32."""
    return value if isinstance(value, np.ndarray) else cast(value, F32)


def widened(value):
    """The operand of an f32 function, in the precision of its reference."""
    return cast(value, F32).astype(np.float64)


def split(values):
    """The dtypes of the tensors among `values`, and the bare ones."""
    values = [operand(value) for value in values]
    dtypes = {value.dtype for value in values if isinstance(value, np.ndarray)}
    return dtypes, [value for value in values if isinstance(value, Bare)]


def in_sum_type(*values):
    """The operands, in the dtype that `+` gives."""
    dtypes, bares = split(values)
    if I32 in dtypes and F32 not in dtypes and all(bare.whole for bare in bares):
        require(all(fits(bare, I32) for bare in bares), "a literal outside i32")
        return [cast(value, I32) for value in values]
    return [cast(value, F32) for value in values]


def in_shared_type(*values):
    """The operands, in the dtype that `max` gives."""
    dtypes, bares = split(values)
    if len(dtypes) == 1:
        (dtype,) = dtypes
        if all(bare.whole and fits(bare, dtype) for bare in bares):
            return [cast(value, dtype) for value in values]
    return in_sum_type(*values)


def ordinal(array):
    """Integers that sort as the elements do, with -0 below +0. NaN is the caller's to handle."""
    if array.dtype != F32:
        return array
    bits = array.view(np.int32)
    return np.where(bits < 0, bits ^ np.int32(0x7FFFFFFF), bits)
