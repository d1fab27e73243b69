"""Operators and functions that work an element at a time."""

import functools

import numpy as np

from support.rpc import DTYPES

from .values import (F32, OVERFLOW, SMALLEST_NORMAL, U8, Bare, Estimate, cast, fits,
                     in_shared_type, in_sum_type, ordinal, require, split, tensor, widened)


def wrapping(function):
    return lambda *values: function(*in_sum_type(*values))


def in_f32(function):
    return lambda *values: function(*(cast(value, F32) for value in values))


def comparison(function):
    return lambda a, b: function(*in_sum_type(a, b)).astype(U8)


def bitwise(function):
    def apply(a, b):
        dtypes, bares = split([a, b])
        require(len(dtypes) == 1 and F32 not in dtypes, "not one integer dtype")
        (dtype,) = dtypes
        require(all(bare.whole and fits(bare, dtype) for bare in bares), "not a mask")
        return function(cast(a, dtype), cast(b, dtype))

    return apply


def within_ulps(ulps, function):
    def apply(*values):
        centre = np.asarray(function(*map(widened, values)))
        magnitude = np.clip(np.nan_to_num(abs(centre)), SMALLEST_NORMAL, OVERFLOW / 2)
        ulp = np.ldexp(1.0, np.frexp(magnitude)[1] - 24)
        return Estimate(centre, ulps * ulp, signed_zeros=True)

    return apply


def larger(a, b):
    return np.where(np.isnan(a) | ((ordinal(a) > ordinal(b)) & ~np.isnan(b)), a, b)


def smaller(a, b):
    return np.where(np.isnan(a) | ((ordinal(a) < ordinal(b)) & ~np.isnan(b)), a, b)


def clip(x, lo, hi):
    x, lo, hi = in_shared_type(x, lo, hi)
    return smaller(larger(x, lo), hi)


def relu(x):
    x = tensor(x)
    return larger(x, np.zeros((), x.dtype))


def prelu(x, slope):
    x = cast(x, F32)
    return np.where(x < 0, x * cast(slope, F32), x)


def power(x, p):
    if isinstance(p, Bare) and p.whole and p.shape == () and p.value == 2:
        return cast(x, F32) * cast(x, F32)
    return within_ulps(2, np.power)(x, p)


def where(c, a, b):
    return np.where(tensor(c) != 0, *in_shared_type(a, b))


OPERATORS = {
    "+": wrapping(np.add),
    "-": wrapping(np.subtract),
    "*": wrapping(np.multiply),
    "/": in_f32(np.divide),
    "**": power,
    "&": bitwise(np.bitwise_and),
    "|": bitwise(np.bitwise_or),
    "<": comparison(np.less),
    "<=": comparison(np.less_equal),
    ">": comparison(np.greater),
    ">=": comparison(np.greater_equal),
    "==": comparison(np.equal),
    "!=": comparison(np.not_equal),
    "negate": wrapping(np.negative),
}

FUNCTIONS = {
    "pow": power,
    "max": lambda a, b: larger(*in_shared_type(a, b)),
    "min": lambda a, b: smaller(*in_shared_type(a, b)),
    "clip": clip,
    "abs": wrapping(np.abs),
    "relu": relu,
    "prelu": prelu,
    "sigmoid": within_ulps(3, lambda x: 1 / (1 + np.exp(-x))),
    "tanh": within_ulps(3, np.tanh),
    "sqrt": in_f32(np.sqrt),
    "exp": within_ulps(2, np.exp),
    "log": within_ulps(2, np.log),
    "log10": within_ulps(2, np.log10),
    "round": in_f32(np.rint),
    "floor": in_f32(np.floor),
    "ceil": in_f32(np.ceil),
    "where": where,
    **{name: functools.partial(cast, dtype=np.dtype(code)) for name, code in DTYPES.items()},
}
