"""Functions that work along axes: reductions, views, joins and look-up."""

import math

import numpy as np

from .values import (F32, I32, OVERFLOW, ROUNDOFF, SMALLEST_SUBNORMAL, Bare, Estimate, cast, fits,
                     in_shared_type, integers, operand, ordinal, require, tensor, widened)

# Pairwise summation adds short runs in sequence at its leaves; NumPy's runs are 16 long.
LEAF_ROUNDINGS = 16


def pairwise_error(count):
    """The worst error of a pairwise f32 sum, relative to the sum of its terms' magnitudes."""
    return ROUNDOFF * min(count, math.log2(count + 1) + LEAF_ROUNDINGS)


def sum_bound(relative_error, magnitude, divisor=1):
    """A bound for a sum whose finite terms' magnitudes add up to `magnitude`."""
    bound = relative_error * magnitude / divisor + SMALLEST_SUBNORMAL
    return np.where(magnitude < OVERFLOW / 2, bound, np.inf)


def finite_magnitude(x):
    return np.where(np.isfinite(x), abs(x), 0)


def axes_of(x, axis):
    if axis is None:
        return tuple(range(x.ndim))
    return np.core.numeric.normalize_axis_tuple(integers(axis), x.ndim)


def total(x, axis, keepdims, average):
    x = tensor(x)
    axes = axes_of(x, axis)
    count = math.prod(x.shape[each] for each in axes)
    divisor = count if average else 1
    if x.dtype != F32:
        exact = x.sum(axes, np.int64, keepdims=keepdims)
        return (exact.astype(np.longdouble) / divisor).astype(F32)
    x = widened(x)
    centre = np.asarray(x.sum(axes, keepdims=keepdims) / divisor)
    magnitude = finite_magnitude(x).sum(axes, keepdims=keepdims)
    error = pairwise_error(count) + 2 * ROUNDOFF * average
    return Estimate(centre, sum_bound(error, magnitude, max(divisor, 1)))


def extreme(reduce):
    def apply(x, axis=None, keepdims=False):
        x = tensor(x)
        axes = axes_of(x, axis)
        best = np.asarray(reduce(ordinal(x), axes, keepdims=keepdims))
        if x.dtype != F32:
            return best
        # On bits, `ordinal` is its own inverse.
        value = ordinal(best.view(F32)).view(F32)
        return np.where(np.isnan(x).any(axes, keepdims=keepdims), F32.type("nan"), value)

    return apply


def position(find):
    """NumPy too points at the first NaN, and else at the first of equal elements."""

    def apply(x, axis=None, keepdims=False):
        return find(tensor(x), integers(axis), keepdims=keepdims).astype(I32)

    return apply


def softmax(x, axis=-1):
    x = widened(x)
    axis = integers(axis)
    require(x.ndim > 0, "no axis")
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    centre = np.exp(shifted) / np.exp(shifted).sum(axis, keepdims=True)
    # Rounding the shifted value costs its own magnitude in relative error after `exp`.
    error = ROUNDOFF * (finite_magnitude(shifted) + 16) + pairwise_error(x.shape[axis])
    return Estimate(centre, np.nan_to_num(centre) * error + 4 * SMALLEST_SUBNORMAL)


def pad(x, widths, value=Bare(0, True, "0")):
    x = tensor(x)
    widths = integers(widths)
    require(np.shape(widths) == (x.ndim, 2), "not one pair for each axis")
    require(fits(value, x.dtype), "the value does not fit")
    return np.pad(x, widths, constant_values=cast(value, x.dtype))


def take(table, i, axis=0):
    table = tensor(table)
    i = operand(i)
    axis = integers(axis)
    require(isinstance(i, np.ndarray) and i.dtype != F32, "not an integer tensor")
    require(-table.ndim <= axis < table.ndim and table.shape[axis] > 0, "nothing to take")
    return np.asarray(np.take(table, i.astype(np.int64), axis, mode="clip"))


def flatnonzero(x, size):
    size = integers(size)
    require(size >= 0, "a negative size")
    found = np.flatnonzero(tensor(x))[:size]
    return np.pad(found, (0, size - len(found)), constant_values=-1).astype(I32)


FUNCTIONS = {
    "sum": lambda x, axis=None, keepdims=False: total(x, axis, keepdims, average=False),
    "mean": lambda x, axis=None, keepdims=False: total(x, axis, keepdims, average=True),
    "amax": extreme(np.amax),
    "amin": extreme(np.amin),
    "argmax": position(np.argmax),
    "argmin": position(np.argmin),
    "softmax": softmax,
    "transpose": lambda x, axes: tensor(x).transpose(integers(axes)),
    "reshape": lambda x, shape: tensor(x).reshape(integers(shape)),
    "pad": pad,
    "concat": lambda parts, axis=0: np.concatenate(in_shared_type(*parts), integers(axis)),
    "take": take,
    "flatnonzero": flatnonzero,
}
